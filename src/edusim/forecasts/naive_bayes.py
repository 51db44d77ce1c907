"""A predictor that weighs the mean scores of bands by a student's chance of being in each."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import softmax

from edusim.core.arrays import Codes, Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Fitted, Predictor

_ADDED_VARIANCE = 0.1
"""Without this share of its whole variance, a feature that is constant in a band decides all."""


class _Classifier:
    """One Gaussian naive Bayes classifier. Each attribute has a row for each band."""

    def __init__(self, x: Floats, y: Floats, bands: list[Codes], added_variance: Floats) -> None:
        self.means = np.array([x[rows].mean(axis=0) for rows in bands])
        self.variances = np.array([x[rows].var(axis=0) for rows in bands]) + added_variance
        self.log_sizes = np.log([len(rows) for rows in bands])
        self.mean_scores = np.array([y[rows].mean() for rows in bands])

    def predict(self, x: Floats) -> Floats:
        # This is Σ (x − mean)²/variance + log variance over the features, multiplied out.
        misfit = x**2 @ (1 / self.variances).T - 2 * x @ (self.means / self.variances).T
        misfit += (self.means**2 / self.variances + np.log(self.variances)).sum(axis=1)
        chances = softmax(self.log_sizes - misfit / 2, axis=1)
        return chances @ self.mean_scores


@dataclass(frozen=True)
class _Bagged:
    """The mean of several classifiers."""

    members: list[_Classifier]

    def predict(self, x: Floats) -> Floats:
        return np.mean([member.predict(x) for member in self.members], axis=0)


class NaiveBayes(Predictor):
    """Predict a student's band of scores, taking each earlier score as a separate clue.

    It is an ensemble of Gaussian naive Bayes classifiers, on bootstrap samples.
    """

    members: int = Field(25, ge=1, le=10_000, description="Classifiers in the ensemble.")
    bands: int = Field(5, ge=2, description="Bands of scores, of equal size.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        cuts = np.quantile(y, np.arange(1, self.bands) / self.bands)
        band = cuts.searchsorted(y)
        _, scale = centre_and_scale(x)
        added_variance = _ADDED_VARIANCE * scale**2
        members = []
        for sample in rng.integers(len(y), size=(self.members, len(y))):
            bands = [sample[band[sample] == each] for each in np.unique(band[sample])]
            members.append(_Classifier(x, y, bands, added_variance))
        return _Bagged(members)
