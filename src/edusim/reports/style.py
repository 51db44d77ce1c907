"""How every figure looks, and how it is saved."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from edusim.core.errors import printable

# Okabe and Ito's colours, told apart under the common kinds of colour blindness. Markers repeat
# the distinction, for print in grey.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"
GREY = "#777777"
_COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, "#000000")
_MARKERS = "os^Dv<PX>*"
_SETTINGS: Any = {
    "text.parse_math": False,  # a label such as $x^{ stays text
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # or else every tick is measured to place a title
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "edusim",
}
# These are in inches.
_LEAST_WIDTH = 5.0
_MARGIN_BESIDE = 0.4
_MARGIN_BELOW = 0.6
_DRAWING = threading.RLock()
"""Matplotlib's settings are global, and the app draws in more than one thread."""

Sharing = bool | Literal["row", "col"]


class _Shown(Figure):
    """A figure that a notebook shows by itself, whether or not pyplot has been imported."""

    def _repr_svg_(self) -> str:
        return to_svg(self)


@contextmanager
def house_style() -> Iterator[None]:
    """Within this, figures are drawn in edusim's style."""
    with _DRAWING, mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        # The viewer's own fonts draw an SVG's text.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def short(text: str, width: int = 28) -> str:
    """A label that fits a figure."""
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…")


def series_style(number: int) -> dict[str, Any]:
    """The colour and the marker of a series, as keywords for Matplotlib."""
    style = {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
    is_second_round = number // len(_COLOURS) % 2
    return style | {"markerfacecolor": "white"} if is_second_round else style


def panels(
    count: int,
    across: int,
    size: tuple[float, float],
    *,
    sharex: Sharing = False,
    sharey: Sharing = False,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with several panels.

    Args:
        count: How many panels it has.
        across: How many stand in a row, at most.
        size: The width and the height of one, in inches.
        sharex: Which panels have the same horizontal axis.
        sharey: Which have the same vertical one.
    """
    columns = min(count, across)
    rows = math.ceil(count / columns)
    panel_width, panel_height = size
    width = max(_LEAST_WIDTH, panel_width * columns + _MARGIN_BESIDE)
    height = panel_height * rows + _MARGIN_BELOW
    figure = _Shown((width, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey)
    axes = list(grid.ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def to_svg(figure: Figure) -> str:
    """A figure as SVG. It has no date, so the same figure always gives the same text."""
    with house_style():
        buffer = io.StringIO()
        # Unlike `savefig`, this draws the figure only once.
        FigureCanvasSVG(figure).print_svg(buffer, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
