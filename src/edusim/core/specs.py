"""From specs, the plain tables of a scenario, to checked components."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo

from edusim.core.catalog import Catalog, adapter_for, fills
from edusim.core.components import Component, Spec, as_table, name_of
from edusim.core.errors import InputError, unknown
from edusim.core.keys import FROM_PYTHON, fields_of
from edusim.core.limits import require_ordinary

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
