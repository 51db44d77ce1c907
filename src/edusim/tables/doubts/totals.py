"""Finding a total that contains the outcome. Adjusting for one hides any effect.

A column counts as one if it gives the outcome away: alone, by following it more closely than an
earlier grade does, or once other marks are taken from it. That needs no title, and further totals
or subtotals in the table change nothing.
"""

import re
from contextlib import suppress

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.tables.doubts.sums import is_sum
from edusim.tables.doubts.suspects import each_suspect
from edusim.tables.identity import personal
from edusim.tables.table import Table
from edusim.tables.titles import core

_PLATFORM_TOTAL = re.compile(
    r"(course|weighted|running) total|(calculated|adjusted) final grade.*"
    r"|(unposted (current|final)|current) (score|points|grade)"
)
"""What platforms call the total of the very course that they export."""
_CANVAS_TOTAL = re.compile(r"final (score|points|grade)")
_ANY_TOTAL = re.compile(r"\b(total|subtotal|overall|grade)\b|(final|current) (score|points|grade)")
_EXACT = 0.1
"""What rounding may leave unexplained, as a share of the outcome's SD."""
_BLURRED = 0.3
"""What a dropped lowest mark, or a coarser rounding, may leave unexplained."""
_CLOSEST_GRADE = 0.93
"""No earlier grade correlates more with an outcome. In student-por, G2 has 0.92."""
_USUAL_GRADE = 0.7
_FAR_BEHIND = 0.8
_USUAL_TOTAL = 0.945
"""The correlation of a total that is 70% outcome, and 30% coursework that is loosely like it."""
_MOST_LEVELS_OF_A_CATEGORY = 3
_FEWEST_ROWS = 8
_MOST_ROWS = 400
_MOST_PARTS = 300
_FEW_GAPS = 0.2
"""A column with a smaller share of gaps is one that nearly every student has."""


class Totals:
    """Tells which columns of a table contain its outcome."""

    def __init__(self, table: Table, outcome: str) -> None:
        self._table = table
        self._outcome = table.title(outcome)
        self._columns: dict[str, Floats] = {}
        quiet = table.unnoted()
        for title in table.header:
            with suppress(InputError):  # a column of words is no part of a sum
                self._columns[title] = quiet.numbers(title)
        # A few odd values that were said to be real would hide a sum, or a close correlation.
        names = filter(table.has, (each.column for each in table.overrulings))
        for title in self._columns.keys() & map(table.title, names):
            marks = self._columns[title]
            odd = [value for suspect in each_suspect(marks) for value in suspect.values]
            self._columns[title] = np.where(np.isin(marks, odd), np.nan, marks)
        # A column with negative values is a difference, such as a gain, and no mark.
        self._marks = [title for title, marks in self._columns.items() if not _is_signed(marks)]

    def contain_outcome(self, title: str) -> bool:
        """Whether the column of this title is a total of which the outcome is a part."""
        are_numbers = {title, self._outcome} <= self._columns.keys()
        if not are_numbers or self._table.is_as_is(title, "earlier"):
            return False
        if self._follows_outcome(title) or self._gives_outcome(title):
            return True
        # A platform's total may have parts that were not exported, so no sum need show it.
        is_of_canvas = self._table.has("current score") and _CANVAS_TOTAL.fullmatch(core(title))
        is_of_platform = bool(is_of_canvas or _PLATFORM_TOTAL.fullmatch(core(title)))
        return is_of_platform and not self._is_sum_without_outcome(title)

    def _follows_outcome(self, title: str) -> bool:
        closeness, students = self._closeness(title)
        if closeness <= _closest_honest(students):
            return False
        if closeness > _CLOSEST_GRADE:
            return True
        # In between, a small class tells only by its other marks, which a total leaves far behind.
        taken = {title, self._outcome, *personal(self._table)}
        others = [
            self._closeness(each)[0]
            for each, marks in self._columns.items()
            if each not in taken and len(np.unique(marks)) > _MOST_LEVELS_OF_A_CATEGORY
        ]
        return bool(others) and bool(np.median(others) < _FAR_BEHIND)

    def _closeness(self, title: str) -> tuple[float, int]:
        """The size of a column's correlation with the outcome, and how many students have both."""
        pair = np.array([self._columns[self._outcome], self._columns[title]])
        # A few students who left, with zeros throughout, would make any two marks agree.
        pair = pair[:, ~np.isnan(pair).any(axis=0) & pair.any(axis=0)]
        students = pair.shape[1]
        if students < _FEWEST_ROWS or not np.ptp(pair, axis=1).all():
            return 0.0, _FEWEST_ROWS
        return abs(np.corrcoef(pair)[0, 1]), students

    def _gives_outcome(self, title: str) -> bool:
        others = [each for each in self._marks if each not in (title, self._outcome)]
        columns = self._standardized([self._outcome, title], others)
        if columns is None:
            return False
        outcome = columns[:, 0]
        total = columns[:, 1]
        marks = columns[:, 2:]
        if is_sum(outcome, np.column_stack([total, -marks]), _EXACT):
            return bool(total @ outcome > 0)
        # Taking away a column that goes against the outcome, such as absences, helps any prior.
        parts = marks[:, outcome @ marks > 0]
        return is_sum(outcome, np.column_stack([total, -parts]), _BLURRED)

    def _is_sum_without_outcome(self, title: str) -> bool:
        parts = [
            each
            for each in self._marks
            if each != self._outcome and not _ANY_TOTAL.search(core(each))
        ]
        columns = self._standardized([title], parts)
        return columns is not None and is_sum(columns[:, 0], columns[:, 1:], _EXACT / 5)

    def _standardized(self, needed: list[str], others: list[str]) -> Floats | None:
        """Columns with mean 0 and length 1, or None where too few rows have the needed ones."""
        stride = 1 + self._table.size // _MOST_ROWS
        titles = needed + others[:_MOST_PARTS]
        columns = np.column_stack([self._columns[each][::stride] for each in titles])
        columns = columns[~np.isnan(columns[:, : len(needed)]).any(axis=1)]
        if len(columns) < _FEWEST_ROWS or not np.ptp(columns[:, : len(needed)], axis=0).all():
            return None
        # Platforms count a gap as zero, or leave it out of a percentage.
        gaps = np.isnan(columns)
        is_usually_filled = gaps.mean(axis=0) < _FEW_GAPS
        is_whole = ~gaps[:, is_usually_filled].any(axis=1)
        if is_whole.mean() > 0.5:
            columns = columns[is_whole]
        columns = np.nan_to_num(columns)
        columns -= columns.mean(axis=0)
        return columns / (np.linalg.norm(columns, axis=0) + 1e-100)  # a constant column stays 0


def _closest_honest(students: int) -> float:
    """The highest correlation with the outcome that passes, in a class of this size.

    In a small class it is lower, so that 95% of totals still exceed it.
    """
    unlucky_total = np.tanh(np.arctanh(_USUAL_TOTAL) - 1.645 / np.sqrt(students - 3))
    # By Fisher's z, a usual grade gets this far by luck once in 3,000 times.
    lucky_grade = np.tanh(np.arctanh(_USUAL_GRADE) + 3.4 / np.sqrt(students - 3))
    return float(max(lucky_grade, min(unlucky_total, _CLOSEST_GRADE)))


def _is_signed(marks: Floats) -> bool:
    """One or two negative values are more likely codes."""
    return len(np.unique(marks[marks < 0])) > 2
