"""Each learner has their own clock, count of questions, memory and luck."""

import math

import numpy as np
import pytest
from helpers import draw, make, rng
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from edusim.core.names import BUILT_IN
from edusim.drills.session.loop import Session, play

DAY = 86400
LEARNERS, ITEMS, SESSIONS, QUESTIONS = 3, 4, 3, 3


class Tiring(edusim.Learning):
    """Works only if the rate and the number are plain numbers."""

    def __call__(self, practice, rate):
        return math.fabs(rate) * (1 if practice.number < 2 else 0.5) * (1 + practice.luck)


def followed(enrolled, plan):
    """Drive a class by a plan of sessions × questions × learners."""
    session = Session(enrolled, make("grading", "tutor-web"), traced=True)
    state = session.reset()
    days = [0, 1, 8]
    while not session.finished:
        state = session.step(plan[days.index(state.day), state.step])
    return session


def of_first_learner(session):
    answers = [
        (each.item[0], each.chance[0], each.correct[0], each.seconds[0])
        for each in session.trace
        if each.active[0]
    ]
    scores = session.scores()
    ending = [scores.bank[0], scores.reserved[0], session.clock[0], session.has_quit[0]]
    return [*np.ravel(answers), *session.learned[0], *session.remembered[0], *ending]


@pytest.mark.parametrize("learning", [*BUILT_IN["learning"], Tiring])
def test_a_learner_depends_on_their_own_history_alone(learning):
    enrolled = draw(
        kind="drill",
        learners=LEARNERS,
        items=ITEMS,
        learning=learning,
        rate=0.3,
        sessions={"days": [1, 7]},
        stop={"after": QUESTIONS},
        behaviour={"quitting": 0.2, "patience": 1},
    )
    shape = SESSIONS, QUESTIONS, LEARNERS
    size = math.prod(shape)
    plans = st.lists(st.integers(-1, ITEMS - 1), min_size=size, max_size=size)

    @settings(max_examples=15, deadline=None, derandomize=True, database=None)
    @given(plans)
    def check(choices):
        in_company = np.reshape(choices, shape)
        alone = in_company.copy()
        alone[..., 1:] = -1
        first, second = (of_first_learner(followed(enrolled, plan)) for plan in (in_company, alone))
        assert first == pytest.approx(second, rel=1e-6)

    check()


def test_a_plug_in_gets_each_learners_own_number():
    class ByNumber(edusim.Learning):
        def __call__(self, practice, rate):
            return [1, 10, 100, 0, 0, 0, 0, 0, 0][practice.number]

    world = {"calibrated": False, "repeat_decay": 0, "forgetting": {"skill_half_life": 1e12}}
    world |= {"sessions": {"days": [1, 7]}, "stop": {"after": 1}}
    enrolled = draw(kind="drill", learners=3, learning=ByNumber, **world)
    plan = np.array([[[0, -1, -1]], [[0, 0, -1]], [[0, 0, 0]]])
    assert followed(enrolled, plan).learned[:, 0] == pytest.approx([111, 11, 1])


def test_the_clock_adds_up_answers_and_uneven_gaps():
    days = []

    def watching(state, rng):
        days.append(state.day)
        assert state.clock == pytest.approx(DAY * state.day + state.seconds.sum(axis=1), abs=0.01)
        assert np.array_equal(state.seconds > 0, state.asked >= 0)
        return np.array([0, -1 if state.step else 0])

    enrolled = draw(kind="drill", learners=2, sessions={"days": [1, 7, 30]}, stop={"after": 2})
    session = play(enrolled, make("policy", watching), rng(), traced=True)
    assert days == [0, 0, 1, 1, 8, 8, 38, 38]
    assert session.clock == pytest.approx(38 * DAY + sum(each.seconds for each in session.trace))


def test_gaps_must_fit_the_count_of_sessions():
    with pytest.raises(edusim.InputError, match="between 3 sessions, but the count is 5"):
        make("world", "drill", sessions={"count": 5, "days": [1, 2]})
    with pytest.raises(edusim.InputError, match="days must be from 0 to 365, not -2"):
        make("world", "drill", sessions={"days": [1, -2]})


def test_a_policy_gets_the_log_behind_the_systems_estimates_and_cannot_spoil_it():
    def spoiling(state, rng):
        log = state.earlier
        assert len(log["item"]) == 600
        wrong = np.bincount(log["item"], ~log["correct"]) / np.bincount(log["item"])
        assert state.wrong_share == pytest.approx(wrong)
        log["correct"].setflags(write=True)
        log["correct"][:] = True
        return np.full(state.learners, -1)

    enrolled = draw(kind="drill", learners=2, items=5, earlier_answers=600)
    for _ in range(2):
        play(enrolled, make("policy", spoiling), rng())


@pytest.mark.parametrize(("days", "left"), [(0, 1), (3, 0.5), (300, 0)])
def test_one_exposure_restores_only_its_own_share(days, left):
    def three_and_one(state, rng):
        return np.full(state.learners, 0 if state.asked.shape[1] < 4 else -1)

    world = {"sessions": {"days": [days]}, "stop": {"after": 3}, "rate": 1}
    enrolled = draw(kind="drill", learners=2, forgetting={"skill_half_life": 3}, **world)
    session = play(enrolled, make("policy", three_and_one), rng())
    # Half of ln(1 + 3) is the memory of one exposure.
    exposures = 4**left - 1
    assert session.remembered[:, 0] == pytest.approx(0.41 * np.log(2 + exposures), rel=1e-5)
    # An item can teach 2 in all, and each exposure teaches half of what is left.
    assert session.learned[:, 0] == pytest.approx(1 + 1.75 * left / 2, rel=1e-5)


def test_memory_saves_at_most_half_of_the_time_of_an_even_bet():
    learning = {"kind": "flat", "memory": 40}
    world = {"items": {"b": [0]}, "rate": 0, "ability_sd": 1e-9, "stop": {"after": 2}}
    times = []
    for model in (learning, "none"):
        enrolled = draw(kind="drill", learning=model, behaviour={"error_seconds": 0}, **world)
        times.append(play(enrolled, make("policy", "uniform"), rng(), True).trace[1].seconds)
    assert times[0] == pytest.approx(times[1] / 2)


def test_round_robin_goes_on_where_it_left_off():
    enrolled = draw(kind="drill", learners=2, items=6, lectures=2, sessions=2, stop={"after": 2})
    session = play(enrolled, make("policy", "round-robin"), rng(), traced=True)
    assert [each.item[0] for each in session.trace] == [0, 1, 2, 0, 3, 4, 5, 3]
