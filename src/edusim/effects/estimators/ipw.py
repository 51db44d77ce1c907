"""Inverse-probability weighting, plain and augmented."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.algebra import least_squares
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted, CrossFitted
from edusim.effects.numerics.blocks import (
    blocks_of,
    comparable,
    count_blocks,
    spans_blocks,
    within_blocks,
    without_block_effects,
)
from edusim.effects.numerics.groups import compared, smaller_group, without_gaps
from edusim.effects.numerics.ordering import is_reversed, standard_order, steady_folds
from edusim.effects.numerics.propensity import (
    error_of,
    fitted_chance,
    outside_overlap,
    overlap_notes,
)
from edusim.predictors.crossfit import out_of_fold
from edusim.predictors.linear import standardised
from edusim.predictors.predictor import AnyPredictor

_LEAST_CHANCE = 1e-6
_MANY_BLOCKS = 20
_FEWEST_IN_A_GROUP = 10
_MOST_OUTSIDE = 0.5
"""With a larger share of students outside the overlap, AIPW declines."""


class Ipw(Adjusted):
    """Compare the groups' means, giving more weight to students who are unusual in their group.

    Each student is weighted by one over the chance of their own group. The chances come from a
    logistic model, fitted by maximum likelihood. Its slopes are penalised only if the priors
    separate the groups. Each group's weights are scaled to add up to 1 (Hájek). There is no model
    of the outcome, so it is only as good as that of the chances. Its error allows for their being
    estimated (Lunceford and Davidian 2004).
    """

    draws_randomly = False
    blocks_suffice = True

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = comparable(compared(cohort))
        prior = without_gaps(cohort.prior)
        treated = cohort.treated
        chance = fitted_chance(prior, treated, cohort.block, shrink=False)
        chance = chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        weights = 1 / np.where(treated, chance, 1 - chance)
        group = treated.astype(np.intp)
        weights *= len(cohort) / np.bincount(group, weights)[group]
        means = np.bincount(group, weights * cohort.outcome) / len(cohort)
        influence = np.where(treated, 1, -1) * weights * (cohort.outcome - means[group])
        influence -= _undone_by_fitting(
            influence, treated - chance, chance, prior, blocks_of(cohort)
        )
        # Leverage, as in HC3: a heavy student pulls the group's mean towards itself.
        influence /= np.maximum(1 - weights / len(cohort), 1e-6)
        se, df = error_of(_with_units(cohort), influence, weights**2)
        notes = overlap_notes(chance, treated)
        return Estimate(value=float(means[1] - means[0]), se=se, df=df, notes=notes)


def _with_units(cohort: Cohort) -> Cohort:
    """The `cohort` with its blocks as the units of error, if they are many.

    A small block's fitted chance ties its students' influences together, so that only their total
    is right.
    """
    block = blocks_of(cohort)
    # Clusters that span blocks are larger units already.
    if count_blocks(cohort) < _MANY_BLOCKS or spans_blocks(cohort.cluster, block):
        return cohort
    return replace(cohort, cluster=block, block=None)


def _undone_by_fitting(
    influence: Floats, surprise: Floats, chance: Floats, prior: Floats, block: Codes
) -> Floats:
    """The part of each student's influence that the fitted chances take back.

    It is the projection on the logistic model's scores, which are `surprise` × the priors.
    """
    information = chance * (1 - chance)
    pull = influence * surprise / information
    centred = within_blocks(prior, block, information)
    root = np.sqrt(information)
    slopes = least_squares(centred * root[:, None], pull * root)
    level = pull - within_blocks(pull, block, information)
    return surprise * (level + centred @ slopes)


class _ArmMean(NamedTuple):
    """The mean outcome if everyone were in one arm."""

    value: float
    influence: Floats
    """Each student's part in its error."""
    weights: Floats
    """How much each student's outcome counts in it."""


class Aipw(CrossFitted):
    """Predict each student's score with and without the treatment, and correct that by weighting.

    The predictions are out of fold, and the weights come from a logistic model of the group. It
    aims at the effect for everyone, so it needs students of each kind in both groups. It declines
    when most students had almost no chance of being in the other group.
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
    standard = standardised(prior)
    within_arm = standard[arm] - standard[arm].mean(axis=0)
    ridge = prior.shape[1] * np.eye(prior.shape[1])
    imbalance = weights @ standard
    whole = weights.copy()
    whole[arm] -= within_arm @ np.linalg.solve(within_arm.T @ within_arm + ridge, imbalance)
    return whole
