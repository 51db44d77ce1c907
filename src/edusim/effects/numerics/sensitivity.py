"""How strong a hidden confounder must be to erase an effect (Cinelli and Hazlett 2020).

A confounder's strength is the share it explains of what the priors leave unexplained, in the group
and in the outcome. The bound is exact for ANCOVA, and a linear approximation for other estimators.
"""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import compared, without_gaps

_NEAR_ZERO = 1e-100
"""Stands in for a sum of squares of zero, which is divided by."""


class _Unexplained(NamedTuple):
    """Residual sums of squares: of the group, and of the outcome given the group too."""

    group: float
    outcome: float


class Sensitivity:
    """The bounds for one cohort. Where it has several experiments, they hold within each."""

    def __init__(self, cohort: Cohort) -> None:
        cohort = compared(cohort)
        self._group = cohort.treated.astype(float)
        self._outcome = cohort.outcome
        self._experiments = np.empty((len(cohort), 0), bool)
        if cohort.experiment is not None:
            self._experiments = cohort.experiment[:, None] == np.unique(cohort.experiment)
        covariates = np.column_stack([without_gaps(cohort.prior), self._experiments])
        self._prior = covariates[:, : len(cohort.prior_names)]
        left = self._unexplained(covariates)
        self._scale = math.sqrt(left.outcome / left.group)

    def erasing_strength(self, estimate: float) -> float:
        """The strength, equal on both sides, that would bring an `estimate` to zero."""
        cohens_f = abs(estimate) / self._scale
        return (math.sqrt(cohens_f**4 + 4 * cohens_f**2) - cohens_f**2) / 2

    def best_predictor(self) -> int:
        """The column of the prior that follows the outcome most closely."""
        return int(np.argmax(np.abs(self._outcome @ _unit_columns(self._prior))))

    def bias_like(self, column: int) -> float:
        """The most bias from a confounder as strong as one prior `column`. It may be infinite.

        The prior's strength is what it explains alone. Beside its near twins it would seem to
        explain nothing.
        """
        before = self._unexplained(self._experiments.astype(float))
        after = self._unexplained(np.column_stack([self._prior[:, column], self._experiments]))
        group_r2 = max(0.0, 1 - after.group / before.group)
        outcome_r2 = max(0.0, 1 - after.outcome / before.outcome)
        if group_r2 >= 0.5:  # a second one as strong would determine the group
            return math.inf
        on_group = group_r2 / (1 - group_r2)
        stretch = (1 + on_group) / math.sqrt(1 - on_group**2)
        on_outcome = min(1.0, stretch**2 * outcome_r2 / max(1 - outcome_r2, 1e-12))
        return self._scale * math.sqrt(on_outcome * on_group / (1 - on_group))

    def _unexplained(self, covariates: Floats) -> _Unexplained:
        both = np.column_stack([self._group, self._outcome])
        both = both - both.mean(axis=0)
        design = _unit_columns(covariates)
        coefficients = np.linalg.lstsq(design, both, rcond=1e-9)[0]
        group, outcome = (both - design @ coefficients).T
        group_squares = max(float(group @ group), _NEAR_ZERO)
        outcome_squares = float(outcome @ outcome - (group @ outcome) ** 2 / group_squares)
        return _Unexplained(group_squares, max(outcome_squares, _NEAR_ZERO))


def _unit_columns(columns: Floats) -> Floats:
    """Columns centred, and scaled to a length of 1 unless they are constant."""
    centred = columns - columns.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=0) + 1e-150)
