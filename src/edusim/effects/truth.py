"""What only the world knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from edusim.core.arrays import Columns, Flags, Floats
from edusim.core.errors import ContractError, unknown
from edusim.effects.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Truth:
    """Both potential outcomes of every enrolled student, dropouts included."""

    untreated: Floats
    """Each student's outcome without the treatment."""
    treated: Floats
    """Each student's outcome with it."""
    chance: Floats | None = None
    """The chance of treatment given the prior grades, which the target "overlap" needs."""
    traits: Mapping[str, Floats] = field(default_factory=dict)
    """Hidden variables, for `sample --reveal`."""
    outcomes: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """Untreated and treated scores on each further outcome."""
    complier: Flags | None = None
    """Who would take up the treatment if assigned to it."""
    dosed: bool = False
    """Everyone took part to a degree: `treated` is as observed, and every target is a contrast."""
    population: Mapping[str | None, float] = field(default_factory=dict)
    """The mean effect over all such experiments, by outcome. None is the main outcome."""

    def potential(self, outcome: str | None = None) -> tuple[Floats, Floats]:
        """Untreated and treated scores on a further `outcome`, or else on the main one."""
        if outcome is None:
            return self.untreated, self.treated
        if outcome not in self.outcomes:
            raise ContractError(unknown("outcome", outcome, self.outcomes))
        return self.outcomes[outcome]

    def gain(self, outcome: str | None = None) -> Floats:
        """Each student's own effect on a further `outcome`, or else on the main one."""
        untreated, treated = self.potential(outcome)
        return treated - untreated

    def added(self, cohort: Cohort, outcome: str | None = None) -> Floats:
        """What was truly added to each student of a `cohort`: the `outcome` less the untreated."""
        return np.where(cohort.treated | self.dosed, self.gain(outcome), 0.0)

    def columns(self, cohort: Cohort) -> Columns:
        """The truth of each student of a `cohort`, as the columns of a table."""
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
