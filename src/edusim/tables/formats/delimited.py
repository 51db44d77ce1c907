"""The rows of a CSV or TSV file, whatever separates its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

from edusim.core.errors import InputError
from edusim.tables.formats.layout import OPENING_ROWS, NumberedRow, header_fit, under_header
from edusim.tables.table import Table

_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also mark decimals
_OPENING_CHARACTERS = 1_000_000
_FEWEST_SPACED_ROWS = 3
_STRAY_QUOTE = re.compile(r'(?<![^\t\r\n]) *+(?!"(?:[^"\t\r\n]|"")*+"(?![^\t\r\n]))("[^\t\r\n]*)')
"""A field between tabs that starts with a quotation mark, but is not wholly quoted."""


class _Fit(NamedTuple):
    """How well a separator splits the opening rows. Earlier fields count first."""

    wanted_titles: int
    rows_alike: int
    """How many rows have the commonest number of fields."""
    words: int
    rows: int


def read_delimited(name: str, text: str, wanted: set[str]) -> Table:
    """Split a text into cells. The `wanted` titles help to find its separator."""
    separator = _separator(name, text, wanted)
    rows = list(_rows(text, separator, name))
    if _has_row_names(rows, text, separator):
        _, header = rows[0]
        header.insert(0, "")
    return under_header(name, rows, wanted, separator)


def _separator(name: str, text: str, wanted: set[str]) -> str:
    fits = {separator: _fit(text, separator, wanted) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    fit = fits[best]
    if fit.wanted_titles or 2 * fit.rows_alike >= fit.rows:
        return best
    # R's write.table parts fields by spaces. So does prose, but never alike in every line.
    spaced = _fit(text, " ", wanted)
    if spaced.rows_alike < max(spaced.rows - 1, _FEWEST_SPACED_ROWS):
        raise InputError(f"{name} is not a table: its lines do not fall into columns.")
    return " "


def _lines(text: str, separator: str) -> io.StringIO:
    """Many programs quote nothing between tabs, so that a quotation mark is part of the text."""
    if separator == "\t" and '"' in text and _has_a_row_a_line(text):
        text = _STRAY_QUOTE.sub(lambda field: '"' + field[1].replace('"', '""') + '"', text)
    return io.StringIO(text, newline="")


def _has_a_row_a_line(text: str) -> bool:
    """Whether each line with a quotation mark has the usual tabs, so that none hides a break."""
    lines = list(filter(None, re.split(r"[\r\n]", text)))
    usual = mode(line.count("\t") for line in lines)
    quoted = (line for line in lines if '"' in line)
    return usual > 0 and all(line.count("\t") == usual for line in quoted)


def _rows(text: str, separator: str, name: str) -> Iterator[NumberedRow]:
    """Each row, with the line where it starts."""
    lines = _lines(text, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, row {line} is not valid CSV ({error}).") from None


def _fit(text: str, separator: str, wanted: set[str]) -> _Fit:
    lines = _lines(text[:_OPENING_CHARACTERS], separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = list(islice(filter(None, reader), OPENING_ROWS))
    except csv.Error:
        return _Fit(wanted_titles=0, rows_alike=0, words=0, rows=1)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    wanted_titles, words = max((header_fit(row, wanted) for row in rows), default=(0, 0))
    return _Fit(
        wanted_titles=wanted_titles,
        rows_alike=max(widths.values(), default=0),
        words=words,
        rows=len(rows),
    )


def _has_row_names(rows: list[NumberedRow], text: str, separator: str) -> bool:
    """R's write.table starts each row with a name of its own, for which the header has no title."""
    body = [row for _, row in rows[1:] if row]
    if not body:
        return False
    _, header = rows[0]
    if any(len(row) != len(header) + 1 or not row[-1] for row in body):
        return False
    # Among commas, the further field could be a decimal comma, unless the names are quoted.
    if separator == "," and text.count('\n"') < len(body):
        return False
    return len({row[0] for row in body}) == len(body)
