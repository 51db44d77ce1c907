"""Adjustment by least squares."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import (
    ADJUSTING,
    Adjusted,
    compared,
    smaller_group,
    without_gaps,
)
from edusim.effects.estimators.robust import independent_columns, regress


class Ancova(Adjusted):
    """The group's coefficient in a regression of the outcome on the group and the prior grades."""

    draws_randomly = False
    traits = replace(ADJUSTING, selection_on="grades")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        return regress(cohort.outcome, cohort.treated, without_gaps(cohort.prior), cohort.cluster)


class Lin(Adjusted):
    """ANCOVA with its own slopes in each group, evaluated at the class's mean grades (Lin 2013)."""

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        prior = without_gaps(cohort.prior)
        treated = cohort.treated
        centred = (prior - prior.mean(axis=0))[:, independent_columns(prior)]
        covariates = centred.shape[1]
        smaller = smaller_group(treated)
        if smaller <= covariates + 1:
            raise InputError(
                f"{covariates} covariates are too many for a group of {smaller} students."
            )
        products = centred * treated[:, None]
        # A category found in one group only keeps a common slope.
        kept = independent_columns(np.column_stack([centred, treated, products]))
        has_own_slope = kept[covariates + 1 :]
        controls = np.column_stack([centred, products[:, has_own_slope]])
        return regress(cohort.outcome, treated, controls, cohort.cluster)
