"""The chance of being treated, given the prior grades."""

import numpy as np
from scipy.special import expit, logit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.numerics.blocks import block_means, in_mixed_blocks, within_blocks
from edusim.predictors.linear import centre_and_scale

_MOST_STEPS = 50
_TOLERANCE = 1e-8
_LONGEST_STEP = 4.0
_EXTREME_ODDS_RATIO = 20


def fitted_chance(x: Floats, treated: Flags, block: Codes | None, shrink: bool = True) -> Floats:
    """Each student's chance of being `treated`, by logistic regression on the covariates `x`.

    Each `block` has its own intercept. In a block with only one group, the chance is 0 or 1.

    To `shrink` is to put a standard normal prior on each standardised slope. Otherwise the fit is
    by maximum likelihood, unless the covariates separate the groups, so that it has no answer.
    """
    chance = treated.astype(float)
    rows = slice(None) if block is None else in_mixed_blocks(treated, block)
    own_block = None if block is None else block[rows]
    for penalty in (1,) if shrink else (0, 1):
        chance[rows], has_settled = _logistic(x[rows], treated[rows], own_block, penalty)
        if has_settled:
            break
    return chance


def _logistic(
    x: Floats, treated: Flags, block: Codes | None, penalty: float
) -> tuple[Floats, bool]:
    """The chances by Newton's method, and whether it settled. Under separation, slopes run off."""
    centre, scale = centre_and_scale(x)
    design = within_blocks((x - centre) / scale, block)
    penalties = np.full(x.shape[1], penalty)
    if block is None:
        design = np.column_stack([design, np.ones(len(x))])
        penalties = np.append(penalties, 0)
        log_odds = np.zeros(len(x))
    else:
        log_odds = logit(block_means(treated.astype(float), block))
    slopes = np.zeros(len(penalties))
    for _ in range(_MOST_STEPS):
        chance = expit(log_odds)
        information = np.maximum(chance * (1 - chance), _TOLERANCE)
        centred = within_blocks(design, block, information)
        curvature = (centred.T * information) @ centred + np.diag(penalties)
        gradient = centred.T @ (treated - chance) - penalties * slopes
        step = np.linalg.lstsq(curvature, gradient, rcond=None)[0]  # columns may be collinear
        change = centred @ step
        damping = 1.0
        if block is not None:
            # The intercepts are solved for by means. A full step can overshoot in a small block.
            change += block_means((treated - chance) / information, block, information)
            damping = _LONGEST_STEP / max(np.abs(change).max(), _LONGEST_STEP)
        slopes += damping * step
        log_odds += damping * change
        if np.abs(change).max() < _TOLERANCE:
            return expit(log_odds), True
    return expit(log_odds), False


def outside_overlap(chance: Floats, treated: Flags) -> float:
    """The share whose odds, by their `chance`, differ over twentyfold from those of `treated`."""
    share = treated.mean()
    # The two sides of the odds ratio, kept apart because either can be zero.
    above = chance * (1 - share)
    below = (1 - chance) * share
    is_extreme = np.maximum(above, below) > _EXTREME_ODDS_RATIO * np.minimum(above, below)
    return float(is_extreme.mean())
