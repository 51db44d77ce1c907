"""Columns that were named for a role which they can hardly have."""

from collections import Counter

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.tables.identity import personal, tells_rows_apart
from edusim.tables.numbers import any_number
from edusim.tables.table import Table

_DIGITS_OF_A_SERIAL_NUMBER = 6
_FEWEST_IN_A_TERM = 4
_MOST_THIN_TERMS = 0.1
"""Marks thin out towards their ends. Of terms, one or this share may be too small to use."""
_FEWEST_MARKS = 5
_HIGHEST_MARK = 100
_LEAST_CORRELATION = 0.3
_CLEAR_Z = 3
_ON_A_LINE = 2 / 3
"""Terms differ every which way. Of the variance between marks, a line explains this share."""


def ask_about_roles(table: Table, columns: AllColumns) -> None:
    """Ask about an identifier that is given as a score or a block, and marks given as terms."""
    of_people = personal(table)
    for name in [columns.outcome, *columns.prior, *columns.category, *columns.activity]:
        if table.title(name) in of_people or _are_serial_numbers(table, name):
            _ask(table, name, "it identifies students, and says nothing of their work")
    for name in filter(None, [columns.block_column, columns.experiment]):
        if tells_rows_apart(table, name):
            _ask(table, name, "nearly every student has a value of their own, so it groups nobody")
    if columns.experiment and _are_marks(table, columns.experiment, columns.outcome):
        _ask(table, columns.experiment, "it looks like marks, and not like terms")


def _ask(table: Table, name: str, why: str) -> None:
    if not table.is_as_is(name, "role"):
        title = table.title(name)
        reply = f"{title}=role"
        raise InputError(
            f"{table.source}, column '{title}': {why}. Leave it out or, if you do mean it, say so "
            f"with {option('as_is', reply)}.",
            "question",
            as_is=[reply],
        )


def _are_serial_numbers(table: Table, name: str) -> bool:
    """Under any title, these are long, all of one length, and distinct."""
    if not all(map(str.isdecimal, table.distinct(name))):
        return False
    lengths = set(map(len, table.distinct(name)))
    are_long = len(lengths) == 1 and lengths.pop() >= _DIGITS_OF_A_SERIAL_NUMBER
    return are_long and tells_rows_apart(table, name)


def _are_marks(table: Table, name: str, outcome: str) -> bool:
    if not table.holds_numbers(name):
        return False
    sizes = Counter(filter(None, table.labels(name))).values()
    thin = sum(size < _FEWEST_IN_A_TERM for size in sizes)
    if thin > max(1, _MOST_THIN_TERMS * len(sizes)):
        return True
    values = np.array([any_number(label or "") for label in table.labels(name)], float)
    return follows_like_a_grade(values, table.unnoted().numbers(outcome))


def follows_like_a_grade(values: Floats, scores: Floats) -> bool:
    """Whether the scores rise or fall steadily with some values. Years are too high for marks."""
    known = ~np.isnan(values + scores)
    values, scores = values[known], scores[known]
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) < _FEWEST_MARKS or levels[-1] > _HIGHEST_MARK or not np.ptp(scores):
        return False
    if np.count_nonzero(np.diff(values)) < len(levels):
        return False  # terms are listed one after another
    correlation = abs(np.corrcoef(values, scores)[0, 1])
    means = np.bincount(level, scores) / np.bincount(level)
    is_steady = correlation**2 * scores.var() > _ON_A_LINE * means[level].var()
    return bool(is_steady and correlation > max(_LEAST_CORRELATION, _CLEAR_Z / len(scores) ** 0.5))
