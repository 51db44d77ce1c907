"""The factors that a symbolic search can multiply into terms, and how new ones arise."""

import math
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.symbolic.formula import (
    EXP,
    FUNCTIONS,
    HINGE,
    IDENTITY,
    INDEX,
    SQUARE,
    STEP,
    TANH,
    Factor,
    significant,
)
from edusim.predictors.symbolic.index import fit_index

_RATES = {EXP: (-1.0, -0.5, 0.5, 1.0), TANH: (0.7, 1.0, 2.0, 4.0)}
_RATES |= dict.fromkeys((HINGE, STEP), (-1.0, 1.0) * 2)
_RATE_TABLE = np.array([_RATES.get(function, (1.0,) * 4) for function in range(len(FUNCTIONS))])
_BROOD = [(IDENTITY, 3), (HINGE, 14), (STEP, 12), (SQUARE, 3), (EXP, 4), (TANH, 4)]
"""The new factors of a generation, by function."""
_BROOD_FUNCTIONS = np.repeat(*np.array(_BROOD).T)
_STEPS = _BROOD_FUNCTIONS.tolist().index(STEP)
# A factor's complexity is what the search could gain by chance, in degrees of freedom.
_PER_LOG_COLUMN = 0.7
_PER_THRESHOLD = 3.25


class Factors:
    """A growing table of factors, with their values on the training rows. Row 0 is the constant.

    The search sees columns in standard units. Thresholds are rounded in the user's own.
    """

    def __init__(self, x: Floats, y: Floats, generations: int) -> None:
        self.target_mean = float(y.sum()) / len(y)
        y = y - self.target_mean
        self.target_length = math.sqrt(y @ y)
        self.target, self.shares = y / self.target_length, np.full(len(y), 1 / len(y))
        self.weights, values, self.index_freedom, doubt = fit_index(x, y)
        # The index goes last, so that INDEX finds it.
        self._raw = np.vstack([x.T, values])
        self._centre, self._scale = centre_and_scale(self._raw.T)
        self._order = self._raw.argsort(axis=1)
        self._sorted = self._raw[np.arange(len(self._raw))[:, None], self._order]
        self._varies = self._sorted[:, -1] - self._sorted[:, 0] > 1e-9 * self._scale
        self._decimals = 2 - np.floor(np.log10(self._scale))
        inner = (self._sorted > self._sorted[:, :1]) & (self._sorted < self._sorted[:, -1:])
        self._graded = np.asarray(inner.any(axis=1))
        self._choice = np.append(_PER_LOG_COLUMN * math.log(1 + x.shape[1]) + doubt, 0)

        room = 1 + 6 * len(self._raw) + generations * len(_BROOD_FUNCTIONS)
        self.count = 1
        self.values = np.empty((room, len(y)), np.float32)
        self.function, self.column = np.zeros((2, room), np.intp)
        self.threshold, self.rate, self.complexity, self.uses_index = np.zeros((4, room))
        self.values[0] = 1
        self._seed()

    def _seed(self) -> None:
        """Every column as it is, and steps at its ends, where zeros and full marks pile up."""
        columns = np.flatnonzero(self._varies)
        graded, twofold = columns[self._graded[columns]], columns[~self._graded[columns]]
        self._breedable = graded
        low, high = self._sorted[:, 0], self._sorted[:, -1]
        tail = max(2, self._sorted.shape[1] // 30)
        floor = graded[self._sorted[graded, tail] == low[graded]]
        ceiling = graded[self._sorted[graded, -1 - tail] == high[graded]]
        middle, hair = (low + high) / 2, 0.02 * self._scale
        groups = [
            (IDENTITY, graded, self._centre, 1),
            (SQUARE, graded, self._centre, 1),
            (STEP, twofold, middle, 1),
            (STEP, twofold, middle, -1),
            (STEP, floor, low + hair, -1),
            (STEP, floor, low + hair, 1),
            (STEP, ceiling, high - hair, 1),
        ]
        sizes = [len(group[1]) for group in groups]
        self._add(
            [(group[0], size) for group, size in zip(groups, sizes, strict=True)],
            np.concatenate([group[1] for group in groups]),
            np.concatenate([at[chosen] for _, chosen, at, _ in groups]),
            np.repeat([float(group[3]) for group in groups], sizes),
            0.0,
        )
        seeds = self.values[1 : self.count]
        spread = np.einsum("ij,ij->i", seeds, seeds) - seeds.sum(axis=1) ** 2 / len(self.target)
        merit = (seeds @ self.target) ** 2 / (np.abs(spread) + 1e-6)
        # They are the parents while the model has few factors of its own.
        self.promising = ((-merit).argsort()[:3] + 1).tolist()

    def breed(self, parents: list[int], probes: NDArray[np.float32], rng: Generator) -> None:
        """Add mutants of the factors in use, and strangers drawn at random."""
        if not len(graded := self._breedable):
            return
        which, kind, place, pace = rng.random((4, len(_BROOD_FUNCTIONS)))
        column = graded[(which * len(graded)).astype(int)]
        if parents := [row for row in parents or self.promising if self._graded[self.column[row]]]:
            parent = np.array(parents)[(which * len(parents)).astype(int)]
            column = np.where(kind < 0.6, self.column[parent], column)
        at = self._sorted[column, ((0.05 + 0.9 * place) * len(self.target)).astype(int)]
        if parents:
            nearby = self.threshold[parent] + 0.8 * (place - 0.5) * self._scale[column]
            at = np.where(kind < 0.3, nearby, at)
        steps, cuts = self._best_cuts(probes)
        for start in (_STEPS, _STEPS + 3):  # each of them rising, and falling
            column[start : start + len(steps)], at[start : start + len(steps)] = steps, cuts
        pace[_STEPS : _STEPS + 6] = 0, 0, 0, 0.3, 0.3, 0.3
        self._add(
            _BROOD,
            column,
            at,
            _RATE_TABLE[_BROOD_FUNCTIONS, (4 * pace).astype(int)],
            _PER_THRESHOLD,
        )

    def _best_cuts(self, probes: NDArray[np.float32]) -> tuple[Codes, Floats]:
        """The three columns whose best step would add most to a model, and where it lies."""
        order, sizes, cuts, between = self._cuts
        sums = np.square(probes.take(order, axis=1).cumsum(axis=2)[..., -len(sizes) :])
        gain = between * sums[0] / np.maximum(sizes - sums[1:].sum(axis=0), 0.1)
        best = (-gain.max(axis=1)).argsort()[:3]
        return self._breedable[best], cuts[best, gain[best].argmax(axis=1)]

    @cached_property
    def _cuts(self) -> tuple[Codes, NDArray[np.float32], Floats, Flags]:
        """Rows in each column's order; each cut's rows below, place, and if it parts two."""
        graded, rows = self._breedable, len(self.target)
        edge = max(2, rows // 25)
        below, above = self._sorted[graded, edge - 1 : -edge], self._sorted[graded, edge : 1 - edge]
        sizes = np.arange(edge, rows - edge + 1, dtype=np.float32)
        return self._order[graded, :-edge], sizes, (below + above) / 2, above > below

    def best_pairs(self, residual: NDArray[np.float32]) -> list[tuple[int, ...]]:
        """The products of two plain columns that follow a residual most, alone useless or not."""
        plain = self.values[1 : 1 + min(len(self._breedable), 200)]
        best = np.abs((plain * residual) @ plain.T).ravel().argsort()[:-5:-1].tolist()
        return [(0, *sorted((k // len(plain) + 1, k % len(plain) + 1))) for k in best]

    def _add(
        self, blocks: list[tuple[int, int]], column: Codes, at: Floats, rate: Floats, cost: float
    ) -> None:
        new, grid = slice(self.count, self.count + len(column)), 10 ** self._decimals[column]
        at = np.rint(at * grid) / grid
        inputs = (self._raw[column] - at[:, None]) * (rate / self._scale[column])[:, None]
        inputs, start = inputs.astype(np.float32), 0
        for function, size in blocks:
            if not size:
                continue
            rows = slice(self.count + start, self.count + start + size)
            block = inputs[start : start + size]
            self.values[rows] = FUNCTIONS[function](
                np.minimum(block, 5) if function == EXP else block
            )
            self.function[rows], start = function, start + size
        self.column[new], self.threshold[new], self.rate[new] = column, at, rate
        shaped = (self.function[new] != IDENTITY) & self._graded[column]
        self.complexity[new] = 0.5 + self._choice[column] + cost * shaped
        self.uses_index[new] = column == len(self._raw) - 1
        self.count = new.stop

    def written(self, row: int) -> tuple[Factor, float]:
        """A factor in the user's units, and what its coefficient must be multiplied by."""
        function, column = int(self.function[row]), int(self.column[row])
        rate, scale = float(self.rate[row]), float(self._scale[column])
        threshold = round(float(self.threshold[row]), int(self._decimals[column]))
        column = INDEX if self.uses_index[row] else column
        if function in (EXP, TANH):
            return Factor(function, column, threshold, significant(rate / scale, 4)), 1.0
        degree = {STEP: 0, SQUARE: 2}.get(function, 1)
        return Factor(function, column, threshold, rate), scale**-degree

    def forget_rows(self) -> None:
        """Free what only the search needs."""
        del self.values, self._raw, self._sorted, self._order
        vars(self).pop("_cuts", None)
