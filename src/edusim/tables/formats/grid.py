"""The rows of a file or a sheet, before its header is known."""

from typing import NamedTuple

from edusim.tables.titles import core

OPENING_ROWS = 50
"""How far down a header is looked for."""

NumberedRow = tuple[int, list[str]]
"""The line where a row starts, and its cells."""


class Grid(NamedTuple):
    """All rows of a file or a sheet."""

    source: str
    rows: list[NumberedRow]
    separator: str | None = None


class HeaderFit(NamedTuple):
    """How much a row looks like the header. In a comparison, the first field counts first."""

    wanted_titles: int
    words: int
    """How many different cells have a letter in them."""


def header_fit(row: list[str], wanted: set[str]) -> HeaderFit:
    """Judge a row as a header that should have the `wanted` titles."""
    titles = set(map(core, row))
    return HeaderFit(len(titles & wanted), sum(map(has_letter, titles)))


def has_letter(text: str) -> bool:
    """Whether a text has a letter of any alphabet."""
    return any(map(str.isalpha, text))
