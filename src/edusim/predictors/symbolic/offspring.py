"""Which new terms get a chance to enter each fit's best model."""

import numpy as np

from edusim.core.arrays import Codes, Floats, Singles
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.terms import (
    PARTS,
    Terms,
    first_of_its_kind,
    single_terms,
)

_PROMISING = 2
_FIRST_PARENTS = 4
_PARENTS = 7
_PLAIN = 3
_SHAPED = 4
_PRODUCTS = 6
_PAIRS = 2
_MOST_PAIRED_COLUMNS = 200
_TWO_OF_THREE = np.array([[1, 2], [0, 1], [0, 2]])


class Breeder:
    """Crosses the terms of the best models with every factor, in one matrix product."""

    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._shared = factors.values[: factors.shared]
        self._shared_squares = np.square(self._shared)
        targets = factors.targets
        plain = slice(factors.identities.stop)
        sums = targets.inside @ self._shared[plain].T
        squares = targets.inside @ self._shared_squares[plain].T - sums**2 / targets.rows[:, None]
        explained = (targets.unit @ self._shared[plain].T) ** 2 / (np.abs(squares) + 1e-3)
        self.promising = _fittest(explained, _PROMISING)
        """Each fit's best plain columns. They are parents while its model has few factors."""

    def offspring(self, fits: Codes, best: Codes, generation: int) -> tuple[Codes, Singles]:
        """The terms that would add most to the `best` models of some `fits`, and their residuals.

        Later `generation`s try more parents.
        """
        factors = self._factors
        probes = _probes(Terms(factors, fits, best), factors.targets.inside[fits])
        residual = probes[:, 0]
        brood = factors.breed(fits, best.reshape(len(fits), -1), residual, generation)
        own = np.hstack([factors.of_index[fits], brood])
        partners = np.hstack([np.tile(np.arange(factors.shared), (len(fits), 1)), own])
        parents = self._parents(fits, best, _PARENTS if generation else _FIRST_PARENTS)

        fitness = self._gains(fits, parents, own, probes)
        fitness -= factors.complexity(fits[:, None], partners)[:, None]
        fitness -= factors.complexity(fits[:, None, None], parents).sum(axis=2, keepdims=True)
        fitness[:, :, 0] = -np.inf
        fitness[:, 0, factors.falling] = -np.inf
        fitness[:, 1:][parents[:, 1:, 1] == 0] = -np.inf

        # Single factors have places of their own, so that simple terms can replace others.
        each = np.arange(len(fits))[:, None]
        first_shaped = factors.identities.stop
        plain = _fittest(fitness[:, 0, :first_shaped], _PLAIN)
        shaped = partners[each, first_shaped + _fittest(fitness[:, 0, first_shaped:], _SHAPED)]
        singles = np.hstack([own[:, :1], self.promising[fits], plain, shaped])
        fittest = _fittest(fitness[:, 1:].reshape(len(fits), -1), _PRODUCTS)
        parent, partner = np.divmod(fittest, partners.shape[1])
        products = np.dstack([parents[each, parent + 1], partners[each, partner]])
        terms = np.hstack([single_terms(singles), products, self._best_pairs(residual)])
        return np.sort(terms), residual

    def _parents(self, fits: Codes, best: Codes, count: int) -> Codes:
        """Products of two factors, either of which may be the constant. The first is just that."""
        empty = np.zeros((len(fits), count, PARTS), np.intp)
        terms = np.hstack([empty[:, :1], best, single_terms(self.promising[fits]), empty])
        pairs = terms[:, :, _TWO_OF_THREE].reshape(len(fits), -1, 2)
        is_new = first_of_its_kind(pairs[..., 0] * self._factors.count + pairs[..., 1])
        order = (~is_new).argsort(axis=1, kind="stable")[:, :count]
        return (pairs * is_new[..., None])[np.arange(len(fits))[:, None], order]

    def _gains(self, fits: Codes, parents: Codes, own: Codes, probes: Singles) -> Floats:
        """What each product would gain, in degrees of freedom, as fits × parents × factors."""
        values = self._factors.values
        targets = self._factors.targets
        own_values = values[own]
        stems = values[parents[..., 0]] * values[parents[..., 1]] * targets.inside[fits, None]
        crossed = (probes[:, :, None] * stems[:, None]).reshape(len(fits), -1, values.shape[1])
        along = np.square(_with_factors(crossed, self._shared, own_values))
        along = along.reshape(*probes.shape[:2], stems.shape[1], -1)
        squares = _with_factors(stems * stems, self._shared_squares, own_values * own_values)
        new_squares = np.maximum(squares - along[:, 1:].sum(axis=1), 1e-4 * squares)
        noise = (np.vecdot(probes[:, 0], probes[:, 0]) + 1e-6) / targets.rows[fits]
        return along[:, 0] / (new_squares + 1e-20) / (2 * noise[:, None, None])

    def _best_pairs(self, residual: Singles) -> Codes:
        """The products of two plain columns that follow a residual most, useful alone or not."""
        identities = self._factors.identities
        plain = self._shared[identities][:_MOST_PAIRED_COLUMNS]
        strength = np.abs((plain * residual[:, None]) @ plain.T) * np.tri(len(plain), k=-1)
        best = _fittest(strength.reshape(len(residual), -1), _PAIRS)
        first, second = np.divmod(best, max(len(plain), 1))
        return np.dstack([0 * best, first + identities.start, second + identities.start])


def _probes(model: Terms, inside: Singles) -> Singles:
    """Each model's residual, and then an orthonormal basis of the constant and its terms."""
    squares, axes = np.linalg.eigh(model.correlations)
    whitening = axes.mT / np.sqrt(np.maximum(squares, 1e-5))[:, :, None]
    basis = whitening.astype(np.float32) @ model.unit
    residual = model.target - np.vecmat(np.matvec(basis, model.target), basis)
    constant = inside / np.sqrt(model.rows[:, None], dtype=np.float32)
    return np.hstack([residual[:, None], constant[:, None], basis])


def _with_factors(vectors: Singles, shared: Singles, own: Singles) -> Singles:
    """The products of each fit's vectors with the shared factors, and then with its own."""
    with_shared = vectors.reshape(-1, vectors.shape[2]) @ shared.T
    return np.dstack([with_shared.reshape(*vectors.shape[:2], -1), vectors @ own.mT])


def _fittest(fitness: Floats, count: int) -> Codes:
    """The places of the highest few in each row, in order."""
    if fitness.shape[1] <= count:
        return (-fitness).argsort(axis=1)
    each = np.arange(len(fitness))
    left = fitness.copy()
    places = np.empty((len(fitness), count), np.intp)
    for place in places.T:  # for so few, this is quicker than a partition
        place[:] = left.argmax(axis=1)
        left[each, place] = -np.inf
    return places
