"""The main table goes to standard output, and all else to standard error."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from edusim.commands.printed import Printed
from edusim.core.errors import printable
from edusim.core.wording import holding

_main_output: ContextVar[TextIO | None] = ContextVar("main_output", default=None)
_made_folders: list[Path] = []


@contextmanager
def reserved(output: TextIO) -> Iterator[None]:
    """Keep an output for `print_result`. All other prints go to standard error."""
    with holding(_main_output, output), redirect_stdout(sys.stderr):
        yield


def print_result(result: Any, csv: bool) -> None:
    """Print a command's one table, and its notes. A result says what, or else is a DataFrame."""
    if hasattr(type(result), "printed"):
        printed = result.printed()
    else:
        shown = type(result)(result.attrs.get("shown", result))
        printed = Printed(shown, result.attrs.get("notes", ()))
    if csv:
        print_notes(printed.opening)
    if printed.text and not csv:
        text = printed.text + "\n"
    else:
        from edusim.reports.text import aligned, to_csv

        table = printed.table() if callable(printed.table) else printed.table
        text = to_csv(table) if csv else "\n".join(aligned(table)) + "\n"
    print(text, end="", file=_main_output.get(), flush=True)
    print_notes(printed.notes)


def print_notes(notes: Iterable[str]) -> None:
    """Print on standard error."""
    for note in notes:
        print(printable(note), file=sys.stderr)


def new_folder(source: str | Path) -> Path:
    """A folder under results/ that no other run has."""
    stem = re.sub(r"[^\w-]+", "-", Path(source).stem) + time.strftime("-%Y%m%d-%H%M%S")
    root = Path("results")
    if not root.exists():
        _made_folders.append(root)
    candidates = (root / (f"{stem}-{k}" if k > 1 else stem) for k in count(1))
    while True:
        root.mkdir(exist_ok=True)
        # Of runs that start together, only one can make it. A failed one may remove the root.
        with suppress(FileExistsError, FileNotFoundError):
            (path := next(candidates)).mkdir()
            _made_folders.append(path)
            return path


def remove_unused_folders() -> None:
    """Remove the folders that were made for a command that then wrote nothing."""
    while _made_folders:
        with suppress(OSError):  # it holds results
            _made_folders.pop().rmdir()
