"""Missing values, estimated from the same student's other columns."""

import numpy as np

from edusim.core.arrays import Floats


def filled(x: Floats, known: Floats) -> Floats:
    """Each gap in x by the linear regression that holds in `known`, which may have gaps too."""
    if not (gaps := np.isnan(x)).any():
        return x
    seen = ~np.isnan(known)
    centre = np.where(seen, known, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    centred = np.where(seen, known - centre, 0)
    scale = np.linalg.norm(centred, axis=0)
    scale[scale <= 1e-9 * np.abs(centre)] = 1
    # The ridge keeps this sound with collinear columns, or more columns than students.
    precision = np.linalg.inv((centred / scale).T @ (centred / scale) + 0.05 * np.eye(len(scale)))
    pull, x = np.where(gaps, 0, (x - centre) / scale) @ precision, x.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        lost = gaps[row]
        expected = -np.linalg.solve(precision[lost][:, lost], pull[row, lost])
        x[row, lost] = centre[lost] + scale[lost] * expected
    return x
