"""Rows of a log that repeat an answer: they are joined where that is meant, and else refused.

The answers are a DataFrame whose index is each row's place in the table.
"""

from collections import Counter

import pandas as pd

from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.drills.logs.datashop import SKILL_JOINER
from edusim.tables.table import Table

_FEWEST_COPIES = 20
"""So many repeats that all agree in their mark are copies, and no coincidence."""
_NEARLY_ALL = 0.99
_LEAST_DISTINCT_TIMES = 0.4
"""With a smaller share of distinct moments, the times are too coarse to tell answers apart."""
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


def refuse_duplicates(table: Table, answers: pd.DataFrame, has_times: bool) -> None:
    """Refuse a row that was entered twice."""
    answers = answers.sort_index()
    # A date with no time of day puts many answers at one moment, second tries among them.
    if has_times and (~answers.duplicated(["learner", "time"])).mean() > _LEAST_DISTINCT_TIMES:
        keys = list(answers[["learner", "item", "time"]].itertuples(index=False, name=None))
    else:
        keys = [tuple(table.rows[row]) for row in answers.index]
        if _identical_rows_are_ordinary(keys, answers):
            return
    first_lines: dict[tuple[object, ...], int] = {}
    for key, row in zip(keys, answers.index, strict=True):
        line = table.lines[row]
        first = first_lines.setdefault(key, line)
        if first != line:
            raise InputError(f"{table.source}: row {line} duplicates row {first}. Remove it.")


def _identical_rows_are_ordinary(rows: list[tuple[str, ...]], answers: pd.DataFrame) -> bool:
    """They are second tries, unless all rows are doubled or other columns tell most tries apart."""
    counts = Counter(rows)
    all_doubled = all(count % 2 == 0 for count in counts.values())
    identical = len(rows) - len(counts)
    repeats = answers.duplicated(["learner", "item", "mark"]).sum()
    return not all_doubled and identical > repeats / _REPEATS_PER_IDENTICAL_ROW


def refuse_copies(table: Table, answers: pd.DataFrame) -> None:
    """Refuse second tries that never change the mark, as true ones sometimes would."""
    marked = answers.dropna(subset="correct")
    before = marked.shift()
    again = (marked["learner"] == before["learner"]) & (marked["item"] == before["item"])
    marks = marked["correct"][again]
    if (marks == 0).sum() >= _FEWEST_COPIES and (marks == before["correct"][again]).all():
        raise InputError(
            f"{table.source}: row {table.lines[marks.index[0]]} and {len(marks) - 1:,} more repeat "
            "the answer before them, mark and all. If an answer has a row for each of its skills, "
            f"name their column with {option('skill')}."
        )
