"""Least squares on a pool of terms, any of which can enter or leave at little cost."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Floats
from edusim.predictors.symbolic.ensemble import Model
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.formula import IDENTITY, Formula, decimals, significant

Term = tuple[int, ...]
"""Three rows of the table of factors, in order. Row 0 is the constant, which fills spare places."""
_MOST_LEVERAGE = 0.3
_PER_PRODUCT = 1.0


class Contest:
    """Moves are sweeps (Goodnight 1979) of the correlations of the terms and the target."""

    def __init__(self, factors: Factors, pool: list[Term], residual: NDArray[np.float32]) -> None:
        self._factors, self._pool, self._rows = factors, pool, len(residual)
        parts = np.array(pool).T
        first, second, third = factors.values[parts]
        columns = np.empty((len(pool) + 1, self._rows))
        terms, columns[-1] = columns[:-1], factors.target
        terms[:] = first * second * third
        self._means = terms @ factors.shares
        terms -= self._means[:, None]
        self._lengths = np.sqrt(np.vecdot(terms, terms)) + 1e-150
        terms *= (1 / self._lengths)[:, None]
        self._columns, self._matrix = columns, columns @ columns.T
        self._pivots, self._links = self._matrix.diagonal()[:-1], self._matrix[-1, :-1]

        self._indexed = factors.uses_index[parts].max(axis=0)
        product = (parts[1] > 0) * (_PER_PRODUCT + 0.1 * factors.index_freedom * self._indexed)
        self._change = 0.5 + factors.complexity[parts].sum(axis=0) + product
        """What each term's move does to the complexity: negative for those inside."""
        self._change *= _risk(terms.astype(np.float32), residual)
        self._index_terms, self._spent = 0.0, 1.0
        self.inside: list[int] = []

    @property
    def error(self) -> float:
        return max(self._matrix.item(-1, -1), 0.0)

    @property
    def complexity(self) -> float:
        """The index was fitted too, and is paid for once."""
        return self._spent + self._factors.index_freedom * (self._index_terms > 0)

    @property
    def score(self) -> float:
        return (self.error + 1e-10) / max(1 - self.complexity / self._rows, 1e-6) ** 2

    def scores(self) -> Floats:
        """The score that each term's move would give."""
        pivots = self._pivots
        errors = (self.error + 1e-10) - np.square(self._links) * pivots / (pivots * pivots + 1e-11)
        room = (self._rows - self._spent) - self._change
        room -= self._factors.index_freedom * (self._indexed > -self._index_terms)
        return (np.abs(errors) + 1e-12) * np.square(self._rows / np.maximum(room, 1e-6))

    def best_without_index(self) -> int:
        return int((self.scores() + 1e9 * self._indexed).argmin())

    def idle(self) -> int:
        """The term whose leaving would most improve the score, or −1."""
        scores = self.scores()
        worst = min(self.inside, key=scores.item, default=-1)
        return worst if worst >= 0 and scores[worst] < self.score else -1

    def move(self, term: int) -> bool:
        """Bring a term in, or take it out. False if it adds nothing to those inside."""
        matrix, pivot = self._matrix, self._matrix.item(term, term)
        if (
            0 <= pivot < 1e-5
            or self._change.item(term) == np.inf
            or (pivot < 0) != (term in self.inside)
        ):
            return False
        row = matrix[term] / abs(pivot)
        matrix -= np.dot(row[:, None], (row * pivot)[None])
        matrix[term] = matrix[:, term] = row
        matrix[term, term] = -1 / pivot
        self.inside.remove(term) if pivot < 0 else self.inside.append(term)
        self._spent += self._change.item(term)
        self._index_terms += self._indexed.item(term)
        self._change[term] *= -1
        self._indexed[term] *= -1
        return True

    def probes(self, terms: list[int]) -> NDArray[np.float32]:
        """The residual of a model, then an orthonormal basis of its terms and the constant."""
        probes = np.empty((len(terms) + 2, self._rows))
        probes[-1] = self._rows**-0.5
        for place, term in enumerate([-1, *terms][::-1], 2):
            column, done = self._columns[term], probes[len(probes) - place + 1 :]
            column = column - (done @ column) @ done
            probes[-place] = column if term < 0 else column / (column @ column) ** 0.5
        return probes.astype(np.float32)

    def model(self, lean: bool) -> Model:
        error, complexity = self.error, self.complexity
        # James and Stein's shrinkage: keep the share of the fit that is not fitted noise.
        noise = (complexity - 1) * error / max(self._rows - complexity, 1)
        kept = max(0.0, 1 - noise / max(1 - error, 1e-12))
        slopes = [kept * self._links.item(k) / self._lengths.item(k) for k in self.inside]
        terms = [(self._pool[k], self._means.item(k)) for k in self.inside]
        return Model(complexity, error, partial(_written, self._factors, terms, slopes), lean)


def _risk(terms: NDArray[np.float32], residual: NDArray[np.float32]) -> NDArray[np.float32]:
    """Where a term rests on the noisiest students, chance gains are larger, so it pays more."""
    rows, leverage, slopes = len(residual), terms * terms, terms @ residual
    # Σ leverage·(residual − slope·term)², multiplied out, over the mean of that square.
    weighted = leverage @ (residual * residual) + slopes * (
        slopes * np.vecdot(leverage, leverage) - 2 * ((leverage * terms) @ residual)
    )
    risk = weighted * rows / (np.abs(residual @ residual - slopes * slopes) + 1e-20)
    risk = np.minimum(np.maximum(risk, 1), 2)
    # A term that rests on a student or two would fit them and nothing else.
    risk[leverage.max(axis=1) >= max(_MOST_LEVERAGE, 8 / rows)] = np.inf
    return risk


def _written(factors: Factors, terms: list[tuple[Term, float]], slopes: list[float]) -> Formula:
    written, intercept = [], factors.target_mean
    for (term, mean), slope in zip(terms, slopes, strict=True):
        parts, unit = [], 1.0
        for row in filter(None, term):
            factor, scale = factors.written(row)
            parts.append(factor)
            unit *= scale
        coefficient = significant(slope * factors.target_length * unit, 4)
        intercept -= coefficient / unit * mean
        if len(parts) == 1 and parts[0].function == IDENTITY:
            intercept -= coefficient * parts[0].threshold
            parts = [parts[0]._replace(threshold=0.0)]
        written.append((coefficient, tuple(parts)))
    places = decimals(factors.target_length / len(factors.target) ** 0.5, 4)
    return Formula(round(intercept, places), written, factors.weights)
