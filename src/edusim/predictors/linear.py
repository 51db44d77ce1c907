"""Least squares and ridge regression.

They are written in NumPy because a study fits them many thousands of times on small classes, where
scikit-learn's checks of its input cost more than the fit.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.predictors.predictor import Predictor

_PENALTIES_PER_ROW = np.logspace(-5, 2, 22)


class Line(NamedTuple):
    intercept: float
    slopes: Floats
    freedom: float
    """The effective number of slopes."""

    def predict(self, x: Floats) -> Floats:
        return self.intercept + x @ self.slopes


class Linear(Predictor):
    """Ordinary least squares."""

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Line:
        centre, scale = centre_and_scale(x)
        weights, _, rank, _ = np.linalg.lstsq((x - centre) / scale, y - y.mean(), rcond=1e-9)
        if rank >= len(y) - 1:
            raise InputError(
                f"{x.shape[1]} covariates are too many for least squares on {len(y)} students."
            )
        slopes = weights / scale
        return Line(float(y.mean() - centre @ slopes), slopes, float(rank))


class Ridge(Predictor):
    """Ridge regression on standardised columns, its penalty chosen by leave-one-out error."""

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Line:
        return ridge(x, y)


def ridge(x: Floats, y: Floats) -> Line:
    return RidgeFit(x, y).line


class RidgeFit:
    def __init__(self, x: Floats, y: Floats) -> None:
        mean, (centre, scale) = y.sum() / len(y), centre_and_scale(x)
        standard, centred = (x - centre) / scale, y - mean
        if x.shape[1] <= len(y):
            # The penalty makes up for the precision that this quicker route loses.
            squares, self._axes = np.linalg.eigh(standard.T @ standard)
        else:
            _, singular, right = np.linalg.svd(standard, full_matrices=False)
            squares, self._axes = singular**2, right.T
        scores = standard @ self._axes
        along, spreads = centred @ scores, 1 / (squares[:, None] + len(y) * _PENALTIES_PER_ROW)
        room = np.maximum(1 - 1 / len(y) - (scores * scores) @ spreads, 1e-12)
        left_out = (centred[:, None] - scores @ (spreads * along[:, None])) / room
        errors = np.einsum("ij,ij->j", left_out, left_out) / len(y)
        best = errors.argmin()
        self.error = float(errors[best])
        """The mean squared leave-one-out error."""
        self.own_share = left_out[:, best] * (1 - 1 / len(y) - room[:, best])
        """How much of each row's fitted value comes from that row's own pull on the slopes."""
        self._spread = spreads[:, best]
        self._weights = self._axes @ (along * self._spread)
        slopes = self._weights / scale
        self.line = Line(float(mean - centre @ slopes), slopes, float(squares @ self._spread))

    def evidence(self) -> Floats:
        """Each slope's square, over its posterior variance."""
        return self._weights**2 / (self._axes**2 @ self._spread * self.error + 1e-200)


def centre_and_scale(x: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and SD. A constant column's scale is 1, whatever rounding left in it."""
    share = np.full(len(x), 1 / len(x))  # a product is several times as fast as a mean down rows
    centre = share @ x
    scale = np.sqrt(share @ np.square(x - centre))
    return centre, np.where(scale > 1e-11 * np.abs(centre), scale, 1.0)
