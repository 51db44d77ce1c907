"""How nearly one column is a weighted sum of others."""

import math

import numpy as np

from edusim.core.algebra import correlations_with, forward_selection
from edusim.core.arrays import Floats

_FEW_PARTS = 6
_QUICK_PARTS = 50
_RIDGE = 1e-4
_STEPS_FOR_EACH_PART = 50
_NOTHING_LEFT = 1e-12
"""A part with a smaller sum of squares is only rounding."""


def is_sum(target: Floats, parts: Floats, slack: float) -> bool:
    """Whether a sum of the parts, with no negative weight, is within `slack` of a unit target."""
    if parts.shape[1] <= _QUICK_PARTS:
        # Free weights fit at least as well, and nearly always spare us a slow import.
        products = parts.T @ parts + _RIDGE**2 * np.eye(parts.shape[1])
        free_fit = parts @ np.linalg.solve(products, target @ parts)
        if np.linalg.norm(target - free_fit) >= slack:
            return False
    return _unexplained(target, parts) < slack


def _unexplained(target: Floats, parts: Floats) -> float:
    """What the best such sum misses. Where so many parts would fit anything, only a few count."""
    from scipy.optimize import nnls

    # A faint ridge keeps a subtotal less its own parts, which is rounding alone, from counting.
    count = parts.shape[1]
    ridged = np.vstack([parts, _RIDGE * np.eye(count)])
    padded = np.append(target, np.zeros(count))
    weights, missed = nnls(ridged, padded, maxiter=_STEPS_FOR_EACH_PART * count)
    free = len(target) - 1 - np.count_nonzero(weights)
    if free < len(target) / 2:
        return _unexplained_by_few(target, parts)
    return float(missed * (len(target) - 1) / free)


def _unexplained_by_few(target: Floats, parts: Floats) -> float:
    """The same for a few parts, such as a total and its subtotals, taken one by one, best first."""
    least = 1.0
    most = min(_FEW_PARTS, len(target) // 2 - 1, parts.shape[1])

    def merits(left: Floats) -> Floats:
        return correlations_with(left, -1, _NOTHING_LEFT)[:-1]

    steps = forward_selection(np.column_stack([parts, target]), merits, most)
    for taken, (_, left) in enumerate(steps, 1):
        free = len(target) - 1 - taken
        # The best of so many choices fits this much better by luck alone.
        luck = math.comb(parts.shape[1], taken) ** (1 / free)
        missed = float(np.linalg.norm(left[:, -1]))
        least = min(least, missed * luck * (len(target) - 1) / free)
    return least
