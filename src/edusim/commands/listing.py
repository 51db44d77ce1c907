"""Everything that can be named."""

import inspect

import pandas as pd

from edusim.core.catalog import Catalog
from edusim.core.errors import InputError
from edusim.core.measure import Measure
from edusim.core.names import BUILT_IN
from edusim.core.options import Options, Plugins, command
from edusim.study.scenario_files import bundled, read_scenario

ROLES = [role for role in BUILT_IN if role != "task"]


class ListOptions(Options):
    positional = ("plugins",)

    plugins: Plugins = ()


@command
def list(options: ListOptions) -> pd.DataFrame:
    """Every scenario, world and method that can be named."""
    catalog = Catalog(options.plugins)
    rows = [("scenario", name, read_scenario(path).title) for name, path in bundled().items()]
    for role in ROLES:
        for name in catalog.names(role):
            try:
                about = description(catalog.find(role, name)).partition("\n")[0]
            except InputError as error:
                about = str(error)
            rows.append((role, name, about))
    return pd.DataFrame(rows, columns=["role", "name", "about"])


def description(thing: object) -> str:
    """What a component, function or measure says of itself."""
    return thing.meaning if isinstance(thing, Measure) else inspect.getdoc(thing) or ""
