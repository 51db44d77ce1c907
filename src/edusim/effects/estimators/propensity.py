"""The chance of being treated, given the prior grades."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from edusim.core.arrays import Flags, Floats
from edusim.predictors.linear import centre_and_scale


def propensity(x: Floats, treated: Flags) -> Callable[[Floats], Floats]:
    """Logistic regression, as a function from covariates to chances.

    A standard normal prior on each standardised slope keeps it finite when the groups separate.
    """
    centre, scale = centre_and_scale(x)
    design = np.column_stack([np.ones(len(x)), (x - centre) / scale])
    penalty = np.diag(np.append(1e-8, np.ones(x.shape[1])))
    weights = np.zeros(design.shape[1])
    for _ in range(50):
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(curvature, design.T @ (treated - chance) - penalty @ weights)
        weights += step
        if np.abs(step).max() < 1e-8:
            break
    return lambda new: expit(weights[0] + (new - centre) / scale @ weights[1:])


def outside_overlap(chance: Floats, treated: Flags) -> float:
    """The share of students whose odds of treatment differ over twentyfold from the class's."""
    share = treated.mean()
    odds = chance * (1 - share), (1 - chance) * share
    return float(np.mean(np.maximum(*odds) > 20 * np.minimum(*odds)))
