"""Labels such as sections or schools as whole numbers, and as columns of ones and zeros."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Floats
from edusim.tables.titles import label_key

NO_LEVEL = -1
"""The code of a label that is missing, or that is not among the levels."""


class Coded(NamedTuple):
    """A column of categories, in which row `i` has the label `levels[codes[i]]`."""

    codes: Codes
    levels: list[str]


def coded(labels: Sequence[str | None], levels: Sequence[str] | None = None) -> Coded:
    """Give each label the position of its level, or −1 if it is None or has no level.

    Args:
        labels: The label of each row, with None where it is missing.
        levels: The categories, in the order of their codes. By default they are the labels that
            occur, in alphabetical order whatever their case.
    """
    if levels is None:
        present = {label for label in set(labels) if label is not None}
        levels = sorted(present, key=lambda label: (label_key(label), label))
    code_of: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    codes = np.fromiter(map(code_of.get, labels, repeat(NO_LEVEL)), np.intp)
    return Coded(codes, list(levels))


def indicators(codes: Codes, count: int) -> Floats:
    """Make a column for every level, the first included, that is 1 in its rows and 0 elsewhere.

    Args:
        codes: The code of each row. A row whose code is −1 is NaN in every column.
        count: How many levels there are.
    """
    columns = (codes[:, None] == np.arange(count)).astype(np.float64)
    columns[codes == NO_LEVEL] = np.nan
    return columns
