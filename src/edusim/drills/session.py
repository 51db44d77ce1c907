"""One class works through a drill under one policy. All learners take each step together."""

from typing import Any

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import is_plug_in, name_of
from edusim.core.errors import ContractError
from edusim.drills.items import Items, blocks
from edusim.drills.learning import Practice
from edusim.drills.policies.policy import DrillState
from edusim.drills.setting import Class
from edusim.drills.system import System

_TIME_SD, _TIME_PER_LOG_ODDS = 0.5, 0.25
"""Of the logarithm of an answer's time: its SD, and its rise as the item gets harder."""


class Session:
    def __init__(self, group: Class, policy: Any, rng: Generator, traced: bool = False) -> None:
        self.group, self.setting, self._policy, self._rng = group, group.setting, policy, rng
        self._material = material = self.setting.material
        self._grading = policy.grading
        learners, items = len(group.ability), len(material.items)
        true_items = material.items if self.setting.true_items else None
        self.system = System(group.known, true_items, self.setting.learning.learns)
        self._rows, self._memory = np.arange(learners), dict[Any, Any]()

        self.learned = np.zeros((learners, len(material.lectures) * self.setting.learning.skills))
        self.remembered = np.zeros((learners, items), np.float32)
        self.seen = np.zeros((learners, items), np.uint8)
        self._recall = self.setting.learning.remembered(np.arange(256))
        longest = len(material.lectures) * self.setting.stop.after
        self._asked, self._correct = (
            np.empty((longest, learners), kind) for kind in (np.int32, bool)
        )
        self._steps = 0
        self.quit, self.seconds = np.zeros(learners, bool), np.zeros(learners)
        self.grades = np.zeros((len(material.lectures), learners))
        self.trace: list[dict[str, Any]] | None = [] if traced else None
        """What was true at each step, for figures and samples."""

        for number, lecture in enumerate(material.lectures):
            if number and self.setting.forgetting:
                self.forget(self.setting.forgetting.lecture_days)
            self._lecture(lecture, self.grades[number], np.random.default_rng([group.seed, number]))

    def _lecture(self, lecture: range, grade: Floats, luck: Generator) -> None:
        stop, behaviour, first = self.setting.stop, self.setting.behaviour, self._steps
        self.system.begin_lecture(len(grade))
        active, started = ~self.quit, self.seconds.copy()
        right, errors = np.zeros((2, len(grade)), int)
        for step in range(stop.after):
            if not active.any():
                break
            item = self._choose(lecture, step, active, grade)
            answer, learning, mood = luck.random((3, len(grade)))
            correct = self._answer(
                item, active, grade, step, answer, learning, luck.standard_normal(len(grade))
            )
            self._asked[self._steps], self._correct[self._steps] = (
                np.where(active, item, -1),
                correct,
            )
            self._steps += 1
            self.system.observe(item, correct, active)
            grade[active] = self._graded(self._correct[first : self._steps].T)[active]

            right, errors = right + correct, (errors + 1) * ~correct
            done = np.zeros(len(grade), bool)
            for reached, wanted in (
                (right, stop.right),
                (grade, stop.grade),
                (self.seconds, stop.minutes and started + 60 * stop.minutes),
                (
                    self.system.ability,
                    stop.mastery and self.system.ability_for(stop.mastery, lecture),
                ),
            ):
                done |= wanted is not None and reached >= wanted
            if step + 1 < stop.after:
                self.quit |= (
                    active & ~done & (errors >= behaviour.patience) & (mood < behaviour.quitting)
                )
            active = active & ~done & ~self.quit

    def _choose(self, lecture: range, step: int, active: Flags, grade: Floats) -> Codes:
        learners, items = self.seen.shape
        system, so_far = self.system, slice(self._steps)
        arrays: Any = (
            *(self._asked[so_far].T, self._correct[so_far].T, self.seen, active, grade),
            *(system.ability, system.bank.a, system.bank.b, system.bank.c, system.wrong_share),
        )
        # np.add.at writes even to a read-only array, so other people's policies get copies.
        foreign = is_plug_in(self._policy)
        shown = [_frozen(each, foreign) for each in arrays]
        known: Any = *shown[:6], Items(*shown[6:9]), shown[9], self._memory
        item = np.asarray(
            self._policy(DrillState(learners, items, lecture, step, *known), self._rng)
        )
        if foreign and not all(map(np.array_equal, shown, arrays)):
            raise ContractError("the state is read-only, but the policy changed it.")
        if item.shape != (learners,):
            fault = (
                f"shape {item.shape}; it must give one item for each learner, shape ({learners},)"
            )
        elif item.dtype.kind not in "iu":
            fault = f"{item.dtype} values; items are integers"
        elif not 0 <= item.min() <= item.max() < items:
            stray = item.min() if item.min() < 0 else item.max()
            fault = f"item {stray}; items run from 0 to {items - 1}"
        else:
            return item.astype(np.intp)
        name = name_of(self._policy)
        raise ContractError(f"the policy {name} returned {fault}.")

    def _answer(
        self,
        item: Codes,
        active: Flags,
        grade: Floats,
        step: int,
        luck: Floats,
        insight: Floats,
        haste: Floats,
    ) -> Flags:
        behaviour, guessing, rows = self.setting.behaviour, self.group.guessing, self._rows
        asked, skill = self._material.items[item], self._material.skill[item]
        learned = self.learned[rows, skill]
        ability = self.group.ability + learned + self.remembered[rows, item]
        chance = np.where(guessing, behaviour.guess_chance, asked.chance(ability))
        usual = behaviour.seconds * np.exp(_TIME_PER_LOG_ODDS * (asked.b - ability))
        seconds = np.where(guessing, behaviour.guess_seconds, usual) * np.exp(_TIME_SD * haste)
        correct, studying = active & (luck < chance), active & ~guessing
        if behaviour.time_limit:
            allowed = behaviour.time_limit.seconds(grade)
            correct, seconds = correct & (seconds <= allowed), np.minimum(seconds, allowed)
        seconds = active * seconds + (studying & ~correct) * behaviour.error_seconds
        self.seconds += seconds
        if self.trace is not None:
            now = {"item": item, "correct": correct, "seconds": seconds, "grade": grade.copy()}
            self.trace.append(
                now | {"ability": self.group.ability + learned, "chance": chance, "active": active}
            )

        practice = Practice(chance.copy(), correct.copy(), learned, insight, step)
        self.learned[rows, skill] += studying * self.setting.learning(
            practice, self._material.rates[step]
        )
        times = self.seen[rows, item]
        self.seen[rows, item] = times = times + (active & (times < 255))
        self.remembered[rows[studying], item[studying]] = self._recall[times[studying]]
        return correct

    def _graded(self, correct: Flags) -> Floats:
        grade = np.asarray(self._grading(_frozen(correct, is_plug_in(self._grading))), float)
        if grade.shape != correct.shape[:1] or not 0 <= grade.min() <= grade.max() <= 10 + 1e-9:
            raise ContractError(
                f"{name_of(self._grading)} must give each learner a grade from 0 to 10."
            )
        return np.minimum(grade, 10)

    def forget(self, days: float) -> None:
        if forgetting := self.setting.forgetting:
            self.learned *= 0.5 ** (days / forgetting.skill_half_life)
            self.remembered *= 0.5 ** (days / forgetting.memory_half_life)

    def scores(self) -> Floats:
        """Each learner's expected score now: on the bank, and on the reserved items."""
        material, ability = self._material, self.group.ability[:, None] + self.learned
        items, bank = material.items.single(), np.empty(len(ability))
        for rows in blocks(*self.seen.shape):
            own = ability[rows].astype(np.float32)[
                :, material.skill if ability.shape[1] > 1 else [0]
            ]
            bank[rows] = items.chance(own + self.remembered[rows]).mean(axis=1)
        reserved = material.items[material.reserved].chance(
            ability[:, material.skill[material.reserved]]
        )
        return np.array([bank, reserved.mean(axis=1)])

    @property
    def answers(self) -> Codes:
        return (self._asked[: self._steps] >= 0).sum(axis=0)


def _frozen(array: Any, copied: bool = False) -> Any:
    view = array.copy() if copied else array.view()
    view.setflags(write=False)
    return view
