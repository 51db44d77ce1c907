"""A predictor that classifies students into letters, and answers with a letter's mean score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator

from edusim.core.arrays import Codes, Floats
from edusim.forecasts.bands import CUTS, LETTERS, Cuts, band_of
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor

_C = LETTERS.index("C")


@dataclass(frozen=True)
class _Discriminant:
    """Fisher's linear classifier. A label that no student had is never predicted."""

    labels: Codes
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, x: Floats, labels: Codes) -> Self:
        distinct, place, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        membership = np.eye(len(distinct))[place]
        means = membership.T @ x / sizes[:, None]
        within = x - means[place]
        # The small ridge allows for collinear features.
        covariance = (within.T @ within + np.eye(x.shape[1])) / len(x)
        slopes = np.linalg.solve(covariance, means.T)
        intercepts = np.log(sizes) - (means.T * slopes).sum(axis=0) / 2
        return cls(distinct, slopes.astype(float), intercepts)

    def predict(self, x: Floats) -> Codes:
        return self.labels[(x @ self.slopes + self.intercepts).argmax(axis=1)]


@dataclass(frozen=True, kw_only=True)
class FittedStages:
    """The two classifiers, and the features that they use."""

    features: Codes
    centre: Floats
    scale: Floats
    first: _Discriminant
    """It tells A, B and "C and below" apart."""
    second: _Discriminant
    """It tells whether a student is below C."""
    means: Floats
    """The mean score of each letter."""

    def letters(self, x: Floats) -> Codes:
        """The letter of each row of `x`, from 0 for below C to 3 for A."""
        standard = (x[:, self.features] - self.centre) / self.scale
        letters = self.first.predict(standard)
        return np.where(letters > _C, letters, self.second.predict(standard))

    def predict(self, x: Floats) -> Floats:
        """The mean score of the letter of each row of `x`."""
        return self.means[self.letters(x)]


class TwoStage(Predictor):
    """The forecast-message paper's: A, B or "C and below", and then whether it is below C.

    Both classifiers are linear discriminants on the features that pass the threshold in the
    training rows; if none does, on the best one. Where the cuts do not divide the scores at all, as
    on another scale, the scores' quartiles take their place.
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
        centre, scale = centre_and_scale(x)
        standard = (x - centre) / scale
        features = self._strong_features(standard, y)
        used = standard[:, features]
        cuts = self._dividing_cuts(y)
        letters = band_of(y, cuts)
        means = np.array([*cuts, cuts[-1]])  # a letter that nobody had keeps a cut beside it
        for letter in np.unique(letters):
            means[letter] = y[letters == letter].mean()
        return FittedStages(
            features=features,
            centre=centre[features],
            scale=scale[features],
            first=_Discriminant.fit(used, np.maximum(letters, _C)),
            second=_Discriminant.fit(used, np.minimum(letters, _C)),
            means=means,
        )

    def _strong_features(self, standard: Floats, y: Floats) -> Codes:
        strength = np.abs((y - y.mean()) @ standard) / (len(y) * y.std() or 1)
        is_strong = strength > self.threshold
        is_strong[strength.argmax()] = True
        return np.flatnonzero(is_strong)

    def _dividing_cuts(self, y: Floats) -> Cuts:
        if y.max() > self.cuts[0] and y.min() <= self.cuts[-1]:
            return self.cuts
        quartiles = np.quantile(y, [0.25, 0.5, 0.75])
        # No score lies above a cut at the top, so such a cut moves down to the next score.
        quartiles[quartiles == y.max()] = y[y < y.max()].max(initial=y.min())
        return tuple(quartiles)
