"""Self-contained HTML pages. Users' text in them is always escaped."""

import base64
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from edusim.reports.style import to_svg
from edusim.reports.text import cell_text


def render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content)


def answer_page(
    title: str,
    notes: list[str],
    tables: Mapping[str, Any],
    figures: Mapping[str, tuple[Figure, str]],
) -> dict[str, str]:
    """A page of notes, tables and captioned figures, and those figures, by their paths."""
    drawn = {name: (to_svg(figure), caption) for name, (figure, caption) in figures.items()}
    files = {
        f"figures/{name.lower().replace(' ', '-')}.svg": svg for name, (svg, _) in drawn.items()
    }
    return files | {
        "report.html": render(
            "reports/templates/answer.html", title=title, notes=notes, tables=tables, figures=drawn
        )
    }


def data_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("edusim", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell_text
    environment.filters["address"] = data_address
    return environment
