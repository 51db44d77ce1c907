"""Augmented inverse-probability weighting."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import CrossFitted
from edusim.effects.numerics.blocks import comparable, without_block_effects
from edusim.effects.numerics.groups import compared, smaller_group, without_gaps
from edusim.effects.numerics.ordering import is_reversed, standard_order, steady_folds
from edusim.effects.numerics.propensity import fitted_chance, outside_overlap
from edusim.effects.numerics.weighting import error_of, overlap_notes
from edusim.predictors.crossfit import out_of_fold
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import AnyPredictor

_FEWEST_IN_A_GROUP = 10
_MOST_OUTSIDE = 0.5
"""With a larger share of students outside the overlap, it declines."""


class _ArmMean(NamedTuple):
    """The mean outcome if everyone were in one arm."""

    value: float
    influence: Floats
    """Each student's part in its error."""
    weights: Floats
    """How much each student's outcome counts in it."""


class Aipw(CrossFitted):
    """Predict both outcomes out of fold, and correct by weights from a logistic model of the group.

    It aims at the effect for everyone, so it needs students of each kind in both groups. It
    declines when most students had almost no chance of being in the other group.
    """

    predictor: AnyPredictor = named("ridge", "Model of the exam in each group.")
    folds: int = Field(5, ge=2, le=100, description="Folds for the models of the exam.")
    splits: int = Field(
        1,
        ge=1,
        le=10_000,
        description="Random splits, whose predictions are averaged. `analyze` takes more.",
    )
    trim: float = Field(0.02, gt=0, lt=0.5, description="Chances are kept this far from 0 and 1.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = comparable(compared(cohort))
        # Only the folds need to know which group comes first, since all else treats them alike.
        first = cohort.treated ^ is_reversed(cohort)
        order = standard_order(cohort, first[None])
        cohort = cohort.take(order)
        prior = without_gaps(cohort.prior)
        treated = cohort.treated
        if (fewest := smaller_group(treated)) < _FEWEST_IN_A_GROUP:
            raise InputError(
                f"a group has {fewest} students; its own model needs {_FEWEST_IN_A_GROUP}."
            )
        chance = fitted_chance(prior, treated, cohort.block)
        notes = overlap_notes(chance, treated)
        if outside_overlap(chance, treated) > _MOST_OUTSIDE:
            raise InputError(f"the groups overlap too little: {notes[0]}")
        # A block's effect is the same in both groups, so the comparison does not need it.
        known = np.column_stack([prior, treated])
        outcome = without_block_effects(cohort.outcome, known, cohort.block)
        chance = chance.clip(self.trim, 1 - self.trim)
        fold = steady_folds(cohort, first[order], self.folds, self.splits, rng)

        def arm_mean(arm: Flags, chance_of_arm: Floats) -> _ArmMean:
            expected = out_of_fold(self.predictor, prior, outcome, fold, rng, arm)
            return _corrected_mean(expected, outcome, prior, arm, chance_of_arm)

        if_treated = arm_mean(treated, chance)
        if_control = arm_mean(~treated, 1 - chance)
        influence = if_treated.influence - if_control.influence
        se, df = error_of(cohort, influence, if_treated.weights**2 + if_control.weights**2)
        return Estimate(value=if_treated.value - if_control.value, se=se, df=df, notes=notes)


def _corrected_mean(
    expected: Floats, outcome: Floats, prior: Floats, arm: Flags, chance: Floats
) -> _ArmMean:
    """The mean prediction, plus the weighted mean of what it missed in the arm."""
    weights = arm / chance / np.mean(arm / chance)
    missed = outcome - expected
    correction = np.mean(weights * missed)
    # Leverage, as in HC2: a heavy student pulls the correction towards itself.
    room = np.sqrt(1 - weights / len(weights))
    whole_weights = _with_the_model(weights, prior, arm)
    influence = expected - expected.mean() + whole_weights * (missed - correction) / room
    return _ArmMean(float(expected.mean() + correction), influence, whole_weights)


def _with_the_model(weights: Floats, prior: Floats, arm: Flags) -> Floats:
    """Each student's whole weight: what weighting leaves unbalanced, the model extrapolates.

    This is that of a line on the priors (the g-weights of survey sampling), with a ridge.
    """
    centre, scale = centre_and_scale(prior)
    standard = (prior - centre) / scale
    within_arm = standard[arm] - standard[arm].mean(axis=0)
    ridge = prior.shape[1] * np.eye(prior.shape[1])
    imbalance = weights @ standard
    whole = weights.copy()
    whole[arm] -= within_arm @ np.linalg.solve(within_arm.T @ within_arm + ridge, imbalance)
    return whole
