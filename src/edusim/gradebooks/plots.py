"""Figures of one real class."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edusim.core.arrays import Flags, Floats
from edusim.gradebooks.wording.box import Drawn
from edusim.gradebooks.wording.plain_words import Unit
from edusim.predictors.symbolic.ensemble import Ensemble, Model
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, panels, short

_MOST_POINTS = 2000
_MOST_BARS = 12
_WIDTH_ON_A_PHONE = 3.6
_LARGEST_ERROR_SHOWN = 1.1
"""A model with an error of 1 does no better than the mean."""


def plot_intervals(rows: Sequence[Drawn], unit: Unit, axis: str) -> Figure:
    """Draw each estimate with its interval, beside the line of no effect."""
    with house_style():
        figure, (panel,) = panels(1, 1, (_WIDTH_ON_A_PHONE, 0.45 + 0.4 * len(rows)))
        figure.set_figwidth(_WIDTH_ON_A_PHONE)
        panel.axvline(0, color=GREY, linestyle="--", linewidth=1)
        for place, row in enumerate(rows):
            colour = ORANGE if row.is_aside else BLUE
            value, *ends = unit.figures(row.finding)
            panel.plot(ends, [place, place], color=colour, linewidth=2.5)
            panel.plot(value, place, "s" if row.is_aside else "o", color=colour, markersize=8)
        panel.set_yticks(range(len(rows)), [short(row.name, 16) for row in rows])
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
        panel.grid(visible=False)
        panel.margins(x=0.1)
        panel.set(ylim=(len(rows) - 0.4, -0.6), xlabel=short(axis, 36))
    return figure


def plot_boxes(scores: Floats, groups: Mapping[str, Flags], axis: str) -> Figure:
    """Draw a box of each group's `scores`."""
    labels = [f"{short(name, 16)}\n({rows.sum()} students)" for name, rows in groups.items()]
    with house_style():
        figure, (panel,) = panels(1, 1, (1.3 * len(groups), 2.2))
        panel.boxplot(
            [scores[rows] for rows in groups.values()],
            tick_labels=labels,
            widths=0.5,
            whis=(0, 100),
            medianprops={"color": BLUE, "linewidth": 2},
        )
        panel.set_ylabel(short(axis, 36))
    return figure


def plot_preference(activities: Mapping[str, Floats], groups: Mapping[str, Flags]) -> Figure:
    """Draw each student's scores on two activities, marked by which one they prefer."""
    (y_name, y_scores), (x_name, x_scores) = activities.items()
    x = x_scores / x_scores.max()
    y = y_scores / y_scores.max()
    everyone = {"neither": ~np.any(list(groups.values()), axis=0), **groups}
    styles = [(GREY, "."), (BLUE, "^"), (ORANGE, "s")]
    step = 1 + len(x) // _MOST_POINTS
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, 3.4))
        for (name, rows), (colour, marker) in zip(everyone.items(), styles, strict=True):
            shown = np.flatnonzero(rows)[::step]
            panel.plot(x[shown], y[shown], marker, color=colour, markersize=4, label=short(name))
        panel.set_xlabel(f"{short(x_name)}, over its top score")
        panel.set_ylabel(f"{short(y_name)}, over its top score")
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def plot_front(ensemble: Ensemble) -> Figure:
    """Draw the formulas that were tried, their Pareto front, and those that were chosen."""
    tried = [model for model in ensemble.models if model.error <= _LARGEST_ERROR_SHOWN]
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, 2.6))
        panel.plot(*_points(tried[:_MOST_POINTS]), ".", label="tried", color=GREY)
        panel.plot(
            *_points(ensemble.front),
            label="Pareto front",
            color=ORANGE,
            marker="s",
            markersize=4,
            drawstyle="steps-post",
        )
        panel.plot(
            *_points(ensemble.members),
            "o",
            label="ensemble",
            color=BLUE,
            markersize=9,
            fillstyle="none",
        )
        panel.set(xlabel="complexity", ylabel="error, 1 − R²")
        panel.legend()
    return figure


def _points(models: Sequence[Model]) -> tuple[list[float], list[float]]:
    return [model.complexity for model in models], [model.error for model in models]


def plot_importance(shares: pd.Series) -> Figure:
    """Draw a bar for each of the priors that move the prediction most."""
    shown = shares.head(_MOST_BARS)[::-1]
    labels = [short(name) for name in shown.index]
    height = 0.3 + 0.3 * max(len(shown), 3)
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, height))
        panel.barh(np.arange(len(shown)), shown, color=BLUE, tick_label=labels)
        panel.set_xlabel("share in what moves the prediction")
    return figure
