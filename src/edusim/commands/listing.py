"""Everything that can be named. No built-in is imported for it, since that would take seconds."""

import ast
import inspect
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from edusim.commands.printed import Description
from edusim.core.catalog import ROLES, Catalog
from edusim.core.errors import InputError, printable
from edusim.core.measure import Measure
from edusim.core.options import Options, Plugins, command
from edusim.study.scenario_files import bundled

if TYPE_CHECKING:
    import pandas as pd


class ListOptions(Options):
    positional = ("plugins",)

    plugins: Plugins = ()


@command
def listing(options: ListOptions) -> Description:
    """Every scenario, world and method that can be named."""
    catalog = Catalog(options.plugins)
    entries = [("scenario", name, _title(path)) for name, path in bundled().items()]
    for role in ROLES:
        entries += [(role, name, _about(catalog, role, name)) for name in catalog.names(role)]
    columns = ("role", "name", "about")
    role_width, name_width, _ = (max(map(len, column)) for column in zip(*entries, strict=True))
    lines = (
        printable(f"{role:{role_width}}  {name:{name_width}}  {about}").rstrip()
        for role, name, about in [columns, *entries]
    )
    return Description("\n".join(lines), data=entries, columns=columns)


@command
def list(options: ListOptions) -> "pd.DataFrame":
    """Every scenario, world and method that can be named."""
    return listing(options.plugins).table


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
