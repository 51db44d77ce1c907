"""Past and present students, for predictors to be compared on."""

import math
from functools import cache
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Parameters, World
from edusim.core.errors import InputError, unknown
from edusim.forecasts.classifiers import CUTS
from edusim.forecasts.worlds.assessments import NAMES, Students, expected_final, known_by, points
from edusim.forecasts.years import Records, Years

_ORIGINS = np.array([0.0, 0.3, -0.3, 0.15, -0.15])
_ONLINE = (
    *(f"online_{k}" for k in range(1, 26)),
    *("class_test", "attendance", "video", "entrance_maths", "entrance_english"),
    *(f"origin={k}" for k in range(2, len(_ORIGINS) + 1)),
)


class Year(Parameters):
    """What the worlds of 17 assessments share."""

    noise: float = Field(1.0, gt=0, description="Multiplies the assessments' noise.")
    drift: float = Field(
        0.0, description="How much easier this year's tests are, in SDs. The final is not."
    )


class Semester(World, Year):
    """Past students with their final scores, and a current class to forecast.

    In the shape "weekly", students take 17 assessments over 12 weeks. Each reflects ability,
    motivation, and a learning curve whose height differs between students.

    The shape "online" follows the boosting paper: 25 online tests of which three quarters are at
    100, a class test, attendance, video completion, entrance scores, and origin as a category. The
    final depends on them in a mildly curved way, with noise that sets the best possible R².
    """

    task = "forecast"

    shape: Literal["weekly", "online"] = Field("weekly", description="Which paper's class.")
    past: int | None = Field(
        None, ge=10, le=limits.STUDENTS, description="Past students. Default: 537, or 67 if online."
    )
    students: int = Field(
        2000, ge=10, le=limits.STUDENTS, description="Current students to score on."
    )
    week: int = Field(
        12, ge=1, le=12, description="If weekly: the week by whose end scores are known."
    )
    predictable: float = Field(0.6, ge=0, le=1, description="If online: the best possible R².")
    ablate: tuple[str, ...] = Field((), description="Features to leave out, one at a time.")
    claim: float = Field(0.93, description="The R² that the measure reaches_claim counts from.")

    @model_validator(mode="after")
    def _features_exist(self) -> Self:
        known = dict.fromkeys(name.partition("=")[0] for name in self._names())
        for name in set(self.ablate) - known.keys():
            raise InputError(f"ablate: {unknown('feature', name, known)}")
        if self.ablate and len(known) == 1:
            raise InputError("ablate: there is only one feature by this week.")
        return self

    def _names(self) -> tuple[str, ...]:
        return _ONLINE if self.shape == "online" else NAMES[: known_by(self.week)]

    def draw(self, rng: Generator) -> Years:
        records, usual = (self._online, 67) if self.shape == "online" else (self._weekly, 537)
        past, current = (
            records(self.past or usual, 0.0, rng),
            records(self.students, self.drift, rng),
        )
        return Years(self._names(), past, current, CUTS[0], self.ablate, self.claim)

    def _weekly(self, count: int, drift: float, rng: Generator) -> Records:
        scores = Students.draw(count, self.noise, rng).standard
        known = scores[:, : len(self._names())]
        return Records(
            points(known + drift), points(scores[:, -1]), expected_final(known, self.noise)
        )

    def _online(self, count: int, drift: float, rng: Generator) -> Records:
        features, signal = _online_class(count, self.noise, rng)
        centre, spread = _signal_moments(self.noise)
        best = 70 + 10 * math.sqrt(self.predictable) * (signal - centre) / spread
        score = best + 10 * math.sqrt(1 - self.predictable) * rng.standard_normal(count)
        features[:, _ONLINE.index("class_test")] += 12 * drift
        return Records(features, score, best)


def _online_class(count: int, noise: float, rng: Generator) -> tuple[Floats, Floats]:
    """The features, and the part of the final that they determine."""
    ability, diligence, *luck = rng.standard_normal((7, count))
    effort = 0.5 * ability + 0.5 * diligence + noise * 0.5**0.5 * rng.standard_normal((25, count))
    online = np.round(100 + 30 * (effort / math.sqrt(0.5 + noise**2 / 2) + ndtri(0.75))).clip(
        0, 100
    )
    test, video = 0.85 * ability + 0.53 * noise * luck[0], ndtr(1 + 0.7 * diligence + 0.7 * luck[1])
    attendance = 1 - np.digitize(0.6 * luck[2] - 0.8 * diligence, [1.2, 1.9]) / 16
    maths, english = 0.08 * ability + luck[3], 0.3 * ability + 0.95 * luck[4]
    origin = rng.integers(len(_ORIGINS), size=count)
    missed = (100 - online.mean(axis=0)) / 6
    signal = 0.7 * test - 0.4 * missed + video + 0.1 * english + 0.5 * _ORIGINS[origin]
    signal -= 0.6 * (test < -0.5) * (video < 0.7)
    others = 72 + 12 * test, attendance, video, 75 + 8 * maths, 75 + 8 * english
    return np.column_stack([*online, *others, np.eye(len(_ORIGINS))[origin, 1:]]), signal


@cache
def _signal_moments(noise: float) -> tuple[float, float]:
    _, signal = _online_class(100_000, noise, np.random.default_rng(0))
    return float(signal.mean()), float(signal.std())
