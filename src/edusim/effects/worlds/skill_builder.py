"""Randomised experiments in a mastery assignment, as on ASSISTments."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import expit, ndtr, ndtri

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Settings
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.family import Family, Remnant

_OUTCOMES = ("completion", "speed")
_PRIORS = ("prior_correct", "prior_completion", "prior_speed", "prior_hints")
_LOADINGS = np.array([[0.66, 0.0], [0.35, 0.55], [0.5, 0.1], [-0.4, -0.2]])
"""The loadings of each prior on ability and on persistence."""
_ABILITY_AND_VIDEO = 0.3
"""The correlation of ability with being able to see video."""
_PERSISTENCE_ON_QUITTING = -1.2
"""What one SD of persistence adds to the log-odds of quitting."""
_BOOSTS = np.sinh(np.linspace(-1.2, 2.2, 120)) / 2
"""The boosts whose effects are worked out exactly. They lie closest near zero."""
_USUAL_REMNANT = 2000
_NODES = 21


class SkillBuilder(Family):
    """Students answer problems until three in a row are right, or stop at ten. Some quit.

    Problem t, from 0, is right with log-odds start + ability + (learning + boost)·t. The treatment
    is the boost, solved for so that completion rises by `effect`. After a wrong answer a student
    may quit, less often with more persistence. Only students who can see video are randomised.
    The outcome speed is 1 over the problems needed, and 0 without completion.

    The defaults give about 515 students, completion of 0.8, and a remnant's prediction that
    correlates 0.35 with it, as in 33 real experiments.
    """

    students: int = Field(
        572,
        ge=4,
        le=limits.STUDENTS,
        title="Students who start an experiment",
        description="This counts those who cannot see video too, though they take no part in the "
        "comparison.",
    )
    eligible: float = Field(
        0.9,
        gt=0,
        le=1,
        title="Share of students who can see video",
        description="Only these students are put into the two groups.",
    )
    share: float = Field(
        0.5,
        gt=0,
        lt=1,
        title="Chance of getting the treatment",
        description="Each student who can see video is treated with this chance.",
    )
    effect: float = Field(
        0.03,
        title="True effect on finishing",
        description="How much the treatment raises the share of students who complete the "
        "problems, on average. 0.03 is three percentage points.",
    )
    outcome: Literal["completion", "speed"] = Field(
        "completion",
        title="What is measured",
        description="The main outcome: whether a student finishes (completion), or how few "
        "problems that takes (speed).",
    )
    start: float = Field(
        0.83,
        ge=-5,
        le=5,
        title="How easy the first problem is",
        description="An average student's log-odds of a right first answer. 0 is an even chance, "
        "and 1 is 73%.",
    )
    learning: float = Field(
        0.1,
        ge=-1,
        le=1,
        title="How much each problem teaches",
        description="What each problem adds to the log-odds of a right answer. Near an even "
        "chance, 0.1 is 2.5 percentage points.",
    )
    quitting: float = Field(
        0.03,
        ge=0,
        lt=1,
        title="Chance to quit after a wrong answer",
        description="This is the median student's chance. More persistent students quit less "
        "often.",
    )
    streak: int = Field(
        3,
        ge=1,
        le=10,
        title="Right answers in a row needed to finish",
        description="A student who gets so many right in a row has mastered the skill.",
    )
    problems: int = Field(
        10,
        ge=2,
        le=50,
        title="Most problems that a student gets",
        description="A student who has not finished by then must stop.",
    )
    remnant: Remnant = Field(
        Remnant(students=_USUAL_REMNANT),
        title="Outside students",
        description="Untreated students from outside the experiments.",
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_the_remnant(cls, given: object) -> object:
        """Setting how the remnant differs must not make it empty."""
        if isinstance(given, dict) and isinstance(given.get("remnant"), dict):
            return given | {"remnant": {"students": _USUAL_REMNANT} | given["remnant"]}
        return given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        self.require_room(columns=20)
        if self.streak >= self.problems:
            raise InputError("streak must be less than problems.")
        low, high = _expected_effects(self)["completion"][[0, -1]]
        if not low < self.effect < high:
            raise InputError(
                f"effect: learning can change completion by {low:.2f} to {high:.2f} here."
            )
        return self

    def no_effect(self) -> Settings:
        return {"effect": 0.0, "effect_between": 0.0, "outlier": 0.0}

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        own, outside = rng.spawn(2)
        experiment = np.repeat(np.arange(self.experiments), self.each_size())
        effects = self.each_effect(own)
        traits = own.standard_normal((2, len(experiment)))  # ability, and persistence
        eligible = own.random(len(experiment)) < self.chance_of_video(traits[0])
        traits = traits[:, eligible]
        experiment = experiment[eligible]
        students = len(experiment)

        boosts = np.array([np.zeros(students), self._boost(effects)[experiment]])
        played = self._play(traits, boosts, own)
        treated = own.random(students) < self.share
        seen = {name: np.where(treated, both[1], both[0]) for name, both in played.items()}
        cohort = replace(
            self._cohort(traits, seen, own),
            treated=treated,
            probability=np.full(students, self.share),
            experiment=experiment if self.experiments > 1 else None,
            remnant=self._remnant(outside) if self.remnant.students else None,
        )
        further = {name: (both[0], both[1]) for name, both in played.items()}
        if_untreated, if_treated = further.pop(self.outcome)
        truth = Truth(
            untreated=if_untreated,
            treated=if_treated,
            chance=cohort.probability,
            traits={"ability": traits[0], "persistence": traits[1]},
            outcomes=further,
            population=self._mean_effects(),
        )
        return cohort, truth

    def _remnant(self, rng: Generator) -> Cohort:
        traits = rng.standard_normal((2, self.remnant.students))
        played = self._play(traits, np.zeros((1, self.remnant.students)), rng)
        outcomes = {name: rows[0] for name, rows in played.items()}
        return self.remnant.differing(self._cohort(traits, outcomes, rng), rng)

    def _cohort(self, traits: Floats, outcomes: dict[str, Floats], rng: Generator) -> Cohort:
        """Students with their outcomes and newly drawn priors, none of them yet treated."""
        students = traits.shape[1]
        noise_sd = np.sqrt(1 - (_LOADINGS**2).sum(axis=1, keepdims=True))
        prior = _LOADINGS @ traits + noise_sd * rng.standard_normal((len(_PRIORS), students))
        return Cohort(
            outcome=outcomes[self.outcome],
            treated=np.zeros(students, bool),
            prior=prior.T,
            prior_names=_PRIORS,
            outcome_name=self.outcome,
            outcomes={name: each for name, each in outcomes.items() if name != self.outcome},
        )

    def _play(self, traits: Floats, boosts: Floats, rng: Generator) -> dict[str, Floats]:
        """Completion and speed under each row of boosts, with the same luck in all."""
        ability, persistence = traits
        chance_to_quit = self.chance_to_quit(persistence)
        streak = np.zeros(boosts.shape)
        speed = np.zeros(boosts.shape)
        active = np.ones(boosts.shape, bool)
        for problem in range(self.problems):
            luck, mood = rng.random(traits.shape)
            right = luck < self.chance_right(ability, boosts, problem)
            streak = (streak + 1) * right
            done = active & (streak >= self.streak)
            speed += done / (problem + 1)
            active &= ~done & (right | (mood >= chance_to_quit))
        return {"completion": (speed > 0).astype(float), "speed": speed}

    def chance_right(self, ability: Floats, boost: Floats, problem: int) -> Floats:
        """The chance of a right answer to a `problem`, from 0, given `ability` and a `boost`."""
        return expit(self.start + ability + (self.learning + boost) * problem)

    def chance_to_quit(self, persistence: Floats) -> Floats:
        """The chance of quitting after a wrong answer, given `persistence`."""
        odds = self.quitting / (1 - self.quitting) * np.exp(_PERSISTENCE_ON_QUITTING * persistence)
        return odds / (1 + odds)

    def chance_of_video(self, ability: Floats) -> Floats:
        """The chance of being able to see video, given `ability`."""
        expected = ndtri(self.eligible) + _ABILITY_AND_VIDEO * ability
        return ndtr(expected / math.sqrt(1 - _ABILITY_AND_VIDEO**2))

    def _boost(self, effects: Floats) -> Floats:
        """The boost that gives each effect on completion. No effect gets exactly none."""
        boosts = np.interp(effects, _expected_effects(self)["completion"], _BOOSTS)
        return np.where(effects == 0, 0.0, boosts)

    def _mean_effects(self) -> dict[str | None, float]:
        """The effects over all such experiments. One past what learning can do is cut to that."""
        nodes, weights = _normal_nodes()
        boosts = self._boost(self.effect + self.effect_between * nodes)
        means: dict[str | None, float] = {}
        for name, curve in _expected_effects(self).items():
            effects = np.where(boosts == 0, 0.0, np.interp(boosts, _BOOSTS, curve))
            means[None if name == self.outcome else name] = float(weights @ effects)
        return means


@lru_cache(maxsize=1)
def _normal_nodes() -> tuple[Floats, Floats]:
    """The places and weights of Gauss–Hermite quadrature, for a mean over a standard normal."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    return nodes, weights / weights.sum()


@lru_cache(maxsize=256)
def _expected_effects(world: SkillBuilder) -> dict[str, Floats]:
    """What each of _BOOSTS adds to each outcome, exactly, by a Markov chain over streaks."""
    nodes, weights = _normal_nodes()
    boost = np.append(0, _BOOSTS)[:, None, None]
    ability = nodes[:, None]
    eligible = (weights * world.chance_of_video(nodes))[:, None] * weights
    # The share of students who are still at work, by streak × boost × ability × persistence.
    active = np.zeros((world.streak, len(boost), _NODES, _NODES))
    active[0] = eligible / eligible.sum()
    totals = np.zeros((len(_OUTCOMES), len(boost)))
    for problem in range(world.problems):
        right = active * world.chance_right(ability, boost, problem)
        done = right[-1].sum(axis=(1, 2))
        totals += np.outer([1, 1 / (problem + 1)], done)
        active[0] = (active - right).sum(axis=0) * (1 - world.chance_to_quit(nodes))
        active[1:] = right[:-1]
    return dict(zip(_OUTCOMES, totals[:, 1:] - totals[:, :1], strict=True))
