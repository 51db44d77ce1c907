"""What only the world knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import ContractError, InputError, unknown
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, Target


@dataclass(frozen=True, eq=False)
class Truth:
    """Both potential outcomes of every enrolled student, dropouts included."""

    untreated: Floats
    treated: Floats
    chance: Floats | None = None
    """The chance of treatment given the prior grades, which the target "overlap" needs."""
    traits: Mapping[str, Floats] = field(default_factory=dict)
    outcomes: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """Untreated and treated scores on each further outcome."""
    complier: Flags | None = None
    """Who would take up the treatment if assigned to it."""
    dosed: bool = False
    """Everyone took part to a degree: `treated` is as observed, and every target is a contrast."""
    population: Mapping[str | None, float] = field(default_factory=dict)
    """The mean effect over all such experiments, by outcome. None is the main outcome."""

    def effect(self, cohort: Cohort, estimate: Estimate, target: Target) -> float:
        """The true value of what an estimate speaks of, for a target."""
        untreated, treated = self.untreated, self.treated
        if estimate.outcome is not None:
            if estimate.outcome not in self.outcomes:
                raise ContractError(unknown("outcome", estimate.outcome, self.outcomes))
            untreated, treated = self.outcomes[estimate.outcome]
        gain, within = treated - untreated, None
        if estimate.experiment is not None:
            if cohort.experiment is None:
                raise ContractError("the estimate names an experiment, but the cohort has none.")
            within = cohort.experiment == estimate.experiment
        if target == "contrast":
            added = gain * (cohort.treated | self.dosed)
            if estimate.weights is not None:
                return float(estimate.weights @ added)
            first, second = _groups(cohort, estimate)
            return _mean(added, first, within) - _mean(added, second, within)
        effect = _mean(gain, self._weights(cohort, target), within)
        if not estimate.overall:
            return effect
        if estimate.outcome not in self.population:
            raise InputError("this world does not define a mean effect over experiments.")
        # Any target's mean lies as far from everyone's as it does in this draw.
        return self.population[estimate.outcome] + (effect - _mean(gain, None, None))

    def added(self, cohort: Cohort) -> Floats:
        """Each student's true added value: the score as observed, less the score untreated."""
        return np.where(cohort.treated | self.dosed, self.treated - self.untreated, 0.0)

    def _weights(self, cohort: Cohort, target: Target) -> NDArray[Any] | None:
        if target == "everyone":
            return None
        if target == "treated":
            return cohort.treated
        if target == "overlap" and self.chance is not None:
            return self.chance * (1 - self.chance)
        if target == "compliers" and self.complier is not None:
            return self.complier
        raise InputError(f"this world does not define the target '{target}'.")

    def columns(self, cohort: Cohort) -> dict[str, NDArray[Any]]:
        """The truth of each student, as the columns of a table."""
        columns = {
            "outcome_untreated": self.untreated,
            "outcome_treated": self.treated,
            "added_value": self.added(cohort),
            "chance": self.chance,
            "complier": self.complier,
            **self.traits,
        }
        for name, (untreated, treated) in self.outcomes.items():
            columns |= {f"{name}_untreated": untreated, f"{name}_treated": treated}
        return {f"true_{name}": column for name, column in columns.items() if column is not None}


def _groups(cohort: Cohort, estimate: Estimate) -> tuple[Flags, Flags]:
    if estimate.groups is None:
        compared = True if cohort.compared is None else cohort.compared
        return cohort.treated & compared, ~cohort.treated & compared
    if any(np.shape(group) != (len(cohort),) for group in estimate.groups):
        raise ContractError("groups must be two true-or-false arrays over the whole cohort.")
    return estimate.groups


def _mean(values: Floats, weights: NDArray[Any] | None, within: Flags | None) -> float:
    if within is not None:
        weights = within if weights is None else weights * within
    if weights is None:
        return float(values.sum()) / len(values)
    if not weights.any():
        raise InputError("no student belongs to the target, so it has no true value.")
    return float(values @ weights / weights.sum())
