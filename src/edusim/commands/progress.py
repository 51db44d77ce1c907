"""A progress bar on standard error, and the name of a plug-in that keeps it waiting."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from edusim.core.errors import printable
from edusim.study.plan import Cell
from edusim.study.running import watch
from edusim.study.running.plug_ins import plug_in_titles

_LONG_SECONDS = 5.0
Update = Callable[..., None]
"""Takes `total`, `completed` or `advance`."""


@contextmanager
def progress_bar(cells: list[Cell], unit: str = "Replicates") -> Iterator[Update]:
    """Show a bar, where someone is there to see it, and give the function that moves it."""
    console = Console(stderr=True)
    columns = (unit, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    with ExitStack() as stack:
        if console.is_terminal or console.is_jupyter:
            stack.enter_context(bar)
        if any(map(plug_in_titles, cells)):
            board = stack.enter_context(watch.watching())
            over = threading.Event()
            stack.callback(over.set)
            threading.Thread(target=_name_waits, args=(board, console, over), daemon=True).start()
        yield partial(bar.update, bar.add_task("", total=None))


def _name_waits(board: Path, console: Console, over: threading.Event) -> None:
    """Once for each plug-in, and again whenever one of its calls has taken twice as long."""
    since: dict[watch.Turn, float] = {}
    named_at: dict[str, float] = {}
    while not over.wait(_LONG_SECONDS / 10):
        now = time.monotonic()
        since = {turn: since.get(turn, now) for turn in watch.turns(board).values()}
        for turn, began in since.items():
            if (seconds := now - began) > max(_LONG_SECONDS, 2 * named_at.get(turn.title, 0)):
                named_at[turn.title] = seconds
                wait = f"Waiting for {turn.title}: {seconds:.0f} s on replicate {turn.replicate}."
                console.out(printable(wait), highlight=False)
