"""What a learner had done before each row of a log, as the terms of logistic models."""

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.logs.reading import Log

Terms = dict[str, Floats]
"""A model's features by their names, each with a value for every row of the log."""


def count_earlier(*keys: Codes, where: Flags | bool = True) -> Floats:
    """For each row, how many earlier rows have the same keys, of those `where` something holds."""
    order = np.lexsort(keys)
    counted = np.broadcast_to(where, len(order))[order].astype(float)
    starts_group = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    group = starts_group.cumsum() - 1
    running = counted.cumsum() - counted
    counts = np.empty(len(order))
    counts[order] = running - running[starts_group][group]
    return counts


class History:
    """Counts of earlier rows. A row with no mark counts as practice."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.attempts = count_earlier(log.learner)
        self.times_seen = count_earlier(log.learner, log.item)

    def tutor_web_terms(self, training: Flags) -> Terms:
        """Equation 2 of the tutor-web paper. Only the `training` rows rank the items."""
        return {
            "rankdiff": self._difficulty_rank(training),
            "numseen": self.times_seen,
            "numseen²": self.times_seen**2,
            "numseen³": self.times_seen**3,
            "natt": self.attempts,
            "natt²": self.attempts**2,
        }

    def count_terms(self) -> Terms:
        """Logarithms of the right and wrong answers so far, and of all practice."""
        log = self._log
        counts = {}
        for unit, key in {"item": log.item, "skill": log.skill}.items():
            for word, mark in {"right": 1, "wrong": 0}.items():
                counts[f"{word} on the {unit}"] = count_earlier(
                    log.learner, key, where=log.correct == mark
                )
        counts["times seen"] = self.times_seen
        counts["attempts"] = self.attempts
        return {f"ln(1 + {name})": np.log1p(values) for name, values in counts.items()}

    def _difficulty_rank(self, training: Flags) -> Floats:
        """Each row's item, from 0 for the easiest to 1 for the hardest."""
        log = self._log
        items = len(log.item_names)
        right = np.bincount(log.item[training], log.correct[training], items)
        asked = np.bincount(log.item[training], minlength=items)
        share_right = (right + 1) / (asked + 2)
        easiest_first = share_right.argsort()[::-1]
        return easiest_first.argsort()[log.item] / max(items - 1, 1)
