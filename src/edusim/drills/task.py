"""The drill task: policies meet the same learners, with the same luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Floats
from edusim.core.mcse import Measured, Replicates, mean, ratio, root_mean
from edusim.core.task import Row, Task
from edusim.drills.policies.simple import Uniform
from edusim.drills.session import Session
from edusim.drills.setting import Class

_TOP_GRADE = 9
MEANINGS = {
    "gain": "Rise in the expected share right on the whole bank, memory of items included.",
    "transfer": "Rise in the expected share right on reserved items, which no policy can serve.",
    "retention": "The gain that is left after a delay. Without forgetting, it is the gain.",
    "gain_per_question": "Mean gain over mean answers.",
    "gain_per_minute": "Mean gain over mean minutes.",
    "weakest_gain": "Gain of the quarter who started weakest.",
    "weakest_skill": "Skill gained by the weakest quarter, in log-odds, to compare across banks.",
    "strongest_skill": "Skill gained by the quarter who started strongest, in log-odds.",
    "answers": "Questions answered, by the mean learner.",
    "minutes": "Time spent, by the mean learner.",
    "dropout": "Share who quit after a run of errors.",
    "grade": "Mean final grade, from 0 to 10.",
    "grade_bias": "Final grade less ten times the true expected share right.",
    "grade_correlation": "Correlation of the final grade with that true share.",
    "exposure": "Share of learners who saw the most used item.",
    "coverage_of_bank": "Share of items that anyone saw.",
    "guessers_pass": "Share of guessers whose final grade passes.",
    "easy_top_grade": "Share of grades of 9 or more that came with no item of the hardest quarter.",
    "ability_rmse": "Root mean squared error of the system's final estimate of ability.",
}
_MEANS = tuple(MEANINGS)[:-3]


@dataclass(frozen=True)
class DrillTask(Task):
    role: ClassVar = "policy"
    columns: ClassVar = (*_MEANS, "guessers", "passing_guessers", "top", "easy_top", "ability_mse")
    headline: ClassVar = ("gain", "transfer", "answers")
    paired: ClassVar = tuple(MEANINGS)
    meanings: ClassVar = MEANINGS

    def draw(self, world: Any, rng: Generator) -> Class:
        return world.draw(rng)

    def score(self, draw: Class, method: Any, rng: Generator) -> list[Row]:
        session, setting = Session(draw, method, rng), draw.setting
        material, after = setting.material, session.scores()
        (gain, transfer), grade = after - draw.before, session.grades.mean(axis=0)
        answers, minutes = session.answers.mean(), session.seconds.mean() / 60
        served = np.count_nonzero(session.seen, axis=0)
        hardest = material.items.b >= np.quantile(material.items.b, 0.75)
        top = grade >= _TOP_GRADE
        ability = draw.ability + session.learned[:, -setting.learning.skills :].mean(axis=1)
        skill, (low, high) = session.learned.mean(axis=1), np.quantile(draw.ability, [0.25, 0.75])
        weakest, strongest, retained = draw.ability <= low, draw.ability >= high, after[0]
        if setting.forgetting:
            session.forget(setting.forgetting.delay_days)
            retained = session.scores()[0]
        values = (
            gain.mean(),
            transfer.mean(),
            (retained - draw.before[0]).mean(),
            gain.mean() / answers,
            gain.mean() / minutes,
            gain[weakest].mean(),
            skill[weakest].mean(),
            skill[strongest].mean(),
            answers,
            minutes,
            session.quit.mean(),
            grade.mean(),
            (grade - 10 * after[0]).mean(),
            np.corrcoef(grade, after[0])[0, 1] if np.ptp(grade) and np.ptp(after[0]) else 0.0,
            served.max() / len(grade),
            np.mean(served > 0),
            draw.guessing.sum(),
            (draw.guessing & (grade >= setting.pass_grade)).sum(),
            top.sum(),
            (top & ~session.seen[:, hardest].any(axis=1)).sum(),
            np.mean((session.system.ability - ability) ** 2),
        )
        if not np.isfinite(values).all():
            raise ValueError("the model of learning gave a gain that is not finite")
        return [Row("learners", "", tuple(map(float, values)))]

    def measures(self, rows: Mapping[str, Floats], by: Replicates) -> dict[str, Measured]:
        return {name: mean(rows[name]) for name in _MEANS} | {
            "guessers_pass": ratio(rows["passing_guessers"], rows["guessers"]),
            "easy_top_grade": ratio(rows["easy_top"], rows["top"]),
            "ability_rmse": root_mean(rows["ability_mse"]),
        }

    def sample(self, draw: Class, reveal: bool) -> dict[str, NDArray[Any]]:
        """The log of the class under uniform allocation."""
        steps, material = (
            _trace(draw, Uniform(), np.random.default_rng(draw.seed)),
            draw.setting.material,
        )
        learner, order = np.nonzero(steps["active"])
        log = {name: values[learner, order] for name, values in steps.items()}
        shown = {
            "learner": learner,
            "item": log["item"],
            "skill": material.skill[log["item"]],
            "order": order,
        }
        shown |= {name: log[name] for name in ("correct", "seconds")}
        truth = {
            "true_ability": log["ability"],
            "true_difficulty": material.items.b[log["item"]],
            "true_chance": log["chance"],
        }
        return shown | truth if reveal else shown

    def exhibit(
        self, world: Any, method: Any, streams: tuple[Generator, Generator]
    ) -> dict[str, Any]:
        """One class's learning curve, and the items that it was served."""
        group = world.model_copy(update={"learners": min(world.learners, 2000)}).draw(streams[0])
        steps, difficulty = _trace(group, method, streams[1]), world.material.items.b
        active = steps["active"]
        counts = active.sum(axis=0)
        shown = np.flatnonzero(counts >= min(20, counts[0]))[:: 1 + len(counts) // 100]
        right = (steps["correct"].sum(axis=0) / counts)[shown]
        learned = (steps["ability"] - group.ability[:, None]) * active
        rank = (difficulty.argsort().argsort() + 0.5)[steps["item"][active]] / len(difficulty)
        served = np.histogram2d(
            steps["grade"][active], rank, ([0, 2.5, 5, 7.5, 11], np.linspace(0, 1, 11))
        )[0]
        some = streams[1].integers(active.sum(), size=200)
        return {
            "question": shown + 1,
            "right": right,
            "right_se": np.sqrt(right * (1 - right) / counts[shown]),
            "learned": (learned.sum(axis=0) / counts)[shown],
            "served": served,
            "ability": steps["ability"][active][some],
            "difficulty": difficulty[steps["item"][active][some]],
        }


def _trace(group: Class, policy: Any, rng: Generator) -> dict[str, NDArray[Any]]:
    """Learners × questions, of everything that the session traced."""
    trace = Session(group, policy, rng, traced=True).trace or []
    return {name: np.column_stack([step[name] for step in trace]) for name in trace[0]}
