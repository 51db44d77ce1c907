"""Finding the header among a grid's rows, and the body under it."""

from collections import Counter
from typing import NamedTuple

from edusim.core import limits
from edusim.core.errors import InputError
from edusim.tables.formats.grid import OPENING_ROWS, Grid, NumberedRow, has_letter, header_fit
from edusim.tables.numbers import any_number
from edusim.tables.table import Table

_IMPORT_ID = '{"ImportId":'


class Layout(NamedTuple):
    """A table, and the rows of its source that are not in it."""

    table: Table
    dropped: Counter[str]
    """How many rows were left out, by what they were."""


def under_header(grid: Grid, wanted: set[str]) -> Layout:
    """The table under the row that has most of the `wanted` titles, or else most words."""
    filled = [(line, row) for line, row in grid.rows if "".join(row).strip()]
    rows = [(line, row) for line, row in filled if not row[0].startswith(_IMPORT_ID)]
    if len(rows) < 2:
        raise InputError(f"{grid.source} has no rows of data.")
    opening = [row for _, row in rows[:OPENING_ROWS]]
    fits = [header_fit(row, wanted) for row in opening]
    top = fits.index(max(fits))
    if not fits[top].wanted_titles and not _is_header(top, opening):
        raise InputError(
            f"{grid.source} has no header. Add a first row with a title for each column."
        )
    header = opening[top]
    below = rows[top + 1 :]
    # Tables pasted under one another repeat their header.
    body = [(line, row) for line, row in below if row != header]
    _pad(body, len(header), grid)
    table = Table(
        source=grid.source,
        header=[title.strip() for title in header],
        rows=[row for _, row in body],
        lines=[line for line, _ in body],
        separator=grid.separator,
    )
    dropped = {
        "above the header": top,
        "blank": len(grid.rows) - len(filled),
        "of Qualtrics' import codes": len(filled) - len(rows),
        "repeating the header": len(below) - len(body),
    }
    return Layout(table, Counter(dropped))


def _pad(body: list[NumberedRow], width: int, grid: Grid) -> None:
    """Fill short rows up with empty cells, and refuse rows that are too long."""
    limits.require_within(len(body) * width, limits.ARRAY_CELLS, f"cells in {grid.source}")
    for line, row in body:
        if len(row) == width:
            continue
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{grid.source}, row {line} has {len(row)} fields, but the header has {width}. "
                f"Quote any value that contains '{grid.separator}'."
            )
        row.extend([""] * (width - len(row)))


def _is_header(place: int, rows: list[list[str]]) -> bool:
    """A header comes before all numbers, and has words of its own over the columns of numbers."""
    titles = rows[place]
    if _come_again(titles, rows[place + 1 :]):
        return False
    is_number = [[any_number(cell) is not None for cell in row] for row in rows]
    if any(sum(row) > 1 and len(row) == len(titles) for row in is_number[:place]):
        return False
    over_numbers = []
    for position, title in enumerate(titles):
        numbers = sum(row[position] for row in is_number if position < len(row))
        if 2 * numbers > len(rows):
            over_numbers.append(title.strip())
    words = set(filter(has_letter, over_numbers))
    return not over_numbers or 2 * len(words) > len(over_numbers)


def _come_again(titles: list[str], below: list[list[str]]) -> bool:
    """Whether half of the titles are also values, as a student's letter grades would be."""
    others = [row for row in below if row != titles]
    again = [
        any(row[position] == title for row in others if position < len(row))
        for position, title in enumerate(titles)
        if title.strip()
    ]
    return 2 * sum(again) >= len(again)
