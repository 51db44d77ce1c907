"""The evolutionary search of symbolic regression.

A population of terms evolves. In each generation the terms of the best model are crossed with
every factor, new mutants among them, in one matrix product. The fittest offspring then compete
for places in the model. Coefficients come from least squares, and only shapes evolve.
"""

from functools import partial
from itertools import repeat

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.predictors.symbolic.contest import Contest, Term
from edusim.predictors.symbolic.ensemble import Model, score
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.formula import Formula

_OFFSPRING = 10
_PARENTS = 8
_MOVES = 8
_STRAY = 10.0
"""How far above the best score a contest may wander, in units of chi-squared."""


def evolve(x: Floats, y: Floats, rng: Generator, generations: int, patience: int) -> list[Model]:
    """Every model that the search met."""
    mean = float(y.sum()) / len(y)
    constant = Model(1.0, 1.0, partial(Formula, mean, [], np.zeros(x.shape[1])))
    if len(y) < 5 or np.ptp(y) <= 1e-12 * abs(mean):
        return [constant]
    search, stale = _Search(Factors(x, y, generations), constant), 0
    for _ in range(generations if search.factors.count > 1 else 0):
        before = search.best_score
        search.factors.breed(
            [row for term in search.best for row in term if row], search.probes, rng
        )
        if offspring := search.offspring():
            search.compete(offspring)
        stale = 0 if search.best_score < before * (1 - 2 / len(y)) else stale + 1
        if stale >= patience:
            break
    search.factors.forget_rows()
    return list(search.models.values())


class _Search:
    def __init__(self, factors: Factors, constant: Model) -> None:
        self.factors, self.rows = factors, len(factors.target)
        self.models: dict[frozenset[Term], Model] = {frozenset(): constant}
        self.best: list[Term] = []
        self.best_score = score(1.0, 1.0, self.rows)
        self.probes = np.array([factors.target, np.full(self.rows, self.rows**-0.5)], np.float32)
        """The best model's residual, then an orthonormal basis of its terms."""

    def offspring(self) -> list[Term]:
        """The products of a parent and a factor that would add most to the best model."""
        factors, probes = self.factors, self.probes
        pairs = [(0, 0), *((0, row) for term in self.best for row in term)]
        pairs += [pair for a, b, c in self.best for pair in ((b, c), (a, b), (a, c))]
        pairs += [(0, row) for row in factors.promising] if len(self.best) < 3 else []
        pairs = list(dict.fromkeys(pairs))[:_PARENTS]
        first, second = np.array(pairs).T
        values = factors.values[: factors.count]
        stems = values[first] * values[second]
        along = np.square((probes[:, None] * stems).reshape(-1, self.rows) @ values.T)
        along = along.reshape(len(probes), len(stems), -1)
        length = (stems * stems) @ (values * values).T
        gain = along[0] / (np.maximum(length - along[1:].sum(axis=0), 1e-4 * length) + 1e-20)
        fitness = gain * (self.rows / 2 / (probes[0] @ probes[0] + 1e-10))
        fitness -= factors.complexity[: len(values)]
        fitness -= (factors.complexity[first] + factors.complexity[second])[:, None]
        fitness[:, 0] = -np.inf
        if len(self.models) > 1 and fitness.max() < 0:
            return []  # none would pay for its complexity
        # Single factors have places of their own, so that simple terms can replace others.
        fittest = (-fitness[0]).argsort()[:_OFFSPRING].tolist()
        if len(products := -fitness[1:].ravel()) > _OFFSPRING:
            fittest += (products.argpartition(_OFFSPRING)[:_OFFSPRING] + len(values)).tolist()
        chosen = map(divmod, fittest, repeat(len(values)))
        terms = [tuple(sorted((*pairs[parent], row))) for parent, row in chosen if row]
        return terms + factors.best_pairs(probes[0])

    def compete(self, offspring: list[Term]) -> None:
        """Let terms enter and leave the best model, always by the move that scores best.

        A term cannot undo its move at once, so a good one can push out a near twin.
        """
        pool = list(dict.fromkeys(self.best + offspring))
        contest = Contest(self.factors, pool, self.probes[0])
        winners, resting = list(range(len(self.best))), list[int]()
        if not winners and contest.move(plain := contest.best_without_index()):
            # The walk often leaps straight to the index, which would leave a gap in the front.
            self.models.setdefault(frozenset([pool[plain]]), contest.model(lean=False))
            contest.move(plain)
        for term in winners:
            contest.move(term)
        self.best_score = contest.score
        for moves in range(1, 3 * _MOVES):
            scores, own = contest.scores(), contest.score
            key = frozenset([pool[term] for term in contest.inside])
            if key not in self.models or len(key) == 1:
                self.models[key] = contest.model(all(scores[term] > own for term in contest.inside))
            if own < self.best_score:
                self.best_score, winners = own, contest.inside.copy()
            for term in resting[-2:]:
                scores[term] = np.inf
            term = int(scores.argmin())
            # Out of moves, it may still shed a term that later ones have made idle.
            if moves >= _MOVES and not (own == self.best_score and (term := contest.idle()) >= 0):
                break
            strays = moves < _MOVES and scores[term] > self.best_score * (1 + _STRAY / self.rows)
            if strays or not contest.move(term):
                break
            resting.append(term)
        if (best := [pool[term] for term in winners]) != self.best:
            self.best, self.probes = best, contest.probes(winners)
