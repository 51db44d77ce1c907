"""Arithmetic that knows no domain: least squares, forward selection and ranks."""

from collections.abc import Callable, Iterator

import numpy as np

from edusim.core.arrays import Floats

DEPENDENT = 1e-7
"""A column adds nothing if the others leave less than this share of its length."""


def slope_weights(design: Floats) -> Floats:
    """For each column of a `design`, the row of weights that turns scores into its slope.

    Columns count alike whatever their units. Those that depend on each other share their slope.
    """
    lengths = np.sqrt(np.einsum("ij,ij->j", design, design))
    per_unit = (lengths > 0) / (lengths + (lengths == 0))
    left, singular, axes = np.linalg.svd(design * per_unit, full_matrices=False)
    counts = singular > DEPENDENT
    return (per_unit[:, None] * axes.T * (counts / (singular + ~counts))) @ left.T


def least_squares(design: Floats, targets: Floats) -> Floats:
    """The slopes of one column of `targets`, or of several, on the columns of a `design`."""
    return slope_weights(design) @ targets


def beyond(columns: Floats, place: int) -> Floats:
    """What the column at a `place` leaves of each of the `columns`."""
    term = columns[:, place]
    return columns - np.outer(term, term @ columns / (term @ term))


def correlations_with(columns: Floats, place: int, floor: Floats | float) -> Floats:
    """The correlation of each of some centred `columns` with the one at a `place`.

    It is 0 where a sum of squares is at its `floor` or below, and so is only rounding.
    """
    squares = np.einsum("ij,ij->j", columns, columns)
    squares[squares <= floor + 1e-150] = np.inf
    return columns[:, place] @ columns / np.sqrt(squares * squares[place])


def forward_selection(
    columns: Floats, merits: Callable[[Floats], Floats], most: int
) -> Iterator[tuple[int, Floats]]:
    """Take the best candidate out of all `columns`, while any has merit, at `most` so many times.

    The candidates come first, and `merits` rates them from what is left of the columns. Each step
    gives the place of the one that was taken, and what it leaves.
    """
    for _ in range(most):
        merit = merits(columns)
        best = int(merit.argmax())
        if merit[best] <= 0:
            return
        columns = beyond(columns, best)
        yield best, columns


def mid_ranks(values: Floats) -> Floats:
    """Ranks from 1, where tied `values` share their mean rank."""
    order = values.argsort()
    ordered = values[order]
    ranks = np.empty(len(values))
    ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right") + 1) / 2
    return ranks


def even_shares(count: int) -> Floats:
    """The middles of a `count` of equal parts of the range from 0 to 1."""
    return (np.arange(count) + 0.5) / count
