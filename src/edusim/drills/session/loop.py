"""One class works through a drill. All learners take each step together."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from edusim.core.arrays import Codes, Flags, Floats, lend
from edusim.core.components import is_plug_in, name_of
from edusim.core.errors import ContractError
from edusim.drills.items.response import Items, Reals, batches
from edusim.drills.learning.familiarity import Familiarity
from edusim.drills.learning.models import Practice
from edusim.drills.learning.traces import SECONDS_A_DAY
from edusim.drills.policies.policy import DONE, DrillState, Policy, lent
from edusim.drills.session.grading import Grading, grades_from
from edusim.drills.session.tracker import AbilityTracker
from edusim.drills.world import EnrolledClass, Scores

_LOG_TIME_SD = 0.5
_LOG_TIME_PER_LOG_ODDS = 0.25
"""How the logarithm of an answer's time rises as the item gets harder."""
_TIME_SAVED_BY_RECALL = 0.5
"""The share of the time of thinking that a sure recall saves."""
_MOST_LEAD = -np.log(1 - _TIME_SAVED_BY_RECALL) / _LOG_TIME_PER_LOG_ODDS
"""Memory past these log-odds of success saves no more time, since answering itself takes some."""
_ONCE_MORE = np.arange(1, 257).clip(max=255).astype(np.uint8)
"""What follows each count of the times that an item was seen. It has one byte."""


class Step(NamedTuple):
    """What was true of each learner at one question. No policy sees this."""

    active: Flags
    item: Codes
    grade: Floats
    """The grade before the answer."""
    ability: Floats
    """True ability with the skill gained so far, but without memory of the item."""
    chance: Reals
    correct: Flags
    seconds: Floats
    day: Floats


class _Luck(NamedTuple):
    """Each learner's random numbers for one question. They are the same under every policy."""

    answer: Floats
    learning: Floats
    quitting: Floats
    time: Floats


class Session:
    """A drill that its caller drives: `reset`, and then `step` until it is `finished`.

    Both give what a policy may see, in arrays that the next step may change. The session's
    attributes hold the truth.

    Args:
        enrolled: The class.
        grading: How answers make the grade.
        traced: Whether to keep each question in `trace`, for figures and samples.
        shows_grade: Whether the caller reads `grade` or `wrong_share` before the end.
    """

    def __init__(
        self,
        enrolled: EnrolledClass,
        grading: Grading,
        traced: bool = False,
        shows_grade: bool = True,
    ) -> None:
        self.enrolled = enrolled
        self.world = enrolled.world
        self.finished = True
        """Whether there is no step to take, as before the first `reset`."""
        self._grading = grading
        self._traced = traced
        has_rule_on_grade = self.world.stop.grade or self.world.behaviour.time_limit
        can_wait = not (grading.sees_items or is_plug_in(grading))
        self._grades_each_answer = shows_grade or traced or has_rule_on_grade or not can_wait
        self._shows_errors = shows_grade
        (self._guessers,) = enrolled.guessing.nonzero()
        self._studious = ~enrolled.guessing
        self._reading_seconds = self.world.behaviour.error_seconds * self._studious
        self._material = self.world.material
        self._learners = len(enrolled.ability)
        # One index into a flattened matrix is much faster than a row and a column.
        rows = np.arange(self._learners)
        self._item_cells = rows * len(self._material.items)
        self._skill_cells = rows * len(self._material.skills.names)

    def reset(self) -> DrillState:
        """Go back to before the first question, with the same learners and the same luck."""
        world = self.world
        learners = self._learners
        items = self._material.items
        self.learned = np.zeros((learners, len(self._material.skills.names)))
        """Learners × skills: the log-odds gained."""
        self.familiarity = Familiarity(world.learning, world.repeat_decay, (learners, len(items)))
        self.remembered = self.familiarity.remembered
        self.seen = np.zeros((learners, len(items)), np.uint8)
        self.day = 0.0
        self.last_seen = np.full((learners, len(items)), np.nan, np.float32)
        self.recall = world.learning.recall_of(self.last_seen, world.most_questions)
        """Memory of items, where the model of learning keeps its own."""
        if self.recall:
            self.recall.begin(self._material.skill)
        self.wasted = np.zeros(learners, int)
        """Each learner's questions on skills that they had already mastered."""
        self.has_quit = np.zeros(learners, bool)
        self.seconds = np.zeros(learners)
        """Each learner's time of study."""
        self.grades = np.zeros((world.lectures, learners))
        self.trace: list[Step] = []
        self.tracker = AbilityTracker(
            self.enrolled.item_record,
            true_items=items if world.true_items else None,
            drifts=world.learning.learns,
        )
        self.finished = False

        self._asked = np.empty((world.most_questions, learners), np.int32)
        self._correct = np.empty((world.most_questions, learners), bool)
        self._took = np.empty((world.most_questions, learners))
        self._questions = 0
        self._session_starts: list[int] = []
        self._earlier = lend(self.enrolled.earlier)
        self._policy_memory: dict[Any, Any] = {}
        self._begin_session(0)
        return self._state()

    def step(self, choice: ArrayLike) -> DrillState:
        """Ask each learner the item that `choice` gives them. Those who have stopped ignore it.

        A choice of −1 ends that learner's session.
        """
        if self.finished:
            raise ContractError("no drill is under way. Call reset() first.")
        return self.advance(self.checked(choice, "the choice has"))

    def advance(self, item: Codes) -> DrillState:
        """The same, for a choice that is known to be sound."""
        self._active: Flags = self._active & (item != DONE)
        if np.count_nonzero(self._active):
            answer, learning, quitting = self._rng.random((3, self._learners))
            time = self._rng.standard_normal(self._learners)
            luck = _Luck(answer=answer, learning=learning, quitting=quitting, time=time)
            question = self._answer(np.maximum(item, 0), luck)
            self._learn(question, luck)
            self._record(question)
            self._active = self._going_on(question, luck)
        while not (np.count_nonzero(self._active) or self.finished):
            self._end_session()
        return self._state()

    def forget(self, days: float) -> None:
        """Let some days pass."""
        self.day += days
        if self.recall:
            self.recall.wait(days)
        if fading := self.world.fading:
            of_skill, of_memory = fading.left_after(days)
            self.learned *= of_skill
            self.familiarity.fade(of_skill, of_memory)

    def skill_gained(self) -> Floats:
        """Learners × skills: the log-odds gained on unseen items, with the model's own boosts."""
        if self.recall:
            return self.learned + self.recall.boost_of_skills(slice(0, self._learners))
        return self.learned

    def chances(self, rows: slice, ability: Reals, items: Items) -> Reals:
        """Some learners × all items: the true chances, from their abilities without any memory."""
        with_memory = ability + self.remembered[rows]
        if not self.recall:
            return items.chance(with_memory)
        chance = items.chance(with_memory + self.recall.boost_of_all(rows))
        return chance + (1 - chance) * self.recall.of_all(rows)

    def scores(self) -> Scores:
        """Each learner's expected scores now."""
        material = self._material
        ability = self.enrolled.ability[:, None] + self.learned
        items = material.items.as_float32()
        # With only one skill, its column broadcasts over the items.
        skill = material.skill if ability.shape[1] > 1 else [0]
        on_bank = np.empty(self._learners)
        for rows in batches(self._learners, len(items)):
            on_items = ability[rows].astype(np.float32).take(skill, axis=1)
            on_bank[rows] = self.chances(rows, on_items, items).mean(axis=1)
        reserved = material.reserved
        on_unseen = self.enrolled.ability[:, None] + self.skill_gained()
        on_reserved = material.items.chance(on_unseen[:, material.skill[reserved]], reserved)
        return Scores(bank=on_bank, reserved=on_reserved.mean(axis=1))

    @property
    def answers(self) -> Codes:
        """How many questions each learner has answered."""
        return (self._asked[: self._questions] != DONE).sum(axis=0)

    @property
    def clock(self) -> Floats:
        """Each learner's time now, in seconds: their own answers, and the gaps between sessions."""
        return self.seconds + SECONDS_A_DAY * self.day

    @property
    def rate(self) -> Floats:
        """The calibrated rate of learning at each learner's next question."""
        return self._material.calibration.rates.take(self.questions_of_lecture, mode="clip")

    # Lectures, and their sessions

    def _begin_session(self, number: int) -> None:
        self._session = number
        self._lecture, of_lecture = divmod(number, self.world.sessions.count)
        if of_lecture == 0:
            self.questions_of_lecture = np.zeros(self._learners, np.intp)
            self._grade = self.grades[self._lecture]
            self._answered_until = np.zeros(self._learners, np.intp)
            self.tracker.begin_lecture(self._learners)
        self._step = 0
        self._rng = np.random.default_rng([self.enrolled.luck_seed, number])
        self._active = ~self.has_quit
        self._session_starts.append(self._questions)
        self._today = np.full(self._learners, self.day)
        self._time_is_up = self.seconds + 60 * (self.world.stop.minutes or np.inf)
        self._right_answers = np.zeros(self._learners, int)
        self._errors_in_a_row = np.zeros(self._learners, int)

    def _end_session(self) -> None:
        world = self.world
        following = self._session + 1
        if of_lecture := following % world.sessions.count:
            self.forget(world.sessions.days_before(of_lecture))
        else:
            self._settle_grades()
            if self._lecture + 1 == world.lectures:
                self.finished = True
                return
            if world.fading:
                self.forget(world.fading.lecture_days)
        self._begin_session(following)

    # What the caller sees and gives

    def _state(self) -> DrillState:
        return DrillState(
            learners=self._learners,
            items=len(self._material.items),
            current=self._material.lectures[self._lecture],
            step=self._step,
            asked=self._asked[: self._questions].T,
            correct=self._correct[: self._questions].T,
            seconds=self._took[: self._questions].T,
            seen=self.seen,
            active=self._active,
            grade=self._grade,
            ability=self.tracker.ability,
            bank=self.tracker.bank,
            wrong_share=self.tracker.wrong_share,
            skill=self._material.skills.shown,
            prerequisites=self._material.skills.prerequisites,
            day=self.day,
            clock=self.clock,
            last_seen=self.last_seen,
            earlier=self._earlier,
            memory=self._policy_memory,
        )

    def checked(self, choice: ArrayLike, blame: str) -> Codes:
        """A choice as items. If it is none, the message starts with `blame`."""
        item = np.asarray(choice)
        shape = (self._learners,)
        last = len(self._material.items) - 1
        if item.shape != shape:
            fault = f"shape {item.shape}; it must give one item for each learner, shape {shape}"
        elif item.dtype.kind not in "iu":
            fault = f"{item.dtype} values; items are integers"
        elif item.min() < DONE or item.max() > last:
            stray = item.min() if item.min() < DONE else item.max()
            fault = f"item {stray}; items run from 0 to {last}, and −1 stops a learner"
        else:
            return item.astype(np.intp)
        raise ContractError(f"{blame} {fault}.")

    # The parts of a step

    def _answer(self, item: Codes, luck: _Luck) -> Step:
        behaviour = self.world.behaviour
        items = self._material.items
        difficulty = items.b[item]
        # Learning from the answer needs these too.
        self._skill = self._material.skill[item]
        self._of_skill = self._skill_cells + self._skill
        self._of_item = self._item_cells + item
        ability = self.enrolled.ability + self.learned.ravel()[self._of_skill]
        with_memory = ability + self.remembered.ravel()[self._of_item]
        recall = None
        if self.recall:
            recall, own_boost, skill_boost = self.recall.ask(item)
            with_memory += own_boost + skill_boost
            ability += skill_boost
        chance = items.chance(with_memory, item)
        fluency = np.minimum(with_memory, np.maximum(ability, difficulty + _MOST_LEAD))
        seconds = behaviour.seconds * np.exp(_LOG_TIME_PER_LOG_ODDS * (difficulty - fluency))
        if isinstance(recall, np.ndarray):
            chance += (1 - chance) * recall
            seconds *= 1 - _TIME_SAVED_BY_RECALL * recall
        chance[self._guessers] = behaviour.guess_chance
        correct = self._active & (luck.answer < chance)

        seconds[self._guessers] = behaviour.guess_seconds
        seconds *= np.exp(_LOG_TIME_SD * luck.time)
        if behaviour.time_limit:
            allowed = behaviour.time_limit.seconds(self._grade)
            correct &= seconds <= allowed
            seconds = np.minimum(seconds, allowed)
        seconds += self._reading_seconds * ~correct
        return Step(
            active=self._active,
            item=item,
            grade=self._grade.copy(),
            ability=ability,
            chance=chance,
            correct=correct,
            seconds=self._active * seconds,
            day=self._today,
        )

    def _learn(self, question: Step, luck: _Luck) -> None:
        learned = self.learned.ravel()
        practice = Practice(
            chance=question.chance,
            correct=question.correct,
            learned=learned[self._of_skill],
            luck=luck.learning,
            number=self.questions_of_lecture,
        )
        skills = self._material.skills
        (studying,) = (question.active & self._studious).nonzero()
        studied = self._of_item[studying]
        share = np.zeros(self._learners)
        share[studying] = self.familiarity.novelty.ravel()[studied]
        share *= skills.readiness(self.enrolled.ability, self.learned, self._skill)
        learned[self._of_skill] += self.world.learning.taught(practice, self.rate, share)
        self.familiarity.practise(studied)
        self.wasted += question.active & (question.ability >= skills.mastery[self._skill])
        if self.recall:
            self.recall.practise(question.correct, studying, question.seconds)

    def _record(self, question: Step) -> None:
        active = question.active
        if self._traced:
            self.trace.append(question)
        asked = self._of_item[active]
        seen = self.seen.ravel()
        seen[asked] = _ONCE_MORE.take(seen[asked])
        self.last_seen.ravel()[asked] = self.day
        self._asked[self._questions] = np.where(active, question.item, DONE)
        self._correct[self._questions] = question.correct
        self._took[self._questions] = question.seconds
        self._questions += 1
        self._step += 1
        self.questions_of_lecture += active
        self.seconds += question.seconds
        counted = active & (seen[self._of_item] == 1) if self.world.first_tries_only else active
        self.tracker.observe(question.item, question.correct, counted)
        if self._shows_errors:
            self.tracker.count_errors(question.item[counted], question.correct[counted])
        if self._grades_each_answer:
            self._update_grades(active, self._questions)
        else:
            self._answered_until[active] = self._questions

    def _settle_grades(self) -> None:
        """Where nothing has read the grades of a lecture, each learner's latest session counts."""
        for end in set(self._answered_until.tolist()) - {0}:
            self._update_grades(self._answered_until == end, end)

    def _update_grades(self, who: Flags, end: int) -> None:
        """Grade the session that holds question number `end`, up to that question."""
        span = slice(self._session_starts[bisect_left(self._session_starts, end) - 1], end)
        difficulty = self.tracker.bank.b
        grades = grades_from(self._grading, self._correct[span].T, self._asked[span].T, difficulty)
        np.copyto(self._grade, grades, where=who)

    def _going_on(self, question: Step, luck: _Luck) -> Flags:
        """Who has met none of the rules that end a session, and does not quit."""
        stop = self.world.stop
        behaviour = self.world.behaviour
        if self._step == stop.after:
            return np.zeros(self._learners, bool)
        going_on = question.active & (self.seconds < self._time_is_up)
        if stop.right:
            self._right_answers += question.correct
            going_on &= self._right_answers < stop.right
        if stop.grade:
            going_on &= self._grade < stop.grade
        if stop.mastery:
            lecture = self._material.lectures[self._lecture]
            going_on &= self.tracker.ability < self.tracker.ability_for(stop.mastery, lecture)
        if behaviour.quitting:
            self._errors_in_a_row = np.where(question.correct, 0, self._errors_in_a_row + 1)
            fed_up = self._errors_in_a_row >= behaviour.patience
            self.has_quit |= going_on & fed_up & (luck.quitting < behaviour.quitting)
            going_on &= ~self.has_quit
        return going_on


def play(enrolled: EnrolledClass, policy: Policy, rng: Generator, traced: bool = False) -> Session:
    """Drive a session to its end with a policy, which draws from `rng`."""
    is_ours = not is_plug_in(policy)
    session = Session(enrolled, policy.grading, traced, policy.sees_grade or not is_ours)
    state = session.reset()
    if policy.sees_truth and is_ours:
        state.memory["session"] = session
    while not session.finished:
        if is_ours:
            item = policy(state, rng)
        else:
            item = session.checked(
                policy(lent(state), rng), f"the policy {name_of(policy)} returned"
            )
        state = session.advance(item)
    state.memory.pop("session", None)  # or else only the garbage collector could free it
    return session
