"""Dotted keys, such as selection.strength, into nested tables and parameters."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from edusim.core import limits
from edusim.core.components import Component, Parameters, Settings, Spec, as_table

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
    limits.require_within(len(path), limits.NESTING, "levels in a key")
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
    for name, field in model.model_fields.items():
        yield name, field
        kinds: list[Any] = [field.annotation, *get_args(field.annotation)]
        for inner in filter(inspect.isclass, kinds):
            if issubclass(inner, BaseModel) and not issubclass(inner, Component):
                yield from ((f"{name}.{key}", each) for key, each in fields_of(inner))
