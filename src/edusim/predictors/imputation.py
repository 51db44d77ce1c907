"""Missing values, estimated from the same student's other columns."""

import numpy as np

from edusim.core.arrays import Floats

_PENALTY = 0.05
"""This ridge keeps the regression sound with collinear columns, or more columns than students."""


def impute(x: Floats, known: Floats) -> Floats:
    """Fill each gap in `x` by the linear regression that holds in `known`, which may have gaps."""
    gaps = np.isnan(x)
    if not gaps.any():
        return x
    centre, centred = centred_with_gaps(known)
    scale = np.linalg.norm(centred, axis=0)
    is_constant = scale <= 1e-9 * np.abs(centre)
    scale[is_constant] = 1
    correlations = (centred / scale).T @ (centred / scale)
    inverse = np.linalg.inv(correlations + _PENALTY * np.eye(len(scale)))
    # With P the inverse, normal columns have E[lost | seen] = −P[lost, lost]⁻¹ P[lost, seen] seen.
    from_seen = np.where(gaps, 0, (x - centre) / scale) @ inverse
    imputed = x.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        lost = gaps[row]
        expected = -np.linalg.solve(inverse[lost][:, lost], from_seen[row, lost])
        imputed[row, lost] = centre[lost] + scale[lost] * expected
    return imputed


def centred_with_gaps(x: Floats) -> tuple[Floats, Floats]:
    """The means of the columns of `x`, and the distances from them, which are 0 in the gaps."""
    seen = ~np.isnan(x)
    centre = np.where(seen, x, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    return centre, np.where(seen, x - centre, 0)
