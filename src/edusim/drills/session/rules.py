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

    after: int = Field(
        200,
        ge=1,
        le=5000,
        title="Questions before a learner stops",
        description="No session is longer than this, whatever the other rules for stopping say.",
    )
    minutes: float | None = Field(
        None,
        gt=0,
        title="Minutes before a learner stops",
        description="A learner leaves a session after so many minutes of work.",
    )
    right: int | None = Field(
        None,
        ge=1,
        title="Right answers before a learner stops",
        description="A learner leaves a session after so many. The course on tutor-web asked for "
        "20.",
    )
    mastery: float | None = Field(
        None,
        gt=0,
        lt=1,
        title="Estimated mastery at which a learner stops",
        description="A learner leaves once the system estimates that they can answer this share "
        "of the questions.",
    )
    grade: float | None = Field(
        None,
        gt=0,
        le=10,
        title="Grade at which a learner stops",
        description="A learner is satisfied with this grade, out of 10, and leaves the session.",
    )


class Sessions(Counted):
    """A count of sessions for each lecture, or a table. Gains fade between them."""

    count: int = Field(
        1,
        ge=1,
        le=1000,
        title="Practice sessions for each lecture",
        description="What was learned fades between them.",
    )
    days: float | tuple[float, ...] = Field(
        1.0,
        title="Days between sessions",
        description="The days from one session to the next. A scenario file can list each gap, "
        "which also sets the number of sessions.",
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

    shortest: float = Field(
        180,
        gt=0,
        title="Shortest time allowed for an answer",
        description="In seconds. It applies at the grade where the time limit is tightest.",
    )
    longest: float = Field(
        600,
        gt=0,
        title="Longest time allowed for an answer",
        description="In seconds. It applies far from the grade where the time limit is tightest.",
    )
    grade: float = Field(
        5,
        title="Grade at which the time limit is tightest",
        description="Learners with higher or lower grades get more time.",
    )
    width: float = Field(
        2,
        gt=0,
        title="How wide the range of grades with a tight limit is",
        description="The time allowed dips in a bell curve around the tightest grade. This is the "
        "bell's standard deviation (SD), in grades.",
    )

    def seconds(self, grade: Floats) -> Floats:
        """The time that learners with these grades are allowed."""
        distance = (grade - self.grade) / self.width
        dip = np.exp(-(distance**2) / 2)
        return self.longest - np.floor((self.longest - self.shortest) * dip)


class Behaviour(Parameters):
    """Who guesses, how long an answer takes, and when a learner gives up."""

    guessers: float = Field(
        0.0, ge=0, le=1, title="Share of learners who only guess", description="They learn nothing."
    )
    guess_chance: float = Field(
        1 / 3,
        gt=0,
        lt=1,
        title="Chance that a guess is right",
        description="It applies to the learners who only guess.",
    )
    guess_seconds: float = Field(
        5.0, gt=0, title="Seconds that a guess takes", description="This is the median time."
    )
    seconds: float = Field(
        45.0,
        gt=0,
        title="Seconds that an answer takes",
        description="This is the median time, on a question that the learner has an even chance "
        "to get right.",
    )
    error_seconds: float = Field(
        20.0,
        ge=0,
        title="Extra seconds after a wrong answer",
        description="The learner spends them reading about the error.",
    )
    patience: int = Field(
        3,
        ge=1,
        title="Wrong answers in a row before a learner may quit",
        description="From this many on, each wrong answer in the row may make the learner quit.",
    )
    quitting: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Chance to quit after too many wrong answers",
        description="It applies at each wrong answer, once there have been enough in a row.",
    )
    time_limit: TimeLimit | None = Field(
        None,
        title="Time limit",
        description="A limit on the time for each answer. Write {} for that of tutor-web.",
    )


class Forgetting(Parameters):
    """Gains fade between sessions and lectures, and before the delayed test."""

    memory_half_life: float = Field(
        3.0,
        gt=0,
        title="Days until memory of a question has halved",
        description="The default comes from a real log of fill-in-the-blank (cloze) practice.",
    )
    skill_half_life: float = Field(
        14.0,
        gt=0,
        title="Days until half of a gain in skill is lost",
        description="Skill is what also helps on questions that the learner has not seen.",
    )
    lecture_days: float = Field(
        7.0, ge=0, title="Days between lectures", description="Learners forget during them."
    )
    delay_days: float = Field(
        3.0,
        ge=0,
        title="Days from the last practice to the delayed test",
        description="That test measures how much learners have retained.",
    )

    def left_after(self, days: float) -> tuple[float, float]:
        """The shares of skill, and of memory of items, that are left after some days."""
        return 0.5 ** (days / self.skill_half_life), 0.5 ** (days / self.memory_half_life)
