"""Comparisons of means that fit no model: by group, by gain and by uptake."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison
from edusim.effects.numerics.blocks import blocks_of, comparable, design_weights
from edusim.effects.numerics.groups import (
    compare_groups,
    compared,
    require_prior,
    require_two_groups,
)
from edusim.effects.numerics.robust import compare_means


class Raw(Comparison):
    """The plain difference between the groups' mean scores, with no adjustment.

    Its standard error is Welch's.
    """

    draws_randomly = False
    traits = Traits(adjusts=False, is_baseline=True)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        return compare_means(cohort.outcome, cohort.treated, cohort.cluster)


class Gain(Raw):
    """Compare how much the groups gained from the first earlier grade to the exam.

    It compares within any blocks. It makes sense only when both are on the same scale.
    """

    traits = Traits(adjusts=False, compares="gains")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        return compare_groups(cohort.outcome, cohort)

    def usable(self, cohort: Cohort) -> Cohort:
        """The `cohort` with each student's gain as the outcome."""
        require_prior(cohort)
        if cohort.prior_names[0] in cohort.indicators:
            raise InputError("the first prior is a category, which cannot be subtracted.")
        gain = cohort.outcome - cohort.prior[:, 0]
        return super().usable(replace(cohort, outcome=gain))


class AsTreated(Comparison):
    """Compare those who took the treatment up with everyone else, whatever the lottery said.

    This undoes randomisation.
    """

    traits = Traits(adjusts=False, compares="users")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        by_uptake = replace(cohort, treated=_received(cohort))
        require_two_groups(by_uptake)
        estimate = compare_means(by_uptake.outcome, by_uptake.treated, by_uptake.cluster)
        note = "is biased where users differ from others."
        return replace(estimate, target="compliers", notes=(note,))


class Complier(Comparison):
    """Compare the groups as the lottery made them, and scale up to those who took the treatment.

    It gives the effect on those who take the treatment up, with assignment as the instrument. It
    assumes that assignment matters only through uptake.
    """

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = comparable(compared(cohort))
        received = _received(cohort)
        assigned = cohort.treated
        weights = (
            np.where(assigned, 1, -1) * design_weights(assigned, blocks_of(cohort)) / len(cohort)
        )
        uptake = float(weights @ received)
        if uptake <= 1e-12:
            raise InputError("assignment did not raise uptake, so it says nothing of the effect.")
        effect = float(weights @ cohort.outcome) / uptake
        # By the delta method, the error is that of the outcomes with the effect taken out.
        rest = compare_groups(cohort.outcome - effect * received, cohort)
        return Estimate(value=effect, se=(rest.se or 0) / uptake, df=rest.df, target="compliers")


def _received(cohort: Cohort) -> Flags:
    if cohort.received is None:
        raise InputError(
            "this method needs to know who received the treatment.",
            "needs option",
            option="received",
        )
    return cohort.received
