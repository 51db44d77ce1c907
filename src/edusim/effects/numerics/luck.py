"""Intervals that hold when a small group all pass, or lacks the rare scores of a long tail."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.numerics.blocks import block_means
from edusim.effects.numerics.controls import residuals_of
from edusim.effects.numerics.propensity import fitted_chance

_LEAST_SHARE = 0.5
"""Of the whole class's variance. A small group that shows less of a skewed score was lucky."""
_STRONG_SKEW = 2
_MOST_SKEW = 1.5
_SKEWED = 0.5


class Luck(NamedTuple):
    """What the whole class shows of an estimate's luck, and a small group's own scores may hide."""

    variance: float = 0.0
    """The least that is believed, whatever the robust error says."""
    third_moment: float = 0.0
    """If both groups' have the same shape, each with its own spread."""


def luck_of(cohort: Cohort, controls: Floats) -> Luck:
    """That of the effect beside some `controls`, in a `cohort`.

    A robust error trusts a small group's own spread. On a skewed or pass-or-fail
    outcome, that is least just when the group was luckiest.
    """
    outcome = cohort.outcome
    low, high = outcome.min(), outcome.max()
    if low == high:
        return Luck()
    both = np.column_stack([cohort.treated, outcome])
    group, left = residuals_of(both, controls, cohort.block).T
    weights = group / (group @ group)
    cubes = weights * weights * weights
    if ((outcome == low) | (outcome == high)).all():
        # Each student's chance of passing, if the group made no difference.
        chance = fitted_chance(controls, outcome == high, cohort.block)
        second = chance * (1 - chance)
        third = second * (1 - 2 * chance)
        variance = _for_short_tail(weights**2 @ second, cubes @ third, cohort.alpha)
        return Luck(variance=float((high - low) ** 2 * variance))
    left -= group * (weights @ left)
    spreads = np.sqrt(block_means(left * left, cohort.treated.astype(np.intp))) + 1e-100
    standard = left / spreads
    skew = np.mean(standard * standard * standard)
    if abs(skew) < _SKEWED:
        return Luck()
    # A mild skew only moves errors from one tail to the other. A strong one is more than it seems.
    skew *= abs(skew) / _STRONG_SKEW
    return Luck(
        variance=_LEAST_SHARE * left.var() * (weights @ weights),
        third_moment=skew * cubes @ (spreads * spreads * spreads),
    )


def _for_short_tail(variance: float, third_moment: float, alpha: float) -> float:
    """Luck lies in the short tail, which a normal interval overshoots (Cornish and Fisher 1938)."""
    z = ndtri(1 - alpha / 2)
    skew = min(abs(third_moment) / (variance**1.5 + 1e-150), 1)
    return float(variance * (1 - skew * max(z * z - 1, 0) / (6 * z)) ** 2)


def allowing_for(luck: Luck, estimate: Estimate, alpha: float) -> Estimate:
    """The `estimate`, with its interval at 1 − `alpha` widened where its `luck` needs that."""
    level = 1 - alpha / 2
    shared = math.sqrt(luck.variance)
    widened = estimate
    if shared * ndtri(level) > (estimate.se or 0) * stdtrit(estimate.df, level):
        widened = replace(estimate, se=shared, df=math.inf)
    if not (luck.third_moment and estimate.se):
        return widened
    plain = widened.inference(alpha)
    limit, p = _towards_long_tail(estimate, estimate.se, luck.third_moment, level)
    return replace(
        widened, low=min(plain.low, limit), high=max(plain.high, limit), p=max(plain.p, p)
    )


def _towards_long_tail(
    estimate: Estimate, se: float, third: float, level: float
) -> tuple[float, float]:
    """The interval's limit on the side of the long tail, and the p-value that agrees with it.

    A group that happens to lack the tail's rare scores shows too little spread as well. So there
    the critical value t grows by skew · (2t² + 1) / 6 (Johnson 1978).
    """
    side = math.copysign(1, third)
    skew = min(abs(third) / se**3, _MOST_SKEW)
    t = stdtrit(estimate.df, level)
    limit = estimate.value + side * se * (t + skew * (2 * t * t + 1) / 6)
    if side * estimate.value > 0:
        return limit, 0.0
    excess = max(abs(estimate.value) / se - skew / 6, 0)
    t_at_zero = 2 * excess / (1 + math.sqrt(1 + 4 * skew * excess / 3))
    return limit, 2 * stdtr(estimate.df, -t_at_zero)
