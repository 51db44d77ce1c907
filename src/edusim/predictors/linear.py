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
    """A fitted linear model."""

    intercept: float
    slopes: Floats
    freedom: float
    """The effective number of slopes."""

    def predict(self, x: Floats) -> Floats:
        """The score of each row of `x`."""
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
    """The ridge regression of `y` on `x` that has the least leave-one-out error."""
    return RidgeFit(x, y).line


class RidgeFit:
    """A ridge regression of `y` on `x`, with what the choice of its penalty found.

    Along the principal axes of the columns, a penalty only rescales each slope. So one
    decomposition gives the leave-one-out errors of all penalties.
    """

    def __init__(self, x: Floats, y: Floats) -> None:
        rows = len(y)
        mean = y.sum() / rows
        centred = y - mean
        centre, scale = centre_and_scale(x)
        standard = (x - centre) / scale
        squares, self._axes = _principal_axes(standard)
        components = standard @ self._axes
        products = centred @ components

        # Each of these has a column for each penalty.
        inverses = 1 / (squares[:, None] + rows * _PENALTIES_PER_ROW)
        residuals = centred[:, None] - components @ (inverses * products[:, None])
        one_less_leverage = np.maximum(1 - 1 / rows - (components * components) @ inverses, 1e-12)
        left_out = residuals / one_less_leverage
        errors = np.einsum("ij,ij->j", left_out, left_out) / rows

        best = errors.argmin()
        self.error = float(errors[best])
        """The mean squared leave-one-out error."""
        self.own_share = left_out[:, best] * (1 - 1 / rows - one_less_leverage[:, best])
        """How much of each row's fitted value comes from that row's own pull on the slopes."""
        self._inverse = inverses[:, best]
        self._weights = self._axes @ (products * self._inverse)
        slopes = self._weights / scale
        self.line = Line(float(mean - centre @ slopes), slopes, float(squares @ self._inverse))

    def evidence(self) -> Floats:
        """Each slope's square, over its posterior variance."""
        variances = self._axes**2 @ self._inverse * self.error
        return self._weights**2 / (variances + 1e-200)


def _principal_axes(standard: Floats) -> tuple[Floats, Floats]:
    """The sum of squares along each axis, and the axes as columns."""
    rows, columns = standard.shape
    if columns <= rows:
        # The penalty makes up for the digits that this quicker route loses.
        return np.linalg.eigh(standard.T @ standard)
    _, singular, axes = np.linalg.svd(standard, full_matrices=False)
    return singular**2, axes.T


def centre_and_scale(x: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of each column of `x`. A constant's scale is 1, whatever rounding left."""
    share = np.full(len(x), 1 / len(x))  # a product is several times as fast as a mean down rows
    centre = share @ x
    scale = np.sqrt(share @ np.square(x - centre))
    return centre, np.where(scale > 1e-11 * np.abs(centre), scale, 1.0)
