"""The weighted sum of all columns, which a symbolic search can use like one more column."""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.predictors.linear import RidgeFit
from edusim.predictors.symbolic.formula import DIGITS, significant

_WIDE = 13
"""From this many columns on, no short formula can hold an index's own columns beside it."""
_WIDE_FREEDOM = 2.0


class Index(NamedTuple):
    """A fitted index, and what it costs."""

    weights: Floats
    values: Floats
    """Its values on the training rows, as the search should see them."""
    freedom: float
    """What a model pays for using it, in degrees of freedom."""
    doubt: Floats
    """What a column that adds nothing to it costs further as a factor, where data are sharp."""


def fit_index(x: Floats, y: Floats) -> Index:
    """Ridge weights of `x` for a centred `y`, less the columns that clearly add nothing."""
    fit, kept, doubt = _pruned_ridge(x, y)
    line = fit.line
    width = len(line.slopes)
    weights = np.zeros(x.shape[1])
    if width < 2:
        return Index(weights=weights, values=np.zeros(len(y)), freedom=0.0, doubt=doubt)
    fitted = x[:, kept] @ line.slopes + line.intercept
    # Least squares will stretch the index, and undo that much of the ridge's shrinkage.
    stretch = float(fitted @ y / (fitted @ fitted + 1e-300))
    weights[kept] = [significant(stretch * slope, DIGITS) for slope in line.slopes.tolist()]
    if width < _WIDE:
        freedom = min(stretch * line.freedom, width)
        return Index(weights=weights, values=x @ weights, freedom=freedom, doubt=doubt)
    # A wide index's chance fit would crowd out better terms, so each row gets the value that it
    # would have if left out. Beside a narrow index's columns, that value would betray the outcome.
    left_out = x @ weights - stretch * fit.own_share
    return Index(weights=weights, values=left_out, freedom=_WIDE_FREEDOM, doubt=doubt)


def _pruned_ridge(x: Floats, y: Floats) -> tuple[RidgeFit, Flags, Floats]:
    """A fit, the columns that it kept, and the doubt about each column."""
    full = RidgeFit(x, y)
    evidence = full.evidence()
    # Occam's factor: the sharper the data, the more a column must show to stay.
    bar = math.log1p(evidence.sum() / len(evidence)) - 1.5
    is_doubtful = evidence < 2 * bar
    doubt = is_doubtful * 3 * max(0.0, bar - 2)
    needed = evidence > bar
    if 0 < needed.sum() < len(needed):
        pruned = RidgeFit(x[:, needed], y)
        if pruned.error < full.error * (1 + 2 * bar / len(y)):
            return pruned, needed, doubt
    return full, np.ones(x.shape[1], bool), doubt
