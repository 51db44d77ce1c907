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

from edusim.core.errors import InputError, printable

_MOST_FAILURES = 5
_main_output: ContextVar[TextIO | None] = ContextVar("main_output", default=None)
_made_folders: list[Path] = []


@contextmanager
def reserved(output: TextIO) -> Iterator[None]:
    """Keep an output for `print_main`. All other prints go to standard error."""
    token = _main_output.set(output)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _main_output.reset(token)


def print_main(text: str, end: str = "\n") -> None:
    print(text, end=end, file=_main_output.get(), flush=True)


def print_table(table: Any, csv: bool, notes: Iterable[str] = ()) -> None:
    from edusim.reports.text import aligned, to_csv

    print_main(to_csv(table) if csv else "\n".join([*aligned(table), ""]), end="")
    print_notes(notes)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


def print_results(results: Any, csv: bool) -> None:
    if csv:
        print_table(results.summary, csv)
    else:
        from edusim.reports.text import at_a_glance

        print_main(at_a_glance(results))
    failed = results.failures.groupby(["method", "error"], sort=False)["failed"].sum()
    commonest = failed.sort_values(ascending=False, kind="stable").head(_MOST_FAILURES).items()
    print_notes(f"{method} failed {times} times: {error}" for (method, error), times in commonest)
    print_notes([*results.notes, _report_line(results.folder)])


def print_answer(answer: Any, csv: bool) -> None:
    print_table(answer.table, csv, [*answer.notes, _report_line(answer.folder)])


def _report_line(folder: Any) -> str:
    return f"Report: {folder / 'report.html'}"


def require_new(path: Path | None) -> None:
    if path and path.exists():
        raise InputError(f"{path} exists already. Choose another name.")


def save_table(table: Any, path: Path) -> None:
    from edusim.reports.text import to_csv
    from edusim.study.folder import write_text

    write_text(path, to_csv(table))


def new_folder(source: str | Path) -> Path:
    """A folder under results/ that no other run has."""
    stem = re.sub(r"[^\w-]+", "-", Path(source).stem) + time.strftime("-%Y%m%d-%H%M%S")
    root = Path("results")
    if not root.exists():
        _made_folders.append(root)
    candidates = (root / (stem + f"-{k}" * (k > 1)) for k in count(1))
    while True:
        root.mkdir(exist_ok=True)
        # Of runs that start together, only one can make it. A failed one may remove the root.
        with suppress(FileExistsError, FileNotFoundError):
            (path := next(candidates)).mkdir()
            _made_folders.append(path)
            return path


def remove_unused_folders() -> None:
    while _made_folders:
        with suppress(OSError):  # it holds results
            _made_folders.pop().rmdir()
