"""A class that drills, for policies to be compared on; and a trial of two policies."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core import limits
from edusim.core.components import World
from edusim.core.specs import named
from edusim.drills.policies.policy import AnyPolicy
from edusim.drills.session import Session
from edusim.drills.setting import Class, Setting
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth


class Drill(Setting, World):
    """Learners answer items that a policy chooses, and may learn from them.

    An answer is right with the chance c + (1 − c)/(1 + exp(−a·(θ − b))). θ is the learner's
    ability, plus the skill gained so far, plus their memory of that very item.
    """

    task = "drill"

    def draw(self, rng: Generator) -> Class:
        return self.enrol(rng)


class DrillTrial(Setting, World):
    """One class, randomised to two policies, with a pretest and a post-test on reserved items.

    Scores are shares right. Both potential outcomes come from drilling the whole class under each
    policy, with the same luck.
    """

    learners: int = Field(100, ge=4, le=limits.STUDENTS, description="Learners, half in each arm.")
    treatment: AnyPolicy = named("tutor-web", "The treated arm's policy.")
    control: AnyPolicy = named("uniform", "The control arm's policy.")

    def no_effect(self) -> dict[str, Any]:
        return {"treatment": self.control}

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        group, material = self.enrol(rng), self.material
        test, skill = material.items[material.reserved], material.skill[material.reserved]
        seed, luck = int(rng.integers(2**63)), rng.random((2, self.learners, self.reserved))
        pretest = (luck[0] < test.chance(group.ability[:, None])).mean(axis=1, keepdims=True)
        scores = []
        for policy in (self.control, self.treatment):
            learned = Session(group, policy, np.random.default_rng(seed)).learned[:, skill]
            scores.append((luck[1] < test.chance(group.ability[:, None] + learned)).mean(axis=1))
        treated = rng.permutation(self.learners) < self.learners // 2
        cohort = Cohort(
            np.where(treated, scores[1], scores[0]), treated, pretest, ("pretest",), "posttest"
        )
        return cohort, Truth(
            scores[0], scores[1], np.full(self.learners, 0.5), {"ability": group.ability}
        )
