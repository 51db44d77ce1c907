"""The measure against each parameter that was searched."""

import pandas as pd
from matplotlib.figure import Figure

from edusim.reports.style import GREY, house_style, panels, series_style, short

_COLUMNS = 3


def plot_search(tried: pd.DataFrame, answer: pd.DataFrame, keys: list[str]) -> Figure:
    """A panel for each key, with every sound candidate in `tried` and the confirmed `answer`."""
    sound = tried[tried["problem"] == ""]
    area = 6 + 40 * sound["used"] / sound["used"].max()
    columns = min(len(keys), _COLUMNS)
    with house_style():
        figure, axes = panels(len(keys), columns, (3.0, 2.6))
        for panel, key in zip(axes, keys, strict=True):
            places, found = sound[key], answer[key]
            if places.dtype.kind not in "if":
                places, found = (each.astype(str).map(short) for each in (places, found))
                panel.margins(x=0.3)
            panel.scatter(places, sound["value"], s=area, color=GREY, alpha=0.5, linewidths=0)
            style = series_style(0)
            panel.errorbar(found, answer["value"], yerr=1.96 * answer["mcse"], **style)
            panel.set_xlabel(short(key))
        for panel in axes[::columns]:
            panel.set_ylabel(short(answer["measure"].iloc[0]))
    return figure
