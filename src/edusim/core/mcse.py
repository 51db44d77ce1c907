"""Means, spreads and ratios over replicates, each with its Monte Carlo standard error (MCSE).

The formulas are those of Morris, White and Crowther (2019). Each array has one value a replicate.
"""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats


class Measured(NamedTuple):
    """A figure from a simulation, and how uncertain the finite number of replicates leaves it."""

    value: float
    mcse: float
    influence: Floats | None = None
    """Each replicate's first-order share in the value, from which paired errors follow."""


UNDEFINED = Measured(math.nan, math.nan)
ROUNDING = 1e-9
"""A gap or an error below this is only the rounding of floats."""


def mean(values: Floats, ddof: int = 1) -> Measured:
    """The mean, whose MCSE is S/√R."""
    if not len(values):
        return UNDEFINED
    mcse = values.std(ddof=ddof) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return Measured(float(values.mean()), float(mcse), values)


def share(hits: Floats) -> Measured:
    """A share of the replicates, whose MCSE is √(p(1 − p)/R)."""
    return mean(hits, ddof=0)


def root_mean(squares: Floats) -> Measured:
    """The root of a mean, with the delta method's MCSE."""
    square = mean(squares)
    root = math.sqrt(square.value)
    slope = 1 / (2 * root) if root else 0.0
    return Measured(root, square.mcse * slope, squares * slope)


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
    """One figure less another, both taken on the same replicates."""
    if first.influence is None or second.influence is None:
        return UNDEFINED
    return Measured(first.value - second.value, mean(first.influence - second.influence).mcse)
