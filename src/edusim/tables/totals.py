"""Finding a total that contains the outcome. Adjusting for one hides any effect.

A column contains the outcome if the outcome can be worked out from it, by taking other marks away.
That needs no title, and further totals or subtotals in the table change nothing.
"""

import re
from contextlib import suppress

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.tables.sums import unexplained
from edusim.tables.table import Table
from edusim.tables.titles import core

_PLATFORM_TOTAL = re.compile(
    r"(course|weighted|running) total|(calculated|adjusted) final grade.*"
    r"|(unposted (current|final)|current) (score|points|grade)"
)
"""What platforms call the total of the very course that they export."""
_CANVAS_TOTAL = re.compile(r"final (score|points|grade)")
_SOME_TOTAL = re.compile(r".*\b(total|subtotal|overall|grade)\b.*")
_EXACT = 0.1
"""What rounding may leave unexplained, as a share of the outcome's SD."""
_MUCH_LESS = 0.7
"""A blurred sum leaves at most this share of what the total alone leaves unexplained."""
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
        self._is_canvas = table.has("current score")
        self._columns: dict[str, Floats] = {}
        quiet = table.unnoted()
        stride = 1 + len(table.rows) // _MOST_ROWS
        for title in table.header:
            with suppress(InputError):  # a column of words is no part of a sum
                self._columns[title] = quiet.numbers(title)[::stride]
        # A column with negative values is a difference, such as a gain, and no mark.
        self._marks = [title for title, marks in self._columns.items() if not _is_signed(marks)]

    def contain_outcome(self, title: str) -> bool:
        """Whether the column of this title is a total of which the outcome is a part."""
        if not {title, self._outcome} <= self._columns.keys() or self._table.is_as_is(title):
            return False
        if self._gives_outcome(title):
            return True
        # A platform's total may have parts that were not exported, so no sum need show it.
        return self._is_platform_total(title) and not self._is_sum_without_outcome(title)

    def _is_platform_total(self, title: str) -> bool:
        if self._is_canvas and _CANVAS_TOTAL.fullmatch(core(title)):
            return True
        return bool(_PLATFORM_TOTAL.fullmatch(core(title)))

    def _gives_outcome(self, title: str) -> bool:
        others = [each for each in self._marks if each not in (title, self._outcome)]
        columns = self._standardized([self._outcome, title], others)
        if columns is None:
            return False
        outcome = columns[:, 0]
        total = columns[:, 1]
        marks = columns[:, 2:]
        missed = unexplained(outcome, np.column_stack([total, -marks]))
        if missed < _EXACT:
            return bool(total @ outcome > 0)
        # Rounding to letters, or dropping the lowest mark, blurs a sum. Taking other marks away
        # then still tells much more of the outcome than the column alone, or any other, does.
        correlations = np.clip(outcome @ columns[:, 1:], 0, 1)
        missed_alone = np.sqrt(1 - correlations**2)
        best_rival = missed_alone[missed_alone > _EXACT].min(initial=1)
        return bool(missed < _MUCH_LESS * missed_alone[0] and missed < best_rival)

    def _is_any_total(self, title: str) -> bool:
        bare = core(title)
        is_canvas_subtotal = _CANVAS_TOTAL.search(bare.replace("current", "final"))
        return bool(
            self._is_platform_total(title) or _SOME_TOTAL.fullmatch(bare) or is_canvas_subtotal
        )

    def _is_sum_without_outcome(self, title: str) -> bool:
        parts = [
            each for each in self._marks if each != self._outcome and not self._is_any_total(each)
        ]
        columns = self._standardized([title], parts)
        return columns is not None and unexplained(columns[:, 0], columns[:, 1:]) < _EXACT / 5

    def _standardized(self, needed: list[str], others: list[str]) -> Floats | None:
        """Columns with mean 0 and length 1, or None where too few rows have the needed ones."""
        columns = np.column_stack([self._columns[each] for each in needed + others[:_MOST_PARTS]])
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


def _is_signed(marks: Floats) -> bool:
    """One or two negative values are more likely codes."""
    return len(np.unique(marks[marks < 0])) > 2
