"""Writes reference.md from the components' own descriptions."""

import inspect
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from edusim.commands.show import parameters
from edusim.core.names import BUILT_IN
from edusim.reports.markup import to_markdown
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import bundled, read_scenario


def table(rows, *columns):
    return to_markdown(pd.DataFrame(rows, columns=columns)) if rows else ""


def reference():
    keys = ("parameter", "default", "meaning")
    scenarios = [(name, read_scenario(path).title) for name, path in bundled().items()]
    parts = [
        "# Reference\n",
        "`make_reference.py` writes this page. `edusim show NAME` prints one entry.\n",
        "## Keys of a scenario\n",
        table(list(parameters(Scenario)), *keys),
        "## Bundled scenarios\n",
        table(scenarios, "name", "title"),
    ]
    for role, names in BUILT_IN.items():
        for name, address in names.items():
            thing = resolve_name(address)
            if role == "task":
                parts += [f"## Measures of the {name} task\n"]
                parts += [
                    table([(m.name, m.meaning) for m in thing.measures], "measure", "meaning")
                ]
            else:
                parts += [f"## {role.capitalize()} `{name}`\n", f"{inspect.getdoc(thing)}\n"]
                parts += [table(list(parameters(thing)), *keys)]
    return "\n".join(filter(None, parts))


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
