"""Least squares with errors that hold in small classes.

Variances are HC2, or CR2 with clusters, and degrees of freedom are those of Bell and McCaffrey
(2002).
"""

import math

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr

from edusim.core import limits
from edusim.core.algebra import DEPENDENT, beyond
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.effects.estimate import Estimate
from edusim.effects.numerics.blocks import block_means, spans_blocks, within_blocks
from edusim.tables.categories import indicators

_FULL_LEVERAGE = 1e-9
"""A leverage this close to 1 is an exact fit."""
_CLASSMATES_SHARE = 0.3
"""A generous guess at the share of their variance that classmates have in common."""
_ROUNDED_MEANS = 1e-26
_ROUNDED_FIT = 1e-20
"""A smaller share of a sum of squares is only rounding."""


def compare_means(scores: Floats, treated: Flags, cluster: Codes | None = None) -> Estimate:
    """Welch's comparison of the `treated` with the rest on `scores`, or CR2's with a `cluster`."""
    if cluster is not None:
        return regress(scores, treated, np.empty((len(scores), 0)), cluster)
    mean_1, variance_1, df_1 = _mean_and_its_variance(scores[treated])
    mean_0, variance_0, df_0 = _mean_and_its_variance(scores[~treated])
    variance = variance_1 + variance_0
    if variance <= _ROUNDED_MEANS * (mean_1**2 + mean_0**2):
        raise InputError("the scores are constant within each group.")
    df = variance**2 / (variance_1**2 / df_1 + variance_0**2 / df_0)
    return Estimate(mean_1 - mean_0, math.sqrt(variance), df)


def _mean_and_its_variance(scores: Floats) -> tuple[float, float, int]:
    count = len(scores)
    mean = float(scores.sum()) / count
    centred = scores - mean
    return mean, float(centred @ centred) / (count * (count - 1)), count - 1


def regress(
    scores: Floats,
    focus: Floats | Flags,
    controls: Floats,
    cluster: Codes | None = None,
    block: Codes | None = None,
    importance: Floats | None = None,
) -> Estimate:
    """The slope of `scores` on `focus`, given the `controls` and an intercept for each `block`.

    Errors allow for any `cluster`. With blocks, each student's `importance` may weight the fit.
    """
    if block is None:
        basis, weights = _basis_and_weights(focus, controls)
        centred = scores - scores.sum() / len(scores)
        residuals = centred - basis @ (centred @ basis)
    else:
        if spans_blocks(cluster, block):
            # Clusters that span blocks tie them together, so each needs a column after all.
            controls = np.column_stack([controls, _indicators(block)])
            block = np.zeros_like(block)
        counts = np.ones(len(scores)) if importance is None else importance
        columns = np.vstack([controls.T, focus, scores], dtype=float).T
        columns = np.sqrt(counts)[:, None] * within_blocks(columns, block, importance)
        basis, weights = _basis_within(columns[:, :-1], block, counts)
        centred = columns[:, -1]
        residuals = centred - basis[:, 1:] @ (centred @ basis[:, 1:])
    return slope_with_error(basis, weights, centred, residuals, cluster, block, importance)


def slope_with_error(
    basis: Floats,
    weights: Floats,
    centred: Floats,
    residuals: Floats,
    cluster: Codes | None,
    block: Codes | None,
    importance: Floats | None = None,
) -> Estimate:
    """The slope that some `weights` make of the `centred` scores, in a fit on a `basis`.

    With a `block`, the first column of the basis holds all the blocks' intercepts.
    """
    if residuals @ residuals <= _ROUNDED_FIT * (centred @ centred):
        raise InputError("the outcome is constant, or an exact function of the other columns.")
    if block is not None and importance is not None:
        variance, df = _weighted(basis, weights, residuals, cluster, block, importance)
    elif cluster is None:
        variance, df = _hc2(basis, weights, residuals, block)
    else:
        variance, df = _cr2(basis, weights, residuals, cluster, block)
    if cluster is not None:
        df = min(df, _df_beside_lone_students(weights, cluster))
    return Estimate(float(weights @ centred), math.sqrt(variance), df)


def _df_beside_lone_students(weights: Floats, cluster: Codes) -> float:
    """Satterthwaite's degrees of freedom, where most units are lone students. Else infinite.

    Bell and McCaffrey's take classmates to be unrelated. Beside many lone students, as where a few
    tutors teach only the treated, that hides how much of the error rests on those few.
    """
    sizes = np.bincount(cluster)
    is_class = sizes > 1
    classes = is_class.sum()
    if not 0 < classes < np.sum(sizes == 1):
        return math.inf
    shared = np.bincount(cluster, weights) ** 2
    variances = _CLASSMATES_SHARE * shared + (1 - _CLASSMATES_SHARE) * np.bincount(
        cluster, weights**2
    )
    return max(1.0, variances.sum() ** 2 / (variances @ variances) * (1 - 1 / classes))


def _indicators(block: Codes) -> Floats:
    levels, codes = np.unique(block, return_inverse=True)
    limits.require_within(len(levels), limits.COLUMNS, "blocks that share clusters")
    return indicators(codes, len(levels))[:, 1:]


def _basis_within(design: Floats, block: Codes, importance: Floats) -> tuple[Floats, Floats]:
    """As `_basis_and_weights`, but the first column stands for all the blocks' own intercepts.

    No two of those share a student, so one column can hold them. The `design` is centred within
    blocks, and weighted.
    """
    basis, pivot, kept = _orthonormal(design)
    if not kept[-1]:
        raise InputError("within blocks, the group is constant or determined by the covariates.")
    totals = np.bincount(block, importance)
    if len(block) <= np.count_nonzero(totals) + kept.sum():
        raise InputError(f"the blocks and covariates are too many for {len(block)} students.")
    intercepts = np.sqrt(importance / totals[block])
    return np.vstack([intercepts, basis.T]).T, basis[:, -1] / pivot


def _orthonormal(design: Floats) -> tuple[Floats, float, Flags]:
    """A basis of a `design`, what is left of its last column, and which columns add something."""
    kept = np.ones(design.shape[1], bool)
    # LAPACK's own QR: at this size, NumPy's wrapping costs as much as the sums.
    packed, reflectors, *_ = dgeqrf(design)
    squared_lengths = np.einsum("ij,ij->j", design, design)
    is_tall = len(design) > len(kept)
    if not (is_tall and (packed.diagonal() ** 2 > DEPENDENT**2 * squared_lengths).all()):
        kept = _adding_something(design, DEPENDENT * np.sqrt(squared_lengths))
        if not kept.any():
            return design[:, :0], 0.0, kept
        packed, reflectors, *_ = dgeqrf(design[:, kept])
    return dorgqr(packed, reflectors)[0], packed.diagonal()[-1], kept


def _squared_products(basis: Floats, scaled: Floats, block: Codes | None) -> float:
    """The sum of the squares of basisᵀ·scaled, where the first column is each block's own."""
    if block is None:
        products = basis.T @ scaled
        return float(np.vdot(products, products))
    shared = basis[:, 1:].T @ scaled[:, 1:]
    own = np.array([np.bincount(block, basis[:, 0] * column) for column in scaled.T])
    mirrored = np.array([np.bincount(block, scaled[:, 0] * column) for column in basis.T[1:]])
    return float(np.vdot(shared, shared) + np.vdot(own, own) + np.vdot(mirrored, mirrored))


def independent_columns(columns: Floats) -> Flags:
    """Which `columns` add something to an intercept and the columns before them."""
    reduced = np.asarray(np.linalg.qr(columns - columns.mean(axis=0), mode="r"))
    floor = np.maximum(
        DEPENDENT * np.linalg.norm(reduced, axis=0), 1e-12 * np.linalg.norm(columns, axis=0)
    )
    if len(columns) > len(floor) and (np.abs(reduced.diagonal()) > floor).all():
        return np.ones(len(floor), bool)
    return _adding_something(reduced, floor)


def _adding_something(columns: Floats, floor: Floats) -> Flags:
    """Gram–Schmidt, which passes over each column that has no more than its `floor` left."""
    reduced = np.asarray(np.linalg.qr(columns, mode="r"))
    kept = np.zeros(len(floor), bool)
    for k in range(len(floor)):
        if np.linalg.norm(reduced[:, k]) > floor[k]:
            kept[k] = True
            reduced[:, k:] = beyond(reduced[:, k:], 0)
    return kept


def _basis_and_weights(focus: Floats | Flags, controls: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of the design, and the weights that turn scores into the slope."""
    students, covariates = controls.shape
    design = np.empty((students, covariates + 2), order="F")
    design[:, 0] = 1
    design[:, 1:-1] = controls
    design[:, -1] = focus
    basis, pivot, kept = _orthonormal(design)
    if not kept.all():
        # A large mean can hide a small spread, which centring brings out.
        kept[1:] = independent_columns(design[:, 1:])
        design[:, 1:] -= design[:, 1:].mean(axis=0)
        basis, pivot, _ = _orthonormal(design[:, kept])
    if students <= kept[:-1].sum() + 1:
        raise InputError(f"{covariates} covariates are too many for {students} students.")
    if not kept[-1]:
        raise InputError("the covariates determine the group, so its effect cannot be told apart.")
    return basis, basis[:, -1] / pivot


def _hc2(
    basis: Floats, weights: Floats, residuals: Floats, block: Codes | None
) -> tuple[float, float]:
    """The slope's variance and its degrees of freedom, for independent students."""
    leverage = np.einsum("ij,ij->i", basis, basis)
    room = 1 - leverage
    squares = weights * weights
    borrowed = 0.0
    if room.min() < _FULL_LEVERAGE:
        # A student fitted exactly has no residual, and borrows the others' variance.
        exact = room < _FULL_LEVERAGE
        borrowed = squares[exact].sum() * (residuals @ residuals) / room.sum()
        squares[exact] = 0
        room[exact] = 1
        if squares.sum() <= 1e-12 * (weights @ weights):
            raise InputError("the comparison rests only on students who are alone in a category.")
    scaled = squares / room
    variance = scaled @ (residuals * residuals) + borrowed
    # The variance is a quadratic form G in the errors, and df = tr(G)² / tr(G²).
    fitted = _squared_products(basis, basis * scaled[:, None], block)
    trace_of_square = (scaled * scaled) @ (room - leverage) + fitted
    return float(variance), float(squares.sum() ** 2 / trace_of_square)


def _cr2(
    basis: Floats, weights: Floats, residuals: Floats, cluster: Codes, block: Codes | None
) -> tuple[float, float]:
    """The slope's variance and its degrees of freedom, for independent clusters."""
    order, starts, adjusted = _by_clusters(basis, weights, cluster)

    def by_cluster(values: Floats) -> Floats:
        return np.add.reduceat(values[order], starts)

    totals = by_cluster(adjusted * residuals)
    # The variance is a quadratic form G in the errors, and df = tr(G)² / tr(G²).
    squares = by_cluster(adjusted**2)
    projected = by_cluster(basis * adjusted[:, None])
    fitted_squares = np.einsum("gk,gk->g", projected, projected)
    trace = (squares - fitted_squares).sum()
    if trace <= _FULL_LEVERAGE * (weights @ weights):
        raise InputError("there are too few clusters to estimate an error.")
    fitted = _squared_products(
        projected, projected, None if block is None else block[order[starts]]
    )
    trace_of_square = squares @ (squares - 2 * fitted_squares) + fitted
    return float(totals @ totals), float(trace**2 / trace_of_square)


def _weighted(
    basis: Floats,
    weights: Floats,
    residuals: Floats,
    cluster: Codes | None,
    block: Codes,
    importance: Floats,
) -> tuple[float, float]:
    """The slope's variance and its degrees of freedom, in a fit weighted by `importance`.

    Plain HC2 and CR2 take a heavy student to be a precise one, and so miss a quarter of the
    variance where one in five is treated. Here each unit's term is scaled to be unbiased where all
    students are equally noisy.
    """
    if cluster is None:
        order = starts = np.arange(len(weights))
        adjusted = weights
    else:
        order, starts, adjusted = _by_clusters(basis, weights, cluster)

    def by_unit(values: Floats) -> Floats:
        return values if cluster is None else np.add.reduceat(values[order], starts)

    # The units' totals have the covariance diag(squares) − left·rightᵀ − right·leftᵀ.
    squares = by_unit(importance * adjusted**2)
    left = by_unit(basis * adjusted[:, None])
    right = by_unit(_partner(basis, block, importance) * adjusted[:, None])
    expected = squares - 2 * np.einsum("gk,gk->g", left, right)
    wanted = by_unit(importance * weights**2)
    # A unit fitted exactly has no residual, and borrows the others' variance.
    has_residual = expected > _FULL_LEVERAGE * wanted.mean()
    trace = wanted[has_residual].sum()
    if trace <= _FULL_LEVERAGE * wanted.sum():
        raise InputError("there are too few students or clusters to estimate an error.")
    scale = np.divide(wanted, expected, out=np.zeros(len(wanted)), where=has_residual)
    variance = scale @ by_unit(adjusted * residuals) ** 2 * wanted.sum() / trace

    own = block[order[starts]]
    plus, minus = (np.sqrt(scale / 2)[:, None] * (left + sign * right) for sign in (1, -1))
    fitted = _squared_products(plus, plus, own) + _squared_products(minus, minus, own)
    fitted -= 2 * _squared_products(plus, minus, own)
    trace_of_square = (scale**2 * squares) @ (2 * expected - squares) + fitted
    return float(variance), float(trace**2 / trace_of_square)


def _partner(basis: Floats, block: Codes, importance: Floats) -> Floats:
    """The C with (I − BBᵀ) W (I − BBᵀ) = W − BCᵀ − CBᵀ, for the basis B and the importances W."""
    partner = importance[:, None] * basis
    intercepts, shared = basis[:, :1], basis[:, 1:]
    in_blocks = intercepts * block_means(partner / intercepts, block, importance)
    in_blocks[:, 0] /= 2
    partner[:, 1:] -= shared @ (shared.T @ partner[:, 1:]) / 2
    return partner - in_blocks


def _by_clusters(basis: Floats, weights: Floats, cluster: Codes) -> tuple[Codes, Codes, Floats]:
    """The order that sorts by `cluster`, where each starts in it, and CR2's adjusted `weights`."""
    order = np.argsort(cluster, kind="stable")
    sizes = np.bincount(cluster)
    sizes = sizes[sizes > 0]
    starts = sizes.cumsum() - sizes
    adjusted = np.empty(len(weights))
    for size in set(sizes.tolist()):  # clusters of equal size go in one call
        rows = order[starts[sizes == size, None] + np.arange(size)]
        adjusted[rows] = _stretched(basis[rows], weights[rows])
    return order, starts, adjusted


def _stretched(bases: Floats, weights: Floats) -> Floats:
    """Each cluster's weights times its (I − H)^(−1/2), where H = BBᵀ for its rows B of the basis.

    The smaller of BBᵀ and BᵀB gives the eigenvalues that matter.
    """
    if bases.shape[1] < bases.shape[2]:
        values, left = np.linalg.eigh(bases @ bases.mT)
    else:
        values, right = np.linalg.eigh(bases.mT @ bases)
        left = bases @ right / np.sqrt(np.maximum(values, _FULL_LEVERAGE))[:, None]
    room = 1 - values
    stretch = (room > _FULL_LEVERAGE) / np.sqrt(np.maximum(room, _FULL_LEVERAGE))
    along = np.vecmat(weights, left)
    return weights + np.matvec(left, (stretch - 1) * along)
