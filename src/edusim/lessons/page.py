"""The page of a lesson: one offline file with no script."""

import math

import numpy as np
import pandas as pd

from edusim.core.mcse import ROUNDING
from edusim.core.phrases import number, with_error
from edusim.lessons.class_plots import CAPTIONS, plot_class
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
"""Numbers are rounded to a scale of this many SDs, or this many times their size."""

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
        "class": _class_pictures("The class", run, lesson, lesson.views),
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
        meanings={name: run.task.measure(name).meaning for name in run.headline},
    )


def _class_pictures(
    title: str, run: RunRecord, lesson: LessonText, views: tuple[View, ...]
) -> list[Picture]:
    """One picture with all the views, or none if there are none."""
    if not views:
        return []
    sentences = [CAPTIONS[view] for view in views]
    if set(views) != {"trends"}:
        sentences.insert(0, "Each point is a student.")
    figure = plot_class(run.manifest.exhibits["class"], lesson.groups, views)
    return [Picture(title, figure, " ".join(sentences))]


def _measures_by_cell(run: RunRecord) -> list[TitledTable]:
    """The headline measures, without the columns that would say nothing."""
    table = side_by_side(run.measured, run.headline)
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
        return _measure_text(run, holder, factor, unit)
    value = factor * run.manifest.exhibits["class"][holder.name]
    if holder.name == "p":
        return f"{value:.2g}" if value >= _SMALLEST_P else f"below {_SMALLEST_P}"
    return number(value, _SPAN * max(abs(value), 1)) + unit


def _measure_text(run: RunRecord, holder: Placeholder, factor: int, unit: str) -> str:
    """A measure with its MCSE. Where a method has several estimands, it is of the first."""
    rows = run.measured[run.measured.index == holder.cell]
    rows = rows[(rows["method"] == holder.owner) & (rows["measure"] == holder.name)]
    if rows.empty:
        return "–"
    first = rows.iloc[0]
    value = factor * first["value"]
    mcse = factor * first["mcse"]
    if math.isnan(value) or math.isnan(mcse):
        return "–"
    figure, error = with_error(value, mcse, 0 if mcse > ROUNDING else 1).split(" ± ")
    text = f"{figure}{unit} (± {error})".replace("-", "−")
    return f"{text} for {first['estimand']}" if len(rows) > 1 else text


def _potential_outcomes(students: pd.DataFrame, lesson: LessonText) -> list[TitledTable]:
    """For each group, what was seen of a few students, beside both their possible scores."""
    scale = _SPAN * students["untreated"].std()
    titles = {"score": "seen", "untreated": "without", "treated": "with"}
    tables = []
    for name, group in zip(lesson.groups, (1, 0), strict=True):
        scores = students.loc[students["group"] == group, list(titles)].rename(columns=titles)
        rows = scores.head(_STUDENTS_LISTED).rename(index=lambda place: f"no. {place + 1}")
        rows.loc["mean of all"] = scores.mean()
        texts = rows.map(lambda value: "unknown" if np.isnan(value) else number(value, scale))
        tables.append((name, texts.reset_index(names="student")))
    return tables
