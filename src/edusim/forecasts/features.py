"""One column of a past and a current class, as features."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.tables.categories import coded, indicators
from edusim.tables.doubts.questions import ask_about_suspects, honest_marks, on_other_scales
from edusim.tables.table import Table, label_key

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


class FeatureMaker:
    """Turns the columns of two tables into features, and keeps notes on what it met."""

    def __init__(self, past: Table, current: Table, scored: Flags, is_chosen: bool) -> None:
        """Only the `past` students who are `scored` count, and all the `current` ones.

        Where the user named the columns (`is_chosen`), fewer of them are doubted.
        """
        self._past = past
        self._current = current
        self._scored = scored
        self._is_chosen = is_chosen
        self.notes: list[str] = []

    def features(self, title: str) -> dict[str, Feature]:
        """The column with a `title` as itself, as an indicator for each level, or as nothing."""
        current_title = self._past.counterpart(title, self._current) or title
        if self._past.is_numeric(title) and not self._past.has_doubtful_letters(title):
            return self._marks(title, current_title)
        return self._categories(title, current_title)

    def _marks(self, title: str, current_title: str) -> dict[str, Feature]:
        feature = Feature(
            past=honest_marks(self._past, title)[self._scored],
            current=self._current.numbers(current_title),
        )
        before = feature.past[~np.isnan(feature.past)]
        now = feature.current[~np.isnan(feature.current)]
        if not len(now) or len(set(before)) < 2:
            return {}
        if not self._is_chosen and _says_nothing_yet(before, now):
            return {}
        if on_other_scales(before, now):
            raise self._changed_scale(title, before, now)
        # A slip or a code for missing would also move the mean, so it is asked about first.
        ask_about_suspects(self._current, current_title, feature.current, beside=before)
        if not self._is_chosen and _far_apart(before, now):
            raise self._changed_scale(title, before, now)
        return {title: feature}

    def _changed_scale(self, title: str, before: Floats, now: Floats) -> InputError:
        return InputError(
            f"'{title}' runs from {before.min():g} to {before.max():g} in {self._past.source}, "
            f"and from {now.min():g} to {now.max():g} in {self._current.source}. Put both on one "
            f"scale, or give {option('ignore', title)}."
        )

    def _categories(self, title: str, current_title: str) -> dict[str, Feature]:
        everyone = _keys(self._past, title)
        before = [key for key, has_score in zip(everyone, self._scored, strict=True) if has_score]
        now = _keys(self._current, current_title)
        past_codes, levels = coded(before)
        is_free_text = len(levels) > min(_MOST_LEVELS, len(before) / 2)
        if len(levels) < 2 or is_free_text or not any(now):
            return {}
        self._note_new_levels(title, now, levels)
        past = indicators(past_codes, len(levels))
        current = indicators(coded(now, levels).codes, len(levels))
        # The first level needs no indicator: it is what the others are compared with.
        return {
            f"{title}={levels[code]}": Feature(past[:, code], current[:, code])
            for code in range(1, len(levels))
        }

    def _note_new_levels(self, title: str, now: list[str | None], levels: list[str]) -> None:
        new = Counter(key for key in now if key and key not in levels)
        if not new:
            return
        if min(new.values()) > 1:
            which = f"= {listing(sorted(new), _MOST_LISTED)}"
        else:  # a value that only one student has may be a name
            rows = [line for line, key in zip(self._current.lines, now, strict=True) if key in new]
            which = f"as in row {listing(rows, _MOST_LISTED)}"
        self.notes.append(f"No past student had {title} {which}, so it counts as a gap.")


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
