"""A predictor that classifies students into letters, and answers with a letter's mean score."""

from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator

from edusim.core.arrays import Codes, Floats
from edusim.forecasts.bands import CUTS, LETTERS, Cuts, band_of
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor

_C = LETTERS.index("C")


class _Discriminant:
    """Fisher's linear classifier. A label that no student had is never predicted."""

    def __init__(self, x: Floats, labels: Codes) -> None:
        self.labels, place, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        membership = np.eye(len(sizes))[place]
        means = membership.T @ x / sizes[:, None]
        within = x - means[place]
        # The small ridge allows for collinear features.
        covariance = (within.T @ within + np.eye(x.shape[1])) / len(x)
        self.slopes = np.linalg.solve(covariance, means.T)
        self.intercepts = np.log(sizes) - (means.T * self.slopes).sum(axis=0) / 2

    def predict(self, x: Floats) -> Codes:
        return self.labels[(x @ self.slopes + self.intercepts).argmax(axis=1)]


class FittedStages:
    """The two classifiers, on the `features` whose correlation passes a threshold."""

    def __init__(self, x: Floats, y: Floats, threshold: float, cuts: Cuts) -> None:
        self._centre, self._scale = centre_and_scale(x)
        standard = (x - self._centre) / self._scale
        strength = np.abs((y - y.mean()) @ standard) / (len(y) * y.std() or 1)
        is_strong = strength > threshold
        is_strong[strength.argmax()] = True
        self.features = np.flatnonzero(is_strong)
        letters = band_of(y, cuts)
        self.first = _Discriminant(standard[:, is_strong], np.maximum(letters, _C))
        """It tells A, B and "C and below" apart."""
        self.second = _Discriminant(standard[:, is_strong], np.minimum(letters, _C))
        """It tells whether a student is below C."""
        self.means = np.array([*cuts, cuts[-1]])
        """The mean score of each letter. One that nobody had keeps a cut beside it."""
        for letter in np.unique(letters):
            self.means[letter] = y[letters == letter].mean()

    def letters(self, x: Floats) -> Codes:
        """The letter of each row of `x`, from 0 for below C to 3 for A."""
        standard = ((x - self._centre) / self._scale)[:, self.features]
        letters = self.first.predict(standard)
        return np.where(letters > _C, letters, self.second.predict(standard))

    def predict(self, x: Floats) -> Floats:
        """The mean score of the letter of each row of `x`."""
        return self.means[self.letters(x)]


class TwoStage(Predictor):
    """First predict the grade as A, B or lower; for the lower ones, then whether it is below C.

    It is the method of the forecast-message paper. Both classifiers are linear discriminants on the
    features that pass the threshold in the training rows; if none does, on the best one. Where the
    cuts do not divide the scores at all, as on another scale, the scores' quartiles take their
    place.
    """

    threshold: float = Field(0.45, ge=0, lt=1, description="Least size of a feature's correlation.")
    cuts: tuple[float, float, float] = Field(CUTS, description="Scores above these are C, B and A.")

    @field_validator("cuts")
    @classmethod
    def _rise(cls, cuts: Cuts) -> Cuts:
        if sorted(cuts) != list(cuts):
            raise ValueError("should rise")
        return cuts

    def with_cuts(self, cuts: Cuts) -> Self:
        """It follows the course's `cuts`, unless it was given its own."""
        if "cuts" in self.model_fields_set:
            return self
        return self.model_copy(update={"cuts": cuts})

    def fit(self, x: Floats, y: Floats, rng: Generator) -> FittedStages:
        return FittedStages(x, y, self.threshold, self._dividing_cuts(y))

    def _dividing_cuts(self, y: Floats) -> Cuts:
        if y.max() > self.cuts[0] and y.min() <= self.cuts[-1]:
            return self.cuts
        quartiles = np.quantile(y, [0.25, 0.5, 0.75])
        # No score lies above a cut at the top, so such a cut moves down to the next score.
        quartiles[quartiles == y.max()] = y[y < y.max()].max(initial=y.min())
        return tuple(quartiles)
