"""How well a policy does. Most measures are the mean of a column that a session gives."""

from functools import partial
from typing import Any

from edusim.core.measure import Measure, mean_of

TOP_GRADE = 9
"""A grade from here up counts as a top grade."""


def _mean(name: str, meaning: str, **traits: Any) -> Measure:
    return Measure(name, meaning, mean_of(name), **traits)


_share = partial(_mean, bounds=(0, 1))
_gain = partial(_mean, better="higher")

_MEANS = (
    _gain("gain", "Rise in the expected share right on the whole bank, memory of items included."),
    _gain(
        "transfer", "Rise in the expected share right on reserved items, which no policy can serve."
    ),
    _gain("retention", "The gain that is left after a delay. Without forgetting, it is the gain."),
    _gain("gain_per_question", "Mean gain over mean answers."),
    _gain("gain_per_minute", "Mean gain over mean minutes."),
    _gain("retention_per_minute", "Mean retention over mean minutes."),
    _gain("weakest_gain", "Gain of the quarter who started weakest."),
    _mean(
        "weakest_skill",
        "Skill gained by the weakest quarter, in log-odds, to compare across banks.",
        label="gain of the weakest",
    ),
    _mean(
        "strongest_skill",
        "Skill gained by the quarter who started strongest, in log-odds.",
        label="gain of the strongest",
    ),
    _mean("answers", "Questions answered, by the mean learner.", label="number of answers"),
    _mean("minutes", "Time spent, by the mean learner.", label="time in minutes"),
    _mean(
        "wasted_practice",
        "Questions on a skill that was already truly mastered, for the mean learner.",
        better="lower",
    ),
    _share(
        "skills_left_early",
        "Share of skills that a learner has not truly mastered when the drill ends.",
        label="share of skills left unmastered",
        better="lower",
    ),
    _share("dropout", "Share who quit after a run of errors.", better="lower"),
    _mean("grade", "Mean final grade, from 0 to 10."),
    _mean("grade_bias", "Final grade less ten times the true expected share right.", ideal=0),
    _mean("grade_correlation", "Correlation of the final grade with that true share."),
    _mean(
        "pass_margin",
        "Share who pass among those who truly know enough, less that share among the rest.",
        label="fairness of passing",
        better="higher",
        bounds=(-1, 1),
    ),
    _share("exposure", "Share of learners who saw the most used item."),
    _share("coverage_of_bank", "Share of items that anyone saw.", label="share of items used"),
)
MEASURES = (
    *_MEANS,
    Measure(
        "guessers_pass",
        "Share of guessers whose final grade passes.",
        lambda rows: rows.ratio(rows.passing_guessers, rows.guessers),
        label="guessers' pass rate",
        better="lower",
        bounds=(0, 1),
    ),
    Measure(
        "easy_top_grade",
        f"Share of grades of {TOP_GRADE} or more that came with no item of the hardest quarter.",
        lambda rows: rows.ratio(rows.easy_top, rows.top),
        label="share of easy top grades",
        bounds=(0, 1),
    ),
    Measure(
        "ability_rmse",
        "Root mean squared error of the system's final estimate of ability.",
        lambda rows: rows.root_mean(rows.ability_mse),
        label="error in ability",
        better="lower",
    ),
)
_PARTS_OF_OTHERS = ("guessers", "passing_guessers", "top", "easy_top", "ability_mse")
COLUMNS = (*(each.name for each in _MEANS), *_PARTS_OF_OTHERS)
