"""The arguments that several functions share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from edusim.core.catalog import Catalog
from edusim.core.components import name_of
from edusim.core.errors import InputError
from edusim.core.specs import Context, validated
from edusim.reports.text import setting_text
from edusim.study.scenario import Scenario, label, locate, read_scenario

ScenarioSource = str | Path | Mapping[str, Any]
"""A bundled name, a path, or a dict with the keys of a scenario file."""
Methods = Mapping[str, Any] | Iterable[Any] | None
"""Methods by label, or a list of names, functions and components."""
Settings = Mapping[str, Any] | None
"""Values for any keys that [vary] could take."""
Plugins = Iterable[str | Path] | str | Path


def by_label(methods: Methods) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return dict(methods)
    single = isinstance(methods, str) or callable(methods)
    labelled: dict[str, Any] = {}
    for method in [methods] if single else methods or ():
        label, spec = (method, {}) if isinstance(method, str) else (name_of(method), method)
        if labelled.setdefault(label, spec) != spec:
            raise InputError(f"two methods are both called {label}. Give a dict with their labels.")
    return labelled


def open_scenario(source: ScenarioSource, plugins: Plugins) -> tuple[Scenario, Context]:
    if isinstance(source, Mapping):
        methods = {"methods": by_label(source.get("methods"))}
        return validated(Scenario, {**source, **methods}), Context(Catalog(plugins))
    path = locate(source)
    return read_scenario(path), Context(Catalog(plugins), path.parent)


def amended(scenario: Scenario, world: Any, methods: Methods, settings: Settings) -> Scenario:
    """A scenario with another world, more methods, and settings."""
    if not isinstance(settings or {}, Mapping):
        raise InputError('set takes a dict, such as {"students": 30}.')
    if (lesson := scenario.lesson) and settings:
        changed = setting_text({key: label(value) for key, value in settings.items()})
        warning = (
            f"(This run has {changed}. The words and the answer were written for other values.)"
        )
        story = f"{warning.replace('{', '(').replace('}', ')')}\n\n{lesson.story}"
        scenario = scenario.changed(lesson=lesson.model_copy(update={"story": story}))
    added = by_label(methods)
    if not isinstance(methods, Mapping):
        # Naming a method that is already there keeps its parameters.
        added = {k: spec for k, spec in added.items() if spec != {} or k not in scenario.methods}
    return scenario.changed(world=world, methods=scenario.methods | added).pinned(settings or {})


def first_cell(scenario: Scenario, quiet: str = "") -> tuple[Scenario, list[str]]:
    """A scenario with every varied key at its first value, and a note on all of them but one."""
    first = {key: label(values[0]) for key, values in scenario.vary.items() if key != quiet}
    note = f"Taken with {setting_text(first)}; --set chooses another cell."
    return scenario.in_cell(0), [note] * bool(first)


def require_level(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
