"""Tables for papers. Users' text in them stays text."""

import re
import textwrap
from collections.abc import Iterable

import pandas as pd

from edusim.reports.text import cell_text

_MARKDOWN_SIGNS = re.compile(r"([\\`*_\[\]<>|&$~!])")
_HEADING_WIDTH = 12
_MATH_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "phi chi psi omega Delta le ge pm"
)
_MATH = zip("αβγδεζηθικλμνξπρστφχψωΔ≤≥±", _MATH_NAMES.split(), strict=True)
_LATEX_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        **{sign: f"$\\{name}$" for sign, name in _MATH},
        "–": "--",
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    }
)
_LEADING_MINUS = re.compile(r"^-(?=\d)")
_NUMBER_OR_DASH = r"-?\d|–"


def markdown_text(text: str) -> str:
    """Text on one line, of which Markdown takes no sign for its own."""
    return _MARKDOWN_SIGNS.sub(r"\\\1", " ".join(cell_text(text).split()))


def to_markdown(table: pd.DataFrame) -> str:
    """A table in Markdown."""
    header, *body = ([markdown_text(cell) for cell in row] for row in _text_rows(table))
    rule = ["---"] * len(header)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(table: pd.DataFrame) -> str:
    """A table as a LaTeX tabular that needs no package."""
    headings, *rows = _text_rows(table)
    alignments = "".join(_alignment(column) for _, column in table.items())
    header = _latex_row(map(_latex_heading, headings, alignments))
    body = [_latex_row(map(_latex_text, row)) for row in rows]
    lines = [
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        header,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _text_rows(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows, with each cell on one line."""
    rows = [table.columns, *table.itertuples(index=False)]
    return [[" ".join(cell_text(cell).split()) for cell in row] for row in rows]


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_text(text: str) -> str:
    return _LEADING_MINUS.sub("$-$", text.translate(_LATEX_ESCAPES))


def _latex_heading(text: str, alignment: str) -> str:
    """A long heading is stacked, or it would push the table off the page."""
    lines = textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False)
    stack = r"\\".join(map(_latex_text, lines))
    return rf"\shortstack[{alignment}]{{{stack}}}" if len(lines) > 1 else stack


def _alignment(column: pd.Series) -> str:
    """Numbers stand at the right, and texts at the left."""
    return "r" if column.astype(str).str.match(_NUMBER_OR_DASH).all() else "l"
