"""Terms whose exams are marked on different scales."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.wording import Note
from edusim.effects.cohort import Cohort

_ERRORS_PAST_CHANCE = 3
_LEAST_LOG_RATIO = 0.2
"""SDs within about a fifth of each other are on one scale, however many students there are."""
_LEAST_LOG_RATIO_OF_MARKS = 0.15
_FENCE = 2.5
"""A score this many interquartile ranges beyond the quartiles says nothing of the scale."""
_FEWEST = 5
"""Fewer scores do not show a spread."""


class _Marks(NamedTuple):
    """One term's ordinary scores."""

    students: int
    mean: float
    spread: float
    """The SD around the two groups' means, so that an effect does not widen it."""
    size: float
    """The mean distance from zero."""
    top: float


def on_one_scale(cohort: Cohort) -> tuple[Cohort, tuple[Note, ...]]:
    """Put a `cohort`'s exams that clearly differ in scale on the last listed one's, and say so.

    Another scale stretches the marks themselves, and not only their spread: a class that is more
    alike has sat the same exam. The note has the kind "rescaled", and that term's `number`.
    """
    term = cohort.experiment
    seen = ~np.isnan(cohort.outcome)
    if term is None or len(np.unique(cohort.outcome[seen])) <= 2:
        return cohort, ()
    marks = {}
    for number in np.unique(term[seen]).tolist():
        rows = seen & (term == number)
        marks[number] = _marks(cohort.outcome[rows], cohort.treated[rows])
    known = {key: each for key, each in marks.items() if each.students >= _FEWEST and each.spread}
    if len(known) < 2 or not _clearly_differ(list(known.values())):
        return cohort, ()
    last = int(term[np.isin(term, list(known))][-1])
    goal = known[last]
    scaled = cohort.outcome.copy()
    for number, own in marks.items():
        # A handful of scores shows only how large the marks are.
        stretch = goal.spread / own.spread if number in known else goal.size / (own.size or 1)
        rows = term == number
        scaled[rows] = goal.mean + (scaled[rows] - own.mean) * stretch
    text = "the exams differ in scale. All are put in the last term's points, by mean and SD."
    return replace(cohort, outcome=scaled), (Note(text, "rescaled", number=last),)


def _marks(scores: Floats, treated: Flags) -> _Marks:
    ordinary = _are_ordinary(scores)
    scores = scores[ordinary]
    group = treated[ordinary].astype(np.intp)
    group_means = np.bincount(group, scores) / np.maximum(np.bincount(group), 1)
    deviations = scores - group_means[group]
    return _Marks(
        students=len(scores),
        mean=scores.mean(),
        spread=float(np.sqrt(deviations @ deviations / max(len(scores) - 2, 1))),
        size=np.abs(scores).mean(),
        top=np.abs(scores).max(),
    )


def _are_ordinary(scores: Floats) -> Flags:
    """All but absentees' zeros, and other scores far from the rest."""
    ordered = np.sort(scores[scores != 0])
    if len(ordered) < _FEWEST:
        return np.ones(len(scores), bool)
    quarter = len(ordered) // 4
    low, high = ordered[quarter], ordered[-1 - quarter]
    reach = _FENCE * ((high - low) or np.ptp(ordered))
    return (low - reach <= scores) & (scores <= high + reach)


def _clearly_differ(terms: list[_Marks]) -> bool:
    students = np.array([each.students for each in terms])
    spreads, sizes, tops = np.log([(each.spread, each.size, each.top) for each in terms]).T
    gaps = spreads - np.average(spreads, weights=students)
    # A log SD has a variance of about 1/(2n), and its gap from the mean of all a little less.
    total = students.sum()
    errors = np.sqrt((total - students) / (2 * students * total))
    is_past_chance = (np.abs(gaps) >= _ERRORS_PAST_CHANCE * errors).any()
    widest, narrowest = gaps.argmax(), gaps.argmin()
    larger_marks = min(sizes[widest] - sizes[narrowest], tops[widest] - tops[narrowest])
    return bool(
        is_past_chance
        and np.ptp(gaps) >= _LEAST_LOG_RATIO
        and larger_marks >= _LEAST_LOG_RATIO_OF_MARKS
    )
