"""The factors that a batch of symbolic searches can multiply into terms, and how new ones arise.

Shapes of the plain columns depend on no target, so all fits share them. Each fit has its own shapes
of its index, and its own brood in every generation.
"""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats, Singles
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
from edusim.predictors.symbolic.index import fit_indices

# A factor's complexity is what the search could gain by chance, in degrees of freedom.
PER_PART = 0.5
"""What every factor costs, and every term besides."""
_PER_LOG_COLUMN = 0.7
_PER_SHAPE = 1.4
_PER_CUT = 0.85
"""A step or a hinge is cheap, since one that is missed leaves confounding in an estimate."""
_USELESS = 1e3


class _Shape(NamedTuple):
    """A way to make a factor of a column."""

    function: int
    rate: float = 1.0
    shift: float = 0.0
    """How many SDs its threshold lies from the place where it is put."""
    cost: float = 0.0
    """For each unit of the logarithm of the columns, since more columns give luck more tries."""


_SHAPES = [
    _Shape(IDENTITY),
    _Shape(SQUARE),
    _Shape(TANH, rate=1.5, cost=_PER_SHAPE),
    *(_Shape(EXP, rate=rate, cost=_PER_SHAPE) for rate in (-0.7, 0.7)),
    *(
        _Shape(HINGE, rate=rate, shift=shift, cost=_PER_CUT)
        for rate in (-1, 1)
        for shift in (-0.8, 0, 0.8)
    ),
]
"""These are put at a column's mean."""
_STEPS = [_Shape(STEP, rate=rate, cost=_PER_CUT) for rate in (1, -1)]
_HINGES = [_Shape(HINGE, rate=rate, cost=_PER_CUT) for rate in (1, -1)]
_MOST_BROOD = 8
_MOST_SHAPED_COLUMNS = 12
"""More columns than this are only taken plain and squared, until a cut shows where they bend."""
_FIRST_MUTATION = 0.4
"""How many SDs a hinge moves at first. Later generations move it less."""
_LARGEST_EXPONENT = 5
_FEWEST_ROWS = 5


class Targets:
    """What each fit is to predict. Nothing is kept of the students outside its training set."""

    def __init__(self, targets: Floats, training: Flags) -> None:
        inside = np.repeat(training, len(targets), axis=0)
        scores = np.where(inside, np.tile(targets, (len(training), 1)), np.nan)
        self.inside = inside.astype(np.float32)
        self.rows = inside.sum(axis=1).astype(float)
        self.low = np.fmin.reduce(scores, axis=1)
        self.high = np.fmax.reduce(scores, axis=1)
        self.mean = np.where(inside, scores, 0).sum(axis=1) / self.rows
        centred = np.where(inside, scores - self.mean[:, None], 0)
        self.length = np.sqrt(np.vecdot(centred, centred))
        self.unit = (centred / (self.length[:, None] + 1e-300)).astype(np.float32)
        """Each target, centred and of length one."""
        varies = self.high - self.low > 1e-12 * np.abs(self.mean)
        self.can_be_fitted = varies & (self.rows >= _FEWEST_ROWS)


class Factors:
    """A growing table of factors, with their values for every student. Factor 0 is the constant.

    The search sees columns in standard units. Thresholds are rounded in the user's own.
    """

    def __init__(self, x: Floats, targets: Floats, training: Flags, generations: int) -> None:
        self.targets = Targets(targets, training)
        self.index = fit_indices(x, targets, training)
        fits, self._columns = self.index.weights.shape
        # The last column stands for the index and the constant, which are never in doubt.
        self._doubt = np.column_stack([self.index.doubt, np.zeros(fits)])

        # These have an entry for each source: the columns, and then each fit's index.
        sources = np.vstack([x.T, self.index.values])
        self._centre, self._scale = centre_and_scale(sources.T)
        self._standard = self._in_standard_units(sources)
        self._decimals = 2 - np.floor(np.log10(self._scale))
        self.has_index = np.asarray(self.index.weights.any(axis=1))
        self._log_columns = math.log(1 + self._columns)
        per_column = np.full(self._columns, _PER_LOG_COLUMN * self._log_columns)
        self._source_cost = PER_PART + np.append(per_column, _USELESS * ~self.has_index)

        order = x.T.argsort(axis=1)
        ordered = np.take_along_axis(x.T, order, axis=1)
        varies = ordered[:, -1] - ordered[:, 0] > 1e-9 * self._scale[: self._columns]
        is_inner = (ordered > ordered[:, :1]) & (ordered < ordered[:, -1:])
        has_middle = np.asarray(is_inner.any(axis=1))
        self._graded = np.flatnonzero(varies & has_middle)
        """The columns with more than two values."""
        self._prepare_cuts(order[self._graded], ordered[self._graded])
        stepped, edges = self._edges(ordered, varies, has_middle)
        shapes = _SHAPES if len(self._graded) <= _MOST_SHAPED_COLUMNS else _SHAPES[:2]

        # These have an entry for each factor, of which `count` exist so far.
        self.shared = 1 + 2 * len(stepped) + len(shapes) * len(self._graded)
        """So many factors, at the start of the table, belong to all fits."""
        room = self.shared + fits * (len(_SHAPES) + generations * _MOST_BROOD)
        self.count = 1
        self.values = np.empty((room, len(x)), np.float32)
        self.values[0] = 1
        self.function = np.zeros(room, np.intp)
        self.source = np.full(room, INDEX)
        self._threshold = np.zeros(room)
        self._rate = np.zeros(room)
        self._cost = np.zeros(room)

        self._add([_Shape(STEP)], stepped, edges)
        self.identities = slice(self.count, self.count + len(self._graded))
        """The graded columns as they are. The factors before them are simple too."""
        self._add(shapes, self._graded, self._centre[self._graded])
        self.falling = slice(self.count, self.shared)
        """Falling steps matter only in products. Alone, the rising ones say the same."""
        self._add([_Shape(STEP, rate=-1)], stepped, edges)
        indices = self._columns + np.arange(fits)
        self.of_index = self._add(_SHAPES, indices, self._centre[indices])
        """Fits × shapes of their index, the plain one first."""

    def _edges(self, ordered: Floats, varies: Flags, has_middle: Flags) -> tuple[Codes, Floats]:
        """Steps within columns of two values, and at ends where zeros or full marks pile up."""
        low = ordered[:, 0]
        high = ordered[:, -1]
        pile = min(max(2, ordered.shape[1] // 30), ordered.shape[1] - 1)
        margin = 0.02 * self._scale[: self._columns]
        has_floor = has_middle & (ordered[:, pile] == low)
        has_ceiling = has_middle & (ordered[:, -1 - pile] == high)
        kind, column = np.nonzero(varies & np.array([~has_middle, has_floor, has_ceiling]))
        places = np.array([(low + high) / 2, low + margin, high - margin])
        return column, places[kind, column]

    def _prepare_cuts(self, order: Codes, ordered: Floats) -> None:
        """List every place between two neighbours at which a graded column can be cut."""
        rows = order.shape[1]
        below = np.arange(1, rows)
        above = rows - below
        is_inner = np.minimum(below, above) >= max(2, rows // 25)
        parts_values = ordered[:, 1:] > ordered[:, :-1]
        self._order = order[:, :-1]
        self._cuts = (ordered[:, 1:] + ordered[:, :-1]) / 2
        self._cut_weight = (parts_values * (is_inner / below / above)).astype(np.float32)

    def breed(self, fits: Codes, in_use: Codes, residual: Singles, generation: int) -> Codes:
        """Give some `fits` new factors, and return a row of their numbers for each.

        These are steps and hinges where the `residual` breaks most, and from the second
        `generation` on, two mutants of a hinge that is `in_use`.
        """
        if not len(self._graded):
            return np.empty((len(fits), 0), np.intp)
        each = np.arange(len(fits))
        sums = residual.take(self._order, axis=1).cumsum(axis=2)
        gains = sums * sums * self._cut_weight
        places = gains.argmax(axis=2)
        ranked = (-gains[each[:, None], np.arange(len(self._graded)), places]).argsort(axis=1)
        brood = []
        for best, shapes in zip(ranked.T, (_STEPS + _HINGES, _STEPS), strict=False):
            brood.append(
                self._add(shapes, self._graded[best], self._cuts[best, places[each, best]])
            )
        if generation:
            is_hinge = self.function[in_use] == HINGE
            turn = generation % np.maximum(is_hinge.sum(axis=1, keepdims=True), 1)
            parent = in_use[each, (is_hinge.cumsum(axis=1) > turn).argmax(axis=1)]
            parent = np.where(is_hinge.any(axis=1), parent, brood[0][:, -1])
            step = _FIRST_MUTATION / math.sqrt(generation)
            shapes = [_Shape(HINGE, shift=shift, cost=_PER_CUT) for shift in (-step, step)]
            source = self.source[parent]
            brood.append(self._add(shapes, source, self._threshold[parent], self._rate[parent]))
        return np.hstack(brood)

    def _add(
        self, shapes: list[_Shape], source: Codes, place: Floats, direction: Floats | float = 1.0
    ) -> Codes:
        """Put every shape at a place in each source. Return the numbers, as sources × shapes."""
        first = self.count
        self.count += len(shapes) * len(source)
        new = slice(first, self.count)
        function, rate, shift, cost = np.array(shapes).T[:, :, None]
        scale = self._scale[source]
        grid = 10 ** self._decimals[source]
        threshold = np.rint((place + shift * scale) * grid) / grid
        rate = rate * direction
        layout = threshold.shape
        self.function[new].reshape(layout)[:] = function
        self.source[new].reshape(layout)[:] = source
        self._threshold[new].reshape(layout)[:] = threshold
        self._rate[new].reshape(layout)[:] = rate
        self._cost[new].reshape(layout)[:] = cost * self._log_columns + self._source_cost[source]

        offset = ((threshold - self._centre[source]) / scale).astype(np.float32)
        values = self.values[new].reshape(*layout, self.values.shape[1])
        np.subtract(self._standard[source], offset[:, :, None], out=values)
        values *= rate.astype(np.float32)[:, :, None]
        for shape, block in zip(shapes, values, strict=True):
            block[:] = _shaped(shape.function, block)
        return np.arange(first, self.count).reshape(layout).T

    def values_at(self, x: Floats, factors: Codes) -> tuple[Singles, dict[int, Singles]]:
        """The standard sources, and the values of some `factors`, for other students' `x`."""
        standard = self._in_standard_units(np.vstack([x.T, self.index.weights @ x.T]))
        values = {}
        for factor in factors.tolist():
            source = self.source[factor]
            offset = (self._threshold[factor] - self._centre[source]) / self._scale[source]
            moved = (standard[source] - float(offset)) * float(self._rate[factor])
            values[factor] = _shaped(self.function[factor], moved)
        return standard, values

    def _in_standard_units(self, sources: Floats) -> Singles:
        return ((sources - self._centre[:, None]) / self._scale[:, None]).astype(np.float32)

    def complexity(self, fits: Codes, factors: Codes) -> Floats:
        """What some `factors` cost the `fits`. The two are broadcast together."""
        column = np.minimum(self.source[factors], self._columns)
        return self._cost[factors] + self._doubt[fits, column]

    def uses_index(self, factors: Codes) -> Flags:
        """Which of some `factors` are shapes of an index."""
        return self.source[factors] >= self._columns

    def written(self, factor: int) -> tuple[Factor, float]:
        """A `factor` in the user's units, and what its coefficient must be multiplied by."""
        function = int(self.function[factor])
        source = int(self.source[factor])
        rate = float(self._rate[factor])
        scale = float(self._scale[source])
        threshold = round(float(self._threshold[factor]), int(self._decimals[source]))
        column = source if source < self._columns else INDEX
        if function in (EXP, TANH):
            rate = significant(rate / scale, DIGITS)  # the unit goes inside the function
            degree = 0
        else:
            degree = {STEP: 0, SQUARE: 2}.get(function, 1)
        written = Factor(function=function, column=column, threshold=threshold, rate=rate)
        return written, scale**-degree

    def forget_rows(self) -> None:
        """Free what only the search needs."""
        del self.values, self._standard, self._order, self._cuts, self._cut_weight


def _shaped(function: int, values: Singles) -> Singles:
    """A `function` of some `values`, which cannot overflow."""
    if function == EXP:
        values = np.minimum(values, _LARGEST_EXPONENT)
    return FUNCTIONS[function](values).astype(np.float32, copy=False)
