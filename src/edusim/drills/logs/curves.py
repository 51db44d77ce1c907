"""How far the learning curve of a written scenario lies from that of held-out learners."""

from typing import Any

import numpy as np
import pandas as pd

from edusim.commands.sample import sample
from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.logs.features import count_earlier
from edusim.drills.logs.reading import Log

_LEARNERS = 500
_MOST_TRIES = 200
_FEWEST_ANSWERS = 30


def curves_of(log: Log, held_out: Flags, scenario: dict[str, Any]) -> pd.DataFrame:
    """The share right by try at a skill: of held-out rows, and in a run of the scenario."""
    run = sample(scenario, set={"learners": _LEARNERS})
    learner = run["learner"].to_numpy()
    skill = np.array(scenario["world"]["items"]["skill"])[run["item"]]
    simulated = _by_try(learner, count_earlier(learner, skill), run["correct"].to_numpy())
    tries = count_earlier(log.learner, log.skill)
    observed = _by_try(log.learner[held_out], tries[held_out], log.correct[held_out])
    curves = pd.DataFrame(
        {
            "answers": observed["answers"],
            "observed": observed["right"],
            "observed_se": observed["se"],
            "simulated": simulated["right"],
            "simulated_mcse": simulated["se"],
        }
    )
    return curves.dropna(subset="observed").head(_MOST_TRIES)


def replay_distance(log: Log, chances: Floats) -> str:
    """A sentence on how far replayed chances lie from the answers, by try at a skill."""
    misses = chances - log.correct
    rows = np.isfinite(misses)
    tries = count_earlier(log.learner, log.skill)
    curve = _by_try(log.learner[rows], tries[rows], misses[rows])
    gap = np.average(curve["right"].abs(), weights=curve["answers"])
    by_chance = np.sqrt(2 / np.pi) * np.average(curve["se"], weights=curve["answers"])
    return (
        f"On the held-out schedules, with the log's own items, it is off by {gap:.3f}, where "
        f"chance alone would give {by_chance:.3f}."
    )


def _by_try(learner: Codes, tries: Floats, correct: Floats) -> pd.DataFrame:
    """The share right at each try that has enough answers, with its error clustered by learner."""
    rows = pd.DataFrame({"try": tries.astype(int) + 1, "learner": learner, "correct": correct})
    marks = rows.groupby("try")["correct"]
    residuals = (rows["correct"] - marks.transform("mean")).groupby([rows["try"], rows["learner"]])
    answers = marks.size()
    se = np.sqrt((residuals.sum() ** 2).groupby("try").sum()) / answers
    table = pd.DataFrame({"answers": answers, "right": marks.mean(), "se": se})
    return table[answers >= min(_FEWEST_ANSWERS, answers.max())]


def distance(curves: pd.DataFrame) -> str:
    """Sentences on how far apart the two curves are."""
    both = curves.dropna()
    gaps = (both["simulated"] - both["observed"]).abs()
    errors = np.hypot(both["observed_se"], both["simulated_mcse"])
    mean_gap = np.average(gaps, weights=both["answers"])
    by_chance = np.sqrt(2 / np.pi) * np.average(errors, weights=both["answers"])
    covered = both["answers"].sum() / curves["answers"].sum()
    return (
        f"Run under uniform allocation, the scenario's share right by try at a skill is off the "
        f"held-out answers' by {mean_gap:.3f} on average, where chance alone would give "
        f"{by_chance:.3f}. It is furthest at try {gaps.idxmax()}, by {gaps.max():.3f}. The run "
        f"reaches the tries of {covered:.0%} of the plotted answers."
    )
