"""From a table of students to a Cohort."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.columns import AllColumns, Columns
from edusim.gradebooks.reading.groups import codes, read_groups, require_every_row
from edusim.tables.identity import identifiers, require_unique, whole_name
from edusim.tables.join import Joined, join
from edusim.tables.questions import ask_about_suspects, category_labels
from edusim.tables.reading import read_table
from edusim.tables.table import Table
from edusim.tables.totals import Totals

_DATE = re.compile(
    r"\d{4}-\d\d-\d\d\b.*|\d\d?[- ](jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)", re.I
)


@dataclass(frozen=True)
class Reading:
    cohort: Cohort
    notes: list[str]
    group_names: tuple[str, ...]
    """The treated group's, then the control group's."""
    students: dict[str, list[Any]]
    """Each student's row in the file, and the identifier if one was asked for."""
    enrolled: Cohort
    """The outcome and group of everyone in a group, those left out included."""
    experiment_names: list[str]
    table: Table
    kept: Flags
    """Which of the table's rows the cohort has."""
    grouped: Flags
    """And which are enrolled."""
    private: list[str]
    """Notes that name students."""


def read_cohort(source: Any, given: Columns, keep_gaps: bool = False) -> Reading:
    """The complete cases or, with `keep_gaps`, all who have an outcome."""
    columns = AllColumns.model_construct(
        **{key: value for key, value in given if key in AllColumns.model_fields}
    )
    named = [columns.outcome, columns.group or "", *columns.prior, *columns.category]
    table = _read_students(source, columns, [*filter(None, named), *columns.activity])
    priors = _priors(table, columns)
    outcome = table.numbers(columns.outcome)
    activities = {table.title(name): table.numbers(name) for name in columns.activity}
    treated, grouped, group_names = read_groups(table, columns)
    units = {
        role: category_labels(table, name)
        for role in ("cluster", "experiment")
        if (name := getattr(columns, role))
    }
    for role in units:
        require_every_row(table, getattr(columns, role))
    extra = {"prediction": table.numbers(columns.prediction)} if columns.prediction else {}
    extra |= {"received": table.flags(columns.received)} if columns.received else {}

    kept = grouped & ~np.isnan(outcome)
    needed = {getattr(columns, role): values for role, values in (units | extra).items()}
    for name, values in (priors | activities | needed | {columns.outcome: outcome}).items():
        gaps = np.isnan(values) if isinstance(values, np.ndarray) else codes(values)[0] < 0
        if gaps.all():
            raise InputError(f"{table.source}: the column '{name}' is empty.")
        kept &= (keep_gaps and name in priors and name not in needed) | ~gaps
    if not kept.any():
        raise InputError(f"{table.source}: no student has a value in every column that was named.")
    if kept.sum() > 1 and np.ptp(outcome[kept]) == 0:
        raise InputError(f"{table.source}: the outcome '{columns.outcome}' is constant.")

    prior, names, indicators = _design(priors, kept)
    coded = {role: codes(list(compress(labels, kept))) for role, labels in units.items()}
    cohort = Cohort(
        outcome[kept],
        treated[kept],
        prior,
        names,
        table.title(columns.outcome),
        indicators,
        activities={name: scores[kept] for name, scores in activities.items()},
        cluster=coded.get("cluster", (None,))[0],
        experiment=coded.get("experiment", (None,))[0],
        prediction=extra["prediction"][kept] if columns.prediction else None,
        received=extra["received"][kept] == 1 if columns.received else None,
    )
    numeric = {name: values for name, values in priors.items() if isinstance(values, np.ndarray)}
    numeric |= {columns.outcome: outcome, **activities}
    if columns.prediction:
        numeric[columns.prediction] = extra["prediction"]
    for name, values in numeric.items():
        ask_about_suspects(
            table,
            name,
            np.where(kept, values, np.nan),
            matters=lambda rows: _moves_the_estimate(cohort, rows[kept]),
        )
    _refuse_totals(table, columns.outcome, [*priors, *activities])
    notes = [f"Used {kept.sum()} students. Left out for missing values: {(~kept).sum()}."]
    if group_names:
        notes = ["Treated: {}; control: {}.".format(*group_names), _losses(treated, grouped, kept)]
    if categories := [name for name, values in priors.items() if isinstance(values, list)]:
        notes.append(f"Read as categories: {listing(categories)}.")
    students: dict[str, Sequence[Any]] = {"row": table.lines}
    students |= {"id": table.cells(columns.id)} if columns.id else {}
    listed = {name: list(compress(values, kept)) for name, values in students.items()}
    cluster = codes(units["cluster"])[0][grouped] if columns.cluster else None
    enrolled = Cohort(
        outcome[grouped], treated[grouped], outcome_name=cohort.outcome_name, cluster=cluster
    )
    experiments = coded["experiment"][1] if columns.experiment else []
    private = [table.unmatched] if isinstance(table, Joined) and table.unmatched else []
    return Reading(
        cohort,
        notes + table.notes,
        group_names,
        listed,
        enrolled,
        experiments,
        table,
        kept,
        grouped,
        private,
    )


def _read_students(source: Any, columns: AllColumns, named: list[str]) -> Table:
    table = read_table(source, named, columns)
    limits.require_within(len(table.rows), limits.STUDENTS, f"students in {table.source}")
    titles = identifiers(table) or ([table.title(columns.id)] if columns.id else [])
    # Where the student is the cluster, several rows of one student are meant.
    cluster = columns.cluster and table.has(columns.cluster) and table.title(columns.cluster)
    if cluster not in (*titles, *whole_name(table)):
        require_unique(table, titles, columns.experiment, is_named=bool(columns.id))
    if columns.join is not None:
        table = join(table, read_table(columns.join, named, columns, is_main=False), columns.id)
    for name in columns.as_is:
        table.find(name)  # a misspelt name must not be ignored
    return table


def _moves_the_estimate(cohort: Cohort, doubtful: Flags) -> bool:
    """Whether leaving some students out shifts ANCOVA's estimate by 0.4 of its standard error."""
    design = np.column_stack([cohort.treated, np.ones(len(cohort)), cohort.prior])
    complete = ~np.isnan(design).any(axis=1)
    rest = complete & ~doubtful
    if cohort.activities or (doubtful & ~complete).any() or rest.sum() <= design.shape[1]:
        return True
    with_them = np.linalg.pinv(design[complete])[0] @ cohort.outcome[complete]
    inverse = np.linalg.pinv(design[rest])
    slopes = inverse @ cohort.outcome[rest]
    residuals = cohort.outcome[rest] - design[rest] @ slopes
    variance = residuals @ residuals / (rest.sum() - design.shape[1])
    error = np.sqrt(variance * (inverse[0] @ inverse[0]))
    return bool(abs(with_them - slopes[0]) > 0.4 * error)


def _refuse_totals(table: Table, outcome: str, priors: list[str]) -> None:
    for title in filter(Totals(table, outcome).contain_outcome, priors) if priors else ():
        raise InputError(
            f"{table.source}: '{title}' is a total that contains the outcome, so it cannot be a "
            "prior or an activity. If it is from before the treatment, say so with --as-is."
        )


def _priors(table: Table, columns: AllColumns) -> dict[str, Floats | list[str | None]]:
    """Each prior column by its title: numbers, or the labels of a category."""
    roles = {table.find(columns.outcome): "outcome"}
    for role, name in [
        ("group", columns.group),
        ("experiment", columns.experiment),
        *(("activity", each) for each in columns.activity),
    ]:
        if name and (taken := roles.get(table.find(name))):
            raise InputError(f"'{name}' cannot be both the {taken} and the {role}.")
        roles |= {table.find(name): role} if name else {}
    if columns.prediction and (taken := roles.get(table.find(columns.prediction))):
        raise InputError(f"'{columns.prediction}' cannot be both the {taken} and the prediction.")
    coded = [table.find(name) for name in columns.category]
    priors: dict[str, Floats | list[str | None]] = {}
    for position in dict.fromkeys([*map(table.find, columns.prior), *coded]):
        name = table.header[position]
        if position in roles:
            raise InputError(f"'{name}' cannot be both the {roles[position]} and a prior.")
        priors[name] = category_labels(table, name) if position in coded else _prior(table, name)
    return priors


def _prior(table: Table, name: str) -> Floats | list[str | None]:
    """Numbers and letter grades are scores, and other words are categories."""
    if table.has_doubtful_letters(name):
        raise InputError(
            f"{table.source}, column '{name}': its letters could be grades or categories. Give a "
            "scale such as --letters A=4,B=3,C=2,D=1, or name it with --category."
        )
    advice = "If these are categories, name it with --category."
    if table.is_numeric(name):
        try:
            return table.numbers(name)
        except InputError as error:
            raise InputError(f"{error} {advice}") from None
    if _DATE.fullmatch(first := next(filter(None, table.column(name)), "")):
        fault = table.fault(name, first, "is a date. A spreadsheet turns a mark like 7/10 into one")
        raise InputError(f"{fault} {advice}")
    return category_labels(table, name)


def _design(
    priors: dict[str, Floats | list[str | None]], kept: Flags
) -> tuple[Floats, tuple[str, ...], tuple[str, ...]]:
    """The prior columns of the kept students, with an indicator for each level but the first."""
    columns, indicators, students = {}, [], int(kept.sum())
    for name, values in priors.items():
        if isinstance(values, np.ndarray):
            columns[name] = values[kept]
            continue
        coded, levels = codes([label for label, keep in zip(values, kept, strict=True) if keep])
        if len(levels) == students > 2:
            raise InputError(f"'{name}' has a category for each student, so it cannot be a prior.")
        width = len(columns) + len(levels)
        limits.require_within(
            width, limits.COLUMNS, f"covariates, with the categories of '{name}',"
        )
        limits.require_within(width * students, limits.ARRAY_CELLS, "cells of covariates")
        for code, level in list(enumerate(levels))[len(levels) > 1 :]:
            indicators.append(f"{name}={level}")
            columns[indicators[-1]] = np.where(coded < 0, np.nan, coded == code)
    matrix = np.column_stack(list(columns.values())) if columns else np.empty((students, 0))
    return matrix, tuple(columns), tuple(indicators)


def _losses(treated: Flags, grouped: Flags, kept: Flags) -> str:
    control = grouped & ~treated
    note = (
        f"Used {(treated & kept).sum()} treated and {(control & kept).sum()} control students. "
        f"Left out for missing values: {(treated & ~kept).sum()} treated, "
        f"{(control & ~kept).sum()} control"
    )
    return note + ("." if grouped.all() else f", and {(~grouped).sum()} in neither group.")
