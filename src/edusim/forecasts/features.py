"""One column of a past and a current class, as features."""

from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.tables.categories import coded, indicators
from edusim.tables.doubts.questions import ask_about_suspects, honest_marks, on_other_scales
from edusim.tables.table import Table
from edusim.tables.titles import label_key

_MOST_LEVELS = 50
_MOST_LISTED = 5
_FEWEST_TO_JUDGE_ZEROS = 5
_EXCESS_OF_ZEROS = 0.5
"""A test has not been sat if its share of zeros is this much above the past one."""
_WIDEST_GAP = 1.5
"""How far one class's mean can lie from another's, in SDs, before chance is allowed for."""
_ALLOWANCE_FOR_CHANCE = 4
"""In standard errors of the current class's mean."""


class Feature(NamedTuple):
    """The values of one feature in both classes. A gap is NaN."""

    past: Floats
    current: Floats


def features_of(
    title: str, past: Table, current: Table, scored: Flags, is_chosen: bool
) -> dict[str, Feature]:
    """The column with a `title` as itself, as an indicator for each level, or as nothing.

    Only the `past` students who are `scored` count, and all the `current` ones. Where the user
    named the columns (`is_chosen`), fewer of them are doubted.
    """
    current_title = past.counterpart(title, current) or title
    if not past.is_numeric(title) or past.has_doubtful_letters(title):
        keys = list(compress(_keys(past, title), scored))
        return _categories(title, keys, _keys(current, current_title), current)
    feature = Feature(honest_marks(past, title)[scored], current.numbers(current_title))
    before, now = (marks[~np.isnan(marks)] for marks in feature)
    if not len(now) or len(set(before)) < 2:
        return {}
    if not is_chosen and _says_nothing_yet(before, now):
        return {}
    if not on_other_scales(before, now):
        # A slip or a code for missing would also move the mean, so it is asked about first.
        ask_about_suspects(current, current_title, feature.current, beside=before)
        if is_chosen or not _far_apart(before, now):
            return {title: feature}
    raise InputError(
        f"'{title}' runs from {before.min():g} to {before.max():g} in {past.source}, "
        f"and from {now.min():g} to {now.max():g} in {current.source}. Put both on one "
        f"scale, or give {option('ignore', title)}."
    )


def _categories(
    title: str, before: list[str | None], now: list[str | None], current: Table
) -> dict[str, Feature]:
    codes, levels = coded(before)
    is_free_text = len(levels) > min(_MOST_LEVELS, len(before) / 2)
    if len(levels) < 2 or is_free_text or not any(now):
        return {}
    if new := Counter(key for key in now if key and key not in levels):
        if min(new.values()) > 1:
            which = f"= {listing(sorted(new), _MOST_LISTED)}"
        else:  # a value that only one student has may be a name
            rows = [line for line, key in zip(current.lines, now, strict=True) if key in new]
            which = f"as in row {listing(rows, _MOST_LISTED)}"
        current.note(f"No past student had {title} {which}, so it counts as a gap.")
    of_past = indicators(codes, len(levels))
    of_current = indicators(coded(now, levels).codes, len(levels))
    # The first level needs no indicator: it is what the others are compared with.
    return {
        f"{title}={levels[code]}": Feature(of_past[:, code], of_current[:, code])
        for code in range(1, len(levels))
    }


def _keys(table: Table, title: str) -> list[str | None]:
    """A column's labels, spelt so that those of two files can be matched."""
    return [label_key(label or "") or None for label in table.labels(title)]


def _says_nothing_yet(before: Floats, now: Floats) -> bool:
    """Whether it is a test that is stored as zeros until it is sat, or one new value for all."""
    has_more_zeros = np.mean(now == 0) > np.mean(before == 0) + _EXCESS_OF_ZEROS
    if len(now) >= _FEWEST_TO_JUDGE_ZEROS and has_more_zeros:
        return True
    is_constant = not np.ptp(now)
    return is_constant and not before.min() <= now[0] <= before.max()


def _far_apart(before: Floats, now: Floats) -> bool:
    """Whether two classes lie so far apart that a model could only extrapolate."""
    gap = abs(now.mean() - before.mean()) / before.std()
    return gap > _WIDEST_GAP + _ALLOWANCE_FOR_CHANCE / len(now) ** 0.5
