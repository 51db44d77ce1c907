"""Products of factors, evaluated for a batch of fits.

A term is the numbers of three factors, in rising order. Factor 0 is the constant, which fills spare
places. So three zeros are the empty term, which pads a short model and changes nothing.
"""

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.symbolic.factors import PER_PART, Factors

PARTS = 3
_PER_PRODUCT = 2.0
"""What it adds to a term's complexity to have more than one factor."""
_PER_PRODUCT_OF_INDEX = 0.1
"""And what it adds for each of the index's degrees of freedom, if the index is one of them."""


class Terms:
    """A row of terms for each of some fits, standardised on that fit's training set."""

    def __init__(self, factors: Factors, fits: Codes, parts: Codes) -> None:
        """Evaluate the terms of some `fits`, whose `parts` are fits × terms × 3 `factors`."""
        targets = factors.targets
        self.parts = parts
        self.rows = targets.rows[fits]
        self.target = targets.unit[fits]
        inside = targets.inside[fits]

        values = factors.values[parts[..., -1]]
        for part in range(PARTS - 1):
            longer = np.nonzero(parts[..., part])
            values[longer] *= factors.values[parts[..., part][longer]]
        self.values = values
        """Each term's own value, for every student."""
        self.means = np.matvec(values, inside) / self.rows[:, None].astype(np.float32)
        centred = values - self.means[..., None]
        centred *= inside[:, None]
        squares = np.vecdot(centred, centred)
        self.varies = squares > 1e-8 * self.rows[:, None] * (self.means**2 + 1e-6)
        self.per_length = self.varies / np.sqrt(squares + np.float32(1e-30))
        centred *= self.per_length[..., None]
        self.unit = centred
        """Each term, centred and of length one in the training set, and zero outside it."""
        self.correlations = (centred @ centred.mT).astype(float)
        np.einsum("fii->fi", self.correlations)[:] = 1
        self.with_target = np.matvec(centred, self.target).astype(float)

        self.uses_index = factors.uses_index(parts).any(axis=2)
        self.index_freedom = factors.index.freedom[fits]
        surcharge = (
            _PER_PRODUCT + _PER_PRODUCT_OF_INDEX * self.index_freedom[:, None] * self.uses_index
        )
        self.complexity: Floats = (
            factors.complexity(fits[:, None, None], parts).sum(axis=2)
            + PER_PART * (parts[..., -1] > 0)
            + surcharge * (parts[..., -2] > 0)
        )


def single_terms(factors: Codes) -> Codes:
    """Each of some `factors` as a term of its own."""
    return factors[..., None] * np.array([0, 0, 1])


def fingerprints(parts: Codes) -> Codes:
    """A number for each term that `parts` holds. Sums of them tell sets of terms apart."""
    mixed = parts @ np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])
    return mixed ^ (mixed >> 29)


def first_of_its_kind(keys: Codes) -> Flags:
    """Which `keys` have no equal earlier in their row."""
    return (keys[:, :, None] == keys[:, None]).argmax(axis=2) == np.arange(keys.shape[1])
