"""What a learner had done before each row of a log, as the terms of logistic models."""

import numpy as np
import pandas as pd

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import ranks
from edusim.drills.logs.reading import Log

Terms = dict[str, Floats]
"""A model's features by their names, each with a value for every row of the log."""


def pairs(first: Codes, second: Codes) -> Codes:
    """A code for each distinct pair, in rising order."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def count_earlier(*keys: Codes, where: Flags | bool = True) -> Codes:
    """For each row, how many earlier rows have the same keys, of those `where` something holds."""
    counted = pd.Series(where, range(len(keys[0])), dtype=int)
    return counted.groupby(list(keys)).cumsum().to_numpy() - where


def tutor_web_terms(log: Log, training: Flags) -> Terms:
    """Equation 2 of the tutor-web paper. Only the `training` rows rank the items."""
    items = len(log.item_names)
    right = np.bincount(log.item[training], log.correct[training], items)
    asked = np.bincount(log.item[training], minlength=items)
    share_right = (right + 1) / (asked + 2)
    times_seen = count_earlier(log.learner, log.item).astype(float)
    attempts = count_earlier(log.learner).astype(float)
    return {
        "rankdiff": (items - 1 - ranks(share_right))[log.item] / max(items - 1, 1),
        "numseen": times_seen,
        "numseen²": times_seen**2,
        "numseen³": times_seen**3,
        "natt": attempts,
        "natt²": attempts**2,
    }


def count_terms(log: Log) -> Terms:
    """Logarithms of the right and wrong answers so far, and of all practice, marked or not."""
    counts = {
        f"{word} on the {unit}": count_earlier(log.learner, key, where=log.correct == mark)
        for unit, key in {"item": log.item, "skill": log.skill}.items()
        for word, mark in {"right": 1, "wrong": 0}.items()
    }
    counts["times seen"] = count_earlier(log.learner, log.item)
    counts["attempts"] = count_earlier(log.learner)
    return {f"ln(1 + {name})": np.log1p(values) for name, values in counts.items()}
