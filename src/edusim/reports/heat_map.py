"""A table of numbers as colours."""

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from edusim.reports.style import house_style, panels, short

_DARK = 0.45
"""Only white can be read on a colour with less light than this."""
_MOST_LEVEL = 8
"""With more columns than this, their names are turned upright."""


def plot_heat(
    table: pd.DataFrame, texts: pd.DataFrame, name: str, cmap: str, norm: Normalize
) -> Figure:
    """A `table` of some `name` in the colours that `norm` and `cmap` give, with `texts` on them."""
    rows, columns = table.shape
    is_level = columns <= _MOST_LEVEL
    size = (2.6 + columns * (0.95 if is_level else 0.3), 0.3 * rows + (0.4 if is_level else 1.6))
    with house_style():
        figure, (panel,) = panels(count=1, across=1, size=size)
        image = panel.imshow(table.to_numpy(float), cmap, norm, aspect="auto", interpolation="none")
        figure.colorbar(image, label=short(name))
        names = [short(str(each), 13 if is_level else 28) for each in table.columns]
        panel.set_xticks(range(columns), names, rotation=0 if is_level else 90)
        panel.set_yticks(range(rows), [short(str(each)) for each in table.index])
        light = image.to_rgba(table.fillna(0).to_numpy(float))[..., :3] @ [0.3, 0.6, 0.1]
        for (row, column), text in np.ndenumerate(texts.to_numpy()):
            colour = "white" if light[row, column] < _DARK else "black"
            panel.text(column, row, text, ha="center", va="center", fontsize=7.5, color=colour)
    return figure


def plot_correlations(table: pd.DataFrame) -> Figure:
    """Plot the correlation of each pair of a table's columns."""
    correlations = table.corr()
    texts = correlations.fillna(0).map("{:z.1f}".format)
    return plot_heat(correlations, texts, "correlation", "RdBu", Normalize(-1, 1))
