"""A table of numbers as colours."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from edusim.reports.style import house_style, panels, short

_MOST_TICKS = 16
_MOST_CHARACTERS_ACROSS = 24
"""Labels that are longer than this in all are turned upright."""
_DARK = 0.6
"""A stronger correlation has a colour on which only white can be read."""


def draw_heat(panel: Axes, table: pd.DataFrame, cmap: str | Colormap, norm: Normalize) -> AxesImage:
    """Draw a table in a panel. `norm` puts its values between 0 and 1, and `cmap` colours those."""
    values = table.to_numpy(float)
    image = panel.imshow(values, aspect="auto", interpolation="none", cmap=cmap, norm=norm)
    _label(panel.xaxis, table.columns)
    _label(panel.yaxis, table.index)
    characters = sum(len(label.get_text()) for label in panel.get_xticklabels())
    if characters > _MOST_CHARACTERS_ACROSS:
        panel.tick_params("x", labelrotation=90)
    return image


def _label(axis: Axis, labels: pd.Index) -> None:
    stride = 1 + (len(labels) - 1) // _MOST_TICKS
    places = np.arange(len(labels))[::stride]
    texts = [
        f"{each:g}" if isinstance(each, float) else short(str(each)) for each in labels[places]
    ]
    axis.set_ticks(places, texts, fontsize=8)


def plot_correlations(table: pd.DataFrame) -> Figure:
    """Plot the correlation of each pair of a table's columns."""
    correlations = table.corr()
    side = 2.4 + 0.3 * len(correlations)
    with house_style():
        figure, (panel,) = panels(count=1, across=1, size=(side + 0.8, side - 0.6))
        image = draw_heat(panel, correlations, cmap="RdBu", norm=Normalize(-1, 1))
        figure.colorbar(image, label="correlation")
        for (row, column), value in np.ndenumerate(correlations.fillna(0).to_numpy()):
            colour = "white" if abs(value) > _DARK else "black"
            text = f"{value:z.1f}"
            panel.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    return figure
