"""Predictions for each student from models that never saw that student."""

import math

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.predictor import Predictor

_FEW_STRATA = 3
_BATCH = 1_000_000
"""The most fits × students × features in a batch. It keeps a batch to some tens of megabytes."""
_SPARE_STUDENTS = 50
_SPARE_FEATURES = 20
"""A fit's own tables take as much room as so many more students and features would."""

# Linux's allocator hands memory back to the system after every batch, and fetching it again takes
# a third of the time. Once it has seen a block this large freed, it keeps as much.
np.empty(30_000_000, np.uint8)


def deal_folds(
    strata: Floats | Flags, cluster: Codes | None, folds: int, rng: Generator, splits: int = 1
) -> Codes:
    """Give each student one of so many `folds`, at random by `rng`, in a row for each of `splits`.

    Each `cluster` stays whole, and every fold gets its share of each of the `strata`.
    """
    unit = np.arange(len(strata)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    stratum = np.bincount(unit, strata) / np.bincount(unit)
    units = len(stratum)
    levels, level = np.unique(stratum, return_inverse=True)
    level = level.astype(np.min_scalar_type(len(levels)))  # small integers sort far faster
    shuffled = rng.random((splits, units)).argsort(axis=1)
    order = np.take_along_axis(shuffled, level[shuffled].argsort(axis=1, kind="stable"), axis=1)
    # The units are dealt like cards, a round at a time.
    rounds = np.tile(np.arange(folds), (splits, math.ceil(units / folds), 1))
    if len(levels) > _FEW_STRATA:
        # Graded strata leave no ties to break, so they alone would fix the folds.
        rounds = rng.permuted(rounds, axis=2)
    fold = np.empty((splits, units), np.intp)
    fold[np.arange(splits)[:, None], order] = rounds.reshape(splits, -1)[:, :units]
    return fold[:, unit]


def out_of_fold(
    predictor: Predictor,
    x: Floats,
    y: Floats,
    fold: Codes,
    rng: Generator,
    learn_from: Flags | bool = True,
) -> Floats:
    """Predict each student's score from a model of the other folds, and average over the splits.

    Args:
        predictor: What fits each model.
        x: Students × features.
        y: Each student's score, or a row of them for each of several targets.
        fold: Splits × students, as `deal_folds` gives it.
        rng: The predictor's random numbers.
        learn_from: The students on whom a model may be fitted. Default: all.
    """
    targets = np.atleast_2d(y)
    shortcut = predictor.predict_folds(x, targets, fold, np.broadcast_to(learn_from, len(x)), rng)
    if shortcut is not None:
        return shortcut.reshape(y.shape)
    is_dealt = np.zeros((len(fold), fold.max() + 1), bool)
    is_dealt[np.arange(len(fold))[:, None], fold] = True
    splits, folds = np.nonzero(is_dealt)
    size_of_set = len(targets) * (len(x) + _SPARE_STUDENTS) * (x.shape[1] + _SPARE_FEATURES)
    step = max(1, _BATCH // size_of_set)
    total = np.zeros(targets.shape)
    for start in range(0, len(splits), step):
        batch = slice(start, start + step)
        held_out = fold[splits[batch]] == folds[batch, None]
        predicted = predictor.predict_held_out(x, targets, ~held_out & learn_from, held_out, rng)
        total += np.where(held_out[:, None], predicted, 0).sum(axis=0)
    return total.reshape(y.shape) / len(fold)
