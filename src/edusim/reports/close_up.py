"""An axis that stays readable when a few series are far off."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

Limits = tuple[float, float]

_FAR = 4
"""A series is far off when it strays this many times as far as the next one."""
_MARGIN = 0.25
_MOST_LABELS = 6
_LINE_HEIGHT = 9
"""In points."""


def limits_without_far_series(bars: pd.DataFrame, ideal: float | None) -> Limits | None:
    """Limits that leave out up to half of the series, or None if none is far off.

    Args:
        bars: A `series`, a `value` and the `low` and `high` end of its bar, for each point.
        ideal: What the series stray from. Default: their median.
    """
    centre = bars["value"].median() if ideal is None else ideal
    bars = bars.assign(
        stray=(bars["value"] - centre).abs(),
        reach=np.maximum(bars["high"] - centre, centre - bars["low"]),
    )
    by_series = bars.groupby("series")[["stray", "reach"]].max().sort_values("stray")
    for kept in range((len(by_series) + 1) // 2, len(by_series)):
        if by_series["stray"].iloc[kept] > _FAR * by_series["reach"].iloc[:kept].max() > 1e-9:
            near = bars[bars["series"].isin(by_series.index[:kept])]
            low = min(near["low"].min(), centre)
            high = max(near["high"].max(), centre)
            margin = _MARGIN * (high - low)
            # The axis need not go where no bar does, such as past a share of 1.
            return (
                max(low - margin, min(bars["low"].min(), low) - margin / 5),
                min(high + margin, max(bars["high"].max(), high) + margin / 5),
            )
    return None


def close_up(panel: Axes, limits: Limits) -> None:
    """Set a panel's limits, and show each point beyond them as a triangle with its value."""
    panel.set_ylim(limits)
    low, high = limits
    for edge, direction, marker in ((high, 1, "^"), (low, -1, "v")):
        lines_of_labels = 0
        for container in panel.containers:
            line = container[0]
            x, y = np.asarray(line.get_data(), float)
            beyond = np.flatnonzero(direction * (y - edge) > 0)
            if not len(beyond):
                continue
            colour = line.get_color()
            panel.plot(x[beyond], np.full(len(beyond), edge), marker, color=colour, clip_on=False)
            lines_of_labels += 1
            stride = 1 + (len(beyond) - 1) // _MOST_LABELS
            for point in beyond[::stride]:
                panel.annotate(
                    f"{y[point]:.3g}",
                    (x[point], edge),
                    xytext=(0, -direction * _LINE_HEIGHT * lines_of_labels),
                    textcoords="offset points",
                    color=colour,
                    fontsize=8,
                    ha="center",
                    va="center",
                )
