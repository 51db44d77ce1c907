"""A scenario made ready to run: every cell's world and methods, built and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from edusim.core import limits
from edusim.core.components import Parameters, World
from edusim.core.errors import InputError, unknown
from edusim.core.specs import Context, as_table, build, dump
from edusim.core.task import Task, make_task
from edusim.study.fingerprint import Fingerprint, fingerprint
from edusim.study.scenario import Scenario, path_of, with_setting


@dataclass(frozen=True)
class Cell:
    """All that a worker needs."""

    index: int
    task: Task
    seed: int
    world: World
    methods: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    """Plain data, with every default filled in."""
    cells: list[Cell]
    fingerprint: Fingerprint
    objects: list[Any]
    """The code and data that the scenario only refers to."""


def make_plan(scenario: Scenario, context: Context) -> Plan:
    grid = scenario.grid()
    rows = len(grid) * scenario.replications * len(scenario.methods)
    limits.require_within(rows, limits.RESULT_ROWS, "result rows")
    cells = [_cell(scenario, index, settings, context) for index, settings in enumerate(grid)]

    if len({cell.world.task for cell in cells}) > 1:
        raise InputError("vary.world: these worlds have different tasks, and need a study each.")

    for key in ("measures", "precision"):
        for measure in set(getattr(scenario, key) or ()) - cells[0].task.meanings.keys():
            raise InputError(f"{key}: {unknown('measure', measure, cells[0].task.meanings)}")

    objects: list[Any] = []
    specs = [
        dump({"world": cell.world, "methods": cell.methods}, context.catalog, objects)
        for cell in cells
    ]
    first = _common(scenario, specs[0], context)
    filled = scenario.changed(**first, vary=dump(scenario.vary, context.catalog))
    # The order of cells and methods is the order of stored rows.
    numbers = [scenario.seed, scenario.alpha, scenario.target, list(scenario.methods), specs]
    return Plan(filled, cells, fingerprint(numbers, objects, context.catalog.digests), objects)


def _common(scenario: Scenario, first: dict[str, Any], context: Context) -> dict[str, Any]:
    """The first cell, but with the scenario's own values wherever a table is varied.

    A varied table is laid over those, so the first cell's would leak into the other cells.
    """
    given = dump({"world": as_table(scenario.world), "methods": scenario.methods}, context.catalog)
    keys = [
        key
        for key, values in scenario.vary.items()
        if key != "world" and any(isinstance(each, Mapping | Parameters) for each in values)
    ]
    keys += {name.partition(".")[0] for table in scenario.vary.get("world", ()) for name in table}
    if "kind" in keys:
        return first | {"world": given["world"]}
    for key in keys:
        first = _restored(first, given, path_of(key, scenario.methods))
    return first


def _restored(filled: Any, given: Any, path: list[str]) -> Any:
    if not path or not isinstance(filled, Mapping):
        return given
    own = given.get(path[0]) if isinstance(given, Mapping) else None
    table = {**filled, path[0]: _restored(filled.get(path[0]), own, path[1:])}
    return {key: value for key, value in table.items() if value is not None}


def _cell(scenario: Scenario, index: int, settings: dict[str, Any], context: Context) -> Cell:
    world_spec, specs = scenario.world, scenario.methods
    for key, value in sorted(settings.items(), key=lambda pair: pair[0] != "world"):
        world_spec, specs = with_setting(world_spec, specs, key, value)
    world = build("world", world_spec, context, "world")
    task = make_task(world.task, scenario.alpha, scenario.target)
    for name in specs.keys() & Scenario.model_fields.keys() - {"target"}:
        raise InputError(f"methods.{name}: this key belongs at the top, above the first [table].")
    if "" in specs:
        raise InputError("methods: a label cannot be empty.")
    methods = {
        name: build(task.role, spec, context, f"methods.{name}", kind=name)
        for name, spec in specs.items()
    }
    return Cell(index, task, scenario.seed, world, methods)
