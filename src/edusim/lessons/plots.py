"""The figures of a lesson. They are narrow, to be read on a phone."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.lessons.lesson import Lesson
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, series_style, short

_WORDS = {"prior_1": "an earlier score", "cluster": "section"}


def _figure(height: float) -> Figure:
    return Figure((4.4, height), layout="constrained")


def plot_class(students: pd.DataFrame, names: Sequence[str], groups: Sequence[str]) -> Figure:
    with house_style():
        panel = (figure := _figure(3.2)).subplots()
        for name, group, colour, marker in zip(groups, (1, 0), (ORANGE, BLUE), "^o", strict=True):
            rows = students[students["group"] == group].dropna(subset="score")
            label = f"{short(name)}: mean {rows['score'].mean():.3g}"
            panel.plot(
                rows["across"],
                rows["score"],
                marker,
                color=colour,
                markersize=3.5,
                alpha=0.7,
                label=label,
            )
            panel.axhline(rows["score"].mean(), color=colour, linewidth=1)
        across, up = (short(_WORDS.get(name, name.replace("_", " "))) for name in names)
        panel.set(xlabel=across, ylabel=up)
        figure.legend(loc="outside lower center")
    return figure


def plot_diagram(lesson: Lesson) -> Figure:
    layers = lesson.layers()
    # Lone causes stand a little aside, so that an arrow can pass them.
    places = {
        name: (
            (k + 0.5) / len(layer)
            + 0.22 * (len(layer) == 1 and 0 < depth < len(layers) - 1) * (-1) ** depth,
            -depth,
        )
        for depth, layer in enumerate(layers)
        for k, name in enumerate(layer)
    }
    with house_style():
        panel = (figure := _figure(0.2 + 0.8 * len(layers))).subplots()
        panel.set(xlim=(0, 1), ylim=(0.6 - len(layers), 0.4))
        panel.axis("off")
        boxes = {
            name: panel.text(
                *place,
                short(name, 16),
                ha="center",
                va="center",
                fontsize=10,
                bbox={
                    "boxstyle": "round",
                    "fc": "white",
                    "ec": BLUE,
                    "ls": "--" if name in lesson.hidden else "-",
                },
            )
            for name, place in places.items()
        }
        for cause, effect in lesson.arrows():
            (x, top), (_, bottom) = places[cause], places[effect]
            bend = (
                0
                if top - bottom == 1
                or (x == 0.5 and top - bottom == 2 and len(layers[1 - int(top)]) < 3)
                else 0.3 * np.sign(0.49 - x)
            )
            style = {"arrowstyle": "-|>", "color": "black", "connectionstyle": f"arc3,rad={bend}"}
            panel.annotate(
                "",
                places[effect],
                places[cause],
                arrowprops=style | {"patchA": boxes[cause], "patchB": boxes[effect]},
            )
    return figure


def plot_answers(errors: Mapping[str, Floats]) -> Figure:
    """Each method's errors over all classes."""
    every = np.concatenate([*errors.values(), [0]])
    edges = np.histogram_bin_edges(
        every, 40, (min(np.quantile(every, 0.002), 0), max(np.quantile(every, 0.998), 0))
    )
    with house_style():
        panel = (figure := _figure(2.9)).subplots()
        for number, (name, values) in enumerate(errors.items()):
            colour = series_style(number)["color"]
            counts = np.histogram(values, edges)[0]
            panel.stairs(counts, edges, fill=True, alpha=0.2, color=colour)
            panel.stairs(
                counts,
                edges,
                color=colour,
                linestyle=["-", "--", ":", "-."][number % 4],
                linewidth=1.4,
                label=short(name),
            )
        panel.axvline(0, color=GREY, linewidth=1)
        panel.set(xlabel="answer less the truth", ylabel="classes")
        figure.legend(loc="outside lower center", ncols=2)
    return figure
