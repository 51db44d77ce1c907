"""Stopping to ask about values that could be read in two ways."""

from collections.abc import Callable

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import listing
from edusim.tables.cells import equal
from edusim.tables.doubts.suspects import each_suspect
from edusim.tables.table import Table

_FEWEST_SCORES = 3
_SEVERAL_TIMES = 2.5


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

    Args:
        table: The table that was read.
        name: The column.
        marks: Its numbers.
        beside: Further values on the same scale, which help to judge a few marks.
        matters: From the rows in doubt to whether they move the answer.
    """
    if table.is_as_is(name):
        return
    found = each_suspect(marks if beside is None else np.append(marks, beside))
    in_doubt = (each for each in found if not table.is_as_is(name, each.slip or str(*each.values)))
    suspect = next(in_doubt, None)
    if suspect is None or not (rows := np.isin(marks, suspect.values)).any():
        return
    # A slip is a student's mark, so only a code is printed.
    code = None if suspect.slip else int(suspect.values[0])
    doubt = f"{_place(table, name, rows)}: {code or 'a value'} {suspect.why}"
    if suspect.is_certain or (matters and matters(rows)):
        raise table.missing_or_real(
            name, code, f"{doubt}. If it is a slip, correct it.", suspect.slip
        )
    table.notes_by_topic[f"suspect {name}"] = f"{doubt}, but could be real. It was kept."


def category_labels(table: Table, name: str) -> list[str | None]:
    """A column of categories. There NA may be a name, as of North America."""
    labels = table.labels(name)
    rows = equal(table.column(name), "NA")
    if not rows.any() or table.is_as_is(name, "NA") or table.is_declared_missing("NA", name):
        return labels
    # A file that has NA among its numbers was written by a program that means "missing" by it.
    numeric = (title for title in table.unique_titles if table.holds_numbers(title))
    if any("NA" in table.distinct(title) for title in numeric):
        return labels
    doubt = f"{_place(table, name, rows)}: NA could be a category, or missing."
    raise table.missing_or_real(name, "NA", doubt)


def _place(table: Table, name: str, rows: Flags) -> str:
    lines = listing(np.array(table.lines)[rows], most=8)
    noun = "rows" if rows.sum() > 1 else "row"
    return f"{table.source}, {noun} {lines}, column '{name}'"


def on_other_scales(first: Floats, second: Floats) -> bool:
    """Whether one class's usual score is several times the other's highest."""
    if min(len(first), len(second)) < _FEWEST_SCORES:
        return False
    return _dwarfs(first, second) or _dwarfs(second, first)


def _dwarfs(large: Floats, small: Floats) -> bool:
    return bool(np.median(large) > _SEVERAL_TIMES * np.abs(small).max() > 0)
