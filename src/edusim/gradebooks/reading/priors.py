"""What was known before the course: scores, and categories that become indicators."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.tables.categories import coded, indicators
from edusim.tables.doubts.questions import category_labels
from edusim.tables.table import Table

Labels = list[str | None]
"""Each student's category, with None where it is missing."""
Column = Floats | Labels

_DATE = re.compile(
    r"\d{4}-\d\d-\d\d\b.*|\d\d?[- ](jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)", re.I
)


class Covariates(NamedTuple):
    """The priors as numbers, with a row for each student."""

    matrix: Floats
    names: tuple[str, ...]
    indicators: tuple[str, ...]
    """The names of the columns that mark a category."""


def gaps_in(column: Column) -> Flags:
    """Mark the students who have no value in a column."""
    if isinstance(column, np.ndarray):
        return np.isnan(column)
    return np.array([label is None for label in column], bool)


def read_priors(table: Table, columns: AllColumns) -> dict[str, Column]:
    """Read each prior column, by its title, as numbers or as the labels of a category."""
    roles = _other_roles(table, columns)
    categories = list(map(table.title, columns.category))
    priors: dict[str, Column] = {}
    for title in dict.fromkeys([*map(table.title, columns.prior), *categories]):
        if title in roles:
            raise InputError(f"'{title}' cannot be both the {roles[title]} and a prior.")
        read = category_labels if title in categories else _read_prior
        priors[title] = read(table, title)
    return priors


def _other_roles(table: Table, columns: AllColumns) -> dict[str, str]:
    """The roles that rule out being a prior, by title. No column may have two of them."""
    named = [
        ("group", columns.group),
        ("experiment", columns.experiment),
        *(("activity", name) for name in columns.activity),
        ("prediction", columns.prediction),
    ]
    roles = {table.title(columns.outcome): "outcome"}
    for role, name in named:
        if not name:
            continue
        title = table.title(name)
        if title in roles:
            raise InputError(f"'{name}' cannot be both the {roles[title]} and the {role}.")
        if role != "prediction":  # a prediction may serve as a prior too
            roles[title] = role
    return roles


def _read_prior(table: Table, name: str) -> Column:
    """Numbers and letter grades are scores, and other words are categories."""
    if table.has_doubtful_letters(name):
        raise InputError(
            f"{table.source}, column '{name}': its letters could be grades or categories. Give a "
            f"scale such as {option('letters', 'A=4,B=3,C=2,D=1')}, or name it with "
            f"{option('category')}.",
            "question",
            letters=["A=4,B=3,C=2,D=1"],
            category=[name],
        )
    advice = f"If these are categories, name it with {option('category')}."
    if table.is_numeric(name):
        try:
            return table.numbers(name)
        except InputError as error:
            raise InputError(
                f"{error} {advice}", "question", **error.fields, category=[name]
            ) from None
    first = next(filter(None, table.distinct(name)), "")
    if _DATE.fullmatch(first):
        fault = table.fault(name, first, "is a date. A spreadsheet turns a mark like 7/10 into one")
        raise InputError(f"{fault} {advice}", "question", category=[name])
    return category_labels(table, name)


def covariates(priors: dict[str, Column], kept: Flags) -> Covariates:
    """Put the priors of the kept students side by side, with indicators for the categories."""
    columns: dict[str, Floats] = {}
    indicator_names: list[str] = []
    for name, column in priors.items():
        if isinstance(column, np.ndarray):
            columns[name] = column[kept]
        else:
            marked = _indicators(name, list(compress(column, kept)), columns_before=len(columns))
            columns |= marked
            indicator_names += marked
    matrix = np.column_stack(list(columns.values())) if columns else np.empty((kept.sum(), 0))
    return Covariates(matrix, tuple(columns), tuple(indicator_names))


def _indicators(name: str, labels: Labels, columns_before: int) -> dict[str, Floats]:
    """A column for each level but the first, which the others are compared with."""
    codes, levels = coded(labels)
    if len(levels) == len(labels) > 2:
        raise InputError(f"'{name}' has a category for each student, so it cannot be a prior.")
    width = columns_before + len(levels)
    limits.require_within(width, limits.COLUMNS, f"covariates, with the categories of '{name}',")
    limits.require_within(width * len(labels), limits.ARRAY_CELLS, "cells of covariates")
    marks = indicators(codes, len(levels))
    # A lone level keeps its column, so that a note can later say that it is constant.
    first = 1 if len(levels) > 1 else 0
    return {f"{name}={levels[code]}": marks[:, code] for code in range(first, len(levels))}
