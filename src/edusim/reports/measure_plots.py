"""Performance measures against the varied parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, TwoSlopeNorm
from matplotlib.figure import Figure

from edusim.core.errors import InputError, printable, unknown
from edusim.core.mcse import SHARES
from edusim.reports.heat_map import draw_heat
from edusim.reports.style import GREY, house_style, panels, series_style, short
from edusim.reports.text import cell_text, setting_text
from edusim.study.record import RunRecord

MOST_FACETS = 12
_Z = 1.96


def plot_measures(run: RunRecord, measures: Sequence[str], cells: Sequence[int]) -> Figure:
    """Each measure along one varied key, with a panel for each setting of the others.

    With too many such settings, heat maps.
    """
    summary = run.measured.loc[cells]
    for measure in set(measures) - set(summary["measure"]):
        raise InputError(unknown("measure", measure, summary["measure"].unique()))
    several = summary.groupby("method")["estimand"].transform(
        lambda each: len(set(each) - {""}) > 1
    )
    summary["series"] = summary["method"].where(
        ~several, summary["method"] + ": " + summary["estimand"]
    )
    series = list(summary["series"].unique())

    varied = run.cells.loc[cells]
    varied = varied.loc[:, varied.nunique() > 1]
    # The key with most values makes the best axis, and among equals a number does.
    along = max(
        reversed(list(varied)),
        key=lambda k: (varied[k].nunique(), _is_number(varied[k])),
        default=None,
    )
    others = [key for key in varied if key != along]
    facets = list(varied.groupby(others, sort=False)) if others else [((), varied)]
    if len(facets) > MOST_FACETS:
        return _heat_maps(summary, measures, varied, str(along), run.scenario.alpha)

    with house_style():
        across = len(measures) if len(measures) > 1 else 3
        figure, axes = panels(
            len(facets) * len(measures), across, (3.2, 2.6), sharey=len(measures) == 1
        )
        remaining = iter(axes)
        for values, facet in facets:
            title = setting_text(dict(zip(others, values, strict=True)))
            for measure in measures:
                panel, rows = next(remaining), summary.loc[facet.index]
                _draw(panel, rows[rows["measure"] == measure], along, series)
                _mark_ideal(panel, measure, run.scenario.alpha)
                panel.set(ylabel=measure.replace("_", " "), title=short(title, 44))
        if along:
            handles: Any = axes[0].containers
            names = [printable(name) for name in series]
            figure.legend(
                handles,
                names,
                loc="outside lower center",
                ncols=min(len(names), 3 if len(axes) < 3 else 5),
            )
    return figure


def _heat_maps(
    summary: pd.DataFrame, measures: Sequence[str], varied: pd.DataFrame, along: str, alpha: float
) -> Figure:
    """A panel for each measure and method: one key across, and each setting of the others down."""
    others, series = [key for key in varied if key != along], list(summary["series"].unique())
    down = varied[others].map(cell_text).agg(", ".join, axis=1)
    with house_style():
        count, across = len(series) * len(measures), min(len(series), 4 if len(series) != 6 else 3)
        figure, axes = panels(
            count, across if len(measures) == 1 else len(series), (2.9, 3.4), sharey=True
        )
        for place, measure in enumerate(measures):
            rows, own = (
                summary[summary["measure"] == measure],
                axes[place * len(series) :][: len(series)],
            )
            ideal = _ideal(measure, alpha) if measure != "power" else None
            low, high = rows["value"].min(), rows["value"].max()
            colours: Any = {"cmap": "viridis", "norm": Normalize(low, high)}
            if ideal is not None:
                # A share cannot stray far above its ideal, so large misses are cut off.
                reach = min(
                    max(high - ideal, ideal - low, 1e-9), 0.2 if measure in SHARES else np.inf
                )
                top = 1 if measure in SHARES else ideal + reach
                colours = {"cmap": "RdBu", "norm": TwoSlopeNorm(ideal, ideal - reach, top)}
            for panel, name in zip(own, series, strict=True):
                values = rows.loc[rows["series"] == name, "value"].groupby(level=0).first()
                table = pd.DataFrame({"value": values, "down": down, "across": varied[along]})
                table = table.pivot(index="down", columns="across", values="value")
                image = draw_heat(
                    panel, table.loc[down.unique(), varied[along].unique()], **colours
                )
                panel.set(title=short(name, 30), xlabel=printable(along))
            label = f"{measure.replace('_', ' ')} (MCSE up to {rows['mcse'].max():.2g})"
            figure.colorbar(
                image,
                ax=own,
                label=label,
                extend="min" if low < colours["norm"].vmin else "neither",
            )
        figure.supylabel(printable(", ".join(others)), fontsize=9)
    return figure


def _draw(panel: Axes, rows: pd.DataFrame, along: str | None, series: list[str]) -> None:
    key = along or "series"
    levels, numeric = list(rows[key].unique()), _is_number(rows[key])
    places = np.array(levels, float) if numeric else np.arange(len(levels))
    # Series stand a little apart, so that equal values do not hide one another.
    step = 0.008 * np.ptp(places) if numeric else 0.5 / len(series) * bool(along)
    for number, name in enumerate(series):
        own = rows[rows["series"] == name]
        own = own.sort_values(key) if numeric else own
        x = places[[levels.index(value) for value in own[key]]]
        panel.errorbar(
            x + step * (number - (len(series) - 1) / 2),
            own["value"].to_numpy(),
            _reach(own),
            linestyle="-" if numeric else "",
            linewidth=1.2,
            markersize=4,
            **series_style(number),
        )
    if not numeric:
        slant: Any = {"rotation": 25, "ha": "right"} if len("".join(map(str, levels))) > 30 else {}
        panel.set_xticks(places, [short(str(level), 24) for level in levels], **slant)
        panel.set_xlim(-0.5, len(levels) - 0.5)
    elif len(levels) <= 6 and np.diff(np.sort(places)).min(initial=np.inf) > np.ptp(places) / 12:
        panel.set_xticks(places, [f"{place:g}" for place in places])
    panel.set_xlabel(printable(along or ""))


def _reach(rows: pd.DataFrame) -> np.ndarray:
    """How far each 95% Monte Carlo interval reaches down and up: Wilson's at a share of 0 or 1."""
    reach = np.tile(_Z * rows["mcse"].fillna(0).to_numpy(), (2, 1))
    shares = rows["measure"].isin(SHARES).to_numpy()
    wilson = _Z**2 / (rows["used"].to_numpy() + _Z**2)
    for side, edge in enumerate((1, 0)):
        reach[side] = np.where(shares & (rows["value"] == edge), wilson, reach[side])
    return reach


def _ideal(measure: str, alpha: float) -> float | None:
    ideals = {"bias": 0, "coverage": 1 - alpha, "exaggeration": 1, "power": alpha}
    return (ideals | {"grade_bias": 0, "calibration_bias": 0, "calibration_slope": 1}).get(measure)


def _mark_ideal(panel: Axes, measure: str, alpha: float) -> None:
    if (ideal := _ideal(measure, alpha)) is not None:
        panel.axhline(ideal, color=GREY, linewidth=0.8, linestyle="--", zorder=0)


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if"
