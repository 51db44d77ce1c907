"""DataShop's exports by student-step and by transaction."""

import re

import pandas as pd

from edusim.core.errors import listing
from edusim.tables.table import Table

LEARNER = "Anon Student Id"
OUTCOMES = ("First Attempt", "Correct First Attempt", "Outcome")
TIMES = ("First Transaction Time", "Time", "Step Start Time")
_PLACE = re.compile(r"problem hierarchy|level ?\(.*\)|problem name|step name", re.I)
_MODEL = re.compile(r"kc ?\((.*)\)", re.I)
_AUTOMATIC_MODELS = ("single-kc", "unique-step")


def is_export(table: Table) -> bool:
    return table.has(LEARNER) and any(map(table.has, OUTCOMES))


def steps(table: Table) -> list[str]:
    """A step's name tells it apart only within its problem, and a problem's within its unit."""
    places = [k for k, title in enumerate(table.header) if _PLACE.fullmatch(title)]
    return [" / ".join(filter(None, (row[k].strip() for k in places))) for row in table.rows]


def skill_model(table: Table) -> tuple[str | None, list[str]]:
    """The default model of skills, or else the first that a person made, and a note on it."""
    names = {
        title: found[1].casefold() for title in table.header if (found := _MODEL.fullmatch(title))
    }
    filled = [title for title in names if any(skills(table, title))]
    models = sorted(filled, key=lambda t: (names[t] != "default", names[t] in _AUTOMATIC_MODELS))
    if len(models) < 2:
        return next(iter(models), None), []
    return models[0], [f"Skills are those of {models[0]}. --skill chooses {listing(models[1:])}."]


def skills(table: Table, title: str) -> list[str]:
    """By transaction, each skill of a step has a column, all under one title."""
    places = [k for k, each in enumerate(table.header) if each == title]
    return ["~~".join(filter(None, (row[k].strip() for k in places))) for row in table.rows]


def first_attempts(table: Table, answers: pd.DataFrame) -> pd.Series:
    """Which answers are a learner's first attempt at a step, in one view of its problem.

    The answers are in order of time, and their index is their place in the table.
    """
    first = pd.Series(True, answers.index)
    step = answers[["learner", "item"]]
    if table.has("Problem View"):
        step = step.assign(view=pd.Series(table.cells("Problem View")))
    if table.has("Attempt At Step"):
        attempt = pd.Series(table.numbers("Attempt At Step")).loc[answers.index]
        outcome = pd.Series(table.cells("Outcome")).loc[answers.index]
        first = (attempt == 1) | (attempt.isna() & (outcome.str.casefold() == "study"))
    elif not any(map(table.has, OUTCOMES[:2])):
        first = ~step.duplicated() if "view" in step else (step != step.shift()).any(axis=1)
    # An export of several samples repeats the rows that they share.
    for title in filter(table.has, ("Sample", "Sample Name")):
        sample = pd.Series(table.cells(title)).loc[answers.index]
        moment = [*(step[name] for name in step), answers["time"]]
        first &= sample == sample.groupby(moment).transform("first")
    return first
