"""From a table with one row an answer to a Log."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.options import Flag
from edusim.core.wording import option
from edusim.drills.learning.traces import SECONDS_A_DAY
from edusim.drills.logs import datashop, repeats
from edusim.drills.logs.times import times_of
from edusim.tables.categories import Coded, coded
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.numbers import FLAGS, any_number
from edusim.tables.options import FileOptions, MainFile, MaybeName, Name
from edusim.tables.reading import read_table
from edusim.tables.table import Table, flag_key, label_key

_FEWEST_LEARNERS = 10
_ANKI = ("card_id", "review_rating", "review_time")
_ANKI_MARKS = {0: np.nan, 1: 0.0, 2: 1.0, 3: 1.0, 4: 1.0}
"""A rating of 1 is a lapse, and 0 is a change of schedule by hand."""
_MARKS = FLAGS | {"hint": 0.0, "study": np.nan, "unknown": np.nan}
_POINTED_WHOLE = re.compile(r"(\d+)[.,]0+")
_ROUNDED = re.compile(r"-?\d[.,]\d+e\+[1-9]\d", re.I)
"""What a spreadsheet, or a column of floats, leaves of a long identifier."""


@dataclass(frozen=True)
class Log:
    """Answers, sorted by learner and then in the order of answering."""

    learner: Codes
    item: Codes
    skill: Codes
    correct: Floats
    """1 or 0, and NaN where an item was only studied."""
    item_names: list[str]
    notes: list[str]
    days: Floats | None = None
    """When each answer was given, if the log says so."""
    is_one_person: bool = False
    """Then each card stands as a `learner` of one item, and its ease as an ability."""

    @property
    def marked(self) -> Flags:
        """Which rows are right or wrong, and not only studied."""
        return ~np.isnan(self.correct)


class LogOptions(FileOptions):
    """A log, its columns, and replies to the questions of its reader."""

    dates: Annotated[Literal["day-first", "month-first"] | None, Flag("WAY", is_minor=True)] = (
        Field(None, description="How to read 01/02/2025: day-first or month-first.")
    )
    duplicates: Annotated[Literal["keep", "drop"] | None, Flag("WHAT", is_minor=True)] = Field(
        None, description="Rows that repeat an answer: keep them as further tries, or drop them."
    )
    file: MainFile
    learner: Name = Field("learner", description="Column of who answered.")
    item: Name = Field("item", description="Column of the item.")
    correct: Name = Field("correct", description="Column of 0 to 1; empty if only studied.")
    skill: MaybeName = Field(None, description="Column of the item's skill. Default: skill.")
    order: MaybeName = Field(
        None, description="Column of numbers or dates that order the answers. Default: order."
    )


def read_log(options: LogOptions) -> Log:
    """Read a log. Where it lacks a column of a default name, DataShop's own takes its place."""
    expected = [
        options.learner,
        options.item,
        options.correct,
        options.skill or "skill",
        options.order or "order",
    ]
    titles = [*expected, datashop.LEARNER, *datashop.OUTCOMES, *_ANKI]
    table = read_table(options.file, titles, options)
    require_clear_codes([table], expected)
    if all(map(table.has, _ANKI)) and not table.has(options.correct):
        return _from_anki(table, options)
    options = _with_columns(table, options)
    answers = _answers(table, options)
    if datashop.is_export(table):
        answers = datashop.first_attempts(table, answers)

    rows = repeats.without_duplicates(table, answers, options.duplicates)
    rows = rows.assign(correct=_marks(table, options.correct, rows["mark"]))
    answers = repeats.one_row_an_answer(rows)
    if joined := len(rows) - len(answers):
        table.note(f"{joined:,} rows repeat an answer for another of its skills, and were joined.")
    if answers["skill"].str.contains(datashop.SKILL_JOINER).any():
        table.note("Each combination of skills counts as a skill of its own.")
    if options.skill and (without_skill := (answers["skill"] == "").sum()):
        table.note(f"{without_skill:,} rows have no skill, and count as one further skill.")
    if not options.order:
        table.note("With no order column, rows are taken to be in order of time.")
    answers = repeats.without_echoes(table, answers, options.duplicates)
    return _as_log(table, _with_clock(table, answers))


def _with_clock(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    """Where the order gives no days, take them from a clock in the column `seconds`."""
    if "days" in answers or not table.has("seconds"):
        return answers
    seconds = pd.to_numeric(pd.Series(table.cells("seconds")), errors="coerce")
    days = seconds.to_numpy(float) / SECONDS_A_DAY
    timed = answers.assign(days=days[answers.index])
    # Seconds that fall as well as rise are how long each answer took.
    falls = (timed.groupby("learner")["days"].diff() < 0).any()
    return timed if np.isfinite(days).all() and not falls else answers


def _from_anki(table: Table, options: LogOptions) -> Log:
    """One person's reviews, under the titles that FSRS's tools use."""
    card, rating, time = _ANKI
    for name in filter(table.has, (options.learner, "user_id")):
        if len(set(table.cells(name))) > 1:
            raise InputError(f"{table.source}: an Anki log must have one person in '{name}'.")
    ratings = pd.Series(table.numbers(rating))
    table.refuse(rating, ~ratings.isin(_ANKI_MARKS), "is no rating from 1 to 4")
    titles = {"learner": card, "item": card, "correct": rating, "skill": None, "order": time}
    answers = _answers(table, options.model_copy(update=titles))
    answers = answers.assign(item="card", correct=ratings.map(_ANKI_MARKS))
    if by_hand := (ratings == 0).sum():
        table.note(f"Rows left out for a rating of 0: {by_hand:,}.")
    answers = repeats.without_duplicates(
        table, answers.dropna(subset="correct"), options.duplicates
    )
    cards = answers["learner"].nunique()
    if cards < _FEWEST_LEARNERS or answers["correct"].nunique() < 2:
        raise InputError(f"{table.source} needs lapses and recalls of {_FEWEST_LEARNERS} cards.")
    log = _as_log(table, answers)
    note = f"Read one person's {len(answers):,} reviews of {cards:,} cards. A 1 is a lapse."
    return replace(log, is_one_person=True, notes=[note, *table.notes])


def _with_columns(table: Table, options: LogOptions) -> LogOptions:
    """The options, with the columns that stand in for those that were not named."""
    titles = {
        name: name for name in ("skill", "order") if table.has(name) and not getattr(options, name)
    }
    options = options.model_copy(update=titles)
    if not datashop.is_export(table):
        return options
    stand_ins = {
        "learner": datashop.LEARNER,
        "item": datashop.STEPS,
        "correct": next(filter(table.has, datashop.OUTCOMES)),
    }
    found: dict[str, str | None] = {
        name: title
        for name, title in stand_ins.items()
        if getattr(options, name) == name and not table.has(name)
    }
    found["order"] = options.order or next(filter(table.has, datashop.TIMES), None)
    found["skill"] = options.skill or datashop.skill_model(table)
    return options.model_copy(update=found)


def _answers(table: Table, options: LogOptions) -> pd.DataFrame:
    """The rows by learner and time. Their index is their place in the table."""
    columns = {
        "learner": _labels(table, options.learner),
        "item": datashop.steps(table)
        if options.item == datashop.STEPS
        else _labels(table, options.item),
        "skill": _skills(table, options.skill) if options.skill else "",
        "mark": table.labels(options.correct),
        "view": table.cells(datashop.VIEW) if table.has(datashop.VIEW) else "",
        "time": np.arange(len(table.rows)),
    }
    answers = pd.DataFrame(columns)
    if options.order:
        answers = answers.assign(**times_of(table, options.order, options.dates))
    # Rows of one moment keep the file's order, which may have the newest first.
    steps = answers.groupby("learner")["time"].diff()
    if steps.min() < 0 and steps.max() <= 0:
        answers = answers[::-1]
    return answers.sort_values(["learner", "time"], kind="stable")


def _labels(table: Table, name: str, required: bool = True) -> list[str]:
    """A column of identifiers. Programs write them, so letter case tells two apart."""
    labels = table.labels(name)
    if required and None in labels:
        line = table.lines[labels.index(None)]
        raise InputError(f"{table.source}, row {line}: '{name}' is missing.")
    cells = [cell if label else "" for label, cell in zip(labels, table.cells(name), strict=True)]
    exact = {}
    for cell in dict.fromkeys(cells):
        if _ROUNDED.fullmatch(cell) and not table.is_as_is(name):
            raise table.fault(
                name,
                cell,
                "has lost digits, so two identifiers may have become one. Export the column as "
                f"text, or say that it is whole with {option('as_is', name)}",
            )
        whole = _POINTED_WHOLE.fullmatch(cell)
        exact[cell] = whole[1] if whole else cell
    if twins := len(exact) - len(set(map(str.casefold, exact))):
        table.note(
            f"{name}: identifiers that differ from another only by case stay apart: {twins:,}."
        )
    return [exact[cell] for cell in cells]


def _skills(table: Table, name: str) -> list[str]:
    if table.header.count(name) > 1 and datashop.is_export(table):
        cells = datashop.skills(table, name)
    else:
        cells = _labels(table, name, required=False)
    tidy = {cell: repeats.combination(cell) for cell in set(cells)}
    return [tidy[cell] for cell in cells]


def _marks(table: Table, name: str, labels: pd.Series) -> pd.Series:
    """1 for full credit and 0 for less, and NaN for no mark."""
    known = _MARKS | datashop.MARKS if datashop.is_export(table) else _MARKS
    marks = {}
    partial = 0
    for label, count in labels.value_counts(sort=False).items():
        key = flag_key(str(label))
        if key in known:
            marks[label] = known[key]
        elif 0 < (any_number(label) or 0) < 1:
            marks[label] = 0.0
            partial += count
        else:
            raise table.fault(name, str(label), "is not a yes (1), a no (0) or a credit between")
    if partial:
        table.note(f"Marks with partial credit count as wrong, since only 1 is right: {partial:,}.")
    return labels.map(marks).astype(float)


def _as_log(table: Table, answers: pd.DataFrame) -> Log:
    learner, learners = _shortest_first(answers["learner"])
    answers = answers.assign(learner=learner).sort_values("learner", kind="stable")
    item, items = _shortest_first(answers["item"])
    marked = answers.dropna(subset="correct")
    if marked["learner"].nunique() < _FEWEST_LEARNERS or marked["correct"].nunique() < 2:
        raise InputError(
            f"{table.source} needs right and wrong answers from {_FEWEST_LEARNERS} learners."
        )
    counts = [
        f"Read {len(marked):,} answers of {len(learners):,} learners to {len(items):,} items."
    ]
    if studied := len(answers) - len(marked):
        counts.append(f"{studied:,} rows with no mark count as study.")
    return Log(
        learner=np.sort(learner),
        item=item,
        skill=_shortest_first(answers["skill"]).codes,
        correct=answers["correct"].to_numpy(float, copy=True),
        item_names=items,
        days=answers["days"].to_numpy(float, copy=True) if "days" in answers else None,
        notes=[*counts, *table.notes],
    )


def _shortest_first(labels: pd.Series) -> Coded:
    """Code labels by length and then by alphabet, so that learner 10 comes after learner 9."""
    levels = sorted(
        set(labels.tolist()), key=lambda text: (len(label_key(text)), label_key(text), text)
    )
    return coded(labels.tolist(), levels)
