"""Means, spreads and ratios over replicates, each with its Monte Carlo standard error.

The formulas are those of Morris, White and Crowther (2019). The units of one replicate have
correlated errors, so they are averaged before any MCSE is taken.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Floats

SHARES = ("coverage", "power", "wrong_sign", "reaches_claim")
"""Measures that count replicates."""


class Measured(NamedTuple):
    value: float
    mcse: float
    influence: Floats | None = None
    """Each replicate's first-order share in the value, from which paired errors follow."""


UNDEFINED = Measured(math.nan, math.nan)


class Replicates:
    """Which replicate each row belongs to. The rows are in the order of their replicates."""

    def __init__(self, numbers: NDArray[Any]) -> None:
        self._starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        self.count = len(self._starts)
        self.has_units = self.count < len(numbers)

    def average(self, values: NDArray[Any]) -> Floats:
        values = values.astype(float, copy=False)
        if not self.has_units:
            return values
        return np.add.reduceat(values, self._starts) / np.diff(self._starts, append=len(values))


def mean(values: Floats, ddof: int = 1) -> Measured:
    if not len(values):
        return UNDEFINED
    mcse = values.std(ddof=ddof) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return Measured(float(values.mean()), float(mcse), values)


def share(hits: Floats) -> Measured:
    """With one row a replicate, the MCSE is √(p(1 − p)/R)."""
    return mean(hits, ddof=0)


def root_mean(squares: Floats) -> Measured:
    square = mean(squares)
    root = math.sqrt(square.value)
    slope = 1 / (2 * root) if root else 0.0
    return Measured(root, square.mcse * slope, squares * slope)


def spread(values: Floats, by: Replicates, normal: bool = True) -> Measured:
    """The SD. Its MCSE is S/√(2(R − 1)), or the delta method's with units or skewed values."""
    if by.count < 2:
        return UNDEFINED
    sd = float(values.std(ddof=1))
    delta = root_mean(by.average((values - values.mean()) ** 2))
    mcse = delta.mcse if by.has_units or not normal else sd / math.sqrt(2 * (by.count - 1))
    return Measured(sd, mcse, delta.influence)


def ratio(numerators: Floats, denominators: Floats) -> Measured:
    """A ratio of two means, with the delta method's MCSE."""
    if not denominators.any():
        return UNDEFINED
    value = float(numerators.sum() / denominators.sum())
    if np.count_nonzero(denominators) < 2:
        return Measured(value, math.nan)
    influence = (numerators - value * denominators) / denominators.mean()
    return Measured(value, mean(influence).mcse, influence)


def difference(first: Measured, second: Measured) -> Measured:
    """One measure less another, both taken on the same replicates."""
    if first.influence is None or second.influence is None:
        return UNDEFINED
    return Measured(first.value - second.value, mean(first.influence - second.influence).mcse)
