"""A Gaussian process over the points tried so far, which says where to look next."""

import warnings

import numpy as np
from numpy.random import Generator

from edusim.commands.search.space import Space
from edusim.core.arrays import Floats
from edusim.core.threads import single_threaded

_POOL = 2048
_LEADERS = 4
_STEPS = (0.03, 0.1, 0.3)
_MOST_OPTIMISM = 2.0
"""The last proposal is the best at this many SDs below the predicted loss, and the first at 0."""


def proposals(
    space: Space, points: Floats, loss: Floats, mcse: Floats, count: int, rng: Generator
) -> Floats:
    """Points of the unit cube that promise a small loss. A point that is out has infinite loss."""
    from scipy.spatial.distance import cdist
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    def features(shares: Floats) -> Floats:
        return np.hstack([each.features(shares[:, k]) for k, each in enumerate(space.values())])

    is_in = np.isfinite(loss)
    seen = features(points)
    leaders = points[np.argsort(loss, kind="stable")[:_LEADERS]]
    # Steps that overshoot end on the boundary, where worst cases often lie.
    steps = rng.choice(_STEPS, (_POOL, 1)) * rng.standard_normal((_POOL, len(space)))
    pool = np.clip(np.vstack([rng.choice(leaders, _POOL) + steps, rng.random(steps.shape)]), 0, 1)
    unseen = features(pool)

    smooth = Matern(np.ones(seen.shape[1]), (0.1, 20), nu=2.5)
    kernel = ConstantKernel(1, (0.01, 1000)) * smooth + WhiteKernel(0.01, (1e-6, 1))
    noise = (mcse[is_in] / (loss[is_in].std() or 1)) ** 2
    model = GaussianProcessRegressor(kernel, alpha=noise + 1e-8, normalize_y=True)
    with single_threaded(), warnings.catch_warnings(action="ignore"):  # a scale at its bound
        mean, sd = model.fit(seen[is_in], loss[is_in]).predict(unseen, return_std=True)

    mean[~is_in[cdist(unseen, seen).argmin(axis=1)]] = np.inf
    chosen = []
    for optimism in np.linspace(0, _MOST_OPTIMISM, count):
        best = int(np.argmin(mean - optimism * sd))
        chosen.append(best)
        mean[cdist(unseen, unseen[[best]])[:, 0] < _STEPS[0] * np.sqrt(len(space))] = np.inf
    return pool[chosen]
