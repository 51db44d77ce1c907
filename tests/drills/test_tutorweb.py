import numpy as np
import pandas as pd
import pytest
from helpers import Z, make, measure, rng, shared, study

from edusim import DrillState
from edusim.drills.items.response import Items
from edusim.drills.policies.tutorweb import BIAS
from edusim.drills.session.rules import TimeLimit


def marks(text):
    return np.array([[mark == "R" for mark in text]], bool)


def history(text):
    return [(int(each[:-1]) - 1, each[-1] == "R") for each in text.split()]


def cases():
    return pd.read_csv(shared("drills/tutorweb_pmf.csv"), keep_default_na=False).groupby("case")


def test_probabilities_match_production():
    for _, rows in cases():
        case = rows.iloc[0]
        weights = make("policy", "tutor-web", power=case.gpow).by_rank(
            case.n_items, np.array([case.grade])
        )[0]
        answers = history(case.history)
        latest = {item: (right, len(answers) - k) for k, (item, right) in enumerate(answers)}
        for item, (right, age) in latest.items():
            weights[item] *= BIAS[int(right), min(age, 22)]
        np.testing.assert_allclose(weights / weights.sum(), rows["probability"], atol=1e-12, rtol=0)


def test_the_policy_draws_with_those_probabilities():
    learners = 20_000
    for _, rows in cases():
        case, answers, memory = rows.iloc[0], history(rows["history"].iloc[0]), {}
        if not answers and case.grade != 7.5:
            continue
        policy, count = make("policy", "tutor-web", power=case.gpow), case.n_items
        past = np.array(answers, int).reshape(-1, 2).T[:, None].repeat(learners, axis=1)
        for step in range(len(answers) + 1):
            active = np.full(learners, step == len(answers))
            state = DrillState(
                learners=learners,
                items=count,
                current=range(count),
                step=step,
                asked=past[0, :, :step],
                correct=past[1, :, :step] == 1,
                seconds=None,
                seen=None,
                active=active,
                grade=np.full(learners, case.grade),
                ability=None,
                bank=Items(*np.ones((3, count))),
                wrong_share=np.arange(count) / count,
                skill=None,
                prerequisites=None,
                day=0.0,
                clock=None,
                last_seen=None,
                earlier=None,
                memory=memory,
            )
            chosen = policy(state, rng(step))
        expected = learners * rows["probability"].to_numpy()
        assert (
            np.abs(np.bincount(chosen, minlength=count) - expected) < 4.5 * expected**0.5 + 1
        ).all()


def test_grades_match_production_exactly():
    for case in pd.read_csv(
        shared("drills/tutorweb_grades.csv"), keep_default_na=False
    ).itertuples():
        grading = make(
            "grading",
            "tutor-web",
            newest=case.alpha,
            power=case.s,
            shortest=case.nmin,
            longest=case.nmax,
        )
        assert grading(marks(case.answers + "R")) == case.grade_next_right, case
        assert not case.answers or grading(marks(case.answers)) == case.grade, case


def test_time_limits_match_production():
    for low, high, centre, width, grade, seconds in pd.read_csv(
        shared("drills/tutorweb_timeouts.csv")
    ).to_numpy():
        limit = TimeLimit(shortest=60 * low, longest=60 * high, grade=centre, width=width)
        assert limit.seconds(np.array([grade])) == seconds


def test_a_pure_guesser_touches_grade_five_more_often_than_not():
    world = {
        "learners": 4000,
        "items": 5,
        "behaviour": {"guessers": 1},
        "stop": {"grade": 5, "after": 100},
    }
    passing = measure(study(["uniform"], 2, kind="drill", **world), "uniform", "guessers_pass")
    assert passing.value == pytest.approx(0.56, abs=0.005 + Z * (0.25 / 8000) ** 0.5)


@pytest.mark.parametrize(
    ("kind", "expected"), [("all", 6), ("first", 10), ("last", 2.5), ("last-half", 2)]
)
def test_the_plain_schemes(kind, expected):
    assert make("grading", kind)(marks("R" * 10 + "W" * 8 + "RR")) == expected
    assert make("grading", kind)(marks("RR")) == 2.5
