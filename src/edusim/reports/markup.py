"""Tables for papers. Users' text in them stays text."""

import re

import pandas as pd

from edusim.reports.text import cell_text

_MARKDOWN_SIGNS = re.compile(r"([\\`*_\[\]<>|&$~!])")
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
        "±": r"$\pm$",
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
    header, *body = map(_latex_row, _text_rows(table))
    alignments = "".join(_alignment(table[name]) for name in table)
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


def _latex_row(row: list[str]) -> str:
    cells = [_LEADING_MINUS.sub("$-$", cell.translate(_LATEX_ESCAPES)) for cell in row]
    return " & ".join(cells) + r" \\"


def _alignment(column: pd.Series) -> str:
    """Numbers stand at the right, and texts at the left."""
    return "r" if column.astype(str).str.match(_NUMBER_OR_DASH).all() else "l"
