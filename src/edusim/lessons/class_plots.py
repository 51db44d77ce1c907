"""The figures of the one class that a lesson shows. They are narrow, to be read on a phone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edusim.core.phrases import number
from edusim.lessons.text import View
from edusim.reports.style import BLUE, ORANGE, house_style, short

WIDTH_INCHES = 4.0
CAPTIONS: dict[View, str] = {
    "means": "The level lines are the groups' means.",
    "gains": "Along a line of gains, every student gained as much as the group did on average.",
    "adjusted": "The gap between the fitted lines is the difference at the same score before.",
    "predicted": "The prediction comes from the scores that the method allows for. Each line "
    "shows how far above the prediction its group scored on average.",
    "sections": "The short bars are each section's means, and the dotted lines are the groups'.",
    "trends": "The lines follow each group's mean from test to test.",
}
_GAPS: dict[View, str] = {
    "means": "Difference in means",
    "gains": "Difference in gains",
    "adjusted": "Difference between the fitted lines",
    "predicted": "Difference at the same prediction",
}
_PLAIN_WORDS = {"prior_1": "an earlier score", "cluster": "section", "block": "section"}
_GROUPINGS = ("cluster", "block")
_COLOURS = {1: ORANGE, 0: BLUE}
_MARKERS = {1: "^", 0: "o"}
_HALF_BAR = 0.3
_APART = 0.2
"""How far apart the two groups of one section stand."""


def class_figure(value: float) -> str:
    """A figure of the class, as both the texts and the plots give it."""
    return number(value, 3 * max(abs(value), 1)).replace("-", "−")


def plot_class(shown: dict[str, Any], groups: Sequence[str], views: Sequence[View]) -> Figure:
    """Plot the class that is `shown`, with its two `groups`, in a panel for each of the `views`."""
    seen = pd.DataFrame(shown["students"], dtype=float).dropna(subset=["score", "across"])
    across, up = shown["names"]
    if across in _GROUPINGS:
        seen["across"] += 1  # readers count from 1
    with house_style():
        figure = Figure((WIDTH_INCHES, 0.7 + 2.5 * len(views)), layout="constrained")
        panels = figure.subplots(len(views), squeeze=False).ravel()
        for view, panel in zip(views, panels, strict=True):
            if view == "trends":
                _draw_trends(panel, shown["trends"])
                continue
            points, axis = seen, across
            if view == "predicted":
                points, axis = seen.assign(across=seen["predicted"]), "predicted score"
            _draw_students(panel, points, in_sections=axis in _GROUPINGS)
            panel.set(xlabel=_in_words(axis), ylabel=_in_words(up))
            if view == "sections":
                _draw_section_means(panel, points)
            else:
                _draw_parallel_lines(panel, points, view)
        # Every view draws the treated first, and then the control.
        names = [short(name) for name in groups]
        figure.legend(panels[0].lines[:2], names, loc="outside lower center", ncols=2)
    return figure


def state_answer(figure: Figure, answer: float) -> None:
    """Put the story's answer over a plot, unless a panel already has it in its heading."""
    text = f": {class_figure(answer)}"
    if not any(panel.get_title().endswith(text) for panel in figure.axes):
        with house_style():
            figure.suptitle(f"The story's method finds{text}", weight="bold")


def _in_words(column: str) -> str:
    return short(_PLAIN_WORDS.get(column, column.replace("_", " ")))


def _draw_students(panel: Axes, seen: pd.DataFrame, in_sections: bool) -> None:
    for group, colour in _COLOURS.items():
        members = seen[seen["group"] == group]
        places = members["across"] + in_sections * _APART * (group - 0.5)
        panel.plot(places, members["score"], _MARKERS[group], color=colour, ms=3.5, alpha=0.55)
    if in_sections:
        panel.locator_params(axis="x", integer=True)


def _draw_parallel_lines(panel: Axes, seen: pd.DataFrame, view: View) -> None:
    """A line through each group's means. Comparisons differ only in the slope that they take."""
    slope = _slope_within_groups(seen) if view == "adjusted" else float(view != "means")
    heights = {}
    for group, colour in _COLOURS.items():
        members = seen[seen["group"] == group]
        heights[group] = (members["score"] - slope * members["across"]).mean()
        # A fitted line ends with its group, which shows a jump at a cut-off.
        span = (members if view == "adjusted" else seen)["across"]
        ends = np.array([span.min(), span.max()])
        panel.plot(ends, heights[group] + slope * ends, color=colour, linewidth=1.6)
    panel.set_title(f"{_GAPS[view]}: {class_figure(heights[1] - heights[0])}", weight="bold")


def _slope_within_groups(seen: pd.DataFrame) -> float:
    columns = ["across", "score"]
    centred = seen[columns] - seen.groupby("group")[columns].transform("mean")
    return float(centred["across"].cov(centred["score"]) / centred["across"].var())


def _draw_section_means(panel: Axes, seen: pd.DataFrame) -> None:
    for group, colour in _COLOURS.items():
        members = seen[seen["group"] == group]
        means = members.groupby("across")["score"].mean()
        places = means.index.to_numpy()
        panel.hlines(means, places - _HALF_BAR, places + _HALF_BAR, colour, linewidth=3, zorder=3)
        panel.axhline(members["score"].mean(), color=colour, linestyle=":")


def _draw_trends(panel: Axes, trends: dict[str, Any]) -> None:
    tests = [_in_words(name) for name in trends["tests"]]
    times = np.arange(len(tests))
    for means, (group, colour) in zip(trends["means"], _COLOURS.items(), strict=True):
        panel.plot(times, np.array(means, float), marker=_MARKERS[group], color=colour)
    panel.axvspan(len(tests) - 2, len(tests) - 1, color="#eeeeee", zorder=0)
    panel.set_xticks(times, tests)
    panel.set(ylabel="mean score", title="The treatment came only in the grey stretch")
