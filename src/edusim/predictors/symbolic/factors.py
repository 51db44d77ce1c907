"""The factors that a symbolic search can multiply into terms, and how new ones arise."""

import math
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.symbolic.formula import (
    DIGITS,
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

Term = tuple[int, ...]
"""The numbers of three factors, in order. Factor 0 is the constant, which fills spare places."""
Singles = NDArray[np.float32]
"""Single precision is enough for choosing among factors, and is quicker."""

_RATES = {
    IDENTITY: (1.0, 1.0, 1.0, 1.0),
    HINGE: (-1.0, 1.0, -1.0, 1.0),
    STEP: (-1.0, 1.0, -1.0, 1.0),
    SQUARE: (1.0, 1.0, 1.0, 1.0),
    EXP: (-1.0, -0.5, 0.5, 1.0),
    TANH: (0.7, 1.0, 2.0, 4.0),
}
"""A new factor has one of its function's four rates."""
_RATE_TABLE = np.array([_RATES[function] for function in range(len(FUNCTIONS))])
_BROOD = [(IDENTITY, 3), (HINGE, 14), (STEP, 12), (SQUARE, 3), (EXP, 4), (TANH, 4)]
"""How many new factors of each function a generation has."""
_BROOD_FUNCTIONS = np.repeat(*np.array(_BROOD).T)
_FIRST_STEP = _BROOD_FUNCTIONS.tolist().index(STEP)
_BEST_CUTS = 3
"""So many columns get a falling and a rising step where it helps most, and not at random."""
_MUTANTS = 0.6
"""The share of a brood that keeps a parent's column."""
_CLOSE_MUTANTS = 0.3
"""The share that also stays near the parent's threshold."""
_MOST_SEEDS_PER_COLUMN = 6
_PROMISING = 3
_BEST_PAIRS = 4
_MOST_PAIRED_COLUMNS = 200
_LARGEST_EXPONENT = 5

# A factor's complexity is what the search could gain by chance, in degrees of freedom.
PER_PART = 0.5
"""What every factor costs, and every term besides."""
_PER_LOG_COLUMN = 0.7
_PER_THRESHOLD = 3.25


class Factors:
    """A growing table of factors, with their values on the training rows. Factor 0 is the constant.

    The search sees columns in standard units. Thresholds are rounded in the user's own.
    """

    def __init__(self, x: Floats, y: Floats, generations: int) -> None:
        rows = len(y)
        self.target_mean = float(y.sum()) / rows
        centred = y - self.target_mean
        self.target_length = math.sqrt(centred @ centred)
        self.target = centred / self.target_length
        self.shares = np.full(rows, 1 / rows)
        """A product with these is a quick mean."""
        index = fit_index(x, centred)
        self.weights = index.weights
        self.index_freedom = index.freedom

        # These have an entry for each column. The index goes last, so that INDEX finds it.
        self._raw = np.vstack([x.T, index.values])
        self._centre, self._scale = centre_and_scale(self._raw.T)
        self._order = self._raw.argsort(axis=1)
        self._sorted = self._raw[np.arange(len(self._raw))[:, None], self._order]
        self._varies = self._sorted[:, -1] - self._sorted[:, 0] > 1e-9 * self._scale
        self._decimals = 2 - np.floor(np.log10(self._scale))
        inner = (self._sorted > self._sorted[:, :1]) & (self._sorted < self._sorted[:, -1:])
        self._graded = np.asarray(inner.any(axis=1))
        """Whether a column has more than two values."""
        self._column_cost = np.append(_PER_LOG_COLUMN * math.log(1 + x.shape[1]) + index.doubt, 0)

        # These have an entry for each factor, of which `count` exist so far.
        room = 1 + _MOST_SEEDS_PER_COLUMN * len(self._raw) + generations * len(_BROOD_FUNCTIONS)
        self.count = 1
        self.values = np.empty((room, rows), np.float32)
        self.values[0] = 1
        self.function = np.zeros(room, np.intp)
        self.column = np.zeros(room, np.intp)
        self.threshold = np.zeros(room)
        self.rate = np.zeros(room)
        self.complexity = np.zeros(room)
        self.uses_index = np.zeros(room)
        self._seed()

    def _seed(self) -> None:
        """Add every column as it is, and steps at its ends, where zeros and full marks pile up."""
        varying = np.flatnonzero(self._varies)
        graded = varying[self._graded[varying]]
        binary = varying[~self._graded[varying]]
        self._breedable = graded
        low = self._sorted[:, 0]
        high = self._sorted[:, -1]
        pile = max(2, self._sorted.shape[1] // 30)
        with_floor = graded[self._sorted[graded, pile] == low[graded]]
        with_ceiling = graded[self._sorted[graded, -1 - pile] == high[graded]]
        middle = (low + high) / 2
        margin = 0.02 * self._scale
        # Each group has a function, its columns, a threshold for every column, and a rate.
        groups = [
            (IDENTITY, graded, self._centre, 1.0),
            (SQUARE, graded, self._centre, 1.0),
            (STEP, binary, middle, 1.0),
            (STEP, binary, middle, -1.0),
            (STEP, with_floor, low + margin, -1.0),
            (STEP, with_floor, low + margin, 1.0),
            (STEP, with_ceiling, high - margin, 1.0),
        ]
        functions, columns, _, rates = zip(*groups, strict=True)
        sizes = [len(each) for each in columns]
        self._add(
            blocks=list(zip(functions, sizes, strict=True)),
            column=np.concatenate(columns),
            threshold=np.concatenate([thresholds[chosen] for _, chosen, thresholds, _ in groups]),
            rate=np.repeat(rates, sizes),
            threshold_cost=0.0,
        )
        seeds = self.values[1 : self.count]
        squares = np.einsum("ij,ij->i", seeds, seeds) - seeds.sum(axis=1) ** 2 / len(self.target)
        explained = (seeds @ self.target) ** 2 / (np.abs(squares) + 1e-6)
        self.promising = ((-explained).argsort()[:_PROMISING] + 1).tolist()
        """These are the parents while the model has few factors of its own."""

    def breed(self, in_use: list[int], probes: Singles, rng: Generator) -> None:
        """Add mutants of the factors `in_use`, and strangers drawn by `rng`.

        `probes` holds the best model's residual, and then a basis of its terms.
        """
        graded = self._breedable
        if not len(graded):
            return
        for_column, for_kinship, for_threshold, for_rate = rng.random((4, len(_BROOD_FUNCTIONS)))
        parents = [each for each in in_use or self.promising if self._graded[self.column[each]]]
        column = graded[(for_column * len(graded)).astype(int)]
        if parents:
            parent = np.array(parents)[(for_column * len(parents)).astype(int)]
            column = np.where(for_kinship < _MUTANTS, self.column[parent], column)
        quantile = 0.05 + 0.9 * for_threshold
        threshold = self._sorted[column, (quantile * len(self.target)).astype(int)]
        if parents:
            nearby = self.threshold[parent] + 0.8 * (for_threshold - 0.5) * self._scale[column]
            threshold = np.where(for_kinship < _CLOSE_MUTANTS, nearby, threshold)
        rate = _RATE_TABLE[_BROOD_FUNCTIONS, (_RATE_TABLE.shape[1] * for_rate).astype(int)]

        cut_columns, cuts = self._best_cuts(probes)
        for start, direction in ((_FIRST_STEP, -1.0), (_FIRST_STEP + _BEST_CUTS, 1.0)):
            column[start : start + len(cuts)] = cut_columns
            threshold[start : start + len(cuts)] = cuts
            rate[start : start + _BEST_CUTS] = direction
        self._add(_BROOD, column, threshold, rate, threshold_cost=_PER_THRESHOLD)

    def _best_cuts(self, probes: Singles) -> tuple[Codes, Floats]:
        """The few columns whose best step would add most to a model, and where it lies."""
        order, rows_below, cuts, parts_values = self._cuts
        along = np.square(probes.take(order, axis=1).cumsum(axis=2)[..., -len(rows_below) :])
        gain = parts_values * along[0] / np.maximum(rows_below - along[1:].sum(axis=0), 0.1)
        best = (-gain.max(axis=1)).argsort()[:_BEST_CUTS]
        return self._breedable[best], cuts[best, gain[best].argmax(axis=1)]

    @cached_property
    def _cuts(self) -> tuple[Codes, Singles, Floats, Flags]:
        """Every place, away from its ends, at which a graded column can be cut.

        This gives the rows in each column's order. Then, for each cut, it gives how many rows lie
        below, where it lies, and whether it parts two different values.
        """
        graded = self._breedable
        rows = len(self.target)
        edge = max(2, rows // 25)
        below = self._sorted[graded, edge - 1 : -edge]
        above = self._sorted[graded, edge : 1 - edge]
        rows_below = np.arange(edge, rows - edge + 1, dtype=np.float32)
        return self._order[graded, :-edge], rows_below, (below + above) / 2, above > below

    def best_pairs(self, residual: Singles) -> list[Term]:
        """The products of two plain columns that follow a `residual` most, useful alone or not."""
        count = min(len(self._breedable), _MOST_PAIRED_COLUMNS)
        plain = self.values[1 : 1 + count]
        strength = np.abs((plain * residual) @ plain.T)
        best = strength.ravel().argsort()[::-1][:_BEST_PAIRS].tolist()
        pairs = [sorted(divmod(place, count)) for place in best]
        return [(0, first + 1, second + 1) for first, second in pairs]

    def _add(
        self,
        blocks: list[tuple[int, int]],
        column: Codes,
        threshold: Floats,
        rate: Floats,
        threshold_cost: float,
    ) -> None:
        """Append factors. `blocks` gives each function in turn, with how many have it."""
        grid = 10 ** self._decimals[column]
        threshold = np.rint(threshold * grid) / grid
        inputs = (self._raw[column] - threshold[:, None]) * (rate / self._scale[column])[:, None]
        inputs = inputs.astype(np.float32)
        start = 0
        for function, size in blocks:
            if not size:
                continue
            block = inputs[start : start + size]
            if function == EXP:
                block = np.minimum(block, _LARGEST_EXPONENT)
            places = slice(self.count + start, self.count + start + size)
            self.values[places] = FUNCTIONS[function](block)
            self.function[places] = function
            start += size
        new = slice(self.count, self.count + len(column))
        self.column[new] = column
        self.threshold[new] = threshold
        self.rate[new] = rate
        is_shaped = (self.function[new] != IDENTITY) & self._graded[column]
        self.complexity[new] = PER_PART + self._column_cost[column] + threshold_cost * is_shaped
        self.uses_index[new] = column == len(self._raw) - 1
        self.count = new.stop

    def written(self, factor: int) -> tuple[Factor, float]:
        """A `factor` in the user's units, and what its coefficient must be multiplied by."""
        function = int(self.function[factor])
        column = int(self.column[factor])
        rate = float(self.rate[factor])
        scale = float(self._scale[column])
        threshold = round(float(self.threshold[factor]), int(self._decimals[column]))
        if self.uses_index[factor]:
            column = INDEX
        if function in (EXP, TANH):
            rate = significant(rate / scale, DIGITS)  # the unit goes inside the function
            degree = 0
        else:
            degree = {STEP: 0, SQUARE: 2}.get(function, 1)
        written = Factor(function=function, column=column, threshold=threshold, rate=rate)
        return written, scale**-degree

    def forget_rows(self) -> None:
        """Free what only the search needs."""
        del self.values, self._raw, self._sorted, self._order
        vars(self).pop("_cuts", None)
