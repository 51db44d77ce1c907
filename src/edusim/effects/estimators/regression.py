"""Adjustment by least squares: across students, or along each one's own trend."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import ADJUSTING, Adjusted
from edusim.effects.numerics.blocks import comparable
from edusim.effects.numerics.groups import (
    compare_groups,
    compared,
    regress_on_group,
    smaller_group,
    without_gaps,
)
from edusim.effects.numerics.robust import independent_columns, regress


class Ancova(Adjusted):
    """Compare treated and untreated students who had the same earlier grades, by regression.

    The estimate is the group's coefficient, in a regression on the group and the prior grades. Each
    block gets its own intercept. Evenly split blocks then count most, as the overlap does.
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
    """Fit a line from earlier grades in each group, and compare the two for an average student.

    It is ANCOVA with its own slopes in each group, at the class's mean grades (Lin 2013).
    """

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


class Growth(Adjusted):
    """Compare the groups on how far students end up above their own trend in earlier tests.

    The priors are waves of one test, in time order. It is right where students choose on their true
    level or rate, and badly wrong where they choose on a lucky or unlucky score.
    """

    draws_randomly = False
    traits = Traits(
        adjusts=True,
        assumes="students would have kept to their own straight lines, and did not choose their "
        "group after a lucky or unlucky score",
    )

    times: tuple[float, ...] | None = Field(
        None, description="When each prior, and then the outcome, was taken. Default: 0, 1, 2, …"
    )

    def usable(self, cohort: Cohort) -> Cohort:
        """The `cohort` with its waves as priors, less students who have too few for a line."""
        cohort = super().usable(replace(cohort, prediction=None))
        is_wave = ~np.isin(cohort.prior_names, cohort.indicators)
        if is_wave.sum() < 2:
            raise InputError("a trend needs at least two priors.", "needs option", option="prior")
        names = tuple(np.array(cohort.prior_names)[is_wave].tolist())
        cohort = replace(cohort, prior=cohort.prior[:, is_wave], prior_names=names)
        has_line = (~np.isnan(cohort.prior)).sum(axis=1) >= 2
        return cohort if has_line.all() else cohort.take(has_line)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        waves = cohort.prior.shape[1]
        times = np.array(self.times or range(waves + 1), float)
        if len(times) != waves + 1 or (np.diff(times) <= 0).any():
            raise InputError(
                f"times must be {waves + 1} rising numbers: the priors', then the outcome's."
            )
        return compare_groups(cohort.outcome - _extended(cohort.prior, times), cohort)


def _extended(scores: Floats, times: Floats) -> Floats:
    """Each student's least-squares line through the scores that they have, at the last time."""
    seen = ~np.isnan(scores)
    scores = np.where(seen, scores, 0)
    count = seen.sum(axis=1)
    middle = seen @ times[:-1] / count
    offsets = seen * (times[:-1] - middle[:, None])
    slope = (offsets * scores).sum(axis=1) / (offsets**2).sum(axis=1)
    return scores.sum(axis=1) / count + slope * (times[-1] - middle)
