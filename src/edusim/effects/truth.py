"""What only the world knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from edusim.core.arrays import Columns, Flags, Floats
from edusim.core.errors import ContractError, unknown
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import OwnTarget


@dataclass(frozen=True, eq=False)
class Truth:
    """Both potential outcomes of every enrolled student, dropouts included."""

    untreated: Floats
    """Each student's outcome without the treatment."""
    treated: Floats
    """Each student's outcome with it."""
    chance: Floats | None = None
    """The chance of treatment given the prior grades, for the target "overlap". Default: fitted."""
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
    arms: Mapping[int, Floats] = field(default_factory=dict)
    """Each student's outcome under arm 2, 3, …, where there are several. `treated` is arm 1."""
    spills_over: bool = False
    """Whether others' treatment matters. The potential outcomes are then of all against none."""
    arm_compliers: Mapping[int, Flags] = field(default_factory=dict)
    """Who would take up arm 2, 3, … if assigned to it. `complier` is of arm 1."""
    arm_populations: Mapping[int, Mapping[str | None, float]] = field(default_factory=dict)
    """As `population`, for arm 2, 3, …"""
    estimands: Mapping[str, OwnTarget] = field(default_factory=dict)
    """The world's own targets, by the names that its `targets()` gives."""

    def contrast(self, arm: int) -> "Truth":
        """The truth about one `arm` against the control."""
        if arm != 1 and arm not in self.arms:
            raise ContractError(f"the Truth has no outcomes under arm {arm}. Give them in `arms`.")
        if not self.arms:
            return self
        if arm == 1:
            return replace(self, chance=None, arms={}, arm_compliers={})
        return Truth(
            untreated=self.untreated,
            treated=self.arms[arm],
            complier=self.arm_compliers.get(arm),
            population=self.arm_populations.get(arm, {}),
        )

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
        added = np.where(cohort.treated | self.dosed, self.gain(outcome), 0.0)
        for arm, scores in self.arms.items():
            added = np.where(cohort.arm == arm, scores - self.untreated, added)
        return added

    def columns(self, cohort: Cohort) -> Columns:
        """The truth of each student of a `cohort`, as the columns of a table."""
        columns = {
            "outcome_untreated": self.untreated,
            "outcome_treated": self.treated,
            **{f"outcome_arm_{arm}": scores for arm, scores in self.arms.items()},
            "added_value": self.added(cohort),
            "chance": self.chance,
            "complier": self.complier,
            **self.traits,
        }
        for name, (untreated, treated) in self.outcomes.items():
            columns |= {f"{name}_untreated": untreated, f"{name}_treated": treated}
        return {f"true_{name}": column for name, column in columns.items() if column is not None}
