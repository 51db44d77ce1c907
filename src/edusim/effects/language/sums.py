"""The functions of the language that draw nothing."""

from functools import reduce

import numpy as np
from scipy.special import expit

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.language.values import Value

_ROUNDING = 1e-13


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


def mean(group: Codes, x: Floats, weight: Value = 1.0) -> Floats:
    """Of each student's group, leaving out missing values."""
    if x.ndim > 1 or np.ndim(weight) > 1:
        rows = zip(*np.broadcast_arrays(x, weight), strict=True)
        return np.array([mean(group, *row) for row in rows])
    if np.any(weight < 0):
        raise InputError("the weights of a mean cannot be negative.")
    weight = np.where(np.isnan(x) | np.isnan(weight), 0, weight)
    totals = np.bincount(group, np.where(weight > 0, x, 0) * weight)
    return (totals / np.bincount(group, weight))[group]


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


def size(group: Codes) -> Floats:
    """Of each student's group."""
    return np.bincount(group)[group].astype(float)


def groups(within: Codes, k: Value, ratio: Value = 1.0) -> Floats:
    """Split each group of `within` into k. Sizes rise evenly, to `ratio` times the first."""
    if not (isinstance(k, float) and k >= 1 and k.is_integer()):
        raise InputError("groups needs a whole number of groups, from parameters alone.")
    if k > (smallest := size(within).min()):
        raise InputError(f"{smallest:g} students cannot make {k:g} groups.")
    return sized_groups(within, *np.linspace(1, ratio, int(k)))


def sized_groups(within: Codes, first: Value, *more: Value) -> Floats:
    """Split each group of `within` in the given proportions. All get numbers of their own."""
    shares = [first, *more]
    if not all(isinstance(each, float) and 0 < each < np.inf for each in shares):
        raise InputError("the sizes of groups must be positive, and from parameters alone.")
    sizes = np.bincount(within)
    place = np.empty_like(within)
    place[np.argsort(within, kind="stable")] = np.arange(len(within))
    place -= (np.cumsum(sizes) - sizes)[within]
    ends = np.cumsum(shares) / sum(shares) - _ROUNDING
    group = within * len(shares) + np.searchsorted(ends, place / sizes[within])
    if np.count_nonzero(np.bincount(group)) < len(shares) * np.count_nonzero(sizes):
        raise InputError("there are too few students for groups of such unequal sizes.")
    return group.astype(float)


GROUPS = {"groups": groups, "sized_groups": sized_groups}
"""Each takes `within=`, and without it splits the whole class."""
