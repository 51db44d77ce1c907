"""Finding the header among a file's or a sheet's rows, and the body under it."""

from edusim.core import limits
from edusim.core.errors import InputError
from edusim.tables.numbers import any_number
from edusim.tables.table import Table
from edusim.tables.titles import core

_IMPORT_ID = '{"ImportId":'


OPENING_ROWS = 50
"""How far down a header is looked for."""

NumberedRow = tuple[int, list[str]]
"""The line where a row starts, and its cells."""


def header_fit(row: list[str], wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: its `wanted` titles, and then its different words."""
    titles = set(map(core, row))
    return len(titles & wanted), sum(map(_has_letter, titles))


def under_header(
    source: str, numbered: list[NumberedRow], wanted: set[str], separator: str | None = None
) -> Table:
    """The table under the row that has most of the `wanted` titles, or else most words."""
    filled = [(line, row) for line, row in numbered if "".join(row).strip()]
    rows = [(line, row) for line, row in filled if not row[0].startswith(_IMPORT_ID)]
    if len(rows) < 2:
        raise InputError(f"{source} has no rows of data.")
    opening = [row for _, row in rows[:OPENING_ROWS]]
    fits = [header_fit(row, wanted) for row in opening]
    top = fits.index(max(fits))
    wanted_titles, _ = fits[top]
    if not wanted_titles and not _is_header(top, opening):
        raise InputError(f"{source} has no header. Add a first row with a title for each column.")
    header = opening[top]
    below = rows[top + 1 :]
    # Tables pasted under one another repeat their header.
    body = [(line, row) for line, row in below if row != header]
    width = len(header)
    limits.require_within(len(body) * width, limits.ARRAY_CELLS, f"cells in {source}")
    for line, row in body:
        if len(row) < width:
            row += [""] * (width - len(row))
        elif "".join(row[width:]).strip():
            raise InputError(
                f"{source}, row {line} has {len(row)} fields, but the header has {width}. "
                f"Quote any value that contains '{separator}'."
            )
    return Table(
        source=source,
        header=[title.strip() for title in header],
        rows=[row for _, row in body],
        lines=[line for line, _ in body],
        separator=separator,
        dropped={
            "above the header": top,
            "blank": len(numbered) - len(filled),
            "of Qualtrics' import codes": len(filled) - len(rows),
            "repeating the header": len(below) - len(body),
        },
    )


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
