"""The trial of forecast messages, and the same trial as two bare rates."""

import math
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Settings, World
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.forecasts.bands import MESSAGES, PASS_MARK, band_of
from edusim.forecasts.worlds.assessments import NAMES, Assessed, Students, known_by, points
from edusim.predictors.predictor import AnyPredictor

_MESSAGE_WEEKS = (6, 9, 12)


def _halves(count: int, rng: Generator) -> Flags:
    """Who is treated, when half of a class is chosen at random."""
    return rng.permutation(count) < count // 2


def _passed(scores: Floats) -> Floats:
    return (scores > PASS_MARK).astype(float)


class ForecastTrial(World, Assessed):
    """Half of a class gets forecasts after weeks 6, 9 and 12.

    The rest get "Unable to make a prediction". Each week's forecaster is fitted to past students,
    on what was known by then. Only readers are affected, and a message changes every later score,
    so also the next forecast. The outcome is passing, with a score above 64. The score is a further
    outcome. The priors precede the first message, and `received` marks the treated readers.
    """

    students: int = Field(
        65,
        ge=4,
        le=limits.STUDENTS,
        title="Students in the trial",
        description="Half of them are sent forecasts.",
    )
    past: int = Field(
        537,
        ge=20,
        le=limits.STUDENTS,
        title="Past students to learn from",
        description="The forecasts are based on these students' records.",
    )
    forecaster: Annotated[AnyPredictor, Field(title="Method of forecasting")] = named(
        "two-stage", "It predicts the final score."
    )
    uptake: float = Field(
        0.58,
        gt=0,
        le=1,
        title="Share of students who read their messages",
        description="It is the same in both groups. A message does nothing for the others.",
    )
    uptake_motivation: float = Field(
        0.6,
        ge=-1,
        le=1,
        title="How reading messages goes with motivation",
        description="This is a correlation. Above 0, more motivated students read more often.",
    )
    effect: float = Field(
        0.25,
        title="True effect of a warning",
        description="What each warning adds to a reader's later scores, in standard deviations "
        "(SDs).",
    )
    good_news: float = Field(
        0.0,
        title="True effect of good news",
        description='What each message "Good" adds to a reader\'s later scores, in standard '
        "deviations (SDs). Below 0, it makes readers complacent.",
    )
    control_message: float = Field(
        0.0,
        title="True effect of a message with no forecast",
        description="What each message to the control group adds to a reader's later scores, in "
        "standard deviations (SDs).",
    )

    def no_effect(self) -> Settings:
        """The settings under which no message does anything."""
        return {"effect": 0.0, "good_news": 0.0, "control_message": 0.0}

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        """Draw a trial by `rng`, and follow every student through both arms."""
        past = Students.draw(self.past, self.noise, rng)
        current = Students.draw(self.students, self.noise, rng)
        ability, _, motivation = current.traits
        reads = self._readers(motivation, rng)
        treated = _halves(self.students, rng)

        from_control_messages = reads * len(_MESSAGE_WEEKS) * self.control_message
        if_control = points(current.standard[:, -1] + from_control_messages)
        if_treated, bands = self._with_forecasts(past, current, reads, rng)
        score = np.where(treated, if_treated, if_control)
        early = known_by(_MESSAGE_WEEKS[0])
        cohort = Cohort(
            outcome=_passed(score),
            treated=treated,
            prior=points(current.standard[:, :early] + self.drift),
            prior_names=NAMES[:early],
            outcome_name="passed",
            outcomes={"score": score},
            received=treated & reads,
        )
        messages = {f"message_{week}": np.array(MESSAGES)[band] for week, band in bands.items()}
        truth = Truth(
            untreated=_passed(if_control),
            treated=_passed(if_treated),
            chance=np.full(self.students, 0.5),
            traits={"ability": ability, "motivation": motivation, **messages},
            outcomes={"score": (if_control, if_treated)},
            complier=reads,
        )
        return cohort, truth

    def _readers(self, motivation: Floats, rng: Generator) -> Flags:
        correlation = self.uptake_motivation
        whim = rng.standard_normal(self.students)
        inclination = correlation * motivation + math.sqrt(1 - correlation**2) * whim
        return inclination > -ndtri(self.uptake)

    def _with_forecasts(
        self, past: Students, current: Students, reads: Flags, rng: Generator
    ) -> tuple[Floats, dict[int, Codes]]:
        """The final points if everyone got forecasts, and the bands of each week's forecasts."""
        history = points(past.standard)
        standard = current.standard.copy()
        response = np.array([self.effect, self.effect, 0, self.good_news])  # to each of MESSAGES
        bands = {}
        for week in _MESSAGE_WEEKS:
            known = known_by(week)
            model = self.forecaster.fit(history[:, :known], history[:, -1], rng)
            bands[week] = band_of(model.predict(points(standard[:, :known] + self.drift)))
            standard[:, known:] += (reads * response[bands[week]])[:, None]
        return points(standard[:, -1]), bands


class TwoRates(World):
    """Two halves with a yes-or-no outcome. The default rates are 29 of 32 and 24 of 33."""

    students: int = Field(
        65,
        ge=4,
        le=limits.STUDENTS,
        title="Students in the trial",
        description="Half of them get the treatment.",
    )
    rate: float = Field(
        24 / 33,
        ge=0,
        le=1,
        title="Chance of passing without the treatment",
        description="This is the control group's pass rate, on average.",
    )
    effect: float = Field(
        29 / 32 - 24 / 33,
        title="True effect on the chance of passing",
        description="What the treatment adds to that chance. 0.1 is ten percentage points.",
    )

    @model_validator(mode="after")
    def _is_a_chance(self) -> Self:
        if not 0 <= self.rate + self.effect <= 1:
            raise InputError("rate + effect must lie between 0 and 1.")
        return self

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        """Draw a trial by `rng`. A student has the same luck in either arm."""
        luck = rng.random(self.students)
        treated = _halves(self.students, rng)
        if_control = (luck < self.rate).astype(float)
        if_treated = (luck < self.rate + self.effect).astype(float)
        cohort = Cohort(np.where(treated, if_treated, if_control), treated, outcome_name="passed")
        return cohort, Truth(if_control, if_treated, chance=np.full(self.students, 0.5))
