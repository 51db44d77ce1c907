"""Each student against their own trend."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Adjusted
from edusim.effects.numerics.groups import compare_groups, compared


class Growth(Adjusted):
    """Compare the groups on the outcome less each student's own straight line through the priors.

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
