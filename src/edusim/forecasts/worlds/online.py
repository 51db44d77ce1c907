"""A class with many easy online tests, as in the boosting paper."""

import math
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from edusim.core.arrays import Floats
from edusim.forecasts.years import Records

_TESTS = 25
_SHARE_AT_FULL_MARKS = 0.75
_LESSONS = 16
_CLASS_TEST_SD = 12
_FINAL_MEAN = 70
_FINAL_SD = 10
_ORIGIN_EFFECTS = np.array([0.0, 0.3, -0.3, 0.15, -0.15])
_REFERENCE_STUDENTS = 100_000

NAMES = (
    *(f"online_{k}" for k in range(1, _TESTS + 1)),
    "class_test",
    "attendance",
    "video",
    "entrance_maths",
    "entrance_english",
    *(f"origin={k}" for k in range(2, len(_ORIGIN_EFFECTS) + 1)),
)


def online_records(
    count: int, noise: float, drift: float, predictable: float, rng: Generator
) -> Records:
    """Draw a class.

    Args:
        count: How many students it has.
        noise: This multiplies the tests' noise.
        drift: How much easier its class test is, in SDs.
        predictable: The best possible R².
        rng: The source of random numbers.
    """
    features, signal = _features_and_signal(count, noise, rng)
    mean, sd = _signal_moments(noise)
    best = _FINAL_MEAN + _FINAL_SD * math.sqrt(predictable) * (signal - mean) / sd
    score = best + _FINAL_SD * math.sqrt(1 - predictable) * rng.standard_normal(count)
    features[:, NAMES.index("class_test")] += _CLASS_TEST_SD * drift
    return Records(features, score, best)


def _features_and_signal(count: int, noise: float, rng: Generator) -> tuple[Floats, Floats]:
    """The features, and the part of the final that they determine."""
    ability, diligence, *luck = rng.standard_normal((7, count))
    online = _online_tests(0.5 * ability + 0.5 * diligence, noise, rng)
    class_test = 0.85 * ability + 0.53 * noise * luck[0]
    video = ndtr(1 + 0.7 * diligence + 0.7 * luck[1])
    absences = np.digitize(0.6 * luck[2] - 0.8 * diligence, [1.2, 1.9])
    maths = 0.08 * ability + luck[3]
    english = 0.3 * ability + 0.95 * luck[4]
    origin = rng.integers(len(_ORIGIN_EFFECTS), size=count)

    missed = (100 - online.mean(axis=0)) / 6
    signal = 0.7 * class_test - 0.4 * missed + video + 0.1 * english + 0.5 * _ORIGIN_EFFECTS[origin]
    is_adrift = (class_test < -0.5) & (video < 0.7)
    signal -= 0.6 * is_adrift
    columns = [
        *online,
        72 + _CLASS_TEST_SD * class_test,
        1 - absences / _LESSONS,
        video,
        75 + 8 * maths,
        75 + 8 * english,
        np.eye(len(_ORIGIN_EFFECTS))[origin, 1:],
    ]
    return np.column_stack(columns), signal


def _online_tests(usual_effort: Floats, noise: float, rng: Generator) -> Floats:
    """Tests × students, in points. The usual effort has a variance of a half."""
    effort = usual_effort + noise * 0.5**0.5 * rng.standard_normal((_TESTS, len(usual_effort)))
    standard = effort / math.sqrt(0.5 + noise**2 / 2)
    return np.round(100 + 30 * (standard + ndtri(_SHARE_AT_FULL_MARKS))).clip(0, 100)


@cache
def _signal_moments(noise: float) -> tuple[float, float]:
    """The signal's mean and SD have no closed form, so they come from one large, fixed class."""
    _, signal = _features_and_signal(_REFERENCE_STUDENTS, noise, np.random.default_rng(0))
    return float(signal.mean()), float(signal.std())
