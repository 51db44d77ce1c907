"""Randomised experiments in a mastery assignment, as on ASSISTments."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import expit, ndtr, ndtri

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.family import Family, Remnant

_OUTCOMES = ("completion", "speed")
_PRIORS = ("prior_correct", "prior_completion", "prior_speed", "prior_hints")
_LOADINGS = np.array([[0.66, 0.0], [0.35, 0.55], [0.5, 0.1], [-0.4, -0.2]])
"""Of each prior on ability and persistence."""
_ABILITY_AND_VIDEO = 0.3
_BOOSTS = np.sinh(np.linspace(-1.2, 2.2, 120)) / 2


class SkillBuilder(Family):
    """Students answer problems until three in a row are right, or stop at ten. Some quit.

    Problem t, from 0, is right with log-odds start + ability + (learning + boost)·t. The treatment
    is the boost, solved for so that completion rises by `effect`. After a wrong answer a student
    may quit, less often with more persistence. Only students who can see video are randomised.
    The outcome speed is 1 over the problems needed, and 0 without completion.

    The defaults give about 515 students, completion of 0.8, and a remnant's prediction that
    correlates 0.35 with it, as in 33 real experiments.
    """

    students: int = Field(572, ge=4, le=limits.STUDENTS, description="Who start an experiment.")
    eligible: float = Field(0.9, gt=0, le=1, description="Share who can see video.")
    share: float = Field(0.5, gt=0, lt=1, description="Probability of treatment.")
    effect: float = Field(0.03, description="Mean rise in the share who complete.")
    outcome: Literal["completion", "speed"] = Field("completion", description="The main outcome.")
    start: float = Field(
        0.83, ge=-5, le=5, description="Log-odds of a right first answer, at ability 0."
    )
    learning: float = Field(0.1, ge=-1, le=1, description="Log-odds gained with each problem.")
    quitting: float = Field(0.03, ge=0, lt=1, description="Median chance to quit after an error.")
    streak: int = Field(3, ge=1, le=10, description="Right answers in a row for mastery.")
    problems: int = Field(10, ge=2, le=50, description="Most problems.")
    remnant: Remnant = Field(
        Remnant(students=2000), description="Students outside the experiments."
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_the_remnant(cls, given: Any) -> Any:
        """Setting how the remnant differs must not make it empty."""
        if isinstance(given, dict) and isinstance(table := given.get("remnant"), dict):
            return given | {"remnant": {"students": 2000} | table}
        return given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        self.require_room(columns=20)
        if self.streak >= self.problems:
            raise InputError("streak must be less than problems.")
        low, high = _expected_effects(self)[0, [0, -1]]
        if not low < self.effect < high:
            raise InputError(
                f"effect: learning can change completion by {low:.2f} to {high:.2f} here."
            )
        return self

    def no_effect(self) -> dict[str, Any]:
        return {"effect": 0.0, "effect_between": 0.0, "outlier": 0.0}

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        own, outside = rng.spawn(2)
        experiment = np.repeat(np.arange(self.experiments), self.each_size())
        effects = self.each_effect(own)
        traits = own.standard_normal((2, len(experiment)))
        eligible = own.random(len(experiment)) < self.chance_of_video(traits[0])
        traits, experiment = traits[:, eligible], experiment[eligible]

        boosts = np.array([np.zeros(len(experiment)), self._boost(effects)[experiment]])
        potential = dict(zip(_OUTCOMES, self._play(traits, boosts, own), strict=True))
        treated = own.random(len(experiment)) < self.share
        seen = {name: np.where(treated, both[1], both[0]) for name, both in potential.items()}
        cohort = replace(
            self._cohort(traits, seen, own),
            treated=treated,
            probability=np.full(len(treated), self.share),
            experiment=experiment if self.experiments > 1 else None,
            remnant=self._remnant(outside) if self.remnant.students else None,
        )
        further = {name: (both[0], both[1]) for name, both in potential.items()}
        named = dict(zip(("ability", "persistence"), traits, strict=True))
        main, means = further.pop(self.outcome), self._mean_effects()
        population = {None if name == self.outcome else name: each for name, each in means.items()}
        return cohort, Truth(*main, cohort.probability, named, further, population=population)

    def _remnant(self, rng: Generator) -> Cohort:
        traits = rng.standard_normal((2, self.remnant.students))
        played = self._play(traits, np.zeros((1, self.remnant.students)), rng)[:, 0]
        cohort = self._cohort(traits, dict(zip(_OUTCOMES, played, strict=True)), rng)
        return self.remnant.differing(cohort, rng)

    def _cohort(self, traits: Floats, outcomes: dict[str, Floats], rng: Generator) -> Cohort:
        unexplained = np.sqrt(1 - (_LOADINGS**2).sum(axis=1, keepdims=True))
        prior = _LOADINGS @ traits + unexplained * rng.standard_normal(
            (len(_PRIORS), traits.shape[1])
        )
        main = outcomes.pop(self.outcome)
        return Cohort(main, main < 0, prior.T, _PRIORS, self.outcome, outcomes=outcomes)

    def _play(self, traits: Floats, boosts: Floats, rng: Generator) -> Floats:
        """Completion and speed under each row of boosts, with the same luck in all."""
        run, speed = np.zeros((2, *boosts.shape))
        active, quits = np.ones(boosts.shape, bool), self.chance_to_quit(traits[1])
        for problem in range(self.problems):
            luck, mood = rng.random(traits.shape)
            right = luck < self.chance_right(traits[0], boosts, problem)
            run = (run + 1) * right
            done = active & (run >= self.streak)
            speed += done / (problem + 1)
            active &= ~done & (right | (mood >= quits))
        return np.array([speed > 0, speed])

    def chance_right(self, ability: Floats, boost: Floats, problem: int) -> Floats:
        return expit(self.start + ability + (self.learning + boost) * problem)

    def chance_to_quit(self, persistence: Floats) -> Floats:
        odds = self.quitting / (1 - self.quitting) * np.exp(-1.2 * persistence)
        return odds / (1 + odds)

    def chance_of_video(self, ability: Floats) -> Floats:
        pull = ndtri(self.eligible) + _ABILITY_AND_VIDEO * ability
        return ndtr(pull / math.sqrt(1 - _ABILITY_AND_VIDEO**2))

    def _boost(self, effects: Floats) -> Floats:
        return np.interp(effects, _expected_effects(self)[0], _BOOSTS) * (effects != 0)

    def _mean_effects(self) -> dict[str, float]:
        """Over all such experiments. An effect past what learning can do is cut to that."""
        nodes, weights = _normal_nodes()
        boosts = self._boost(self.effect + self.effect_between * nodes)
        curves = zip(_OUTCOMES, _expected_effects(self), strict=True)
        return {
            name: float(weights @ (np.interp(boosts, _BOOSTS, curve) * (boosts != 0)))
            for name, curve in curves
        }


@lru_cache(maxsize=1)
def _normal_nodes() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    return nodes, weights / weights.sum()


@lru_cache(maxsize=256)
def _expected_effects(world: SkillBuilder) -> Floats:
    """What each of _BOOSTS adds to completion and speed, exactly, by a chain over streaks."""
    nodes, weights = _normal_nodes()
    boost, ability = np.append(0, _BOOSTS)[:, None, None], nodes[:, None]
    students = (weights * world.chance_of_video(nodes))[:, None] * weights
    at_run = np.zeros((world.streak, len(boost), len(nodes), len(nodes)))
    at_run[0], totals = students / students.sum(), np.zeros((2, len(boost)))
    for problem in range(world.problems):
        right = at_run * world.chance_right(ability, boost, problem)
        totals += np.outer([1, 1 / (problem + 1)], right[-1].sum(axis=(1, 2)))
        at_run[0] = (at_run - right).sum(axis=0) * (1 - world.chance_to_quit(nodes))
        at_run[1:] = right[:-1]
    return totals[:, 1:] - totals[:, :1]
