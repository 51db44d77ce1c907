"""A random intercept for each cluster, fitted by restricted maximum likelihood (REML)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted
from edusim.effects.numerics.groups import compared, without_gaps
from edusim.effects.numerics.robust import independent_columns
from edusim.predictors.linear import standardised

_MOST_SHARE = 1 - 1e-8
"""Of the variance, between clusters."""
_ROUNDING = 1e-9


class Mixed(Adjusted):
    """Compare students with the same earlier grades, letting each section have its own level.

    It is ANCOVA with a random intercept for each cluster, by REML. Blocks get fixed intercepts or,
    where there are no clusters, the random ones. Degrees of freedom are Satterthwaite's. Its extras
    are `between_variance` and `within_variance`.
    """

    draws_randomly = False

    def usable(self, cohort: Cohort) -> Cohort:
        """It can do without priors."""
        has_covariates = cohort.prior_names or self.covariates or cohort.prediction is not None
        return super().usable(cohort) if has_covariates else cohort.complete()

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        controls = standardised(without_gaps(cohort.prior))
        cluster = cohort.block if cohort.cluster is None else cohort.cluster
        if cluster is None:
            raise InputError("this method needs clusters.", "needs option", option="cluster")
        if cohort.block is not None and cohort.cluster is not None:
            controls = np.column_stack([controls, cohort.block[:, None] == np.unique(cohort.block)])
        design = np.column_stack([controls, cohort.treated])
        kept = independent_columns(design)
        if not kept[-1]:
            raise InputError("the covariates or the blocks determine the group.")
        design = np.column_stack([np.ones(len(cohort)), design[:, kept]])
        estimate = _Model(design, cohort.outcome - cohort.outcome.mean(), cluster).estimate()
        return estimate if cohort.block is None else replace(estimate, target="overlap")


class _Fit(NamedTuple):
    """Generalised least squares at one ratio of the variance between clusters to that within."""

    slopes: Floats
    covariance: Floats
    """Of the slopes, over the variance within clusters."""
    squares: float
    """The weighted sum of squared residuals."""
    weights: Floats
    """How much each cluster's mean counts."""
    pulls: Floats
    """Each cluster's weight times its means of the design."""
    misses: Floats
    """Each cluster's weight times its mean residual."""

    @property
    def leverages(self) -> Floats:
        """The part of each cluster's weight that the slopes use up."""
        return np.einsum("gk,gk->g", self.pulls @ self.covariance, self.pulls)


class _Model:
    """The data, as the clusters' means and the products within them. Nothing else matters."""

    def __init__(self, design: Floats, outcome: Floats, cluster: Codes) -> None:
        _, cluster, self._sizes = np.unique(cluster, return_inverse=True, return_counts=True)
        columns = np.vstack([design.T, outcome])
        self._means = (np.array([np.bincount(cluster, each) for each in columns]) / self._sizes).T
        within = columns.T - self._means[cluster]
        self._within = within.T @ within
        self._free = len(design) - design.shape[1]

    def estimate(self) -> Estimate:
        """That of the design's last column."""
        ratio = self._likeliest_ratio()
        fit = self._fit(ratio)
        noise = fit.squares / self._free
        # A = diag(weights) − pulls · covariance · pullsᵀ is what the clusters' residuals have left.
        used = fit.covariance @ fit.pulls.T @ fit.pulls
        trace = np.sum(fit.weights - fit.leverages)
        of_own = float(fit.weights @ (fit.weights - 2 * fit.leverages))
        trace_of_square = of_own + float(np.vdot(used, used.T))
        information = np.array([[self._free, trace], [trace, trace_of_square]]) / 2
        if np.linalg.det(information) <= _ROUNDING * self._free * (fit.weights @ fit.weights):
            raise InputError("there are too few clusters, or students in them, for two variances.")
        influence = fit.pulls @ fit.covariance[-1]
        gradient = np.array([1, influence @ influence / fit.covariance[-1, -1]])
        variance = noise * fit.covariance[-1, -1]
        if ratio:
            # The slope moves with the ratio, which is itself uncertain.
            variance += (influence @ fit.misses) ** 2 / self._curvature(fit, trace_of_square)
        return Estimate(
            value=float(fit.slopes[-1]),
            se=math.sqrt(variance),
            df=max(1.0, 2 / float(gradient @ np.linalg.solve(information, gradient))),
            extras={"between_variance": ratio * noise, "within_variance": noise},
        )

    def _likeliest_ratio(self) -> float:
        def rise(share: float) -> float:
            """Twice the slope of the restricted log-likelihood in the ratio."""
            fit = self._fit(share / (1 - share))
            seen = self._free * (fit.misses @ fit.misses) / fit.squares
            return seen - np.sum(fit.weights - fit.leverages)

        if rise(0) <= _ROUNDING * self._free:
            return 0.0
        share = brentq(rise, 0, _MOST_SHARE, xtol=1e-9) if rise(_MOST_SHARE) < 0 else _MOST_SHARE
        return share / (1 - share)

    def _curvature(self, fit: _Fit, trace_of_square: float) -> float:
        """How sharply the restricted log-likelihood peaks in the ratio."""
        along = fit.misses @ fit.pulls
        left = fit.weights @ fit.misses**2 - along @ fit.covariance @ along
        of_squares = 2 * left / fit.squares - (fit.misses @ fit.misses / fit.squares) ** 2
        return abs(self._free * of_squares - trace_of_square) / 2

    def _fit(self, ratio: float) -> _Fit:
        weights = self._sizes / (1 + ratio * self._sizes)
        weighted = self._means * weights[:, None]
        products = self._within + weighted.T @ self._means
        covariance = np.linalg.inv(products[:-1, :-1])
        slopes = covariance @ products[:-1, -1]
        squares = products[-1, -1] - slopes @ products[:-1, -1]
        if squares <= _ROUNDING * products[-1, -1]:
            raise InputError("the outcome is constant, or an exact function of the other columns.")
        pulls = weighted[:, :-1]
        return _Fit(
            slopes=slopes,
            covariance=covariance,
            squares=squares,
            weights=weights,
            pulls=pulls,
            misses=weighted[:, -1] - pulls @ slopes,
        )
