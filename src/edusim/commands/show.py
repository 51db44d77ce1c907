"""A scenario's file, or what a component's parameters mean."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from edusim.commands.listing import ROLES, description
from edusim.commands.printed import Printed
from edusim.core.catalog import Catalog
from edusim.core.errors import require_known
from edusim.core.keys import fields_of
from edusim.core.options import Flag, Options, Plugins, command
from edusim.core.wording import encodable
from edusim.study.scenario_files import bundled

if TYPE_CHECKING:
    import pandas as pd


class Parameter(NamedTuple):
    """One parameter, as the reference gives it."""

    parameter: str
    default: str
    meaning: str


class Description(str):
    """Text that shows as itself at a prompt. `table` has the parameters that it describes."""

    rows: list[tuple[str, ...]]

    def __repr__(self) -> str:
        return encodable(str.__str__(self))

    __str__ = __repr__

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=["role", *Parameter._fields])

    def printed(self) -> Printed:
        """What the command line shows."""
        return Printed(lambda: self.table, text=self)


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
    names = {role: catalog.names(role) for role in ROLES}
    require_known("name", [name], [*bundled(), *(each for role in ROLES for each in names[role])])
    parts = []
    rows: list[tuple[str, ...]] = []
    if name in bundled():
        parts.append(f"# scenario {name}\n\n{bundled()[name].read_text('utf-8').strip()}")
    for role in (role for role in ROLES if name in names[role]):
        thing = catalog.find(role, name)
        lines = [f"# {role} {name}", "", description(thing), ""]
        for each in parameters(thing):
            lines.append(f"{each.parameter} = {each.default}")
            lines += ["    " + line for line in textwrap.wrap(each.meaning, 76)]
            rows.append((role, *each))
        parts.append("\n".join(lines).strip())
    text = Description("\n\n".join(parts))
    text.rows = rows
    return text


def parameters(thing: object) -> Iterator[Parameter]:
    """Those of a function, after its data and its rng, or those of a model."""
    if inspect.isfunction(thing):
        for name, each in list(inspect.signature(thing).parameters.items())[2:]:
            default = "(required)" if each.default is each.empty else repr(each.default)
            yield Parameter(name, default, "")
    elif inspect.isclass(thing) and issubclass(thing, BaseModel):
        for key, field in fields_of(thing):
            yield Parameter(key, _default(field), _meaning(field))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "(required)"
    if field.default is None:
        return "(not set)"
    return json.dumps(field.get_default(call_default_factory=True), default=lambda _: {})


def _meaning(field: FieldInfo) -> str:
    meaning = field.description or ""
    if get_origin(field.annotation) is Literal:
        meaning += f" One of: {', '.join(map(str, get_args(field.annotation)))}."
    return meaning.strip()
