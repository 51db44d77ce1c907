"""Repeats, the oracle, skills and days."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import draw, make, rng, shared, study

import edusim
from edusim.drills import fsrs6
from edusim.drills.session.loop import play
from edusim.drills.session.scoring import columns_of

GAINS = ["gain", "transfer", "retention", "gain_per_question", "gain_per_minute", "weakest_gain"]
MODELS = ["flat", "challenge", "peaked", "success", "bkt", "tutor-web", "fsrs", "act-r"]


def in_turn(count, among):
    def policy(state, rng):
        if state.step == 0:
            state.memory["items"] = state.difficulty.argsort()[among]
        return np.full(state.learners, state.memory["items"][state.step % count])

    return policy


def played(policy, **world):
    return play(draw(kind="drill", **{"learners": 100} | world), make("policy", policy), rng())


@pytest.mark.parametrize("learning", MODELS)
def test_repeating_a_few_items_does_not_pay(learning):
    enrolled = draw(kind="drill", learners=200, learning=learning)

    def gains(policy):
        return pd.Series(columns_of(play(enrolled, make("policy", policy), rng())))[GAINS]

    uniform, easy_first = gains("uniform"), gains("easy-first")
    for among in (slice(3), slice(49, 52), slice(-3, None)):
        for count in (1, 3):
            repeating = gains(in_turn(count, among))
            assert repeating["transfer"] < 0.8 * uniform["transfer"]
            assert (repeating < np.maximum(uniform, easy_first)).all()


def test_regret_is_from_the_oracle_and_a_varied_policy_is_a_rival():
    def regret(methods, **vary):
        world = {"learners": 40, "learning": "peaked"}
        return study(methods, 2, kind="drill", vary=vary, **world).robustness("transfer").regret

    few = regret(["uniform", "oracle"])
    many = regret(["uniform", "oracle", "target"], **{"methods.target.chance": [0.3, 0.7]})
    assert list(many.index) == ["target chance=0.7", "uniform", "target chance=0.3"]
    assert many["worst"]["uniform"] == few["worst"]["uniform"]
    assert (many["worst"] > 0).all()


def test_a_skill_teaches_less_until_its_prerequisite_is_mastered():
    def second_first(state, rng):
        return np.full(state.learners, [2, 0, 3, -1][state.step])

    items = {"b": [1, 1, 0, 0], "skill": ["add", "add", "times", "times"]}
    skills = {"prerequisites": [["add", "times"]], "mastered": 0.5}
    run = played(second_first, items=items, skills=skills, rate=2, ability_sd=0.01)
    assert run.learned == pytest.approx(np.tile([2, 0.25 * 2 + 2], (100, 1)))
    assert set(run.answers) == {3}
    with pytest.raises(edusim.InputError, match="circle"):
        make("world", "drill", skills={"count": 2, "prerequisites": [[0, 1], [1, 0]]})


def test_a_table_names_skills_and_a_sample_shows_them():
    Path("items.csv").write_text("b,skill\n0,times\n1,add\n")
    log = edusim.sample({"world": {"kind": "drill", "learners": 5, "items": "items.csv"}})
    assert set(zip(log["item"], log["skill"], strict=True)) == {(0, "times"), (1, "add")}


def test_mastery_takes_prerequisites_first_and_stops():
    # Right answers take the belief from 0.3 to 0.606, 0.840 and 0.946, and then past 0.95.
    skills = {"count": 2, "prerequisites": [[1, 0]]}
    enrolled = draw(kind="drill", learners=2, items={"b": [-40, -40]}, skills=skills)
    run = play(enrolled, make("policy", "mastery"), rng(), traced=True)
    assert [question.item[0] for question in run.trace] == [1] * 4 + [0] * 4


def test_a_policy_may_ask_nothing():
    def idle(state, rng):
        return np.full(state.learners, -1)

    scenario = {"world": {"kind": "drill", "learners": 5}}
    results = edusim.run(scenario, methods=[idle], replications=2, jobs=1, out="out")
    assert results.failures.empty
    assert not results.replicates["answers"].any()


@pytest.mark.parametrize(
    ("policy", "days"),
    [("leitner", [0, 1, 3, 7, 15]), ("sm2", [0, 1, 7, 22]), ("fsrs", [0, 2, 13])],
)
def test_an_item_that_is_always_right_comes_back_on_schedule(policy, days):
    enrolled = draw(kind="drill", learners=2, items={"b": [-40]}, sessions=25)
    run = play(enrolled, make("policy", policy), rng(), traced=True)
    assert [question.day[0] for question in run.trace] == days


@pytest.mark.parametrize("learning", ["fsrs", "act-r", "flat"])
def test_spacing_helps_only_where_the_model_says_so(learning):
    def retention(days):
        world = {"items": {"b": [3, 3]}, "rate": 0, "stop": {"after": 2}, "learning": learning}
        world["behaviour"] = {"seconds": 5, "error_seconds": 5}
        run = played(in_turn(2, slice(2)), sessions={"count": 4, "days": days}, **world)
        return columns_of(run)["retention"]

    lead = retention(3) - retention(0)
    assert lead < 0 if learning == "flat" else lead > 0.02


def histories(source):
    if source == "anki":
        log = pd.read_csv(shared("drills/anki_reviews.csv"), parse_dates=["review_time"])
        return log.sort_values("review_time", kind="stable")
    random = rng()
    days = random.lognormal(-3, 2, 1000).cumsum()
    times = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(day) for day in days]
    cards, ratings = random.integers(60, size=1000), random.integers(1, 5, 1000)
    return pd.DataFrame({"card_id": cards, "review_rating": ratings, "review_time": times})


@pytest.mark.parametrize("source", ["random", "anki"])
def test_fsrs_agrees_with_its_package(source):
    fsrs = pytest.importorskip("fsrs")
    scheduler = fsrs.Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)
    log = histories(source).reset_index(drop=True)
    cards, theirs = {}, []
    for row in log.itertuples():
        time = row.review_time.to_pydatetime()
        card = cards.get(row.card_id) or fsrs.Card(row.card_id)
        card, _ = scheduler.review_card(card, fsrs.Rating(row.review_rating), time)
        cards[row.card_id] = card
        theirs.append((card.stability, card.difficulty, (card.due - time).days))

    log["days"] = log.groupby("card_id")["review_time"].diff().dt.days.fillna(0)
    state, ours = np.zeros((2, log["card_id"].max() + 1)), np.empty((len(log), 3))
    for _, turn in log.groupby(log.groupby("card_id").cumcount()):
        card, rating, days = (turn[k].to_numpy() for k in ("card_id", "review_rating", "days"))
        state[:, card] = after = fsrs6.review(*state[:, card], rating, days)
        ours[turn.index] = np.column_stack([*after, fsrs6.interval(after[0], 0.9)])
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)


def test_a_hard_item_earns_a_higher_grade():
    grades = make("grading", "ability")(
        np.tile([True, False], (2, 6)), np.repeat([[0], [1]], 12, axis=1), np.array([-1.0, 1.0])
    )
    assert grades[0] < 5 < grades[1]
