"""What the estimators that weight students share: a warning, and a standard error."""

import math

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.propensity import outside_overlap

_NOTABLE_OUTSIDE = 0.05


def overlap_notes(chance: Floats, treated: Flags) -> tuple[str, ...]:
    """A note if many students, by their `chance`, could hardly have been `treated` otherwise."""
    outside = outside_overlap(chance, treated)
    if outside <= _NOTABLE_OUTSIDE:
        return ()
    return (f"{outside:.0%} of students had almost no chance of being in one of the groups.",)


def error_of(cohort: Cohort, influence: Floats, squared_weights: Floats) -> tuple[float, float]:
    """The standard error and its degrees of freedom, from each student's `influence` on a mean.

    A unit is one of the `cohort`'s clusters, or else a student.
    """
    unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.cluster
    units = len(np.unique(unit))
    totals = np.bincount(unit, influence)
    # Each block's own level takes up one unit's worth of the variance.
    blocks = 1 if cohort.block is None else len(np.unique(cohort.block))
    free = max(units - blocks, 1) if blocks < units else units - 1
    se = math.sqrt(totals @ totals * units / free) / len(cohort)
    fewest_units = min(len(np.unique(unit[arm])) for arm in (cohort.treated, ~cohort.treated))
    # Where a few heavy students carry the error, fewer units count.
    loads = np.bincount(unit, squared_weights)
    effective_units = loads.sum() ** 2 / (loads @ loads)
    return se, min(max(free - 1, 1), 2 * fewest_units - 2, effective_units)
