"""The weighted sum of all columns, which a symbolic search can use like one more column."""

from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.predictors.linear import LinearFits
from edusim.predictors.symbolic.formula import DIGITS

_WIDE = 13
"""From this many columns on, no short formula can hold an index's own columns beside it."""
_WIDE_FREEDOM = 2.0
_LEAST_BAR = 1.0
"""Below this, the data are too blunt to tell which columns add nothing."""


class Index(NamedTuple):
    """Fitted indices, and what they cost. Each array has a row for each fit."""

    weights: Floats
    values: Floats
    """Its value for each student, as the search should see it."""
    freedom: Floats
    """What a model pays for using it, in degrees of freedom."""
    is_wide: Flags
    doubt: Floats
    """What a column that adds nothing to it costs further as a factor, where data are sharp."""


class _Ridges(NamedTuple):
    """Ridge regressions. Each array has a row for each fit."""

    slopes: Floats
    """They are stretched as least squares would stretch their sum, to undo the shrinkage."""
    freedom: Floats
    error: Floats
    """The mean squared leave-one-out error."""
    own_share: Floats
    """How much of each student's fitted value comes from their own pull on the slopes."""
    evidence: Floats
    """Each slope's square, over its posterior variance."""


def fit_indices(x: Floats, targets: Floats, training: Flags) -> Index:
    """Ridge weights of `x`, less the columns that clearly add nothing.

    There is a fit for each `training` set and, within it, each of the `targets`.
    """
    ridges = _ridges(LinearFits(x, targets, training))
    # Occam's factor: the sharper the data, the more a column must show to stay.
    bar = np.log1p(ridges.evidence.sum(axis=1, keepdims=True) / x.shape[1]) - 1.5
    doubt = (ridges.evidence < 2 * bar) * 3 * np.maximum(0, bar - 2)
    needed = (ridges.evidence > bar) | (bar < _LEAST_BAR)
    fits = np.flatnonzero(~needed.all(axis=1))
    if len(fits):
        sets, target = np.divmod(fits, len(targets))
        pruned = _ridges(LinearFits(x, targets[target, None], training[sets], needed[fits]))
        allowance = 1 + 2 * bar[fits, 0] / training[sets].sum(axis=1)
        is_better = pruned.error < ridges.error[fits] * allowance
        for whole, part in zip(ridges, pruned, strict=True):
            whole[fits[is_better]] = part[is_better]

    weights = _rounded(ridges.slopes * (ridges.evidence > 1e-12))
    width = np.count_nonzero(weights, axis=1)
    weights[width < 2] = 0
    # A wide index's chance fit would crowd out better terms, so each student gets the value that
    # they would have if left out. Beside a narrow index's columns, that would betray the outcome.
    is_wide = width >= _WIDE
    return Index(
        weights=weights,
        values=weights @ x.T - is_wide[:, None] * ridges.own_share,
        freedom=np.where(is_wide, _WIDE_FREEDOM, np.minimum(ridges.freedom, width)),
        is_wide=is_wide,
        doubt=doubt,
    )


def _ridges(fits: LinearFits) -> _Ridges:
    """The ridge regressions whose penalties have the greatest marginal likelihood."""
    inverses = 1 / (fits.squares + fits.penalties)
    total = np.vecdot(fits.centred, fits.centred)[..., None] + 1e-300
    unexplained = 1 - np.square(fits.products) @ inverses.mT / total
    volume = np.log(inverses * fits.penalties).sum(axis=2)[:, None]
    best = ((fits.rows - 1) * np.log(unexplained) - volume).argmin(axis=2)
    inverse = inverses[np.arange(len(best))[:, None], best]

    residuals = fits.residuals(inverse)
    room = fits.room(inverse)
    left_out = residuals / room
    error = np.vecdot(left_out, left_out)[..., None] / fits.rows
    fitted = fits.centred - residuals
    stretch = (np.vecdot(fitted, fits.centred) / (np.vecdot(fitted, fitted) + 1e-300))[..., None]
    weights = (fits.products * inverse) @ fits.axes
    count = best.size
    return _Ridges(
        slopes=(stretch * weights * fits.per_unit).reshape(count, -1),
        freedom=(stretch[..., 0] * np.vecdot(fits.squares, inverse)).ravel(),
        error=error.ravel(),
        own_share=(stretch * left_out * (1 - 1 / fits.rows - room)).reshape(count, -1),
        evidence=(weights**2 / (inverse @ fits.axes**2 * error + 1e-300)).reshape(count, -1),
    )


def _rounded(weights: Floats) -> Floats:
    """The weights to as many digits as a formula shows."""
    magnitude = np.floor(np.log10(np.abs(weights) + (weights == 0)))
    unit = 10 ** (magnitude + 1 - DIGITS)
    return np.rint(weights / unit) * unit
