"""Figures of one class's drill, and of a fit to a log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from edusim.drills.session.record import DIFFICULTY_BANDS, GRADE_BANDS, SHOWN_ANSWERS
from edusim.reports.page import Picture
from edusim.reports.style import BLUE, GREY, house_style, panels, series_style, short

Exhibits = Mapping[str, Mapping[str, ArrayLike]]
"""For each policy, the arrays that the task kept of one class."""
_FEWEST_ANSWERS = 30
"""A share of fewer answers is too noisy to draw."""
_MOST_TRIES = 200


def pictures(exhibits: Exhibits) -> list[Picture]:
    """All figures of one class, with their captions."""
    return [
        Picture(
            "Learning curves",
            plot_curves(exhibits),
            "Of the learners who are still working. Bands are ± two standard errors.",
        ),
        Picture(
            "Allocation",
            plot_allocation(exhibits),
            "Which items learners are served, by their grade at the time.",
        ),
        Picture(
            "Ability and difficulty",
            plot_match(exhibits),
            f"{SHOWN_ANSWERS} answers. On the dashed line, a Rasch item is an even bet.",
        ),
    ]


def _thin_line(number: int) -> dict[str, Any]:
    """The style of a series, for a line of many points."""
    return series_style(number) | {"markersize": 3, "linewidth": 1.2}


def plot_curves(exhibits: Exhibits) -> Figure:
    """The share right and the skill gained, question by question, under each policy."""
    with house_style():
        figure, (answers, skill) = panels(2, 2, (3.6, 2.7))
        for number, shown in enumerate(exhibits.values()):
            question = shown["question"]
            right = np.array(shown["right"])
            margin = 2 * np.array(shown["right_se"])
            style: dict[str, Any] = _thin_line(number) | {"markevery": 0.1}
            low, high = np.clip([right - margin, right + margin], 0, 1)
            answers.fill_between(question, low, high, color=style["color"], alpha=0.12, lw=0)
            answers.plot(question, right, **style)
            skill.plot(question, shown["learned"], **style)
        answers.set(xlabel="question", ylabel="share right")
        skill.set(xlabel="question", ylabel="skill gained, in log-odds")
        figure.legend(skill.lines, map(short, exhibits), loc="outside lower center", ncols=4)
    return figure


def _policy_panels(count: int) -> tuple[Figure, list[Axes]]:
    """One row of panels with fixed margins, since fitting a layout takes longer than drawing."""
    width = 1.6 * max(count, 3) + 0.8
    figure = Figure((width, 2.9))
    margins = {"left": 0.7 / width, "right": 1 - 0.1 / width, "bottom": 0.26, "top": 0.82}
    grid = figure.subplots(1, count, squeeze=False, sharex=True, sharey=True, gridspec_kw=margins)
    return figure, list(grid[0])


def plot_allocation(exhibits: Exhibits) -> Figure:
    """How hard the items are that each policy serves, in each band of grades."""
    tenths = np.arange(1, DIFFICULTY_BANDS + 1)
    with house_style():
        figure, axes = _policy_panels(len(exhibits))
        for panel, (name, shown) in zip(axes, exhibits.items(), strict=True):
            for band, counts in enumerate(np.array(shown["served"])):
                total = counts.sum() if counts.sum() >= _FEWEST_ANSWERS else np.nan
                panel.plot(tenths, counts / total, **_thin_line(band))
            panel.set(title=short(name, 20), xticks=[1, 5, 10])
        axes[len(axes) // 2].set_xlabel("tenth of true difficulty")
        axes[0].set_ylabel("share of questions")
        figure.legend(axes[0].lines, list(GRADE_BANDS), loc="lower center", ncols=4)
    return figure


def plot_match(exhibits: Exhibits) -> Figure:
    """The difficulty of some items against the ability of those who got them."""
    with house_style():
        figure, axes = _policy_panels(len(exhibits))
        for panel, (name, shown) in zip(axes, exhibits.items(), strict=True):
            panel.plot(shown["ability"], shown["difficulty"], ".", color=BLUE, markersize=3)
            panel.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
            panel.locator_params(nbins=3)
            panel.set_title(short(name, 20))
        axes[len(axes) // 2].set_xlabel("true ability at the time")
        axes[0].set_ylabel("difficulty of the item")
    return figure


def plot_fit(curves: pd.DataFrame) -> Figure:
    """The share right at each try at a skill: as observed, and in the world's replay."""
    curves = curves.head(_MOST_TRIES)
    tries = curves.index
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.0))
        panel.errorbar(
            tries,
            curves["observed"],
            2 * curves["observed_se"],
            fmt="ko",
            markersize=3,
            linewidth=0.8,
            label="observed, held out",
        )
        panel.plot(tries, curves["simulated"], label="the written world", **_thin_line(0))
        panel.set(xlabel="try at a skill", ylabel="share right")
        figure.legend(loc="outside lower center", ncols=2)
    return figure
