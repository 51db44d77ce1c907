"""Worlds and methods: frozen models of their parameters, each with one method."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar, Self

from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

Spec = Any
"""How a user gives a component: by name, as a table, or as a class, function or object."""
Settings = dict[str, Any]
"""Values by their dotted keys, such as {"selection.strength": 0.4}."""


class Parameters(BaseModel):
    """A table of parameters. Its field descriptions are what `edusim show` prints."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_default=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _truth_values_are_not_numbers(cls, value: object, info: ValidationInfo) -> object:
        field = cls.model_fields.get(str(info.field_name))
        if isinstance(value, bool) and field and field.annotation in (int, float):
            raise ValueError("should be a number")
        return value


class Component(Parameters):
    """Something that a scenario can name."""

    role: ClassVar[str]
    draws_randomly: ClassVar[bool] = True
    """A built-in that does not is spared a random stream, which can cost as much as it does."""


class Diagram(Parameters):
    """What causes what."""

    arrows: list[tuple[str, str]]
    """Each from a cause to its effect."""
    hidden: list[str] = Field([])
    """What no method sees."""
    marked: list[str] = Field([])
    """What the question is about."""


class Overview(Parameters):
    """A small table about a world. It is saved with the results, so it must hold no one's row."""

    title: str
    text: str
    headings: list[str]
    rows: list[list[str]]


class World(Component):
    """Draws data together with the truth behind it."""

    role = "world"
    task: ClassVar[str | type[Component]] = "effect"
    """How methods meet its draws and are scored: a `Task`, or the name of one."""

    @abstractmethod
    def draw(self, rng: Generator) -> Any:
        """What its task asks for. For the effect task, that is a `(Cohort, Truth)` pair."""

    def no_effect(self) -> Settings:
        """The settings under which the treatment does nothing."""
        return {"effect": 0.0} if "effect" in type(self).model_fields else {}

    def targets(self) -> list[str]:
        """The names of its own estimands, at which a method may aim."""
        return []

    def notes(self) -> list[str]:
        """What a reader of the results should know about this world."""
        return []

    def score_unit(self) -> str:
        """The unit of its scores, such as "SD" or "points", for the findings."""
        return ""

    def truth_error(self) -> float:
        """The standard error of its truth, where that is itself an estimate from real data."""
        return 0.0

    def diagram(self) -> Diagram | None:
        """Its causal diagram, for the report, if it can draw one."""
        return None

    def overview(self) -> Overview | None:
        """A table about itself, for the report, if it has one."""
        return None

    @classmethod
    def written_out(cls, spec: Mapping[str, Any]) -> dict[str, str]:
        """The lines that define a saved world of this kind in `methods.md`, by their keys."""
        return {}


class Adapter(Component):
    """Stands in for a function, or an object of another library, that is given as a component."""

    adapted: Any
    arguments: dict[str, Any]
    """The parameters that are passed on to it."""

    @classmethod
    @abstractmethod
    def accepts(cls, thing: object) -> bool:
        """Whether it can stand in for this."""

    @classmethod
    @abstractmethod
    def around(cls, thing: Any, given: dict[str, Any], context: Any) -> Self:
        """The stand-in for a thing with the given parameters, built in a `specs.Context`."""

    def own_keys(self) -> list[str]:
        """The parameters that belong to its role, and are not passed on."""
        taken = {*Adapter.model_fields, *self.arguments}
        return [key for key in type(self).model_fields if key not in taken]


def as_table(spec: Spec) -> dict[str, Any]:
    """A name, table, component or function, as a new table with its `kind`."""
    if isinstance(spec, Mapping):
        return dict(spec)
    if not isinstance(spec, Parameters):
        return {"kind": spec}
    given = {key: value for key, value in spec if key in spec.model_fields_set}
    if isinstance(spec, Adapter):
        return {"kind": given.pop("adapted"), **given.pop("arguments"), **given}
    if isinstance(spec, Component):
        return {"kind": type(spec), **given}
    return given


def name_of(thing: object) -> str:
    """What a message calls a class, a function or an object."""
    if isinstance(thing, Adapter):
        return name_of(thing.adapted)
    return str(getattr(thing, "__name__", type(thing).__name__))


def is_plug_in(thing: object) -> bool:
    """Whether it is a component whose code is not edusim's."""
    is_ours = type(thing).__module__.startswith("edusim.")
    return isinstance(thing, Adapter) or (isinstance(thing, Parameters) and not is_ours)


def parts(thing: object) -> Iterator[object]:
    """A thing, and all that its parameters hold at any depth."""
    yield thing
    match thing:
        case partial():
            inner: list[object] = [thing.func, thing.args, thing.keywords]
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


def plug_ins(thing: object) -> list[str]:
    """The names of the plug-ins in a world or method, itself included."""
    return list(dict.fromkeys(name_of(part) for part in parts(thing) if is_plug_in(part)))
