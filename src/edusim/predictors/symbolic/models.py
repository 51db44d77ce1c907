"""From the sets of terms that a batch of searches met to predictions, or to formulas."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats, Singles
from edusim.predictors.symbolic.ensemble import (
    Model,
    clipped,
    gcv_score,
    median_vote,
    near_the_knee,
    widened,
)
from edusim.predictors.symbolic.evolution import BEFORE_PROGRESS, Generation, packed
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.formula import DIGITS, IDENTITY, Formula, decimals, significant
from edusim.predictors.symbolic.terms import PARTS, Terms, first_of_its_kind

_JITTER = 1e-7
_CLEAR_GAIN = 16
"""In units of chi-squared."""


class _Ranking:
    """All the models that each fit met, as fits × models, the best first."""

    def __init__(self, factors: Factors, met: list[Generation]) -> None:
        rows = factors.targets.rows
        count = sum(each.error.shape[1] for each in met)
        width = max(each.pool.shape[1] for each in met)
        layout = (len(rows), count)
        # A fit that stopped early has no models in the later places.
        error = np.full(layout, np.inf)
        complexity = np.zeros(layout)
        lean = np.zeros(layout, bool)
        keys = np.zeros(layout, np.intp)
        self._inside = np.zeros((*layout, width), bool)
        self._pools = np.zeros((len(rows), len(met), width, PARTS), np.intp)
        self._generation = np.repeat(np.arange(len(met)), [each.error.shape[1] for each in met])
        start = 0
        for number, each in enumerate(met):
            _, models, terms = each.inside.shape
            places = (each.fits, slice(start, start + models))
            error[places] = each.error
            complexity[places] = each.complexity
            lean[places] = each.lean
            keys[places] = each.keys()
            self._inside[*places, :terms] = each.inside
            self._pools[each.fits, number, :terms] = each.pool
            start += models

        scores = gcv_score(error, complexity, rows[:, None])
        self._order = scores.argsort(axis=1, kind="stable")
        ranked = (np.arange(len(rows))[:, None], self._order)
        self.scores = scores[ranked]
        self.error = error[ranked]
        self.complexity = complexity[ranked]
        self.is_new = first_of_its_kind(keys[ranked])
        # Where many columns each say a little, terms that fall just short help in a vote. But
        # that needs a clear gain over the constant, which comes first, or they would be noise.
        self.is_clear = scores[:, 0] > self.scores[:, 0] * (1 + _CLEAR_GAIN / rows)
        self.lean = lean[ranked] | (factors.index.is_wide & self.is_clear)[:, None]
        self._rows = rows[:, None]

    def members(self, size: int) -> Flags:
        """Which models vote in each fit's ensemble of at most this `size`."""
        return near_the_knee(self.scores, self.lean & self.is_new, self._rows, size)

    def terms(self, fits: Codes, ranks: Codes) -> Codes:
        """The terms of the models that have these `ranks` in these `fits`."""
        places = self._order[fits, ranks]
        return packed(self._pools[fits, self._generation[places]], self._inside[fits, places])


class _Lines(NamedTuple):
    """Some models with their coefficients, in units of a target of length one."""

    terms: Terms
    slopes: Floats


def _fitted(factors: Factors, ranking: _Ranking, chosen: Flags) -> _Lines:
    """Give coefficients to the chosen models."""
    fits, ranks = np.nonzero(chosen)
    terms = Terms(factors, fits, ranking.terms(fits, ranks))
    error = ranking.error[fits, ranks, None]
    complexity = ranking.complexity[fits, ranks, None]
    noise = error / np.maximum(terms.rows[:, None] - complexity, 1)
    steadied = terms.correlations + _JITTER * np.eye(terms.parts.shape[1])
    slopes = np.linalg.solve(steadied, terms.with_target[..., None])[..., 0]
    # James and Stein's shrinkage: keep the share of the whole fit that is not fitted noise.
    kept = np.maximum(0, 1 - (complexity - 1) * noise / np.maximum(1 - error, 1e-12))
    return _Lines(terms, kept * slopes * terms.per_length)


def within_reach(x: Floats) -> Floats:
    """Each value of `x`, held within reach of the other students' range.

    A student who is held out then cannot take a model far beyond what it was trained on.
    """
    if len(x) < 3:
        return x
    ordered = np.sort(x, axis=0)
    return clipped(x, *widened(ordered[1], ordered[-2]))


def votes_of_members(factors: Factors, met: list[Generation], size: int, wanted: Flags) -> Floats:
    """For each fit and `wanted` student, the median of at most `size` models that it `met`.

    The `factors` have values for held-out students too, so no formula need be written.
    """
    targets = factors.targets
    ranking = _Ranking(factors, met)
    chosen = ranking.members(size)
    terms, slopes = _fitted(factors, ranking, chosen)
    seats = chosen.cumsum(axis=1)[chosen] - 1
    votes = np.full((seats.max() + 1, *targets.unit.shape), np.nan)
    at_means = np.vecdot(slopes, terms.means)[:, None]
    votes[seats, chosen.nonzero()[0]] = (
        np.vecmat(slopes.astype(np.float32), terms.values) - at_means
    )
    median = np.zeros(wanted.shape)
    median[wanted] = median_vote(votes[:, wanted])
    predicted = targets.mean[:, None] + targets.length[:, None] * median
    return clipped(predicted, *widened(targets.low[:, None], targets.high[:, None]))


def promising_terms(factors: Factors, met: list[Generation], size: int, x: Floats) -> list[Singles]:
    """The terms that some searches `met` and that more rows might support, for the students of `x`.

    These are the terms of ensembles of this `size`, the columns of any index in them, and all that
    competed after a search had made progress.
    """
    ranking = _Ranking(factors, met)
    fits, ranks = np.nonzero(ranking.members(size))
    of_members = ranking.terms(fits, ranks)
    indexed = fits[factors.uses_index(of_members).any(axis=(1, 2))]
    columns = np.flatnonzero(factors.index.weights[indexed].any(axis=0))
    rivals = [each.pool[ranking.is_clear[each.fits]] for each in met[BEFORE_PROGRESS:]]
    parts = np.vstack([terms.reshape(-1, PARTS) for terms in (of_members, *rivals)])
    sources, values = factors.values_at(x, np.unique(parts[parts > 0]))
    products = [
        reduce(np.multiply, (values[factor] for factor in term if factor))
        for term in np.unique(parts[parts.any(axis=1)], axis=0)
    ]
    return [*sources[columns], *products]


def written_models(factors: Factors, met: list[Generation]) -> list[Model]:
    """Every model that a batch of one search `met`, ready to be written out from its `factors`."""
    ranking = _Ranking(factors, met)
    terms, slopes = _fitted(factors, ranking, ranking.is_new)
    factors.forget_rows()
    return [
        Model(
            complexity=ranking.complexity.item(rank),
            error=ranking.error.item(rank),
            write=partial(_written, factors, terms.parts[row], terms.means[row], slopes[row]),
            lean=ranking.lean.item(rank),
        )
        for row, rank in enumerate(np.flatnonzero(ranking.is_new))
    ]


def _written(factors: Factors, terms: Codes, means: Floats, slopes: Floats) -> Formula:
    """A formula in the user's units, from some terms with their means and slopes."""
    targets = factors.targets
    written = []
    intercept = targets.mean.item()
    for term, mean, slope in zip(terms.tolist(), means.tolist(), slopes.tolist(), strict=True):
        if not slope:
            continue
        parts = []
        unit = 1.0
        for factor in filter(None, term):
            part, scale = factors.written(factor)
            parts.append(part)
            unit *= scale
        coefficient = significant(slope * targets.length.item() * unit, DIGITS)
        intercept -= coefficient / unit * mean
        if len(parts) == 1 and parts[0].function == IDENTITY:
            # A plain column reads better without its shift.
            intercept -= coefficient * parts[0].threshold
            parts = [parts[0]._replace(threshold=0.0)]
        written.append((coefficient, tuple(parts)))
    if written:
        target_sd = targets.length.item() / targets.rows.item() ** 0.5
        intercept = round(intercept, decimals(target_sd, DIGITS))
    weights = [significant(weight, DIGITS) for weight in factors.index.weights[0].tolist()]
    return Formula(intercept, written, np.array(weights))
