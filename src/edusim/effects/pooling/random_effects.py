"""The random-effects model, in the notation of the literature.

Each study has an estimate y with a known variance v. The studies' true effects are normal, with
mean μ and SD τ. Where an array has a place for each study, one more for μ comes last.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from edusim.core.arrays import Floats

_GRID_POINTS = 80
_NEGLIGIBLE_WEIGHT = 1e-9
_MOST_STEPS = 60
_QUANTILE_TOLERANCE = 1e-7


class Conditional(NamedTuple):
    """What the data say if τ is known, with a row for each τ."""

    means: Floats
    variances: Floats
    log_likelihood: Floats
    """The restricted one, with μ integrated out."""


def given_tau(y: Floats, v: Floats, tau_squared: Floats) -> Conditional:
    """The posterior of each effect and of μ, from `y` and `v`, at each `tau_squared`."""
    between = tau_squared[:, None]
    weights = 1 / (v + between)
    mu_variance = 1 / weights.sum(axis=1, keepdims=True)
    mu = weights @ y[:, None] * mu_variance
    shrinkage = v * weights
    misfit = (weights * (y - mu) ** 2 - np.log(weights)).sum(axis=1)
    return Conditional(
        means=np.hstack([y + shrinkage * (mu - y), mu]),
        variances=np.hstack([shrinkage * (between + shrinkage * mu_variance), mu_variance]),
        log_likelihood=(np.log(mu_variance[:, 0]) - misfit) / 2,
    )


def dersimonian_laird(y: Floats, v: Floats) -> float:
    """The moment estimate of τ², from `y` and `v`."""
    weights = 1 / v
    total = weights.sum()
    cochran_q = weights @ (y - weights @ y / total) ** 2
    # This is Σw − Σw²/Σw, in a form that one huge weight cannot round to zero.
    scale = 2 * weights[1:] @ weights.cumsum()[:-1] / total
    return max(0.0, float((cochran_q - len(y) + 1) / scale))


def reml(y: Floats, v: Floats) -> float:
    """The τ² with the highest restricted likelihood, from `y` and `v`."""
    from scipy.optimize import brentq

    def slope(tau_squared: float) -> float:
        weights = 1 / (v + tau_squared)
        total = weights.sum()
        residuals = y - weights @ y / total
        return float(weights**2 @ residuals**2 - total + weights @ weights / total)

    # The likelihood can have two peaks, so a grid finds the higher before it is bracketed.
    largest = 10 * (np.ptp(y) ** 2 + v.max())
    grid = np.append(0, np.geomspace(v.min() / 100, largest, _GRID_POINTS))
    best = int(given_tau(y, v, grid).log_likelihood.argmax())
    low = grid[max(best - 1, 0)]
    high = grid[best + 1]
    if slope(low) > 0 > slope(high):
        return float(brentq(slope, low, high, xtol=1e-14))
    return float(grid[best])


def total_spread(y: Floats, v: Floats) -> float:
    """A generous scale for τ: the spread of `y` and the errors `v` together."""
    return math.sqrt(y.var(ddof=1) + v.mean())


class Posterior:
    """Each effect and μ with τ integrated out, which makes each a mixture of normals."""

    def __init__(self, y: Floats, v: Floats, prior_scale: float) -> None:
        """τ has a half-normal prior of `prior_scale`, which is infinite for a flat one."""
        # The midpoint rule in t, with τ = a·sinh t, converges exponentially and reaches far tails.
        a = min(math.sqrt(v.min()), prior_scale) / 2
        step = min(0.2, 0.6 / math.sqrt(len(y)))
        largest_tau = min(8 * prior_scale, total_spread(y, v) * 10 ** (1 + 20 / len(y)))
        t = np.arange(step / 2, math.asinh(largest_tau / a), step)
        taus = a * np.sinh(t)
        means, variances, log_likelihood = given_tau(y, v, taus**2)
        log_density = log_likelihood - (taus / prior_scale) ** 2 / 2
        weights = np.exp(log_density - log_density.max()) * np.cosh(t)
        weights /= weights.sum()

        median_t = np.interp(0.5, np.cumsum(np.append(0, weights)), np.append(0, t + step / 2))
        self.median_tau = a * math.sinh(median_t)
        self.peaks_at_zero = bool(log_density.argmax() == 0)
        self.mean: Floats = weights @ means
        self.sd: Floats = np.sqrt(weights @ (variances + (means - self.mean) ** 2))

        matters = weights > _NEGLIGIBLE_WEIGHT
        self._weights = weights[matters]
        self._means = means[matters]
        self._sds = np.sqrt(variances[matters])

    def two_sided_p(self) -> Floats:
        """Twice the chance of lying on the less likely side of zero."""
        below = self._weights @ ndtr(-self._means / self._sds)
        above = self._weights.sum() - below
        return np.clip(2 * np.minimum(below, above), 0, 1)

    def quantiles(self, levels: Floats) -> Floats:
        """A row for each of some `levels`, by Newton's method, which bisects if it would stray."""
        levels = levels[:, None]
        # By Chebyshev's inequality the quantiles lie within these.
        low = self.mean - self.sd / np.sqrt(levels)
        high = self.mean + self.sd / np.sqrt(1 - levels)
        guess = self.mean + self.sd * ndtri(levels)
        for _ in range(_MOST_STEPS):
            z = (guess[:, None] - self._means) / self._sds
            excess = self._weights @ ndtr(z) - levels
            heights = np.exp(-z * z / 2) / self._sds
            density = self._weights @ heights / math.sqrt(2 * math.pi) + 1e-100
            if (np.abs(excess) < _QUANTILE_TOLERANCE * density * self.sd).all():
                break
            low = np.where(excess < 0, guess, low)
            high = np.where(excess < 0, high, guess)
            newton = guess - excess / density
            guess = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        return guess
