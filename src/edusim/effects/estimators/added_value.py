"""Added Value: as published, and corrected."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import ADJUSTING, Adjusted, CrossFitted
from edusim.effects.estimators.rank import compare_ranks
from edusim.effects.numerics.blocks import without_block_effects
from edusim.effects.numerics.groups import (
    compare_groups,
    compared,
    require_two_groups,
    without_gaps,
)
from edusim.effects.numerics.ordering import is_reversed, standard_order, steady_folds
from edusim.effects.numerics.robust import regress
from edusim.predictors.crossfit import out_of_fold
from edusim.predictors.linear import first_component
from edusim.predictors.predictor import AnyPredictor

_LEAST_UNEXPLAINED = 0.01
"""The priors determine a group or a dose if they leave less than this share of its variance."""


class _Residuals(NamedTuple):
    """What the priors failed to predict, out of fold."""

    exam: Floats
    doses: Floats
    """A row for each group or dose."""
    level: Floats
    """The priors' first principal component.

    In a small class the models are too cautious, and leave some of the general level of the grades
    in all residuals. Holding that level fixed removes the bias.
    """


class AddedValue(Adjusted):
    """Compare the groups on the exam less its prediction from earlier grades, as published.

    The model is fitted to the whole class and absorbs part of the effect, so this shrinks effects:
    with least squares it is ANCOVA × (1 − R² of the group on the prior grades).
    """

    traits = replace(
        ADJUSTING, caveat="shrinks effects towards zero, as published", added_values="in sample"
    )

    predictor: AnyPredictor = named("symbolic", "Model of the exam.")
    test: Literal["t", "rank"] = Field("t", description="Welch's t-test, or the U-test.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        return self.judge(compared(self.added(cohort, rng)))

    def added(self, cohort: Cohort, rng: Generator) -> Cohort:
        """The `cohort` with each student's Added Value as the outcome. The model may use `rng`."""
        prior = without_gaps(cohort.prior)
        exam = without_block_effects(cohort.outcome, prior, cohort.block)
        predicted = self.predictor.fit(prior, exam, rng).predict(prior)
        return replace(cohort, outcome=exam - predicted)

    def judge(self, added: Cohort) -> Estimate:
        """Compare the groups of a cohort whose outcomes are `added` values."""
        if self.test == "rank":
            if added.block is not None:
                raise InputError('the U-test cannot compare within blocks. Use test = "t".')
            return compare_ranks(added.outcome, added.treated, added.cluster, added.alpha)
        return compare_groups(added.outcome, added)


class CorrectedAddedValue(CrossFitted):
    """Added Value, mended so as not to shrink the effect: it also predicts who joins.

    Both predictions are made out of fold, by models fitted to other students. The exam's residual
    is regressed on the group's (Robinson 1988; Chernozhukov et al. 2018). Students in neither group
    stay in, with an indicator for each group. Where effects differ, it gives most weight to
    students who could have been in either group.
    """

    traits = replace(ADJUSTING, added_values="out of fold")

    predictor: AnyPredictor = named("symbolic", "Model of the exam and of the group.")
    folds: int = Field(5, ge=2, le=100, description="Folds of a split.")
    splits: int = Field(
        3,
        ge=1,
        le=10_000,
        description="Random splits, whose residuals are averaged. `analyze` takes more.",
    )

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        if is_reversed(cohort):
            estimate = self._contrast(replace(cohort, treated=~cohort.treated), rng)
            return replace(estimate, value=-estimate.value)
        return self._contrast(cohort, rng)

    def _contrast(self, cohort: Cohort, rng: Generator) -> Estimate:
        if cohort.compared is None or cohort.compared.all():
            (slope,) = self.slopes(cohort, np.array([cohort.treated], float), rng)
            return replace(slope, target="overlap")
        groups = np.array([cohort.treated, ~cohort.treated], float) * cohort.compared
        left = self._residuals(cohort, groups, rng)
        treated, control = left.doses
        controls = np.column_stack([left.level, treated + control])
        estimate = regress(
            left.exam, (treated - control) / 2, controls, cohort.cluster, cohort.block
        )
        return replace(estimate, target="contrast")

    def slopes(self, cohort: Cohort, doses: Floats, rng: Generator) -> list[Estimate]:
        """What one unit of each row of `doses` adds, with the priors and the other rows fixed.

        The rows have a value for each student of the `cohort`. Folds are dealt with `rng`.
        """
        left = self._residuals(cohort, doses, rng)
        estimates = []
        for row, dose in enumerate(left.doses):
            controls = np.vstack([left.level, np.delete(left.doses, row, axis=0)]).T
            estimates.append(regress(left.exam, dose, controls, cohort.cluster, cohort.block))
        return estimates

    def against_the_rest(self, cohort: Cohort, groups: Flags, rng: Generator) -> list[Estimate]:
        """Each row of `groups` against the rest of the `cohort`, with one model of the exam.

        Folds are dealt with `rng`.
        """
        for group in groups:
            require_two_groups(replace(cohort, treated=group))
        left = self._residuals(cohort, groups.astype(float), rng)
        controls = left.level[:, None]
        return [
            regress(left.exam, group, controls, cohort.cluster, cohort.block)
            for group in left.doses
        ]

    def _residuals(self, cohort: Cohort, doses: Floats, rng: Generator) -> _Residuals:
        order = standard_order(cohort, doses)
        cohort = cohort.take(order)
        doses = doses[:, order]
        prior = without_gaps(cohort.prior)
        targets = without_block_effects(np.vstack([cohort.outcome, doses]).T, prior, cohort.block).T
        strata = doses[0] - doses[1:].sum(axis=0)
        fold = steady_folds(cohort, strata, self.folds, self.splits, rng)
        residuals = targets - out_of_fold(self.predictor, prior, targets, fold, rng)
        if (residuals[1:].var(axis=1) < _LEAST_UNEXPLAINED * doses.var(axis=1)).any():
            cause = "priors" if cohort.block is None else "priors and blocks"
            raise InputError(
                f"the {cause} determine the group, so its effect cannot be told apart."
            )
        back = order.argsort()
        level = first_component(prior)
        return _Residuals(exam=residuals[0, back], doses=residuals[1:, back], level=level[back])
