"""What the built-in estimators share: which students and columns they use."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.errors import require_known
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Circumstances, Estimator, Traits
from edusim.effects.numerics.groups import require_prior, require_two_groups
from edusim.predictors.predictor import AnyPredictor

ADJUSTING = Traits(
    adjusts=True,
    assumes="among students with the same priors, the choice of group had nothing to do with how "
    "they would score",
    needs_overlap=True,
)


class Comparison(Estimator):
    """Compares two groups of the students who have an outcome."""

    traits = Traits(adjusts=False)

    clustered: bool = Field(True, description="Use cluster-robust errors where there are clusters.")
    outcome: str | None = Field(None, description="A further outcome to use, by name.")

    def __call__(self, cohort: Cohort, rng: Generator) -> Estimate:
        estimate = self.compare(self.prepare(cohort), rng)
        return replace(estimate, outcome=self.outcome) if self.outcome else estimate

    @abstractmethod
    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        """The estimate from a prepared `cohort`. Random numbers come from `rng`."""

    def prepare(self, cohort: Cohort) -> Cohort:
        """What it uses of a `cohort`, which is refused unless two groups are left."""
        cohort = self.chosen(cohort)
        require_two_groups(cohort)
        return cohort

    def chosen(self, cohort: Cohort) -> Cohort:
        """The outcome, clusters and students of a `cohort` that this method uses."""
        if self.outcome:
            require_known("outcome", [self.outcome], cohort.outcomes)
            cohort = replace(cohort, outcome=cohort.outcomes[self.outcome])
        if cohort.cluster is not None and not self.clustered:
            cohort = replace(cohort, cluster=None)
        return self.usable(cohort)

    def usable(self, cohort: Cohort) -> Cohort:
        """The students and columns of a `cohort` that it can use, once the outcome is chosen."""
        return cohort.complete(prior=False)


class Adjusted(Comparison):
    """A comparison that allows for covariates."""

    traits = ADJUSTING
    blocks_suffice: ClassVar[bool] = False
    """Whether it can do without priors where there are blocks."""

    covariates: tuple[str, ...] | None = Field(
        None,
        description="Priors or activities to adjust for. Default: all priors, and any prediction.",
    )
    missing: Literal["drop", "keep"] = Field(
        "drop", description="Leave out students who lack a covariate, or keep them."
    )

    def suited(self, to: Circumstances) -> Self:
        return self._unless_set(missing=to.missing)

    def usable(self, cohort: Cohort) -> Cohort:
        """The `cohort` with the covariates as its priors, less the students who are dropped."""
        if cohort.prediction is not None:
            cohort = replace(
                cohort,
                prior=np.column_stack([cohort.prior, cohort.prediction]),
                prior_names=(*cohort.prior_names, "prediction"),
                prediction=None,
            )
        if self.covariates:
            known = dict(zip(cohort.prior_names, cohort.prior.T, strict=True), **cohort.activities)
            require_known("covariate", self.covariates, known)
            chosen = np.column_stack([known[name] for name in self.covariates])
            cohort = replace(cohort, prior=chosen, prior_names=self.covariates)
        if cohort.block is None or not self.blocks_suffice:
            require_prior(cohort)
        return cohort.complete(prior=self.missing == "drop")


class CrossFitted(Adjusted):
    """Averages a predictor over random splits. A subclass gives these two fields their defaults."""

    predictor: AnyPredictor
    splits: int

    def suited(self, to: Circumstances) -> Self:
        """A slow predictor could not afford more splits, and keeps its few."""
        splits = max(self.splits, to.splits) if self.predictor.is_quick else self.splits
        return self._unless_set(missing=to.missing, splits=splits)
