"""Predictors that classify students into bands of scores, and answer with a band's mean."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator
from scipy.special import softmax

from edusim.core.arrays import Codes, Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor

CUTS = (64.0, 74.0, 84.0)
"""Scores above these are a C, a B and an A. The first is the forecast-message paper's pass mark."""
MESSAGES = ("At-Risk", "Prone-to-Risk", "Fair", "Good")
"""For below C, C, B and A."""


@dataclass(frozen=True)
class _Discriminant:
    """Fisher's linear classifier. A class that no student was in is never predicted."""

    classes: Codes
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, x: Floats, labels: Codes) -> "_Discriminant":
        classes, place, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        means = np.eye(len(classes))[place].T @ x / sizes[:, None]
        within = x - means[place]
        slopes = np.linalg.solve((within.T @ within + np.eye(x.shape[1])) / len(x), means.T)
        return cls(
            classes, slopes.astype(float), np.log(sizes) - (means.T * slopes).sum(axis=0) / 2
        )

    def predict(self, x: Floats) -> Codes:
        return self.classes[(x @ self.slopes + self.intercepts).argmax(axis=1)]


@dataclass(frozen=True)
class Staged:
    features: Codes
    centre: Floats
    scale: Floats
    upper: _Discriminant
    lower: _Discriminant
    means: Floats

    def letters(self, x: Floats) -> Codes:
        """From 0 for below C to 3 for A."""
        x = (x[:, self.features] - self.centre) / self.scale
        upper = self.upper.predict(x)
        return np.where(upper > 1, upper, self.lower.predict(x))

    def predict(self, x: Floats) -> Floats:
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
    def _rise(cls, cuts: tuple[float, ...]) -> tuple[float, ...]:
        if sorted(cuts) != list(cuts):
            raise ValueError("should rise")
        return cuts

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Staged:
        centre, scale = centre_and_scale(x)
        x, cuts = (x - centre) / scale, np.array(self.cuts)
        strength = np.abs((y - y.mean()) @ x) / (len(y) * y.std() or 1)
        features = np.flatnonzero(
            (strength > self.threshold) | (np.arange(len(scale)) == strength.argmax())
        )
        if y.max() <= cuts[0] or y.min() > cuts[-1]:
            cuts = np.quantile(y, [0.25, 0.5, 0.75])
            cuts[cuts == y.max()] = y[y < y.max()].max(initial=y.min())
        letters, x = cuts.searchsorted(y), x[:, features]
        means = [y[letters == k].mean() if k in letters else cuts[min(k, 2)] for k in range(4)]
        stages = (
            _Discriminant.fit(x, np.maximum(letters, 1)),
            _Discriminant.fit(x, np.minimum(letters, 1)),
        )
        return Staged(features, centre[features], scale[features], *stages, np.array(means))


@dataclass(frozen=True)
class _Bagged:
    members: list[tuple[Floats, Floats, Floats, Floats]]
    """Of each band: the features' means and variances, its log share, and its mean score."""

    def predict(self, x: Floats) -> Floats:
        votes = []
        for means, variances, shares, scores in self.members:
            misfit = x**2 @ (1 / variances).T - 2 * x @ (means / variances).T
            misfit += (means**2 / variances + np.log(variances)).sum(axis=1)
            votes.append(softmax(shares - misfit / 2, axis=1) @ scores)
        return np.mean(votes, axis=0)


class NaiveBayes(Predictor):
    """An ensemble of Gaussian naive Bayes classifiers of score bands, on bootstrap samples."""

    members: int = Field(25, ge=1, le=10_000, description="Classifiers in the ensemble.")
    bands: int = Field(5, ge=2, description="Bands of scores, of equal size.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> _Bagged:
        band = np.quantile(y, np.arange(1, self.bands) / self.bands).searchsorted(y)
        # A feature that is constant in a band would otherwise decide everything.
        floor, members = 0.1 * centre_and_scale(x)[1] ** 2, []
        for rows in rng.integers(len(y), size=(self.members, len(y))):
            parts = [rows[band[rows] == each] for each in np.unique(band[rows])]
            facts = [
                (x[k].mean(0), x[k].var(0) + floor, np.log(len(k)), y[k].mean()) for k in parts
            ]
            means, variances, shares, scores = map(np.array, zip(*facts, strict=True))
            members.append((means, variances, shares, scores))
        return _Bagged(members)
