"""What must be looked for in a real course before its groups are compared."""

import math
from dataclasses import replace

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import CannotAnswer
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import without_gaps
from edusim.gradebooks.reading.gradebook import Reading
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.linear import Ridge


def require_overlap(cohort: Cohort) -> None:
    """Refuse groups that a prior, or a line on all of them, tells apart without error."""
    prior, treated, rng = without_gaps(cohort.prior), cohort.treated, np.random.default_rng(0)
    ways = math.lgamma(len(cohort) + 1) - sum(
        math.lgamma(arm.sum() + 1) for arm in (treated, ~treated)
    )
    if not cohort.prior_names or ways < math.log(2000 * (prior.shape[1] + 1)):
        return  # so few students could lie apart by chance
    fold = deal_folds(treated, None, 5, rng)
    scores = dict(zip(cohort.prior_names, prior.T, strict=False))
    scores["the priors together"] = out_of_fold(Ridge(), prior, treated.astype(float), fold, rng)
    for name, score in scores.items():
        if abs(_concordance(score, treated) - 0.5) > 0.49:
            raise CannotAnswer(
                f"the groups do not overlap in {name}, so no student can be compared with a like "
                "one in the other group."
            )


def _concordance(score: Floats, treated: Flags) -> float:
    """The chance that a treated student's score is above a control's, ties counting half."""
    others = np.sort(score[~treated])
    below = others.searchsorted(score[treated]) + others.searchsorted(score[treated], "right")
    return float(below.mean() / 2 / len(others))


def on_one_scale(reading: Reading) -> Reading:
    """Exams that clearly differ in scale are put on the last listed one's, by mean and SD."""
    cohort = reading.cohort
    if cohort.experiment is None or len(np.unique(cohort.outcome)) <= 2:
        return reading
    term, outcome = cohort.experiment, cohort.outcome
    cell = 2 * term + cohort.treated
    within = outcome - (np.bincount(cell, outcome) / np.maximum(np.bincount(cell), 1))[cell]
    sizes = np.bincount(term)
    means, spreads = (
        np.bincount(term, outcome) / sizes,
        np.sqrt(np.bincount(term, within**2) / np.maximum(sizes - 2, 1)),
    )
    if not spreads.all():
        return reading
    # Each log SD has a variance of about 1/(2n); three such errors is more than chance.
    logs = np.log(spreads) - np.average(np.log(spreads), weights=sizes)
    if (
        np.abs(logs) * np.sqrt(2 * sizes * sizes.sum() / np.maximum(sizes.sum() - sizes, 1)) < 3
    ).all() or np.ptp(logs) < 0.2:
        return reading
    scaled = means[term[-1]] + (outcome - means[term]) * spreads[term[-1]] / spreads[term]
    last = reading.experiment_names[term[-1]]
    note = f"The exams differ in scale. All are put in points of {last}'s, by mean and SD."
    return replace(reading, cohort=replace(cohort, outcome=scaled), notes=[*reading.notes, note])
