"""How far the learning curve of a fitted world lies from that of held-out learners."""

import numpy as np
import pandas as pd

from edusim.core.arrays import Codes, Floats
from edusim.drills.logs.features import count_earlier
from edusim.drills.logs.reading import Log

_FEWEST_ANSWERS = 30


def curves_of(log: Log, chances: Floats) -> pd.DataFrame:
    """The share right by try at a skill: as observed, and by the `chances` that are not NaN."""
    rows = np.isfinite(chances) & log.marked
    tries = count_earlier(log.learner, log.skill)[rows] + 1
    observed, misses = (
        _by_try(log.learner[rows], tries, marks[rows])
        for marks in (log.correct, chances - log.correct)
    )
    return pd.DataFrame(
        {
            "answers": observed["answers"],
            "observed": observed["right"],
            "observed_se": observed["se"],
            "simulated": observed["right"] + misses["right"],
            "gap_se": misses["se"],
        }
    )


def _by_try(learner: Codes, tries: Codes, correct: Floats) -> pd.DataFrame:
    """The share right at each try that has enough answers, with its error clustered by learner."""
    marks = pd.Series(correct).groupby(tries)
    residuals = (correct - marks.transform("mean")).groupby([tries, learner])
    answers = marks.size()
    se = np.sqrt((residuals.sum() ** 2).groupby(level=0).sum()) / answers
    table = pd.DataFrame({"answers": answers, "right": marks.mean(), "se": se}).rename_axis("try")
    return table[answers >= min(_FEWEST_ANSWERS, answers.max())]


def distance(replay: pd.DataFrame, one_ahead: pd.DataFrame) -> str:
    """Sentences on how far the curves of a replay, and of predictions, lie from the answers."""
    gaps = _gaps(replay)
    mean_gap = np.average(gaps, weights=replay["answers"])
    by_chance = np.sqrt(2 / np.pi) * np.average(replay["gap_se"], weights=replay["answers"])
    when_told = np.average(_gaps(one_ahead), weights=one_ahead["answers"])
    return (
        "On the held-out schedules, the world's share right by try at a skill is off by "
        f"{mean_gap:.3f} on average, where chance alone would give {by_chance:.3f}. It is furthest "
        f"at try {gaps.idxmax()}, by {gaps.max():.3f}. Told each learner's earlier answers, it is "
        f"off by {when_told:.3f}."
    )


def _gaps(curves: pd.DataFrame) -> pd.Series:
    return (curves["simulated"] - curves["observed"]).abs()
