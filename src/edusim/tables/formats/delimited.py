"""The rows of a CSV or TSV file, whatever separates its fields."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from edusim.core.arrays import Codes
from edusim.core.errors import InputError
from edusim.tables.cells import Rows, as_rows, split
from edusim.tables.formats.layout import OPENING_ROWS, header_fit, under_header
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
    rows, lines = _rows(text, separator, name)
    if _has_row_names(rows, text, separator):
        rows = pa.concat_arrays([as_rows([["", *rows[0].as_py()]]), rows[1:]])
    return under_header(name, rows, lines, wanted, separator)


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


def _rows(text: str, separator: str, name: str) -> tuple[Rows, Codes]:
    """The rows, and the line where each starts."""
    if separator != " " and _quotes_hide_nothing(text, separator):
        whole = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        lines = whole.replace('"', "").split("\n")
        if max(map(len, lines)) <= csv.field_size_limit():
            return split(lines, separator), np.arange(1, len(lines) + 1)
    reader = csv.reader(
        _lines(text, separator), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows = []
    starts = [1]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(f"{name}, row {starts[-1]} is not valid CSV ({error}).") from None
    return as_rows(rows), np.array(starts[:-1])


def _quotes_hide_nothing(text: str, separator: str) -> bool:
    """Whether each line is a row and each separator a cut, which is far faster to read."""
    ends = rf"{separator}\r\n"
    simply_quoted = re.findall(rf'"(?<![^{ends}]")[^"{ends}]*+"(?![^{ends}])', text)
    return text.count('"') == 2 * len(simply_quoted)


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


def _has_row_names(rows: Rows, text: str, separator: str) -> bool:
    """R's write.table starts each row with a name of its own, for which the header has no title."""
    widths = np.asarray(rows.value_lengths())
    body = np.flatnonzero(widths[1:] > 1) + 1
    if not len(body) or np.any(widths[body] != widths[0] + 1):
        return False
    # Among commas, the further field could be a decimal comma, unless the names are quoted.
    if separator == "," and text.count('\n"') < len(body):
        return False
    named = rows.take(body).to_pylist()
    return all(row[-1].strip() for row in named) and len({row[0] for row in named}) == len(body)
