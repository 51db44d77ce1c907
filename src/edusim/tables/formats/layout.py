"""Finding the header among a file's or a sheet's rows, and the body under it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edusim.core import limits
from edusim.core.arrays import Codes
from edusim.core.errors import InputError
from edusim.tables.cells import Cells, Rows, equal
from edusim.tables.numbers import any_number
from edusim.tables.table import Table
from edusim.tables.titles import core

_IMPORT_ID = '{"ImportId":'
OPENING_ROWS = 50
"""How far down a header is looked for."""


def header_fit(row: list[str], wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: its `wanted` titles, and then its different words."""
    titles = set(map(core, row))
    return len(titles & wanted), sum(map(_has_letter, titles))


def under_header(
    source: str, rows: Rows, lines: Codes, wanted: set[str], separator: str | None = None
) -> Table:
    """The table under the row that has most of the `wanted` titles, or else most words."""
    texts = _run_together(rows)
    filled = np.flatnonzero(~equal(texts, ""))
    places = filled[~np.asarray(pc.starts_with(texts, _IMPORT_ID))[filled]]
    if len(places) < 2:
        raise InputError(f"{source} has no rows of data.")
    opening = rows.take(places[:OPENING_ROWS]).to_pylist()
    fits = [header_fit(row, wanted) for row in opening]
    top = fits.index(max(fits))
    wanted_titles, _ = fits[top]
    if not wanted_titles and not _is_header(top, opening):
        raise InputError(f"{source} has no header. Add a first row with a title for each column.")
    header = [title.strip() for title in opening[top]]
    below = places[top + 1 :]
    width = len(header)
    limits.require_within(len(below) * width, limits.ARRAY_CELLS, f"cells in {source}")
    too_long = below[~equal(_run_together(pc.list_slice(rows, width)), "")[below]]
    if len(too_long):
        place = too_long[0]
        raise InputError(
            f"{source}, row {lines[place]} has {len(rows[place])} fields, but the header has "
            f"{width}. Quote any value that contains '{separator}'."
        )
    padded = pc.list_slice(rows.take(below), 0, width, return_fixed_size_list=True)
    cells = pc.utf8_trim_whitespace(padded.flatten().fill_null(""))
    columns = [cells.take(np.arange(first, len(cells), width)) for first in range(width)]
    # Tables pasted under one another repeat their header.
    is_repeat = np.all(list(map(equal, columns, header)), axis=0)
    return Table(
        source=source,
        header=header,
        columns=[column.filter(~is_repeat) for column in columns],
        lines=lines[below[~is_repeat]].tolist(),
        separator=separator,
        dropped={
            "above the header": top,
            "blank": len(rows) - len(filled),
            "of Qualtrics' import codes": len(filled) - len(places),
            "repeating the header": int(is_repeat.sum()),
        },
    )


def _run_together(rows: Rows) -> Cells:
    """Each row's cells as one text."""
    return pc.utf8_trim_whitespace(pc.binary_join(rows, pa.scalar("", pa.large_string())))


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
    words = set(filter(_has_letter, over_numbers))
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


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))
