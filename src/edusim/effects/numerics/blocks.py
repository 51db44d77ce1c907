"""Comparing within blocks. Means take the place of indicators, so many blocks cost little."""

import numpy as np

from edusim.core.algebra import least_squares
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort


def blocks_of(cohort: Cohort) -> Codes:
    """Each student's block. A `cohort` without any is one block."""
    return np.zeros(len(cohort), np.intp) if cohort.block is None else cohort.block


def count_blocks(cohort: Cohort) -> int:
    """How many blocks a `cohort` has, and so how many intercepts."""
    return 1 if cohort.block is None else len(np.unique(cohort.block))


def spans_blocks(cluster: Codes | None, block: Codes) -> bool:
    """Whether any `cluster` has students in more than one `block`."""
    return cluster is not None and bool((_of_any_member(block, cluster) != block).any())


def _of_any_member(block: Codes, cluster: Codes) -> Codes:
    by_cluster = np.empty(cluster.max() + 1, np.intp)
    by_cluster[cluster] = block
    return by_cluster[cluster]


def block_means(values: Floats, block: Codes, weights: Floats | None = None) -> Floats:
    """For each student, their `block`'s mean of `values`: one column, or several."""
    columns = values.T if weights is None else values.T * weights
    if values.ndim == 1:
        return (np.bincount(block, columns) / _counts(block, weights))[block]
    totals = np.array([np.bincount(block, each) for each in columns]).reshape(-1, block.max() + 1)
    return (totals / _counts(block, weights)).take(block, axis=1).T


def _counts(block: Codes, weights: Floats | None) -> Floats:
    """An empty block, whose mean nobody takes, counts as 1."""
    counts = np.bincount(block, weights)
    return counts + (counts == 0)


def within_blocks(values: Floats, block: Codes | None, weights: Floats | None = None) -> Floats:
    """The `values` less their block's mean. Without blocks they stay as they are."""
    if block is None:
        return values
    centred = values - block_means(values, block, weights)
    # What is the same throughout each block must come out as 0, and not as rounding.
    return centred * (np.abs(centred).max(axis=0) > 1e-11 * np.abs(values).max(axis=0))


def in_mixed_blocks(treated: Flags, block: Codes) -> Flags:
    """Who is in a block that holds both groups. It is an error if nobody is."""
    share = block_means(treated.astype(float), block)
    mixed = (share > 0) & (share < 1)
    if not mixed.any():
        raise InputError("no block holds both groups, so nobody can be compared within one.")
    return mixed


def comparable(cohort: Cohort) -> Cohort:
    """The students of a `cohort` whose block holds both groups."""
    if cohort.block is None:
        return cohort
    mixed = in_mixed_blocks(cohort.treated, cohort.block)
    return cohort if mixed.all() else cohort.take(mixed)


def design_weights(treated: Flags, block: Codes) -> Floats:
    """One over each student's chance of their own group, which is their block's share of it.

    With these, each block counts by its students, however unevenly it was split.
    """
    share = block_means(treated.astype(float), block)
    return 1 / np.where(treated, share, 1 - share)


def without_block_effects(values: Floats, prior: Floats, block: Codes | None) -> Floats:
    """The `values` less what their block adds, beyond a line on the `prior`.

    A predictor that knows only the priors can then learn from all blocks at once.
    """
    if block is None:
        return values
    slopes = least_squares(within_blocks(prior, block), values)
    effects = block_means(values - prior @ slopes, block)
    return values - (effects - effects.mean(axis=0))
