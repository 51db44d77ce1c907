"""Values among a column's numbers that may be codes for a missing value, or slips of the hand.

The rules ask how likely an honest column with the same other values is to hold the suspect.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, pdtrc, stdtr

from edusim.core.arrays import Floats

CODES = (
    *(-1, -9, -77, -88, -98, -99, -777, -888, -999, -9999, -99999),
    *(9, 99, 777, 888, 997, 998, 999, 8888, 9999, 99999, 999999),
)
"""What surveys and statistics packages commonly write for a missing value."""
_UNLIKELY = 0.025
"""Below this chance, a code is suspected."""
_IMPLAUSIBLE = 0.001
"""Below this chance, it is taken as certain."""
_CHANCE_OF_AN_EXTRA_DIGIT = 0.005
_CHANCE_OF_A_WRONG_SIGN = _IMPLAUSIBLE / 10
_FEWEST_OTHERS = 5
_FEW_SLIPS = 3
"""So many are looked for in even a small class."""
_MOST_SLIPS = 1000
_RUBRIC_LEVELS = 5
_CLEAR_FACTOR = 1.15
_CLEAR_POINTS = 2
"""A positive code lies above the highest mark by that factor, and by these points more."""
_LOW_MARK = 10
"""Beside a mark as low as this, a fraction may be a mark too."""


class Suspect(NamedTuple):
    """Some values of a column, and why they are in doubt."""

    values: tuple[float, ...]
    why: str
    slip: str = ""
    """What kind of slip they would be. A code has none."""
    is_certain: bool = True
    """If not, it is worth a question only where it moves the answer."""


def find_suspect(column: Floats) -> Suspect | None:
    """The likeliest code or slip in a column, if there is one."""
    values = np.sort(column[~np.isnan(column)])
    code = _code(values)
    if code and code.is_certain:
        return code
    return _extra_digit(values) or _wrong_sign(values) or _fraction(values) or code


def each_suspect(column: Floats) -> Iterator[Suspect]:
    """One suspect after another, since each may hide the next."""
    while suspect := find_suspect(column):
        yield suspect
        column = column[~np.isin(column, suspect.values)]


def _code(values: Floats) -> Suspect | None:
    """A usual code that lies outside the other values."""
    is_code = np.isin(values, CODES)
    ordinary = values[~is_code]
    if not is_code.any() or len(np.unique(ordinary)) < 2:
        return None
    is_below = values < min(ordinary[0], ordinary[0] / 2)
    # A positive code stands clear of the rest: 99 is a mark among percentages, and 9 out of ten.
    is_above = values > _CLEAR_FACTOR * ordinary[-1] + _CLEAR_POINTS
    is_suspect = is_code & (is_below | is_above)
    others = values[~is_suspect]
    if len(others) < _FEWEST_OTHERS:
        return None
    codes, counts = np.unique(values[is_suspect], return_counts=True)
    chances = [
        pdtrc(count - 1, _expected_count(code, others))
        for code, count in zip(codes, counts, strict=True)
    ]
    # One code below zero, and nothing else there, is seldom negative marking. That leaves quarters.
    is_only_negative = len(codes) > 0 and codes[0] < 0 <= others[0]
    if is_only_negative and not _come_in_quarters(others):
        chances[0] = 0.0
    if min(chances, default=1) >= _UNLIKELY and not is_only_negative:
        return None
    return Suspect(
        values=(float(codes[np.argmin(chances)]),),
        why="looks like a code for a missing value",
        is_certain=min(chances) < _IMPLAUSIBLE,
    )


def _come_in_quarters(marks: Floats) -> bool:
    return bool(np.all(marks % 0.25 == 0) and np.any(marks % 0.5))


def _expected_count(value: float, others: Floats) -> float:
    """How often exactly this value would come up by chance.

    The others are taken as bell-shaped, or as bell-shaped in their logarithms, like times and
    incomes. Each reading counts by how well it fits them.
    """
    levels = np.unique(others)
    # A yes or no, or a rubric of a few levels, has no tail that could reach a code.
    few_levels = _RUBRIC_LEVELS if value < 0 else 2
    if levels[0] >= 0 and len(levels) <= few_levels:
        return 0.0
    step = min(1.0, np.diff(levels).min())
    chance = _share_between(value - step / 2, value + step / 2, others)
    if others[0] < 0:
        return len(others) * chance
    logs = np.log(others + step)
    chance_if_skewed = 0.0
    if value > 0:
        low = math.log(value + step / 2)
        high = math.log(value + 1.5 * step)
        chance_if_skewed = _share_between(low, high, logs)
    log_likelihood_ratio = len(others) * math.log(others.std() / logs.std()) - logs.sum()
    weight = expit(log_likelihood_ratio)
    return float(len(others) * (weight * chance_if_skewed + (1 - weight) * chance))


def _share_between(low: float, high: float, sample: Floats) -> float:
    """The chance that one more value of a normal sample falls in a range."""
    spread = sample.std(ddof=1) * math.sqrt(1 + 1 / len(sample))
    below = stdtr(len(sample) - 1, (np.array([low, high]) - sample.mean()) / spread)
    return float(below[1] - below[0])


def _extra_digit(values: Floats) -> Suspect | None:
    """A few values of another magnitude, further out than even a power law's tail would go."""
    if len(values) < _FEWEST_OTHERS + 1:
        return None
    sizes = values - min(values[0], 0)
    sizes = sizes[sizes > 0]
    most = min(max(_FEW_SLIPS, len(sizes) // 10), _MOST_SLIPS, len(sizes) - _FEWEST_OTHERS)
    for count in range(1, most + 1):
        others = sizes[:-count]
        lowest = sizes[-count]
        # A mature student can be twice as old as the rest, but never five times.
        if lowest <= 2 * others[-1] or lowest < 5 * others[0] or len(np.unique(others)) < 3:
            continue
        if _chance_of_gap(others, lowest, count) < _CHANCE_OF_AN_EXTRA_DIGIT / count**2:
            why = "is several times the column's other values"
            return Suspect(tuple(values[-count:]), why, "large")
    return None


def _chance_of_gap(others: Floats, lowest: float, count: int) -> float:
    """The chance that a power law puts `count` values at `lowest` or further above the others."""
    middle = min(np.median(others), np.unique(others)[-2])
    reach = math.log(lowest / others[-1]) / math.log(others[-1] / middle)
    # Under a power law, the gap in logarithms below the k-th highest is exponential at rate k.
    upper_half = (len(others) + count) // 2
    ranks = np.arange(count + 1, max(upper_half, count + 2))
    return float(np.prod(ranks / (ranks + count * reach)))


def _wrong_sign(values: Floats) -> Suspect | None:
    """Negative values that lie far below the rest, and so are no ordinary negative marking."""
    most = max(_FEW_SLIPS, len(values) // 5)
    if len(values) < _FEWEST_OTHERS + _FEW_SLIPS or values[0] >= 0:
        return None
    count = int(np.diff(values[: most + 1]).argmax()) + 1
    highest = values[count - 1]
    others = values[count:]
    # In a column that is centred on zero, a long tail below is ordinary.
    if highest >= min(0, 2 * others[0]) or np.ptp(others) == 0:
        return None
    if len(values) * _share_between(-math.inf, highest, others) > _CHANCE_OF_A_WRONG_SIGN:
        return None
    why = "is negative, and far below the column's other values"
    return Suspect(tuple(values[:count]), why, "negative")


def _fraction(values: Floats) -> Suspect | None:
    """A spreadsheet stores 75% as 0.75, which then stands among marks out of 100."""
    fractions = values[(values > 0) & (values < 1)]
    others = values[values >= 1]
    if not len(fractions) or len(others) < max(_FEWEST_OTHERS, len(fractions)):
        return None
    has_long_tail = others[-1] > 3 * np.median(others)
    if others[0] <= _LOW_MARK or has_long_tail:
        return None
    return Suspect(tuple(fractions), "looks like a percentage among points", "fractions")
