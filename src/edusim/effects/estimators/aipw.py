"""Augmented inverse-probability weighting."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted, compared, smaller_group, without_gaps
from edusim.effects.estimators.propensity import outside_overlap, propensity
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import AnyPredictor

_FEWEST_IN_A_GROUP = 10
_MOST_OUTSIDE = 0.5
"""With a larger share of students outside the overlap, it declines."""
_NOTABLE_OUTSIDE = 0.05


class _ArmMean(NamedTuple):
    """The mean outcome if everyone were in one arm."""

    value: float
    influence: Floats
    """Each student's part in its error."""
    weights: Floats
    """How much each student's outcome counts in it."""


class Aipw(Adjusted):
    """Predict both outcomes out of fold, and correct by weights from a logistic model of the group.

    It aims at the effect for everyone, so it needs students of each kind in both groups. It
    declines when most students had almost no chance of being in the other group.
    """

    predictor: AnyPredictor = named("ridge", "Model of the exam in each group.")
    folds: int = Field(5, ge=2, le=100, description="Folds for the models of the exam.")
    trim: float = Field(0.02, gt=0, lt=0.5, description="Chances are kept this far from 0 and 1.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        prior = without_gaps(cohort.prior)
        treated = cohort.treated
        if (fewest := smaller_group(treated)) < _FEWEST_IN_A_GROUP:
            raise InputError(
                f"a group has {fewest} students; its own model needs {_FEWEST_IN_A_GROUP}."
            )
        chance = propensity(prior, treated)(prior)
        notes = _judge_overlap(chance, treated)
        chance = chance.clip(self.trim, 1 - self.trim)
        fold = deal_folds(treated, cohort.cluster, self.folds, rng)

        def arm_mean(arm: Flags, chance_of_arm: Floats) -> _ArmMean:
            expected = out_of_fold(self.predictor, prior, cohort.outcome, fold, rng, arm)
            return _corrected_mean(expected, cohort.outcome, prior, arm, chance_of_arm)

        if_treated = arm_mean(treated, chance)
        if_control = arm_mean(~treated, 1 - chance)
        se, df = _error(cohort, if_treated, if_control)
        return Estimate(value=if_treated.value - if_control.value, se=se, df=df, notes=notes)


def _judge_overlap(chance: Floats, treated: Flags) -> tuple[str, ...]:
    """Refuse groups that overlap too little, and give a note on those that overlap poorly."""
    outside = outside_overlap(chance, treated)
    words = f"{outside:.0%} of students had almost no chance of being in one of the groups."
    if outside > _MOST_OUTSIDE:
        raise InputError(f"the groups overlap too little: {words}")
    return (words,) if outside > _NOTABLE_OUTSIDE else ()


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


def _error(cohort: Cohort, if_treated: _ArmMean, if_control: _ArmMean) -> tuple[float, float]:
    """The standard error and its degrees of freedom. A unit is a cluster, or else a student."""
    unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.cluster
    units = len(np.unique(unit))
    totals = np.bincount(unit, if_treated.influence - if_control.influence)
    se = math.sqrt(totals @ totals * units / (units - 1)) / len(cohort)

    fewest_units = min(len(np.unique(unit[arm])) for arm in (cohort.treated, ~cohort.treated))
    # Where a few heavy students carry the error, fewer units count.
    loads = np.bincount(unit, if_treated.weights**2 + if_control.weights**2)
    effective_units = loads.sum() ** 2 / (loads @ loads)
    return se, min(units - 2, 2 * fewest_units - 2, effective_units)
