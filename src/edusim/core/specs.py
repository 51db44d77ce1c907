"""Between components and their specs: the plain tables that describe them in a scenario."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ValidationError, ValidationInfo

from edusim.core.catalog import Catalog, fills
from edusim.core.components import Adapter, Component, DataFile, Function, Parameters, name_of
from edusim.core.errors import InputError, unknown
from edusim.core.names import FUNCTION_ARGUMENTS, FUNCTION_SETTINGS, SCIKIT_ADAPTER

Model = TypeVar("Model", bound=BaseModel)
FROM_PYTHON = "from_python"
"""The only key of the table that stands in a saved scenario for an object given through Python."""


@dataclass
class Context:
    """What building a component may draw on."""

    catalog: Catalog = field(default_factory=Catalog)
    folder: Path = Path()
    """Where relative paths start."""
    cache: dict[Any, Any] = field(default_factory=dict)
    """Work that the cells of one study share, such as reading a file."""


class SpecError(InputError):
    """A fault at a dotted place in a scenario."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)
        self.place, self.cause = place, cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


def as_table(spec: Any) -> dict[str, Any]:
    """A name, table, component or function, as a new table with its `kind`."""
    if isinstance(spec, Mapping):
        return dict(spec)
    if isinstance(spec, Parameters):
        kind = {"kind": type(spec)} if isinstance(spec, Component) else {}
        return kind | {name: getattr(spec, name) for name in spec.model_fields_set}
    if isinstance(spec, Function):
        return {"kind": spec.function, **spec.parameters, **spec.settings}
    return {"kind": spec}


def build(role: str, spec: Any, context: Context, place: str = "", kind: Any = None) -> Any:
    """The component that a spec describes; `kind` serves when the spec names none."""
    try:
        given = as_table(spec)
        _refuse_placeholders(given)
        kind = given.pop("kind", kind)
        if kind is None:
            raise InputError(f"the key 'kind' must say which {role} this is.")
        thing = context.catalog.find(role, kind) if isinstance(kind, str) else kind
        if not fills(role, thing):
            raise InputError(f"{name_of(thing)} cannot serve as the {role}.")
        if isinstance(thing, Component):
            given = as_table(thing) | given
            thing = given.pop("kind")
        if inspect.isclass(thing) and issubclass(thing, Component):
            return validated(thing, given, context)
        if role == "predictor":
            return resolve_name(SCIKIT_ADAPTER).around(thing, given)
        settings = {
            key: build(key, given.pop(key, default), context, key)
            for key, default in FUNCTION_SETTINGS.get(role, {}).items()
        }
        return replace(Function.bind(thing, given, FUNCTION_ARGUMENTS[role]), settings=settings)
    except InputError as error:
        raise _placed(error, place) from error.__cause__


def validated(model: type[Model], given: Any, context: Context | None = None) -> Model:
    """A model of parameters, or one message about the first that is wrong."""
    try:
        return model.model_validate(given, context=context)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    path = [str(step) for step in fault["loc"]]
    cause = fault.get("ctx", {}).get("error")
    if fault["type"] == "extra_forbidden":
        raise SpecError(".".join(path[:-1]), unknown("key", path[-1], _keys(model, path[:-1])))
    if isinstance(cause, InputError):
        raise _placed(cause, ".".join(path))
    if fault["type"] == "missing":
        raise SpecError(".".join(path[:-1]), f"the key '{path[-1]}' is missing.")
    if fault["type"] == "literal_error":
        choices = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        raise SpecError(".".join(path), unknown("value", fault["input"], choices))
    rule = str(cause or fault["msg"]).removeprefix("Input ")
    if fault["type"] in ("model_type", "dict_type"):
        rule = "should be a table"
    raise SpecError(".".join(path), f"{rule}, not {fault['input']!r:.60}." if path else rule)


def nested_model(annotation: Any) -> type[BaseModel] | None:
    """The table of parameters that a field holds, if it holds one."""
    for option in (annotation, *get_args(annotation)):
        if inspect.isclass(option) and issubclass(option, BaseModel):
            return option
    return None


def _keys(model: Any, path: list[str]) -> list[str]:
    for step in path:
        if model and step in model.model_fields:
            model = nested_model(model.model_fields[step].annotation)
    return list(model.model_fields) if model else []


def _placed(error: InputError, place: str) -> SpecError:
    if isinstance(error, SpecError):
        return SpecError(".".join(filter(None, [place, error.place])), error.cause)
    return SpecError(place, str(error))


def _refuse_placeholders(table: Mapping[str, Any]) -> None:
    for value in (table, *table.values()):
        if isinstance(value, Mapping) and FROM_PYTHON in value:
            raise InputError(
                f"{value[FROM_PYTHON]} was given as a Python object, and a result folder holds "
                "no code or data. Pass it again through Python."
            )


def dump(value: Any, catalog: Catalog, objects: list[Any] | None = None) -> Any:
    """Plain data for TOML, with every default filled in.

    `objects` collects the files, code and data that the plain data only refers to.
    """
    objects = [] if objects is None else objects
    if isinstance(value, Function):
        name = next(filter(None, (catalog.name_for(r, value.function) for r in _ROLES)), None)
        kind = dump(value.function, catalog, objects)
        return {"kind": name or kind} | dump(value.parameters | value.settings, catalog, objects)
    if isinstance(value, Parameters):
        table = dump(dict(value), catalog, objects)
        if not isinstance(value, Component):
            return table
        if isinstance(value, Adapter):
            origin, parameters = value.origin()
            name = catalog.name_for(value.role, origin)
            return {"kind": name or table["regressor"]} | dump(parameters, catalog, objects)
        if not type(value).__module__.startswith("edusim."):
            objects.append(type(value))
        name = catalog.name_for(value.role, type(value))
        return {"kind": name or {FROM_PYTHON: name_of(value)}} | table
    if isinstance(value, Mapping):
        return {str(k): dump(v, catalog, objects) for k, v in value.items() if v is not None}
    if isinstance(value, list | tuple):
        return [dump(each, catalog, objects) for each in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, DataFile) or not isinstance(value, Path):
        objects.append(value)
    return str(value) if isinstance(value, Path) else {FROM_PYTHON: _described(value)}


def _described(value: Any) -> str:
    """Never a DataFrame's text, which would put students' rows in a result folder."""
    short = value is None or (hasattr(value, "get_params") and not inspect.isclass(value))
    return " ".join(repr(value).split()) if short else name_of(value)


_ROLES = tuple(FUNCTION_ARGUMENTS)


def slot(role: str) -> BeforeValidator:
    """Lets a field hold a component of a role, given by name, table or object."""

    def resolve(spec: Any, info: ValidationInfo) -> Any:
        return build(role, spec, info.context or Context())

    return BeforeValidator(resolve)
