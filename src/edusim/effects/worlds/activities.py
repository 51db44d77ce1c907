"""The Added Value paper's two courses, in which everyone takes part in activities, to a degree.

The truth is each student's added value: the exam as it was, less the exam with no activity. Every
estimate is scored against the same contrast of those true values.
"""

import math
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import ndtr

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Parameters, Settings, World
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.designs import highest, preference_groups
from edusim.effects.truth import Truth
from edusim.effects.worlds.course import ON_ABILITY, ON_MOTIVATION
from edusim.effects.worlds.selection import correlated

_GROUP_FRACTION = 0.1
_LEAST_SCORE = 8
"""A student who would score less on an activity does not bother with it."""

_ITEM_DIFFICULTIES = np.linspace(-1.0, 0.6, 11)
_LOGIC_CUTS = (-1.0, 0.5)
_LEADER_MEAN = 3.5
_LEADER_SD = 1.6
_PEER_SD = 2
_READINESS_MEAN = 75
_READINESS_SD = 10


class Leaning(Parameters):
    """What draws a student to an activity."""

    on: Literal["random", "prior", "ability", "motivation"] = Field(
        "prior",
        title="What draws students to an activity",
        description="Nothing (random), their mean earlier grade (prior), their ability or their "
        "motivation.",
    )
    strength: float = Field(
        0.4,
        ge=-1,
        le=1,
        title="How strongly students are drawn, as a correlation",
        description="The correlation between a student's leaning to an activity and whatever "
        "draws them to it. At 0, chance alone decides.",
    )

    def of(self, traits: dict[str, Floats], prior: Floats, noise: Floats) -> Floats:
        """Each student's leaning, from their `traits` or `prior` grades, and from `noise`."""
        if self.on == "random":
            return noise
        if self.on == "prior":
            mean = prior.mean(axis=1)
            driver = (mean - mean.mean()) / (mean.std() or 1)
        else:
            driver = traits[self.on]
        return correlated(driver, noise, self.strength)


class _Activities(World):
    """What the two courses share."""

    selection: Leaning = Field(
        Leaning(),
        title="Choice of activities",
        description="What draws students to the activities.",
    )
    other_effect: float = Field(
        0.0,
        title="True effect of the other activities",
        description="What 100 homework points add, or in a team class one standard deviation (SD) "
        "more of the peer or readiness score. It is in SDs of the exam.",
    )

    def no_effect(self) -> Settings:
        return {"effect": 0.0, "other_effect": 0.0}

    def score_unit(self) -> str:
        return "SD"

    def _students(self, rng: Generator, count: int) -> tuple[dict[str, Floats], Floats]:
        """Their traits, and the exam with no activity, as in the course world."""
        ability, motivation, luck = rng.standard_normal((3, count))
        noise_sd = math.sqrt(1 - ON_ABILITY**2 - ON_MOTIVATION**2)
        untreated = ON_ABILITY * ability + ON_MOTIVATION * motivation + noise_sd * luck
        return {"ability": ability, "motivation": motivation}, untreated


class TwoActivities(_Activities):
    """Students split their effort between clickers and homework, as in the paper's first design.

    Both are scored from 0 to 100, and a student who would score under 8 does not bother. The
    groups are the top and bottom tenth by preference. The paper's classes had 205 and 151.
    """

    students: int = Field(
        205,
        ge=20,
        le=limits.STUDENTS,
        title="Students in the class",
        description="How many students are enrolled.",
    )
    effect: float = Field(
        0.5,
        title="True effect of clickers",
        description="What 100 clicker points add, in standard deviations (SDs) of the exam.",
    )
    grades: int = Field(
        5,
        ge=1,
        le=50,
        title="Earlier grades for each student",
        description="How many grades from before the course are on record.",
    )
    reliability: float = Field(
        0.6,
        ge=0,
        le=1,
        title="How well an earlier grade measures ability",
        description="Its reliability: the share of the grade's variance that comes from ability. "
        "The rest is luck.",
    )

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        traits, untreated = self._students(rng, self.students)
        whim, zeal = rng.standard_normal((2, self.students))
        noise = math.sqrt(1 - self.reliability) * rng.standard_normal((self.grades, self.students))
        prior = (math.sqrt(self.reliability) * traits["ability"] + noise).T
        share = ndtr(self.selection.of(traits, prior, whim))  # of the effort, spent on clickers
        effort = 50 + 50 * ndtr(zeal)
        scores = np.round([effort * share, effort * (1 - share)])
        clickers, homework = np.where(scores < _LEAST_SCORE, 0.0, scores)
        exam = untreated + (self.effect * clickers + self.other_effect * homework) / 100
        top, bottom = preference_groups(clickers, homework, _GROUP_FRACTION)
        cohort = Cohort(
            outcome=exam,
            treated=top,
            prior=prior,
            outcome_name="exam",
            compared=top | bottom,
            activities={"clickers": clickers, "homework": homework},
        )
        return cohort, Truth(untreated=untreated, treated=exam, traits=traits, dosed=True)


class TeamActivities(_Activities):
    """A team-based class with three activities, as in the paper's second design.

    The priors are a logic test (0, ½ or 1) and 11 pass/fail items. The activities are the times as
    team leader, a peer score and a readiness score; the first two tie often. The treated group is
    the top tenth of leaders.
    """

    students: int = Field(
        68,
        ge=20,
        le=limits.STUDENTS,
        title="Students in the class",
        description="How many students are enrolled.",
    )
    effect: float = Field(
        0.25,
        title="True effect of leading a team",
        description="What one standard deviation (SD) more of leading adds, in SDs of the exam.",
    )

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        traits, untreated = self._students(rng, self.students)
        prior = self._prior_tests(traits["ability"], rng)
        whims = rng.standard_normal((3, self.students))
        to_lead, to_help, to_prepare = self.selection.of(traits, prior, whims)
        leader = np.clip(np.round(_LEADER_MEAN + _LEADER_SD * to_lead), 0, None)
        peer = np.round(2 * _PEER_SD * to_help) / 2  # in half points
        readiness = np.round(_READINESS_MEAN + _READINESS_SD * to_prepare, 1)
        others = peer / _PEER_SD + (readiness - _READINESS_MEAN) / _READINESS_SD
        exam = untreated + self.effect * leader / _LEADER_SD + self.other_effect * others
        cohort = Cohort(
            outcome=exam,
            treated=highest(_GROUP_FRACTION, leader),
            prior=prior,
            prior_names=("logic", *(f"item_{k + 1}" for k in range(len(_ITEM_DIFFICULTIES)))),
            outcome_name="exam",
            activities={"leader": leader, "peer": peer, "readiness": readiness},
        )
        return cohort, Truth(untreated=untreated, treated=exam, traits=traits, dosed=True)

    def _prior_tests(self, ability: Floats, rng: Generator) -> Floats:
        """A column for the logic test, and one for each item."""
        luck = rng.standard_normal((1 + len(_ITEM_DIFFICULTIES), self.students))
        skill = correlated(ability, luck, 0.6)
        logic = np.digitize(skill[0], _LOGIC_CUTS) / 2
        passed = skill[1:] > _ITEM_DIFFICULTIES[:, None]
        return np.vstack([logic, passed]).T
