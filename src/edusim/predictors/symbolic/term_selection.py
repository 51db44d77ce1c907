"""Least squares on pools of terms, any of which can enter or leave at little cost."""

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats, Singles
from edusim.predictors.symbolic.ensemble import gcv_score
from edusim.predictors.symbolic.terms import Terms

_MOST_LEVERAGE = 0.3
_LEAST_PIVOT = 1e-3
"""The share of a term's variance that must be new to a model, if the term is to enter."""
_TWINS = 0.9999
"""Terms that correlate more than this are the same."""


class TermSelection:
    """For each fit, a model that is made of some terms of its pool, which go by their places.

    A move brings a term in or takes it out. It is a sweep (Goodnight 1979) of the correlations of
    the terms and the target, which comes last. To pass, move the empty term at place 0.
    """

    def __init__(self, pool: Terms, residual: Singles) -> None:
        fits, size = pool.with_target.shape
        self._pool = pool
        self._each = np.arange(fits)
        self._matrix = np.ones((fits, size + 1, size + 1))
        self._matrix[:, :-1, :-1] = pool.correlations
        self._matrix[:, -1, :-1] = self._matrix[:, :-1, -1] = pool.with_target
        # These two are views, so they follow every sweep. A term inside has a negative pivot.
        self._pivots = np.einsum("fii->fi", self._matrix)[:, :-1]
        self._with_target = self._matrix[:, -1, :-1]

        leverage = np.square(pool.unit)
        # A term that rests on a student or two would fit them and nothing else.
        is_narrow = leverage.max(axis=2) >= np.maximum(_MOST_LEVERAGE, 8 / pool.rows)[:, None]
        is_repeated = (np.abs(pool.correlations) > _TWINS).argmax(axis=2) < np.arange(size)
        self.is_barred = is_narrow | is_repeated | ~pool.varies
        self._least_pivot = np.where(self.is_barred, np.inf, _LEAST_PIVOT)
        self._cost = pool.complexity * _risk(pool, leverage, residual)
        self._uses_index = pool.uses_index * 1.0

    @property
    def inside(self) -> Flags:
        """Which terms each model holds."""
        return self._pivots < -0.5  # theirs are −1 or less; a twin's is zero, but for rounding

    def state(self) -> tuple[Floats, Floats, Floats]:
        """Each model's 1 − R², its complexity, and the score that each term's move would give."""
        inside = self.inside
        direction = np.sign(self._pivots)
        error = np.maximum(self._matrix[:, -1, -1], 0)
        spent = 1 + np.vecdot(self._cost, inside)  # the intercept costs one
        # The index was fitted too, and is paid for once.
        index_terms = np.vecdot(self._uses_index, inside)
        index_freedom = self._pool.index_freedom
        complexity = spent + index_freedom * (index_terms > 0)

        would_use_index = direction * self._uses_index > -index_terms[:, None]
        complexities = spent[:, None] + direction * self._cost
        complexities += index_freedom[:, None] * would_use_index
        can_move = inside | (self._pivots > self._least_pivot)
        gains = np.square(self._with_target) / np.where(can_move, self._pivots, 1)
        scores = gcv_score(np.abs(error[:, None] - gains), complexities, self._pool.rows[:, None])
        scores[~(can_move & self._pool.varies)] = np.inf
        return error, complexity, scores

    def move(self, terms: Codes) -> None:
        """Bring one of the `terms` into each model, or take it out."""
        each = self._each
        row = self._matrix[each, terms]
        pivot = row[each, terms]
        direction = np.sign(pivot)
        # With this change to the row, one outer product makes nearly all of the sweep.
        row[each, terms] = pivot - direction
        self._matrix -= np.einsum("fi,fj->fij", row / pivot[:, None], row)
        self._matrix[each, terms, terms] = -1 / pivot


def _risk(pool: Terms, leverage: Singles, residual: Singles) -> Floats:
    """Where a term rests on the noisiest students, chance gains are larger, so it pays more."""
    slopes = np.matvec(pool.unit, residual)
    # Σ leverage·(residual − slope·term)², multiplied out, over the mean of that square.
    weighted = np.matvec(leverage, residual * residual) + slopes * (
        slopes * np.vecdot(leverage, leverage) - 2 * np.matvec(leverage * pool.unit, residual)
    )
    left = np.abs(np.vecdot(residual, residual)[:, None] - slopes * slopes) + 1e-20
    return np.minimum(np.maximum(weighted * pool.rows[:, None] / left, 1), 2)
