"""Augmented inverse-probability weighting."""

import math

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted, compared, without_gaps
from edusim.effects.estimators.propensity import outside_overlap, propensity
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import AnyPredictor

_FEWEST = 10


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
        prior, treated, exam = without_gaps(cohort.prior), cohort.treated, cohort.outcome
        if (fewest := min(treated.sum(), (~treated).sum())) < _FEWEST:
            raise InputError(f"a group has {fewest} students; its own model needs {_FEWEST}.")
        chance = propensity(prior, treated)(prior)
        outside = outside_overlap(chance, treated)
        overlap = f"{outside:.0%} of students had almost no chance of being in one of the groups"
        if outside > 0.5:
            raise InputError(f"the groups overlap too little: {overlap}.")
        chance = chance.clip(self.trim, 1 - self.trim)
        fold = deal_folds(treated, cohort.cluster, self.folds, rng)
        value, influence = 0.0, np.zeros(len(cohort))
        unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.cluster
        shares = np.zeros(len(cohort))
        for sign, arm, odds in ((1, treated, chance), (-1, ~treated, 1 - chance)):
            expected = out_of_fold(self.predictor, prior, exam, fold, rng, arm)
            weights = arm / odds / np.mean(arm / odds)
            correction = np.mean(weights * (exam - expected))
            value += sign * (expected.mean() + correction)
            # Leverage, as in HC2: a heavy student pulls the correction towards itself.
            room = np.sqrt(1 - weights / len(cohort))
            weights = _with_the_model(weights, prior, arm)
            gaps, shares = weights * (exam - expected - correction) / room, shares + weights**2
            influence += sign * (expected - expected.mean() + gaps)
        totals, units = np.bincount(unit, influence), len(np.unique(unit))
        se = math.sqrt(totals @ totals * units / (units - 1)) / len(cohort)
        df = min(units - 2, 2 * min(len(np.unique(unit[arm])) for arm in (treated, ~treated)) - 2)
        loads = np.bincount(unit, shares)
        df = min(df, loads.sum() ** 2 / (loads @ loads))  # a few heavy students carry the error
        return Estimate(float(value), se, df, notes=(f"{overlap}.",) * (outside > 0.05))


def _with_the_model(weights: Floats, prior: Floats, arm: Flags) -> Floats:
    """Each student's whole weight: what weighting leaves unbalanced, the model extrapolates.

    This is that of a line on the priors (the g-weights of survey sampling), with a ridge.
    """
    centre, scale = centre_and_scale(prior)
    standard = (prior - centre) / scale
    own = standard[arm] - standard[arm].mean(axis=0)
    ridge = prior.shape[1] * np.eye(prior.shape[1])
    whole = weights.copy()
    whole[arm] -= own @ np.linalg.solve(own.T @ own + ridge, weights @ standard)
    return whole
