"""Coefficients for many terms in a large class, out of fold, from each fold's sums of products."""

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats, Singles
from edusim.predictors.symbolic.ensemble import clipped, widened

_FIRST_PENALTY = 1e-2
_LEAST_PENALTY = 1e-5
"""Penalties are shares of a term's sum of squares. Single precision needs at least this."""
_REVISIONS = 2
_DOUBT = 2.0
"""The terms were picked for fitting well, so they are penalised this many times as much."""


def refitted(terms: list[Singles], targets: Floats, fold: Codes, learn_from: Flags) -> Floats:
    """Predict the `targets` from the `terms`, by lines fitted to the other folds.

    Only the students to `learn_from` are fitted, and predictions are summed over the splits of
    `fold`. The work is in single precision, so all values should be in about standard units.
    """
    width = 1 + len(terms)
    table = np.array([np.ones(len(learn_from)), *terms, *targets], np.float32).T.copy()
    total = np.zeros(targets.shape)
    for split in fold:
        members = [np.flatnonzero(split == number) for number in range(split.max() + 1)]
        known = [table.take(rows[learn_from[rows]], axis=0) for rows in members]
        others = ~np.eye(len(members), dtype=bool)
        products = np.array([block.T @ block for block in known], float)
        lines = _lines(np.tensordot(others, products, axes=1), width).astype(np.float32)
        scores = [block[:, width:].T.copy() for block in known]
        lows = np.array([each.min(axis=1, initial=np.inf) for each in scores])
        highs = np.array([each.max(axis=1, initial=-np.inf) for each in scores])
        predicted = table[:, :width] @ lines.reshape(-1, width).T
        own = predicted.reshape(len(split), len(members), -1)[np.arange(len(split)), split]
        low, high = widened(
            np.array([lows[rest].min(axis=0) for rest in others]),
            np.array([highs[rest].max(axis=0) for rest in others]),
        )
        total += clipped(own, low.take(split, axis=0), high.take(split, axis=0)).T
    return total


def _lines(products: Floats, width: int) -> Floats:
    """Sets × targets × coefficients, by ridge regression with a penalty for each term.

    The `products` are of a constant and the terms, which fill the `width`, and then the targets.
    The less a term shows, the more it is penalised in the next revision (MacKay 1992).
    """
    rows = products[:, :1, :1]
    means = products[:, :1] / rows
    centred = products - rows * means * means.mT
    among_terms = centred[:, None, 1:width, 1:width]
    with_targets = centred[:, width:, 1:width]
    spread = np.einsum("sii->si", centred)[:, width:, None]
    size = np.einsum("sii->si", products)[:, None, 1:width] + 1e-6
    identity = np.eye(width - 1)
    penalties = _FIRST_PENALTY * size
    for _ in range(_REVISIONS):
        inverse = np.linalg.inv(among_terms + penalties[..., None] * identity)
        slopes = np.matvec(inverse, with_targets)
        noise = (spread - np.vecdot(slopes, with_targets)[..., None]) / rows
        freedom = 1 - penalties * np.einsum("stii->sti", inverse)
        penalties = _DOUBT * freedom * noise / (slopes**2 + 1e-30)
        penalties = clipped(penalties, _LEAST_PENALTY * size, size / _LEAST_PENALTY)
    penalised = among_terms + penalties[..., None] * identity
    slopes = np.linalg.solve(penalised, with_targets[..., None])[..., 0]
    intercepts = means[..., width:].mT - slopes @ means[..., 1:width].mT
    return np.dstack([intercepts, slopes])
