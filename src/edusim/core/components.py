"""Worlds and methods: frozen models of their parameters, each with one method."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, field_validator

from edusim.core.errors import InputError, unknown


class Parameters(BaseModel):
    """A table of parameters. Its field descriptions are what `edusim show` prints."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_default=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _truth_values_are_not_numbers(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[info.field_name].annotation in (int, float):
            raise ValueError("should be a number")
        return value


class Component(Parameters):
    """Something that a scenario can name."""

    role: ClassVar[str]


class World(Component):
    """Draws data together with the truth behind it."""

    role = "world"
    task: ClassVar[str] = "effect"

    @abstractmethod
    def draw(self, rng: Generator) -> Any:
        """For the effect task, a `(Cohort, Truth)` pair."""

    def no_effect(self) -> dict[str, Any]:
        """The settings under which the treatment does nothing."""
        return {"effect": 0.0} if "effect" in type(self).model_fields else {}

    def notes(self) -> list[str]:
        """What a reader of the results should know about this world."""
        return []


class Adapter(Component):
    """Stands in for an object from another library, which a scenario names in its place."""

    @abstractmethod
    def origin(self) -> tuple[Any, dict[str, Any]]:
        """What the user gave, and the parameters set on it."""


class DataFile(type(Path())):  # type: ignore[misc]
    """A path to data that a world reads, whose contents belong in a run's fingerprint."""


@dataclass(frozen=True)
class Function:
    """A plain function standing in for a component. Its further arguments are its parameters."""

    function: Callable[..., Any]
    parameters: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def bind(cls, function: Callable[..., Any], given: dict[str, Any], takes: list[str]) -> Any:
        signature = inspect.signature(function)
        arguments = list(signature.parameters.values())
        further = {each.name: each for each in arguments[len(takes) :]}
        if not any(each.kind is each.VAR_KEYWORD for each in arguments):
            for key in given.keys() - further:
                raise InputError(unknown("key", key, further))
        try:
            signature.bind(*takes, **given)
        except TypeError as error:
            raise InputError(
                f"{name_of(function)} must take ({', '.join(takes)}) and then its "
                f"parameters: {error}."
            ) from None
        defaults = {
            key: each.default
            for key, each in further.items()
            if isinstance(each.default, bool | int | float | str)
        }
        return cls(function, defaults | given)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments, **self.parameters)


def name_of(thing: Any) -> str:
    return str(getattr(thing, "__name__", type(thing).__name__))


def is_plain(method: Any) -> bool:
    """Whether it needs no random stream and no copy of the data, which cost as much as it does.

    No subclass inherits that promise.
    """
    return bool(vars(type(method)).get("plain_sums"))


def is_foreign(thing: Any) -> bool:
    """Whether it is a plug-in, whose code is not edusim's."""
    return isinstance(thing, Function | Adapter) or not type(thing).__module__.startswith("edusim.")


def parts(thing: Any) -> Iterator[Any]:
    """A thing, and all that its parameters hold at any depth."""
    yield thing
    match thing:
        case Function():
            inner = [thing.function, thing.parameters, thing.settings]
        case partial():
            inner = [thing.func, thing.args, thing.keywords]
        case BaseModel():
            inner = [value for _, value in thing]
        case Mapping():
            inner = list(thing.values())
        case list() | tuple() | set() | frozenset():
            inner = list(thing)
        case _:
            inner = []
    for each in inner:
        yield from parts(each)


def plug_ins(thing: Any) -> list[str]:
    """The names of the plug-ins in a world or method, itself included."""
    names = []
    for part in parts(thing):
        match part:
            case Function():
                names.append(name_of(part.function))
            case Adapter():
                names.append(name_of(part.origin()[0]))
            case Parameters() if is_foreign(part):
                names.append(name_of(part))
    return list(dict.fromkeys(names))
