"""A semester of 17 assessments and a final score, as in the forecast-message paper."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import ndtr

from edusim.core.arrays import Floats
from edusim.core.components import Parameters

WEEKS = np.array([1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9, 10, 10, 11, 12, 12])
"""The week of each assessment."""
_MIDTERM_WEEK = 7
_FINAL_WEEK = 13
NAMES = tuple(
    "midterm" if week == _MIDTERM_WEEK else f"task_{k}" for k, week in enumerate(WEEKS, 1)
)

_SCORES = len(WEEKS) + 1
_LEARNING_CURVE = 1 - np.exp(-np.append(WEEKS, _FINAL_WEEK) / 6)
_LOADINGS = np.column_stack(
    [np.full(_SCORES, 0.62), 0.55 * _LEARNING_CURVE, np.full(_SCORES, 0.35)]
)
"""How each score rests on ability, learning speed and motivation. The final's row is the last."""
_ASSESSMENT_NOISE = np.where(WEEKS == _MIDTERM_WEEK, 0.5, 0.85)
_FINAL_NOISE = 0.45
# A standard score z becomes 100·Φ(mean + SD·z) points, so that about a quarter fail.
_MEAN = 0.83
_SD = 0.63


class Assessed(Parameters):
    """The parameters that the worlds with assessments share."""

    noise: float = Field(
        1.0,
        gt=0,
        title="How much luck there is in test scores",
        description="This multiplies the noise in the assessments. At 2, there is twice the usual "
        "amount.",
    )
    drift: float = Field(
        0.0,
        title="How much easier this year's tests are",
        description="It is in standard deviations (SDs), against past years. The final exam is no "
        "easier.",
    )


@dataclass(frozen=True)
class Students:
    """A class's hidden traits, and all its scores."""

    traits: Floats
    """Ability, learning speed and motivation × students."""
    standard: Floats
    """Students × the assessments and then the final, in standard scores."""

    @classmethod
    def draw(cls, count: int, noise: float, rng: Generator) -> Self:
        """Draw `count` students by `rng`, with the assessments' noise multiplied by `noise`."""
        traits = rng.standard_normal((3, count))
        luck = rng.standard_normal((count, _SCORES))
        return cls(traits, (_LOADINGS @ traits).T + luck * _noise_sds(noise))


def known_by(week: int) -> int:
    """How many assessments have been taken by the end of a `week`."""
    return int(np.sum(week >= WEEKS))


def points(standard: Floats) -> Floats:
    """Some `standard` scores, as points out of 100."""
    return 100 * ndtr(_MEAN + _SD * standard)


def expected_final(known: Floats, noise: float) -> Floats:
    """The mean final points, given the `known` standard scores of the first few assessments.

    `noise` is what the students were drawn with.
    """
    count = known.shape[1]
    covariance = _LOADINGS @ _LOADINGS.T + np.diag(_noise_sds(noise) ** 2)
    with_final = covariance[:count, -1]
    weights = np.linalg.solve(covariance[:count, :count], with_final)
    unexplained = covariance[-1, -1] - weights @ with_final
    # For a normal Z of mean m and variance v, the mean of Φ(Z) is Φ(m/√(1 + v)).
    return 100 * ndtr((_MEAN + _SD * known @ weights) / math.sqrt(1 + _SD**2 * unexplained))


def _noise_sds(noise: float) -> Floats:
    return np.append(noise * _ASSESSMENT_NOISE, _FINAL_NOISE)
