"""How strong a hidden confounder must be to erase an effect (Cinelli and Hazlett 2020).

A confounder's strength is the share it explains of what the priors leave unexplained, in the group
and in the outcome. The bound is exact for ANCOVA, and a linear approximation for other estimators.
"""

import math

import numpy as np

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import compared, without_gaps


class Sensitivity:
    def __init__(self, cohort: Cohort) -> None:
        cohort = compared(cohort)
        self._prior, self._group = without_gaps(cohort.prior), cohort.treated * 1.0
        self._terms = 0
        if cohort.experiment is not None:
            terms = cohort.experiment[:, None] == np.unique(cohort.experiment)
            self._prior, self._terms = np.column_stack([self._prior, terms]), terms.shape[1]
        self._outcome, self._named = cohort.outcome, len(cohort.prior_names)
        self._left = self._unexplained(self._prior)
        self._scale = math.sqrt(self._left[1] / self._left[0])

    def robustness(self, estimate: float) -> float:
        """The strength, equal on both sides, that would bring an estimate to zero."""
        f = abs(estimate) / self._scale
        return (math.sqrt(f**4 + 4 * f**2) - f**2) / 2

    def best_predictor(self) -> int:
        """The prior that follows the outcome most closely."""
        prior = (self._prior - self._prior.mean(axis=0))[:, : self._named]
        return int(
            np.argmax(np.abs(self._outcome @ prior) / (np.linalg.norm(prior, axis=0) + 1e-150))
        )

    def bias_like(self, column: int) -> float:
        """The most bias from a confounder as strong as one prior. Infinite if there is no bound.

        The prior's strength is what it explains alone. Beside its near twins it would seem to
        explain nothing.
        """
        terms = self._prior[:, self._prior.shape[1] - self._terms :]
        alone, without = (
            self._unexplained(np.column_stack([self._prior[:, column], terms])),
            self._unexplained(terms),
        )
        group, outcome = (
            max(0.0, 1 - now / then) for now, then in zip(alone, without, strict=True)
        )
        if group >= 0.5:
            return math.inf
        on_group = group / (1 - group)
        stretch = (1 + on_group) / math.sqrt(1 - on_group**2)
        on_outcome = min(1.0, stretch**2 * outcome / max(1 - outcome, 1e-12))
        return self._scale * math.sqrt(on_outcome * on_group / (1 - on_group))

    def _unexplained(self, prior: Floats) -> tuple[float, float]:
        """Residual sums of squares: of the group, and of the outcome given the group too."""
        both = np.column_stack([self._group, self._outcome])
        both, prior = both - both.mean(axis=0), prior - prior.mean(axis=0)
        prior = prior / (np.linalg.norm(prior, axis=0) + 1e-150)
        group, outcome = (both - prior @ np.linalg.lstsq(prior, both, rcond=1e-9)[0]).T
        left = max(float(group @ group), 1e-100)
        return left, max(float(outcome @ outcome - (group @ outcome) ** 2 / left), 1e-100)
