"""Sorts the values of a draw into what the methods see and what is true."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError, listing
from edusim.core.specs import SpecError
from edusim.effects.cohort import Cohort
from edusim.effects.estimands import TARGETS, WrittenEstimand
from edusim.effects.language.formulas import formula
from edusim.effects.language.values import Value, as_codes
from edusim.effects.truth import Truth
from edusim.effects.worlds.equations.description import FROM_BEFORE, GROUPINGS, Written
from edusim.effects.worlds.equations.system import System

_POPULATION_STUDENTS = 5_000_000
_POPULATION_DRAWS = 20_000
_DRAWS_BETWEEN_LOOKS = 200
_NEGLIGIBLE_SHARE = 0.005


class Drawer:
    """Draws the equations, and sorts their values into what is seen and what is true."""

    def __init__(self, world: Written) -> None:
        self.world = world
        self.system = System(
            students=world.students,
            parameters=world.parameters,
            variables=world.variables,
            treatment=world.treatment,
        )
        self._check_roles()
        self.system.require_estimands(world.estimands, world.parameters)
        if taken := [name for name in world.estimands if name in TARGETS or not name]:
            raise SpecError("estimands", f"the name '{taken[0]}' is taken. Choose another.")
        seen = {name for _, name in world.roles()}
        self.hidden = [name for name in world.variables if name not in seen]
        self._groupings = {role: name for role, name in world.roles() if role in GROUPINGS}
        known = {name for role, name in world.roles() if role in FROM_BEFORE and role != "cluster"}
        self._chance_is_known = self.system.chance_follows_from(known)
        self._fixed_codes: dict[str, Codes] = {}
        self._mean_effects: dict[int, float] = {}

    def __reduce__(self) -> tuple[type, tuple[Written]]:
        """A truth refers to its drawer, whose terms are functions and cannot be pickled."""
        return Drawer, (self.world,)

    def _check_roles(self) -> None:
        world = self.world
        if world.treatment == world.outcome:
            raise InputError(f"'{world.outcome}' cannot be both the treatment and the outcome.")
        if len(set(world.prior)) < len(world.prior):
            raise SpecError("prior", f"it names a variable twice: {listing(world.prior)}.")
        for role, name in world.roles():
            term = self.system.terms[name]
            if role == "cluster" and name not in (world.treatment, world.outcome):
                continue  # tutors may teach only the treated, and the others have none
            if role in FROM_BEFORE and (term.is_changed or name == world.treatment):
                advice = " Name it under activities." if role == "prior" else ""
                raise SpecError(
                    role, f"the treatment changes '{name}', so it is no {role}.{advice}"
                )
            if role in FROM_BEFORE and name == world.outcome:
                raise SpecError(role, f"'{name}' is the outcome.")
            if term.has_gaps and role not in ("prior", "activities"):
                advice = " Say who has an outcome with `observed`." if role == "outcome" else ""
                raise SpecError(role, f"'{name}' cannot have missing values.{advice}")

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        world = self.world
        scope = self.system.draw(rng, world.outcome if world.inert else None)
        values = scope.values
        treatment = values[world.treatment]
        outcome = values[world.outcome]
        if np.shape(outcome) != treatment.shape:
            outcome = np.broadcast_to(outcome, treatment.shape).copy()
        has_arms = len(treatment) > 3
        cohort = self._cohort(values, outcome[0], has_arms)
        chance = None
        if self._chance_is_known and scope.chance is not None and not has_arms:
            chance = self._row(scope.chance)
        compliers = {}
        if world.received:
            received = np.broadcast_to(values[world.received], treatment.shape)
            compliers = dict(enumerate((received[2:] != 0) & (received[1] == 0), start=1))
        truth = Truth(
            untreated=outcome[1],
            treated=outcome[2],
            chance=chance,
            traits={name: self._row(values[name]) for name in self.hidden},
            complier=compliers.pop(1, None),
            arm_compliers=compliers,
            arms=dict(enumerate(outcome[3:], start=2)) if has_arms else {},
            spills_over=self.system.terms[world.outcome].spills_over,
            population=_Population(self, 1),
            arm_populations={arm: _Population(self, arm) for arm in range(2, len(outcome) - 1)},
            estimands={
                name: WrittenEstimand(name, text, self._used_by(text, values))
                for name, text in world.estimands.items()
            },
        )
        return cohort, truth

    def _used_by(self, estimand: str, values: Mapping[str, Value]) -> dict[str, Value]:
        """The parameters, and the variables that an `estimand` mentions, as they happened."""
        names = [name for name in formula(estimand).names if name in values]
        return self.world.parameters | {name: self._row(values[name]) for name in names}

    def _cohort(self, values: Mapping[str, Value], outcome: Floats, has_arms: bool) -> Cohort:
        world = self.world
        prior = np.empty((self.system.students, len(world.prior)), order="F")
        for place, name in enumerate(world.prior):
            prior[:, place] = values[name]
        if world.observed:
            outcome = np.where(self._flags(values, world.observed), outcome, np.nan)
        assigned = values[world.treatment][0]
        further: dict[str, Any] = {
            role: self._codes(role, name, values[name]) for role, name in self._groupings.items()
        }
        if has_arms:
            further["arm"] = assigned
        if world.prediction:
            further["prediction"] = self._row(values[world.prediction])
        if world.received:
            further["received"] = self._flags(values, world.received)
        if world.activities:
            further["activities"] = {name: self._row(values[name]) for name in world.activities}
        return Cohort(
            outcome=outcome,
            treated=assigned > 0,
            prior=prior,
            prior_names=tuple(world.prior),
            outcome_name=world.outcome,
            **further,
        )

    def _row(self, value: Value) -> Floats:
        """Each student's value, as it happened."""
        shape = np.shape(value)
        if len(shape) == 2:
            return value[0]
        return value if shape else np.full(self.system.students, value)

    def _flags(self, values: Mapping[str, Value], name: str) -> Floats:
        row = self._row(values[name])
        if np.count_nonzero(row * row != row):
            raise SpecError(f"variables.{name}", "it must be true or false: 1 or 0.")
        return row

    def _codes(self, role: str, name: str, value: Value) -> Codes:
        if name in self._fixed_codes:
            return self._fixed_codes[name]
        row = self._row(value)
        has_none = np.isnan(row)
        what = f"{role}: '{name}' must be a grouping"
        codes = as_codes(np.where(has_none, 0, row), self.system.students, what) - has_none
        if self.system.terms[name].constant is not None:
            self._fixed_codes[name] = codes
        return codes

    def mean_effect(self, arm: int) -> float:
        """Of an `arm`, over all such draws."""
        if arm not in self._mean_effects:
            self._mean_effects[arm] = self._mean_of_many_draws(arm)
        return self._mean_effects[arm]

    def _mean_of_many_draws(self, arm: int) -> float:
        world = self.world
        rng = np.random.default_rng(0)
        most = np.clip(_POPULATION_STUDENTS // self.system.students, 20, _POPULATION_DRAWS)
        effects: list[float] = []
        for _ in range(most):
            values = self.system.draw(rng, world.outcome if world.inert else None).values
            outcome = np.broadcast_to(values[world.outcome], values[world.treatment].shape)
            if len(outcome) <= arm + 1:
                continue  # nobody is in that arm in this draw
            effects.append((outcome[arm + 1] - outcome[1]).mean())
            if len(effects) % _DRAWS_BETWEEN_LOOKS == 0:
                error = np.std(effects) / np.sqrt(len(effects))
                error_of_one_class = outcome[1].std() / np.sqrt(self.system.students)
                if error <= _NEGLIGIBLE_SHARE * error_of_one_class + 1e-12:
                    break
        return float(np.mean(effects))


class _Population(Mapping[str | None, float]):
    """The mean effect over all such experiments, worked out only if a method aims at it."""

    def __init__(self, drawer: Drawer, arm: int) -> None:
        self._arm = arm
        self._drawer = drawer

    def __getitem__(self, outcome: str | None) -> float:
        if outcome is not None:
            raise KeyError(outcome)
        return self._drawer.mean_effect(self._arm)

    def __iter__(self) -> Iterator[None]:
        yield None

    def __len__(self) -> int:
        return 1

    def __deepcopy__(self, _: object) -> Self:
        return self
