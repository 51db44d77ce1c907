"""One column, given those before it: a curve, the scatter around it, and its own distribution."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.special import ndtr

from edusim.core.algebra import correlations_with, even_shares, forward_selection
from edusim.core.arrays import Floats
from edusim.effects.numerics.controls import residuals_of
from edusim.predictors.linear import Line, centre_and_scale, ridge

_MOST_BENT = 8
"""Squares, cubes and products are sought among this many columns, the most telling ones."""
_STUDENTS_FOR_A_TERM = 15
_MOST_TERMS = 8
_FEWEST_NEIGHBOURS = 30
_WINDOWS = 60
_QUANTILES = 500
_TIE_BREAK = 1e-6
_MOST_LEVELS = 15
"""A column with no more values than this may be a scale of letters, so it gets no new ones."""
_STEPS = (10, 5, 1, 0.5, 0.25, 0.1, 0.01)

Term = tuple[int, ...]
"""The places of the columns that are multiplied."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """A ridge regression, with the squares, cubes and products that the data call for."""

    centre: Floats
    scale: Floats
    terms: list[Term]
    line: Line

    @classmethod
    def of(cls, x: Floats, y: Floats) -> Self:
        """Fit `y` to the columns `x`."""
        centre, scale = centre_and_scale(x)
        standard = (x - centre) / scale
        terms = _needed_terms(standard, y)
        line = ridge(_with_terms(standard, terms), y)
        return cls(centre=centre, scale=scale, terms=terms, line=line)

    def at(self, x: Floats) -> Floats:
        """What is expected of students with the columns `x`."""
        return self.line.predict(_with_terms((x - self.centre) / self.scale, self.terms))


def _with_terms(x: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([x, *(x[:, term].prod(axis=1) for term in terms)])


def _needed_terms(x: Floats, y: Floats) -> list[Term]:
    """Forward selection by the extended BIC, which charges for the number of candidates too."""
    students, columns = x.shape
    telling = np.argsort(-np.abs((y - y.mean()) @ x))[:_MOST_BENT].tolist()
    candidates: list[Term] = [*combinations_with_replacement(telling, 2)]
    candidates += [(place,) * 3 for place in telling]
    room = min(students // _STUDENTS_FOR_A_TERM - columns, _MOST_TERMS)
    if not candidates or room < 1:
        return []
    table = np.column_stack([_with_terms(x, candidates)[:, columns:], y])
    needed_share = -np.expm1(-np.log(students * len(candidates) ** 2) / students)

    def merits(left: Floats) -> Floats:
        return correlations_with(left, -1, 1e-9 * students)[:-1] ** 2 - needed_share

    steps = forward_selection(residuals_of(table, x, None), merits, room)
    return [candidates[place] for place, _ in steps]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scatter:
    """The residuals of the real students of whom about the same was expected.

    Taking them from neighbours keeps a spread that narrows at a ceiling, and zeros that only weak
    students get.
    """

    edges: Floats
    """The expected values at which one window of neighbours gives way to the next."""
    residuals: Floats
    """Windows × quantiles, each row in rising order."""
    tie_break: float

    @classmethod
    def of(cls, expected: Floats, y: Floats) -> Self:
        """The scatter of `y` around what was `expected`."""
        students = len(y)
        residual = y - expected
        if residual.var() > 0:
            # What the ridge shrank away is scatter too, so that the variances add up.
            residual *= np.sqrt(max(y.var() - expected.var(), 0) / residual.var())
        centres = np.unique(np.quantile(expected, even_shares(_WINDOWS), method="nearest"))
        neighbours = min(students, max(_FEWEST_NEIGHBOURS, students // 20))
        shares = even_shares(_QUANTILES)
        windows = []
        for centre in centres:
            distance = np.abs(expected - centre)
            reach = np.partition(distance, neighbours - 1)[neighbours - 1]
            near = np.sort(residual[distance <= reach])
            windows.append(near[(shares * len(near)).astype(np.intp)])
        edges = (centres[1:] + centres[:-1]) / 2
        return cls(edges=edges, residuals=np.array(windows), tie_break=_TIE_BREAK * y.std())

    def at(self, expected: Floats, luck: Floats) -> Floats:
        """A residual for each student, which rises with their standard normal `luck`."""
        rank = np.minimum((ndtr(luck) * _QUANTILES).astype(np.intp), _QUANTILES - 1)
        return self.residuals[np.searchsorted(self.edges, expected), rank] + self.tie_break * luck


@dataclass(frozen=True, eq=False)
class Marginal:
    """Each real value stands for a short stretch around it. A tied value stands for itself."""

    low: Floats
    high: Floats
    step: float | None

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The distribution of some real `values`."""
        ordered = np.sort(values)
        levels = len(np.unique(ordered))
        if levels <= _MOST_LEVELS and levels < len(ordered):
            return cls(ordered, ordered, None)
        gaps = np.diff(ordered)
        reach = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) / 2
        steps = (step for step in _STEPS if _are_whole(ordered / step))
        low = np.maximum(ordered - reach, ordered[0])
        high = np.minimum(ordered + reach, ordered[-1])
        return cls(low, high, next(steps, None))

    def at(self, shares: Floats) -> Floats:
        """The values below which these `shares` of the students lie."""
        places = shares * len(self.low)
        rank = np.minimum(places.astype(np.intp), len(self.low) - 1)
        values = self.low[rank] + (places - rank) * (self.high[rank] - self.low[rank])
        if self.step is None:
            return values
        return np.round(np.round(values / self.step) * self.step, 2)


def _are_whole(values: Floats) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-9)
