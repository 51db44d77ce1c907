"""The functions of the language that draw nothing."""

from functools import reduce

import numpy as np
from scipy.special import expit

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.worlds.equations.values import Value


def _where(condition: Value, yes: Value, no: Value) -> Value:
    return np.where(condition, yes, no)


def _round(x: Value, digits: Value = 0.0) -> Value:
    scale = np.power(10.0, digits)
    return np.rint(x * scale) / scale


ELEMENTWISE = {
    "exp": lambda x: np.exp(x),
    "log": lambda x: np.log(x),
    "sqrt": lambda x: np.sqrt(x),
    "abs": lambda x: np.abs(x),
    "min": lambda first, second, *more: reduce(np.minimum, [first, second, *more]),
    "max": lambda first, second, *more: reduce(np.maximum, [first, second, *more]),
    "clip": lambda x, low, high: np.clip(x, low, high),
    "round": _round,
    "where": _where,
    "logistic": lambda x: expit(x),
}
"""Each student's result depends on that student's own values alone."""


def mean(group: Codes, x: Floats) -> Floats:
    """Of each student's group, leaving out missing values."""
    if x.ndim > 1:
        return np.array([mean(group, row) for row in x])
    seen = ~np.isnan(x)
    return (np.bincount(group, np.where(seen, x, 0)) / np.bincount(group, seen))[group]


def standardize(group: Codes, x: Floats) -> Floats:
    """With mean 0 and SD 1 in each group."""
    centred = x - mean(group, x)
    return centred / np.sqrt(mean(group, centred**2))


def rank(group: Codes, x: Floats) -> Floats:
    """From 1 for the lowest in each group. Ties share the mean of their ranks."""
    order = np.lexsort((x, group))
    in_order = x[order]
    own_group = group[order]
    place = np.arange(len(x)) - np.searchsorted(own_group, own_group) + 1.0
    tie = np.cumsum(np.append(True, (np.diff(in_order) != 0) | (np.diff(own_group) != 0)))
    ranks = np.empty(len(x))
    ranks[order] = mean(tie, place)
    return np.where(np.isnan(x), np.nan, ranks)


OVER_STUDENTS = {"mean": mean, "standardize": standardize, "rank": rank}
"""Each takes `per=`, and without it works on the whole class."""


def groups(within: Codes, k: Value) -> Floats:
    """Split each group of `within` into k, as equal as can be. All get numbers of their own."""
    if not (isinstance(k, float) and k >= 1 and k.is_integer()):
        raise InputError("groups needs a whole number of groups, from parameters alone.")
    sizes = np.bincount(within)
    if k > (smallest := sizes[sizes > 0].min()):
        raise InputError(f"{smallest} students cannot make {k:g} groups.")
    place = np.empty_like(within)
    place[np.argsort(within, kind="stable")] = np.arange(len(within))
    place -= (np.cumsum(sizes) - sizes)[within]
    return within * k + (place * int(k)) // sizes[within]
