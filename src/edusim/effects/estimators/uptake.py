"""Trials in which only some take up what they were assigned."""

from dataclasses import replace

from numpy.random import Generator

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison, compared, require_two_groups
from edusim.effects.estimators.robust import compare_means


class AsTreated(Comparison):
    """Compare those who received the treatment with all who did not, which undoes randomisation."""

    traits = Traits(adjusts=False, compares="users")

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        users = replace(compared(cohort), treated=_received(compared(cohort)))
        require_two_groups(users)
        estimate = compare_means(users.outcome, users.treated, users.cluster)
        return replace(
            estimate, target="compliers", notes=("is biased where users differ from others.",)
        )


class Complier(Comparison):
    """The effect on those who take the treatment up, with assignment as the instrument.

    It assumes that assignment matters only through uptake.
    """

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        received, treated = _received(cohort), cohort.treated
        if (uptake := received[treated].mean() - received[~treated].mean()) <= 0:
            raise InputError("assignment did not raise uptake, so it says nothing of the effect.")
        assigned = compare_means(cohort.outcome, treated, cohort.cluster)
        effect = assigned.value / uptake
        rest = compare_means(cohort.outcome - effect * received, treated, cohort.cluster)
        return Estimate(effect, (rest.se or 0) / uptake, rest.df, target="compliers")


def _received(cohort: Cohort) -> Flags:
    if cohort.received is None:
        raise InputError("this method needs to know who received the treatment (--received).")
    return cohort.received
