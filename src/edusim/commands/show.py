"""A scenario's file, or what a component's parameters mean."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from typing import Annotated, Literal, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from edusim.commands.listing import description
from edusim.commands.printed import Description
from edusim.core.catalog import Catalog
from edusim.core.errors import require_known
from edusim.core.options import Flag, Options, Plugins, command
from edusim.core.specs import fields_of
from edusim.study.scenario_files import bundled


class ShowOptions(Options):
    positional = ("name", "plugins")

    name: Annotated[str, Flag("NAME", is_argument=True)] = Field(
        description="A name from `edusim list`."
    )
    plugins: Plugins = ()


@command
def show(options: ShowOptions) -> Description:
    """Every scenario or component of a name: a scenario's file, a component's parameters."""
    name = options.name
    catalog = Catalog(options.plugins)
    require_known("name", [name], [*bundled(), *catalog.every_name()])
    parts = []
    rows = []
    if name in bundled():
        parts.append(f"# scenario {name}\n\n{bundled()[name].read_text('utf-8').strip()}")
    for role in catalog.roles_of(name):
        thing = catalog.find(role, name)
        lines = [f"# {role} {name}", "", description(thing), ""]
        for key, default, meaning in parameters(thing):
            lines.append(f"{key} = {default}")
            lines += ["    " + line for line in textwrap.wrap(meaning, 76)]
            rows.append((role, key, default, meaning))
        parts.append("\n".join(lines).strip())
    columns = ["role", "parameter", "default", "meaning"]
    return Description("\n\n".join(parts), data=rows, columns=columns)


def parameters(thing: object) -> Iterator[tuple[str, str, str]]:
    """Each name, default and meaning: of a model, or of a function after its data and its rng."""
    if inspect.isfunction(thing):
        for name, each in list(inspect.signature(thing).parameters.items())[2:]:
            default = "(required)" if each.default is each.empty else repr(each.default)
            yield name, default, ""
    elif inspect.isclass(thing) and issubclass(thing, BaseModel):
        for key, field in fields_of(thing):
            yield key, _default(field), _meaning(field)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "(required)"
    if field.default is None:
        return "(not set)"
    return json.dumps(field.get_default(call_default_factory=True), default=lambda _: {})


def _meaning(field: FieldInfo) -> str:
    meaning = ". ".join(filter(None, [field.title, field.description]))
    if get_origin(field.annotation) is Literal:
        meaning += f" One of: {', '.join(map(str, get_args(field.annotation)))}."
    return meaning.strip()
