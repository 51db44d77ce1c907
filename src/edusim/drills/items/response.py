"""Items under the three-parameter logistic model, of which Rasch is a = 1, c = 0."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import EllipsisType

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating]
"""Floats in double or in single precision."""
Places = slice | EllipsisType | NDArray[np.integer] | tuple[slice, None]

_BATCH_CELLS = 2**16
_MOST_LOG_ODDS = 25
"""Beyond this, the cube of the odds would overflow in single precision."""


@dataclass(frozen=True, eq=False)
class Items:
    """Each item's discrimination `a`, difficulty `b` and lower asymptote `c`."""

    a: Reals
    b: Reals
    c: Reals

    def __len__(self) -> int:
        return len(self.b)

    def __getitem__(self, which: Places) -> "Items":
        return Items(self.a[which], self.b[which], self.c[which])

    @cached_property
    def is_rasch(self) -> bool:
        """Whether the items differ in difficulty alone, and cannot be guessed."""
        return not (np.count_nonzero(self.c) or np.count_nonzero(self.a != 1))

    def as_float32(self) -> "Items":
        """The same in single precision, which halves the time of a learners × items matrix."""
        return Items(*(each.astype(np.float32) for each in (self.a, self.b, self.c)))

    def chance(self, ability: Reals | float, which: Places = ...) -> Reals:
        """The chance of a right answer, at abilities that broadcast against the items, or some."""
        against = self.b[which] - ability
        if self.is_rasch:
            return np.reciprocal(1 + _odds(against))
        odds = _odds(self.a[which] * against)
        return (1 + self.c[which] * odds) / (1 + odds)

    def information(self, ability: Reals | float) -> Reals:
        """Fisher's information about such abilities: a²·(1 − P)/P·((P − c)/(1 − c))²."""
        odds = _odds(self.a * (self.b - ability))
        return self.a**2 * (1 - self.c) * odds / ((1 + self.c * odds) * (1 + odds) ** 2)


def _odds(log_odds: Reals) -> Reals:
    return np.exp(np.minimum(log_odds, _MOST_LOG_ODDS))


def batches(learners: int, items: int) -> Iterator[slice]:
    """Learners, a few at a time, so that a matrix of them by items stays in the cache."""
    size = max(1, _BATCH_CELLS // items)
    return (slice(start, start + size) for start in range(0, learners, size))


def ranks(values: Reals | NDArray[np.integer]) -> NDArray[np.intp]:
    """Each value's place in rising order, from 0. Equal values get different places."""
    return values.argsort().argsort()
