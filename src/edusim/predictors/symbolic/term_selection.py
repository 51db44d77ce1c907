"""Least squares on a pool of terms, any of which can enter or leave at little cost."""

from functools import partial

import numpy as np

from edusim.core.arrays import Floats
from edusim.predictors.symbolic.ensemble import Model
from edusim.predictors.symbolic.factors import PER_PART, Factors, Singles, Term
from edusim.predictors.symbolic.formula import DIGITS, IDENTITY, Formula, decimals, significant

_MOST_LEVERAGE = 0.3
_LEAST_PIVOT = 1e-5
"""The share of a term's variance that must be new to a model, if the term is to enter."""
_PER_PRODUCT = 1.0
"""What it adds to a term's complexity to have more than one factor."""


class TermSelection:
    """A model that is made of some terms of a pool. A term goes by its place in the pool.

    A move brings a term in or takes it out. It is a sweep (Goodnight 1979) of the correlations of
    the terms and the target, which comes last.
    """

    def __init__(self, factors: Factors, pool: list[Term], residual: Singles) -> None:
        self._factors = factors
        self._pool = pool
        self._rows = len(residual)
        parts = np.array(pool).T
        first, second, third = factors.values[parts]
        self._columns = np.empty((len(pool) + 1, self._rows))
        self._columns[-1] = factors.target
        terms = self._columns[:-1]
        terms[:] = first * second * third
        self._means = terms @ factors.shares
        terms -= self._means[:, None]
        self._lengths = np.sqrt(np.vecdot(terms, terms)) + 1e-150
        terms *= (1 / self._lengths)[:, None]
        self._matrix = self._columns @ self._columns.T
        # These two are views, so they follow every sweep.
        self._pivots = self._matrix.diagonal()[:-1]
        self._with_target = self._matrix[-1, :-1]

        self._index_change = factors.uses_index[parts].max(axis=0)
        """What each term's move does to the number of terms that use the index."""
        is_product = parts[1] > 0
        surcharge = is_product * (_PER_PRODUCT + 0.1 * factors.index_freedom * self._index_change)
        self._change = PER_PART + factors.complexity[parts].sum(axis=0) + surcharge
        """What each term's move does to the complexity: negative for those inside."""
        self._change *= _risk(terms.astype(np.float32), residual)
        self._index_terms = 0.0
        self._spent = 1.0  # on the intercept
        self.inside: list[int] = []

    @property
    def error(self) -> float:
        """The model's 1 − R²."""
        return max(self._matrix.item(-1, -1), 0.0)

    @property
    def complexity(self) -> float:
        """The model's degrees of freedom. The index was fitted too, and is paid for once."""
        return self._spent + self._factors.index_freedom * (self._index_terms > 0)

    @property
    def score(self) -> float:
        """The model's generalised cross-validation error. Lower is better."""
        return (self.error + 1e-10) / max(1 - self.complexity / self._rows, 1e-6) ** 2

    def scores(self) -> Floats:
        """The score that each term's move would give."""
        pivots = self._pivots
        gains = np.square(self._with_target) * pivots / (pivots * pivots + 1e-11)
        errors = (self.error + 1e-10) - gains
        would_use_index = self._index_change > -self._index_terms
        freedom = (self._rows - self._spent) - self._change
        freedom -= self._factors.index_freedom * would_use_index
        return (np.abs(errors) + 1e-12) * np.square(self._rows / np.maximum(freedom, 1e-6))

    def best_without_index(self) -> int:
        """The best first term, among those that do not use the index."""
        return int((self.scores() + 1e9 * self._index_change).argmin())

    def idle(self) -> int:
        """The term whose leaving would most improve the score, or −1."""
        scores = self.scores()
        worst = min(self.inside, key=scores.item, default=-1)
        return worst if worst >= 0 and scores[worst] < self.score else -1

    def move(self, term: int) -> bool:
        """Bring a `term` in, or take it out, and say whether that could be done."""
        matrix = self._matrix
        pivot = matrix.item(term, term)
        leaves = pivot < 0
        adds_nothing = 0 <= pivot < _LEAST_PIVOT
        is_barred = self._change.item(term) == np.inf
        lost_to_rounding = leaves != (term in self.inside)
        if adds_nothing or is_barred or lost_to_rounding:
            return False
        row = matrix[term] / abs(pivot)
        matrix -= np.dot(row[:, None], (row * pivot)[None])
        matrix[term] = matrix[:, term] = row
        matrix[term, term] = -1 / pivot
        if leaves:
            self.inside.remove(term)
        else:
            self.inside.append(term)
        self._spent += self._change.item(term)
        self._index_terms += self._index_change.item(term)
        self._change[term] *= -1
        self._index_change[term] *= -1
        return True

    def probes(self, terms: list[int]) -> Singles:
        """The residual of a model, then an orthonormal basis of its `terms` and the constant."""
        target = -1
        probes = np.empty((len(terms) + 2, self._rows))
        probes[-1] = self._rows**-0.5
        # This is Gram and Schmidt's method, from the last row up.
        for place, term in reversed(list(enumerate([target, *terms]))):
            basis = probes[place + 1 :]
            column = self._columns[term]
            column = column - (basis @ column) @ basis
            probes[place] = column if term == target else column / (column @ column) ** 0.5
        return probes.astype(np.float32)

    def model(self, lean: bool) -> Model:
        """The model as it stands. It is `lean` if each of its terms earns its place."""
        error = self.error
        complexity = self.complexity
        # James and Stein's shrinkage: keep the share of the fit that is not fitted noise.
        noise = (complexity - 1) * error / max(self._rows - complexity, 1)
        kept = max(0.0, 1 - noise / max(1 - error, 1e-12))
        slopes = [kept * self._with_target.item(k) / self._lengths.item(k) for k in self.inside]
        terms = [(self._pool[k], self._means.item(k)) for k in self.inside]
        write = partial(_written, self._factors, terms, slopes)
        return Model(complexity=complexity, error=error, write=write, lean=lean)


def _risk(terms: Singles, residual: Singles) -> Singles:
    """Where a term rests on the noisiest students, chance gains are larger, so it pays more."""
    rows = len(residual)
    leverage = terms * terms
    slopes = terms @ residual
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
    """A formula in the user's units, from each term with its mean, and their slopes."""
    written = []
    intercept = factors.target_mean
    for (term, mean), slope in zip(terms, slopes, strict=True):
        parts = []
        unit = 1.0
        for factor in filter(None, term):
            part, scale = factors.written(factor)
            parts.append(part)
            unit *= scale
        coefficient = significant(slope * factors.target_length * unit, DIGITS)
        intercept -= coefficient / unit * mean
        if len(parts) == 1 and parts[0].function == IDENTITY:
            # A plain column reads better without its shift.
            intercept -= coefficient * parts[0].threshold
            parts = [parts[0]._replace(threshold=0.0)]
        written.append((coefficient, tuple(parts)))
    target_sd = factors.target_length / len(factors.target) ** 0.5
    return Formula(round(intercept, decimals(target_sd, DIGITS)), written, factors.weights)
