"""Exact tests for a yes-or-no outcome in two arms."""

import math
from abc import abstractmethod
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import gammaln, ndtri

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison, compared

_MOST_TABLES = 10_000_000
_TIE = 1e-10


class _Exact(Comparison):
    alternative: Literal["two-sided", "greater", "less"] = Field(
        "two-sided", description="With greater, only a higher share of 1s in the treated counts."
    )

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        side = None if self.alternative == "two-sided" else self.alternative
        return Traits(adjusts=False, one_sided=side)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        ones = cohort.outcome == 1
        if np.count_nonzero(ones) != np.count_nonzero(cohort.outcome):
            raise InputError(
                f"an exact test needs an outcome of 0 or 1, and '{cohort.outcome_name}' has others."
            )
        if cohort.cluster is not None:
            raise InputError("an exact test cannot allow for clusters. Use raw.")
        size, hits = np.count_nonzero(cohort.treated), np.count_nonzero(ones & cohort.treated)
        table = hits, size, np.count_nonzero(ones) - hits, len(ones) - size
        return _estimate(self, *map(int, table), cohort.alpha, cohort.outcome_name)

    @abstractmethod
    def p_value(self, a: int, m: int, b: int, n: int) -> float:
        """For a of m treated against b of n controls."""


class Barnard(_Exact):
    """Barnard's exact test, on the unpooled Wald statistic.

    The estimate is the risk difference, with Newcombe's interval. The notes give relative risks.
    """

    def p_value(self, a: int, m: int, b: int, n: int) -> float:
        limits.require_within(
            m * n, _MOST_TABLES, "possible tables for Barnard's test (use fisher)"
        )
        statistics, totals, given_total = _tables(m, n)
        own = statistics[a, b]
        if self.alternative == "two-sided":
            extreme = np.abs(statistics) >= abs(own) - _TIE
        else:
            extreme = (
                statistics >= own - _TIE
                if self.alternative == "greater"
                else statistics <= own + _TIE
            )
        by_total = np.bincount(totals[extreme], given_total[extreme], m + n + 1)

        def size(angles: Floats) -> Floats:
            """The chance of so extreme a table, if both arms have the rate sin² of each angle."""
            ones, rate = np.arange(m + n + 1), np.sin(angles[:, None]).clip(1e-9, 1 - 1e-12) ** 2
            return (
                np.exp(_log_choose(m + n) + ones * np.log(rate) + ones[::-1] * np.log1p(-rate))
                @ by_total
            )

        # On this scale every peak is about 1/√(4N) wide. The three highest are searched twice more.
        angles, step = np.linspace(0, math.pi / 2, 30 + 16 * math.isqrt(m + n), retstep=True)
        best = angles[size(angles).argsort()[-3:]]
        for reach in (step, step / 10):
            angles = (best[:, None] + np.linspace(-reach, reach, 21)).ravel().clip(0, math.pi / 2)
            sizes = size(angles)
            best = angles[[sizes.argmax()]]
        return float(sizes.max())


class Fisher(_Exact):
    """Fisher's exact test, with the risk difference and Newcombe's interval."""

    def p_value(self, a: int, m: int, b: int, n: int) -> float:
        possible = np.arange(max(0, a + b - n), min(m, a + b) + 1)
        logs = (
            _log_choose(m)[possible] + _log_choose(n)[a + b - possible] - _log_choose(m + n)[a + b]
        )
        rarer = logs <= logs[a - possible[0]] + 1e-7
        extreme = {"two-sided": rarer, "greater": possible >= a, "less": possible <= a}
        return float(np.exp(logs[extreme[self.alternative]]).sum())


@lru_cache(maxsize=20_000)
def _estimate(test: _Exact, a: int, m: int, b: int, n: int, alpha: float, name: str) -> Estimate:
    """A study meets the same few tables again and again."""
    first, second, z = a / m, b / n, -ndtri(alpha / 2)
    (low_1, high_1), (low_0, high_0) = _wilson(first, m, z), _wilson(second, n, z)
    gap, se = first - second, math.sqrt(first * (1 - first) / m + second * (1 - second) / n)
    risks = [
        f"{name} = {value} is {x / m / (y / n):.3g}" if y else f"{name} = {value} is undefined"
        for value, x, y in ((1, a, b), (0, m - a, n - b))
    ]
    statistic = f"Wald statistic {gap / se:.5g}" if se else "no variation within the arms"
    note = f"{a} of {m} against {b} of {n}, {statistic}. "
    note += f"The relative risk of {risks[0]}, and of {risks[1]}."
    low, high = (
        gap - math.hypot(first - low_1, high_0 - second),
        gap + math.hypot(high_1 - first, second - low_0),
    )
    return Estimate(
        gap, se, low=low, high=high, p=min(1.0, test.p_value(a, m, b, n)), notes=(note,)
    )


def _wilson(share: float, count: int, z: float) -> tuple[float, float]:
    centre, reach = (
        count * share + z * z / 2,
        z * math.sqrt(count * share * (1 - share) + z * z / 4),
    )
    return (centre - reach) / (count + z * z), (centre + reach) / (count + z * z)


@lru_cache(maxsize=16)
def _log_choose(count: int) -> Floats:
    logs = gammaln(np.arange(1, count + 2))
    return logs[-1] - logs - logs[::-1]


@lru_cache(maxsize=1)
def _tables(m: int, n: int) -> tuple[Floats, np.ndarray, Floats]:
    """Of every table: its statistic, its count of 1s, and its chance given that count."""
    a, b = np.ogrid[: m + 1, : n + 1]
    variance = a * (m - a) / m**3 + b * (n - b) / n**3
    chance = np.exp(_log_choose(m)[a] + _log_choose(n)[b] - _log_choose(m + n)[a + b])
    return (a / m - b / n) / np.sqrt(variance + 1e-200), a + b, chance
