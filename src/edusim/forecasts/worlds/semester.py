"""Past and present students, for predictors to be compared on."""

from typing import Literal, Self

from numpy.random import Generator
from pydantic import Field, model_validator

from edusim.core import limits
from edusim.core.components import World
from edusim.core.errors import InputError, require_known
from edusim.forecasts.worlds import assessments, online
from edusim.forecasts.worlds.assessments import Assessed, Students, expected_final, known_by, points
from edusim.forecasts.years import Records, Years, without_level

_PAST_IN_THE_PAPER = {"weekly": 537, "online": 67}


class Semester(World, Assessed):
    """Past students with their final scores, and a current class to forecast.

    In the shape "weekly", students take 17 assessments over 12 weeks. Each reflects ability,
    motivation, and a learning curve whose height differs between students.

    The shape "online" follows the boosting paper: 25 online tests of which three quarters are at
    100, a class test, attendance, video completion, entrance scores, and origin as a category. The
    final depends on them in a mildly curved way, with noise that sets the best possible R².
    """

    task = "forecast"

    shape: Literal["weekly", "online"] = Field(
        "weekly",
        title="Kind of course",
        description="Which paper's class it is: one with assessments over 12 weeks (weekly), or "
        "one with many easy online tests (online).",
    )
    past: int | None = Field(
        None,
        ge=10,
        le=limits.STUDENTS,
        title="Past students to learn from",
        description="The default is 537, or 67 in the online course.",
    )
    students: int = Field(
        2000,
        ge=10,
        le=limits.STUDENTS,
        title="Current students to forecast",
        description="The forecasts are judged on these students.",
    )
    week: int = Field(
        12,
        ge=1,
        le=12,
        title="Week in which the forecast is made",
        description="The forecast uses the scores up to the end of this week, of 12. It applies "
        "only to the weekly course.",
    )
    predictable: float = Field(
        0.6,
        ge=0,
        le=1,
        title="How predictable the final exam is",
        description="The share of its variance that the best possible forecast explains (R²). It "
        "applies only to the online course.",
    )
    ablate: tuple[str, ...] = Field(
        (),
        title="Inputs to leave out",
        description="The forecast is made again without each of these features, one at a time.",
    )
    claim: float = Field(
        0.93,
        title="Accuracy that is claimed",
        description="A share of the variance explained (R²). The results count how "
        "often a forecast does this well.",
    )

    @model_validator(mode="after")
    def _can_be_ablated(self) -> Self:
        features = dict.fromkeys(map(without_level, self._names()))
        require_known("feature to ablate", self.ablate, features)
        if self.ablate and len(features) == 1:
            raise InputError("ablate: there is only one feature by this week.")
        return self

    def draw(self, rng: Generator) -> Years:
        """Draw both classes by `rng`. Only the current one has drifted."""
        past = self._records(self.past or _PAST_IN_THE_PAPER[self.shape], drift=0.0, rng=rng)
        current = self._records(self.students, drift=self.drift, rng=rng)
        return Years(
            names=self._names(), past=past, current=current, ablate=self.ablate, claim=self.claim
        )

    def _names(self) -> tuple[str, ...]:
        if self.shape == "online":
            return online.NAMES
        return assessments.NAMES[: known_by(self.week)]

    def _records(self, count: int, drift: float, rng: Generator) -> Records:
        if self.shape == "online":
            return online.online_records(count, self.noise, drift, self.predictable, rng)
        standard = Students.draw(count, self.noise, rng).standard
        known = standard[:, : known_by(self.week)]
        return Records(
            features=points(known + drift),
            score=points(standard[:, -1]),
            best=expected_final(known, self.noise),
        )
