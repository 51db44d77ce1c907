"""The figures of a lesson. They are narrow, to be read on a phone."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, series_style, short

_WIDTH_INCHES = 4.4
_PLAIN_WORDS = {"prior_1": "an earlier score", "cluster": "section"}
_LINE_STYLES = ("-", "--", ":", "-.")
_BINS = 40
_TAIL = 0.002
"""This share of the errors at each end is left out of the histogram."""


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
