"""A scenario made ready to run: every cell's world and methods, built and checked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Parameters, Settings, Spec, World, as_table
from edusim.core.errors import InputError, unknown
from edusim.core.measure import Measure, Rows
from edusim.core.specs import Context, build, value_at, with_value
from edusim.core.task import Method, Task
from edusim.study.dumping import Dumper, Fingerprint, Recipes, fingerprint
from edusim.study.scenario import Scenario, path_of, with_setting


@dataclass(frozen=True, kw_only=True)
class Cell:
    """All that a worker needs."""

    index: int
    task: Task
    seed: int
    world: World
    methods: dict[str, Method]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The cells of a study, and what a result folder records of them."""

    scenario: Scenario
    """Plain data, with every default filled in."""
    task_name: str
    cells: list[Cell]
    fingerprint: Fingerprint
    recipes: list[dict[str, str]]
    """For each cell, by method, a digest of all that decides its rows."""
    objects: list[object]
    """The code and data that the scenario only refers to."""

    @property
    def task(self) -> Task:
        """The task that all cells share."""
        return self.cells[0].task


def stored_columns(columns: Iterable[str]) -> list[str]:
    """The columns of a run's rows, given the task's own."""
    return ["cell", "replicate", "method", "estimand", "unit", *columns, "error"]


def extras_of(names: list[str]) -> list[str]:
    """Among the names of some rows' columns, the extras. They follow all the others."""
    return names[names.index("error") + 1 :]


def make_plan(scenario: Scenario, context: Context, measures: Iterable[str] = ()) -> Plan:
    """Build every cell. `measures` names the user's own, besides those that the scenario names."""
    cells = make_cells(scenario, context, measures)
    task = cells[0].task
    dumper = Dumper(context.catalog)
    specs = [dumper.dump({"world": cell.world, "methods": cell.methods}) for cell in cells]
    vary = Dumper(context.catalog).dump(scenario.vary)
    # The order of cells and methods is the order of stored rows.
    settings = [scenario.seed, scenario.alpha, scenario.target, list(scenario.methods), specs]
    return Plan(
        scenario=scenario.changed(**_common(scenario, specs[0], context), vary=vary),
        task_name=context.catalog.name_for("task", type(task)) or type(task).__name__,
        cells=cells,
        fingerprint=fingerprint(settings, dumper.objects, context.catalog.digests),
        recipes=_recipes(cells, Recipes(context.catalog)),
        objects=[*dumper.objects, type(task), *(each.compute for each in task.added)],
    )


def _recipes(cells: list[Cell], recipes: Recipes) -> list[dict[str, str]]:
    task = cells[0].task.model_copy(update={"added": ()})  # measures change no row
    shared = recipes.of(cells[0].seed, task, task.columns)
    found = []
    for cell in cells:
        world = recipes.of(shared, cell.world)
        found.append(
            {label: recipes.of(world, label, each) for label, each in cell.methods.items()}
        )
    return found


def make_cells(scenario: Scenario, context: Context, measures: Iterable[str] = ()) -> list[Cell]:
    """The cells alone, for work that is not saved."""
    grid = scenario.grid()
    rows = len(grid) * scenario.replications * len(scenario.methods)
    limits.require_within(rows, limits.RESULT_ROWS, "result rows")
    specs = [_specs_at(scenario, settings) for settings in grid]
    worlds = [build("world", each["world"], context, "world") for each in specs]
    if len({world.task for world in worlds}) > 1:
        raise InputError("vary.world: these worlds have different tasks, and need a study each.")
    task = _task(worlds[0], scenario, context, measures)
    cells = [
        Cell(
            index=index,
            task=task,
            seed=scenario.seed,
            world=world,
            methods=_methods(task, specs[index]["methods"], context),
        )
        for index, world in enumerate(worlds)
    ]
    for cell in cells:
        task.require_suited(cell.world, cell.methods)
    return cells


def _specs_at(scenario: Scenario, settings: Settings) -> dict[str, Spec]:
    specs = {"world": scenario.world, "methods": scenario.methods}
    for key in sorted(settings, key=lambda each: each != "world"):
        specs = with_setting(specs, key, settings[key])
    return specs


def _task(world: World, scenario: Scenario, context: Context, measures: Iterable[str]) -> Task:
    spec = {"kind": world.task, "alpha": scenario.alpha, "target": scenario.target}
    task: Task = build("task", spec, context)
    if taken := [name for name in task.columns if name in stored_columns(())]:
        raise InputError(f"the task's column '{taken[0]}' has a name that rows use. Rename it.")
    named = {
        "measures": [*(scenario.measures or ()), *measures],
        "precision": list(scenario.precision or ()),
    }
    added = {
        name: _own_measure(name, key, task, context)
        for key, names in named.items()
        for name in names
        if name not in task.all_measures
    }
    return task.model_copy(update={"added": tuple(added.values())})


def _own_measure(name: str, key: str, task: Task, context: Context) -> Measure:
    known = context.catalog.names("measure")
    if name not in known:
        raise InputError(f"{key}: {unknown('measure', name, [*task.all_measures, *known])}")
    measure: Measure = context.catalog.find("measure", name)
    extras_read_by(measure, task)  # so that a slip does not show only at the end of a long run
    return measure


def extras_read_by(measure: Measure, task: Task) -> list[str]:
    """Try a measure on made-up rows, and give the columns it reads that are not the task's."""
    made_up: dict[str, Floats] = defaultdict(lambda: np.array([0.25, 0.5, 0.75]))
    with np.errstate(all="ignore"):
        measure.of(Rows(made_up, np.arange(3), task.alpha))
    return [name for name in made_up if name not in task.columns]


def _methods(task: Task, specs: Mapping[str, Spec], context: Context) -> dict[str, Method]:
    # A policy is called "target", so that one cannot be told from a misplaced key.
    bare = {label for label in specs if not value_at(specs, [label, "kind"])}
    if misplaced := sorted(bare & Scenario.model_fields.keys() - {"target"}):
        raise InputError(
            f"methods.{misplaced[0]}: this key belongs at the top, above the first [table]."
        )
    if "" in specs:
        raise InputError("methods: a label cannot be empty.")
    return {
        label: build(task.method_role, spec, context, f"methods.{label}", kind=label)
        for label, spec in specs.items()
    }


def _common(scenario: Scenario, first: dict[str, Spec], context: Context) -> dict[str, Spec]:
    """The first cell's specs, but with the scenario's own values wherever a table is varied.

    A varied table is laid over those, so the first cell's would leak into the other cells.
    """
    own = {"world": as_table(scenario.world), "methods": scenario.methods}
    given = Dumper(context.catalog).dump(own)
    keys = [
        key
        for key, values in scenario.vary.items()
        if key != "world" and any(isinstance(each, Mapping | Parameters) for each in values)
    ]
    keys += [name.partition(".")[0] for table in scenario.vary.get("world", ()) for name in table]
    if "kind" in keys:
        return first | {"world": given["world"]}
    for key in keys:
        path = path_of(key, scenario.methods)
        first = with_value(first, path, value_at(given, path))
    return first
