"""Performance measures against the varied parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, TwoSlopeNorm
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.core.errors import printable
from edusim.core.measure import Measure
from edusim.reports.close_up import Limits, close_up, limits_without_far_series
from edusim.reports.heat_map import draw_heat
from edusim.reports.style import GREY, house_style, panels, series_style, short
from edusim.reports.text import cell_text
from edusim.study.record import RunRecord
from edusim.study.scenario import settings_text

MOST_FACETS = 12
_Z = 1.96
_CUT_OFF = {
    (False, False): "neither",
    (True, False): "min",
    (False, True): "max",
    (True, True): "both",
}
"""The pointed ends of a colour bar, by whether values lie below it and above it."""


@dataclass(frozen=True, kw_only=True)
class _Grid:
    """Some cells' summary, and how their varied keys are laid out."""

    summary: pd.DataFrame
    """With a column `series`, which names each line."""
    varied: pd.DataFrame
    along: str | None
    """The key on the horizontal axis."""
    alpha: float

    @classmethod
    def of(cls, run: RunRecord, cells: Sequence[int]) -> "_Grid":
        summary = run.measured.loc[cells]
        counts = summary.groupby("method")["estimand"].transform(lambda own: len(set(own) - {""}))
        in_full = summary["method"] + ": " + summary["estimand"]
        varied = run.cells.loc[cells]
        varied = varied.loc[:, varied.nunique() > 1]

        def merit(key: str) -> tuple[int, bool]:
            """The key with most values makes the best axis, and among equals a number does."""
            return varied[key].nunique(), _is_number(varied[key])

        return cls(
            summary=summary.assign(series=in_full.where(counts > 1, summary["method"])),
            varied=varied,
            along=max(reversed(list(varied)), key=merit, default=None),
            alpha=run.scenario.alpha,
        )

    @property
    def series(self) -> list[str]:
        return list(self.summary["series"].unique())

    @property
    def others(self) -> list[str]:
        return [key for key in self.varied if key != self.along]

    def facets(self) -> dict[str, pd.Index]:
        """The cells of each setting of the other keys, under its title."""
        if not self.others:
            return {"": self.varied.index}
        return {
            settings_text(dict(zip(self.others, values, strict=True))): cells.index
            for values, cells in self.varied.groupby(self.others, sort=False)
        }

    def rows(self, measure: Measure) -> pd.DataFrame:
        return self.summary[self.summary["measure"] == measure.name]


def plot_measures(run: RunRecord, names: Sequence[str], cells: Sequence[int]) -> Figure:
    """Each measure along one varied key, with a panel for each setting of the others.

    With too many such settings, heat maps.
    """
    measures = [run.task.measure(name) for name in names]
    grid = _Grid.of(run, cells)
    with house_style():
        if len(grid.facets()) > MOST_FACETS:
            return _heat_maps(grid, measures)
        return _lines(grid, measures)


def _lines(grid: _Grid, measures: list[Measure]) -> Figure:
    facets = grid.facets()
    is_single = len(measures) == 1
    across = 3 if is_single else len(measures)
    size = (6.0, 3.0) if is_single and len(facets) == 1 else (3.2, 2.6)
    figure, axes = panels(len(facets) * len(measures), across, size, sharey=is_single)
    remaining = iter(axes)
    close_ups = {each.name: _close_up_limits(grid, each) for each in measures}
    for title, cells in facets.items():
        for measure in measures:
            panel = next(remaining)
            rows = grid.rows(measure)
            _draw_lines(panel, grid, measure, rows[rows.index.isin(cells)])
            panel.set(ylabel=_label(measure), title=short(title, 44))
            if limits := close_ups[measure.name]:
                close_up(panel, limits)
    if grid.along:
        handles: Any = axes[0].containers
        names = [printable(name) for name in grid.series]
        columns = min(len(names), 3 if len(axes) < 3 else 5)
        figure.legend(handles, names, loc="outside lower center", ncols=columns)
    return figure


def _close_up_limits(grid: _Grid, measure: Measure) -> Limits | None:
    rows = grid.rows(measure).dropna(subset="value")
    down, up = _reach(rows, measure)
    bars = rows[["series", "value"]].assign(low=rows["value"] - down, high=rows["value"] + up)
    return limits_without_far_series(bars, None if measure.better else measure.ideal_at(grid.alpha))


def _draw_lines(panel: Axes, grid: _Grid, measure: Measure, rows: pd.DataFrame) -> None:
    key = grid.along or "series"
    series = grid.series
    levels = list(rows[key].unique())
    is_number = _is_number(rows[key])
    places = np.array(levels if is_number else range(len(levels)), float)
    # Series stand a little apart, so that equal values do not hide one another.
    step = 0.0
    if grid.along and len(levels):
        step = 0.008 * np.ptp(places) if is_number else 0.5 / len(series)
    for number, name in enumerate(series):
        own = rows[rows["series"] == name]
        if is_number:
            own = own.sort_values(key)
        x = places[[levels.index(value) for value in own[key]]]
        panel.errorbar(
            x + step * (number - (len(series) - 1) / 2),
            own["value"].to_numpy(),
            _reach(own, measure),
            linestyle="-" if is_number else "",
            linewidth=1.2,
            markersize=4,
            **series_style(number),
        )
    _mark_levels(panel, levels, places, is_number)
    panel.set_xlabel(printable(grid.along or ""))
    if (ideal := measure.ideal_at(grid.alpha)) is not None:
        panel.axhline(ideal, color=GREY, linewidth=0.8, linestyle="--", zorder=0)


def _mark_levels(panel: Axes, levels: list[object], places: Floats, is_number: bool) -> None:
    if not is_number:
        is_crowded = len("".join(map(str, levels))) > 30
        slant: Any = {"rotation": 25, "ha": "right"} if is_crowded else {}
        panel.set_xticks(places, [short(str(level), 24) for level in levels], **slant)
        panel.set_xlim(-0.5, len(levels) - 0.5)
    elif 1 < len(levels) <= 6 and np.diff(np.sort(places)).min() > np.ptp(places) / 12:
        panel.set_xticks(places, [f"{place:g}" for place in places])


def _reach(rows: pd.DataFrame, measure: Measure) -> Floats:
    """How far each 95% Monte Carlo interval reaches down and up: Wilson's at a share of 0 or 1."""
    down = up = _Z * rows["mcse"].fillna(0).to_numpy()
    if measure.is_share:
        wilson = _Z**2 / (rows["used"].to_numpy() + _Z**2)
        down = np.where(rows["value"] == 1, wilson, down)
        up = np.where(rows["value"] == 0, wilson, up)
    if bounds := measure.bounds or ((0, 1) if measure.is_share else None):
        values = rows["value"].to_numpy()
        down = np.minimum(down, np.maximum(values - bounds[0], 0))
        up = np.minimum(up, np.maximum(bounds[1] - values, 0))
    return np.array([down, up])


def _heat_maps(grid: _Grid, measures: list[Measure]) -> Figure:
    """A panel for each measure and method: one key across, and each setting of the others down."""
    series = grid.series
    down = grid.varied[grid.others].map(cell_text).agg(", ".join, axis=1)
    across = grid.varied[grid.along]
    in_a_row = len(series) if len(measures) > 1 else 3 if len(series) == 6 else 4
    figure, axes = panels(len(series) * len(measures), in_a_row, (2.9, 3.4), sharey=True)
    for place, measure in enumerate(measures):
        rows = grid.rows(measure)
        own_axes = axes[place * len(series) : (place + 1) * len(series)]
        colours, norm = _colour_scale(grid, measure)
        for panel, name in zip(own_axes, series, strict=True):
            values = rows.loc[rows["series"] == name, "value"].groupby(level=0).first()
            cells = pd.DataFrame({"value": values, "down": down, "across": across})
            table = cells.pivot(index="down", columns="across", values="value")
            in_order = table.loc[down.unique(), across.unique()]
            image = draw_heat(panel, in_order, cmap=colours, norm=norm)
            panel.set(title=short(name, 30), xlabel=printable(str(grid.along)))
        figure.colorbar(
            image,
            ax=own_axes,
            label=f"{_label(measure)} (MCSE up to {rows['mcse'].max():.2g})",
            extend=_CUT_OFF[rows["value"].min() < norm.vmin, rows["value"].max() > norm.vmax],
        )
    figure.supylabel(printable(", ".join(grid.others)), fontsize=9)
    return figure


def _colour_scale(grid: _Grid, measure: Measure) -> tuple[str, Normalize]:
    """White at the ideal, for a measure that can miss it on either side."""
    values = grid.rows(measure)["value"]
    limits = _close_up_limits(grid, measure)
    ideal = measure.ideal_at(grid.alpha)
    if ideal is None or measure.better:
        return "viridis", Normalize(*(limits or (values.min(), values.max())))
    reach = max(np.abs(np.subtract(limits or (values.min(), values.max()), ideal)).max(), 1e-9)
    if measure.is_share and ideal < 1:
        # A share cannot stray far above its ideal, so large misses are cut off.
        return "RdBu", TwoSlopeNorm(ideal, ideal - min(reach, 0.2), 1)
    return "RdBu", TwoSlopeNorm(ideal, ideal - reach, ideal + reach)


def _label(measure: Measure) -> str:
    return printable(measure.name.replace("_", " "))


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if"
