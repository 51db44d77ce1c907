"""Everything that can be named. No built-in is imported for it, since that would take seconds."""

import ast
import inspect
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from edusim.commands.printed import Printed
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError, printable
from edusim.core.measure import Measure
from edusim.core.names import BUILT_IN
from edusim.core.options import Options, Plugins, command
from edusim.study.scenario_files import bundled

if TYPE_CHECKING:
    import pandas as pd

ROLES = [role for role in BUILT_IN if role != "task"]


class ListOptions(Options):
    positional = ("plugins",)

    plugins: Plugins = ()


class Entry(NamedTuple):
    """One line of the list."""

    role: str
    name: str
    about: str


@dataclass(frozen=True)
class Listing:
    """The entries, which the command line can show without pandas."""

    entries: tuple[Entry, ...]

    def table(self) -> "pd.DataFrame":
        """A row for each entry."""
        import pandas as pd

        return pd.DataFrame(self.entries)

    def printed(self) -> Printed:
        """What the command line shows."""
        rows = [Entry(*Entry._fields), *self.entries]
        role_width = max(len(row.role) for row in rows)
        name_width = max(len(row.name) for row in rows)
        lines = (f"{row.role:{role_width}}  {row.name:{name_width}}  {row.about}" for row in rows)
        return Printed(self.table, text="\n".join(printable(line).rstrip() for line in lines))


@command
def listing(options: ListOptions) -> Listing:
    """Every scenario, world and method that can be named."""
    catalog = Catalog(options.plugins)
    entries = [Entry("scenario", name, _title(path)) for name, path in bundled().items()]
    for role in ROLES:
        entries += [Entry(role, name, _about(catalog, role, name)) for name in catalog.names(role)]
    return Listing(tuple(entries))


@command
def list(options: ListOptions) -> "pd.DataFrame":
    """Every scenario, world and method that can be named."""
    return listing(options.plugins).table()


def description(thing: object) -> str:
    """What a component, function or measure says of itself."""
    return thing.meaning if isinstance(thing, Measure) else inspect.getdoc(thing) or ""


def _title(scenario: Path) -> str:
    return tomllib.loads(scenario.read_text("utf-8"))["title"]


def _about(catalog: Catalog, role: str, name: str) -> str:
    """The first line of a description, or why a plug-in cannot be used."""
    try:
        if address := catalog.built_in_address(role, name):
            module, _, class_name = address.partition(":")
            text = _docstrings(module)[class_name]
        else:
            text = description(catalog.find(role, name))
    except InputError as error:
        return str(error)
    return text.partition("\n")[0]


@cache
def _docstrings(module: str) -> dict[str, str]:
    """Those of a module's classes, read from its source."""
    spec = find_spec(module)
    assert spec and spec.origin
    statements = ast.parse(Path(spec.origin).read_bytes()).body
    classes = (each for each in statements if isinstance(each, ast.ClassDef))
    return {each.name: ast.get_docstring(each) or "" for each in classes}
