"""Performance measures against the varied parameters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.measure import Measure
from edusim.reports.close_up import Limits, limits_without_far_series
from edusim.reports.paper_table import series_names
from edusim.reports.style import GREY, house_style, panels, series_style, short
from edusim.reports.text import cell_text
from edusim.study.record import RunRecord
from edusim.study.scenario import Scenario

_USUAL_FACETS = 12
"""A grid that would need more panels is drawn as nested loops."""
_MOST_FACETS = 100
_MOST_WITH_CLOSE_UPS = 4
_MOST_MARKED = 60
"""With more points than this, a nested loop has no room for markers."""
_FEWEST_LETTERS = 11
"""Names along an axis are slanted if a line has room for fewer letters."""
_Z = 1.96
_TRUTH: Any = {"color": "#444444", "linewidth": 0.9, "linestyle": "--", "zorder": 3}
# These are in inches.
_LOOP_HEIGHT = 0.4
_LINE_HEIGHT = 0.15
_LETTER_WIDTH = 0.075


@dataclass(frozen=True, kw_only=True)
class _Grid:
    """Some cells' figures, and how their varied keys are laid out."""

    summary: pd.DataFrame
    """With a column `series`, which names each line."""
    varied: pd.DataFrame
    x: list[str]
    """The keys on the horizontal axis, with the outermost loop first."""
    apart: list[str]
    """The keys that have a panel for each setting."""
    scenario: Scenario
    unit: str

    @property
    def series(self) -> list[str]:
        return list(self.summary["series"].unique())

    @property
    def is_crowded(self) -> bool:
        """Whether the axis has many names."""
        column = self.summary[self.x[0] if self.x else "series"]
        names = self.names(str(column.name), column.unique())
        return not _is_number(column) and len(names) > 4 and len("".join(names)) > 40

    def facets(self) -> list[tuple[str, pd.Index]]:
        """The title and the cells of each panel. A title has a line for each key."""
        if not self.apart:
            return [("", self.varied.index)]
        found = []
        for _, cells in self.varied.groupby(self.apart, sort=False):
            lines = (self.scenario.in_words({key: cells[key].iloc[0]}) for key in self.apart)
            found.append(("\n".join(short(line, 36) for line in lines), cells.index))
        return found

    def rows(self, measure: Measure) -> pd.DataFrame:
        return self.summary[self.summary["measure"] == measure.name]

    def names(self, key: str, levels: Iterable[object]) -> list[str]:
        return [cell_text(self.scenario.label(level, key)) for level in levels]


def plot_measures(
    run: RunRecord,
    measures: Sequence[Measure],
    figures: pd.DataFrame,
    x: Sequence[str] = (),
    apart: Sequence[str] = (),
) -> Figure:
    """Some measures among `figures`, along the keys `x`, with panels for the keys set `apart`.

    A column `truth` is drawn as a dashed line.
    """
    varied = run.cells.loc[figures.index.unique(), [key for key in run.cells if key in figures]]
    free = [key for key in varied if varied[key].nunique() > 1 and key not in (*x, *apart)]
    x = x or (free if apart else _usual_axis(varied[free], run.scenario.about))
    grid = _Grid(
        summary=figures.assign(series=series_names(run, figures)),
        varied=varied,
        x=list(x),
        apart=[*apart, *(key for key in free if key not in x)],
        scenario=run.scenario,
        unit=" or ".join(dict.fromkeys(filter(None, run.manifest.units))),
    )
    with house_style():
        figure = _lines(grid, measures)
        if averaged := [run.scenario.label(key) for key in run.cells if key not in varied]:
            figure.suptitle(short(f"Averaged over {', '.join(averaged)}", 60), fontsize=9)
    return figure


def _usual_axis(varied: pd.DataFrame, about: str | None) -> list[str]:
    """The key in question makes the best axis, or else that with most values, or a number."""
    keys = sorted(
        varied, key=lambda key: (key == about, varied[key].nunique(), _is_number(varied[key]))
    )
    others = varied[keys[:-1]].drop_duplicates()
    return keys if len(keys) > 1 and len(others) > _USUAL_FACETS else keys[-1:]


def _lines(grid: _Grid, measures: Sequence[Measure]) -> Figure:
    facets = grid.facets()
    if len(facets) > _MOST_FACETS:
        raise InputError(f"this plot would have {len(facets):,} panels. Give x more of the keys.")
    views: list[tuple[Measure, Limits | None]] = []
    for measure in measures:
        views.append((measure, None))
        has_room = len(grid.x) < 2 and len(facets) <= _MOST_WITH_CLOSE_UPS
        if has_room and (limits := _close_up_limits(grid, measure)):
            views.append((measure, limits))
    is_single = len(views) == 1
    across = (2 if len(facets) == 4 else 3) if is_single else min(len(views), 4)
    count = len(facets) * len(views)
    width, height = {1: (6.4, 3.0), 2: (4.4, 3.0)}.get(count, (3.2, 2.45))
    if len(grid.x) > 1:
        across, width, height = 1, 7.0, 2.4 + _LOOP_HEIGHT * len(grid.x)
    elif grid.is_crowded:
        needed = max(0.18, 0.12 * len(grid.series) * bool(grid.x)) * len(grid.varied) / len(facets)
        needed = min(needed, 10.0)
        across, width = (1, needed) if needed > width else (across, width)
        height += 0.6 * (across > 1 or count == 1)
    height += _LINE_HEIGHT * max(len(title.splitlines()) for title, _ in facets)
    figure, axes = panels(count, across, (width, height), sharey=is_single)
    for panel, ((title, cells), (measure, limits)) in zip(
        axes, product(facets, views), strict=True
    ):
        rows = grid.rows(measure)
        _draw_lines(panel, grid, measure, rows[rows.index.isin(cells)])
        name = grid.scenario.labels.get(measure.name, measure.in_words)
        unit = f" ({grid.unit})" if grid.unit and measure.in_scores else ""
        panel.set(ylabel=short(name + unit), title=title)
        if limits:
            panel.set(ylim=limits, title=f"{title}\nClose-up".strip())
    if grid.x:
        handles: Any = axes[0].containers
        names = [short(name, 50) for name in grid.series]
        fitting = figure.get_figwidth() // (0.6 + _LETTER_WIDTH * max(map(len, names)))
        figure.legend(handles, names, loc="outside lower center", ncols=max(1, int(fitting)))
    return figure


def _close_up_limits(grid: _Grid, measure: Measure) -> Limits | None:
    rows = grid.rows(measure).dropna(subset="value")
    down, up = _reach(rows, measure)
    bars = rows.assign(low=rows["value"] - down, high=rows["value"] + up)
    ideal = None if measure.better else measure.ideal_at(grid.scenario.alpha)
    centre = rows["truth"].median() if "truth" in rows else ideal
    is_only = rows["method"].nunique() == 1
    kept = rows.loc[(rows["method"] == grid.scenario.about) | is_only, "series"]
    return limits_without_far_series(bars, centre, set(kept))


def _draw_lines(panel: Axes, grid: _Grid, measure: Measure, rows: pd.DataFrame) -> None:
    series = grid.series
    step = 0.0
    style: dict[str, Any] = {"linewidth": 1.2, "markersize": 5}
    if len(grid.x) > 1:
        places = _mark_loops(panel, grid, rows)
        size = 3 if places.max(initial=0) < _MOST_MARKED else 0
        style |= {"drawstyle": "steps-mid", "markersize": size, "elinewidth": 0.5}
    else:
        column = rows[grid.x[0] if grid.x else "series"]
        places = _mark_levels(panel, grid, column)
        style["linestyle"] = "-" if _is_number(column) or grid.x == [grid.scenario.about] else ""
        # Series stand a little apart, so that equal values do not hide one another.
        if grid.x and len(rows):
            step = 0.008 * np.ptp(places) if style["linestyle"] else 0.7 / len(series)
    rows = rows.assign(_place=places).sort_values("_place")
    for number, name in enumerate(series):
        own = rows[rows["series"] == name]
        x = own["_place"].to_numpy() + step * (number - (len(series) - 1) / 2)
        y = own["value"].to_numpy()
        panel.errorbar(x, y, _reach(own, measure), **style, **series_style(number))
        if "truth" in own and style.get("linestyle") == "-" and len(own) > 1:
            panel.plot(own["_place"], own["truth"], **_TRUTH)
        elif "truth" in own:
            reach = step / 2 or 0.5
            panel.hlines(own["truth"], x - reach, x + reach, **_TRUTH)
    if (ideal := measure.ideal_at(grid.scenario.alpha)) is not None:
        panel.axhline(ideal, **_TRUTH)


def _mark_levels(panel: Axes, grid: _Grid, column: pd.Series) -> Floats:
    """Label the axis of one key, and give each row's place on it."""
    codes, levels = pd.factorize(column, sort=_is_number(column))
    names = grid.names(str(column.name), levels)
    if grid.x and grid.x != ["world"]:
        panel.set_xlabel(short(grid.scenario.label(column.name), 40))
    # A few uneven numbers, such as 20, 100 and 2,500, stand at equal steps.
    is_few = 1 < len(levels) <= 6
    if not _is_number(column) or (is_few and np.diff(levels).min() <= np.ptp(levels) / 12):
        inches = panel.figure.bbox.width / panel.figure.dpi * panel.get_position().width
        letters = int(inches / len(names) / _LETTER_WIDTH)
        if letters < min(max(map(len, names)), _FEWEST_LETTERS):
            slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
            panel.set_xticks(range(len(levels)), [short(name, 30) for name in names], **slant)
        else:
            widths = (max(letters, len(name) // 2, *map(len, name.split())) for name in names)
            panel.set_xticks(range(len(levels)), list(map(short, names, widths)))
        panel.set_xlim(-0.5, len(levels) - 0.5)
        return codes.astype(float)
    if is_few:
        panel.set_xticks(levels, [short(name, 14) for name in names])
    return column.to_numpy(float)


def _mark_loops(panel: Axes, grid: _Grid, rows: pd.DataFrame) -> Floats:
    """The same for several keys, each as a stair under the panel (Rücker and Schwarzer, 2014)."""
    coded = [pd.factorize(rows[key], sort=_is_number(rows[key])) for key in grid.x]
    codes = np.column_stack([each for each, _ in coded])
    settings, places = np.unique(codes, axis=0, return_inverse=True)
    edges = np.arange(len(settings) + 1) - 0.5
    corner = ScaledTranslation(0, 0, panel.transAxes)  # type: ignore[arg-type]
    inches = panel.figure.dpi_scale_trans + corner
    below = blended_transform_factory(panel.transData, inches)
    for loop, (key, (_, levels)) in enumerate(zip(grid.x, coded, strict=True)):
        foot = -_LOOP_HEIGHT * (loop + 1)
        stair = foot + _LINE_HEIGHT * settings[:, loop] / max(len(levels) - 1, 1)
        panel.stairs(stair, edges, baseline=None, color=GREY, transform=below, clip_on=False)
        names = grid.names(key, levels)
        names = names if len(names) <= 8 else [*names[:2], "…", names[-1]]
        text = short(f"{grid.scenario.label(key)}: {', '.join(names)}", 110)
        panel.text(edges[0], foot + 1.3 * _LINE_HEIGHT, text, size=8, transform=below)
    # Faint lines part the outermost loop.
    for start in np.flatnonzero(np.diff(settings[:, 0])):
        panel.axvline(start + 0.5, color="#dddddd", linewidth=0.8, zorder=0)
    panel.set(xticks=[], xlim=(edges[0], edges[-1]))
    return places.ravel().astype(float)


def _reach(rows: pd.DataFrame, measure: Measure) -> Floats:
    """How far each 95% Monte Carlo interval reaches down and up: Wilson's at a share of 0 or 1."""
    down = up = _Z * rows["mcse"].fillna(0).to_numpy()
    if measure.is_share:
        wilson = _Z**2 / ((rows["used"] / rows.get("cells", 1)).to_numpy() + _Z**2)
        down = np.where(rows["value"] == 1, wilson, down)
        up = np.where(rows["value"] == 0, wilson, up)
    if bounds := measure.bounds or ((0, 1) if measure.is_share else None):
        values = rows["value"].to_numpy()
        down = np.minimum(down, np.maximum(values - bounds[0], 0))
        up = np.minimum(up, np.maximum(bounds[1] - values, 0))
    return np.array([down, up])


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if"
