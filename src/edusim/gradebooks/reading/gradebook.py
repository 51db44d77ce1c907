"""From a table of students to a Cohort."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, NamedTuple, Self

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.core.sources import Source
from edusim.core.wording import Note
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Part
from edusim.gradebooks.reading.columns import AllColumns, Columns
from edusim.gradebooks.reading.groups import Groups, read_groups, require_every_row
from edusim.gradebooks.reading.priors import Column, Labels, covariates, gaps_in, read_priors
from edusim.gradebooks.reading.roles import ask_about_roles
from edusim.gradebooks.reading.screening import ask_about_marks, refuse_totals
from edusim.tables.categories import coded
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.doubts.questions import category_labels
from edusim.tables.identity import identifiers, require_unique, whole_name
from edusim.tables.join import Joined, join
from edusim.tables.reading import read_table
from edusim.tables.table import Table

_MOST_SUBGROUPS = 20


class Sections(NamedTuple):
    """Sections that an analysis allowed for."""

    title: str
    """Their column."""
    number: int
    role: Literal["block", "cluster"]
    """Students are compared within a block. A cluster is in one group as a whole."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A cohort, with where it came from and what was done on the way."""

    cohort: Cohort
    notes: list[str]
    private: list[str]
    """Notes that name students."""
    group_names: tuple[str, ...]
    """Each treated group's, then the control group's. It is empty without a column of groups."""
    experiment_names: list[str]
    arm_names: list[str]
    """With three or more groups, the value of each arm."""
    subgroup_names: list[str]
    lacking_priors: int
    """How many students were left out only because they lack a prior."""
    sections: list[Sections] = field(default_factory=list)
    students: dict[str, list[int | str]]
    """Each student's row in the file, and the identifier if one was asked for."""
    enrolled: Cohort
    """The outcome and group of everyone in a group, those left out included."""
    table: Table
    kept: Flags
    """Which of the table's rows the cohort has."""
    grouped: Flags
    """Which of the table's rows are enrolled."""

    def name_of(self, by: Part, number: int | None) -> str | None:
        """What the file calls the arm, subgroup or experiment of some `number`."""
        names = {
            "arm": self.arm_names,
            "subgroup": self.subgroup_names,
            "experiment": self.experiment_names,
        }
        return None if number is None else names[by][number]

    def revised(self, cohort: Cohort, *notes: str) -> Self:
        """A copy with another `cohort`, and with further `notes` that say what was done."""
        return replace(self, cohort=cohort, notes=[*self.notes, *notes])


@dataclass(frozen=True, kw_only=True)
class _Values:
    """What the named columns hold, for every row of the table."""

    priors: dict[str, Column]
    outcome: Floats
    activities: dict[str, Floats]
    groups: Groups
    cluster: Labels | None
    experiment: Labels | None
    subgroup: Labels | None
    prediction: Floats | None
    received: Floats | None


def read_cohort(source: Source, given: Columns, keep_gaps: bool = False) -> Reading:
    """Read the complete cases or, with `keep_gaps`, also the students who lack a prior."""
    named = {key: value for key, value in given if key in AllColumns.model_fields}
    columns = AllColumns.model_construct(**named)
    return cohort_in(_read_students(source, columns), columns, keep_gaps)


def cohort_in(table: Table, columns: AllColumns, keep_gaps: bool) -> Reading:
    """The same, from a `table` that has been read already."""
    require_clear_codes([table], columns.in_use)
    ask_about_roles(table, columns)
    values = _read_values(table, columns)
    kept = _usable_rows(table, columns, values, keep_gaps)
    cohort = _cohort(values, kept, table.title(columns.outcome))
    ask_about_marks(table, _marks(values, columns), cohort, kept)
    scores = [name for name, each in values.priors.items() if isinstance(each, np.ndarray)]
    refuse_totals(table, columns.outcome, [*scores, *values.activities])

    students: dict[str, list[int | str]] = {"row": _of_kept(table.lines, kept)}
    if columns.id:
        students["id"] = _of_kept(table.cells(columns.id), kept)
    return Reading(
        cohort=cohort,
        notes=[*_notes(values, kept), *table.notes],
        private=[table.unmatched] if isinstance(table, Joined) and table.unmatched else [],
        group_names=values.groups.names,
        experiment_names=coded(list(compress(values.experiment or [], kept))).levels,
        arm_names=list(values.groups.arm_names),
        subgroup_names=coded(list(compress(values.subgroup or [], kept))).levels,
        lacking_priors=int(_usable_rows(table, columns, values, keep_gaps=True).sum() - kept.sum()),
        students=students,
        enrolled=_enrolled(values, cohort.outcome_name),
        table=table,
        kept=kept,
        grouped=values.groups.grouped,
    )


def _of_kept(values: Iterable[int | str], kept: Flags) -> list[int | str]:
    return list(compress(values, kept))


def _read_students(source: Source, columns: AllColumns) -> Table:
    """The table with one row a student, and with any joined file's columns."""
    roles = [columns.outcome, columns.group, *columns.prior, *columns.category, *columns.activity]
    named = [name for name in roles if name]
    table = read_table(source, named, columns)
    limits.require_within(table.size, limits.STUDENTS, f"students in {table.source}")
    _require_one_row_each(table, columns)
    if columns.join is not None:
        further = read_table(columns.join, named, columns, is_main=False)
        table = join(table, further, columns.join_on, columns.id)
    for each in table.overrulings:
        table.find(each.column)  # a misspelt name must not be ignored
    return table


def _require_one_row_each(table: Table, columns: AllColumns) -> None:
    titles = identifiers(table)
    if not titles and columns.id:
        titles = [table.title(columns.id)]
    cluster = None
    if columns.cluster and table.has(columns.cluster):
        cluster = table.title(columns.cluster)
    # Where the student is the cluster, several rows of one student are meant.
    if cluster not in (*titles, *whole_name(table)):
        require_unique(table, titles, columns.experiment, is_named=bool(columns.id))


def _read_values(table: Table, columns: AllColumns) -> _Values:
    _read_units(table, columns.block_column)  # it refuses blocks that could be misread
    priors = read_priors(table, columns)
    outcome = table.numbers(columns.outcome)
    groups = read_groups(table, columns)
    return _Values(
        priors=priors,
        outcome=outcome,
        activities={table.title(name): table.numbers(name) for name in columns.activity},
        groups=groups,
        cluster=_read_clusters(table, columns.cluster, groups),
        experiment=_read_units(table, columns.experiment),
        subgroup=_read_subgroups(table, columns.by),
        prediction=table.numbers(columns.prediction) if columns.prediction else None,
        received=table.flags(columns.received) if columns.received else None,
    )


def _read_units(table: Table, name: str | None) -> Labels | None:
    """Each student's section or term, if such a column was named."""
    if not name:
        return None
    labels = category_labels(table, name)
    require_every_row(table, name)
    return labels


def _read_clusters(table: Table, name: str | None, groups: Groups) -> Labels | None:
    """Blanks are no sign of merged cells where only one group has clusters, as with tutors."""
    if not name:
        return None
    labels = category_labels(table, name)
    sides = set(compress(groups.treated, labels))
    if not sides:
        raise InputError(f"{table.source}: the column '{name}' is empty.")
    return labels if len(sides) == 1 and groups.names else _read_units(table, name)


def _read_subgroups(table: Table, name: str | None) -> Labels | None:
    """Students without a subgroup make one of their own, and so stay in the headline."""
    labels = _read_units(table, name)
    if labels is None:
        return None
    count = len(set(filter(None, labels)))
    if not 2 <= count <= _MOST_SUBGROUPS:
        raise InputError(
            f"{table.source}, column '{name}': a column of subgroups needs 2 to {_MOST_SUBGROUPS} "
            f"values, but this has {count}."
        )
    return [label or "blank" for label in labels]


def _usable_rows(table: Table, columns: AllColumns, values: _Values, keep_gaps: bool) -> Flags:
    """The students who are in a group, and have every value that they need."""
    further = [
        (columns.experiment, values.experiment),
        (columns.prediction, values.prediction),
        (columns.received, values.received),
        (columns.outcome, values.outcome),
    ]
    needed: dict[str, Column] = dict(values.activities)
    needed |= {name: column for name, column in further if name and column is not None}

    kept = values.groups.grouped.copy()
    for name, column in (values.priors | needed).items():
        gaps = gaps_in(column)
        if gaps.all():
            raise InputError(f"{table.source}: the column '{name}' is empty.")
        if name in needed or not keep_gaps:
            kept &= ~gaps
    if not kept.any():
        raise InputError(f"{table.source}: no student has a value in every column that was named.")
    if kept.sum() > 1 and np.ptp(values.outcome[kept]) == 0:
        raise InputError(f"{table.source}: the outcome '{columns.outcome}' is constant.")
    return kept


def _cohort(values: _Values, kept: Flags, outcome_name: str) -> Cohort:
    priors = covariates(values.priors, kept)
    units = {
        "cluster": values.cluster,
        "experiment": values.experiment,
        "subgroup": values.subgroup,
    }
    codes = {
        role: coded(list(compress(labels, kept))).codes for role, labels in units.items() if labels
    }
    return Cohort(
        outcome=values.outcome[kept],
        treated=values.groups.treated[kept],
        prior=priors.matrix,
        prior_names=priors.names,
        outcome_name=outcome_name,
        indicators=priors.indicators,
        activities={name: scores[kept] for name, scores in values.activities.items()},
        cluster=codes.get("cluster"),
        experiment=codes.get("experiment"),
        subgroup=codes.get("subgroup"),
        arm=None if values.groups.arm is None else values.groups.arm[kept],
        prediction=None if values.prediction is None else values.prediction[kept],
        received=None if values.received is None else values.received[kept] == 1,
    )


def _enrolled(values: _Values, outcome_name: str) -> Cohort:
    grouped = values.groups.grouped
    return Cohort(
        outcome=values.outcome[grouped],
        treated=values.groups.treated[grouped],
        outcome_name=outcome_name,
        cluster=coded(values.cluster).codes[grouped] if values.cluster else None,
    )


def _marks(values: _Values, columns: AllColumns) -> dict[str, Floats]:
    """Every column of scores, by name."""
    marks = {name: each for name, each in values.priors.items() if isinstance(each, np.ndarray)}
    marks[columns.outcome] = values.outcome
    marks |= values.activities
    if columns.prediction and values.prediction is not None:
        marks[columns.prediction] = values.prediction
    return marks


def _notes(values: _Values, kept: Flags) -> list[str]:
    if values.groups.names:
        *treated, control = values.groups.names
        who = f"We compared {listing(treated)} (“treated”) with {control} (“control”)."
        notes = [who, _losses(values.groups, kept)]
    else:
        lost = f" Left out for missing values: {(~kept).sum()}." * (not kept.all())
        notes = [f"Used {kept.sum()} students.{lost}"]
    notes = [Note(text, "who") for text in notes]
    if categories := [name for name, each in values.priors.items() if isinstance(each, list)]:
        notes.append(f"Read as categories: {listing(categories)}.")
    return notes


def _losses(groups: Groups, kept: Flags) -> str:
    treated = groups.treated
    control = groups.grouped & ~treated
    used = f"Used {(treated & kept).sum()} treated and {(control & kept).sum()} control students."
    if kept.all():
        return used
    note = (
        f"{used} Left out for missing values: {(treated & ~kept).sum()} treated, "
        f"{(control & ~kept).sum()} control"
    )
    if groups.grouped.all():
        return f"{note}."
    return f"{note}, and {(~groups.grouped).sum()} in neither group."
