"""Added Value: as published, and corrected."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import (
    ADJUSTING,
    Adjusted,
    compared,
    require_two_groups,
    without_gaps,
)
from edusim.effects.estimators.rank import compare_ranks
from edusim.effects.estimators.robust import compare_means, regress
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import AnyPredictor


class AddedValue(Adjusted):
    """Compare the groups on the exam less its prediction from prior grades, as published.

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
        """The cohort with each student's Added Value as the outcome."""
        prior = without_gaps(cohort.prior)
        predicted = self.predictor.fit(prior, cohort.outcome, rng).predict(prior)
        return replace(cohort, outcome=cohort.outcome - predicted)

    def judge(self, added: Cohort) -> Estimate:
        if self.test == "rank":
            return compare_ranks(added.outcome, added.treated, added.cluster, added.alpha)
        return compare_means(added.outcome, added.treated, added.cluster)


class CorrectedAddedValue(Adjusted):
    """Added Value without the shrinkage: predict the group too, and both out of fold.

    The exam's residual is regressed on the group's (Robinson 1988; Chernozhukov et al. 2018).
    Students in neither group stay in, with an indicator for each group. Where effects differ, it
    gives most weight to students who could have been in either group.
    """

    traits = replace(ADJUSTING, added_values="out of fold")

    predictor: AnyPredictor = named("symbolic", "Model of the exam and of the group.")
    folds: int = Field(5, ge=2, le=100, description="Folds of a split.")
    splits: int = Field(3, ge=1, le=100, description="Random splits, whose residuals are averaged.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        if cohort.compared is None or cohort.compared.all():
            (slope,) = self.slopes(cohort, np.array([cohort.treated], float), rng)
            return replace(slope, target="overlap")
        groups = np.array([cohort.treated, ~cohort.treated], float) * cohort.compared
        level, exam, first, second = self._residuals(cohort, groups, rng)
        controls = np.column_stack([level, first + second])
        estimate = regress(exam, (first - second) / 2, controls, cohort.cluster)
        return replace(estimate, target="contrast")

    def slopes(self, cohort: Cohort, doses: Floats, rng: Generator) -> list[Estimate]:
        """What one unit of each row of `doses` adds, with the prior grades and other rows fixed."""
        rows = self._residuals(cohort, doses, rng)
        return [
            regress(rows[1], rows[k], np.delete(rows, [1, k], axis=0).T, cohort.cluster)
            for k in range(2, len(rows))
        ]

    def against_the_rest(self, cohort: Cohort, groups: Flags, rng: Generator) -> list[Estimate]:
        """Each row of `groups` against all other students, with one model of the exam."""
        for group in groups:
            require_two_groups(replace(cohort, treated=group))
        level, exam, *rows = self._residuals(cohort, groups.astype(float), rng)
        return [regress(exam, row, level[:, None], cohort.cluster) for row in rows]

    def _residuals(self, cohort: Cohort, doses: Floats, rng: Generator) -> Floats:
        """Rows: the priors' first principal component, then the exam's and doses' residuals."""
        prior, targets = without_gaps(cohort.prior), np.vstack([cohort.outcome, doses])
        strata, predicted = doses[0] - doses[1:].sum(axis=0), np.zeros_like(targets)
        for _ in range(self.splits):
            fold = deal_folds(strata, cohort.cluster, self.folds, rng)
            predicted += [out_of_fold(self.predictor, prior, each, fold, rng) for each in targets]
        residuals = targets - predicted / self.splits
        if (residuals[1:].var(axis=1) < 0.01 * doses.var(axis=1)).any():
            raise InputError("the priors determine the group, so its effect cannot be told apart.")
        # In a small class both models are too cautious, and leave some of the general level of the
        # grades in both residuals. Holding that level fixed removes the bias.
        centre, scale = centre_and_scale(prior)
        level = np.linalg.svd((prior - centre) / scale, full_matrices=False)[0][:, 0]
        return np.vstack([level, residuals])
