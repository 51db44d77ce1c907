"""The value of a parameter at which a test reaches a target power.

Small runs bracket the answer, two more give the slope of the probit of power, and most replicates
go to one run at the estimate, on fresh seeds. That run's miss, over the slope, corrects it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

_MOST_DOUBLINGS = 8
_REACH = 0.45
"""The two runs for the slope lie this far to each side, in probits."""


class Point(NamedTuple):
    value: float
    power: float
    """A failed replicate finds nothing."""
    replications: int
    failed: int
    signal: float
    """The mean z-score, which still shows a direction where power is flat."""

    @property
    def mcse(self) -> float:
        return math.sqrt(self.power * (1 - self.power) / self.replications)

    @property
    def probit(self) -> tuple[float, float]:
        """With its variance."""
        share = (self.power * self.replications + 0.5) / (self.replications + 1)
        z = float(ndtri(share))
        return z, share * (1 - share) / self.replications * 2 * math.pi * math.exp(z * z)


class OutOfReach(Exception):
    """Power stays on one side of the target up to this point, the last that was tried."""

    def __init__(self, point: Point) -> None:
        self.point = point


@dataclass
class Search:
    measure: Callable[[float, int], Point]
    """Each call takes fresh seeds."""
    allowed: Callable[[float], bool]
    whole: bool
    target: float
    budget: int
    points: list[Point] = field(default_factory=list)

    def solve(self, start: float) -> tuple[float, float, float]:
        """The value and its 95% interval. The last of `points` is the confirming run."""
        guess, slope, slope_variance = self._locate(*self._bracket(start))
        for _ in range(3):
            last = self._try(guess, 1)
            answer = self._corrected(last, slope)
            guess = self._towards(last.value, answer)
            if abs(last.power - self.target) < 3 * last.mcse or guess == last.value:
                break
        variance = (last.probit[1] + (answer - last.value) ** 2 * slope_variance) / slope**2
        reach = 1.96 * math.sqrt(variance)
        # A whole number is rounded to the side of more power.
        rounded = (math.ceil if slope > 0 else math.floor) if self.whole else float
        value = self._towards(last.value, rounded(answer))
        if value != self._snap(rounded(answer)) and not self._enough(last):
            raise OutOfReach(last)
        low = self._towards(value, rounded(answer - reach))
        return value, low, max(value, rounded(answer + reach))

    def _locate(self, first: Point, second: Point) -> tuple[float, float, float]:
        """From runs on either side of the target: a guess, the slope there, and its variance."""
        for _ in range(2):
            middle = self._snap((first.value + second.value) / 2)
            if middle not in (first.value, second.value):
                point = self._try(middle, 1 / 40)
                same = self._enough(point) == self._enough(first)
                first, second = (point, second) if same else (first, point)
        centre, gap = (first.value + second.value) / 2, second.value - first.value
        rough, wide = (second.probit[0] - first.probit[0]) / gap or gap, max(abs(gap), self.whole)
        step = min(max(_REACH / abs(rough), wide), max(abs(centre) / 2, wide))
        for side in (-1, 1):
            self._try(self._towards(first.value, centre + side * step), 1 / 10)
        slope, variance, root = self._line(centre, 1.5 * step, rough)
        guess = self._towards(first.value, np.clip(root, centre - step, centre + step))
        return guess, slope, variance

    def _bracket(self, start: float) -> tuple[Point, Point]:
        here = self._try(start, 1 / 40)
        ways = {
            factor: self._try(to, 1 / 40)
            for factor in (2.0, 0.5)
            if (to := self._scaled(start, factor)) != start
        }
        if not ways:
            raise OutOfReach(here)
        towards = -1 if self._enough(here) else 1
        # Where a way is closed, the start stands for it: there may be no better one.
        factor = max((2.0, 0.5)[::towards], key=lambda each: towards * ways.get(each, here).signal)
        path = [here, ways.get(factor, here)]
        while self._enough(path[-1]) == self._enough(path[-2]):
            # After enough halvings, zero itself is the last try.
            further = self._scaled(
                path[-1].value, factor if len(path) <= _MOST_DOUBLINGS else factor > 1
            )
            level = len(path) > 4 and towards > 0 and 1.1 < path[-1].signal < 1.1 * path[-4].signal
            if further == path[-1].value or level:
                break
            path.append(self._try(further, 1 / 40))
        # A small run can fall short by chance, so an end that is close is measured again.
        if (
            self._enough(path[-1]) == self._enough(path[-2])
            and abs(path[-1].power - self.target) < 4 * path[-1].mcse
        ):
            path[-1] = self._try(path[-1].value, 1 / 4)
        for point in sorted(self.points, key=lambda each: abs(each.value - path[-1].value)):
            if (
                self._enough(path[-1]) != self._enough(here) == self._enough(point)
                and point.value != path[-1].value
            ):
                return point, path[-1]
        raise OutOfReach(path[-1])

    def _line(self, centre: float, reach: float, rough: float) -> tuple[float, float, float]:
        """Of probits on the runs near a value: the slope, its variance, and the answer."""
        near = np.array(
            [(p.value - centre, *p.probit) for p in self.points if abs(p.value - centre) <= reach]
        )
        x, z, weights = near[:, 0], near[:, 1], 1 / near[:, 2]
        middle, level = np.average(x, weights=weights), np.average(z, weights=weights)
        information = weights @ (x - middle) ** 2
        slope, variance = weights @ ((x - middle) * z) / information, 1 / information
        if slope * rough <= 0:
            slope, variance = rough, rough**2
        return slope, variance, centre + middle + (ndtri(self.target) - level) / slope

    def _try(self, value: float, share: float) -> Point:
        self.points.append(
            self.measure(value, max(round(share * self.budget), min(self.budget, 100)))
        )
        return self.points[-1]

    def _enough(self, point: Point) -> bool:
        return point.power >= self.target

    def _corrected(self, point: Point, slope: float) -> float:
        return point.value + (float(ndtri(self.target)) - point.probit[0]) / slope

    def _snap(self, value: float) -> float:
        return round(value) if self.whole else float(f"{value:.6g}")

    def _scaled(self, value: float, factor: float) -> float:
        return self._towards(value, value * factor)

    def _towards(self, good: float, wanted: float) -> float:
        """The wanted value or, if the world refuses it, the nearest one that it takes."""
        if self.allowed(wanted := self._snap(wanted)):
            return wanted
        for _ in range(24 if self.whole else 10):
            if (middle := self._snap((good + wanted) / 2)) in (good, wanted):
                break
            good, wanted = (middle, wanted) if self.allowed(middle) else (good, middle)
        return good
