"""From a table with one row an answer to a Log."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.drills.logs import datashop
from edusim.tables.numbers import FLAGS, MISSING
from edusim.tables.options import FileOptions
from edusim.tables.reading import read_table
from edusim.tables.table import Table, flag_key, label_key

_FEWEST_LEARNERS = 10
_MARKS = FLAGS | {"hint": 0.0, "study": np.nan, "unknown": np.nan}
_NO_LABEL = MISSING | {"#ref!", "#value!", "#name?", "#div/0!"}
_FEWEST_COPIES = 20
"""So many repeats that all agree in their mark are copies, and no coincidence."""
_ZONE = r" ([A-Z]{3,4})$"
_RANDOM_CODE = re.compile(r"(?=\w*\d)(?=\w*[a-z][A-Z])(?!\w*[a-z]{4})\w+")
"""In such identifiers, letter case tells two apart."""


@dataclass(frozen=True)
class Log:
    """Sorted by learner, then in the order of answering."""

    learner: Codes
    item: Codes
    skill: Codes
    correct: Floats
    """NaN where an item was only studied."""
    item_names: list[str]
    notes: list[str]


def read_log(
    source: object,
    learner: str,
    item: str,
    correct: str,
    skill: str | None,
    order: str | None,
    options: FileOptions | None = None,
) -> Log:
    """Where the file lacks a column of a default name, DataShop's own takes its place."""
    expected = [learner, item, correct, skill or "skill", order or "order"]
    table = read_table(source, [*expected, datashop.LEARNER, *datashop.OUTCOMES], options)
    if not skill and table.has("skill"):
        skill = "skill"
    if not order and table.has("order"):
        order = "order"

    notes: list[str] = []
    exported = datashop.is_export(table)
    if exported:
        if learner == "learner" and not table.has(learner):
            learner = datashop.LEARNER
        if correct == "correct" and not table.has(correct):
            correct = next(filter(table.has, datashop.OUTCOMES))
        order = order or next(filter(table.has, datashop.TIMES), None)
        if not skill:
            skill, notes = datashop.skill_model(table)
    by_step = exported and item == "item" and not table.has(item)
    answers = pd.DataFrame(
        {
            "learner": _labels(table, learner),
            "item": datashop.steps(table) if by_step else _labels(table, item),
            "skill": _skills(table, skill) if skill else "",
            "mark": table.labels(correct),
            "time": _times(table, order) if order else np.arange(len(table.rows)),
        }
    ).sort_values(["learner", "time"], kind="stable")
    if exported:
        first = datashop.first_attempts(table, answers)
        answers = answers[first]
        notes.append(
            "Read as DataShop's export: a step's first attempt counts, and a hint is wrong."
        )
        if not first.all():
            notes.append(f"Left out {(~first).sum():,} rows that are no first attempt.")
    answers = answers.assign(correct=_marks(table, correct, answers["mark"]))

    rows = len(answers)
    answers = _one_row_an_answer(answers)
    if len(answers) < rows:
        notes.append(f"{rows - len(answers):,} rows repeat an answer for another of its skills.")
    if answers["skill"].str.contains("~~").any():
        notes.append("Each combination of skills counts as a skill of its own.")
    if skill and (blank := (answers["skill"] == "").sum()):
        notes.append(f"{blank:,} rows have no skill, and count as one further skill.")
    if not order:
        notes.append("With no order column, rows are taken to be in order of time.")
    _refuse_duplicates(table, answers.sort_index(), ordered=bool(order))
    _refuse_copies(table, answers)
    return _as_log(table, answers, notes)


def _as_log(table: Table, answers: pd.DataFrame, notes: list[str]) -> Log:
    learners, _ = _coded(answers["learner"])
    items, item_names = _coded(answers["item"])
    skills, _ = _coded(answers["skill"])
    right = answers["correct"].to_numpy(float)
    scored = ~np.isnan(right)
    if len(set(learners[scored])) < _FEWEST_LEARNERS or len(set(right[scored])) < 2:
        raise InputError(
            f"{table.source} needs right and wrong answers from {_FEWEST_LEARNERS} learners."
        )
    counts = [
        f"Read {scored.sum():,} answers of {learners.max() + 1:,} learners "
        f"to {len(item_names):,} items."
    ]
    if not scored.all():
        counts.append(f"{(~scored).sum():,} rows with no mark count as study.")
    rows = np.argsort(learners, kind="stable")
    return Log(
        learner=learners[rows],
        item=items[rows],
        skill=skills[rows],
        correct=right[rows],
        item_names=item_names,
        notes=[*counts, *notes, *table.notes],
    )


def _labels(table: Table, name: str, required: bool = True) -> list[str]:
    labels = table.labels(name, _NO_LABEL)
    if any(_RANDOM_CODE.fullmatch(cell) for cell in set(table.cells(name))):
        labels = [label and cell for label, cell in zip(labels, table.cells(name), strict=True)]
    if required and None in labels:
        raise InputError(
            f"{table.source}, row {table.lines[labels.index(None)]}: '{name}' is missing."
        )
    return [label or "" for label in labels]


def _skills(table: Table, name: str) -> list[str]:
    if table.header.count(name) > 1 and datashop.is_export(table):
        cells = datashop.skills(table, name)
    else:
        cells = _labels(table, name, required=False)
    tidy = {cell: _combination(cell) for cell in set(cells)}
    return [tidy[cell] for cell in cells]


def _combination(skills: str) -> str:
    """Skills that are joined by ~~, each once and in one order."""
    return "~~".join(sorted({skill.strip() for skill in skills.split("~~")} - {""}))


def _marks(table: Table, name: str, labels: pd.Series) -> pd.Series:
    marks = {}
    for label in labels.dropna().unique():
        if flag_key(label) not in _MARKS:
            raise table.fault(name, label, "is neither a yes (1) nor a no (0)")
        marks[label] = _MARKS[flag_key(label)]
    return labels.map(marks).astype(float)


def _one_row_an_answer(answers: pd.DataFrame) -> pd.DataFrame:
    """Join the rows that give one answer once for each skill of its item.

    Left apart, each copy would be predicted from the one before it.
    """
    turn = answers.groupby(["learner", "item", "skill"]).cumcount()
    answer = answers.groupby(["learner", "item", turn]).ngroup()
    several = answers[answer.duplicated(keep=False)].fillna({"correct": -1}).groupby(answer)
    agree = several["correct"].nunique() == 1
    # Items of different skills may merely share a name. Then their marks often differ.
    if len(agree) < _FEWEST_COPIES or agree.mean() < 0.99:
        at_once = several["time"].nunique() == 1
        agree &= at_once & (agree[at_once].mean() >= 0.99)
    copied = answer.isin(agree.index[agree])
    if not copied.any():
        return answers
    joined = answers["skill"][copied].groupby(answer).agg("~~".join).map(_combination)
    answers = answers.assign(skill=answers["skill"].mask(copied, answer.map(joined)))
    return answers[~(copied & answer.duplicated())]


def _coded(labels: pd.Series) -> tuple[Codes, list[str]]:
    """Numbers go in their own order, so that learner 10 comes after learner 9."""
    levels = sorted(labels.unique(), key=lambda text: (len(label_key(text)), label_key(text), text))
    code = {level: k for k, level in enumerate(levels)}
    return labels.map(code).to_numpy(np.intp), levels


def _times(table: Table, name: str) -> Any:
    """The rank of each row's number or date."""
    cells = pd.Series(table.cells(name))
    if table.is_numeric(name):
        readings = [pd.Series(table.numbers(name))]
    elif cells.str.contains(" days ").all():
        readings = [pd.to_timedelta(cells, errors="coerce")]
    else:
        if cells.str.extract(_ZONE)[0].nunique(dropna=False) == 1:  # one zone changes no order
            cells = cells.str.replace(_ZONE, "", regex=True)
        readings = [pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)]
        if readings[0].isna().any():
            readings = [
                pd.to_datetime(cells, format="mixed", dayfirst=first, errors="coerce", utc=True)
                for first in (True, False)
            ]
            # The parser swaps day and month where it must. A reading that needs that is wrong.
            leading = pd.to_numeric(cells.str.extract(r"^(\d\d?)[./-]\d")[0])
            parts = readings[0].dt.day, readings[1].dt.month
            fitting = [
                r
                for r, part in zip(readings, parts, strict=True)
                if (leading.isna() | (leading == part)).all()
            ]
            if not fitting and readings[0].notna().all():
                raise InputError(f"{table.source}: '{name}' mixes day-first and month-first dates.")
            readings = fitting or readings
    if (unread := readings[0].isna()).any():
        raise table.fault(name, table.cells(name)[unread.argmax()], "is not a number or a date")
    first, *others = (each.rank(method="dense").to_numpy() for each in readings)
    if any((first != other).any() for other in others):
        raise InputError(
            f"{table.source}: '{name}' could have the day or the month first. Write 2024-03-01."
        )
    return first


def _refuse_duplicates(table: Table, answers: pd.DataFrame, ordered: bool) -> None:
    """With no order, a repeat is ordinary, unless all rows are doubled or others are told apart."""
    # A date with no time of day puts many answers at one moment, second tries among them.
    if ordered and (~answers.duplicated(["learner", "time"])).mean() > 0.4:
        keys = list(answers[["learner", "item", "time"]].itertuples(index=False, name=None))
    else:
        repeats = answers.duplicated(["learner", "item", "mark"]).sum()
        keys = [tuple(table.rows[row]) for row in answers.index]
        doubled = all(count % 2 == 0 for count in Counter(keys).values())
        if not doubled and len(keys) - len(set(keys)) > repeats / 10:
            return
    first: dict[tuple[object, ...], int] = {}
    for key, row in zip(keys, answers.index, strict=True):
        line = table.lines[row]
        if first.setdefault(key, line) != line:
            raise InputError(f"{table.source}: row {line} duplicates row {first[key]}. Remove it.")


def _refuse_copies(table: Table, answers: pd.DataFrame) -> None:
    """True second tries sometimes change the mark, whether the first was right or wrong."""
    scored = answers.dropna(subset="correct")
    before = scored.shift()
    again = (scored["learner"] == before["learner"]) & (scored["item"] == before["item"])
    marks = scored["correct"][again]
    if (marks == 0).sum() >= _FEWEST_COPIES and (marks == before["correct"][again]).all():
        raise InputError(
            f"{table.source}: row {table.lines[marks.index[0]]} and {len(marks) - 1:,} more repeat "
            "the answer before them, mark and all. If an answer has a row for each of its skills, "
            "name their column with --skill."
        )
