"""Folds that depend on the students alone: not on their rows, nor on which group is the treated."""

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.predictors.crossfit import deal_folds


def is_reversed(cohort: Cohort) -> bool:
    """Whether the control group of a `cohort` comes first, by a rule blind to the groups' names.

    A method that swaps the groups when it does, and negates its answer, treats the two alike.
    """
    side = np.where(cohort.treated, 1, -1) * (1 if cohort.compared is None else cohort.compared)
    balance = np.bincount(_ranks(cohort.outcome, *cohort.prior.T), side)
    return bool(balance[(balance != 0).argmax()] < 0)


def standard_order(cohort: Cohort, doses: Floats | Flags) -> Codes:
    """The rows of a `cohort`, sorted by all that is known of a student, with their `doses` last."""
    rank = _ranks(cohort.outcome, *cohort.prior.T, *doses)
    order = rank.argsort()
    for group in (cohort.cluster, cohort.block):
        if group is not None:
            # A group's number may come from the order of rows, so it goes by its members instead.
            signature = np.bincount(group[order], np.sqrt(2 + rank[order]))
            rank = _ranks(rank, signature[group])
            order = rank.argsort()
    return order


def steady_folds(
    cohort: Cohort, strata: Floats | Flags, folds: int, splits: int, rng: Generator
) -> Codes:
    """Deal the `strata` of a `cohort` in standard order into `folds`, `splits` times, by `rng`."""
    cluster = cohort.cluster
    if cluster is not None:
        _, first_member, place = np.unique(cluster, return_index=True, return_inverse=True)
        cluster = first_member[place]
    return deal_folds(strata, cluster, folds, rng, splits)


def _ranks(*keys: Floats | Codes) -> Codes:
    """Each student's rank by the first key, then by the next. Ties share one, and gaps go last."""
    order = keys[0].argsort()
    first = keys[0][order]
    is_new = first[1:] > first[:-1]
    if not is_new.all():
        table = np.nan_to_num(np.array(keys, float), nan=np.inf)
        order = np.lexsort(table[::-1])
        is_new = (table[:, order[1:]] != table[:, order[:-1]]).any(axis=0)
    ranks = np.zeros(len(order), np.intp)
    ranks[order[1:]] = is_new.cumsum()
    return ranks
