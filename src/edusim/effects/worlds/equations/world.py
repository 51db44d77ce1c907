"""The world of equations, as a scenario gives it."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Integral, Real
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from edusim.core import limits
from edusim.core.components import Diagram, Settings, World
from edusim.core.errors import InputError, unknown
from edusim.core.options import one_or_many
from edusim.core.specs import SpecError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.equations.drawing import FROM_BEFORE, Drawer


def _as_number(given: object) -> object:
    """A whole number stays one, since `power` and the sliders then move it in whole steps."""
    if isinstance(given, str):  # such as .5, which is no number to TOML
        with suppress(ValueError):
            given = int(given) if given.isdigit() else float(given)
    if isinstance(given, Integral):
        return int(given)
    if not (isinstance(given, Real) and math.isfinite(given)):
        raise InputError(f"should be a finite number, not {given!r}.")
    return float(given)


def _as_expression(given: object) -> str:
    if not isinstance(given, str | Real):
        raise InputError(f"should be a number, or an expression in quotes, not {given}.")
    return given if isinstance(given, str) else str(_as_number(given))


def _as_count(given: object) -> object:
    """A count that is not whole is refused later, as an expression's value would be."""
    is_whole = isinstance(given, Real) and given % 1 == 0
    return given if is_whole else _as_expression(given)


Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
Expression = Annotated[str, BeforeValidator(_as_expression)]
Number = Annotated[int | float, BeforeValidator(_as_number)]
Count = Annotated[int | str, BeforeValidator(_as_count)]
_ROLES = ("treatment", "outcome", *FROM_BEFORE, "activities", "received", "observed")
_TRIAL_STUDENTS = 2000


class Equations(World):
    """Any class that you can write down, as one equation for each variable.

    Methods see only the variables that the keys name. The truth is derived: everyone's treatment is
    set to each arm in turn, and the equations are worked out again with the same noise.
    """

    name: str | None = Field(None, description="What tables call it, among varied worlds.")
    students: Count = Field(200, description="A number, or an expression of the parameters.")
    treatment: str = Field(description="The variable that is 0 for control, and 1, 2, … for arms.")
    outcome: str = Field(description="The variable of the score.")
    prior: Names = Field((), description="Variables known before the course; waves in time order.")
    block: str | None = Field(None, description="Groups within which assignment took place.")
    cluster: str | None = Field(None, description="Groups that were assigned whole.")
    subgroup: str | None = Field(None, description="Groups whose own effects are of interest.")
    experiment: str | None = Field(None, description="Experiments or terms, to pool.")
    activities: Names = Field((), description="Scores that the treatment may have changed.")
    observed: str | None = Field(None, description="True where the outcome was seen.")
    prediction: str | None = Field(None, description="An outside model's guess at the outcome.")
    received: str | None = Field(None, description="True for those who took the treatment up.")
    inert: bool = Field(False, description="Take away the treatment's effect on the outcome.")
    parameters: dict[str, Number] = Field({}, description="Numbers by name, to set or vary.")
    variables: dict[str, Expression] = Field(description="An expression for each, in any order.")
    _key: str = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _keys_are_in_their_tables(cls, given: Any) -> Any:
        for table in ("parameters", "variables") if isinstance(given, Mapping) else ():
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
        return self

    def roles(self) -> Iterator[tuple[str, str]]:
        """Each key that names a variable, with that variable."""
        for role in _ROLES:
            names: Any = one_or_many(getattr(self, role))
            yield from ((role, name) for name in names)

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        return _drawer(self.__pydantic_private__["_key"]).draw(rng)  # type: ignore[index]

    def no_effect(self) -> Settings:
        return {"inert": True}

    def notes(self) -> list[str]:
        notes = []
        if _drawer(self._key).system.terms[self.outcome].spills_over:
            notes.append("The treatment spills over, so the truth is all treated against none.")
        return notes

    def diagram(self) -> Diagram:
        drawer = _drawer(self._key)
        arrows = [(cause, name) for name, each in drawer.system.causes.items() for cause in each]
        return Diagram(arrows=arrows, hidden=drawer.hidden, marked=[self.treatment, self.outcome])


@lru_cache(maxsize=16)
def _drawer(key: str) -> Drawer:
    """Terms are functions and cannot travel, so each process makes its own from the text."""
    return Drawer(Equations.model_construct(**json.loads(key)))
