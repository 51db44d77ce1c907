"""Finding a total that contains the outcome. Adjusting for one hides any effect.

A column contains the outcome if the outcome can be worked out from it, by taking other marks away.
That needs no title, and further totals or subtotals in the table change nothing.
"""

import math
import re
from contextlib import suppress

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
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
_FEWEST_ROWS = 8
_MOST_ROWS = 400
_MOST_PARTS = 300
_FEW_PARTS = 6


class Totals:
    def __init__(self, table: Table, outcome: str) -> None:
        self._table = table
        self._outcome = table.title(outcome)
        self._is_canvas = table.has("current score")
        self._columns: dict[str, Floats] = {}
        quiet = table.unnoted()
        for title in table.header:
            with suppress(InputError):  # a column of words is no part of a sum
                self._columns[title] = quiet.numbers(title)[:: 1 + len(table.rows) // _MOST_ROWS]
        # A column with negative values is a difference, such as a gain, and no mark.
        self._marks = [title for title, marks in self._columns.items() if not _is_signed(marks)]

    def contain_outcome(self, title: str) -> bool:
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
        columns = self._standard([self._outcome, title], others)
        if columns is None:
            return False
        outcome, total, marks = columns[:, 0], columns[:, 1], columns[:, 2:]
        missed = _unexplained(outcome, np.column_stack([total, -marks]))
        if missed < _EXACT:
            return bool(total @ outcome > 0)
        # Rounding to letters, or dropping the lowest mark, blurs a sum. Taking other marks away
        # then still tells much more of the outcome than the column alone, or any other, does.
        alone = np.sqrt(1 - np.clip(outcome @ columns[:, 1:], 0, 1) ** 2)
        best_rival = alone[alone > _EXACT].min(initial=1)
        return bool(missed < 0.7 * alone[0] and missed < best_rival)

    def _is_sum_without_outcome(self, title: str) -> bool:
        parts = [
            each
            for each in self._marks
            if each != self._outcome
            and not (self._is_platform_total(each) or _SOME_TOTAL.fullmatch(core(each)))
            and not _CANVAS_TOTAL.search(core(each).replace("current", "final"))
        ]
        columns = self._standard([title], parts)
        return columns is not None and _unexplained(columns[:, 0], columns[:, 1:]) < _EXACT / 5

    def _standard(self, needed: list[str], others: list[str]) -> Floats | None:
        """Columns with mean 0 and length 1, or None where too few rows have the needed ones."""
        columns = np.column_stack([self._columns[each] for each in needed + others[:_MOST_PARTS]])
        columns = columns[~np.isnan(columns[:, : len(needed)]).any(axis=1)]
        if len(columns) < _FEWEST_ROWS or not np.ptp(columns[:, : len(needed)], axis=0).all():
            return None
        # Platforms count a gap as zero, or leave it out of a percentage.
        gaps = np.isnan(columns)
        whole = ~gaps[:, gaps.mean(axis=0) < 0.2].any(axis=1)
        columns = np.nan_to_num(columns[whole] if whole.mean() > 0.5 else columns)
        columns -= columns.mean(axis=0)
        return columns / (np.linalg.norm(columns, axis=0) + 1e-100)


def _is_signed(marks: Floats) -> bool:
    """One or two negative values are more likely codes."""
    return len(np.unique(marks[marks < 0])) > 2


def _unexplained(target: Floats, parts: Floats) -> float:
    """What the best sum of the parts, with no negative weight, misses of a target of length 1.

    A sum of very many parts would fit any target. Then only sums of a few count.
    """
    from scipy.optimize import nnls

    if not parts.shape[1]:
        return 1.0
    # A faint ridge keeps a subtotal less its own parts, which is rounding alone, from counting.
    count = parts.shape[1]
    ridged = np.vstack([parts, 1e-4 * np.eye(count)])
    weights, missed = nnls(ridged, np.append(target, np.zeros(count)), maxiter=50 * count)
    free = len(target) - 1 - np.count_nonzero(weights)
    if free < len(target) / 2:
        return _unexplained_by_few(target, parts)
    return float(missed * (len(target) - 1) / free)


def _unexplained_by_few(target: Floats, parts: Floats) -> float:
    """The same for a few parts, such as a total and its subtotals, taken one by one, best first."""
    least = 1.0
    for taken in range(1, min(_FEW_PARTS, len(target) // 2 - 1, parts.shape[1]) + 1):
        directions = parts / (np.linalg.norm(parts, axis=0) + 1e-6)
        best = directions[:, np.argmax(target @ directions)]
        if best @ target <= 0:
            break
        target = target - best * (best @ target)
        parts = parts - np.outer(best, best @ parts)
        free = len(target) - 1 - taken
        # The best of so many choices fits this much better by luck alone.
        luck = math.comb(parts.shape[1], taken) ** (1 / free)
        least = min(least, float(np.linalg.norm(target)) * luck * (len(target) - 1) / free)
    return least
