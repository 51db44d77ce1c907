"""A column's cells as one Arrow array, which is examined without a loop over its rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edusim.core.arrays import Flags

Cells = Any
"""An Arrow array of texts, without the spaces around each."""
Rows = Any
"""An Arrow array of lists of texts, which may differ in length."""
_TEXT = pa.large_string()


def as_cells(texts: Sequence[str]) -> Cells:
    """Some texts as a column."""
    return pc.utf8_trim_whitespace(pa.array(texts, _TEXT))


def as_rows(rows: Sequence[list[str]]) -> Rows:
    """Some lists of texts as one array."""
    return pa.array(rows, pa.list_(_TEXT))


def split(lines: list[str], separator: str) -> Rows:
    """The fields of some lines in which nothing is quoted."""
    return pc.split_pattern(pa.array(lines, _TEXT), separator)


def texts_of(cells: Cells) -> list[str]:
    """The cells as a list."""
    return np.asarray(cells).tolist()


def equal(cells: Cells, text: str) -> Flags:
    """Which cells are this text."""
    return np.asarray(pc.equal(cells, pa.scalar(text, _TEXT)))


def matching(cells: Cells, pattern: str) -> Flags:
    """Which cells contain a regular expression, in any case."""
    return np.asarray(pc.match_substring_regex(cells, pattern, ignore_case=True))


def joined(columns: list[Cells], joiner: str) -> Cells:
    """Each row's cells in one or more columns, as one text."""
    return pc.binary_join_element_wise(*columns, pa.scalar(joiner, _TEXT))


def counted(cells: Cells) -> Counter[str]:
    """How often each cell comes, in the order in which they first do."""
    distinct, counts = cells.value_counts().flatten()
    return Counter(dict(zip(texts_of(distinct), counts.to_pylist(), strict=True)))


def mapped(cells: Cells, function: Callable[[str], object], kind: type) -> NDArray[Any]:
    """A function of each cell. It is called once for each distinct one, from the top down."""
    encoded = cells.dictionary_encode()
    return np.array(list(map(function, texts_of(encoded.dictionary))), kind)[encoded.indices]
