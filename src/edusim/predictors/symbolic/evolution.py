"""The evolutionary search of symbolic regression.

A population of terms evolves. In each generation the terms of the best model are crossed with
every factor, new mutants among them, in one matrix product. The fittest offspring then compete
for places in the model. Coefficients come from least squares, and only shapes evolve.
"""

from functools import partial

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.predictors.symbolic.ensemble import Model, gcv_score
from edusim.predictors.symbolic.factors import Factors, Term
from edusim.predictors.symbolic.formula import Formula
from edusim.predictors.symbolic.term_selection import TermSelection

_FEWEST_ROWS = 5
_OFFSPRING = 10
_PARENTS = 8
_FEW_TERMS = 3
_MOVES = 8
_REST = 2
"""For how many moves a term must stay where it went."""
_STRAY = 10.0
"""How far above the best score a selection may wander, in units of chi-squared."""
_PROGRESS = 2
"""What a generation must gain to count as progress, in the same units."""


def evolve(x: Floats, y: Floats, rng: Generator, generations: int, patience: int) -> list[Model]:
    """Every model of `y` from `x` that a search by `rng` met.

    It ends after so many `generations`, or after `patience` of them in a row without progress.
    """
    mean = float(y.sum()) / len(y)
    write_mean = partial(Formula, mean, [], np.zeros(x.shape[1]))
    constant = Model(complexity=1.0, error=1.0, write=write_mean)
    if len(y) < _FEWEST_ROWS or np.ptp(y) <= 1e-12 * abs(mean):
        return [constant]
    factors = Factors(x, y, generations)
    if factors.count == 1:  # no column varies
        return [constant]
    search = _Search(factors, constant)
    stale = 0
    for _ in range(generations):
        before = search.best_score
        in_use = [factor for term in search.best for factor in term if factor]
        factors.breed(in_use, search.probes, rng)
        if offspring := search.offspring():
            search.compete(offspring)
        has_progressed = search.best_score < before * (1 - _PROGRESS / len(y))
        stale = 0 if has_progressed else stale + 1
        if stale >= patience:
            break
    factors.forget_rows()
    return list(search.models.values())


class _Search:
    """The models that have been met so far, and the terms of the best."""

    def __init__(self, factors: Factors, constant: Model) -> None:
        self.factors = factors
        self.rows = len(factors.target)
        self.models: dict[frozenset[Term], Model] = {frozenset(): constant}
        self.best: list[Term] = []
        self.best_score = gcv_score(constant.error, constant.complexity, self.rows)
        self.probes = np.array([factors.target, np.full(self.rows, self.rows**-0.5)], np.float32)
        """The best model's residual, then an orthonormal basis of its terms."""

    def offspring(self) -> list[Term]:
        """The products of a parent and a factor that would add most to the best model."""
        factors = self.factors
        probes = self.probes
        residual = probes[0]

        # A parent is a product of two factors, either of which may be the constant.
        parents = [(0, 0), *((0, factor) for term in self.best for factor in term)]
        parents += [pair for a, b, c in self.best for pair in ((b, c), (a, b), (a, c))]
        if len(self.best) < _FEW_TERMS:
            parents += [(0, factor) for factor in factors.promising]
        parents = list(dict.fromkeys(parents))[:_PARENTS]
        first, second = np.array(parents).T
        values = factors.values[: factors.count]
        stems = values[first] * values[second]

        # These are parents × factors. `along` has such a table of squares for each probe.
        along = np.square((probes[:, None] * stems).reshape(-1, self.rows) @ values.T)
        along = along.reshape(len(probes), len(stems), -1)
        squares = (stems * stems) @ (values * values).T
        new_squares = np.maximum(squares - along[1:].sum(axis=0), 1e-4 * squares)
        gain = along[0] / (new_squares + 1e-20)
        fitness = gain * (self.rows / 2 / (residual @ residual + 1e-10))
        fitness -= factors.complexity[: len(values)]
        fitness -= (factors.complexity[first] + factors.complexity[second])[:, None]
        fitness[:, 0] = -np.inf
        if len(self.models) > 1 and fitness.max() < 0:
            return []  # none would pay for its complexity

        # Single factors have places of their own, so that simple terms can replace others.
        fittest = (-fitness[0]).argsort()[:_OFFSPRING].tolist()
        products = -fitness[1:].ravel()
        if len(products) > _OFFSPRING:
            fittest += (products.argpartition(_OFFSPRING)[:_OFFSPRING] + len(values)).tolist()
        chosen = [divmod(place, len(values)) for place in fittest]
        terms = [tuple(sorted((*parents[parent], factor))) for parent, factor in chosen if factor]
        return terms + factors.best_pairs(residual)

    def compete(self, offspring: list[Term]) -> None:
        """Let terms enter and leave the best model, always by the move that scores best.

        A term cannot undo its move at once, so a good one can push out a near twin.
        """
        pool = list(dict.fromkeys(self.best + offspring))
        selection = TermSelection(self.factors, pool, self.probes[0])
        winners = list(range(len(self.best)))
        if not winners:
            # The walk often leaps straight to the index, which would leave a gap in the front.
            plain = selection.best_without_index()
            if selection.move(plain):
                self.models.setdefault(frozenset([pool[plain]]), selection.model(lean=False))
                selection.move(plain)
        for term in winners:
            selection.move(term)
        self.best_score = selection.score

        moved: list[int] = []
        for moves in range(1, 3 * _MOVES):
            score = selection.score
            next_scores = selection.scores()
            key = frozenset([pool[term] for term in selection.inside])
            if key not in self.models or len(key) == 1:
                lean = all(next_scores[term] > score for term in selection.inside)
                self.models[key] = selection.model(lean)
            if score < self.best_score:
                self.best_score = score
                winners = selection.inside.copy()
            if moves < _MOVES:
                for term in moved[-_REST:]:
                    next_scores[term] = np.inf
                term = int(next_scores.argmin())
                if next_scores[term] > self.best_score * (1 + _STRAY / self.rows):
                    break
            else:
                # Out of moves, the best model may still shed a term that later ones made idle.
                term = selection.idle() if score == self.best_score else -1
            if term < 0 or not selection.move(term):
                break
            moved.append(term)

        best = [pool[term] for term in winners]
        if best != self.best:
            self.best = best
            self.probes = selection.probes(winners)
