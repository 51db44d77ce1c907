"""Whether the groups of a course hold students who are alike."""

import math

import numpy as np

from edusim.core.algebra import mid_ranks
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import CannotAnswer
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.controls import residuals_of
from edusim.effects.numerics.groups import without_gaps
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.linear import Ridge

_FOLDS = 5
_MOST_SEPARATION = 0.49
"""How far a concordance may lie from one half. At 0.5, the groups lie wholly apart."""
_WORTH_A_LOOK = 0.95
_FEWEST_SPLITS = 2000
"""For each score that is tried. With fewer ways to form the groups, chance could part them."""


def require_overlap(cohort: Cohort) -> None:
    """Refuse a `cohort` whose groups a prior, or a line on all of them, tells apart."""
    if not cohort.prior_names:
        return
    prior = without_gaps(cohort.prior)
    treated = cohort.treated
    if _log_splits(treated) < math.log(_FEWEST_SPLITS * (prior.shape[1] + 1)):
        return
    # The columns that mark gaps come last, and have no name.
    scores = dict(zip(cohort.prior_names, prior.T, strict=False))
    if prior.shape[1] > 1 and _seem_apart(prior, treated):
        rng = np.random.default_rng(0)
        fold = deal_folds(treated, None, _FOLDS, rng)
        together = out_of_fold(Ridge(), prior, treated.astype(float), fold, rng)
        scores["the priors together"] = together
    for name, score in scores.items():
        if abs(_concordance(score, treated) - 0.5) > _MOST_SEPARATION:
            raise CannotAnswer(
                f"the groups do not overlap in {name}, so no student can be compared with a like "
                "one in the other group."
            )


def _seem_apart(prior: Floats, treated: Flags) -> bool:
    """A line fitted to everyone flatters itself, so what it cannot part needs no closer look."""
    fitted = treated - residuals_of(treated.astype(float), prior, None)
    return _concordance(fitted, treated) > _WORTH_A_LOOK


def _log_splits(treated: Flags) -> float:
    """The logarithm of the number of ways to form groups of these sizes."""
    within = math.lgamma(treated.sum() + 1) + math.lgamma((~treated).sum() + 1)
    return math.lgamma(len(treated) + 1) - within


def _concordance(score: Floats, treated: Flags) -> float:
    """The chance that a treated student's score is above a control's, ties counting half."""
    controls_below = mid_ranks(score)[treated].mean() - (treated.sum() + 1) / 2
    return float(controls_below / np.sum(~treated))
