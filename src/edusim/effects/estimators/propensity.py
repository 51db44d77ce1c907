"""The chance of being treated, given the prior grades."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.estimators.blocks import block_means, in_mixed_blocks, within_blocks
from edusim.predictors.linear import centre_and_scale

_MOST_STEPS = 50
_TOLERANCE = 1e-8
_LONGEST_STEP = 4.0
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


def fitted_chance(x: Floats, treated: Flags, block: Codes | None) -> Floats:
    """Each student's chance by that regression, with an intercept for each `block`.

    In a block with only one group, it is 0 or 1.
    """
    if block is None:
        return propensity(x, treated)(x)
    chance = treated.astype(float)
    mixed = in_mixed_blocks(treated, block)
    chance[mixed] = _chance_within(x[mixed], treated[mixed], block[mixed])
    return chance


def _chance_within(x: Floats, treated: Flags, block: Codes) -> Floats:
    centre, scale = centre_and_scale(x)
    standard = within_blocks((x - centre) / scale, block)
    slopes = np.zeros(x.shape[1])
    log_odds = logit(block_means(treated.astype(float), block))
    for _ in range(_MOST_STEPS):  # Newton's method, with the intercepts solved for by means
        chance = expit(log_odds)
        information = np.maximum(chance * (1 - chance), _TOLERANCE)
        centred = within_blocks(standard, block, information)
        curvature = (centred.T * information) @ centred + np.eye(len(slopes))
        step = np.linalg.solve(curvature, centred.T @ (treated - chance) - slopes)
        shift = block_means((treated - chance) / information, block, information)
        change = centred @ step + shift
        # A full step can overshoot in a small block.
        damping = min(1.0, _LONGEST_STEP / max(np.abs(change).max(), _TOLERANCE))
        slopes += damping * step
        log_odds += damping * change
        if np.abs(change).max() < _TOLERANCE:
            break
    return expit(log_odds)


def outside_overlap(chance: Floats, treated: Flags) -> float:
    """The share whose odds, by their `chance`, differ over twentyfold from those of `treated`."""
    share = treated.mean()
    # The two sides of the odds ratio, kept apart because either can be zero.
    above = chance * (1 - share)
    below = (1 - chance) * share
    is_extreme = np.maximum(above, below) > _EXTREME_ODDS_RATIO * np.minimum(above, below)
    return float(is_extreme.mean())
