"""Every measure of every task, on a case that is small enough to work by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from helpers import assert_near, measure, study
from scipy.special import expit

import edusim
from edusim.forecasts.years import Records, Years


def values(results, estimand):
    rows = results.summary.query("estimand == @estimand")
    return dict(zip(rows["measure"], rows["value"], strict=True))


def test_the_effect_measures():
    rows = pd.DataFrame(
        [
            (3.0, 1.0, 2.0, 4.0, 0.01, 1.0),
            (-2.0, 1.0, -3.0, -1.0, 0.02, 1.0),
            (7.0, 3.0, 1.0, 13.0, 0.03, 2.0),
            (1.0, 2.0, -3.0, 5.0, 0.60, 2.0),
            (6.0, 1.0, 5.0, 7.0, 0.04, 4.0),
        ],
        columns=["estimate", "se", "low", "high", "p", "truth"],
    )
    found = edusim.summarize(rows, "truth", ignore="truth").set_index("measure")
    # The errors are 2, −3, 5, −1 and 2.
    assert found["value"].to_dict() == pytest.approx(
        {
            "truth": 2,
            "bias": 1,
            "empirical_se": math.sqrt(38 / 4),
            "rmse": math.sqrt(43 / 5),
            "model_se": math.sqrt(16 / 5),
            "coverage": 2 / 5,
            "power": 4 / 5,
            "wrong_sign": 1 / 4,
            "exaggeration": 18 / 8,
        }
    )
    assert found.loc["bias", "mcse"] == pytest.approx(math.sqrt(38 / 4 / 5))
    assert found.loc["power", "mcse"] == pytest.approx(math.sqrt(0.8 * 0.2 / 5))


class FiveStudents(edusim.World):
    task = "forecast"

    def draw(self, rng):
        features = np.array([[50.0, 0], [62, 0], [63, 0], [70, 10], [85, 5]])
        score = np.array([40.0, 70, 80, 60, 100])
        students = Records(features=features, score=score, best=score + 10)
        twice = Records(*(np.concatenate([each, each]) for each in vars(students).values()))
        return Years(
            names=("quiz", "bonus"), past=twice, current=students, ablate=("bonus",), claim=0.3
        )


class AddsUp(edusim.Predictor):
    def fit(self, x, y, rng):
        return self

    def predict(self, x):
        return x.sum(axis=1)


def test_the_forecast_measures():
    results = edusim.run({"world": FiveStudents}, methods=[AddsUp], replications=3, jobs=1)
    # The forecasts are 50, 62, 63, 80 and 90, so the errors are 10, −8, −17, 20 and −10.
    found = values(results, "new")
    assert math.isnan(found.pop("r_squared_lost"))
    assert found == pytest.approx(
        {
            "r_squared": 1 - 953 / 2000,
            "r_squared_sd": 0,
            "rmse": math.sqrt(953 / 5),
            "best_r_squared": 1 - 500 / 2000,
            "reaches_claim": 1,
            "recall": 1 / 2,
            "precision": 1 / 3,
            "calibration_slope": 1030 / 1008,
            "calibration_bias": -1,
        }
    )
    # Without the bonus, the last two errors are 10 and −15.
    assert values(results, "without bonus")["r_squared_lost"] == pytest.approx(-175 / 2000)


DIFFICULTY = np.array([-1.0, 0, 1, 2])


def first_item(state, rng):
    return np.zeros(state.learners, int)


class ByChance(edusim.Learning):
    def __call__(self, practice, rate):
        return rate * practice.chance


class ShareRight(edusim.Grading):
    def __call__(self, correct):
        return 10 * correct.mean(axis=1)


def drill(replications=1, policy=first_item, **world):
    usual = {
        "learners": 4,
        "items": {"b": DIFFICULTY.tolist()},
        "reserved": 2,
        "calibrated": False,
        "stop": {"after": 1},
    }
    return study({"mine": policy}, replications, kind="drill", **usual | world)


def test_the_drill_measures_of_learning():
    forgetting = {"skill_half_life": 6, "memory_half_life": 3, "delay_days": 6}
    learning = {"kind": ByChance, "memory": 1.0}
    world = {"learning": learning, "rate": 0.5, "forgetting": forgetting}
    results = drill(**world)
    given = results.scenario.world | {"learning": learning}
    log = edusim.sample({"world": given, "seed": 1}, reveal=True)
    ability = log["true_ability"].to_numpy()
    skill = 0.5 * expit(ability - DIFFICULTY[0])
    memory = np.array([math.log(2), 0, 0, 0])

    def share_right(skill, memory):
        return expit((ability + skill)[:, None] + memory - DIFFICULTY)

    rise = share_right(skill, memory) - share_right(0, 0)
    kept = share_right(skill / 2, memory / 4) - share_right(0, 0)
    found = values(results, "learners")
    expected = {
        "gain": rise.mean(),
        "transfer": rise[:, [1, 3]].mean(),
        "retention": kept.mean(),
        "gain_per_question": rise.mean(),
        "gain_per_minute": rise.mean() / found["minutes"],
        "weakest_gain": rise[ability.argmin()].mean(),
        "weakest_skill": skill.min(),
        "strongest_skill": skill.max(),
        "answers": 1,
        "exposure": 1,
        "coverage_of_bank": 1 / 4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_the_drill_measures_of_time_and_grades():
    # Two items are sure to be right, and two to be wrong. So everyone knows half of the bank.
    world = {"items": {"b": [-40, -39, 39, 40]}, "learning": "none", "stop": {"after": 3}}
    right = values(drill(policy={"kind": first_item, "grading": ShareRight}, **world), "learners")
    assert (right["grade"], right["grade_bias"]) == pytest.approx((10, 5))
    assert (right["answers"], right["dropout"], right["easy_top_grade"]) == (3, 0, 1)

    def last_item(state, rng):
        return np.full(state.learners, 3)

    limit = {"shortest": 70, "longest": 70}
    behaviour = {"time_limit": limit, "error_seconds": 20, "patience": 2, "quitting": 1}
    wrong = values(drill(policy=last_item, behaviour=behaviour, **world), "learners")
    assert (wrong["answers"], wrong["dropout"], wrong["grade"]) == (2, 1, 0)
    assert wrong["minutes"] == pytest.approx(2 * (70 + 20) / 60)


def test_the_drill_measures_of_guessing_and_of_ability():
    policy = {"kind": first_item, "grading": ShareRight}
    behaviour = {"guessers": 0.25, "guess_chance": 0.2}
    guessing = drill(30, policy, learners=100, behaviour=behaviour)
    assert_near(measure(guessing, "mine", "guessers_pass"), 0.2)

    # An item that is always right says nothing, so the estimate stays at 0.
    blind = drill(
        30, learners=200, items={"b": [-40]}, learning="none", true_items=True, ability_sd=2
    )
    assert_near(measure(blind, "mine", "ability_rmse"), 2)

    # One even bet each: the grade is 0 or 10, and its correlation with the chance is SD / ½.
    chances = expit(np.random.default_rng(0).standard_normal(10**6))
    even = drill(30, policy, learners=500, items={"b": [0]}, learning="none")
    assert_near(measure(even, "mine", "grade_correlation"), 2 * chances.std())


def test_the_drill_measures_of_skills_and_of_retention_a_minute():
    # Half right masters a skill, at 1.2. Repeats add 1, ½, ¼ and ⅛, so two of four are wasted.
    items = {"b": [1.2, 1.2, 1.2, 1.2], "skill": [0, 1, 2, 3]}
    world = {"items": items, "skills": {"mastered": 0.5}, "ability_sd": 0.001, "rate": 1}
    found = values(drill(stop={"after": 4}, forgetting={}, **world), "learners")
    assert (found["wasted_practice"], found["skills_left_early"]) == (2, 3 / 4)
    assert found["retention_per_minute"] == pytest.approx(found["retention"] / found["minutes"])
