"""Figures of one class's drill, and of a fit to a log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from edusim.core.arrays import Codes, Floats
from edusim.reports.style import BLUE, GREY, house_style, panels, series_style, short

Exhibits = Mapping[str, Mapping[str, Any]]
_BANDS = ("grade below 2.5", "2.5 to 5", "5 to 7.5", "7.5 and up")
_FEWEST_ANSWERS = 30


def plot_curves(exhibits: Exhibits) -> Figure:
    with house_style():
        figure, (answers, skill) = panels(2, 2, (3.6, 2.7))
        for number, shown in enumerate(exhibits.values()):
            question, right, se = (
                np.array(shown[key]) for key in ("question", "right", "right_se")
            )
            style: Any = series_style(number) | {
                "markersize": 3,
                "markevery": 0.1,
                "linewidth": 1.2,
            }
            answers.fill_between(
                question, right - 2 * se, right + 2 * se, color=style["color"], alpha=0.12, lw=0
            )
            answers.plot(question, right, **style)
            skill.plot(question, shown["learned"], **style)
        answers.set(xlabel="question", ylabel="share right")
        skill.set(xlabel="question", ylabel="skill gained, in log-odds")
        figure.legend(skill.lines, map(short, exhibits), loc="outside lower center", ncols=4)
    return figure


def plot_allocation(exhibits: Exhibits) -> Figure:
    with house_style():
        figure, axes = panels(len(exhibits), 4, (2.3, 2.0), sharey=True)
        for panel, (name, shown) in zip(axes, exhibits.items(), strict=True):
            for number, counts in enumerate(np.array(shown["served"])):
                shares = (
                    counts / counts.sum() if counts.sum() >= _FEWEST_ANSWERS else counts * np.nan
                )
                panel.plot(
                    np.arange(1, 11), shares, markersize=3, linewidth=1.2, **series_style(number)
                )
            panel.set(title=short(name), xticks=[1, 5, 10], xlabel="tenth of true difficulty")
        figure.supylabel("share of questions", fontsize=9)
        figure.legend(axes[0].lines, _BANDS, loc="outside lower center", ncols=4)
    return figure


def plot_match(exhibits: Exhibits) -> Figure:
    with house_style():
        figure, axes = panels(len(exhibits), 4, (2.3, 2.0), sharex=True, sharey=True)
        for panel, (name, shown) in zip(axes, exhibits.items(), strict=True):
            panel.plot(shown["ability"], shown["difficulty"], ".", color=BLUE, markersize=3)
            panel.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
            panel.set(title=short(name), xlabel="true ability at the time")
        figure.supylabel("difficulty of the item", fontsize=9)
    return figure


def plot_fit(opportunity: Codes, curves: Mapping[str, Floats]) -> Figure:
    counts = np.bincount(opportunity)
    shown = np.flatnonzero(counts >= min(_FEWEST_ANSWERS, counts.max()))[:200]
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.0))
        for number, (name, values) in enumerate(curves.items()):
            right = np.bincount(opportunity, values)[shown] / counts[shown]
            if number:
                panel.plot(
                    shown + 1,
                    right,
                    label=name,
                    markersize=3,
                    linewidth=1.2,
                    **series_style(number - 1),
                )
            else:
                reach = 2 * np.sqrt(right * (1 - right) / counts[shown])
                panel.errorbar(
                    shown + 1, right, reach, fmt="ko", markersize=3, linewidth=0.8, label=name
                )
        panel.set(xlabel="try at a skill", ylabel="share right")
        figure.legend(loc="outside lower center", ncols=4)
    return figure


DRILL_FIGURES = {
    "learning-curves": (
        plot_curves,
        "Of the learners who are still working. Bands are ± two standard errors.",
    ),
    "allocation": (plot_allocation, "Which items learners are served, by their grade at the time."),
    "ability-and-difficulty": (
        plot_match,
        "200 answers. On the dashed line, a Rasch item is an even bet.",
    ),
}
