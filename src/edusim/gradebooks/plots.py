"""Figures of one real class."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edusim.core.arrays import Flags, Floats
from edusim.predictors.symbolic.ensemble import Ensemble
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, panels, short

_MOST_POINTS = 2000
_MOST_BARS = 12


def plot_boxes(scores: Mapping[str, Floats], groups: Mapping[str, Flags]) -> Figure:
    with house_style():
        size = (max(3.2, 1.1 * len(groups)), 2.6)
        figure, axes = panels(len(scores), 2, size)
        labels = [f"{short(name, 16)}\n({rows.sum()})" for name, rows in groups.items()]
        for panel, (name, values) in zip(axes, scores.items(), strict=True):
            panel.boxplot(
                [values[rows] for rows in groups.values()],
                tick_labels=labels,
                widths=0.5,
                whis=(0, 100),
                medianprops={"color": BLUE, "linewidth": 2},
            )
            panel.set_ylabel(short(name, 40))
    return figure


def plot_preference(activities: Mapping[str, Floats], groups: Mapping[str, Flags]) -> Figure:
    (up, first), (across, second) = activities.items()
    neither = ~np.any(list(groups.values()), axis=0)
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, 3.4))
        styles = zip((GREY, BLUE, ORANGE), ".^s", strict=True)
        for (name, rows), (colour, marker) in zip(
            {"neither": neither, **groups}.items(), styles, strict=True
        ):
            shown = np.flatnonzero(rows)[:: 1 + len(rows) // _MOST_POINTS]
            points = second[shown] / second.max(), first[shown] / first.max()
            panel.plot(*points, marker, color=colour, markersize=4, label=short(name))
        panel.set(
            xlabel=f"{short(across)}, over its top score", ylabel=f"{short(up)}, over its top score"
        )
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def plot_front(ensemble: Ensemble) -> Figure:
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, 2.6))
        tried = [model for model in ensemble.models if model.error <= 1.1][:_MOST_POINTS]
        for name, models, style in (
            ("tried", tried, {"color": GREY, "marker": ".", "ls": ""}),
            (
                "Pareto front",
                ensemble.front,
                {"color": ORANGE, "marker": "s", "markersize": 4, "drawstyle": "steps-post"},
            ),
            (
                "ensemble",
                ensemble.members,
                {"color": BLUE, "marker": "o", "ls": "", "markersize": 9, "fillstyle": "none"},
            ),
        ):
            panel.plot(
                [m.complexity for m in models], [m.error for m in models], label=name, **style
            )
        panel.set(xlabel="complexity", ylabel="error, 1 − R²")
        panel.legend()
    return figure


def plot_importance(shares: pd.Series) -> Figure:
    shown = shares.head(_MOST_BARS)[::-1]
    with house_style():
        figure, (panel,) = panels(1, 1, (4.4, 0.3 + 0.3 * max(len(shown), 3)))
        panel.barh(
            np.arange(len(shown)), shown, color=BLUE, tick_label=list(map(short, shown.index))
        )
        panel.set_xlabel("share in what moves the prediction")
    return figure
