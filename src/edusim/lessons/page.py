"""The page of a lesson: one offline file with no script."""

from typing import Any

import numpy as np
import pandas as pd

from edusim.lessons import plots
from edusim.lessons.lesson import Lesson, Placeholder
from edusim.reports.numbers import number
from edusim.reports.page import render
from edusim.reports.style import to_svg
from edusim.reports.text import side_by_side
from edusim.study.record import RunRecord
from edusim.study.scenario import settings_text

_ROWS = 4
"""Students of each group in the table of potential outcomes."""


def lesson_page(run: RunRecord, lesson: Lesson) -> str:
    shown = run.manifest.exhibits["class"]
    students = pd.DataFrame(shown["students"], dtype=float)
    answers = run.answers(run.ledger.cells()[0])
    errors = {
        label: np.concatenate(
            [a.column("estimate") - a.column("truth") for a in answers if a.method == label]
        )
        for label in run.scenario.methods
    }
    figures = {
        "class": plots.plot_class(students, shown["names"], lesson.groups),
        "diagram": plots.plot_diagram(lesson),
        "answers": plots.plot_answers(errors),
    }
    measures = side_by_side(run.measured, run.headline)
    if measures.groupby("method")["estimand"].nunique().max() < 2:
        measures = measures.drop(columns="estimand")
    if not measures["failed"].any():
        measures = measures.drop(columns=["used", "failed"])
    return render(
        "lessons/page.html",
        run=run,
        lesson=lesson.filled(lambda holder: _value(run, holder)),
        replicate=shown["replicate"],
        figures={name: to_svg(figure) for name, figure in figures.items()},
        outcomes=_potential_outcomes(students, lesson),
        measures=[
            (settings_text(run.settings_of(cell)), part) for cell, part in measures.groupby(level=0)
        ],
        meanings={name: run.task.measure(name).meaning for name in run.headline},
    )


def _value(run: RunRecord, holder: Placeholder) -> str:
    times, sign = (100, "%") if holder.percent else (1, "")
    if holder.owner == "world":
        given = run.manifest.exhibits["world"][f"{holder.name}@{holder.cell}"]
        return given if isinstance(given, str) else f"{times * given:g}{sign}"
    if holder.owner == "class":
        value = times * run.manifest.exhibits["class"][holder.name]
        if holder.name == "p":
            return f"{value:.2g}" if value >= 0.001 else "below 0.001"
        return number(value, max(abs(value), 1) * 3) + sign
    rows = run.measured[run.measured.index == holder.cell]
    rows = rows[(rows["method"] == holder.owner) & (rows["measure"] == holder.name)]
    value, mcse = times * rows[["value", "mcse"]].to_numpy()[0] if len(rows) else (np.nan, np.nan)
    if np.isnan(value + mcse):
        return "–"
    decimals = int(np.clip(-np.floor(np.log10(mcse)), 0, 4)) if mcse > 1e-9 else 1
    text = f"{value:z.{decimals}f}{sign} (± {mcse:.{decimals}f})".replace("-", "−")
    return text + f" for {rows['estimand'].iloc[0]}" * (len(rows) > 1)


def _potential_outcomes(students: pd.DataFrame, lesson: Lesson) -> list[tuple[str, pd.DataFrame]]:
    scale, tables = 3 * students["untreated"].std(), []
    for name, group in zip(lesson.groups, (1, 0), strict=True):
        own = students[students["group"] == group]
        rows: Any = own[["score", "untreated", "treated"]]
        rows = pd.concat([rows.head(_ROWS), rows.mean().to_frame("mean of all").T])
        texts = rows.map(lambda value: "left" if np.isnan(value) else number(value, scale))
        labels = [each if isinstance(each, str) else f"no. {each + 1}" for each in rows.index]
        texts.columns = ["seen", "without", "with"]
        tables.append((name, texts.assign(student=labels)[["student", *texts]]))
    return tables
