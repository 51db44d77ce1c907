"""Whether the numbers of one row summarise those of the records.

Each function takes the row's own numbers, and an array of records × the same columns.
"""

import numpy as np

from edusim.core.arrays import Floats

_MOST_DECIMALS = 6
_MOST_VALUES = 300
_ROUNDING = 0.51
"""What rounding can change, in units of the last digit, with a little to spare."""


def are_maxima(own: Floats, records: Floats) -> bool:
    """Whether they are round numbers that no record exceeds."""
    is_digit = (own < 10) & (own % 1 == 0)
    is_round = is_digit | (own % 5 == 0)
    return bool(is_round.all() and (own >= np.nanmax(records, axis=0)).all())


def is_statistic(own: Floats, records: Floats) -> bool:
    """Whether they are one statistic, to the digits shown, in two or more columns that vary."""
    known = np.ma.masked_invalid(records)
    if np.sum(known.std(axis=0) > 0) < 2:
        return False
    tolerance = _ROUNDING * 10.0 ** -max(map(_decimals, own))
    statistics = (
        known.mean(axis=0),
        np.ma.median(known, axis=0),
        known.sum(axis=0),
        known.std(axis=0, ddof=1),
        known.count(axis=0),
        known.max(axis=0),
        known.min(axis=0),
    )
    return any((abs(own - each) <= tolerance).all() for each in statistics)


def is_unlike_a_record(own: Floats, records: Floats) -> bool:
    """Whether a number is above every record's, or finer than any, as a stale average is."""
    for value, column in zip(own, records.T, strict=True):
        known = np.unique(column[~np.isnan(column)])
        if value > known[-1] or _decimals(value) > max(map(_decimals, known[:_MOST_VALUES])):
            return True
    return False


def _decimals(value: float) -> int:
    exact = (digits for digits in range(_MOST_DECIMALS) if round(value, digits) == value)
    return next(exact, _MOST_DECIMALS)
