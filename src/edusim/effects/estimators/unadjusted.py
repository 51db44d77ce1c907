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
    """The difference between the groups' mean outcomes, with Welch's error."""

    draws_randomly = False
    traits = Traits(adjusts=False, is_baseline=True)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        return compare_means(cohort.outcome, cohort.treated, cohort.cluster)


class Gain(Raw):
    """The raw comparison of the outcome less the first prior grade, within any blocks.

    It makes sense only when both are on the same scale.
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
    """Compare those who received the treatment with all who did not, which undoes randomisation."""

    traits = Traits(adjusts=False, compares="users")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        by_uptake = replace(cohort, treated=_received(cohort))
        require_two_groups(by_uptake)
        estimate = compare_means(by_uptake.outcome, by_uptake.treated, by_uptake.cluster)
        note = "is biased where users differ from others."
        return replace(estimate, target="compliers", notes=(note,))


class Complier(Comparison):
    """The effect on those who take the treatment up, with assignment as the instrument.

    It assumes that assignment matters only through uptake.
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
