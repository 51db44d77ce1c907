"""Rows of a log that repeat an answer: joined where that is meant, and else asked about.

The answers are a DataFrame whose index is each row's place in the table.
"""

import pandas as pd

from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.drills.logs.datashop import SKILL_JOINER
from edusim.tables.table import Table

_FEWEST_COPIES = 20
"""So many repeats that all agree in their mark are copies, and no coincidence."""
_NEARLY_ALL = 0.99
_SAME_MARKS_PER_CHANGE = 5
"""True second tries change the mark more often than this."""
_REPEATS_PER_IDENTICAL_ROW = 10


def combination(skills: str) -> str:
    """Skills that are joined by ~~, each once and in one order."""
    distinct = {skill.strip() for skill in skills.split(SKILL_JOINER)} - {""}
    return SKILL_JOINER.join(sorted(distinct))


def one_row_an_answer(answers: pd.DataFrame) -> pd.DataFrame:
    """Join the rows that give one answer once for each skill of its item.

    Left apart, each copy would be predicted from the one before it.
    """
    turn = answers.groupby(["learner", "item", "skill"]).cumcount()
    answer = answers.groupby(["learner", "item", turn]).ngroup()
    several = answers[answer.duplicated(keep=False)].fillna({"correct": -1}).groupby(answer)
    agree = several["correct"].nunique() == 1
    # Items of different skills may merely share a name. Then their marks often differ.
    if len(agree) < _FEWEST_COPIES or agree.mean() < _NEARLY_ALL:
        at_once = several["time"].nunique() == 1
        agree &= at_once & (agree[at_once].mean() >= _NEARLY_ALL)
    copied = answer.isin(agree.index[agree])
    if not copied.any():
        return answers
    joined = answers["skill"][copied].groupby(answer).agg(SKILL_JOINER.join).map(combination)
    answers = answers.assign(skill=answers["skill"].mask(copied, answer.map(joined)))
    return answers[~(copied & answer.duplicated())]


def without_duplicates(table: Table, answers: pd.DataFrame, reply: str | None) -> pd.DataFrame:
    """Settle the rows that may have been entered twice. Those that pass for tries are noted."""
    rows = pd.Series([tuple(table.rows[row]) for row in answers.index], answers.index)
    alike = rows.groupby(pd.factorize(rows)[0])
    if (alike.size() % 2 == 0).all():  # the whole log is there twice, true second tries and all
        return _settled(table, answers, alike.cumcount() % 2 == 1, reply)

    identical = rows.duplicated()
    at_once = answers.duplicated(["learner", "time", "item", "view", "skill", "mark"])
    if not _are_second_tries(answers, at_once):
        return _settled(table, answers, at_once, reply)
    # Where another column tells nearly all tries apart, rows that it does not are copies.
    again = at_once if at_once.any() else answers.duplicated(["learner", "item", "mark"])
    if 0 < identical.sum() <= again.sum() / _REPEATS_PER_IDENTICAL_ROW:
        return _settled(table, answers, identical, reply)
    return _settled(table, answers, at_once, reply or "keep")


def _are_second_tries(answers: pd.DataFrame, at_once: pd.Series) -> bool:
    """Whether the clock is so coarse that equal answers would often share a moment."""
    distinct = answers.drop_duplicates(["learner", "time", "item", "view", "mark"])
    other_answers = distinct.duplicated(["learner", "time"]).sum()
    other_marks = distinct.duplicated(["learner", "time", "item"]).sum()
    return bool(at_once.sum() <= min(other_answers, _SAME_MARKS_PER_CHANGE * (other_marks + 1)))


def without_echoes(table: Table, answers: pd.DataFrame, reply: str | None) -> pd.DataFrame:
    """Settle second tries that never change the mark, as true ones sometimes would."""
    marked = answers.dropna(subset="correct")
    before = marked.shift()
    again = (marked["learner"] == before["learner"]) & (marked["item"] == before["item"])
    marks = marked["correct"][again]
    if (marks == 0).sum() < _FEWEST_COPIES or (marks != before["correct"][again]).any():
        return answers
    return _settled(table, answers, again.reindex(answers.index, fill_value=False), reply)


def _settled(
    table: Table, answers: pd.DataFrame, copies: pd.Series, reply: str | None
) -> pd.DataFrame:
    """Keep or drop some rows as the user says, and count them. With no reply, ask."""
    if not copies.any():
        return answers
    lines = listing((table.lines[row] for row in sorted(answers.index[copies])), most=3)
    count = f"Rows that repeat an answer, mark and all: {copies.sum():,} (row {lines})"
    if reply is None:
        raise InputError(
            f"{table.source}: {count}. Leave them out as duplicates with "
            f"{option('duplicates', 'drop')}, or count them as further tries with "
            f"{option('duplicates', 'keep')}. If an answer has a row for each of its skills, "
            f"name their column with {option('skill')}.",
            "question",
            duplicates=["drop", "keep"],
        )
    fate = "count as further tries" if reply == "keep" else "were left out"
    table.note(f"{count}. They {fate}.")
    return answers if reply == "keep" else answers[~copies]
