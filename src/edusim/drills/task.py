"""The drill task: policies meet the same learners, with the same luck."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from edusim.core.arrays import Columns
from edusim.core.components import Spec, World
from edusim.core.task import Evidence, Row, Run, Shown, Task, Trial
from edusim.drills.measures import COLUMNS, MEASURES
from edusim.drills.policies.policy import Policy
from edusim.drills.policies.simple import Uniform
from edusim.drills.session.loop import play
from edusim.drills.session.record import as_exhibit, as_log
from edusim.drills.session.scoring import columns_of
from edusim.drills.world import Drill, EnrolledClass

_MOST_EXHIBITED_LEARNERS = 2000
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
    later_columns = ("retention_per_minute", "wasted_practice", "skills_left_early", "pass_margin")
    measures = MEASURES
    headline = ("gain", "transfer", "answers")
    reference_kinds = ("oracle",)

    def score(self, draw: EnrolledClass, method: Policy, rng: Generator) -> list[Row]:
        """Drill the class under a policy, and score what it learned."""
        return [Row(columns_of(play(draw, method, rng)), "learners")]

    def sample(self, draw: EnrolledClass, reveal: bool) -> Columns:
        """The log of the class under uniform allocation."""
        rng = np.random.default_rng(draw.luck_seed)
        return as_log(play(draw, Uniform(), rng, traced=True), reveal)

    def exhibit(
        self, world: World, method: Policy, streams: tuple[Generator, Generator]
    ) -> dict[str, ArrayLike]:
        """One class's learning curve, and the items that it was served."""
        assert isinstance(world, Drill)
        world_rng, policy_rng = streams
        learners = min(world.learners, _MOST_EXHIBITED_LEARNERS)
        enrolled = world.model_copy(update={"learners": learners}).draw(world_rng)
        session = play(enrolled, method, policy_rng, traced=True)
        return as_exhibit(session, policy_rng) if session.trace else {}

    def estimand_in_words(self, estimand: str) -> str:
        """A drill has one estimand."""
        return "what the learners of a class truly knew and did, by the end of the drill"

    def findings(self, evidence: Evidence) -> list[str]:
        """Which policy did best, under which model."""
        from edusim.drills.report.sections import findings

        return findings(evidence)

    def glance(self, run: Run) -> list[str]:
        """Each policy's worst regret, where the cells are rival worlds."""
        from edusim.drills.report.sections import glance

        return glance(run)

    def first_figure(self, run: Run, cells: list[int]) -> Shown:
        """Regret by policy and world, where the cells are rival worlds."""
        from edusim.drills.report.sections import regret_picture

        return regret_picture(run)

    def sections(self, run: Run) -> list[Shown]:
        """The table of regrets, and pictures of one class."""
        from edusim.drills.report.sections import sections

        return sections(run)

    def robustness(self, run: Run, measure: str) -> Shown:
        """Each policy's regret in each cell, and where the ranking flips."""
        from edusim.drills.report.robustness import robustness

        return robustness(run, measure)

    @classmethod
    def trial(cls, role: str, thing: Spec) -> Trial | None:
        """A small drill in which to try a policy, a grading scheme or a model of learning."""
        trials = {
            "policy": Trial(_SMALL_DRILL, thing),
            "grading": Trial(_SMALL_DRILL, {"kind": "tutor-web", "grading": thing}),
            "learning": Trial(_SMALL_DRILL | {"learning": thing}),
        }
        return trials.get(role)
