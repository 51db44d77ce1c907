"""The chance of being treated, given the prior grades."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from edusim.core.arrays import Flags, Floats
from edusim.predictors.linear import centre_and_scale

_MOST_STEPS = 50
_TOLERANCE = 1e-8
_INTERCEPT_PENALTY = 1e-8
_EXTREME_ODDS_RATIO = 20


def propensity(x: Floats, treated: Flags) -> Callable[[Floats], Floats]:
    """Logistic regression of `treated` on the covariates `x`, as a function that gives chances.

    A standard normal prior on each standardised slope keeps it finite when the groups separate.
    """
    centre, scale = centre_and_scale(x)
    design = np.column_stack([np.ones(len(x)), (x - centre) / scale])
    penalty = np.diag(np.append(_INTERCEPT_PENALTY, np.ones(x.shape[1])))
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):  # Newton's method
        chance = expit(design @ coefficients)
        gradient = design.T @ (treated - chance) - penalty @ coefficients
        curvature = (design.T * (chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(curvature, gradient)
        coefficients += step
        if np.abs(step).max() < _TOLERANCE:
            break
    return lambda new: expit(coefficients[0] + (new - centre) / scale @ coefficients[1:])


def outside_overlap(chance: Floats, treated: Flags) -> float:
    """The share whose odds, by their `chance`, differ over twentyfold from those of `treated`."""
    share = treated.mean()
    # The two sides of the odds ratio, kept apart because either can be zero.
    above = chance * (1 - share)
    below = (1 - chance) * share
    is_extreme = np.maximum(above, below) > _EXTREME_ODDS_RATIO * np.minimum(above, below)
    return float(is_extreme.mean())
