"""A progress bar on standard error, and the name of a plug-in that keeps it waiting."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, Task, TimeRemainingColumn

from edusim.core.errors import printable
from edusim.study.plan import Cell
from edusim.study.running import watch
from edusim.study.running.plug_ins import plug_in_titles

_LONG_SECONDS = 5.0
_SECONDS_A_FRAME = 0.2
Update = Callable[..., None]
"""Takes `total`, `completed` or `advance`."""


@contextmanager
def progress_bar(cells: list[Cell], unit: str = "Replicates") -> Iterator[Update]:
    """Show a bar, where someone is there to see it, and give the function that moves it."""
    console = Console(stderr=True)
    columns = (unit, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    with ExitStack() as stack:
        task = bar.add_task("", total=None)
        update: Update = partial(bar.update, task)
        if console.is_jupyter:
            update = stack.enter_context(_in_notebook(bar.tasks[0], update, unit))
        elif console.is_terminal:
            stack.enter_context(bar)
        if any(map(plug_in_titles, cells)):
            board = stack.enter_context(watch.watching())
            over = threading.Event()
            stack.callback(over.set)
            threading.Thread(target=_name_waits, args=(board, console, over), daemon=True).start()
        yield update


@contextmanager
def _in_notebook(task: Task, update: Update, unit: str) -> Iterator[Update]:
    """Rich's own bar needs ipywidgets there. The browser's does not."""
    from IPython.display import HTML, display

    place = display(HTML(""), display_id=True)
    shown_at = 0.0

    def update_and_show(**changes: int) -> None:
        nonlocal shown_at
        update(**changes)
        if time.monotonic() - shown_at > _SECONDS_A_FRAME:
            shown_at = time.monotonic()
            bar = f'<progress max="100" value="{task.percentage:.0f}"></progress>'
            place.update(HTML(f"{unit} {bar} {task.completed:,.0f}"))

    try:
        yield update_and_show
    finally:
        place.update(HTML(""))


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
