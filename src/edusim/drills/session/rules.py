"""How learners behave, forget and stop. These defaults are assumptions unless they name data."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from edusim.core.arrays import Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.drills.items.skills import Counted

_LONGEST_GAP = 365


class Stop(Parameters):
    """A learner leaves a session when any of these is met."""

    after: int = Field(200, ge=1, le=5000, description="Questions. This caps every other rule.")
    minutes: float | None = Field(None, gt=0, description="Minutes of work.")
    right: int | None = Field(None, ge=1, description="Right answers; tutor-web's course asked 20.")
    mastery: float | None = Field(
        None, gt=0, lt=1, description="The system's estimate of the share that they can answer."
    )
    grade: float | None = Field(None, gt=0, le=10, description="The grade that satisfies them.")


class Sessions(Counted):
    """A count of sessions for each lecture, or a table. Gains fade between them."""

    count: int = Field(1, ge=1, le=1000, description="Sessions of each lecture.")
    days: float | tuple[float, ...] = Field(
        1.0, description="Days from one to the next, or a list of the gaps, which sets the count."
    )

    @model_validator(mode="before")
    @classmethod
    def _count_the_gaps(cls, given: object) -> object:
        if not isinstance(given, Mapping) or "kind" in given:
            return given
        days = given.get("days")
        return {"count": len(days) + 1, **given} if isinstance(days, list | tuple) else given

    @model_validator(mode="after")
    def _require_sound_gaps(self) -> Self:
        for gap in np.ravel(self.days):
            if not 0 <= gap <= _LONGEST_GAP:
                raise InputError(f"days must be from 0 to {_LONGEST_GAP}, not {gap:g}.")
        if isinstance(self.days, tuple) and len(self.days) != self.count - 1:
            raise InputError(
                f"days lists the gaps between {len(self.days) + 1} sessions, "
                f"but the count is {self.count}."
            )
        return self

    def days_before(self, session: int) -> float:
        """The gap before a session of a lecture. The first is number 0, and has none."""
        return self.days[session - 1] if isinstance(self.days, tuple) else self.days


class TimeLimit(Parameters):
    """tutor-web's limit, which is tightest at a middling grade. Running out counts as wrong."""

    shortest: float = Field(180, gt=0, description="Seconds at the tightest.")
    longest: float = Field(600, gt=0, description="Seconds far from there.")
    grade: float = Field(5, description="The grade at which it is tightest.")
    width: float = Field(2, gt=0, description="SD of the dip, in grades.")

    def seconds(self, grade: Floats) -> Floats:
        """The time that learners with these grades are allowed."""
        distance = (grade - self.grade) / self.width
        dip = np.exp(-(distance**2) / 2)
        return self.longest - np.floor((self.longest - self.shortest) * dip)


class Behaviour(Parameters):
    """Who guesses, how long an answer takes, and when a learner gives up."""

    guessers: float = Field(0.0, ge=0, le=1, description="Share who only guess, and learn nothing.")
    guess_chance: float = Field(1 / 3, gt=0, lt=1, description="That a guess is right.")
    guess_seconds: float = Field(5.0, gt=0, description="Median time of a guess.")
    seconds: float = Field(45.0, gt=0, description="Median time of an answer that is an even bet.")
    error_seconds: float = Field(20.0, ge=0, description="Further time to read about an error.")
    patience: int = Field(3, ge=1, description="Errors in a row from which a learner may quit.")
    quitting: float = Field(0.0, ge=0, le=1, description="Chance to quit at each such error.")
    time_limit: TimeLimit | None = Field(
        None, description="A limit on each answer; {} for tutor-web's."
    )


class Forgetting(Parameters):
    """Gains fade between sessions and lectures, and before the delayed test."""

    memory_half_life: float = Field(3.0, gt=0, description="Days, for items; from the cloze log.")
    skill_half_life: float = Field(14.0, gt=0, description="Days, for skill.")
    lecture_days: float = Field(7.0, ge=0, description="Days between lectures.")
    delay_days: float = Field(3.0, ge=0, description="Days until the test of retention.")

    def left_after(self, days: float) -> tuple[float, float]:
        """The shares of skill, and of memory of items, that are left after some days."""
        return 0.5 ** (days / self.skill_half_life), 0.5 ** (days / self.memory_half_life)
