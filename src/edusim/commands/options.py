"""The options that the commands on studies share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, InstanceOf, SkipValidation

from edusim.core.catalog import Catalog
from edusim.core.components import Settings, Spec, name_of
from edusim.core.errors import InputError
from edusim.core.measure import Measure
from edusim.core.options import Flag, Options, Plugins, Seed, one_or_many
from edusim.core.specs import Context, validated
from edusim.core.wording import option
from edusim.study.scenario import Scenario, settings_text
from edusim.study.scenario_files import locate, read_scenario


def by_label(methods: Any) -> dict[str, Spec]:
    """Methods by label. Outside a dict, each goes by its own name, and a bare name gives None."""
    if isinstance(methods, Mapping):
        return {label: {} if spec is None else spec for label, spec in methods.items()}
    listed = [methods] if callable(methods) else one_or_many(methods)
    labelled: dict[str, Spec] = {}
    for method in listed:
        label, spec = (method, None) if isinstance(method, str) else (name_of(method), method)
        if labelled.setdefault(label, spec) != spec:
            raise InputError(f"two methods are both called {label}. Give a dict with their labels.")
    return labelled


def added_to(methods: Mapping[str, Spec], added: Mapping[str, Spec]) -> dict[str, Spec]:
    """Naming a method that is already there keeps its parameters."""
    specs = {
        label: methods.get(label, {}) if spec is None else spec for label, spec in added.items()
    }
    return {**methods, **specs}


def _as_settings(given: Mapping[str, Any] | None) -> object:
    if not isinstance(given, Mapping | None):
        raise InputError('give a dict, such as {"students": 30}.')
    return given or {}


ScenarioSource = Annotated[
    SkipValidation[str | Path | Mapping[str, Any]],
    Field(description="A bundled scenario's name, or a TOML file. In Python, a dict too."),
    Flag("SCENARIO", is_argument=True),
]
ResultFolder = Annotated[Path, Field(description="A result folder."), Flag("DIR", is_argument=True)]
Replications = Annotated[
    int | None, Field(ge=1, description="Replicates in each cell."), Flag("N", "reps")
]
Methods = Annotated[
    dict[str, Spec],
    BeforeValidator(by_label),
    Field(description="Methods to use: names or, in Python, objects or a dict of them by label."),
    Flag("NAME", "method", repeats=True),
]
Set = Annotated[
    Settings,
    BeforeValidator(_as_settings),
    Field(description="Values for parameters of the world, or for methods.LABEL.PARAM."),
    Flag("KEY=VALUE", repeats=True),
]
Measures = Annotated[
    tuple[str | InstanceOf[Measure], ...],
    BeforeValidator(one_or_many),
    Field(description="Measures of your own to add: a plug-in's names or, in Python, objects."),
    Flag("NAME", "measure", repeats=True),
]


class Workers(Options):
    """Where the work is done."""

    jobs: Annotated[int | None, Flag("J", is_minor=True)] = Field(
        None, description="How many workers to use. Default: one for each core."
    )
    scheduler: Annotated[str | None, Flag("ADDRESS", is_minor=True)] = Field(
        None, description="The address of a Dask cluster to run on."
    )
    send_data: Annotated[bool, Flag(is_minor=True)] = Field(
        False, description="Let real students' rows go to the cluster."
    )


class Amendments(Options):
    """Changes to a scenario."""

    set: Set = Field({})
    world: Spec = Field(None, description="A world to use in place of the scenario's.")
    plugins: Plugins = ()

    def amended(self, scenario: Scenario, methods: Mapping[str, Spec]) -> Scenario:
        """The scenario with these changes, and with further methods."""
        lesson = scenario.lesson
        if lesson and self.set:
            lesson = lesson.after_changing(settings_text(self.set))
        together = added_to(scenario.methods, methods)
        return scenario.changed(world=self.world, methods=together, lesson=lesson).pinned(self.set)


class FromScenario(Amendments):
    """A scenario, and changes to it."""

    positional = ("scenario",)

    scenario: ScenarioSource
    seed: Seed = None

    def opened(self, methods: Mapping[str, Spec]) -> tuple[Scenario, Context]:
        """The scenario as changed, with further methods, and what building it may draw on."""
        scenario, context = open_scenario(self.scenario, self.plugins)
        return self.amended(scenario.changed(seed=self.seed), methods), context


def open_scenario(
    source: str | Path | Mapping[str, Any], plugins: Iterable[Path] = ()
) -> tuple[Scenario, Context]:
    """A scenario from its name, its file or a dict, and what building it may draw on."""
    catalog = Catalog(plugins)
    if not isinstance(source, Mapping):
        path = locate(source)
        # A bundled scenario has no files beside it, so its paths start where the user is.
        folder = path.parent if Path(source).is_file() else Path()
        return read_scenario(path), Context(catalog, folder)
    table = {**source, "methods": added_to({}, by_label(source.get("methods")))}
    if isinstance(table.get("measures"), list | tuple):
        table["measures"] = offered(table["measures"], catalog)
    return validated(Scenario, table), Context(catalog)


def offered(measures: Iterable[str | Measure], catalog: Catalog) -> list[str]:
    """The names of some measures. Those that are objects become known under their names."""
    names = []
    for each in measures:
        if isinstance(each, Measure):
            catalog.offer(each.name, each)
            each = each.name
        names.append(each)
    return names


def first_cell(scenario: Scenario, quiet: str = "") -> tuple[Scenario, list[str]]:
    """A scenario with every varied key at its first value, and a note on all but `quiet`."""
    first = {key: values[0] for key, values in scenario.vary.items() if key != quiet}
    notes = []
    if first:
        notes.append(f"Taken with {settings_text(first)}; {option('set')} chooses another cell.")
    return scenario.in_cell(0), notes


def require_methods(scenario: Scenario) -> None:
    """Refuse a scenario that has nothing to run."""
    if not scenario.methods:
        raise InputError("the scenario has no methods. List them under [methods].")
