"""The world of equations, as a scenario gives it."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import PrivateAttr, model_validator

from edusim.core import limits
from edusim.core.components import Diagram, Settings, World
from edusim.core.errors import InputError, unknown
from edusim.core.specs import SpecError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.truth import Truth
from edusim.effects.worlds.equations.description import Written
from edusim.effects.worlds.equations.drawing import Drawer

_TRIAL_STUDENTS = 2000


class Equations(World, Written):
    """Any class that you can write down, as one equation for each variable.

    Methods see only the variables that the keys name. The truth is derived: everyone's treatment is
    set to each arm in turn, and the equations are worked out again with the same noise.
    """

    _key: str = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _keys_are_in_their_tables(cls, given: Any) -> Any:
        for table in ("parameters", "variables", "estimands") if isinstance(given, Mapping) else ():
            names = given[table] if isinstance(given.get(table), Mapping) else ()
            if strays := [key for key in names if key in given and key not in cls.model_fields]:
                raise InputError(f"'{strays[0]}' goes by the key {table}.{strays[0]}.")
        return given

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        for role, name in self.roles():
            if name not in self.variables:
                raise SpecError(role, unknown("variable", name, self.variables))
        limits.require_within(len(self.prior), limits.COLUMNS, "priors")
        self._key = self.model_dump_json()
        # Faults that show only in values are looked for now, and not in the middle of a run.
        rng = np.random.default_rng(0)
        drawer = _drawer(self._key)
        trials = min(5, 1 + _TRIAL_STUDENTS // drawer.system.students)
        draws = [drawer.draw(rng) for _ in range(trials)]
        if all(truth.arms and cohort.treated.all() for cohort, truth in draws):
            raise SpecError(
                f"variables.{self.treatment}", "nobody is in arm 0, which must be the control."
            )
        for name in self.estimands:
            _require_value(name, draws)
        return self

    def targets(self) -> list[str]:
        return list(self.estimands)

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        return _drawer(self.__pydantic_private__["_key"]).draw(rng)  # type: ignore[index]

    def no_effect(self) -> Settings:
        return {"inert": True}

    def score_unit(self) -> str:
        return self.unit

    def notes(self) -> list[str]:
        notes = []
        if _drawer(self._key).system.terms[self.outcome].spills_over:
            notes.append("The treatment spills over, so the truth is all treated against none.")
        return notes

    @classmethod
    def written_out(cls, spec: Mapping[str, Any]) -> dict[str, str]:
        lines = {}
        for key in ("parameters", "variables", "estimands"):
            for name, value in spec.get(key, {}).items():
                lines[f"{key}.{name}"] = f"{name} = {value}"
        for key, value in spec.items():
            if value and isinstance(value, str | bool | list | tuple) and key != "kind":
                lines[key] = f"{key}: {', '.join(map(str, np.atleast_1d(value)))}"
        return lines

    def diagram(self) -> Diagram:
        drawer = _drawer(self._key)
        arrows = [(cause, name) for name, each in drawer.system.causes.items() for cause in each]
        return Diagram(arrows=arrows, hidden=drawer.hidden, marked=[self.treatment, self.outcome])


def _require_value(estimand: str, draws: list[tuple[Cohort, Truth]]) -> None:
    """An estimand that only sometimes has no value fails just those replicates."""
    for cohort, truth in draws:
        try:
            truth.estimands[estimand].true_value(cohort, truth, Estimate(0))
            return
        except InputError as error:
            cause = str(error)
    raise SpecError(f"estimands.{estimand}", cause)


@lru_cache(maxsize=16)
def _drawer(key: str) -> Drawer:
    """Terms are functions and cannot travel, so each process makes its own from the text."""
    return Drawer(Written.model_construct(**json.loads(key)))
