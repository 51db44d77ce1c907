"""Predictions for each student from models that never saw that student."""

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.predictor import Predictor


def deal_folds(strata: Floats | Flags, cluster: Codes | None, folds: int, rng: Generator) -> Codes:
    """Each student's fold. Clusters stay whole, and every fold gets its share of each stratum."""
    unit = np.arange(len(strata)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    level = np.bincount(unit, strata) / np.bincount(unit)
    order = np.lexsort((rng.random(len(level)), level))
    # Dealt like cards, a round at a time; a shuffled round keeps graded strata from fixing folds.
    rounds = np.tile(np.arange(folds), (-(-len(level) // folds), 1))
    ties = len(np.unique(level)) <= 3
    fold = np.empty(len(level), np.intp)
    fold[order] = (rounds if ties else rng.permuted(rounds, axis=1)).ravel()[: len(level)]
    return fold[unit]


def out_of_fold(
    predictor: Predictor,
    x: Floats,
    y: Floats,
    fold: Codes,
    rng: Generator,
    learn_from: Flags | bool = True,
) -> Floats:
    predicted = np.empty(len(y))
    for each in np.unique(fold):
        held = fold == each
        training = ~held & learn_from
        predicted[held] = predictor.fit(x[training], y[training], rng).predict(x[held])
    return predicted
