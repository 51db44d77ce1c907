"""The weighted sum of all columns, which a symbolic search can use like one more column."""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats
from edusim.predictors.linear import RidgeFit
from edusim.predictors.symbolic.formula import significant

_WIDE = 13
"""From this many columns on, no short formula can hold an index's own columns beside it."""


class Index(NamedTuple):
    weights: Floats
    values: Floats
    """On the training rows, as the search should see them."""
    freedom: float
    """What a model pays for using it, in degrees of freedom."""
    doubt: Floats
    """What a column that adds nothing to it costs further as a factor, where data are sharp."""


def fit_index(x: Floats, y: Floats) -> Index:
    """Ridge weights for a centred y, less the columns that clearly add nothing."""
    fit, kept = RidgeFit(x, y), np.ones(x.shape[1], bool)
    # Occam's factor: the sharper the data, the more a column must show to stay.
    evidence = fit.evidence()
    bar = math.log1p(evidence.sum() / len(evidence)) - 1.5
    if 0 < (needed := evidence > bar).sum() < len(needed):
        rival = RidgeFit(x[:, needed], y)
        if rival.error < fit.error * (1 + 2 * bar / len(y)):
            fit, kept = rival, needed
    line, doubt = fit.line, (evidence < 2 * bar) * 3 * max(0.0, bar - 2)
    weights, width = np.zeros(x.shape[1]), len(line.slopes)
    if width < 2:
        return Index(weights, np.zeros(len(y)), 0.0, doubt)
    fitted = x[:, kept] @ line.slopes + line.intercept
    # Least squares will stretch the index, and undo that much of the ridge's shrinkage.
    stretch = float(fitted @ y / (fitted @ fitted + 1e-300))
    weights[kept] = [significant(stretch * slope, 4) for slope in line.slopes.tolist()]
    if width < _WIDE:
        return Index(weights, x @ weights, min(stretch * line.freedom, width), doubt)
    # A wide index's chance fit would crowd out better terms, so each row gets the value that it
    # would have if left out. Beside a narrow index's columns, that value would betray the outcome.
    return Index(weights, x @ weights - stretch * fit.own_share, 2.0, doubt)
