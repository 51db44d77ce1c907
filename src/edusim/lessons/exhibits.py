"""What a lesson shows of single draws. It is kept as plain numbers, as a folder holds no code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from edusim.core.arrays import Columns, Floats, lend
from edusim.core.components import Settings
from edusim.core.errors import InputError, describe, require_known, unknown
from edusim.core.specs import value_at
from edusim.core.streams import method_stream, world_stream
from edusim.effects.cohort import Cohort
from edusim.effects.estimands import estimand_of
from edusim.effects.estimate import Estimate, Inference, listed
from edusim.effects.estimators.added_value import AddedValue
from edusim.effects.estimators.base import Adjusted
from edusim.effects.estimators.unadjusted import Gain
from edusim.effects.truth import Truth
from edusim.lessons.text import OF_CLASS, OF_WORLD, LessonText, Placeholder, View
from edusim.study.plan import Cell, Plan
from edusim.study.running.plug_ins import WORLD, method_title, plug_in_call, world_title
from edusim.study.running.remote import holds_data
from edusim.study.scenario import Exhibits

_MOST_STUDENTS = 1000
_MOST_TRIES = 500
_CANDIDATES = 15
"""The class that is shown has the median error among this many."""
_DECIMALS = 3
_FIGURES_OF_THE_CLASS = ("estimate", "p", "truth")

Names = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class _DrawnClass:
    """One replicate's class, with the answer that the trap gave for it."""

    replicate: int
    cohort: Cohort
    truth: Truth
    estimate: Estimate
    inference: Inference
    true_value: float


def exhibits(plan: Plan, lesson: LessonText) -> Exhibits:
    """A lesson's class, and the world's values that it quotes."""
    return {
        "class": _class_exhibit(plan.cells[0], lesson),
        "world": _quoted_parameters(plan, lesson),
    }


def _quoted_parameters(plan: Plan, lesson: LessonText) -> Settings:
    """The world's values that a lesson quotes. This checks every placeholder before the run."""
    quoted: Settings = {}

    def check(holder: Placeholder) -> str:
        if not 0 <= holder.cell < len(plan.cells):
            raise InputError(f"the last cell is @{len(plan.cells)}. Was a varied key pinned?")
        if holder.owner == OF_WORLD:
            quoted[holder.key] = _parameter(plan.cells[holder.cell], holder.name)
        else:
            _require_figure(plan.cells[0], holder)
        return ""

    lesson.with_values(check)
    return quoted


def _parameter(cell: Cell, key: str) -> float | str:
    value = value_at(cell.world, key.split("."))
    if not isinstance(value, int | float | str):
        raise InputError("the world has no such parameter.")
    return value


def _require_figure(cell: Cell, holder: Placeholder) -> None:
    """Refuse a placeholder for a figure that the run will not give."""
    if holder.owner != OF_CLASS:
        require_known("method", [holder.owner], cell.methods)
        require_known("measure", [holder.name], cell.task.all_measures)
    elif holder.cell:
        raise InputError("the class that is shown is always of the first cell.")
    else:
        require_known("measure", [holder.name], _FIGURES_OF_THE_CLASS)


def _class_exhibit(cell: Cell, lesson: LessonText) -> dict[str, object]:
    if cell.world.task != "effect" or holds_data(cell.world):
        raise InputError(
            "lesson: its page shows a class, so it needs a simulated world of effects."
        )
    if lesson.trap not in cell.methods:
        raise InputError(f"lesson.trap: {unknown('method', lesson.trap, cell.methods)}")
    drawn = _class_to_show(cell, lesson)
    columns = drawn.cohort.columns()
    across = lesson.across or next(iter(columns))
    group = "received" if lesson.by_uptake else "treated"
    outcome = drawn.estimate.outcome or drawn.cohort.outcome_name
    if strangers := [name for name in (across, group, *lesson.waves) if name not in columns]:
        raise InputError(f"lesson: {unknown('column', strangers[0], columns)}")
    untreated, treated = drawn.truth.potential(drawn.estimate.outcome)
    trap = cell.methods[lesson.trap]
    inputs = (isinstance(trap, Adjusted) and trap.covariates) or drawn.cohort.prior_names
    shown = {
        "across": columns[across],
        "group": columns[group],
        "score": columns[outcome],
        "predicted": _predicted(columns, inputs, outcome, isinstance(trap, AddedValue)),
        "untreated": untreated,
        "treated": treated,
    }
    students = _students_to_show(drawn)
    exhibit: dict[str, object] = {
        "students": {name: _plain_numbers(values[students]) for name, values in shown.items()},
        "names": [across, outcome],
        "view": _view_of(trap) if inputs and not lesson.across else "means",
        "replicate": drawn.replicate,
        "estimate": drawn.inference.value,
        "p": drawn.inference.p,
        "truth": drawn.true_value,
    }
    if "trends" in (*lesson.views, *lesson.later_views):
        exhibit["trends"] = _trends(
            columns, lesson.waves or drawn.cohort.prior_names, group, outcome
        )
    return exhibit


def _view_of(trap: object) -> View:
    """The view that shows the comparison which a method makes."""
    if isinstance(trap, Adjusted):
        return "predicted"
    return "gains" if isinstance(trap, Gain) else "means"


def _predicted(columns: Columns, inputs: Names, outcome: str, ignores_groups: bool) -> Floats:
    """Each student's score as some `inputs` predict it, without the treatment's own part.

    The groups' mean gaps to it differ by ANCOVA's answer or, if it `ignores_groups`, by Added
    Value's.
    """
    score = columns[outcome]
    group = columns["treated"] * (not ignores_groups)
    terms = np.column_stack([group, np.ones(len(score)), *(columns[name] for name in inputs)])
    known = np.isfinite(terms.sum(axis=1) + score)
    slopes = np.linalg.lstsq(terms[known], score[known])[0]
    return terms[:, 1:] @ slopes[1:]


def _trends(columns: Columns, waves: Names, group: str, outcome: str) -> dict[str, object]:
    """The mean of the treated, and then of the control, at each wave and at the outcome."""
    if not waves:
        raise InputError("lesson: the view 'trends' needs a world with earlier scores.")
    tests = [*waves, outcome]
    scores = np.column_stack([columns[name] for name in tests])
    means = [np.nanmean(scores[columns[group] == each], axis=0) for each in (1, 0)]
    return {"tests": tests, "means": [_plain_numbers(each) for each in means]}


def _students_to_show(drawn: _DrawnClass) -> list[int]:
    """The students whom the estimate is about, thinned out evenly if they are many."""
    students = np.arange(len(drawn.cohort))
    if drawn.estimate.experiment is not None:
        students = np.flatnonzero(drawn.cohort.experiment == drawn.estimate.experiment)
    stride = 1 + (len(students) - 1) // _MOST_STUDENTS
    return list(students[::stride])


def _plain_numbers(values: ArrayLike) -> list[float | None]:
    """Numbers for JSON, which has no NaN."""
    rounded = np.asarray(values, float).round(_DECIMALS)
    return [None if np.isnan(value) else value for value in rounded.tolist()]


def _class_to_show(cell: Cell, lesson: LessonText) -> _DrawnClass:
    """The first significant one if the lesson asks, or else that with the median error of a few."""
    wanted = 1 if lesson.significant else _CANDIDATES
    candidates = []
    why_none = "its p-value was never below alpha"
    for replicate in range(_MOST_TRIES):
        try:
            drawn = _draw_class(cell, lesson.trap, replicate)
        except Exception as error:  # the run counts and shows this replicate's failure
            why_none = describe(error)
            continue
        if drawn.inference.p < drawn.cohort.alpha or not lesson.significant:
            candidates.append(drawn)
        if len(candidates) == wanted:
            candidates.sort(key=lambda each: each.estimate.value - each.true_value)
            return candidates[wanted // 2]
    raise InputError(f"lesson.trap: no class can be shown, because {why_none}")


def _draw_class(cell: Cell, label: str, replicate: int) -> _DrawnClass:
    """Do one replicate of one method as the run will, but keep its students."""
    with plug_in_call(world_title(cell.world), cell.seed, replicate, WORLD):
        cohort, truth = cell.task.draw(cell.world, world_stream(cell.seed, replicate))
    method = cell.methods[label]
    rng = method_stream(cell.seed, replicate, label)
    with plug_in_call(method_title(label, method), cell.seed, replicate, label):
        estimate = listed(method(lend(cohort), rng))[0]
    estimand = estimand_of(estimate, truth, method.given_target() or cell.task.target)
    return _DrawnClass(
        replicate=replicate,
        cohort=cohort,
        truth=truth,
        estimate=estimate,
        inference=estimate.inference(cohort.alpha),
        true_value=estimand.true_value(cohort, truth, estimate),
    )
