"""What a report shows of single draws. It is kept as plain numbers, as a folder holds no code."""

from typing import Any

import numpy as np

from edusim.core.errors import InputError, describe, unknown
from edusim.core.keys import value_at
from edusim.core.lending import lend
from edusim.core.streams import method_stream, world_stream
from edusim.effects.estimands import estimand_of
from edusim.effects.estimate import Estimate, named_estimates
from edusim.lessons.lesson import Lesson, Placeholder
from edusim.study.plan import Cell, Plan
from edusim.study.plug_ins import WORLD, method_title, plug_in_call, world_title
from edusim.study.remote import holds_data

_MOST_METHODS, _MOST_STUDENTS, _MOST_TRIES, _FEW = 8, 400, 500, 15
_OF_THE_CLASS = ("estimate", "p", "truth")


def exhibits(plan: Plan, lesson: Lesson) -> dict[str, dict[str, Any]]:
    """A lesson's class, and the world's values that it quotes."""
    return {"class": _lesson_class(plan.cells[0], lesson), "world": _parameters(plan, lesson)}


def _parameters(plan: Plan, lesson: Lesson) -> dict[str, Any]:
    """The world's values that a lesson quotes. This checks every placeholder before the run."""
    found, first = {}, plan.cells[0]

    def check(holder: Placeholder) -> str:
        if not 0 <= holder.cell < len(plan.cells):
            raise InputError(f"the last cell is @{len(plan.cells)}. Was a varied key pinned?")
        if holder.owner == "world":
            value = value_at(plan.cells[holder.cell].world, holder.name.split("."))
            if not isinstance(value, int | float | str):
                raise InputError("the world has no such parameter.")
            found[f"{holder.name}@{holder.cell}"] = value
        elif holder.owner == "class" and holder.cell:
            raise InputError("the class that is shown is always of the first cell.")
        elif holder.owner not in ("class", *first.methods):
            raise InputError(unknown("method", holder.owner, first.methods))
        elif holder.name not in (
            names := _OF_THE_CLASS if holder.owner == "class" else first.task.all_measures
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
                _, estimate = next(named_estimates(trap(lend(cohort), rng)))
            estimand = estimand_of(estimate, truth, cell.task.target)
            if estimate.inference(cohort.alpha)[-1] < cohort.alpha or not lesson.significant:
                found.append(
                    (replicate, draw, estimate, estimand.true_value(cohort, truth, estimate))
                )
        except Exception as error:
            why = describe(error)
        if len(found) == (1 if lesson.significant else _FEW):
            return sorted(found, key=lambda each: each[2].value - each[3])[len(found) // 2]
    raise InputError(f"lesson.trap: no class can be shown, because {why}")
