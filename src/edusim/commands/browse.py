"""What is bundled, and what its parameters mean."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import pandas as pd
from pydantic import BaseModel

from edusim.commands.options import Plugins
from edusim.core.catalog import Catalog
from edusim.core.components import Component
from edusim.core.errors import InputError, unknown
from edusim.core.names import BUILT_IN
from edusim.core.specs import nested_model
from edusim.study.scenario import bundled, read_scenario

_ROLES = [role for role in BUILT_IN if role != "task"]


class Text(str):
    """Text that shows as itself at a prompt."""

    __repr__ = str.__str__


def list_names(plugins: Plugins = ()) -> pd.DataFrame:
    """Every scenario, world and method that can be named."""
    catalog = Catalog(plugins)
    rows = [("scenario", name, read_scenario(path).title) for name, path in bundled().items()]
    for role in _ROLES:
        for name in catalog.names(role):
            try:
                about = (inspect.getdoc(catalog.find(role, name)) or "").partition("\n")[0]
            except InputError as error:
                about = str(error)
            rows.append((role, name, about))
    return pd.DataFrame(rows, columns=["role", "name", "about"])


def show(name: str, plugins: Plugins = ()) -> Text:
    """Every scenario or component of a name: a scenario's file, a component's parameters."""
    parts = []
    if name in bundled():
        parts.append(f"# scenario {name}\n\n{bundled()[name].read_text('utf-8').strip()}")
    for role, thing in _components(name, plugins).items():
        lines = [f"# {role} {name}", "", inspect.getdoc(thing) or "", ""]
        for key, default, meaning in parameters(thing):
            lines += [
                f"{key} = {default}",
                *textwrap.wrap(meaning, 80, initial_indent="    ", subsequent_indent="    "),
            ]
        parts.append("\n".join(lines).strip())
    return Text("\n\n".join(parts))


def parameter_table(name: str, plugins: Plugins = ()) -> pd.DataFrame:
    """The parameters that `show` describes."""
    found = _components(name, plugins).items()
    rows = [(role, *row) for role, thing in found for row in parameters(thing)]
    return pd.DataFrame(rows, columns=["role", "parameter", "default", "meaning"])


def _components(name: str, plugins: Plugins) -> dict[str, Any]:
    catalog = Catalog(plugins)
    names = {role: catalog.names(role) for role in _ROLES}
    found = {role: catalog.find(role, name) for role in _ROLES if name in names[role]}
    if not found and name not in bundled():
        known = [*bundled(), *(each for role in _ROLES for each in names[role])]
        raise InputError(unknown("name", name, known))
    return found


def parameters(model: Any, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    if inspect.isfunction(model):
        for name, each in list(inspect.signature(model).parameters.items())[2:]:
            yield name, "(required)" if each.default is each.empty else repr(each.default), ""
    if not (inspect.isclass(model) and issubclass(model, BaseModel)):
        return
    for name, field in model.model_fields.items():
        meaning, table = field.description or "", nested_model(field.annotation)
        if get_origin(field.annotation) is Literal:
            meaning += f" One of: {', '.join(map(str, get_args(field.annotation)))}."
        if field.is_required() or field.default is None:
            default = "(required)" if field.is_required() else "(not set)"
        else:
            default = json.dumps(field.get_default(call_default_factory=True), default=lambda _: {})
        yield prefix + name, default, meaning.strip()
        if table and not issubclass(table, Component):
            yield from parameters(table, f"{prefix}{name}.")
