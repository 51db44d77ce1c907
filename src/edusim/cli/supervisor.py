"""A command that may run plug-ins does so in a second process, which the first outlives."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from itertools import pairwise
from pathlib import Path
from typing import TextIO

from edusim.cli.output import print_notes
from edusim.core import watch

_BOARD = "EDUSIM_BOARD"
_ENDED = "ended"


def may_run_plug_ins(arguments: Sequence[str]) -> bool:
    if not arguments or arguments[0] in ("app", "--version") or "--help" in arguments:
        return False
    in_files = any(each.partition("=")[0] == "--plugin" for each in arguments)
    return in_files or bool(entry_points(group="edusim.plugins"))


@contextmanager
def supervised() -> Iterator[TextIO]:
    """Only the second process enters. It gets the real standard output, which no one else has."""
    if _BOARD not in os.environ:
        sys.exit(_supervise())
    board = Path(os.environ.pop(_BOARD))
    watch.end_with_parent(os.getppid())
    _interrupt_once()
    output = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # for compiled code too, and workers inherit it
    try:
        with watch.using(board):
            yield output
    finally:
        (board / _ENDED).touch()
        with suppress(OSError):  # a closed pipe, which the command has already met
            output.close()


def _supervise() -> int:
    command = [sys.executable, *sys.orig_argv[1:]]
    with watch.watching() as board:
        # With its descriptors, as a shell gives `<(…)` in place of a file.
        child = subprocess.Popen(command, env=os.environ | {_BOARD: str(board)}, close_fds=False)
        while child.returncode is None:
            try:
                child.wait()
            except KeyboardInterrupt:
                with suppress(ValueError):  # Windows cannot send it, and has told both already
                    child.send_signal(signal.SIGINT)
        if (board / _ENDED).exists():
            # As a shell gives it, for a command that a signal ended after its work was done.
            return child.returncode if child.returncode >= 0 else 128 - child.returncode
        turn = watch.turns(board).get(child.pid)
    who = f"{turn.title}, in replicate {turn.replicate}," if turn else _any_plug_in()
    print_notes([f"error: {who} crashed edusim, ended it, or ran out of memory."])
    return 2


def _any_plug_in() -> str:
    words = [word for each in sys.argv for word in each.split("=", 1)]
    files = [word for flag, word in pairwise(words) if flag == "--plugin"]
    return f"a plug-in ({', '.join(files or entry_points(group='edusim.plugins').names)})"


def _interrupt_once() -> None:
    """One Ctrl-C comes twice: from the terminal, and from the first process."""
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
