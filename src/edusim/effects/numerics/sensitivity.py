"""How strong a hidden confounder must be to erase an effect (Cinelli and Hazlett 2020).

A confounder's strength is the share it explains of what the priors leave unexplained, in the group
and in the outcome. This is exact for ANCOVA, and a linear approximation for other estimators.
"""

import math

import numpy as np

from edusim.effects.cohort import Cohort
from edusim.effects.numerics.controls import residuals_of
from edusim.effects.numerics.groups import compared, without_gaps

_NEAR_ZERO = 1e-100
"""Stands in for a sum of squares of zero, which is divided by."""


def erasing_strength(cohort: Cohort, effect: float) -> float:
    """The strength, equal on both sides, that would bring an `effect` in a `cohort` to zero.

    Where there are several experiments, it holds within each.
    """
    cohort = compared(cohort)
    both = np.column_stack([cohort.treated, cohort.outcome])
    group, outcome = residuals_of(both, without_gaps(cohort.prior), cohort.experiment).T
    group_squares = max(group @ group, _NEAR_ZERO)
    outcome_squares = max(outcome @ outcome - (group @ outcome) ** 2 / group_squares, _NEAR_ZERO)
    cohens_f = abs(effect) * math.sqrt(group_squares / outcome_squares)
    return 2 * cohens_f / (math.hypot(cohens_f, 2) + cohens_f)
