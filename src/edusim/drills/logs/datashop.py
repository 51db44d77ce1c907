"""DataShop's exports by student-step and by transaction."""

import re

import pandas as pd

from edusim.core.errors import listing
from edusim.core.wording import option
from edusim.tables.table import Table

LEARNER = "Anon Student Id"
_OUTCOMES_BY_STEP = ("First Attempt", "Correct First Attempt")
OUTCOMES = (*_OUTCOMES_BY_STEP, "Outcome")
STEPS = "(steps)"
"""Stands for the title of the items, which several columns name together."""
VIEW = "Problem View"
TIMES = ("First Transaction Time", "Time", "Step Start Time")
SKILL_JOINER = "~~"
_WRONG = ("error", "bug", "jit", "initial_hint", "hint_level_change")
MARKS = {"ok": 1.0} | dict.fromkeys(_WRONG, 0.0)
"""What some tutors write for CORRECT, INCORRECT and HINT. BUG and JIT are foreseen errors."""
_PLACE = re.compile(r"problem hierarchy|level ?\(.*\)|problem name|step name", re.I)
_MODEL = re.compile(r"kc ?\((.*)\)", re.I)
_AUTOMATIC_MODELS = ("single-kc", "unique-step")


def is_export(table: Table) -> bool:
    """Whether a table has DataShop's columns for the learner and the outcome."""
    return table.has(LEARNER) and any(map(table.has, OUTCOMES))


def steps(table: Table) -> list[str]:
    """Each row's step, named with its problem and unit, since only those tell it apart."""
    columns = [number for number, title in enumerate(table.header) if _PLACE.fullmatch(title)]
    return _joined(table, columns, " / ")


def skills(table: Table, title: str) -> list[str]:
    """Each row's skills. By transaction, each has a column of its own, all under one title."""
    columns = [number for number, each in enumerate(table.header) if each == title]
    return _joined(table, columns, SKILL_JOINER)


def _joined(table: Table, columns: list[int], joiner: str) -> list[str]:
    """The filled cells of some columns, as one text for each row."""
    texts = []
    for row in table.rows:
        cells = [row[column].strip() for column in columns]
        texts.append(joiner.join(filter(None, cells)))
    return texts


def skill_model(table: Table) -> str | None:
    """The default model of skills, or else the first that a person made."""
    preference = {}
    for title in table.header:
        found = _MODEL.fullmatch(title)
        if found and any(skills(table, title)):
            name = found[1].casefold()
            preference[title] = (name != "default", name in _AUTOMATIC_MODELS)
    if not preference:
        return None
    chosen, *others = sorted(preference, key=lambda title: preference[title])
    if others:
        table.note(f"Skills are those of {chosen}. {option('skill')} chooses {listing(others)}.")
    return chosen


def first_attempts(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    """The answers that are a learner's first attempt at a step, in one view of its problem.

    The answers are in order of time, and their index is their place in the table.
    """

    def cells(title: str) -> pd.Series:
        return pd.Series(table.cells(title)).loc[answers.index]

    step = answers[["learner", "item", "view"]]
    if table.has("Attempt At Step"):
        attempt = pd.Series(table.numbers("Attempt At Step")).loc[answers.index]
        is_study = cells("Outcome").str.casefold() == "study"
        first = (attempt == 1) | (attempt.isna() & is_study)
    elif any(map(table.has, _OUTCOMES_BY_STEP)):
        first = pd.Series(True, answers.index)
    elif table.has(VIEW):
        first = ~step.duplicated()
    else:
        first = (step != step.shift()).any(axis=1)

    # An export of several samples repeats the rows that they share.
    moment = [*(step[name] for name in step), answers["time"]]
    for title in filter(table.has, ("Sample", "Sample Name")):
        sample = cells(title)
        first &= sample == sample.groupby(moment).transform("first")
    table.note("Read as DataShop's export: a step's first attempt counts, and a hint is wrong.")
    if not first.all():
        table.note(f"Left out {(~first).sum():,} rows that are no first attempt.")
    return answers[first]
