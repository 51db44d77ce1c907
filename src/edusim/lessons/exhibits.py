"""What a report shows of single draws. It is kept as plain numbers, as a folder holds no code."""

from contextlib import suppress
from typing import Any

import numpy as np

from edusim.core.errors import InputError, describe, unknown
from edusim.core.streams import method_stream, world_stream
from edusim.core.threads import single_threaded
from edusim.effects.estimate import Estimate, named_estimates
from edusim.lessons.lesson import Lesson, Placeholder
from edusim.study.plan import Cell, Plan
from edusim.study.plug_ins import WORLD, method_title, plug_in_call, world_title
from edusim.study.remote import holds_data

_MOST_METHODS, _MOST_STUDENTS, _MOST_TRIES, _FEW = 8, 400, 500, 15
_OF_THE_CLASS = ("estimate", "p", "truth")


def exhibits(plan: Plan) -> dict[str, dict[str, Any]]:
    """A lesson's class, or for each method what its task shows of the first replicate."""
    cell, found = plan.cells[0], {}
    if lesson := plan.scenario.lesson:
        with single_threaded():
            return {"class": _lesson_class(cell, lesson), "world": _parameters(plan, lesson)}
    for label, method in list(cell.methods.items())[:_MOST_METHODS]:
        # A method that fails here fails in the run too, where it is counted and shown.
        title = method_title(label, method) or world_title(cell.world)
        with (
            suppress(Exception, SystemExit),
            single_threaded(),
            plug_in_call(title, cell.seed, 0, label),
        ):
            streams = world_stream(cell.seed, 0), method_stream(cell.seed, 0, label)
            if shown := cell.task.exhibit(cell.world, method, streams):
                found[label] = {name: np.round(each, 3).tolist() for name, each in shown.items()}
    return found


def _parameters(plan: Plan, lesson: Lesson) -> dict[str, Any]:
    """The world's values that a lesson quotes. This checks every placeholder before the run."""
    found, first = {}, plan.cells[0]

    def check(holder: Placeholder) -> str:
        if not 0 <= holder.cell < len(plan.cells):
            raise InputError(f"the last cell is @{len(plan.cells)}. Was a varied key pinned?")
        if holder.owner == "world":
            value: Any = plan.cells[holder.cell].world
            for key in holder.name.split("."):
                value = getattr(value, key, None)
            if not isinstance(value, int | float | str):
                raise InputError("the world has no such parameter.")
            found[f"{holder.name}@{holder.cell}"] = value
        elif holder.owner == "class" and holder.cell:
            raise InputError("the class that is shown is always of the first cell.")
        elif holder.owner not in ("class", *first.methods):
            raise InputError(unknown("method", holder.owner, first.methods))
        elif holder.name not in (
            names := _OF_THE_CLASS if holder.owner == "class" else first.task.meanings
        ):
            raise InputError(unknown("measure", holder.name, names))
        return ""

    lesson.filled(check)
    return found


def _lesson_class(cell: Cell, lesson: Lesson) -> dict[str, Any]:
    if cell.world.task != "effect" or holds_data(cell.world):
        raise InputError(
            "lesson: its page shows a class, so it needs a simulated world of effects."
        )
    if lesson.trap not in cell.methods:
        raise InputError(f"lesson.trap: {unknown('method', lesson.trap, cell.methods)}")
    replicate, (cohort, truth), estimate, true_value = _class_to_show(cell, lesson)
    value, *_, p = estimate.inference(cohort.alpha)
    columns, name = cohort.columns(), estimate.outcome or cohort.outcome_name
    across = lesson.across or next(iter(columns))
    for column in {across, "received" if lesson.by_uptake else "treated"} - columns.keys():
        raise InputError(f"lesson: {unknown('column', column, columns)}")
    untreated, treated = truth.outcomes.get(
        estimate.outcome or "", (truth.untreated, truth.treated)
    )
    group = columns["received" if lesson.by_uptake else "treated"]
    rows = (
        np.arange(len(cohort))
        if estimate.experiment is None
        else np.flatnonzero(cohort.experiment == estimate.experiment)
    )
    shown = {
        "across": columns[across],
        "group": group,
        "score": columns[name],
        "untreated": untreated,
        "treated": treated,
    }
    rows = rows[:: 1 + (len(rows) - 1) // _MOST_STUDENTS]
    return {
        "students": {
            key: [None if np.isnan(v) else v for v in np.round(each[rows] * 1.0, 3).tolist()]
            for key, each in shown.items()
        },
        "names": [across, name],
        "replicate": replicate,
        "estimate": value,
        "p": p,
        "truth": true_value,
    }


def _class_to_show(cell: Cell, lesson: Lesson) -> tuple[int, Any, Estimate, float]:
    """The first significant one if the lesson asks, or else that with the median error of a few."""
    trap = cell.methods[lesson.trap]
    found, why = [], "its p-value was never below alpha"
    for replicate in range(_MOST_TRIES):
        try:
            with plug_in_call(world_title(cell.world), cell.seed, replicate, WORLD):
                draw = cell.task.draw(cell.world, world_stream(cell.seed, replicate))
            cohort, truth = draw
            rng = method_stream(cell.seed, replicate, lesson.trap)
            with plug_in_call(method_title(lesson.trap, trap), cell.seed, replicate, lesson.trap):
                _, estimate = next(named_estimates(trap(cohort.copy(), rng)))
            target = "contrast" if truth.dosed else cell.task.target or estimate.target
            if estimate.inference(cohort.alpha)[-1] < cohort.alpha or not lesson.significant:
                found.append((replicate, draw, estimate, truth.effect(cohort, estimate, target)))
        except Exception as error:
            why = describe(error)
        if len(found) == (1 if lesson.significant else _FEW):
            return sorted(found, key=lambda each: each[2].value - each[3])[len(found) // 2]
    raise InputError(f"lesson.trap: no class can be shown, because {why}")
