"""The trial of forecast messages, and the same trial as two bare rates."""

import math
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.components import World
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.forecasts.classifiers import CUTS, MESSAGES
from edusim.forecasts.worlds.assessments import NAMES, Students, known_by, points
from edusim.forecasts.worlds.semester import Year
from edusim.predictors.predictor import AnyPredictor

_MESSAGE_WEEKS = (6, 9, 12)


def _halves(count: int, rng: Generator) -> Flags:
    return rng.permutation(count) < count // 2


class ForecastTrial(World, Year):
    """Half of a class gets forecasts after weeks 6, 9 and 12.

    The rest get "Unable to make a prediction". Each week's forecaster is fitted to past students,
    on what was known by then. Only readers are affected, and a message changes every later score,
    so also the next forecast. The outcome is passing, with a score above 64. The score is a further
    outcome. The priors precede the first message, and `received` marks the treated readers.
    """

    students: int = Field(65, ge=4, le=limits.STUDENTS, description="Students in the trial.")
    past: int = Field(537, ge=20, le=limits.STUDENTS, description="Students behind the forecaster.")
    forecaster: AnyPredictor = named("two-stage", "Predicts the final score.")
    uptake: float = Field(0.58, gt=0, le=1, description="Share who read messages, in either arm.")
    uptake_motivation: float = Field(
        0.6, ge=-1, le=1, description="Correlation of reading and motivation."
    )
    effect: float = Field(0.25, description="What each warning adds to later scores, in SDs.")
    good_news: float = Field(0.0, description='What each "Good" adds; below 0 for complacency.')
    control_message: float = Field(0.0, description="What each control message adds.")

    def no_effect(self) -> dict[str, Any]:
        return {"effect": 0.0, "good_news": 0.0, "control_message": 0.0}

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        past, now = (Students.draw(count, self.noise, rng) for count in (self.past, self.students))
        ability, _, motivation = now.traits
        link, whim = self.uptake_motivation, rng.standard_normal(self.students)
        reads = link * motivation + math.sqrt(1 - link**2) * whim > -ndtri(self.uptake)
        treated, history, told = (
            _halves(self.students, rng),
            points(past.standard),
            now.standard.copy(),
        )
        responses = np.array([self.effect, self.effect, 0, self.good_news])  # to each of MESSAGES
        traits: dict[str, Any] = {"ability": ability, "motivation": motivation}
        for week in _MESSAGE_WEEKS:
            known = known_by(week)
            model = self.forecaster.fit(history[:, :known], history[:, -1], rng)
            message = np.searchsorted(CUTS, model.predict(points(told[:, :known] + self.drift)))
            told[:, known:] += (reads * responses[message])[:, None]
            traits[f"message_{week}"] = np.array(MESSAGES)[message]
        untold = now.standard[:, -1] + reads * len(_MESSAGE_WEEKS) * self.control_message
        scores = points(untold), points(told[:, -1])
        score, early = np.where(treated, scores[1], scores[0]), known_by(_MESSAGE_WEEKS[0])
        prior = points(now.standard[:, :early] + self.drift)
        cohort = Cohort(
            (score > CUTS[0]).astype(float),
            treated,
            prior,
            NAMES[:early],
            "passed",
            outcomes={"score": score},
            received=treated & reads,
        )
        untreated, with_forecasts = (np.asarray(each > CUTS[0], float) for each in scores)
        even = np.full(self.students, 0.5)
        return cohort, Truth(untreated, with_forecasts, even, traits, {"score": scores}, reads)


class TwoRates(World):
    """Two halves with a yes-or-no outcome. The default rates are 29 of 32 and 24 of 33."""

    students: int = Field(65, ge=4, le=limits.STUDENTS, description="Students in the trial.")
    rate: float = Field(24 / 33, ge=0, le=1, description="Chance of passing without the treatment.")
    effect: float = Field(29 / 32 - 24 / 33, description="What the treatment adds to that chance.")

    @model_validator(mode="after")
    def _is_a_chance(self) -> Self:
        if not 0 <= self.rate + self.effect <= 1:
            raise InputError("rate + effect must lie between 0 and 1.")
        return self

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        luck, treated = rng.random(self.students), _halves(self.students, rng)
        without: Floats = (luck < self.rate).astype(float)
        helped: Floats = (luck < self.rate + self.effect).astype(float)
        cohort = Cohort(np.where(treated, helped, without), treated, outcome_name="passed")
        return cohort, Truth(without, helped, np.full(self.students, 0.5))
