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
    centre, scale, correlations = _moments(known)
    inverse = np.linalg.inv(correlations + _PENALTY * np.eye(len(scale)))
    # With P the inverse, normal columns have E[lost | seen] = −P[lost, lost]⁻¹ P[lost, seen] seen.
    from_seen = np.where(gaps, 0, (x - centre) / scale) @ inverse
    imputed = x.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        lost = gaps[row]
        expected = -np.linalg.solve(inverse[lost][:, lost], from_seen[row, lost])
        imputed[row, lost] = centre[lost] + scale[lost] * expected
    return imputed


def _moments(known: Floats) -> tuple[Floats, Floats, Floats]:
    """The columns' means, centred lengths and correlations, with each gap at its column's mean."""
    seen = ~np.isnan(known)
    centre = np.where(seen, known, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    centred = np.where(seen, known - centre, 0)
    scale = np.linalg.norm(centred, axis=0)
    is_constant = scale <= 1e-9 * np.abs(centre)
    scale[is_constant] = 1
    return centre, scale, (centred / scale).T @ (centred / scale)
