"""What a result folder says of its run besides the scenario and the rows, single draws included."""

import math
import platform
from contextlib import suppress
from importlib.metadata import version
from numbers import Real
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from pydantic import Field

from edusim.core.components import Diagram, Overview, Parameters, World, is_plug_in
from edusim.core.errors import ContractError
from edusim.core.measure import Measure
from edusim.core.names import BUILT_IN, VERSION
from edusim.core.streams import method_stream, world_stream
from edusim.core.task import Task
from edusim.core.threads import single_threaded
from edusim.study.plan import Plan
from edusim.study.running.plug_ins import method_title, plug_in_call, world_title
from edusim.study.scenario import Exhibits, Scenario

OwnValues = dict[str, list[list[Any]]]
"""By table, the records of the user's own measures. Each starts with its cell."""
FORMAT = 3
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "joblib", "pyarrow")


def current_versions() -> dict[str, str]:
    """Of edusim, Python and the libraries."""
    own = {"edusim": VERSION, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


class Manifest(Parameters):
    """A folder opens without its plug-ins, so a user's own task and measures are described here."""

    format: int = FORMAT
    task: str
    versions: dict[str, str] = Field(default_factory=current_versions)
    fingerprint: dict[str, str]
    recipes: list[dict[str, str]] = Field(default_factory=list)
    """By which a later run knows the rows that it can reuse. Formats 1 and 2 have none."""
    notes: list[str]
    exhibits: Exhibits = Field(default_factory=dict)
    diagram: Diagram | None = None
    overview: Overview | None = None
    """Of the first cell whose world has one."""
    units: list[str] = Field(default_factory=list)
    """Of each cell's scores. Folders of format 1 have none, and no `truth_errors`."""
    truth_errors: list[float] = Field(default_factory=list)
    own_task: dict[str, Any] | None = None
    own_measures: list[dict[str, Any]] = Field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan, exhibits: Exhibits) -> Self:
        """For a run that is about to start."""
        task = plan.task
        own_task = None
        if is_plug_in(task):
            own_task = {
                "columns": task.columns,
                "measures": [_described(each, task.alpha) for each in task.measures],
                "headline": task.headline,
                "ranked_on": task.ranked_on,
            }
        return cls(
            task=plan.task_name,
            fingerprint=plan.fingerprint,
            recipes=plan.recipes,
            notes=list(dict.fromkeys(note for cell in plan.cells for note in cell.world.notes())),
            exhibits=exhibits,
            diagram=plan.cells[0].world.diagram(),
            overview=next(filter(None, (cell.world.overview() for cell in plan.cells)), None),
            units=[str(cell.world.score_unit()) for cell in plan.cells],
            truth_errors=[_truth_error(cell.world) for cell in plan.cells],
            own_task=own_task,
            own_measures=[_described(each, task.alpha) for each in task.added],
        )

    def saved_task(self, scenario: Scenario, stored: list[str] | None = None) -> Task:
        """The run's task, as far as it can be had from its `stored` columns, and no user's code."""
        if self.own_task:
            measures = [Measure(compute=None, **each) for each in self.own_task["measures"]]
            traits = self.own_task | {"measures": measures, "score": lambda *_: []}
            kind = type(self.task, (Task,), {"__module__": "saved", **traits})
        else:
            kind = resolve_name(BUILT_IN["task"][self.task])
            if stored and (lacking := set(kind.later_columns) - set(stored)):
                kind = _without(kind, lacking)
        added = [Measure(compute=None, **each) for each in self.own_measures]
        return kind(alpha=scenario.alpha, target=scenario.target, added=added)


def _without(task: type[Task], lacking: set[str]) -> type[Task]:
    """A task as it was before it had some columns, and the measures of the same names."""
    traits = {
        "__module__": task.__module__,
        "columns": tuple(name for name in task.columns if name not in lacking),
        "measures": [each for each in task.measures if each.name not in lacking],
    }
    return type(task.__name__, (task,), traits)


def _truth_error(world: World) -> float:
    error = world.truth_error()
    if not (isinstance(error, Real) and 0 <= float(error) < math.inf):
        raise ContractError(f"a world's truth_error must be a number from 0 up, not {error!r}.")
    return float(error)


def _described(measure: Measure, alpha: float) -> dict[str, Any]:
    plain = {key: value for key, value in vars(measure).items() if key != "compute"}
    return plain | {"ideal": measure.ideal_at(alpha)}


_MOST_METHODS = 8


@single_threaded()
def exhibits(plan: Plan) -> Exhibits:
    """A lesson's own, or else for each method what its task shows of the first replicate."""
    if plan.scenario.lesson:
        return plan.scenario.lesson.exhibits(plan)
    cell = plan.cells[0]
    found = {}
    for label, method in list(cell.methods.items())[:_MOST_METHODS]:
        title = method_title(label, method) or world_title(cell.world)
        streams = world_stream(cell.seed, 0), method_stream(cell.seed, 0, label)
        # A method that fails here fails in the run too, where it is counted and shown.
        with suppress(Exception, SystemExit), plug_in_call(title, cell.seed, 0, label):
            if arrays := cell.task.exhibit(cell.world, method, streams):
                found[label] = {
                    name: np.asarray(each).round(3).tolist() for name, each in arrays.items()
                }
    return found
