"""The two groups of a cohort: who is in them, and how they differ."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.numerics.blocks import comparable, design_weights
from edusim.effects.numerics.robust import compare_means, regress
from edusim.predictors.imputation import impute


def compared(cohort: Cohort) -> Cohort:
    """The students of a `cohort` who are in one of the two groups."""
    return cohort if cohort.compared is None else cohort.take(cohort.compared)


def compare_groups(scores: Floats, cohort: Cohort) -> Estimate:
    """The difference of a `cohort`'s groups in some `scores`, within any blocks.

    Each block counts by its students.
    """
    if cohort.block is None:
        return compare_means(scores, cohort.treated, cohort.cluster)
    cohort = comparable(replace(cohort, outcome=scores))
    return regress_on_group(cohort, np.empty((len(cohort), 0)))


def regress_on_group(cohort: Cohort, controls: Floats) -> Estimate:
    """The group's coefficient beside some `controls`, in a `cohort` of blocks with both groups.

    Each student is weighted by their block's own probability.
    """
    block = cohort.block
    weights = None if block is None else design_weights(cohort.treated, block)
    return regress(cohort.outcome, cohort.treated, controls, cohort.cluster, block, weights)


def without_gaps(prior: Floats) -> Floats:
    """Each gap in `prior` estimated from the student's other priors, and marked in a new column."""
    gaps = np.isnan(prior)
    if not gaps.any():
        return prior
    return np.column_stack([impute(prior, prior), gaps[:, gaps.any(axis=0)]])


def smaller_group(treated: Flags) -> int:
    """How many students the smaller group has, given who is `treated`."""
    size = int(np.count_nonzero(treated))
    return min(size, len(treated) - size)


def is_yes_or_no(scores: Floats) -> bool:
    """Whether all `scores` are 0 or 1."""
    return bool(np.count_nonzero(scores) == np.count_nonzero(scores == 1))


def require_prior(cohort: Cohort) -> None:
    """Refuse a `cohort` that has no prior columns."""
    if not cohort.prior_names:
        raise InputError(
            "this method needs at least one prior grade.", "needs option", option="prior"
        )


def require_two_groups(cohort: Cohort) -> None:
    """Refuse a `cohort` unless each group has two students, and two clusters if there are any."""
    cohort = compared(cohort)
    treated = np.count_nonzero(cohort.treated)
    for name, size in (("treated", treated), ("control", len(cohort) - treated)):
        if size < 2:
            has = "only one student" if size else "no student"
            raise InputError(f"the {name} group has {has} with complete data; it needs two.")
    if cohort.cluster is None:
        return
    for name, members in (("treated", cohort.treated), ("control", ~cohort.treated)):
        if np.ptp(cohort.cluster[members]) == 0:
            raise InputError(
                f"the {name} group lies in one cluster, so the group's effect cannot be told "
                "from the cluster's."
            )
