"""The rows of a CSV or TSV file, whatever separates its fields."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from edusim.core.errors import InputError
from edusim.tables.table import OPENING_ROWS, Grid, as_header

_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also mark decimals


class _Fit(NamedTuple):
    """How well a separator splits the opening rows. Earlier fields count first."""

    wanted_titles: int
    rows_alike: int
    words: int
    rows: int

    @property
    def is_table(self) -> bool:
        return self.wanted_titles > 0 or 2 * self.rows_alike >= self.rows


def read_delimited(name: str, text: str, wanted: set[str]) -> Grid:
    fits = {separator: _fit(text, separator, wanted) for separator in _SEPARATORS}
    separator = max(fits, key=fits.__getitem__)
    if not fits[separator].is_table:
        # R's write.table parts fields by spaces. So does prose, but never alike in every line.
        spaced = _fit(text, " ", wanted)
        if spaced.rows_alike < max(spaced.rows - 1, 3):
            raise InputError(f"{name} is not a table: its lines do not fall into columns.")
        separator = " "
    rows = list(_rows(text, separator, name))
    if _has_row_names(rows, text, separator):
        rows[0][1].insert(0, "")
    return Grid(name, rows, separator)


def _rows(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line where it starts."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, row {line} is not valid CSV ({error}).") from None


def _fit(text: str, separator: str, wanted: set[str]) -> _Fit:
    lines = io.StringIO(text[:1_000_000], newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = list(islice(filter(None, reader), OPENING_ROWS))
    except csv.Error:
        return _Fit(wanted_titles=0, rows_alike=0, words=0, rows=1)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    found, words = max((as_header(row, wanted) for row in rows), default=(0, 0))
    alike = max(widths.values(), default=0)
    return _Fit(wanted_titles=found, rows_alike=alike, words=words, rows=len(rows))


def _has_row_names(rows: list[tuple[int, list[str]]], text: str, separator: str) -> bool:
    """R's write.table starts each row with a name of its own, for which the header has no title."""
    body = [row for _, row in rows[1:] if row]
    if not body or any(len(row) != len(rows[0][1]) + 1 or not row[-1] for row in body):
        return False
    # Among commas, the further field could be a decimal comma, unless the names are quoted.
    if separator == "," and text.count('\n"') < len(body):
        return False
    return len({row[0] for row in body}) == len(body)
