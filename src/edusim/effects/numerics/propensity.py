"""The chance of being treated, given the prior grades, and the error of weighting by it."""

import math

import numpy as np
from scipy.special import expit, logit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import block_means, count_blocks, in_mixed_blocks, within_blocks
from edusim.predictors.linear import standardised

_MOST_STEPS = 50
_TOLERANCE = 1e-8
_LONGEST_STEP = 4.0
_EXTREME_ODDS_RATIO = 20
_NOTABLE_OUTSIDE = 0.05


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
    design = within_blocks(standardised(x), block)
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
        # Columns may be collinear, but the faint curvature of a separation must still count.
        step = np.linalg.lstsq(curvature, gradient, rcond=None)[0]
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


def overlap_notes(chance: Floats, treated: Flags) -> tuple[str, ...]:
    """A note if many students, by their `chance`, could hardly have been `treated` otherwise."""
    outside = outside_overlap(chance, treated)
    if outside <= _NOTABLE_OUTSIDE:
        return ()
    return (f"{outside:.0%} of students had almost no chance of being in one of the groups.",)


def error_of(cohort: Cohort, influence: Floats, squared_weights: Floats) -> tuple[float, float]:
    """The standard error and its degrees of freedom, from each student's `influence` on a mean.

    A unit is one of the `cohort`'s clusters, or else a student.
    """
    unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.cluster
    units = len(np.unique(unit))
    totals = np.bincount(unit, influence)
    # Each block's own level takes up one unit's worth of the variance.
    blocks = count_blocks(cohort)
    free = max(units - blocks, 1) if blocks < units else units - 1
    se = math.sqrt(totals @ totals * units / free) / len(cohort)
    fewest_units = min(len(np.unique(unit[arm])) for arm in (cohort.treated, ~cohort.treated))
    # Where a few heavy students carry the error, fewer units count.
    loads = np.bincount(unit, squared_weights)
    effective_units = loads.sum() ** 2 / (loads @ loads)
    return se, min(max(free - 1, 1), 2 * fewest_units - 2, effective_units)
