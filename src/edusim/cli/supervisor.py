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
from edusim.study.running import watch

_BOARD = "EDUSIM_BOARD"
"""The environment variable that gives the second process its board."""
_ENDED = "ended"
"""The file that the second process leaves on the board, unless it crashes."""
_PLUG_IN_FLAG = "--plugin"
_PLUG_IN_GROUP = "edusim.plugins"
_STDOUT = 1
_STDERR = 2
_ERROR_STATUS = 2
_SIGNAL_STATUS = 128
"""A shell reports a command that a signal ended as this plus the signal's number."""
_ECHO_SECONDS = 1


def may_run_plug_ins(arguments: Sequence[str]) -> bool:
    """Whether a command line names a plug-in, or could reach an installed one."""
    if not arguments or arguments[0] in ("app", "--version") or "--help" in arguments:
        return False
    in_files = any(each.partition("=")[0] == _PLUG_IN_FLAG for each in arguments)
    return in_files or bool(entry_points(group=_PLUG_IN_GROUP))


@contextmanager
def supervised() -> Iterator[TextIO]:
    """Only the second process enters. It gets the real standard output, which no one else has."""
    if _BOARD not in os.environ:
        sys.exit(_supervise())
    board = Path(os.environ.pop(_BOARD))
    watch.end_with_parent(os.getppid())
    _interrupt_once()
    output = os.fdopen(os.dup(_STDOUT), "w", encoding="utf-8")
    os.dup2(_STDERR, _STDOUT)  # for compiled code too, and workers inherit it
    try:
        with watch.using(board):
            yield output
    finally:
        (board / _ENDED).touch()
        with suppress(OSError):  # a closed pipe, which the command has already met
            output.close()


def _supervise() -> int:
    """Run this command line again in a second process, and give the status to exit with."""
    command = [sys.executable, *sys.orig_argv[1:]]
    with watch.watching() as board:
        # It keeps our descriptors, as a shell gives `<(…)` in place of a file.
        child = subprocess.Popen(command, env=os.environ | {_BOARD: str(board)}, close_fds=False)
        status = _wait_for(child)
        if (board / _ENDED).exists():
            return status
        turn = watch.turns(board).get(child.pid)
    who = f"{turn.title}, in replicate {turn.replicate}," if turn else _any_plug_in()
    print_notes([f"error: {who} crashed edusim, ended it, or ran out of memory."])
    return _ERROR_STATUS


def _wait_for(child: subprocess.Popen[bytes]) -> int:
    """Pass each Ctrl-C on until the child ends, and give its status as a shell would."""
    while child.returncode is None:
        try:
            child.wait()
        except KeyboardInterrupt:
            with suppress(ValueError):  # Windows cannot send it, and has told both already
                child.send_signal(signal.SIGINT)
    if child.returncode < 0:
        return _SIGNAL_STATUS + abs(child.returncode)
    return child.returncode


def _any_plug_in() -> str:
    """Name every plug-in that could be to blame."""
    words = [word for argument in sys.argv for word in argument.split("=", 1)]
    files = [word for flag, word in pairwise(words) if flag == _PLUG_IN_FLAG]
    names = files or entry_points(group=_PLUG_IN_GROUP).names
    return f"a plug-in ({', '.join(names)})"


def _interrupt_once() -> None:
    """One Ctrl-C comes twice: from the terminal, and from the first process."""
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
