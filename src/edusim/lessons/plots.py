"""The figures of a lesson. They are narrow, to be read on a phone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from edusim.core.arrays import Floats
from edusim.lessons.lesson import Lesson
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, series_style, short

_WIDTH_INCHES = 4.4
_PLAIN_WORDS = {"prior_1": "an earlier score", "cluster": "section"}
_LINE_STYLES = ("-", "--", ":", "-.")
_BINS = 40
_TAIL = 0.002
"""This share of the errors at each end is left out of the histogram."""
_MIDDLE = 0.5
_STEP_ASIDE = 0.22
_BEND = 0.3


class _Place(NamedTuple):
    """Where a box of the diagram stands."""

    across: float
    """It runs from 0 at the left to 1 at the right."""
    layer: int

    @property
    def point(self) -> tuple[float, float]:
        return self.across, -self.layer


def plot_class(students: pd.DataFrame, names: Sequence[str], groups: Sequence[str]) -> Figure:
    """Plot the `students` of two `groups`, with the `names` of the columns across and up."""
    treated_name, control_name = groups
    across, up = (short(_PLAIN_WORDS.get(name, name.replace("_", " "))) for name in names)
    seen = students.dropna(subset="score")
    with house_style():
        figure, panel = _narrow_figure(height=3.2)
        _draw_group(panel, seen[seen["group"] == 1], treated_name, colour=ORANGE, marker="^")
        _draw_group(panel, seen[seen["group"] == 0], control_name, colour=BLUE, marker="o")
        panel.set(xlabel=across, ylabel=up)
        figure.legend(loc="outside lower center")
    return figure


def _draw_group(panel: Axes, students: pd.DataFrame, name: str, colour: str, marker: str) -> None:
    mean = students["score"].mean()
    panel.plot(
        students["across"],
        students["score"],
        marker,
        color=colour,
        markersize=3.5,
        alpha=0.7,
        label=f"{short(name)}: mean {mean:.3g}",
    )
    panel.axhline(mean, color=colour, linewidth=1)


def plot_diagram(lesson: Lesson) -> Figure:
    """Draw a lesson's causes above their effects."""
    layers = lesson.layers()
    places = _places(layers)
    with house_style():
        figure, panel = _narrow_figure(height=0.2 + 0.8 * len(layers))
        panel.set(xlim=(0, 1), ylim=(0.6 - len(layers), 0.4))
        panel.axis("off")
        boxes = {
            name: _draw_box(panel, name, place, is_hidden=name in lesson.hidden)
            for name, place in places.items()
        }
        for cause, effect in lesson.arrows():
            arrow = {
                "arrowstyle": "-|>",
                "color": "black",
                "connectionstyle": f"arc3,rad={_bend(places[cause], places[effect], layers)}",
                "patchA": boxes[cause],
                "patchB": boxes[effect],
            }
            panel.annotate("", places[effect].point, places[cause].point, arrowprops=arrow)
    return figure


def _places(layers: list[list[str]]) -> dict[str, _Place]:
    places = {}
    for layer, names in enumerate(layers):
        # A lone box between two layers stands a little aside, so that an arrow can pass it.
        is_in_the_way = len(names) == 1 and 0 < layer < len(layers) - 1
        aside = _STEP_ASIDE * (-1) ** layer if is_in_the_way else 0
        for position, name in enumerate(names):
            places[name] = _Place((position + 0.5) / len(names) + aside, layer)
    return places


def _draw_box(panel: Axes, name: str, place: _Place, is_hidden: bool) -> Text:
    frame = {"boxstyle": "round", "fc": "white", "ec": BLUE, "ls": "--" if is_hidden else "-"}
    label = short(name, width=16)
    return panel.text(*place.point, label, ha="center", va="center", fontsize=10, bbox=frame)


def _bend(cause: _Place, effect: _Place, layers: list[list[str]]) -> float:
    """An arrow is straight, unless it must curve around the layers that it passes."""
    passed = layers[cause.layer + 1 : effect.layer]
    if not passed:
        return 0
    middle_is_free = len(passed) == 1 and len(passed[0]) <= 2
    if cause.across == _MIDDLE and middle_is_free:
        return 0
    return _BEND if cause.across < _MIDDLE else -_BEND


def plot_answers(errors: Mapping[str, Floats]) -> Figure:
    """Plot a histogram of each method's errors over all classes."""
    pooled = np.concatenate([*errors.values(), [0]])
    low, high = np.quantile(pooled, [_TAIL, 1 - _TAIL])
    edges = np.histogram_bin_edges(pooled, _BINS, range=(min(low, 0), max(high, 0)))
    with house_style():
        figure, panel = _narrow_figure(height=2.9)
        for number, (name, values) in enumerate(errors.items()):
            colour = series_style(number)["color"]
            line = _LINE_STYLES[number % len(_LINE_STYLES)]
            counts, _ = np.histogram(values, edges)
            panel.stairs(counts, edges, fill=True, alpha=0.2, color=colour)
            panel.stairs(
                counts, edges, color=colour, linestyle=line, linewidth=1.4, label=short(name)
            )
        panel.axvline(0, color=GREY, linewidth=1)
        panel.set(xlabel="answer less the truth", ylabel="classes")
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def _narrow_figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH_INCHES, height), layout="constrained")
    return figure, figure.subplots()
