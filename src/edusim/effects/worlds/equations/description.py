"""What a scenario says of a world of equations: its variables, and the role of each."""

import math
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.core.options import one_or_many

GROUPINGS = ("block", "cluster", "subgroup", "experiment")
FROM_BEFORE = ("prior", "prediction", *GROUPINGS)
"""The keys whose variables the treatment must not change."""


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


class Written(Parameters):
    """The keys of a world of equations."""

    name: str | None = Field(None, description="What tables call it, among varied worlds.")
    students: Count = Field(
        200,
        title="Number of students",
        description="How many students one study has. In a scenario file, it can also be worked "
        "out from the parameters.",
    )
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
    unit: str = Field("", description="The outcome's unit in reports, such as SD or points.")
    inert: bool = Field(
        False,
        title="Switch off the treatment's effect",
        description="The treatment then does nothing to the outcome, so any effect that a method "
        "finds is a false alarm.",
    )
    parameters: dict[str, Number] = Field({}, description="Numbers by name, to set or vary.")
    variables: dict[str, Expression] = Field(description="An expression for each, in any order.")
    estimands: dict[str, Expression] = Field(
        {}, description="Targets by name. Each is an expression that gives one number for a draw."
    )

    def roles(self) -> Iterator[tuple[str, str]]:
        """Each key that names a variable, with that variable."""
        for role in _ROLES:
            names: Any = one_or_many(getattr(self, role))
            yield from ((role, name) for name in names)
