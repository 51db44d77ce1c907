"""The Added Value paper's two courses, in which everyone takes part in activities, to a degree.

The truth is each student's added value: the exam as it was, less the exam with no activity. Every
estimate is scored against the same contrast of those true values.
"""

import math
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import ndtr

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Parameters, World
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.designs import highest, preference_groups
from edusim.effects.truth import Truth


class Leaning(Parameters):
    """What draws a student to an activity."""

    on: Literal["random", "prior", "ability", "motivation"] = Field(
        "prior", description="The driver: prior is the mean prior grade."
    )
    strength: float = Field(0.4, ge=-1, le=1, description="Correlation of leaning and driver.")

    def of(self, traits: dict[str, Floats], prior: Floats, noise: Floats) -> Floats:
        if self.on == "random":
            return noise
        mean = prior.mean(axis=1)
        driver = (mean - mean.mean()) / (mean.std() or 1) if self.on == "prior" else traits[self.on]
        return self.strength * driver + math.sqrt(1 - self.strength**2) * noise


class _Activities(World):
    selection: Leaning = Field(Leaning(), description="What draws students to the activities.")
    other_effect: float = Field(0.0, description="Like effect, for the other activities.")

    def no_effect(self) -> dict[str, Any]:
        return {"effect": 0.0, "other_effect": 0.0}

    def _students(self, rng: Generator, count: int) -> tuple[dict[str, Floats], Floats]:
        """Their traits, and the exam with no activity, as in the course world."""
        ability, motivation, luck = rng.standard_normal((3, count))
        untreated = 0.78 * ability + 0.3 * motivation + math.sqrt(1 - 0.78**2 - 0.3**2) * luck
        return {"ability": ability, "motivation": motivation}, untreated


class TwoActivities(_Activities):
    """Students split their effort between clickers and homework, as in the paper's first design.

    Both are scored from 0 to 100, and a student who would score under 8 does not bother. The
    groups are the top and bottom tenth by preference. The paper's classes had 205 and 151.
    """

    students: int = Field(205, ge=20, le=limits.STUDENTS, description="Students enrolled.")
    effect: float = Field(0.5, description="What 100 clicker points add, in SDs of the exam.")
    grades: int = Field(5, ge=1, le=50, description="Number of prior grades.")
    reliability: float = Field(0.6, ge=0, le=1, description="Share of a grade that is ability.")

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        traits, untreated = self._students(rng, self.students)
        whim, zeal = rng.standard_normal((2, self.students))
        noise = math.sqrt(1 - self.reliability) * rng.standard_normal((self.grades, self.students))
        prior = (math.sqrt(self.reliability) * traits["ability"] + noise).T
        share, effort = ndtr(self.selection.of(traits, prior, whim)), 50 + 50 * ndtr(zeal)
        scores = np.round([effort * share, effort * (1 - share)])
        clickers, homework = np.where(scores < 8, 0.0, scores)
        exam = untreated + (self.effect * clickers + self.other_effect * homework) / 100
        top, bottom = preference_groups(clickers, homework, 0.1)
        activities = {"clickers": clickers, "homework": homework}
        cohort = Cohort(
            exam, top, prior, outcome_name="exam", compared=top | bottom, activities=activities
        )
        return cohort, Truth(untreated, exam, traits=traits, dosed=True)


class TeamActivities(_Activities):
    """A team-based class with three activities, as in the paper's second design.

    The priors are a logic test (0, ½ or 1) and 11 pass/fail items. The activities are the times as
    team leader, a peer score and a readiness score; the first two tie often. The treated group is
    the top tenth of leaders.
    """

    students: int = Field(68, ge=20, le=limits.STUDENTS, description="Students enrolled.")
    effect: float = Field(0.25, description="What one SD more of leading adds, in SDs of the exam.")

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        traits, untreated = self._students(rng, self.students)
        skill = 0.6 * traits["ability"] + 0.8 * rng.standard_normal((12, self.students))
        passed = skill[1:] > np.linspace(-1.0, 0.6, 11)[:, None]
        prior = np.vstack([np.digitize(skill[0], [-1.0, 0.5]) / 2, passed]).T
        lead, peer, ready = self.selection.of(
            traits, prior, rng.standard_normal((3, self.students))
        )
        activities = {
            "leader": np.clip(np.round(3.5 + 1.6 * lead), 0, None),
            "peer": np.round(4 * peer) / 2,
            "readiness": np.round(75 + 10 * ready, 1),
        }
        others = activities["peer"] / 2 + (activities["readiness"] - 75) / 10
        exam = untreated + self.effect * activities["leader"] / 1.6 + self.other_effect * others
        names = ("logic", *(f"item_{k}" for k in range(1, 12)))
        top = highest(0.1, activities["leader"])
        cohort = Cohort(exam, top, prior, names, "exam", activities=activities)
        return cohort, Truth(untreated, exam, traits=traits, dosed=True)
