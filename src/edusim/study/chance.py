"""The one rule for what is beyond chance.

A figure gets a p-value: from t for a mean, and from the binomial for a share. Bonferroni's rule
then shares out the risk of any false claim among all the tests that are made together.
"""

from typing import Any

import numpy as np
from scipy.special import betainc, stdtr

from edusim.core.mcse import ROUNDING

Numbers = Any
"""One number, or an array with one for each test."""

_USUAL_RISK = 0.01


def beyond_chance(p: Numbers, tests: int, risk: float = _USUAL_RISK) -> Numbers:
    """Which p-values are too small for luck, where so many `tests` are made together."""
    return p < risk / max(tests, 1)


def p_above(gap: Numbers, error: Numbers, df: Numbers) -> Numbers:
    """One tail of t. Replicates that all agree may do so by luck, so they get the sign test."""
    with np.errstate(all="ignore"):
        of_t = stdtr(df, np.divide(-gap, error))
    of_signs = np.where(gap > ROUNDING, 0.5 ** (df + 1), 1.0)
    return np.nan_to_num(np.where(error < ROUNDING, of_signs, of_t), nan=1.0)


def p_as_often(share: Numbers, replicates: Numbers, rate: Numbers) -> Numbers:
    """The exact chance that an event with some `rate` comes in at least a `share` of replicates."""
    hits = share * replicates
    return np.where(share > 0, betainc(hits, replicates - hits + 1, rate), 1.0)
