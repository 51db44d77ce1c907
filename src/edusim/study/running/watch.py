"""Which plug-in each process is running, kept where it can be read after a crash or in a hang.

A board is a folder with one small file for each process. The file is mapped into memory, so an
announcement costs no call to the system.
"""

import json
import mmap
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edusim.core.wording import holding

_SLOT_BYTES = 4096
_EMPTY_SLOT = b" " * _SLOT_BYTES
_LONGEST_TITLE = 300
_POLL_SECONDS = 0.1

_board: ContextVar[Path | None] = ContextVar("board", default=None)
_slot: ContextVar[mmap.mmap | None] = ContextVar("slot", default=None)
board = _board.get
"""Gives the board in use, if there is one."""
using = partial(holding, _board)
"""Within `using(folder)`, that folder is the board in use."""


class Turn(NamedTuple):
    """One call of a plug-in. Without a title, edusim's own code is running."""

    title: str
    cell: int = 0
    replicate: int = 0


@contextmanager
def watching() -> Iterator[Path]:
    """The board in use, or else a new one."""
    if current := board():
        yield current
        return
    temporary = tempfile.TemporaryDirectory(prefix="edusim-", ignore_cleanup_errors=True)
    with temporary as folder, using(Path(folder)):
        yield Path(folder)


@contextmanager
def announcing() -> Iterator[None]:
    """Within this, `announce` reaches the board. Only a process that dies leaves its last turn."""
    folder = board()
    if folder is None or _slot.get() is not None:
        yield
        return
    path = folder / f"{os.getpid()}.turn"
    path.write_bytes(_EMPTY_SLOT)
    with (
        path.open("r+b") as file,
        mmap.mmap(file.fileno(), _SLOT_BYTES) as slot,
        holding(_slot, slot),
    ):
        try:
            yield
        finally:
            slot[:] = _EMPTY_SLOT


def announce(turn: Turn) -> None:
    """Write on the board what this process is about to run."""
    slot = _slot.get()
    if slot is not None:
        line = json.dumps([turn.title[:_LONGEST_TITLE], turn.cell, turn.replicate]) + "\n"
        slot[: len(line)] = line.encode()


def turns(folder: Path) -> dict[int, Turn]:
    """By process, the plug-in that it is running, or was running when it died."""
    found = {}
    for path in folder.glob("*.turn"):
        with suppress(OSError, ValueError):  # an idle process, or a line half written
            # What follows the first line is left over from longer announcements.
            line, _, _ = path.read_bytes().partition(b"\n")
            found[int(path.stem)] = Turn(*json.loads(line))
    return {process: turn for process, turn in found.items() if turn.title}


def end_with_parent(parent: int) -> None:
    """End this process once its parent is gone. A POSIX system then gives it another parent."""

    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=wait, daemon=True).start()
