"""Adjustment by least squares."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import ADJUSTING, Adjusted
from edusim.effects.numerics.blocks import comparable
from edusim.effects.numerics.groups import compared, regress_on_group, smaller_group, without_gaps
from edusim.effects.numerics.robust import independent_columns, regress


class Ancova(Adjusted):
    """The group's coefficient in a regression of the outcome on the group and the prior grades.

    Each block gets its own intercept. Evenly split blocks then count most, as the overlap does.
    """

    draws_randomly = False
    blocks_suffice = True
    traits = replace(ADJUSTING, selection_on="grades")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        prior = without_gaps(cohort.prior)
        estimate = regress(cohort.outcome, cohort.treated, prior, cohort.cluster, cohort.block)
        return estimate if cohort.block is None else replace(estimate, target="overlap")


class Lin(Adjusted):
    """ANCOVA with its own slopes in each group, evaluated at the class's mean grades (Lin 2013)."""

    blocks_suffice = True

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = comparable(compared(cohort))
        return lin(cohort, without_gaps(cohort.prior))


def lin(cohort: Cohort, prior: Floats) -> Estimate:
    """Lin's estimator on the columns of `prior`, in a `cohort` whose blocks hold both groups."""
    if not prior.shape[1]:
        return regress_on_group(cohort, prior)
    treated = cohort.treated
    centred = (prior - prior.mean(axis=0))[:, independent_columns(prior)]
    covariates = centred.shape[1]
    smaller = smaller_group(treated)
    if smaller <= covariates + 1:
        raise InputError(f"{covariates} covariates are too many for a group of {smaller} students.")
    products = centred * treated[:, None]
    # A category found in one group only keeps a common slope.
    kept = independent_columns(np.column_stack([centred, treated, products]))
    has_own_slope = kept[covariates + 1 :]
    return regress_on_group(cohort, np.column_stack([centred, products[:, has_own_slope]]))
