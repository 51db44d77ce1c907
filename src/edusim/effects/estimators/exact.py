"""Exact tests for a yes-or-no outcome in two arms."""

import math
from abc import abstractmethod
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import gammaln, ndtri

from edusim.core import limits
from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison
from edusim.effects.numerics.groups import compared, is_yes_or_no

_MOST_TABLES = 10_000_000
_TIED_STATISTICS = 1e-10
_TIED_LOG_CHANCES = 1e-7
_PEAKS_SEARCHED = 3


class Arm(NamedTuple):
    """How many of an arm's students have the outcome 1."""

    ones: int
    size: int

    @property
    def rate(self) -> float:
        """The share of ones."""
        return self.ones / self.size

    @property
    def variance(self) -> float:
        """The variance of that share."""
        return self.rate * (1 - self.rate) / self.size

    def wilson_interval(self, z: float) -> tuple[float, float]:
        """The interval for the rate that reaches `z` standard errors."""
        centre = self.size * self.rate + z * z / 2
        margin = z * math.sqrt(self.size * self.rate * (1 - self.rate) + z * z / 4)
        return (centre - margin) / (self.size + z * z), (centre + margin) / (self.size + z * z)


class _Tables(NamedTuple):
    """Every possible table, by its ones among the treated and among the controls."""

    statistic: Floats
    total: Codes
    """Its ones in both arms."""
    chance: Floats
    """Its chance, given that total."""


class _Exact(Comparison):
    """A test of a two-by-two table."""

    alternative: Literal["two-sided", "greater", "less"] = Field(
        "two-sided", description="With greater, only a higher share of 1s in the treated counts."
    )

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        side = None if self.alternative == "two-sided" else self.alternative
        return Traits(adjusts=False, one_sided=side)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        if not is_yes_or_no(cohort.outcome):
            raise InputError(
                f"an exact test needs an outcome of 0 or 1, and '{cohort.outcome_name}' has others."
            )
        if cohort.cluster is not None:
            raise InputError("an exact test cannot allow for clusters. Use raw.")
        treated = _counted(cohort.outcome[cohort.treated])
        control = _counted(cohort.outcome[~cohort.treated])
        return _estimate(self, treated, control, cohort.alpha, cohort.outcome_name)

    @abstractmethod
    def p_value(self, treated: Arm, control: Arm) -> float:
        """The p-value of the `treated` arm against the `control` arm."""


class Barnard(_Exact):
    """Compare two pass rates by Barnard's exact test, which suits small groups.

    The test is on the unpooled Wald statistic. The estimate is the risk difference, with Newcombe's
    interval. The notes give relative risks.
    """

    def p_value(self, treated: Arm, control: Arm) -> float:
        limits.require_within(
            treated.size * control.size,
            _MOST_TABLES,
            "possible tables for Barnard's test (use fisher)",
        )
        tables = _tables(treated.size, control.size)
        observed = tables.statistic[treated.ones, control.ones]
        if self.alternative == "greater":
            extreme = tables.statistic >= observed - _TIED_STATISTICS
        elif self.alternative == "less":
            extreme = tables.statistic <= observed + _TIED_STATISTICS
        else:
            extreme = np.abs(tables.statistic) >= abs(observed) - _TIED_STATISTICS
        students = treated.size + control.size
        by_total = np.bincount(tables.total[extreme], tables.chance[extreme], students + 1)
        return _highest_chance(np.asarray(by_total, float))


class Fisher(_Exact):
    """Compare two pass rates by Fisher's exact test, which is cautious in small groups.

    The estimate is the risk difference, with Newcombe's interval.
    """

    def p_value(self, treated: Arm, control: Arm) -> float:
        total = treated.ones + control.ones
        possible = np.arange(max(0, total - control.size), min(treated.size, total) + 1)
        log_chances = (
            _log_choose(treated.size)[possible]
            + _log_choose(control.size)[total - possible]
            - _log_choose(treated.size + control.size)[total]
        )
        if self.alternative == "greater":
            extreme = possible >= treated.ones
        elif self.alternative == "less":
            extreme = possible <= treated.ones
        else:
            observed = log_chances[treated.ones - possible[0]]
            extreme = log_chances <= observed + _TIED_LOG_CHANCES
        return float(np.exp(log_chances[extreme]).sum())


def _counted(scores: Floats) -> Arm:
    return Arm(int(np.count_nonzero(scores)), len(scores))


@lru_cache(maxsize=20_000)  # a study meets the same few tables again and again
def _estimate(test: _Exact, treated: Arm, control: Arm, alpha: float, outcome: str) -> Estimate:
    """The risk difference, with Newcombe's interval and the test's p-value."""
    difference = treated.rate - control.rate
    se = math.sqrt(treated.variance + control.variance)
    z = -ndtri(alpha / 2)
    treated_low, treated_high = treated.wilson_interval(z)
    control_low, control_high = control.wilson_interval(z)
    statistic = f"Wald statistic {difference / se:.5g}" if se else "no variation within the arms"
    note = (
        f"{treated.ones} of {treated.size} against {control.ones} of {control.size}, {statistic}. "
        f"The relative risk of {outcome} = 1 is {_ratio(treated.rate, control.rate)}, "
        f"and of {outcome} = 0 is {_ratio(1 - treated.rate, 1 - control.rate)}."
    )
    return Estimate(
        value=difference,
        se=se,
        low=difference - math.hypot(treated.rate - treated_low, control_high - control.rate),
        high=difference + math.hypot(treated_high - treated.rate, control.rate - control_low),
        p=min(1.0, test.p_value(treated, control)),
        notes=(note,),
    )


def _ratio(risk: float, baseline: float) -> str:
    return f"{risk / baseline:.3g}" if baseline else "undefined"


def _highest_chance(by_total: Floats) -> float:
    """The chance of an extreme table, at the common rate of both arms that makes it highest.

    `by_total` is that chance given each total of ones. The rate is the sin² of an angle, on which
    scale every peak is about 1/√(4·students) wide.
    """
    students = len(by_total) - 1
    ones = np.arange(students + 1)
    zeros = ones[::-1]

    def chances_at(angles: Floats) -> Floats:
        rate = np.sin(angles[:, None]).clip(1e-9, 1 - 1e-12) ** 2
        log_binomial = _log_choose(students) + ones * np.log(rate) + zeros * np.log1p(-rate)
        return np.exp(log_binomial) @ by_total

    angles, step = np.linspace(0, math.pi / 2, 30 + 16 * math.isqrt(students), retstep=True)
    peaks = angles[chances_at(angles).argsort()[-_PEAKS_SEARCHED:]]
    for reach in (step, step / 10):
        angles = (peaks[:, None] + np.linspace(-reach, reach, 21)).ravel().clip(0, math.pi / 2)
        chances = chances_at(angles)
        peaks = angles[[chances.argmax()]]
    return float(chances.max())


@lru_cache(maxsize=16)
def _log_choose(count: int) -> Floats:
    """The log of `count` choose k, for every k."""
    log_factorials = gammaln(np.arange(1, count + 2))
    return log_factorials[-1] - log_factorials - log_factorials[::-1]


@lru_cache(maxsize=1)
def _tables(m: int, n: int) -> _Tables:
    """All tables with a ones among m treated students, and b among n controls."""
    a, b = np.ogrid[: m + 1, : n + 1]
    variance = a * (m - a) / m**3 + b * (n - b) / n**3
    return _Tables(
        statistic=(a / m - b / n) / np.sqrt(variance + 1e-200),
        total=a + b,
        chance=np.exp(_log_choose(m)[a] + _log_choose(n)[b] - _log_choose(m + n)[a + b]),
    )
