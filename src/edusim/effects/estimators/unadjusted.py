"""Comparisons of means that fit no model."""

from dataclasses import replace

from numpy.random import Generator

from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison
from edusim.effects.numerics.groups import compare_groups, compared, require_prior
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
