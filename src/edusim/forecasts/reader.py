"""The columns that a past and a current class both have, as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.tables.identity import identifiers, personal, require_no_copies, require_unique
from edusim.tables.options import FileOptions
from edusim.tables.questions import ask_about_suspects, honest_marks, on_other_scales
from edusim.tables.reading import read_table
from edusim.tables.table import Table, label_key
from edusim.tables.titles import core
from edusim.tables.totals import Totals

_FEWEST_PAST = 20
_MOST_LEVELS = 50
_CLOCK = re.compile(r"submission time|lateness|last (access|downloaded)|max points|denominator")
"""What platforms add about a mark, or about the export."""


@dataclass(frozen=True)
class Classes:
    names: list[str]
    owners: list[str]
    """The column of the files that each feature comes from."""
    past: Floats
    scores: Floats
    current: Floats
    labels: dict[str, list[Any]]
    """What tells the current students apart, where their order alone would not."""
    notes: list[str]
    full_marks: float | None
    """Of the outcome, where the file gives them."""


def read_classes(
    past_source: Any,
    current_source: Any,
    outcome: str,
    chosen: Sequence[str],
    ignored: Sequence[str],
    id: str | None,
    options: FileOptions,
) -> Classes:
    past = read_table(past_source, [outcome, *chosen], options)
    current = read_table(current_source, past.header, options, is_main=False, keep_blank=True)
    require_unique(current, identifiers(current), is_named=bool(id))
    require_no_copies(past)  # a student may retake a course, but a copied row would leak
    for name in options.as_is:
        (past if past.has(name) else current).find(name)  # a misspelt name must not be ignored
    scores = honest_marks(past, outcome)
    scored = ~np.isnan(scores)
    if scored.sum() < _FEWEST_PAST or np.ptp(scores[scored]) == 0:
        raise InputError(
            f"{past.source} needs {_FEWEST_PAST} students with differing scores in '{outcome}'."
        )
    barred = {past.title(name) for name in (outcome, *ignored)}
    if chosen:
        titles = list(dict.fromkeys(map(past.title, chosen)))
        for title in barred.intersection(titles):
            raise InputError(f"'{title}' is the outcome or ignored, so it cannot be a feature.")
    else:
        barred |= {*personal(past), *([past.title(id)] if id and past.has(id) else [])}
        titles = [
            title
            for title in past.header
            if title
            and title not in barred
            and past.counterpart(title, current)
            and not _CLOCK.search(core(title))
        ]

    columns: dict[str, Any] = {}
    owners, notes, unused = list[str](), list[str](), list[str]()
    totals = list(filter(Totals(past, outcome).contain_outcome, titles))
    if totals and chosen:
        raise InputError(
            f"'{totals[0]}' is a total that contains the outcome. If not, say --as-is."
        )
    notes += [f"Not used, being totals that contain the outcome: {listing(totals)}."] * bool(totals)
    for title in (title for title in titles if title not in totals):
        own = _features(past, current, title, scored, notes, bool(chosen))
        columns |= own
        owners += [title] * len(own)
        unused += [title] * (not own)
        limits.require_within(len(columns), limits.COLUMNS, "features")
    if not columns:
        raise InputError(f"{past.source} and {current.source} share no column to forecast from.")
    before, now = (np.column_stack(each) for each in zip(*columns.values(), strict=True))
    gaps = [np.isnan(each).any(axis=1).sum() for each in (before, now)]
    notes = [
        f"Learned from {scored.sum()} past students, and {listing(dict.fromkeys(owners))}.",
        *[f"Left out {(~scored).sum()} past students with no {outcome}."] * (not scored.all()),
        *[f"Not used, being empty, constant, not yet sat, or free text: {listing(unused)}."]
        * bool(unused),
        *["Gaps of {} past and {} current students were estimated from other scores.".format(*gaps)]
        * any(gaps),
        *notes,
        *(
            f"In {which}: {note}"
            for which, t in (("the past", past), ("this class", current))
            for note in t.notes
        ),
    ]
    labels: dict[str, list[Any]] = {"id": current.cells(id)} if id else {}
    if not id and current.lines[-1] - current.lines[0] >= len(current.lines):
        labels["row"] = list(current.lines)  # pasted beside the file, the rest would slip
    return Classes(
        names=list(columns),
        owners=owners,
        past=before,
        scores=scores[scored],
        current=now,
        labels=labels,
        notes=notes,
        full_marks=past.full_marks(outcome),
    )


def _features(
    past: Table, current: Table, title: str, scored: Any, notes: list[str], named: bool
) -> dict[str, Any]:
    """A column's values in both classes: itself, an indicator for each level, or nothing."""
    theirs = past.counterpart(title, current) or title
    if past.is_numeric(title) and not past.has_doubtful_letters(title):
        before = honest_marks(past, title)[scored]
        now = current.numbers(theirs)
        old, new = before[~np.isnan(before)], now[~np.isnan(now)]
        if not len(new) or len(set(old)) < 2 or (not named and _says_nothing_yet(old, new)):
            return {}
        if not on_other_scales(old, new):
            ask_about_suspects(current, theirs, now, beside=old)
        if on_other_scales(old, new) or (not named and _far_apart(old, new)):
            raise InputError(
                f"'{title}' runs from {old.min():g} to {old.max():g} in {past.source}, and from "
                f"{new.min():g} to {new.max():g} in {current.source}. Put both on one scale, or "
                "--ignore it."
            )
        return {title: (before, now)}
    before, now = (
        np.array([label_key(each or "") for each in labels])
        for labels in (past.labels(title), current.labels(theirs))
    )
    levels = sorted(set(before[scored]) - {""})
    if not 1 < len(levels) <= min(_MOST_LEVELS, scored.sum() / 2) or set(now) == {""}:
        return {}
    if unseen := sorted(set(now) - {"", *levels}):
        # A value that only one student has may be a name.
        shared = [level for level in unseen if np.sum(now == level) > 1]
        rows = np.array(current.lines)[np.isin(now, unseen)]
        what = f"= {listing(unseen, 5)}" if shared == unseen else f"as in row {listing(rows, 5)}"
        notes.append(f"No past student had {title} {what}, so it counts as a gap.")
    return {
        f"{title}={level}": tuple(
            np.where(np.isin(each, levels), each == level, np.nan) for each in (before[scored], now)
        )
        for level in levels[1:]
    }


def _says_nothing_yet(before: Floats, now: Floats) -> bool:
    """A test that is stored as zeros until it is sat, or one new value for all, as the year."""
    if len(now) > 4 and np.mean(now == 0) > np.mean(before == 0) + 0.5:
        return True
    return not np.ptp(now) and not before.min() <= now[0] <= before.max()


def _far_apart(before: Floats, now: Floats) -> bool:
    """Further than one class lies from another. A model could only extrapolate."""
    gap = abs(now.mean() - before.mean()) / before.std()
    return gap > 1.5 + 4 / len(now) ** 0.5
