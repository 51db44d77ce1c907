"""A causal diagram, with causes above their effects."""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from edusim.core.components import Diagram
from edusim.reports.page import Picture
from edusim.reports.style import BLUE, house_style, short

MOST_ARROWS = 120
_ROW_INCHES = 0.85
_BOX_REACH = 0.05
"""Half a box's height, in rows, for each line of text, and again for its padding."""
_PASSING_INCHES = 0.16
Node = str | tuple[int, int]
"""A name, or the point at which the arrow of some number passes some row."""
Places = dict[Node, tuple[float, float]]


def diagram_picture(diagram: Diagram) -> Picture | None:
    """The diagram with its caption, unless it is empty or too large to read."""
    if not 0 < len(diagram.arrows) <= MOST_ARROWS:
        return None
    caption = "Each arrow leads from a cause to its effect."
    if diagram.hidden:
        caption += " No method sees what is in a dashed box."
    return Picture("What causes what", plot_diagram(diagram), caption, name="diagram")


def plot_diagram(diagram: Diagram) -> Figure:
    """An arrow that passes a row gets a place in it, and so runs between the boxes."""
    depths = _depths(diagram.arrows)
    routes: list[list[Node]] = [
        [cause, *((number, row) for row in range(depths[cause] + 1, depths[effect])), effect]
        for number, (cause, effect) in enumerate(diagram.arrows)
    ]
    rows: list[list[Node]] = [[] for _ in range(max(depths.values()) + 1)]
    for node in dict.fromkeys(node for route in routes for node in route):
        rows[depths[node] if isinstance(node, str) else node[1]].append(node)
    width = max(4.2, *(sum(map(_width, row)) for row in rows))
    places = _untangled(rows, routes, width)
    with house_style():
        figure = Figure((width, _ROW_INCHES * (len(rows) - 0.3)))
        panel = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(len(rows) - 0.65, -0.35))
        panel.axis("off")
        for route in routes:
            _draw_arrow(panel, route, places)
        for name in depths:
            box = {
                "boxstyle": "round",
                "fc": "#dcecf7" if name in diagram.marked else "white",
                "ec": BLUE,
                "ls": "--" if name in diagram.hidden else "-",
            }
            panel.text(*places[name], _label(name), ha="center", va="center", size=10, bbox=box)
    return figure


def _depths(arrows: list[tuple[str, str]]) -> dict[str, int]:
    """Each name's row: below all its causes, and then as near to its effects as it can be."""
    causes = defaultdict(list)
    effects = defaultdict(list)
    for cause, effect in arrows:
        causes[effect].append(cause)
        effects[cause].append(effect)
    order = list(TopologicalSorter(causes).static_order())
    depths: dict[str, int] = {}
    for name in order:
        depths[name] = max((depths[cause] + 1 for cause in causes[name]), default=0)
    for name in order:
        if not causes[name]:
            depths[name] = min(depths[effect] for effect in effects[name]) - 1
    return depths


def _untangled(rows: list[list[Node]], routes: list[list[Node]], width: float) -> Places:
    """Sort each row by where its neighbours stand, a few times over, so that few arrows cross."""
    above = defaultdict(list)
    below = defaultdict(list)
    for upper, lower in (pair for route in routes for pair in pairwise(route)):
        above[lower].append(upper)
        below[upper].append(lower)
    places: Places = {}
    for depth, row in enumerate(rows):
        places |= _spread(row, depth, width)
    for neighbours, step in [(above, 1), (below, -1)] * 3 + [(above, 1)]:
        for depth in range(len(rows))[::step]:
            pull = {
                node: np.mean([places[each][0] for each in neighbours[node] or [node]])
                for node in rows[depth]
            }
            places |= _spread(sorted(pull, key=pull.__getitem__), depth, width)
    return places


def _spread(row: list[Node], depth: int, width: float) -> Places:
    widths = np.array([_width(node) for node in row])
    widths += (width - widths.sum()) / len(row)
    centres = np.cumsum(widths) - widths / 2
    return {node: (float(x), depth) for node, x in zip(row, centres, strict=True)}


def _label(name: str) -> str:
    return short(name, 16)


def _width(node: Node) -> float:
    """In inches."""
    if not isinstance(node, str):
        return _PASSING_INCHES
    return 0.35 + 0.085 * max(map(len, _label(node).splitlines()))


def _draw_arrow(panel: Axes, route: list[Node], places: Places) -> None:
    """From the foot of one box to the top of another, in a smooth curve."""
    points = np.array([places[node] for node in route])
    for end, inward in ((0, 1), (-1, -1)):
        lines = len(_label(str(route[end])).splitlines())
        points[end, 1] += inward * _BOX_REACH * (1.6 * lines + 1.2)
        # Arrows from different sides meet a box at different points.
        aside = (points[end + inward, 0] - points[end, 0]) / 6
        points[end, 0] += np.clip(aside, -_width(route[end]) / 3, _width(route[end]) / 3)
    vertices = [points[0]]
    last = len(points) - 2
    for step, (start, end) in enumerate(pairwise(points)):
        third = (end - start) / 3
        upright = np.array([0, third[1]])
        vertices += [
            start + (third if step == 0 else upright),
            end - (third if step == last else upright),
            end,
        ]
    path = Path(np.array(vertices), [Path.MOVETO] + [Path.CURVE4] * (len(vertices) - 1))
    style = {"arrowstyle": "-|>", "mutation_scale": 10, "color": "#333333", "linewidth": 0.9}
    panel.add_patch(FancyArrowPatch(path=path, **style))  # type: ignore[arg-type]
