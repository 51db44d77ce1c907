"""What the built-in estimators share: which students and columns they use."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, require_known
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Estimator, Traits
from edusim.effects.numerics.blocks import comparable, design_weights
from edusim.effects.numerics.robust import compare_means, regress
from edusim.predictors.imputation import impute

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


def compared(cohort: Cohort) -> Cohort:
    """The students of a `cohort` who are in one of the two groups."""
    return cohort if cohort.compared is None else cohort.take(cohort.compared)


def compare_groups(scores: Floats, cohort: Cohort) -> Estimate:
    """The difference of a `cohort`'s groups in some `scores`, within any blocks.

    Each block counts by its students.
    """
    if cohort.block is None:
        return compare_means(scores, cohort.treated, cohort.cluster)
    cohort = comparable(replace(cohort, outcome=scores))
    return regress_on_group(cohort, np.empty((len(cohort), 0)))


def regress_on_group(cohort: Cohort, controls: Floats) -> Estimate:
    """The group's coefficient beside some `controls`, in a `cohort` of blocks with both groups.

    Each student is weighted by their block's own probability.
    """
    block = cohort.block
    weights = None if block is None else design_weights(cohort.treated, block)
    return regress(cohort.outcome, cohort.treated, controls, cohort.cluster, block, weights)


def without_gaps(prior: Floats) -> Floats:
    """Each gap in `prior` estimated from the student's other priors, and marked in a new column."""
    gaps = np.isnan(prior)
    if not gaps.any():
        return prior
    return np.column_stack([impute(prior, prior), gaps[:, gaps.any(axis=0)]])


def smaller_group(treated: Flags) -> int:
    """How many students the smaller group has, given who is `treated`."""
    size = int(np.count_nonzero(treated))
    return min(size, len(treated) - size)


def is_yes_or_no(scores: Floats) -> bool:
    """Whether all `scores` are 0 or 1."""
    return bool(np.count_nonzero(scores) == np.count_nonzero(scores == 1))


def require_prior(cohort: Cohort) -> None:
    """Refuse a `cohort` that has no prior columns."""
    if not cohort.prior_names:
        raise InputError(
            "this method needs at least one prior grade.", "needs option", option="prior"
        )


def require_two_groups(cohort: Cohort) -> None:
    """Refuse a `cohort` unless each group has two students, and two clusters if there are any."""
    cohort = compared(cohort)
    treated = np.count_nonzero(cohort.treated)
    for name, size in (("treated", treated), ("control", len(cohort) - treated)):
        if size < 2:
            has = "only one student" if size else "no student"
            raise InputError(f"the {name} group has {has} with complete data; it needs two.")
    if cohort.cluster is None:
        return
    for name, members in (("treated", cohort.treated), ("control", ~cohort.treated)):
        if np.ptp(cohort.cluster[members]) == 0:
            raise InputError(
                f"the {name} group lies in one cluster, so the group's effect cannot be told "
                "from the cluster's."
            )
