"""Terms whose exams are marked on different scales."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.gradebook import Reading

_ERRORS_PAST_CHANCE = 3
_LEAST_LOG_RATIO = 0.2
"""SDs within about a fifth of each other are on one scale, however many students there are."""


def on_one_scale(reading: Reading) -> Reading:
    """Put exams that clearly differ in scale on the last listed one's, by mean and SD."""
    cohort = reading.cohort
    term = cohort.experiment
    if term is None or len(np.unique(cohort.outcome)) <= 2:
        return reading
    sizes = np.bincount(term)
    spreads = _spreads_within_groups(cohort, term)
    if not spreads.all() or not _clearly_differ(spreads, sizes):
        return reading
    means = np.bincount(term, cohort.outcome) / sizes
    last = term[-1]
    scaled = means[last] + (cohort.outcome - means[term]) * spreads[last] / spreads[term]
    name = reading.experiment_names[last]
    note = f"The exams differ in scale. All are put in points of {name}'s, by mean and SD."
    return reading.revised(replace(cohort, outcome=scaled), note)


def _spreads_within_groups(cohort: Cohort, term: Codes) -> Floats:
    """Each term's SD around its two groups' means, so that an effect does not widen it."""
    group = 2 * term + cohort.treated
    group_means = np.bincount(group, cohort.outcome) / np.maximum(np.bincount(group), 1)
    deviations = cohort.outcome - group_means[group]
    freedom = np.maximum(np.bincount(term) - 2, 1)
    return np.sqrt(np.bincount(term, deviations**2) / freedom)


def _clearly_differ(spreads: Floats, sizes: Codes) -> bool:
    gaps = np.log(spreads) - np.average(np.log(spreads), weights=sizes)
    # A log SD has a variance of about 1/(2n), and its gap from the mean of all a little less.
    total = sizes.sum()
    errors = np.sqrt(np.maximum(total - sizes, 1) / (2 * sizes * total))
    is_past_chance = (np.abs(gaps) >= _ERRORS_PAST_CHANCE * errors).any()
    return bool(is_past_chance and np.ptp(gaps) >= _LEAST_LOG_RATIO)
