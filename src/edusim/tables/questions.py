"""Stopping to ask about values that could be read in two ways."""

import shlex
from collections.abc import Callable

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.tables.suspects import find_suspect
from edusim.tables.table import Table


def honest_marks(table: Table, name: str) -> Floats:
    """A column of numbers that holds no evident code or slip."""
    marks = table.numbers(name)
    ask_about_suspects(table, name, marks)
    return marks


def ask_about_suspects(
    table: Table,
    name: str,
    marks: Floats,
    *,
    beside: Floats | None = None,
    matters: Callable[[Flags], bool] | None = None,
) -> None:
    """Refuse an evident code or slip, and a doubtful one that `matters`. Any other is noted.

    `beside` holds further values on the same scale, which help to judge a few marks.
    """
    if table.is_as_is(name):
        return
    suspect = find_suspect(marks if beside is None else np.append(marks, beside))
    if suspect is None or not (rows := np.isin(marks, suspect.values)).any():
        return
    # A slip is a student's mark, so only a code is printed.
    value = f"{suspect.values[0]:g}" if suspect.is_code else "VALUE"
    finding = (
        f"{_place(table, name, rows)}: {value if suspect.is_code else 'a value'} {suspect.why}"
    )
    if suspect.is_certain or (matters and matters(rows)):
        raise InputError(
            f"{finding}. Correct it, say that it is missing with --missing-code={value}, or that "
            f"it is real with --as-is {shlex.quote(table.title(name))}."
        )
    table.done[f"suspect {name}"] = f"{finding}, but could be real. It was kept."


def category_labels(table: Table, name: str) -> list[str | None]:
    """A column of categories. There NA may be a name, as of North America."""
    labels = table.labels(name)
    rows = np.array([cell == "NA" for cell in table.cells(name)])
    if not rows.any() or table.is_as_is(name) or table.is_declared_missing("NA"):
        return labels
    # A file that has NA among its numbers was written by a program that means "missing" by it.
    numeric = (title for title in table.unique_titles if table.holds_numbers(title))
    if any("NA" in table.cells(title) for title in numeric):
        return labels
    raise InputError(
        f"{_place(table, name, rows)}: NA could be a category, or missing. Say that it is missing "
        f"with --missing-code NA, or a category with --as-is {shlex.quote(table.title(name))}."
    )


def _place(table: Table, name: str, rows: Flags) -> str:
    lines = listing(np.array(table.lines)[rows], 8)
    return f"{table.source}, {'rows' if rows.sum() > 1 else 'row'} {lines}, column '{name}'"


def on_other_scales(first: Floats, second: Floats) -> bool:
    """Whether one class's usual score is several times the other's highest."""
    if min(len(first), len(second)) < 3:
        return False
    pairs = (first, second), (second, first)
    return any(np.median(one) > 2.5 * np.abs(other).max() > 0 for one, other in pairs)
