"""A randomised trial of two policies, for estimators to be compared on."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Settings
from edusim.core.specs import named
from edusim.drills.policies.policy import AnyPolicy, Policy
from edusim.drills.session.loop import play
from edusim.drills.world import Drill
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth


class DrillTrial(Drill):
    """One class, randomised to two policies, with a pretest and a post-test on reserved items.

    Scores are shares right. Both potential outcomes come from drilling the whole class under each
    policy, with the same luck.
    """

    task = "effect"

    learners: int = Field(
        100,
        ge=4,
        le=limits.STUDENTS,
        title="Learners in the trial",
        description="Half of them are in each group.",
    )
    treatment: Annotated[AnyPolicy, Field(title="Policy of the treated group")] = named(
        "tutor-web", "How the treated group's questions are chosen."
    )
    control: Annotated[AnyPolicy, Field(title="Policy of the control group")] = named(
        "uniform", "How the control group's questions are chosen."
    )

    def no_effect(self) -> Settings:
        """Both arms get the control's policy."""
        return {"treatment": self.control}

    # What a world draws goes by its task, and this one's is not the drill's.
    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:  # type: ignore[override]
        """The test scores of one class, and both potential outcomes."""
        enrolled = super().draw(rng)
        policy_seed = int(rng.integers(2**63))
        pretest_luck, posttest_luck = rng.random((2, self.learners, self.reserved))
        treated = rng.permutation(self.learners) < self.learners // 2
        ability = enrolled.ability[:, None]
        tested_skills = self.material.skill[self.material.reserved]

        def posttest_under(policy: Policy) -> Floats:
            session = play(enrolled, policy, np.random.default_rng(policy_seed))
            gained = session.skill_gained()[:, tested_skills]
            return self._share_right(ability + gained, posttest_luck)

        truth = Truth(
            untreated=posttest_under(self.control),
            treated=posttest_under(self.treatment),
            chance=np.full(self.learners, 0.5),
            traits={"ability": enrolled.ability},
        )
        cohort = Cohort(
            outcome=np.where(treated, truth.treated, truth.untreated),
            treated=treated,
            prior=self._share_right(ability, pretest_luck)[:, None],
            prior_names=("pretest",),
            outcome_name="posttest",
        )
        return cohort, truth

    def _share_right(self, ability: Floats, luck: Floats) -> Floats:
        return (luck < self.material.items.chance(ability, self.material.reserved)).mean(axis=1)
