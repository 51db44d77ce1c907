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
from edusim.effects.estimators.base import Adjusted
from edusim.effects.estimators.remnant import predict_from
from edusim.effects.numerics.blocks import comparable
from edusim.effects.numerics.groups import compare_groups, compared, without_gaps
from edusim.effects.numerics.propensity import fitted_chance
from edusim.predictors.predictor import AnyPredictor

_FEWEST_PAIRS = 3
_FEWEST_UNMATCHED = 10
_LEAST_CHANCE = 1e-12


class Matching(Adjusted):
    """Pair each treated student with an untreated one who was as likely to be treated.

    Each control serves once. Treated students with no control within the caliper are left out, so
    where effects differ it can miss its target, the effect on the treated.
    """

    caliper: float = Field(0.2, gt=0, description="Widest gap in a pair, in SDs of the log-odds.")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        everyone = compared(cohort)
        cohort = comparable(everyone)
        prior = without_gaps(cohort.prior)
        chance = fitted_chance(prior, cohort.treated, cohort.block)
        log_odds = logit(chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
        widest = self.caliper * log_odds.std()
        if cohort.block is not None:
            # Set so far apart, no two blocks can share a pair.
            log_odds += cohort.block * (np.ptp(log_odds) + 2 * widest + 1)
        pairs = _pairs(log_odds, cohort.treated, widest, rng)
        if len(pairs) < _FEWEST_PAIRS:
            raise InputError(
                f"only {len(pairs)} pairs could be matched: the groups barely overlap."
            )
        matched = pairs.ravel()
        scores = self.scores(cohort, matched, rng)
        if cohort.cluster is None:
            estimate = _paired_t(scores[::2] - scores[1::2])
        else:
            estimate = compare_groups(scores, cohort.take(matched))
        note = f"matched {len(pairs)} of {everyone.treated.sum()} treated students."
        return replace(estimate, target="treated", notes=(note,))

    def scores(self, cohort: Cohort, matched: Codes, rng: Generator) -> Floats:
        """What the `matched` students of a `cohort` are compared on. A model may use `rng`."""
        return cohort.outcome[matched]


class RebarMatched(Matching):
    """Pair similar students, and compare how far each scores above a prediction.

    The prediction is from a model of the unmatched controls (Sales et al. 2018).
    """

    predictor: AnyPredictor = named("ridge", "Model fitted to the unmatched controls.")

    def scores(self, cohort: Cohort, matched: Codes, rng: Generator) -> Floats:
        unmatched = ~cohort.treated
        unmatched[matched] = False
        if unmatched.sum() < _FEWEST_UNMATCHED:
            raise InputError(
                f"only {unmatched.sum()} controls are unmatched; a model needs {_FEWEST_UNMATCHED}."
            )
        predicted = predict_from(cohort.take(unmatched), cohort.prior[matched], self.predictor, rng)
        return cohort.outcome[matched] - predicted


def _paired_t(differences: Floats) -> Estimate:
    pairs = len(differences)
    se = differences.std(ddof=1) / math.sqrt(pairs)
    return Estimate(differences.mean(), se, df=pairs - 1)


def _pairs(log_odds: Floats, treated: Flags, widest: float, rng: Generator) -> Codes:
    """Rows of (treated, control). The treated choose in random order, the nearest that is left."""
    controls = rng.permutation(np.flatnonzero(~treated))  # so that ties fall at random
    controls = controls[np.argsort(log_odds[controls], kind="stable")]
    free = controls.tolist()
    free_odds = log_odds[controls].tolist()
    pairs = []
    for student in rng.permutation(np.flatnonzero(treated)).tolist():
        if not free:
            break
        own = log_odds.item(student)
        above = bisect(free_odds, own)
        neighbours = [k for k in (above - 1, above) if 0 <= k < len(free)]
        gap, nearest = min([(abs(free_odds[k] - own), k) for k in neighbours])
        if gap <= widest:
            del free_odds[nearest]
            pairs.append((student, free.pop(nearest)))
    return np.array(pairs, np.intp)
