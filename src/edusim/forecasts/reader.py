"""The columns that a past and a current class both have, as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.forecasts.features import Feature, features_of
from edusim.forecasts.options import ForecastOptions
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.doubts.questions import honest_marks
from edusim.tables.doubts.totals import Totals
from edusim.tables.identity import identifiers, personal, require_no_copies, require_unique
from edusim.tables.reading import read_table
from edusim.tables.table import Table
from edusim.tables.titles import core

_FEWEST_PAST = 20
_BOOKKEEPING = re.compile(
    r"submission time|lateness|last (access|downloaded)|max points|denominator"
)
"""What platforms add about a mark, or about the export."""

Labels = dict[str, Sequence[str | int]]


@dataclass(frozen=True, kw_only=True)
class Classes:
    """The features of past and current students, and the final scores of the past ones."""

    names: list[str]
    """The name of each feature."""
    titles: list[str]
    """The column of the files that each feature comes from."""
    past: Floats
    """Past students × features. A gap is NaN."""
    scores: Floats
    current: Floats
    """Current students × features."""
    labels: Labels
    """What tells the current students apart, where their order alone would not."""
    notes: list[str]
    full_marks: float | None
    """The outcome's highest possible score, where the file gives it."""

    @property
    def unmarked(self) -> Flags:
        """Which current students have no mark at all."""
        return np.asarray(np.isnan(self.current).all(axis=1))


def read_classes(options: ForecastOptions) -> Classes:
    """Read the two files that the `options` name."""
    past, current = _tables(options)
    scores = _scores(past, options.outcome)
    scored = ~np.isnan(scores)
    candidates = _candidates(past, current, options)
    require_clear_codes([past, current], [options.outcome, *candidates])
    totals = _totals(past, candidates, options)

    features: dict[str, Feature] = {}
    titles: list[str] = []
    unused = []
    for title in candidates:
        if title in totals:
            continue
        own = features_of(title, past, current, scored, is_chosen=bool(options.feature))
        if not own:
            unused.append(title)
        features |= own
        titles += [title] * len(own)
        limits.require_within(len(features), limits.COLUMNS, "features")
    if not features:
        raise InputError(f"{past.source} and {current.source} share no column to forecast from.")
    past_features, current_features = map(np.column_stack, zip(*features.values(), strict=True))

    notes = [f"Learned from {scored.sum()} past students, and {listing(dict.fromkeys(titles))}."]
    if not scored.all():
        notes.append(f"Left out {(~scored).sum()} past students with no {options.outcome}.")
    if unused:
        notes.append(
            f"Not used, being empty, constant, not yet sat, or free text: {listing(unused)}."
        )
    gaps = [np.isnan(each).any(axis=1).sum() for each in (past_features, current_features)]
    if any(gaps):
        notes.append(
            f"Gaps of {gaps[0]} past and {gaps[1]} current students were estimated from other "
            "scores."
        )
    if totals:
        notes.append(f"Not used, being totals that contain the outcome: {listing(totals)}.")
        way_on = option("as_is", f"{totals[0]}=earlier")
        notes.append(f"If one was known before the outcome, give {way_on}.")
    notes += [f"In the past: {note}" for note in past.notes]
    notes += [f"In this class: {note}" for note in current.notes]
    return Classes(
        names=list(features),
        titles=titles,
        past=past_features,
        scores=scores[scored],
        current=current_features,
        labels=_labels(current, options.id),
        notes=notes,
        full_marks=past.full_marks(options.outcome),
    )


def _tables(options: ForecastOptions) -> tuple[Table, Table]:
    past = read_table(options.past, [options.outcome, *options.feature], options)
    current = read_table(options.current, past.header, options, is_main=False, keep_blank=True)
    require_unique(current, identifiers(current), is_named=bool(options.id))
    require_no_copies(past)  # a student may retake a course, but a copied row would leak
    for in_past, in_current in zip(past.overrulings, current.overrulings, strict=True):
        if not past.has(in_past.column):
            current.find(in_current.column)  # this refuses a misspelt name
    return past, current


def _scores(past: Table, outcome: str) -> Floats:
    scores = honest_marks(past, outcome)
    known = scores[~np.isnan(scores)]
    if len(known) < _FEWEST_PAST or np.ptp(known) == 0:
        raise InputError(
            f"{past.source} needs {_FEWEST_PAST} students with differing scores in '{outcome}'."
        )
    return scores


def _candidates(past: Table, current: Table, options: ForecastOptions) -> list[str]:
    """The titles of the columns that the user chose, or else of all that could be features."""
    barred = {past.title(name) for name in (options.outcome, *options.ignore)}
    people = personal(past)
    if options.id and past.has(options.id):
        people.append(past.title(options.id))
    if options.feature:
        chosen = list(dict.fromkeys(map(past.title, options.feature)))
        if clashes := [title for title in chosen if title in barred]:
            raise InputError(
                f"'{clashes[0]}' is the outcome or ignored, so it cannot be a feature."
            )
        for title in chosen:
            if title in people and not past.is_as_is(title, "role"):
                raise InputError(
                    f"'{title}' identifies students, so it cannot be a feature. If it is a mark, "
                    f"give {option('as_is', f'{title}=role')}."
                )
        return chosen
    barred.update(people)
    return [
        title
        for title in past.header
        if title
        and title not in barred
        and past.counterpart(title, current)
        and not _BOOKKEEPING.search(core(title))
    ]


def _totals(past: Table, candidates: list[str], options: ForecastOptions) -> list[str]:
    """The columns that contain the outcome. One that the user chose is refused."""
    totals = list(filter(Totals(past, options.outcome).contain_outcome, candidates))
    if totals and options.feature:
        raise InputError(
            f"'{totals[0]}' is a total that contains the outcome, or follows it as closely "
            f"as one. If it was known before the outcome, give "
            f"{option('as_is', f'{totals[0]}=earlier')}."
        )
    return totals


def _labels(current: Table, identifier: str | None) -> Labels:
    if identifier:
        return {"id": current.cells(identifier)}
    skips_rows = current.lines[-1] - current.lines[0] >= len(current.lines)
    if skips_rows:  # if the forecasts were pasted beside the file, they would slip
        return {"row": list(current.lines)}
    return {}
