"""The drill task: policies meet the same learners, with the same luck."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.components import Spec
from edusim.core.task import Row, Task, Trial
from edusim.drills.measures import COLUMNS, MEASURES
from edusim.drills.policies.simple import Uniform
from edusim.drills.session import Session
from edusim.drills.setting import Class

if TYPE_CHECKING:
    from edusim.drills.regret import Robustness
    from edusim.reports.page import Section
    from edusim.study.record import RunRecord

_TOP_GRADE = 9
_SMALL_DRILL = {
    "kind": "drill",
    "learners": 40,
    "items": 24,
    "lectures": 2,
    "stop": {"right": 8, "after": 15},
}


class DrillTask(Task):
    """Every policy meets the same learners, with the same luck."""

    method_role = "policy"
    columns = COLUMNS
    measures = MEASURES
    headline = ("gain", "transfer", "answers")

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
        return [Row(dict(zip(COLUMNS, values, strict=True)), "learners")]

    def glance(self, run: "RunRecord") -> list[str]:
        from edusim.drills.report import glance

        return glance(run)

    def sections(self, run: "RunRecord") -> list["Section"]:
        from edusim.drills.report import sections

        return sections(run)

    def robustness(self, run: "RunRecord", measure: str) -> "Robustness":
        from edusim.drills.regret import robustness

        return robustness(run, measure)

    @classmethod
    def trial(cls, role: str, thing: Spec) -> Trial | None:
        trials = {
            "policy": Trial(_SMALL_DRILL, thing),
            "grading": Trial(_SMALL_DRILL, {"kind": "tutor-web", "grading": thing}),
            "learning": Trial(_SMALL_DRILL | {"learning": thing}),
        }
        return trials.get(role)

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
