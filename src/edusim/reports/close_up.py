"""The limits of a close-up, for a plot in which a few series are far off."""

import numpy as np
import pandas as pd

Limits = tuple[float, float]

_FAR = 2.5
"""A series is far off when it strays this many times as far as the next one."""
_MARGIN = 0.25


def limits_without_far_series(
    bars: pd.DataFrame, ideal: float | None, wanted: set[str]
) -> Limits | None:
    """Limits that leave out up to half of the series, or None if none is far off.

    Args:
        bars: A `series`, a `value` and the `low` and `high` end of its bar, for each point.
        ideal: What the series stray from. Default: their median.
        wanted: The series that must stay in view.
    """
    centre = bars["value"].median() if ideal is None else ideal
    bars = bars.assign(
        stray=(bars["value"] - centre).abs(),
        reach=np.maximum(bars["high"] - centre, centre - bars["low"]),
    )
    by_series = bars.groupby("series")[["stray", "reach"]].max().sort_values("stray")
    for kept in range((len(by_series) + 1) // 2, len(by_series)):
        is_far = by_series["stray"].iloc[kept] > _FAR * by_series["reach"].iloc[:kept].max() > 1e-9
        if (
            is_far
            and by_series["stray"].iloc[:kept].any()
            and wanted <= set(by_series.index[:kept])
        ):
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
