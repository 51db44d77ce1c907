"""Least squares with errors that hold in small classes.

Variances are HC2, or CR2 with clusters, and degrees of freedom are those of Bell and McCaffrey
(2002).
"""

import math

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.effects.estimate import Estimate

_DEPENDENT = 1e-7
_FULL_LEVERAGE = 1e-9


def compare_means(scores: Floats, treated: Flags, cluster: Codes | None = None) -> Estimate:
    """Welch's comparison of two means, or its cluster-robust form."""
    if cluster is not None:
        return regress(scores, treated, np.empty((len(scores), 0)), cluster)
    mean_1, variance_1, df_1 = _mean_and_its_variance(scores[treated])
    mean_0, variance_0, df_0 = _mean_and_its_variance(scores[~treated])
    variance = variance_1 + variance_0
    if variance <= 1e-26 * (mean_1**2 + mean_0**2):
        raise InputError("the scores are constant within each group.")
    df = variance**2 / (variance_1**2 / df_1 + variance_0**2 / df_0)
    return Estimate(mean_1 - mean_0, math.sqrt(variance), df)


def _mean_and_its_variance(scores: Floats) -> tuple[float, float, int]:
    count = len(scores)
    mean = float(scores.sum()) / count
    centred = scores - mean
    return mean, float(centred @ centred) / (count * (count - 1)), count - 1


def regress(
    scores: Floats, focus: Floats | Flags, controls: Floats, cluster: Codes | None = None
) -> Estimate:
    """The slope of the scores on `focus`, given an intercept and the controls."""
    basis, weights = _basis_and_weights(focus, controls)
    centred = scores - scores.sum() / len(scores)
    residuals = centred - basis @ (centred @ basis)
    if residuals @ residuals <= 1e-20 * (centred @ centred):
        raise InputError("the outcome is constant, or an exact function of the other columns.")
    if cluster is None:
        variance, df = _hc2(basis, weights, residuals)
    else:
        variance, df = _cr2(basis, weights, residuals, cluster)
    return Estimate(float(weights @ centred), math.sqrt(variance), df)


def independent_columns(columns: Floats) -> Flags:
    """Which columns add something to an intercept and the columns before them."""
    reduced = np.asarray(np.linalg.qr(columns - columns.mean(axis=0), mode="r"))
    floor = np.maximum(
        _DEPENDENT * np.linalg.norm(reduced, axis=0), 1e-12 * np.linalg.norm(columns, axis=0)
    )
    if len(columns) > len(floor) and (np.abs(reduced.diagonal()) > floor).all():
        return np.ones(len(floor), bool)
    kept = np.zeros(len(floor), bool)
    for k in range(len(floor)):
        length = np.linalg.norm(reduced[:, k])
        if length > floor[k]:
            kept[k] = True
            unit = reduced[:, k] / length
            reduced[:, k:] -= np.outer(unit, unit @ reduced[:, k:])
    return kept


def _basis_and_weights(focus: Floats | Flags, controls: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of the design, and the weights that turn scores into the slope."""
    students, covariates = controls.shape
    design = np.empty((students, covariates + 2), order="F")
    design[:, 0], design[:, 1:-1], design[:, -1] = 1, controls, focus
    if students > covariates + 2:
        # LAPACK's own QR: at this size, NumPy's wrapping costs as much as the sums.
        packed, reflectors, *_ = dgeqrf(design)
        pivots = packed.diagonal()
        if (pivots**2 - _DEPENDENT**2 * np.einsum("ij,ij->j", design, design)).min() > 0:
            basis = dorgqr(packed, reflectors)[0]
            return basis, basis[:, -1] / pivots[-1]
    kept = independent_columns(design[:, 1:])
    if students <= kept[:-1].sum() + 2:
        raise InputError(f"{covariates} covariates are too many for {students} students.")
    if not kept[-1]:
        raise InputError("the covariates determine the group, so its effect cannot be told apart.")
    design[:, 1:] -= design[:, 1:].mean(axis=0)
    basis, triangle = np.linalg.qr(design[:, np.append(True, kept)])
    return basis, basis[:, -1] / triangle[-1, -1]


def _hc2(basis: Floats, weights: Floats, residuals: Floats) -> tuple[float, float]:
    leverage = np.einsum("ij,ij->i", basis, basis)
    room, squares, borrowed = 1 - leverage, weights * weights, 0.0
    if room.min() < _FULL_LEVERAGE:
        # A student fitted exactly has no residual, and borrows the others' variance.
        exact = room < _FULL_LEVERAGE
        borrowed = squares[exact].sum() * (residuals @ residuals) / room.sum()
        squares[exact], room[exact] = 0, 1
        if squares.sum() <= 1e-12 * (weights @ weights):
            raise InputError("the comparison rests only on students who are alone in a category.")
    scaled = squares / room
    projected = (basis.T * scaled) @ basis
    spread = (scaled * scaled) @ (room - leverage) + np.vdot(projected, projected)
    return float(scaled @ (residuals * residuals) + borrowed), float(squares.sum() ** 2 / spread)


def _cr2(basis: Floats, weights: Floats, residuals: Floats, cluster: Codes) -> tuple[float, float]:
    order = np.argsort(cluster, kind="stable")
    _, starts, sizes = np.unique(cluster[order], return_index=True, return_counts=True)
    adjusted = np.empty(len(weights))
    for size in np.unique(sizes):
        # (I − H)^(−1/2) of each cluster, from the SVD of its rows; equal sizes go in one call.
        rows = order[starts[sizes == size, None] + np.arange(size)]
        left, singular, _ = np.linalg.svd(basis[rows], full_matrices=False)
        room = 1 - singular**2
        stretch = (room > _FULL_LEVERAGE) / np.sqrt(np.maximum(room, _FULL_LEVERAGE))
        along = np.einsum("gik,gi->gk", left, weights[rows])
        adjusted[rows] = weights[rows] + np.einsum("gik,gk->gi", left, (stretch - 1) * along)
    totals = np.add.reduceat((adjusted * residuals)[order], starts)
    own = np.add.reduceat(adjusted[order] ** 2, starts)
    projected = np.add.reduceat((basis * adjusted[:, None])[order], starts)
    shared = np.einsum("gk,gk->g", projected, projected)
    trace = (own - shared).sum()
    if trace <= 1e-9 * (weights @ weights):
        raise InputError("there are too few clusters to estimate an error.")
    spread = own @ (own - 2 * shared) + ((projected.T @ projected) ** 2).sum()
    return float(totals @ totals), float(trace**2 / spread)
