"""A course whose students may choose the treatment."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.family import Family, joined
from edusim.effects.worlds.selection import Selection, curve

_LETTER_CUTS = ndtri([0.05, 0.15, 0.45, 0.8])
_PASS_CUT = ndtri(0.3)
_MOTIVATION = 0.3


class Points(Parameters):
    """A scale from 0 to a ceiling, for the exam and the prior grades."""

    mean: float = Field(70.0, description="Mean untreated score, before the ceiling.")
    sd: float = Field(15.0, gt=0, description="Its SD, before the ceiling.")
    ceiling: float = Field(100.0, gt=0, description="Highest possible score.")
    step: float = Field(1.0, ge=0, description="Scores are rounded to this; 0 for no rounding.")

    def score(self, standard: Floats) -> Floats:
        points = self.mean + self.sd * standard
        rounded = np.round(points / self.step) * self.step if self.step else points
        return np.clip(rounded, 0, self.ceiling)


class Dropout(Parameters):
    """Who misses the exam."""

    share: float = Field(0.0, ge=0, lt=1, description="Share of the control group that leaves.")
    treated_share: float | None = Field(
        None, ge=0, lt=1, description="Share of the treated that leaves. Default: the same."
    )
    ability: float = Field(
        -0.5, ge=-1, le=1, description="Correlation of ability and the urge to leave."
    )

    def leavers(self, ability: Floats, treated: Flags, noise: Floats) -> Flags:
        urge = self.ability * ability + math.sqrt(1 - self.ability**2) * noise
        treated_share = self.share if self.treated_share is None else self.treated_share
        return urge > np.where(treated, -ndtri(treated_share), -ndtri(self.share))


class Course(Family):
    """A class with prior grades, an exam, and a treatment that students may select into.

    Ability A and motivation M are independent standard normals. A prior grade is
    √ρ·A + √(1 − ρ)·noise, and the untreated exam is 0.78·A + 0.3·M + noise, with variance 1. The
    defaults give R² = 0.53, as in the first course of the Added Value paper.

    Selection acts on the exact grades. Letters, points and gaps change only what is recorded.
    """

    students: int = Field(200, ge=4, le=limits.STUDENTS, description="Students in a term.")
    effect: float = Field(0.3, description="Mean effect, in SDs of the untreated exam.")
    selection: Selection = Field(Selection(), description="Who is treated.")
    grades: int = Field(5, ge=1, le=limits.COLUMNS, description="Number of prior grades.")
    reliability: float = Field(
        0.6, ge=0, le=1, description="Share ρ of a prior grade's variance that is ability."
    )
    curved: bool = Field(
        False,
        description="With g the standardised mean grade, the exam follows 0.6·A + 0.35·(g² − 1), "
        "and selection on prior follows g + 0.5·(g² − 1).",
    )
    effect_sd: float = Field(0.0, ge=0, description="SD of the effect between students.")
    effect_ability: float = Field(
        0.0, ge=-1, le=1, description="Correlation of a student's effect with ability."
    )
    points: Points | None = Field(None, description="Score in points, not in SDs.")
    grading: Literal["exact", "letter", "pass-fail"] = Field(
        "exact", description="Prior grades as they are, as 0 (F) to 4 (A), or as 0 and 1."
    )
    missing: float = Field(0.0, ge=0, lt=1, description="Share of prior grades lost at random.")
    sections: int = Field(0, ge=0, description="Number of sections; 0 for none.")
    section_icc: float = Field(
        0.15, ge=0, lt=1, description="Share of the exam's variance that is the section's."
    )
    section_imbalance: float = Field(
        1.0, ge=1, description="Size of the largest section over that of the smallest."
    )
    dropout: Dropout = Field(Dropout(), description="Who misses the exam.")
    midterm: bool = Field(
        False, description="Add the activity 'midterm', measured after the treatment."
    )
    outcomes: int = Field(
        1, ge=1, le=100, description="Parallel exams; the further ones are exam_2, exam_3, …"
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

    def no_effect(self) -> dict[str, Any]:
        at_random = {"selection.on": "random"} if self.selection.on == "gain" else {}
        return {"effect": 0.0, "effect_sd": 0.0, "effect_between": 0.0, "outlier": 0.0} | at_random

    def notes(self) -> list[str]:
        unused = self.selection.on == "random" and self.selection.strength != Selection().strength
        return ["Where selection.on is random, selection.strength does nothing."] * unused

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        if self.experiments == 1 and not (
            self.outlier or self.remnant.students or self.sizes or self.effect_between
        ):
            return self.term(rng)
        own, outside = rng.spawn(2)
        effects = self.each_effect(own)
        # A single term has the same students as above, where nothing else is drawn.
        students = own if self.experiments > 1 or self.sizes else rng
        terms = [
            self.model_copy(update={"students": size, "effect": effect}).term(students)
            for size, effect in zip(self.each_size(), effects.tolist(), strict=True)
        ]
        cohort, truth = joined(terms) if len(terms) > 1 else terms[0]
        if size := self.remnant.students:
            untreated = {"students": size, "effect": 0.0, "effect_sd": 0.0, "sections": 0}
            past, _ = self.model_copy(update=untreated | {"selection": Selection()}).term(outside)
            cohort = replace(cohort, remnant=self.remnant.differing(past, outside))
        population = dict.fromkeys([None, *truth.outcomes], _mean_effect(self))
        return cohort, replace(truth, population=population)

    def term(self, rng: Generator) -> tuple[Cohort, Truth]:
        # These come first and in a fixed order, so that cells share the same students.
        ability, motivation, luck, whim, response = rng.standard_normal((5, self.students))
        grades = rng.standard_normal((self.grades, self.students))
        grades *= math.sqrt(1 - self.reliability)
        grades += math.sqrt(self.reliability) * ability
        mean_variance = self.reliability + (1 - self.reliability) / self.grades
        mean_grade = grades.sum(axis=0) / (self.grades * math.sqrt(mean_variance))

        traits = {"ability": ability, "motivation": motivation}
        gain: Floats | float = self.effect
        if self.effect_sd:
            link = self.effect_ability
            traits["response"] = link * ability + math.sqrt(1 - link**2) * response
            gain = self.effect + self.effect_sd * traits["response"]
        section = self._sections()
        treated, chance = self._assign(traits, mean_grade, mean_variance, whim, section)

        expected, noise_sd = self._expected_exam(ability, motivation, mean_grade)
        if section is not None:
            own = math.sqrt(1 - self.section_icc)
            shift = math.sqrt(self.section_icc) * rng.standard_normal(self.sections)[section]
            expected, noise_sd = own * expected + shift, own * noise_sd

        def exam(noise: Floats) -> tuple[Floats, Floats]:
            untreated = expected + noise_sd * noise
            return self._score(untreated), self._score(untreated + gain)

        main = exam(luck)
        further = {
            f"exam_{k}": exam(rng.standard_normal(self.students))
            for k in range(2, self.outcomes + 1)
        }
        midterm = {"midterm": exam(rng.standard_normal(self.students))} if self.midterm else {}
        left = None
        if self.dropout.share or self.dropout.treated_share:
            left = self.dropout.leavers(ability, treated, rng.standard_normal(self.students))

        def observed(potential: tuple[Floats, Floats]) -> Floats:
            score = np.where(treated, potential[1], potential[0])
            return score if left is None else np.where(left, np.nan, score)

        cohort = Cohort(
            observed(main),
            treated,
            self._recorded(grades.T, rng),
            outcome_name="exam",
            cluster=section,
            activities={name: observed(each) for name, each in midterm.items()},
            outcomes={name: observed(each) for name, each in further.items()},
        )
        return cohort, Truth(*main, chance, traits, further)

    def _assign(
        self,
        traits: dict[str, Floats],
        mean_grade: Floats,
        mean_variance: float,
        whim: Floats,
        section: Codes | None,
    ) -> tuple[Flags, Floats]:
        """Who is treated, and each student's chance of it given the prior grades."""
        selection, on = self.selection, self.selection.on
        if on == "random":
            treated = selection.assign(whim, whim, section)
            return treated, np.full(self.students, selection.share)
        if on == "prior":
            driver = curve(mean_grade) if self.curved else mean_grade
            treated = selection.assign(driver, whim, section, self.curved)
            return treated, selection.chance(driver, 1.0, section, self.curved)
        loading = {"ability": 1.0, "motivation": 0.0, "gain": self.effect_ability}[on]
        link = loading * math.sqrt(self.reliability / mean_variance)
        treated = selection.assign(traits["response" if on == "gain" else on], whim, section)
        return treated, selection.chance(link * mean_grade, link**2, section)

    def _expected_exam(
        self, ability: Floats, motivation: Floats, mean_grade: Floats
    ) -> tuple[Floats, float]:
        """The untreated exam without its noise, and the SD of that noise."""
        if self.curved:
            signal, variance = 0.6 * ability + 0.35 * (mean_grade**2 - 1), 0.6**2 + 2 * 0.35**2
        else:
            signal, variance = 0.78 * ability, 0.78**2
        return signal + _MOTIVATION * motivation, math.sqrt(1 - variance - _MOTIVATION**2)

    def _sections(self) -> Codes | None:
        if not self.sections:
            return None
        shares = np.cumsum(np.geomspace(1, self.section_imbalance, self.sections))
        spare = np.round(shares / shares[-1] * (self.students - self.sections)).astype(int)
        return np.repeat(np.arange(self.sections), 1 + np.diff(spare, prepend=0))

    def _score(self, standard: Floats) -> Floats:
        return self.points.score(standard) if self.points else standard

    def _recorded(self, grades: Floats, rng: Generator) -> Floats:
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
    """Over all terms. With a ceiling there is no closed form, so take a million students."""
    if not course.points:
        return course.effect
    rng = np.random.default_rng(0)
    large = {"students": 2000, "sections": course.sections and 2000, "outcomes": 1}
    effects = course.effect + course.effect_between * ndtri((np.arange(500) + 0.5) / 500)
    truths = (course.model_copy(update=large | {"effect": each}).term(rng)[1] for each in effects)
    return float(np.mean([np.mean(each.treated - each.untreated) for each in truths]))
