"""Specs, the plain tables of a scenario: their dotted keys, and the components that they give."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo
from pydantic.fields import FieldInfo

from edusim.core.catalog import Catalog, adapter_for, fills
from edusim.core.components import Adapter, Component, Parameters, Settings, Spec, as_table, name_of
from edusim.core.errors import InputError, require_known, unknown
from edusim.core.limits import NESTING, require_ordinary, require_within

Model = TypeVar("Model", bound=BaseModel)


@dataclass
class Context:
    """What building a component may draw on."""

    catalog: Catalog = field(default_factory=Catalog)
    folder: Path = Path()
    """Where relative paths start."""
    cache: dict[object, Any] = field(default_factory=dict)
    """Work that the cells of one study share, such as reading a file."""


class SpecError(InputError):
    """A fault at a dotted place in a scenario."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(cause)
        self.args = (place, cause)  # from which a copy is rebuilt
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


def build(role: str, spec: Spec, context: Context, place: str = "", kind: Spec = None) -> Any:
    """The component that a spec describes. `kind` serves when the spec names none."""
    try:
        return _built(role, {"kind": kind} | as_table(spec), context)
    except InputError as error:
        raise _placed(error, place) from error.__cause__


def _built(role: str, given: dict[str, Any], context: Context) -> Component:
    _refuse_placeholders(given)
    require_ordinary_values(given)
    kind = given.pop("kind")
    if kind is None:
        raise InputError(f"the key 'kind' must say which {role} this is.")
    thing = context.catalog.find(role, kind) if isinstance(kind, str) else kind
    if isinstance(thing, Component):
        given = as_table(thing) | given
        thing = given.pop("kind")
    if not fills(role, thing):
        raise InputError(f"{name_of(thing)} cannot serve as the {role}.")
    if inspect.isclass(thing) and issubclass(thing, Component):
        return validated(thing, given, context)
    adapter = adapter_for(role)
    assert adapter, "only an adapter lets anything but a component fill a role"
    return adapter.around(thing, given, context)


def slot(role: str) -> BeforeValidator:
    """Lets a field hold a component of a role, given by name, table or object."""

    def resolve(spec: Spec, info: ValidationInfo) -> Component:
        return build(role, spec, info.context or Context())

    return BeforeValidator(resolve)


def validated(model: type[Model], given: object, context: Context | None = None) -> Model:
    """A model of parameters, or one message about the first that is wrong."""
    try:
        return model.model_validate(given, context=context)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing. The misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    raise _explained(model, fault)


def _explained(model: type[BaseModel], fault: Mapping[str, Any]) -> SpecError:
    """One of pydantic's faults, in our words."""
    place = ".".join(map(str, fault["loc"]))
    table, _, key = place.rpartition(".")
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return _placed(cause, place)
    match fault["type"]:
        case "extra_forbidden":
            split = (each.rpartition(".") for each, _ in fields_of(model))
            known = [name for within, _, name in split if within == table]
            return SpecError(table, unknown("key", key, known))
        case "missing":
            return SpecError(table, f"the key '{key}' is missing.")
        case "literal_error":
            choices = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return SpecError(place, unknown("value", fault["input"], choices))
        case "model_type" | "dict_type":
            rule = "should be a table"
        case "int_parsing" | "int_from_float":
            rule = "should be a whole number"
        case "int_parsing_size":
            return SpecError(place, "the number has too many digits.")
        case "float_parsing":
            rule = "should be a number"
        case _:
            rule = str(cause or fault["msg"]).removeprefix("Input ")
    return SpecError(place, f"{rule}, not {fault['input']!r:.60}." if place else rule)


def _placed(error: InputError, place: str) -> SpecError:
    if isinstance(error, SpecError):
        placed = SpecError(".".join(filter(None, [place, error.place])), error.cause)
    else:
        placed = SpecError(place, str(error))
    placed.kind = error.kind
    placed.fields = error.fields
    return placed


def require_ordinary_values(table: Mapping[str, Any]) -> None:
    """Refuse a value that is too large or too deep to work with, and name its key."""
    for key, value in table.items():
        try:
            require_ordinary(value)
        except InputError as error:
            raise _placed(error, str(key)) from None


def _refuse_placeholders(table: Mapping[str, Any]) -> None:
    for value in (table, *table.values()):
        if isinstance(value, Mapping) and FROM_PYTHON in value:
            raise InputError(
                f"{value[FROM_PYTHON]} was given as a Python object, and a result folder holds "
                "no code or data. Pass it again through Python."
            )


def named(default: Spec, description: str) -> Any:
    """The field of such a slot, whose default is a name."""
    return Field(default, description=description)


FROM_PYTHON = "from_python"
"""The only key of the table that stands in a saved scenario for an object given through Python."""


def flattened(table: Mapping[str, Any]) -> Settings:
    """A nested table's values, by their dotted keys."""
    flat: Settings = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in flattened(value).items()}
        else:
            flat[str(key)] = value
    return flat


def value_at(thing: object, path: Sequence[str]) -> Any:
    """What a path leads to in nested tables or parameters, or None."""
    for step in path:
        if not isinstance(thing, Mapping | Parameters):
            return None
        thing = (as_table(thing) | dict(thing)).get(step)
    return thing


def with_value(spec: Spec, path: Sequence[str], value: Any) -> Spec:
    """A copy of a spec with a new value at the end of a path. None takes the key away."""
    if not path:
        return value
    require_within(len(path), NESTING, "levels in a key")
    table = {} if spec is None else as_table(spec)
    table[path[0]] = with_value(table.get(path[0]), path[1:], value)
    if table[path[0]] is None:
        del table[path[0]]
    return table


def laid_over(old: Spec, new: Any) -> Any:
    """A table changes only the keys that it has, unless it names another kind."""
    if not (isinstance(new, Mapping) and isinstance(old, Mapping | Parameters)):
        return new
    table = as_table(old)
    if FROM_PYTHON in table or new.get("kind", table.get("kind")) != table.get("kind"):
        return new
    return table | {key: laid_over(table.get(key), each) for key, each in new.items()}


def fields_of(model: type[BaseModel]) -> Iterator[tuple[str, FieldInfo]]:
    """A model's fields by their dotted keys, with those of the plain tables within it."""
    for name, info in model.model_fields.items():
        yield name, info
        kinds: list[Any] = [info.annotation, *get_args(info.annotation)]
        for inner in filter(inspect.isclass, kinds):
            if issubclass(inner, BaseModel) and not issubclass(inner, Component):
                yield from ((f"{name}.{key}", each) for key, each in fields_of(inner))


class Function(Adapter):
    """Stands in for a function. Its further arguments are its parameters."""

    role: ClassVar[str] = "method"
    takes: ClassVar[tuple[str, ...]] = ()
    """What its role hands it first. A task of one's own may hand it anything."""

    @classmethod
    def accepts(cls, thing: object) -> bool:
        return callable(thing) and not inspect.isclass(thing)

    @classmethod
    def around(cls, thing: Any, given: dict[str, Any], context: Context) -> Self:
        # A key that the function takes itself is the function's, even if its role has it too.
        own_keys = cls.model_fields.keys() - Adapter.model_fields.keys()
        own_keys -= inspect.signature(thing).parameters.keys()
        own = {key: value for key, value in given.items() if key in own_keys}
        passed_on = {key: value for key, value in given.items() if key not in own}
        arguments = cls._with_defaults(thing, passed_on)
        return validated(cls, {"adapted": thing, "arguments": arguments, **own}, context)

    @classmethod
    def _with_defaults(cls, function: Any, given: dict[str, Any]) -> dict[str, Any]:
        signature = inspect.signature(function)
        further = list(signature.parameters.values())[len(cls.takes) :]
        if not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
            require_known("key", given, (each.name for each in further))
        try:
            if cls.takes:
                signature.bind(*cls.takes, **given)
        except TypeError as error:
            raise InputError(
                f"{name_of(function)} must take ({', '.join(cls.takes)}) and then its "
                f"parameters: {error}."
            ) from None
        plain = bool | int | float | str
        defaults = {each.name: each.default for each in further if isinstance(each.default, plain)}
        return defaults | given

    def __call__(self, *data: Any) -> Any:
        return self.adapted(*data, **self.arguments)
