"""An error that does not collapse when a small group all pass, or all score alike."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.controls import residuals_of
from edusim.effects.estimators.propensity import fitted_chance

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
        return float((high - low) ** 2 * weights**2 @ (chance * (1 - chance)))
    left -= group * (weights @ left)
    if abs(np.mean(left**3)) < _SKEWED * left.std() ** 3:
        return 0.0
    blocks = 1 if cohort.block is None else len(np.unique(cohort.block))
    free = max(len(cohort) - controls.shape[1] - blocks - 1, 1)
    return float(left @ left / free * (weights @ weights))


def no_narrower(estimate: Estimate, variance: float, cohort: Cohort) -> Estimate:
    """The `estimate`, with the shared `variance` of a `cohort` if that gives the wider interval."""
    level = 1 - cohort.alpha / 2
    se = math.sqrt(variance)
    df = max(len(cohort) - 2, 1)
    if se * stdtrit(df, level) <= (estimate.se or 0) * stdtrit(estimate.df, level):
        return estimate
    return replace(estimate, se=se, df=df)
