"""The Mann–Whitney test, with the Hodges–Lehmann estimate and interval."""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri, stdtrit

from edusim.core.algebra import mid_ranks
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.phrases import percent
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Comparison
from edusim.effects.numerics.groups import compared
from edusim.effects.numerics.robust import compare_means

_PAIRS_IN_MEMORY = 250_000
_BISECTIONS = 52
"""As many as a float has bits."""


class Rank(Comparison):
    """The median difference between a treated and an untreated student, tested by their ranks.

    The test is the U-test. It estimates the mean effect only when the treatment shifts every score
    alike. On coarse grades, the estimate and its interval may lie between two differences that
    occur.
    """

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        scores = cohort.outcome
        low, high = scores.min(), scores.max()
        if low < high and np.isin(scores, (low, high)).all():
            raise InputError("a median difference says nothing of an outcome with two values.")
        return compare_ranks(scores, cohort.treated, cohort.cluster, cohort.alpha)


def compare_ranks(scores: Floats, treated: Flags, cluster: Codes | None, alpha: float) -> Estimate:
    """The median difference in `scores` between the `treated` and the others, with the U-test.

    The interval has the level 1 − `alpha`. Both allow for each student's `cluster`, if given.
    """
    first, second = scores[treated], scores[~treated]
    pairs = len(first) * len(second)
    ranks = mid_ranks(scores)
    if np.ptp(ranks) == 0:
        raise InputError("the outcome is constant.")
    shift = float(np.mean(_differences(first, second, [(pairs - 1) // 2, pairs // 2])))
    if cluster is None:
        p, margin = _u_test(ranks, treated, alpha)
    else:
        # U is linear in the difference of mean ranks, whose cluster-robust error we have.
        p = compare_means(ranks, treated, cluster).inference(alpha).p
        margin = _clustered_margin(mid_ranks(scores - shift * treated), treated, cluster, alpha)
    outside = max(0, math.floor(pairs / 2 - margin - 0.5))
    low, high = _differences(first, second, [outside, pairs - 1 - outside])
    if low == high or 0 in (low, high):
        # On coarse grades an end sticks at 0, whichever way the test goes.
        if cluster is not None:
            margin = _clustered_margin(ranks, treated, cluster, alpha) - 0.5
        counts = pairs / 2 + np.array([-1, 0, 1]) * (margin + 0.5)
        low, shift, high = (_between_grades(first, second, count) for count in counts)
    return Estimate(value=shift, low=low, high=high, p=p)


def _clustered_margin(ranks: Floats, treated: Flags, cluster: Codes, alpha: float) -> float:
    """How far U may lie from its mean."""
    gap = compare_means(ranks, treated, cluster)
    pairs = np.count_nonzero(treated) * np.count_nonzero(~treated)
    return stdtrit(gap.df, 1 - alpha / 2) * (gap.se or 0) * pairs / len(ranks)


def _between_grades(first: Floats, second: Floats, count: float) -> float:
    """The difference with `count` pairs below it, on a line between the differences that occur.

    Tied pairs count half, as they do in U. So this passes 0 just where the test turns.
    """
    last = len(first) * len(second) - 1
    ordered = np.sort(second)
    rounding = 1e-9 * max(np.abs(first).max(), np.abs(second).max())

    def tie_at(place: float) -> tuple[float, int, int]:
        """The difference at a place, the first place that has it, and the first beyond."""
        (value,) = _differences(first, second, [int(np.clip(place, 0, last))])
        start, end = (
            last + 1 - ordered.searchsorted(first - value + slack).sum()
            for slack in (rounding, -rounding)
        )
        return value, start, end

    value, start, end = tie_at(count)
    middle = (start + end) / 2
    neighbour, start, end = tie_at(end if count > middle else start - 1)
    distance = (start + end) / 2 - middle
    return value + (neighbour - value) * (count - middle) / distance if distance else value


def _u_test(ranks: Floats, treated: Flags, alpha: float) -> tuple[float, float]:
    """The p-value, and how far U may lie from its mean. The halves correct for continuity."""
    students = len(ranks)
    size = np.count_nonzero(treated)
    pairs = size * (students - size)
    # The variance of the ranks themselves allows for ties.
    sd = math.sqrt(pairs * ranks.var(ddof=1) / students)
    excess = abs(ranks[treated].sum() - size * (students + 1) / 2)
    margin = ndtri(1 - alpha / 2) * sd
    if margin + 0.5 > pairs / 2:
        raise InputError(f"the groups are too small for a {percent(1 - alpha)} rank interval.")
    return min(1.0, 2 * ndtr((0.5 - excess) / sd)), margin


def _differences(first: Floats, second: Floats, places: list[int]) -> list[float]:
    """The pairwise differences at some places in their sorted order."""
    if len(first) * len(second) <= _PAIRS_IN_MEMORY:
        return list(np.partition(np.subtract.outer(first, second).ravel(), places)[places])
    first, second = np.sort(first), np.sort(second)
    return [_bisect_difference(first, second, place) for place in places]


def _bisect_difference(first: Floats, second: Floats, place: int) -> float:
    """One such difference between two sorted groups, without forming them all."""
    low = 2 * first[0] - first[-1] - second[-1] - np.ptp(second)  # well below the least
    high = first[-1] - second[0]
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        starts = second.searchsorted(first - middle)
        at_most = len(first) * len(second) - starts.sum()
        if at_most == place + 1:  # it is then the largest difference up to the middle
            has_one = starts < len(second)
            return float(np.max(first[has_one] - second[starts[has_one]]))
        if at_most > place:
            high = middle
        else:
            low = middle
    # Return a real difference, so that tied scores give an exact answer.
    nearest = np.searchsorted(second, first - high) + np.array([[-1], [0]])
    candidates = (first - second[nearest.clip(0, len(second) - 1)]).ravel()
    return float(candidates[np.abs(candidates - high).argmin()])
