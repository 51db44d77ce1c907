"""Predictions for each student from models that never saw that student."""

import math

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.predictor import Predictor

_FEW_STRATA = 3


def deal_folds(strata: Floats | Flags, cluster: Codes | None, folds: int, rng: Generator) -> Codes:
    """Give each student one of so many `folds`, at random by `rng`.

    Each `cluster` stays whole, and every fold gets its share of each of the `strata`.
    """
    unit = np.arange(len(strata)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    stratum = np.bincount(unit, strata) / np.bincount(unit)
    units = len(stratum)
    order = np.lexsort((rng.random(units), stratum))
    # The units are dealt like cards, a round at a time.
    rounds = np.tile(np.arange(folds), (math.ceil(units / folds), 1))
    if len(np.unique(stratum)) > _FEW_STRATA:
        # Graded strata leave no ties to break, so they alone would fix the folds.
        rounds = rng.permuted(rounds, axis=1)
    fold = np.empty(units, np.intp)
    fold[order] = rounds.ravel()[:units]
    return fold[unit]


def out_of_fold(
    predictor: Predictor,
    x: Floats,
    y: Floats,
    fold: Codes,
    rng: Generator,
    learn_from: Flags | bool = True,
) -> Floats:
    """Predict each student's score from a model of the other folds.

    Args:
        predictor: What fits each model.
        x: Students × features.
        y: Each student's score.
        fold: Each student's fold.
        rng: The predictor's random numbers.
        learn_from: The students on whom a model may be fitted. Default: all.
    """
    predicted = np.empty(len(y))
    for each in np.unique(fold):
        held_out = fold == each
        training = ~held_out & learn_from
        model = predictor.fit(x[training], y[training], rng)
        predicted[held_out] = model.predict(x[held_out])
    return predicted
