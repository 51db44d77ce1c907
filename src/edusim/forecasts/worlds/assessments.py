"""A semester of 17 assessments and a final score, as in the forecast-message paper."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from edusim.core.arrays import Floats

WEEKS = np.array([1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9, 10, 10, 11, 12, 12])
NAMES = tuple("midterm" if week == 7 else f"task_{k}" for k, week in enumerate(WEEKS, 1))
_GROWTH = 1 - np.exp(-np.append(WEEKS, 13) / 6)
# On ability, learning speed and motivation. The last row is the final score's.
_LOADINGS = np.column_stack([np.full(18, 0.62), 0.55 * _GROWTH, np.full(18, 0.35)])
_NOISE = np.append(np.where(WEEKS == 7, 0.5, 0.85), 0.45)
_MEAN, _SD = 0.83, 0.63
"""A standard score z becomes 100·Φ(mean + SD·z) points, so that about a quarter fail."""


@dataclass(frozen=True)
class Students:
    traits: Floats
    """Ability, learning speed and motivation × students."""
    standard: Floats
    """Students × the assessments and then the final, in standard scores."""

    @classmethod
    def draw(cls, count: int, noise: float, rng: Generator) -> "Students":
        traits, luck = rng.standard_normal((3, count)), rng.standard_normal((count, 18))
        return cls(traits, (_LOADINGS @ traits).T + luck * _noise(noise))


def known_by(week: int) -> int:
    return int(np.sum(week >= WEEKS))


def points(standard: Floats) -> Floats:
    return 100 * ndtr(_MEAN + _SD * standard)


def expected_final(known: Floats, noise: float) -> Floats:
    """The mean final points, given the standard scores of the first few assessments."""
    count = known.shape[1]
    covariance = _LOADINGS @ _LOADINGS.T + np.diag(_noise(noise) ** 2)
    weights = np.linalg.solve(covariance[:count, :count], covariance[:count, -1])
    left = covariance[-1, -1] - weights @ covariance[:count, -1]
    return 100 * ndtr((_MEAN + _SD * known @ weights) / math.sqrt(1 + _SD**2 * left))


def _noise(scale: float) -> Floats:
    return np.append(scale * _NOISE[:-1], _NOISE[-1])
