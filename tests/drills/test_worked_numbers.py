"""The numerics of drills, against values that were worked out by hand or by brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import draw, make, rng, study
from scipy.special import expit, logit
from scipy.stats import norm

from edusim.drills import fsrs6
from edusim.drills.items.response import Items
from edusim.drills.learning.models import Practice
from edusim.drills.logs.features import count_earlier, count_terms, tutor_web_terms
from edusim.drills.logs.reading import Log
from edusim.drills.logs.tracing import Sequences, fit_tracing
from edusim.drills.report.sections import glance
from edusim.drills.session.loop import Session, play
from edusim.drills.session.record import as_exhibit
from edusim.drills.session.rules import Forgetting, TimeLimit
from edusim.drills.session.scoring import columns_of
from edusim.drills.session.tracker import AbilityTracker, ItemRecord

approx = pytest.approx


def intervals(policy, marks):
    """The days until one card is due, after each of some answers."""
    scheduler = make("policy", policy)
    cards = np.zeros((1, scheduler.numbers))
    found = []
    for mark in marks:
        cards, days = scheduler.review(cards, np.array([bool(mark)]), np.ones(1))
        found.append(days[0])
    return found


def test_a_lapse_starts_sm2_again_and_keeps_its_ease():
    assert intervals("sm2", [1, 1, 1, 1]) == [1, 6, 15, 38]
    assert intervals("sm2", [1, 1, 0, 1, 1, 1])[-3:] == [1, 6, 15]
    assert intervals("sm2", [1, 0] * 9 + [1, 1, 1])[-1] == 15


def test_leitners_boxes_double_up_to_the_last_and_an_error_starts_again():
    assert intervals("leitner", [1] * 6) == [1, 2, 4, 8, 16, 16]
    assert intervals("leitner", [1, 1, 1, 0, 1])[-1] == 1


def test_fsrs_follows_its_published_formulas():
    w = fsrs6.WEIGHTS
    stability, difficulty = np.full(2, 10.0), np.full(2, 5.0)
    assert fsrs6.recall(stability, stability) == approx(0.9)
    assert fsrs6.interval(stability, 0.9) == approx(10)
    after, harder = fsrs6.review(stability, difficulty, np.array([3, 1]), stability)
    kept = 10 * (1 + np.exp(w[8]) * 6 * 10 ** -w[9] * (np.exp(0.1 * w[10]) - 1))
    lapsed = w[11] * 5 ** -w[12] * (11 ** w[13] - 1) * np.exp(0.1 * w[14])
    assert after == approx([kept, lapsed])
    easiest = w[4] - np.exp(3 * w[5]) + 1
    assert harder == approx(w[7] * easiest + (1 - w[7]) * np.array([5, 5 + 2 * w[6] * 5 / 9]))


def test_act_r_adds_traces_of_which_a_massed_one_fades_faster():
    recall = make("learning", "act-r").recall_of(np.zeros((1, 1)), 2)
    item, yes = np.zeros(1, int), np.ones(1, bool)
    for _ in range(2):
        recall.ask(item)
        recall.practise(yes, np.arange(1), np.array([100.0]))
    recall.wait(1)
    strength = 2360**-0.177 + 2260 ** -(0.177 + 0.217 * 100**-0.177)
    expected = expit((np.log(strength) + 0.704) / 0.255)
    assert [*recall.ask(item)[0], *recall.of_all(slice(0, 1))[0]] == approx(
        [expected] * 2, rel=1e-5
    )


def likelihood(marks, prior, learn, guess, slip):
    """The chance of some answers, summed over the moment at which the skill is learned."""
    total = 0
    for first_known in range(len(marks) + 1):
        chance = (1 - prior) * (1 - learn) ** (first_known - 1) if first_known else prior
        if 0 < first_known < len(marks):
            chance *= learn
        right = np.where(np.arange(len(marks)) >= first_known, 1 - slip, guess)
        total += chance * np.where(marks, right, 1 - right).prod()
    return total


def test_knowledge_tracing_counts_like_sequences_as_often_as_they_come():
    truth = (0.3, 0.2, 0.15, 0.1)
    patterns = np.array(list(product([0, 1], repeat=4)))
    counts = np.round([2000 * likelihood(each, *truth) for each in patterns]).astype(int)
    marks = np.repeat(patterns, counts, axis=0)
    learner = np.repeat(np.arange(len(marks)), 4)
    answers = Sequences(learner, 0 * learner, marks.ravel().astype(float))
    model, reached = fit_tracing(answers, 1)
    fitted = model.parameters[:, 0]
    assert fitted == approx(truth, abs=0.01)
    chances = [likelihood(each, *fitted) for each in patterns]
    assert reached[0] == approx(counts @ np.log(chances), abs=0.05)
    last = likelihood([1] * 4, *fitted) / likelihood([1] * 3, *fitted)
    assert model.one_step_ahead(answers)[-1] == approx(last)


def test_masterys_belief_follows_bayes_rule():
    belief = make("policy", "mastery").updated(np.full(2, 0.3), np.array([True, False]))
    assert belief == approx(0.1 + 0.9 * np.array([0.27 / 0.48, 0.03 / 0.52]))


@pytest.mark.parametrize(
    ("kind", "gains"),
    [
        ("flat", [0.3, 0.3]),
        ("challenge", [0.09, 0.18]),
        ("peaked", [0.3, 0.3 * np.exp(-2)]),
        ("success", [0.3, 0]),
        ("bkt", [2, 0]),
        ("tutor-web", [0.3 * (0.03903 - 21 * 0.000451) / (0.03903 - 0.000451)] * 2),
    ],
)
def test_what_a_question_teaches(kind, gains):
    practice = Practice(
        chance=np.array([0.7, 0.4]),
        correct=np.array([True, False]),
        learned=np.ones(2),
        luck=np.array([0.39, 0.41]),
        number=10,
    )
    assert make("learning", kind).taught(practice, 0.3, np.ones(2)) == approx(gains)


def test_memory_forgetting_and_time_limits():
    assert make("learning", "flat").remembered(np.array([3])) == approx(0.41 * np.log(4))
    cubic = make("learning", "tutor-web").remembered(np.array([2, 7, 9]))
    assert cubic == approx([2.5572, 3.97845, 3.97845])
    assert Forgetting().left_after(42) == approx((2**-3, 2**-14))
    assert list(TimeLimit().seconds(np.array([5, 7]))) == [180, 346]


def test_an_items_chance():
    item = Items(np.array([2.0]), np.array([1.0]), np.array([0.2]))
    assert item.chance(1.5) == approx(0.2 + 0.8 * expit(1))


def test_tapered_grades_weigh_the_newest_most():
    correct = np.array([[0, 0, 1], [1, 0, 0], [1, 1, 1]], bool)
    assert make("grading", "tapered")(correct) == approx(10 * np.array([49, 25, 110]) / 140)
    assert list(make("grading", "tutor-web")(correct)) == [1.25, 0, 7.75]


def test_an_ability_grade_is_cautious_and_cut_for_few_answers():
    correct = np.array([[1, 0] * 3], bool)
    grade = make("grading", "ability")(correct, np.zeros((1, 6), int), np.zeros(1))
    assert grade == approx(10 * expit(-0.5 / np.sqrt(6 / 4 + 1 / 4)) / 2, abs=0.005)


def test_tutor_webs_ranks_follow_the_grade():
    place = np.arange(1, 21) / 21
    weights = (place**0.8 * (1 - place) ** 0.2) ** 2
    found = make("policy", "tutor-web").by_rank(20, np.array([8.0]))
    assert found[0] == approx(weights / weights.sum())


def test_the_tracker_gives_the_posterior_mean_and_moves_the_item():
    record = ItemRecord(np.zeros(1), np.ones(1), np.full(1, 9.0), np.full(1, 2.0))
    tracker = AbilityTracker(record, None, drifts=False)
    tracker.begin_lecture(1)
    tracker.observe(np.zeros(1, int), np.zeros(1, bool), np.ones(1, bool))
    assert tracker.ability == approx(-2 * norm.expect(lambda x: x * expit(x)), abs=1e-4)
    assert tracker.bank.b == approx(0.5 / 1.25)
    tracker.count_errors(np.zeros(1, int), np.zeros(1, bool))
    assert tracker.wrong_share == approx(0.3)
    assert record.answers == 9


@pytest.mark.parametrize(
    ("policy", "step", "chance"), [("target", 0, 0.5), ("ramp", 0, 0.75), ("ramp", 29, 0.45)]
)
def test_a_policy_aims_at_its_chance(policy, step, chance):
    difficulty = np.linspace(-3, 3, 61)
    enrolled = draw(kind="drill", learners=2, items={"b": list(difficulty)}, true_items=True)
    chooser = make("policy", policy)
    state = replace(Session(enrolled, chooser.grading).reset(), step=step, ability=np.ones(2))
    assert difficulty[chooser(state, rng())] == approx(1 - logit(chance), abs=0.051)


def test_the_columns_of_a_drill_of_one_item():
    world = {"items": {"b": [0]}, "rate": 0.2, "stop": {"after": 3}, "forgetting": {}}
    enrolled = draw(kind="drill", learners=40, **world)
    session = play(enrolled, make("policy", "uniform"), rng(), traced=True)
    ability, grade = enrolled.ability, session.grades[0]
    skill, memory = 0.2 * (1 + 1 / 2 + 1 / 4), 0.41 * np.log(4)
    share = expit(ability + skill + memory)
    gain = share - expit(ability)
    later = expit(ability + skill * 0.5 ** (3 / 14) + memory / 2) - expit(ability)
    minutes = sum(each.seconds for each in session.trace).mean() / 60
    expected = {
        "gain": gain.mean(),
        "transfer": np.mean(expit(ability + skill) - expit(ability)),
        "retention": later.mean(),
        "gain_per_question": gain.mean() / 3,
        "gain_per_minute": gain.mean() / minutes,
        "retention_per_minute": later.mean() / minutes,
        "weakest_gain": gain[ability.argsort()[:10]].mean(),
        "strongest_skill": skill,
        "grade_bias": np.mean(grade - 10 * share),
        "grade_correlation": np.corrcoef(grade, share)[0, 1],
        "skills_left_early": np.mean(ability + skill < logit(0.8)),
        "ability_mse": np.mean((session.tracker.ability - ability - skill) ** 2),
    }
    curve = as_exhibit(session, rng())
    right = np.array([each.correct.mean() for each in session.trace])
    assert curve["right_se"] == approx(np.sqrt(right * (1 - right) / 40))
    assert curve["learned"] == approx([0, 0.2, 0.3])
    columns = columns_of(session)
    assert {name: columns[name] for name in expected} == approx(expected, abs=1e-4)


def test_the_pass_margin_sets_those_who_know_against_guessers_and_the_weak():
    enrolled = draw(kind="drill", learners=5, items={"b": [0]}, learning="none")
    guessing = np.array([False, False, True, False, False])
    enrolled = replace(enrolled, ability=np.array([1.0, 1, 1, -1, -1]), guessing=guessing)
    session = play(enrolled, make("policy", "uniform"), rng())
    session.grades[0] = [5, 4, 9, 0, 0]
    assert columns_of(session)["pass_margin"] == approx(1 / 2 - 1 / 3)


def test_regrets_their_errors_and_the_sentence_on_them():
    models = ["challenge", "success"]
    policies = ["uniform", "easy-first", "max-information"]
    results = study(policies, 4, kind="drill", learners=30, vary={"learning": models})
    found = results.robustness("gain")
    for model in models:
        rows = results.replicates.query("learning == @model")
        gains = rows.pivot(index="replicate", columns="method", values="gain")
        shortfall = gains.rsub(gains[gains.mean().idxmax()], axis=0)
        for policy in policies:
            regret = shortfall[policy].mean() / gains["uniform"].mean()
            error = (shortfall[policy] - regret * gains["uniform"]).sem() / gains["uniform"].mean()
            assert found.regret[model][policy] == approx(regret)
            assert found.mcse[model][policy] == approx(error)
    worst = found.regret[models].max(axis=1)
    assert list(found.regret["worst"]) == sorted(worst)
    assert found.mcse["worst"].iloc[0] == found.mcse[found.regret[models].iloc[0].idxmax()].iloc[0]
    assert f"`{worst.idxmin()}` is the safest" in results.findings[0]
    assert f"is {100 * worst.min():.1f} ±" in results.findings[0]
    assert f"{100 * worst.min():.1f}" in " ".join(glance(results))
    flip = next(each for each in found.flips if "easy-first" in each and "max-info" in each)
    won = "success" if flip.startswith("easy-first") else "challenge"
    assert f"under {won}, and loses" in flip


def test_a_logs_terms_count_only_earlier_rows():
    log = Log(
        learner=np.array([0, 0, 0, 1]),
        item=np.array([0, 1, 0, 1]),
        skill=np.zeros(4, int),
        correct=np.array([1.0, 0, 1, 0]),
        item_names=["easy", "hard"],
        notes=[],
    )
    assert list(count_earlier(log.learner, log.item)) == [0, 0, 1, 0]
    counts = np.expm1(pd.DataFrame(count_terms(log)))
    assert list(counts.iloc[2]) == approx([1, 0, 1, 1, 1, 2])
    assert list(tutor_web_terms(log, log.marked)["rankdiff"]) == [0, 1, 0, 1]
