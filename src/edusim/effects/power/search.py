"""The value of a parameter at which a test reaches a target power.

1. A ladder of small runs doubles or halves the value, until power crosses the target.
2. Near the crossing, a straight line is fitted to the probit of power.
3. One large run, where the line meets the target, confirms it. What that run misses by, over the
   line's slope, is the last step to the answer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

_RUNG_SHARE = 1 / 40
"""Each kind of run takes a share of the confirming run's replicates."""
_CLOSE_RUNG_SHARE = 1 / 8
_FIT_SHARE = 1 / 16
_FEWEST_REPLICATES = 100
USUAL_COST = 1.5
"""About how many replicates a search takes, as a multiple of the confirming run's."""

_MOST_DOUBLINGS = 8
_WIDEST_STEP = 2.0
"""In probits. Between rungs that differ by more, another rung is put."""
_FIT_REACH = 0.5
"""In probits. The runs for the line lie up to this far on each side of the crossing."""
_FIT_PLACES = (-1, -0.6, 0.6, 1)
_NOISE_SIGNAL = 1.1
"""Safely above 0.8, the mean |z| of a test that sees nothing."""
_Z_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Point:
    """The power that one run found at one value. A failed replicate finds nothing."""

    value: float
    power: float
    replications: int
    failed: int
    signal: float
    """The mean |z|, which still shows a direction where power is flat."""

    @property
    def mcse(self) -> float:
        """The Monte Carlo standard error of the power."""
        return math.sqrt(self.power * (1 - self.power) / self.replications)

    @property
    def probit(self) -> float:
        """The power as a normal quantile, on which scale it is nearly a straight line."""
        return float(ndtri(self._inner_power))

    @property
    def probit_se(self) -> float:
        """The standard error of the probit, by the delta method."""
        power = self._inner_power
        density = math.exp(-(self.probit**2) / 2) / math.sqrt(2 * math.pi)
        return math.sqrt(power * (1 - power) / self.replications) / density

    @property
    def _inner_power(self) -> float:
        """Half a replicate on each side keeps the probit of 0 and of 1 finite."""
        return (self.power * self.replications + 0.5) / (self.replications + 1)


class Crossing(NamedTuple):
    """A value, with its 95% Monte Carlo interval."""

    value: float
    low: float
    high: float


class NoValue(Exception):
    """The search ended without an answer, at a point."""

    def __init__(self, point: Point) -> None:
        self.point = point


class OutOfReach(NoValue):
    """Power stays on one side of the target as far as the search can go."""


class TooFlat(NoValue):
    """Power is near the target, but changes too little to say where it crosses."""


class _Line(NamedTuple):
    """The probit of power, as a straight line in the value."""

    root: float
    """Where it meets the target."""
    slope: float
    slope_se: float


@dataclass(kw_only=True)
class PowerSearch:
    """One search, which keeps all of its runs in `points`."""

    run: Callable[[float, int], Point]
    """From a value and a number of replicates to the power. Each call takes fresh seeds."""
    allows: Callable[[float], bool]
    """Whether the world takes a value."""
    is_whole: bool
    """Whether the parameter is a whole number."""
    target: float
    budget: int
    """The replicates of the confirming run."""
    points: list[Point] = field(default_factory=list)

    def solve(self, start: float) -> Crossing:
        """Search from `start`. The last of `points` is then the confirming run."""
        weak, strong = self._narrowed(*self._climb(start))
        centre, reach = self._window(weak, strong)
        places = [self._nearest_allowed(centre + k * reach, weak.value) for k in _FIT_PLACES]
        line = self._fit([self._try(place, _FIT_SHARE) for place in places])
        guess = float(np.clip(line.root, min(places), max(places)))
        confirming = self._try(self._nearest_allowed(guess, weak.value), 1)
        found = self._crossing(confirming, line)
        if abs(found.value - confirming.value) > reach:
            raise TooFlat(confirming)  # the line is not to be trusted so far from its runs
        return self._in_the_world(found, confirming, rises=line.slope > 0)

    # The ladder

    def _climb(self, start: float) -> tuple[Point, Point]:
        """Two neighbouring rungs: one that falls short of the target, and one that meets it."""
        first = self._rung(start)
        factor, second = self._first_step(first)
        ladder = [first, second]
        while self._meets(ladder[-1]) == self._meets(first):
            last = ladder[-1]
            wanted = last.value * factor
            if len(ladder) > _MOST_DOUBLINGS:
                wanted = 0 if factor < 1 else last.value  # after the halvings comes zero itself
            value = self._nearest_allowed(wanted, last.value)
            if value == last.value or (not self._meets(last) and _has_levelled_off(ladder)):
                raise OutOfReach(last)
            ladder.append(self._rung(value))
        weak, strong = sorted(ladder[-2:], key=self._meets)
        return weak, strong

    def _first_step(self, first: Point) -> tuple[float, Point]:
        """Whether doubling or halving leads towards the target, and the rung that it leads to."""
        rungs = {}
        for factor in (2.0, 0.5):
            value = self._nearest_allowed(first.value * factor, first.value)
            # Where the world allows no step, the start stands in: the other way may be worse.
            rungs[factor] = first if value == first.value else self._rung(value)
        weaker, stronger = sorted((0.5, 2.0), key=lambda each: rungs[each].signal)
        factor = weaker if self._meets(first) else stronger
        return factor, rungs[factor]

    def _narrowed(self, weak: Point, strong: Point) -> tuple[Point, Point]:
        """Put rungs between two, until power no longer leaps from one to the other."""
        for _ in range(_MOST_DOUBLINGS):
            middle = self._nearest_allowed((weak.value + strong.value) / 2, weak.value)
            if strong.probit - weak.probit <= _WIDEST_STEP or middle in (weak.value, strong.value):
                break
            rung = self._rung(middle)
            if self._meets(rung):
                strong = rung
            else:
                weak = rung
        return weak, strong

    def _rung(self, value: float) -> Point:
        """A small run, or a larger one where chance could put it on the wrong side."""
        point = self._try(value, _RUNG_SHARE)
        error = math.sqrt(self.target * (1 - self.target) / point.replications)
        is_close = abs(point.power - self.target) < 3 * error
        if is_close and self._replicates(_CLOSE_RUNG_SHARE) > point.replications:
            return self._try(value, _CLOSE_RUNG_SHARE)
        return point

    # The line

    def _window(self, weak: Point, strong: Point) -> tuple[float, float]:
        """About where power crosses the target, and how far to each side to fit the line."""
        centre = float(
            np.interp(ndtri(self.target), [weak.probit, strong.probit], [weak.value, strong.value])
        )
        gap = abs(strong.value - weak.value)
        rise = max(strong.probit - weak.probit, 1e-9)
        reach = min(_FIT_REACH * gap / rise, max(abs(centre) / 2, gap / 2))
        return centre, max(reach, 1) if self.is_whole else reach

    def _fit(self, points: list[Point]) -> _Line:
        """Weighted least squares on the probits of some runs."""
        values = np.array([point.value for point in points])
        if not np.ptp(values):
            raise TooFlat(points[-1])
        (slope, level), covariance = np.polyfit(
            values - values.mean(),
            [point.probit for point in points],
            deg=1,
            w=[1 / point.probit_se for point in points],
            cov="unscaled",
        )
        slope_se = math.sqrt(covariance[0, 0])
        if abs(slope) <= _Z_95 * slope_se:
            raise TooFlat(min(points, key=lambda point: abs(point.power - self.target)))
        root = values.mean() + (ndtri(self.target) - level) / slope
        return _Line(float(root), float(slope), slope_se)

    # The answer

    def _crossing(self, confirming: Point, line: _Line) -> Crossing:
        """Where a line of this slope through the confirming run meets the target.

        The step there is a ratio of two uncertain numbers, so its interval is Fieller's.
        """
        miss = float(ndtri(self.target)) - confirming.probit
        sure_slope = line.slope**2 - (_Z_95 * line.slope_se) ** 2
        middle = confirming.value + miss * line.slope / sure_slope
        variance = (miss * line.slope_se) ** 2 + sure_slope * confirming.probit_se**2
        margin = _Z_95 * math.sqrt(variance) / sure_slope
        return Crossing(confirming.value + miss / line.slope, middle - margin, middle + margin)

    def _in_the_world(self, found: Crossing, confirming: Point, rises: bool) -> Crossing:
        """The answer in values that the world takes. Whole ones go to the side of more power."""
        if self.is_whole:
            found = Crossing(*(math.ceil(each) if rises else math.floor(each) for each in found))
        value = self._nearest_allowed(found.value, confirming.value)
        if value != self._rounded(found.value) and not self._meets(confirming):
            raise OutOfReach(confirming)
        low = self._nearest_allowed(found.low, value)
        return Crossing(value, min(low, value), max(found.high, value))

    # Runs and values

    def _try(self, value: float, share: float) -> Point:
        point = self.run(value, self._replicates(share))
        self.points.append(point)
        return point

    def _replicates(self, share: float) -> int:
        return max(round(share * self.budget), min(self.budget, _FEWEST_REPLICATES))

    def _meets(self, point: Point) -> bool:
        return point.power >= self.target

    def _rounded(self, value: float) -> float:
        return round(value) if self.is_whole else float(f"{value:.6g}")

    def _nearest_allowed(self, wanted: float, allowed: float) -> float:
        """The wanted value or else the world's limit, found by bisection from an allowed value."""
        refused = self._rounded(wanted)
        if self.allows(refused):
            return refused
        for _ in range(24 if self.is_whole else 10):
            middle = self._rounded((allowed + refused) / 2)
            if middle in (allowed, refused):
                break
            if self.allows(middle):
                allowed = middle
            else:
                refused = middle
        return allowed


def _has_levelled_off(ladder: list[Point]) -> bool:
    """Whether the test sees something, but three more rungs have added under a tenth to it."""
    return len(ladder) > 4 and _NOISE_SIGNAL < ladder[-1].signal < 1.1 * ladder[-4].signal
