"""A course whose students may choose the treatment."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters, Settings
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.family import Family, joined
from edusim.effects.worlds.selection import Selection, correlated, curve, normal_quantiles

ON_ABILITY = 0.78
"""The untreated exam's loading on ability."""
ON_MOTIVATION = 0.3
"""Its loading on motivation. Noise brings its variance to 1."""
_LETTER_CUTS = ndtri([0.05, 0.15, 0.45, 0.8])
"""The standard scores at which D, C, B and A begin."""
_PASS_CUT = ndtri(0.3)
_CURVED_ON_ABILITY = 0.6
_CURVED_ON_SQUARE = 0.35
_REFERENCE_TERMS = 500
_REFERENCE_STUDENTS = 2000


class Points(Parameters):
    """A scale from 0 to a ceiling, for the exam and the prior grades."""

    mean: float = Field(
        70.0,
        title="Mean score without the treatment",
        description="In points, before any score is cut off at the top mark.",
    )
    sd: float = Field(
        15.0,
        gt=0,
        title="How much scores differ between students",
        description="The standard deviation (SD) in points, before any score is cut off at the "
        "top mark.",
    )
    ceiling: float = Field(
        100.0, gt=0, title="Top mark", description="The highest possible score, in points."
    )
    step: float = Field(
        1.0,
        ge=0,
        title="Step to which scores are rounded",
        description="At 1, scores are whole points. At 0, they are not rounded.",
    )

    def score(self, standard: Floats) -> Floats:
        """The points for some `standard` scores."""
        points = self.mean + self.sd * standard
        rounded = np.round(points / self.step) * self.step if self.step else points
        return np.clip(rounded, 0, self.ceiling)


class Dropout(Parameters):
    """Who misses the exam."""

    share: float = Field(
        0.0,
        ge=0,
        lt=1,
        title="Share of the untreated who drop out",
        description="This share of the control group leaves before the exam.",
    )
    treated_share: float | None = Field(
        None,
        ge=0,
        lt=1,
        title="Share of the treated who drop out",
        description="This share of the treated group leaves before the exam. By default it is the "
        "same as in the control group.",
    )
    ability: float = Field(
        -0.5,
        ge=-1,
        le=1,
        title="How dropping out goes with ability",
        description="The correlation between ability and the urge to leave. Below 0, weaker "
        "students leave more often.",
    )

    def leavers(self, ability: Floats, treated: Flags, noise: Floats) -> Flags:
        """Who leaves, from each student's `ability` and `noise`, and whether they are `treated`."""
        urge = correlated(ability, noise, self.ability)
        treated_share = self.share if self.treated_share is None else self.treated_share
        return urge > np.where(treated, -ndtri(treated_share), -ndtri(self.share))


class _Potential(NamedTuple):
    """Each student's score on one exam, without the treatment and with it."""

    untreated: Floats
    treated: Floats


class Course(Family):
    """A class with prior grades, an exam, and a treatment that students may select into.

    Ability A and motivation M are independent standard normals. A prior grade is
    √ρ·A + √(1 − ρ)·noise, and the untreated exam is 0.78·A + 0.3·M + noise, with variance 1. The
    defaults give R² = 0.53, as in the first course of the Added Value paper.

    In a curved course, with g the standardised mean grade, the exam follows 0.6·A + 0.35·(g² − 1),
    and selection on prior follows g + 0.5·(g² − 1).

    Selection acts on the exact grades. Letters, points and gaps change only what is recorded.
    """

    students: int = Field(
        200,
        ge=4,
        le=limits.STUDENTS,
        title="Students in the class",
        description="How many students take the course in one term.",
    )
    effect: float = Field(
        0.3,
        title="True effect of the treatment",
        description="What it adds to the exam on average, in standard deviations (SDs) of the "
        "exam scores without it.",
    )
    selection: Selection = Field(
        Selection(), title="Who joins", description="How students come to get the treatment."
    )
    grades: int = Field(
        5,
        ge=1,
        le=limits.COLUMNS,
        title="Earlier grades for each student",
        description="How many grades from before the course are on record.",
    )
    reliability: float = Field(
        0.6,
        ge=0,
        le=1,
        title="How well an earlier grade measures ability",
        description="Its reliability (ρ): the share of the grade's variance that comes from "
        "ability. The rest is luck.",
    )
    curved: bool = Field(
        False,
        title="Make the link from grades to the exam curved",
        description="Students with very high or very low mean grades then score more than a "
        "straight line would predict. Where grades decide who joins, that link is "
        "curved too.",
    )
    effect_sd: float = Field(
        0.0,
        ge=0,
        title="How much the effect differs between students",
        description="The standard deviation (SD) of the students' own effects, in SDs of the "
        "exam. At 0, all gain alike.",
    )
    effect_ability: float = Field(
        0.0,
        ge=-1,
        le=1,
        title="How a student's benefit goes with ability",
        description="The correlation between a student's own effect and their ability. Above 0, "
        "abler students gain more. It matters only if the effect differs between "
        "students.",
    )
    points: Points | None = Field(
        None,
        title="Scores in points",
        description="Give scores in points, and not in standard deviations (SDs).",
    )
    grading: Literal["exact", "letter", "pass-fail"] = Field(
        "exact",
        title="How earlier grades are recorded",
        description="As they are (exact), as letters that count from 0 for F to 4 for A (letter), "
        "or as 0 and 1 (pass-fail).",
    )
    missing: float = Field(
        0.0,
        ge=0,
        lt=1,
        title="Share of earlier grades that are missing",
        description="They are lost at random.",
    )
    sections: int = Field(
        0,
        ge=0,
        title="Number of sections",
        description="Into how many sections the class is split. 0 means none.",
    )
    section_icc: float = Field(
        0.15,
        ge=0,
        lt=1,
        title="How much the section matters to the exam",
        description="The share of the exam's variance that comes from which section a student is "
        "in.",
    )
    section_imbalance: float = Field(
        1.0,
        ge=1,
        title="How unequal the sections are in size",
        description="The largest section is this many times the size of the smallest.",
    )
    dropout: Dropout = Field(Dropout(), title="Dropping out", description="Who misses the exam.")
    midterm: bool = Field(
        False,
        title="Add a midterm test",
        description="Students sit it after the treatment, which can therefore change it. Methods "
        "see it as the activity 'midterm'.",
    )
    outcomes: int = Field(
        1,
        ge=1,
        le=100,
        title="Number of exams",
        description="Each student sits this many exams of the same kind. The further ones are "
        "called exam_2, exam_3 and so on.",
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        self.require_room(columns=self.grades + 3 * self.outcomes + 8)
        if self.selection.on == "gain" and not self.effect_sd:
            raise InputError("selection on gain needs effects that differ: set effect_sd above 0.")
        if self.sections == 1 or self.sections > min(self.each_size()):
            raise InputError("sections must be 0, or between 2 and the number of students.")
        if self.selection.by == "section" and not self.sections:
            raise InputError("selection by section needs sections.")
        return self

    def no_effect(self) -> Settings:
        settings: Settings = {
            "effect": 0.0,
            "effect_sd": 0.0,
            "effect_between": 0.0,
            "outlier": 0.0,
        }
        if self.selection.on == "gain":
            settings["selection.on"] = "random"
        return settings

    def score_unit(self) -> str:
        return "points" if self.points else "SD"

    def notes(self) -> list[str]:
        if self.selection.on == "random" and self.selection.strength != Selection().strength:
            return ["Where selection.on is random, selection.strength does nothing."]
        return []

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        has_own_sizes = self.experiments > 1 or self.sizes
        if not (has_own_sizes or self.effect_between or self.outlier or self.remnant.students):
            return self._term(rng)
        own, outside = rng.spawn(2)
        effects = self.each_effect(own).tolist()
        # A single term has the same students as above, where nothing else is drawn.
        students_rng = own if has_own_sizes else rng
        terms = [
            self._with(students=size, effect=effect)._term(students_rng)
            for size, effect in zip(self.each_size(), effects, strict=True)
        ]
        cohort, truth = joined(terms) if len(terms) > 1 else terms[0]
        if self.remnant.students:
            cohort = replace(cohort, remnant=self._past_students(outside))
        population = dict.fromkeys([None, *truth.outcomes], _mean_effect(self))
        return cohort, replace(truth, population=population)

    def _with(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def _past_students(self, rng: Generator) -> Cohort:
        untreated = self._with(
            students=self.remnant.students,
            effect=0.0,
            effect_sd=0.0,
            sections=0,
            selection=Selection(),
        )
        past, _ = untreated._term(rng)
        return self.remnant.differing(past, rng)

    def _term(self, rng: Generator) -> tuple[Cohort, Truth]:
        """One class, with the mean effect `effect`."""
        # These come first and in a fixed order, so that cells share the same students.
        ability, motivation, luck, whim, quirk = rng.standard_normal((5, self.students))
        grades, mean_grade = self._grades(ability, rng)
        traits = {"ability": ability, "motivation": motivation}
        gain: Floats | float = self.effect
        if self.effect_sd:
            traits["response"] = correlated(ability, quirk, self.effect_ability)
            gain = self.effect + self.effect_sd * traits["response"]
        section = self._sections()
        treated, chance = self._assign(traits, mean_grade, whim, section)

        expected, noise_sd = self._expected_exam(ability, motivation, mean_grade)
        if section is not None:
            within = math.sqrt(1 - self.section_icc)
            shift = math.sqrt(self.section_icc) * rng.standard_normal(self.sections)[section]
            expected = within * expected + shift
            noise_sd *= within

        def exam(noise: Floats) -> _Potential:
            untreated = expected + noise_sd * noise
            return _Potential(self._score(untreated), self._score(untreated + gain))

        main = exam(luck)
        further = {
            f"exam_{k}": exam(rng.standard_normal(self.students))
            for k in range(2, self.outcomes + 1)
        }
        midterm = {"midterm": exam(rng.standard_normal(self.students))} if self.midterm else {}
        leavers = None
        if self.dropout.share or self.dropout.treated_share:
            leavers = self.dropout.leavers(ability, treated, rng.standard_normal(self.students))

        def observed(potential: _Potential) -> Floats:
            score = np.where(treated, potential.treated, potential.untreated)
            return score if leavers is None else np.where(leavers, np.nan, score)

        cohort = Cohort(
            outcome=observed(main),
            treated=treated,
            prior=self._recorded(grades.T, rng),
            outcome_name="exam",
            cluster=section,
            activities={name: observed(each) for name, each in midterm.items()},
            outcomes={name: observed(each) for name, each in further.items()},
        )
        truth = Truth(
            untreated=main.untreated,
            treated=main.treated,
            chance=chance,
            traits=traits,
            outcomes=further,
        )
        return cohort, truth

    def _grades(self, ability: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """The exact prior grades, a row for each, and their standardised mean."""
        grades = rng.standard_normal((self.grades, self.students))
        grades *= math.sqrt(1 - self.reliability)
        grades += math.sqrt(self.reliability) * ability
        return grades, grades.sum(axis=0) / (self.grades * math.sqrt(self._variance_of_mean()))

    def _variance_of_mean(self) -> float:
        """The variance of a student's mean grade, before it is standardised."""
        return self.reliability + (1 - self.reliability) / self.grades

    def _assign(
        self, traits: dict[str, Floats], mean_grade: Floats, whim: Floats, section: Codes | None
    ) -> tuple[Flags, Floats]:
        """Who is treated, and each student's chance of it given the prior grades."""
        selection = self.selection
        if selection.on == "random":
            treated = selection.assign(whim, whim, section)
            return treated, np.full(self.students, selection.share)
        if selection.on == "prior":
            driver = curve(mean_grade) if self.curved else mean_grade
            treated = selection.assign(driver, whim, section, self.curved)
            return treated, selection.chance(driver, 1.0, section, self.curved)
        # The grades tell of a hidden driver only so far as it goes with ability.
        driver = traits["response" if selection.on == "gain" else selection.on]
        with_ability = {"ability": 1.0, "motivation": 0.0, "gain": self.effect_ability}
        grade_with_ability = math.sqrt(self.reliability / self._variance_of_mean())
        with_grade = with_ability[selection.on] * grade_with_ability
        treated = selection.assign(driver, whim, section)
        return treated, selection.chance(with_grade * mean_grade, with_grade**2, section)

    def _expected_exam(
        self, ability: Floats, motivation: Floats, mean_grade: Floats
    ) -> tuple[Floats, float]:
        """The untreated exam without its noise, and the SD of that noise."""
        if self.curved:
            signal = _CURVED_ON_ABILITY * ability + _CURVED_ON_SQUARE * (mean_grade**2 - 1)
            variance = _CURVED_ON_ABILITY**2 + 2 * _CURVED_ON_SQUARE**2
        else:
            signal = ON_ABILITY * ability
            variance = ON_ABILITY**2
        return signal + ON_MOTIVATION * motivation, math.sqrt(1 - variance - ON_MOTIVATION**2)

    def _sections(self) -> Codes | None:
        """Each student's section. Each gets one student, and a rising share of the others."""
        if not self.sections:
            return None
        cumulative = np.cumsum(np.geomspace(1, self.section_imbalance, self.sections))
        others = self.students - self.sections
        ends = np.round(cumulative / cumulative[-1] * others).astype(int)
        return np.repeat(np.arange(self.sections), 1 + np.diff(ends, prepend=0))

    def _score(self, standard: Floats) -> Floats:
        return self.points.score(standard) if self.points else standard

    def _recorded(self, grades: Floats, rng: Generator) -> Floats:
        """The prior grades as the gradebook has them."""
        if self.grading == "letter":
            grades = np.searchsorted(_LETTER_CUTS, grades).astype(float)
        elif self.grading == "pass-fail":
            grades = (grades > _PASS_CUT).astype(float)
        else:
            grades = self._score(grades)
        if self.missing:
            return np.where(rng.random(grades.shape) < self.missing, np.nan, grades)
        return grades


@lru_cache(maxsize=64)
def _mean_effect(course: Course) -> float:
    """The mean effect over all terms. A ceiling leaves no closed form, so it is then simulated."""
    if not course.points:
        return course.effect
    rng = np.random.default_rng(0)
    sections = _REFERENCE_STUDENTS if course.sections else 0
    large = course._with(students=_REFERENCE_STUDENTS, sections=sections, outcomes=1)
    gains = []
    for effect in course.effect + course.effect_between * normal_quantiles(_REFERENCE_TERMS):
        _, truth = large._with(effect=effect)._term(rng)
        gains.append(truth.gain().mean())
    return float(np.mean(gains))
