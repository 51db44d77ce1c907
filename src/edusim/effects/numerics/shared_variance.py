"""An error that does not collapse when a small group all pass, or all score alike."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri, stdtrit

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.numerics.blocks import count_blocks
from edusim.effects.numerics.controls import residuals_of
from edusim.effects.numerics.propensity import fitted_chance

_FEW_DF = 30
_SKEWED = 0.5


def shared_variance(cohort: Cohort, controls: Floats, df: float) -> float:
    """The variance of the effect beside some `controls`, if a `cohort`'s groups vary alike.

    A robust error with few `df` trusts a small group's own spread. On a skewed or pass-or-fail
    outcome, that is least just when the group was luckiest. Elsewhere this gives 0.
    """
    outcome = cohort.outcome
    low, high = outcome.min(), outcome.max()
    has_two_values = ((outcome == low) | (outcome == high)).all()
    if low == high or not (has_two_values or df < _FEW_DF):
        return 0.0
    both = np.column_stack([cohort.treated, outcome])
    group, left = residuals_of(both, controls, cohort.block).T
    weights = group / (group @ group)
    if has_two_values:
        # Each student's chance of passing, if the group made no difference.
        chance = fitted_chance(controls, outcome == high, cohort.block)
        second = chance * (1 - chance)
        third = second * (1 - 2 * chance)
        variance = _for_short_tail(weights**2 @ second, weights**3 @ third, cohort.alpha)
        return float((high - low) ** 2 * variance)
    left -= group * (weights @ left)
    if abs(np.mean(left**3)) < _SKEWED * left.std() ** 3:
        return 0.0
    free = max(len(cohort) - controls.shape[1] - count_blocks(cohort) - 1, 1)
    variance = left @ left / free * (weights @ weights)
    return _for_short_tail(variance, np.mean(left**3) * np.sum(weights**3), cohort.alpha)


def _for_short_tail(variance: float, third_moment: float, alpha: float) -> float:
    """Luck lies in the short tail, which a normal interval overshoots (Cornish and Fisher 1938)."""
    z = ndtri(1 - alpha / 2)
    skew = min(abs(third_moment) / (variance**1.5 + 1e-150), 1)
    return float(variance * (1 - skew * max(z * z - 1, 0) / (6 * z)) ** 2)


def no_narrower(estimate: Estimate, variance: float, alpha: float) -> Estimate:
    """The `estimate`, with the shared `variance` if that widens its interval at 1 − `alpha`."""
    level = 1 - alpha / 2
    se = math.sqrt(variance)
    if se * ndtri(level) <= (estimate.se or 0) * stdtrit(estimate.df, level):
        return estimate
    return replace(estimate, se=se, df=math.inf)
