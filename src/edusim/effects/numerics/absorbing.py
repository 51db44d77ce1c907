"""Weighted least squares with an intercept for each group of several groupings.

The grouping with most groups is taken out by its means, and only the others need columns. Weights
are precisions: each row is scaled by the root of its weight, and is then treated as any other.
"""

import numpy as np
from scipy.linalg import qr

from edusim.core import limits
from edusim.core.algebra import DEPENDENT
from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.estimate import Estimate
from edusim.effects.numerics.blocks import spans_blocks
from edusim.effects.numerics.robust import slope_with_error

_ROUNDING = 1e-12


def regress_absorbing(
    columns: Floats, groupings: list[Codes], precision: Floats, cluster: Codes | None
) -> Estimate:
    """The slope of the last of some `columns` on the one before it, given the rest.

    Each grouping, and any `cluster`, is numbered from 0 with no gaps.
    """
    students = len(columns)
    block = _best_to_take_out(groupings, cluster, students)
    others = [each for each in groupings if each is not block]
    width = columns.shape[1] + sum(each.max() for each in others)
    limits.require_within(width, limits.COLUMNS, "terms and groups that need a column")
    limits.require_within(width * students, limits.ARRAY_CELLS, "array cells in a regression")
    marks = [each[:, None] == np.arange(1, each.max() + 1) for each in others]

    root = np.sqrt(precision)
    intercepts = root / np.sqrt(np.bincount(block, precision))[block]
    within = _less_intercepts(root[:, None] * np.column_stack([*marks, columns]), intercepts, block)
    controls = _basis_of(within[:, :-2])
    focus, centred = within[:, -2:].T
    left = focus - controls @ (focus @ controls)
    if students <= block.max() + controls.shape[1] + 2:
        raise InputError(f"the terms and absorbed groups are too many for {students} students.")
    if left @ left <= DEPENDENT**2 * (focus @ focus):
        raise InputError("the other terms and the absorbed groups determine the effect's term.")

    basis = np.column_stack([controls, left / np.linalg.norm(left)])
    weights = left / (left @ left)
    residuals = centred - basis @ (centred @ basis)
    if cluster is not None and not spans_blocks(block, cluster):
        # Intercepts within a cluster leave CR2 as it is (Pustejovsky and Tipton 2018).
        return slope_with_error(basis, weights, centred, residuals, cluster, None)
    basis = np.column_stack([intercepts, basis])
    return slope_with_error(
        basis, weights, centred, residuals, cluster, block if block.any() else None
    )


def _best_to_take_out(groupings: list[Codes], cluster: Codes | None, students: int) -> Codes:
    """CR2 needs a column for each group of a grouping that cuts across the clusters."""
    nested = [
        each
        for each in groupings
        if cluster is None or not (spans_blocks(each, cluster) and spans_blocks(cluster, each))
    ]
    return max(nested, key=np.max, default=np.zeros(students, np.intp))


def _less_intercepts(columns: Floats, intercepts: Floats, block: Codes) -> Floats:
    order = np.argsort(block, kind="stable")
    starts = np.searchsorted(block[order], np.arange(block.max() + 1))
    totals = np.add.reduceat((intercepts[:, None] * columns)[order], starts)
    within = columns - intercepts[:, None] * totals[block]
    # What is the same throughout each block must come out as 0, and not as rounding.
    return within * (_lengths(within) > _ROUNDING * _lengths(columns))


def _basis_of(columns: Floats) -> Floats:
    """An orthonormal basis, in which a column that adds nothing has no place."""
    if not columns.size:
        return columns
    lengths = _lengths(columns)
    scaled = columns / np.where(lengths > 0, lengths, 1)
    basis, triangle, _ = qr(scaled, mode="economic", pivoting=True, check_finite=False)
    return basis[:, np.abs(triangle.diagonal()) > DEPENDENT]


def _lengths(columns: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))
