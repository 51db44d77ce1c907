"""The formulas of FSRS-6, for many cards at once. Both a model and a policy use them.

A card has a stability, the days until its recall falls to 90%, and a difficulty from 1 to 10. A new
card has the stability 0. Ratings are 1 (again), 2 (hard), 3 (good) and 4 (easy).
"""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import Reals

Weights = Annotated[
    tuple[Annotated[float, Field(ge=0, le=100)], ...], Field(min_length=21, max_length=21)
]
WEIGHTS = (
    *(0.212, 1.2931, 2.3065, 8.2956, 6.4133, 0.8334, 3.0194, 0.001, 1.8722, 0.1666, 0.796),
    *(1.4835, 0.0614, 0.2629, 1.6483, 0.6014, 1.8729, 0.5425, 0.0912, 0.0658, 0.1542),
)
"""The published defaults."""
AGAIN, HARD, GOOD, EASY = 1, 2, 3, 4
DAY_ROUNDING = 1e-3
"""Days are kept in single precision, so a whole number of them may fall short by this."""

_LEAST_STABILITY = 0.001
LONGEST_INTERVAL = 36500.0


def rating_of(correct: Flags) -> Codes:
    """A drill knows only right and wrong."""
    return np.where(correct, GOOD, AGAIN)


def whole_days(elapsed: Reals) -> Reals:
    """FSRS counts completed days. A card that was never seen has NaN, and gets 0."""
    return np.floor(np.fmax(elapsed, 0) + DAY_ROUNDING)


def recall(stability: Reals, days: Reals, w: Weights = WEIGHTS) -> Floats:
    """The chance of recall, so many days after a review. It is 0 for a new card."""
    curve = (1 + _factor(w) * days / np.maximum(stability, _LEAST_STABILITY)) ** -w[20]
    return curve * np.sign(stability)


def interval(stability: Reals, retention: float, w: Weights = WEIGHTS) -> Floats:
    """The whole days until recall falls to `retention`."""
    days = stability / _factor(w) * (retention ** (-1 / w[20]) - 1)
    return np.rint(days).clip(1.0, LONGEST_INTERVAL)


def review(
    stability: Reals, difficulty: Reals, rating: Codes, days: Reals, w: Weights = WEIGHTS
) -> tuple[Floats, Floats]:
    """The stability and the difficulty after a review, so many days after the last."""
    terms = _by_rating(tuple(w))
    first_s, first_d, bonus, same_day, harder = terms.take(rating - 1, axis=1)
    is_new = stability == 0
    failed = rating == AGAIN
    s = np.where(is_new, 1.0, stability).astype(float)
    d = difficulty.astype(float)

    after = s * np.maximum(same_day * s ** -w[19], ~failed)  # only a failure may lower it
    (later,) = ((days >= 1) & ~is_new).nonzero()
    if len(later):
        grown, lapsed = _after_days(s[later], d[later], bonus[later], days[later], w)
        after[later] = np.where(failed[later], lapsed, grown)
    s = np.where(is_new, first_s, after)

    first_d_if_easy = terms[1, -1]
    d = w[7] * first_d_if_easy + (1 - w[7]) * (d + harder * (10 - d))
    return np.maximum(s, _LEAST_STABILITY), np.where(is_new, first_d, d).clip(1.0, 10.0)


def _after_days(
    s: Floats, d: Floats, bonus: Floats, days: Reals, w: Weights
) -> tuple[Floats, Floats]:
    """The stability after a review on a later day: if the card is recalled, and if it is not."""
    forgotten = 1 - recall(s, days, w)
    growth = bonus * (11 - d) * s ** -w[9] * np.expm1(w[10] * forgotten)
    lapsed = w[11] * d ** -w[12] * ((s + 1) ** w[13] - 1) * np.exp(w[14] * forgotten)
    return s * (1 + growth), np.minimum(lapsed, s / np.exp(w[17] * w[18]))


@lru_cache
def _by_rating(w: Weights) -> Floats:
    """The terms of a review that depend on its rating alone, with a column for each rating."""
    rating = np.arange(AGAIN, EASY + 1)
    first_difficulty = w[4] - np.exp(w[5] * (rating - 1)) + 1
    bonus = np.exp(w[8]) * np.array([1, w[15], 1, w[16]])
    same_day = np.exp(w[17] * (rating - GOOD + w[18]))
    harder = w[6] * (GOOD - rating) / 9
    return np.array([w[:EASY], first_difficulty, bonus, same_day, harder])


def _factor(w: Weights) -> float:
    """Makes recall 90% when the days equal the stability."""
    return float(0.9 ** (-1 / w[20]) - 1)
