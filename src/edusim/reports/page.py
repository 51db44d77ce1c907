"""Self-contained HTML pages. Users' text in them is always escaped."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from edusim.reports.style import to_svg
from edusim.reports.text import cell_text

_STARTS_AS_NUMBER = re.compile(r"[-−+]?\d|–$")
_LONG_TEXT = 40


@dataclass(frozen=True)
class Picture:
    """A figure, as a page shows it."""

    title: str
    figure: Figure
    caption: str
    name: str = ""
    """Of its file. Default: from the title."""

    @cached_property
    def svg(self) -> str:
        return to_svg(self.figure)


@dataclass(frozen=True, kw_only=True)
class Section:
    """A part of a study's report that its task adds."""

    title: str
    paragraphs: Sequence[str] = ()
    table: pd.DataFrame | None = None
    pictures: Sequence[Picture] = ()


def render(template: str, **content: object) -> str:
    """Fill a template, given by its path within the package."""
    return _environment().get_template(template).render(content)


def figure_files(pictures: Iterable[Picture], prefix: str = "") -> dict[str, str]:
    """Pictures as SVG, by their paths in a folder."""
    return {
        f"figures/{prefix}{each.name or each.title.lower().replace(' ', '-')}.svg": each.svg
        for each in pictures
    }


def answer_page(
    title: str,
    notes: Sequence[str],
    tables: Mapping[str, pd.DataFrame],
    pictures: Sequence[Picture] = (),
) -> dict[str, str]:
    """A page of notes, tables and pictures, and those pictures, by their paths in a folder."""
    page = render(
        "reports/templates/answer.html", title=title, notes=notes, tables=tables, pictures=pictures
    )
    return {**figure_files(pictures), "report.html": page}


def data_address(svg: str) -> str:
    """A figure as an address that holds it, so that a page needs no other file."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _column_styles(tables: Iterable[pd.DataFrame]) -> list[str]:
    """For each column: "text" to set it left, "long" to wrap it too, and "" for numbers."""
    styles = []
    for _, column in pd.concat(list(tables)).items():
        cells = [cell_text(each) for each in column]
        words = [cell for cell in cells if not _STARTS_AS_NUMBER.match(cell)]
        is_long = any(len(cell) > _LONG_TEXT for cell in cells)
        styles.append("long" if is_long else "text" if any(words) else "")
    return styles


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
    environment.filters["column_styles"] = _column_styles
    return environment
