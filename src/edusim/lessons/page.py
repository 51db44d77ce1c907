"""The page of a lesson: one offline file with no script."""

import math
from typing import Any

import numpy as np
import pandas as pd

from edusim.core.phrases import number, with_error
from edusim.lessons.class_plots import CAPTIONS, class_figure, plot_class, state_answer
from edusim.lessons.run_plots import comparison_picture
from edusim.lessons.text import OF_CLASS, OF_WORLD, LessonText, Placeholder, View
from edusim.reports.diagram import plot_diagram
from edusim.reports.page import Picture, render
from edusim.reports.text import side_by_side
from edusim.study.record import RunRecord

_STUDENTS_LISTED = 4
"""How many of each group are in the table of potential outcomes."""
_SMALLEST_P = 0.001
_SPAN = 3
"""Scores are rounded to a scale of this many SDs."""

TitledTable = tuple[str, pd.DataFrame]


def lesson_page(run: RunRecord, lesson: LessonText) -> str:
    """The HTML of a lesson, with a run's figures in its texts."""
    shown = run.manifest.exhibits["class"]
    students = pd.DataFrame(shown["students"], dtype=float)
    diagram = lesson.own_diagram() or run.manifest.diagram
    assert diagram, "a lesson without one is refused before it runs"
    dashes = "Nobody recorded what is in a dashed box." if diagram.hidden else ""
    compare = lesson.compare or ("alarms" if lesson.significant else "errors")
    pictures = {
        "class": [first_picture(run, lesson)],
        "diagram": [Picture("What causes what", plot_diagram(diagram), dashes)],
        "later": _class_pictures("A second look", run, lesson, lesson.later_views),
        "methods": [comparison_picture(run, compare)],
    }
    return render(
        "lessons/page.html",
        run=run,
        lesson=lesson.with_values(lambda holder: _value_text(run, holder)),
        replicate=shown["replicate"],
        pictures=pictures,
        outcomes=_potential_outcomes(students, lesson),
        measures=_measures_by_cell(run),
        meanings={run.heading(name): run.task.measure(name).meaning for name in run.headline},
    )


def first_picture(run: RunRecord, lesson: LessonText) -> Picture:
    """The class as the story tells of it. It always bears the trap's answer."""
    shown = run.manifest.exhibits["class"]
    views = lesson.views or (shown.get("view", "means"),)  # older folders store no view
    (picture,) = _class_pictures("The class", run, lesson, views)
    state_answer(picture.figure, shown["estimate"])
    return picture


def _class_pictures(
    title: str, run: RunRecord, lesson: LessonText, views: tuple[View, ...]
) -> list[Picture]:
    """One picture with all the views, or none if there are none."""
    if not views:
        return []
    sentences = [CAPTIONS[view] for view in views]
    if set(views) != {"trends"}:
        sentences.insert(0, "Each point is a student whose score was seen.")
    figure = plot_class(run.manifest.exhibits["class"], lesson.groups, views)
    return [Picture(title, figure, " ".join(sentences))]


def _measures_by_cell(run: RunRecord) -> list[TitledTable]:
    """The headline measures, without the columns that would say nothing."""
    table = side_by_side(run.measured, run.headline)
    for name in run.headline:
        rows = run.measured[run.measured["measure"] == name]
        is_share = run.task.measure(name).is_share
        table[name] = [_with_its_error(row, is_share) for row in rows.itertuples()]
    if table.groupby("method")["estimand"].nunique().max() < 2:
        table = table.drop(columns="estimand")
    if not table["failed"].any():
        table = table.drop(columns=["used", "failed"])
    return [
        (run.scenario.in_words(run.settings_of(cell)), run.labelled(rows))
        for cell, rows in table.groupby(level=0)
    ]


def _value_text(run: RunRecord, holder: Placeholder) -> str:
    """What takes a placeholder's place."""
    factor = 100 if holder.percent else 1
    unit = "%" if holder.percent else ""
    if holder.owner == OF_WORLD:
        given = run.manifest.exhibits["world"][holder.key]
        return given if isinstance(given, str) else f"{factor * given:g}{unit}"
    if holder.owner != OF_CLASS:
        return _measure_text(run, holder)
    value = factor * run.manifest.exhibits["class"][holder.name]
    if holder.name == "p":
        return f"{value:.2g}" if value >= _SMALLEST_P else f"below {_SMALLEST_P}"
    return class_figure(value) + unit


def _measure_text(run: RunRecord, holder: Placeholder) -> str:
    """A measure with its MCSE. Where a method has several estimands, it is of the first."""
    rows = run.measured[run.measured.index == holder.cell]
    rows = rows[(rows["method"] == holder.owner) & (rows["measure"] == holder.name)]
    if rows.empty:
        return "–"
    first = next(rows.itertuples())
    text = _with_its_error(first, holder.percent)
    return f"{text} for {first.estimand}" if len(rows) > 1 else text


def _with_its_error(row: Any, as_percent: bool) -> str:
    """A measure of all classes, as both the texts and the table give it."""
    if math.isnan(row.value):
        return "–"
    factor = 100 if as_percent else 1
    figure, error = with_error(factor * row.value, factor * row.mcse, 1).split(" ± ")
    return f"{figure}{'%' * as_percent} (±\N{NO-BREAK SPACE}{error})".replace("-", "−")


def _potential_outcomes(students: pd.DataFrame, lesson: LessonText) -> list[TitledTable]:
    """For each group, what was seen of a few students, beside both their possible scores."""
    scale = _SPAN * students["untreated"].std()
    titles = {"score": "seen", "untreated": "without", "treated": "with"}
    tables = []
    for name, group in zip(lesson.groups, (1, 0), strict=True):
        scores = students.loc[students["group"] == group, list(titles)].rename(columns=titles)
        rows = scores.head(_STUDENTS_LISTED).rename(index=lambda place: f"no. {place + 1}")
        means = {"mean of all": scores.mean(skipna=False)}
        if scores["seen"].isna().any():
            means["mean of those seen"] = scores.dropna(subset="seen").mean()
        # With a further decimal, the means' differences agree with those in the texts.
        texts = pd.concat([_scores(rows, scale), _scores(pd.DataFrame(means).T, scale / 10)])
        tables.append((name, texts.reset_index(names="student")))
    return tables


def _scores(table: pd.DataFrame, scale: float) -> pd.DataFrame:
    return table.map(lambda value: "unknown" if np.isnan(value) else number(value, scale))
