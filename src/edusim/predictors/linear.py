"""Least squares and ridge regression.

They are written in NumPy because a study fits them many thousands of times on small classes, where
scikit-learn's checks of its input cost more than the fit.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.predictors.predictor import Predictor

_PENALTIES_PER_ROW = np.logspace(-5, 2, 22)
_LEAST_SINGULAR = 1e-9
"""An axis with a smaller share of the longest one's length is only rounding."""


class Line(NamedTuple):
    """A fitted linear model."""

    intercept: float
    slopes: Floats

    def predict(self, x: Floats) -> Floats:
        """The score of each row of `x`."""
        return self.intercept + x @ self.slopes


class LinearFits:
    """Linear fits of some targets on each of several training sets, along the principal axes.

    Along those axes, a penalty only rescales each slope, so one decomposition serves them all.
    Every array has a first axis for the sets, and is zero at the students outside a set.
    """

    def __init__(
        self,
        x: Floats,
        targets: Floats,
        training: Flags,
        kept: Flags | None = None,
        exact: bool = False,
    ) -> None:
        """Decompose `x` in each `training` set, or only the columns that are `kept` in it.

        The `targets` are rows, common to the sets or each set's own. Without a penalty, the
        decomposition must be `exact`.
        """
        self.rows = training.sum(axis=1)[:, None, None]
        inside = training[:, None] * 1.0
        known = np.where(training[:, None], targets, 0)
        self.mean = known.sum(axis=2, keepdims=True) / self.rows
        self.centred = known - self.mean * inside

        self.centre = inside @ x / self.rows
        standard = (np.ascontiguousarray(x.T) - self.centre.mT) * inside
        scale = np.sqrt(np.vecdot(standard, standard)[:, None] / self.rows)
        varies = scale > 1e-11 * np.abs(self.centre)
        self.per_unit = (varies if kept is None else varies & kept[:, None]) / (scale + ~varies)
        standard *= self.per_unit.mT
        self.squares, self.axes = _principal_axes(standard, exact)
        self.components = self.axes @ standard
        self.products = self.centred @ self.components.mT
        self.penalties = self.rows * _PENALTIES_PER_ROW[:, None]

    def lines(self, inverse: Floats) -> tuple[Floats, Floats]:
        """The intercepts and slopes, given the `inverse` of each axis's penalised squares."""
        slopes = (self.products * inverse) @ self.axes * self.per_unit
        return self.mean - slopes @ self.centre.mT, slopes

    def residuals(self, inverse: Floats) -> Floats:
        """What the lines of an `inverse` miss."""
        return self.centred - (self.products * inverse) @ self.components

    def room(self, inverse: Floats) -> Floats:
        """One less each student's leverage, under an `inverse`."""
        return np.maximum(1 - 1 / self.rows - inverse @ np.square(self.components), 1e-12)


def _principal_axes(standard: Floats, exact: bool) -> tuple[Floats, Floats]:
    """For each set, a row of the sums of squares along its axes, and the axes as rows."""
    _, columns, rows = standard.shape
    if exact or columns > rows:
        _, singular, axes = np.linalg.svd(standard.mT, full_matrices=False)
        return singular[:, None] ** 2, axes
    # A penalty makes up for the digits that this quicker route loses.
    squares, axes = np.linalg.eigh(standard @ standard.mT)
    return squares[:, None], axes.mT


class _LinearPredictor(Predictor):
    """A predictor whose models are lines. A single fit is a batch of one."""

    is_quick = True

    @abstractmethod
    def lines(self, x: Floats, targets: Floats, training: Flags) -> tuple[Floats, Floats]:
        """The intercepts and slopes on `x`, for each `training` set and each of the `targets`."""

    def line(self, x: Floats, y: Floats) -> Line:
        """The line of `y` on `x`."""
        intercepts, slopes = self.lines(x, y[None], np.ones((1, len(y)), bool))
        return Line(intercepts.item(), slopes[0, 0])

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Line:
        return self.line(x, y)

    def predict_held_out(
        self, x: Floats, targets: Floats, training: Flags, held_out: Flags, rng: Generator
    ) -> Floats:
        intercepts, slopes = self.lines(x, targets, training)
        return intercepts + slopes @ x.T


class Linear(_LinearPredictor):
    """Predict by the straight line that fits best (ordinary least squares)."""

    def lines(self, x: Floats, targets: Floats, training: Flags) -> tuple[Floats, Floats]:
        fits = LinearFits(x, targets, training, exact=True)
        counts = fits.squares > _LEAST_SINGULAR**2 * fits.squares[..., :1]
        if (counts.sum(axis=2, keepdims=True) >= fits.rows - 1).any():
            raise InputError(
                f"{x.shape[1]} covariates are too many for least squares on "
                f"{fits.rows.min()} students."
            )
        return fits.lines(counts / (fits.squares + ~counts))


class Ridge(_LinearPredictor):
    """Predict by a straight line whose slopes are held back, so that it follows luck less.

    It is ridge regression on standardised columns, its penalty chosen by leave-one-out error.
    """

    def lines(self, x: Floats, targets: Floats, training: Flags) -> tuple[Floats, Floats]:
        fits = LinearFits(x, targets, training)
        inverses = 1 / (fits.squares + fits.penalties)
        room = fits.room(inverses)
        # This is sets × targets × penalties × students.
        fitted = (fits.products[:, :, None] * inverses[:, None]) @ fits.components[:, None]
        left_out = (fits.centred[:, :, None] - fitted) / room[:, None]
        best = np.vecdot(left_out, left_out).argmin(axis=2)
        return fits.lines(inverses[np.arange(len(best))[:, None], best])


def ridge(x: Floats, y: Floats) -> Line:
    """The ridge regression of `y` on `x` that has the least leave-one-out error."""
    return Ridge().line(x, y)


def centre_and_scale(x: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of each column of `x`. A constant's scale is 1, whatever rounding left."""
    share = np.full(len(x), 1 / len(x))  # a product is several times as fast as a mean down rows
    centre = share @ x
    scale = np.sqrt(share @ np.square(x - centre))
    return centre, np.where(scale > 1e-11 * np.abs(centre), scale, 1.0)


def standardised(x: Floats) -> Floats:
    """The columns of `x`, each with a mean of 0 and, unless it is constant, an SD of 1."""
    centre, scale = centre_and_scale(x)
    return (x - centre) / scale


def first_loadings(standard: Floats) -> Floats:
    """The loadings of some `standard` columns on their first principal component."""
    return np.linalg.eigh(standard.T @ standard)[1][:, -1]


def first_component(x: Floats) -> Floats:
    """What the columns of `x` have most in common, for each row. Its sign is arbitrary."""
    standard = standardised(x)
    return standard @ first_loadings(standard)
