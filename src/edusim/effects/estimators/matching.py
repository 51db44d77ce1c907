"""Matching on the propensity score, alone and with REBAR."""

import math
from bisect import bisect
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import logit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted, compared, without_gaps
from edusim.effects.estimators.propensity import propensity
from edusim.effects.estimators.remnant import predict_from
from edusim.effects.estimators.robust import compare_means
from edusim.predictors.predictor import AnyPredictor


class Matching(Adjusted):
    """Pair each treated student with the control who was as likely to be treated.

    Each control serves once. Treated students with no control within the caliper are left out, so
    where effects differ it can miss its target, the effect on the treated.
    """

    caliper: float = Field(0.2, gt=0, description="Widest gap in a pair, in SDs of the log-odds.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        prior = without_gaps(cohort.prior)
        odds = logit(propensity(prior, cohort.treated)(prior).clip(1e-12, 1 - 1e-12))
        pairs = _pairs(odds, cohort.treated, self.caliper * odds.std(), rng)
        if len(pairs) < 3:
            raise InputError(
                f"only {len(pairs)} pairs could be matched: the groups barely overlap."
            )
        scores = self.scores(cohort, pairs.ravel(), rng)
        if cohort.cluster is not None:
            matched = cohort.take(pairs.ravel())
            estimate = compare_means(scores, matched.treated, matched.cluster)
        else:
            gaps = scores[::2] - scores[1::2]
            estimate = Estimate(gaps.mean(), gaps.std(ddof=1) / math.sqrt(len(gaps)), len(gaps) - 1)
        note = f"matched {len(pairs)} of {cohort.treated.sum()} treated students."
        return replace(estimate, target="treated", notes=(note,))

    def scores(self, cohort: Cohort, matched: Codes, rng: Generator) -> Floats:
        return cohort.outcome[matched]


class RebarMatched(Matching):
    """Matching on what a model of the unmatched controls failed to predict (Sales et al. 2018)."""

    predictor: AnyPredictor = named("ridge", "Model fitted to the unmatched controls.")

    def scores(self, cohort: Cohort, matched: Codes, rng: Generator) -> Floats:
        unused = ~cohort.treated
        unused[matched] = False
        if unused.sum() < 10:
            raise InputError(f"only {unused.sum()} controls are unmatched; a model needs 10.")
        predicted = predict_from(cohort.take(unused), cohort.prior[matched], self.predictor, rng)
        return cohort.outcome[matched] - predicted


def _pairs(odds: Floats, treated: Flags, widest: float, rng: Generator) -> Codes:
    """Rows of (treated, control). The treated choose in random order, the nearest that is left."""
    controls = rng.permutation(np.flatnonzero(~treated))
    controls = controls[np.argsort(odds[controls], kind="stable")]
    free, places, pairs = controls.tolist(), odds[controls].tolist(), []
    for student in rng.permutation(np.flatnonzero(treated)).tolist():
        own = odds.item(student)
        above = bisect(places, own)
        near = [(abs(places[k] - own), k) for k in (above - 1, above) if 0 <= k < len(places)]
        if near and min(near)[0] <= widest:
            places.pop(min(near)[1])
            pairs.append((student, free.pop(min(near)[1])))
    return np.array(pairs, np.intp)
