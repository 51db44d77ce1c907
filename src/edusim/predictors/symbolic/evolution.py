"""The evolutionary search of symbolic regression, for many fits at once.

In each generation the terms of a fit's best model are crossed with every factor, new ones among
them. The fittest offspring then compete for places in the model. Only shapes evolve, and
coefficients come from least squares. Nothing is random.

Arrays have a first axis for the fits. Every fit keeps all students, with a weight of zero outside
its training set. No fit's choices, or the time at which it stops, depend on another's.
"""

from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.symbolic.ensemble import gcv_score
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.offspring import Breeder
from edusim.predictors.symbolic.term_selection import TermSelection
from edusim.predictors.symbolic.terms import PARTS, Terms, fingerprints, single_terms

_MOST_MOVES = 10
_IDLE_MOVES = 2
"""A selection ends after so many moves in a row that find no better model."""
_REST = 2
"""For how many moves a term must stay where it went."""
_PROGRESS = 2
"""What a generation must gain to count as progress, in units of chi-squared."""
BEFORE_PROGRESS = 3
"""A search first meets the constant, one generation and the best single term, whatever it gains."""


class Generation(NamedTuple):
    """The models that some fits met in one generation. Arrays are fits × models × …"""

    fits: Codes
    pool: Codes
    """Fits × terms × factors."""
    inside: Flags
    """Which terms of the pool each model holds."""
    error: Floats
    complexity: Floats
    lean: Flags

    def keys(self) -> Codes:
        """A number for each model, which is the same for the same terms."""
        return (self.inside * fingerprints(self.pool)[:, None]).sum(axis=2)


def evolve(
    x: Floats, targets: Floats, training: Flags, generations: int, patience: int
) -> tuple[Factors, list[Generation]]:
    """Search for models of each of the `targets` from `x`, on each `training` set.

    A search ends after so many `generations`, or `patience` of them in a row without progress.
    """
    factors = Factors(x, targets, training, generations)
    breeder = Breeder(factors)
    met = [_constants(len(factors.targets.rows))]
    fits = np.flatnonzero(factors.targets.can_be_fitted)
    best = single_terms(factors.of_index[:, :1] * factors.has_index[:, None])[fits]
    stale = np.zeros(len(fits), np.intp)
    for generation in range(generations):
        if not len(fits):
            break
        offspring, residual = breeder.offspring(fits, best, generation)
        pool = Terms(factors, fits, np.hstack([0 * best[:, :1], best, offspring]))
        selection = TermSelection(pool, residual)
        models = _compete(fits, pool, selection, holders=best.shape[1])
        met.append(models)
        if generation == 0:
            met.append(_best_without_index(fits, pool, selection.is_barred))

        scores = gcv_score(models.error, models.complexity, pool.rows[:, None])
        has_progressed = scores.min(axis=1) < scores[:, 0] * (1 - _PROGRESS / pool.rows)
        stale = np.where(has_progressed, 0, stale + 1)
        going = np.flatnonzero(stale < patience)
        best = packed(pool.parts[going], models.inside[going, scores[going].argmin(axis=1)])
        fits = fits[going]
        stale = stale[going]
    return factors, met


def _compete(fits: Codes, pool: Terms, selection: TermSelection, holders: int) -> Generation:
    """Let terms enter and leave each model, always by the move that scores best.

    The pool starts with the empty term and the holders of places in the model. A term cannot undo
    its move at once, so a good one can push out a near twin.
    """
    for place in range(1, 1 + holders):
        selection.move(np.full(len(fits), place))
    each = np.arange(len(fits))
    best_score = np.full(len(fits), np.inf)
    idle = np.zeros(len(fits), np.intp)
    is_moving = np.ones(len(fits), bool)
    moved: list[Codes] = []
    steps = []
    for _ in range(_MOST_MOVES):
        error, complexity, next_scores = selection.state()
        score = gcv_score(error, complexity, pool.rows)
        inside = selection.inside
        lean = ~(inside & (next_scores < score[:, None])).any(axis=1)
        steps.append((inside, error, complexity, lean))
        idle = np.where(score < best_score, 0, idle + 1)
        best_score = np.minimum(score, best_score)

        for terms in moved[-_REST:]:
            next_scores[each, terms] = np.inf
        terms = next_scores.argmin(axis=1)
        is_moving &= (idle < _IDLE_MOVES) | (next_scores[each, terms] < best_score)
        terms *= is_moving
        if not terms.any():
            break
        selection.move(terms)
        moved.append(terms)
    inside, error, complexity, lean = (
        np.array(one).swapaxes(0, 1) for one in zip(*steps, strict=True)
    )
    return Generation(
        fits=fits,
        pool=pool.parts,
        inside=inside & pool.varies[:, None],
        error=error,
        complexity=complexity,
        lean=lean,
    )


def _constants(count: int) -> Generation:
    """The model without terms, for each of so many fits."""
    return Generation(
        fits=np.arange(count),
        pool=np.zeros((count, 1, PARTS), np.intp),
        inside=np.zeros((count, 1, 1), bool),
        error=np.ones((count, 1)),
        complexity=np.ones((count, 1)),
        lean=np.ones((count, 1), bool),
    )


def _best_without_index(fits: Codes, pool: Terms, is_barred: Flags) -> Generation:
    """The best term alone. A search starts at the index, which would leave a gap in the front."""
    each = np.arange(len(fits))[:, None]
    errors = np.maximum(1 - pool.with_target**2, 0)
    scores = gcv_score(errors, 1 + pool.complexity, pool.rows[:, None])
    place = np.where(is_barred | pool.uses_index, np.inf, scores).argmin(axis=1, keepdims=True)
    return Generation(
        fits=fits,
        pool=pool.parts[each, place],
        inside=pool.varies[each, place, None],
        error=errors[each, place],
        complexity=1 + pool.complexity[each, place],
        lean=np.zeros((len(fits), 1), bool),
    )


def packed(pool: Codes, inside: Flags) -> Codes:
    """The terms of each `pool` that are `inside` its model, padded with empty ones."""
    width = inside.sum(axis=1).max(initial=1)
    order = (~inside).argsort(axis=1, kind="stable")[:, :width]
    return (pool * inside[..., None])[np.arange(len(pool))[:, None], order]
