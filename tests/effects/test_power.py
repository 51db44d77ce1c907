import math
from pathlib import Path

import numpy as np
import pytest
from helpers import Z, rng
from scipy.special import ndtr
from statsmodels.stats.power import TTestIndPower

import edusim
from edusim.effects.power.search import Point, Search


def plan(solve="students", methods=("raw",), replications=400, jobs=1, seed=0, **world):
    scenario = {"world": {"kind": "course"} | world}
    return edusim.power(
        scenario, solve=solve, methods=methods, replications=replications, jobs=jobs, seed=seed
    )


@pytest.mark.parametrize(
    ("curve", "start", "whole", "answer"),
    [
        (lambda n: ndtr(0.1 * n**0.5 - 1.96), 200, True, 785),
        (lambda n: ndtr(0.4 * n**0.5 - 1.96), 200, True, 50),
        (lambda n: ndtr(1.1 * n**0.5 - 1.96), 2, True, 7),
        (lambda effect: ndtr(-7 * effect - 1.96), -3.0, False, -0.40023),
        (lambda noise: ndtr(5 - 9 * noise), 0.1, False, 0.46204),
    ],
)
def test_the_interval_covers_a_known_answer_nineteen_times_in_twenty(curve, start, whole, answer):
    random, covered = rng(), []

    def measure(value, count):
        return Point(value, random.binomial(count, curve(value)) / count, count, 0, curve(value))

    for _ in range(600):
        search = Search(measure, lambda value: value * start > 0, whole, 0.8, 8000)
        _, low, high = search.solve(start)
        covered.append(low <= answer <= high)
        assert sum(p.replications for p in search.points if abs(p.power - 0.8) < 0.1) >= 8000
    assert np.mean(covered) > 0.95 - Z * (0.05 * 0.95 / 600) ** 0.5


@pytest.mark.slow
@pytest.mark.parametrize("effect", [0.2, 0.5, 0.8])
def test_it_lands_on_the_t_tests_closed_form(effect):
    expected = 2 * TTestIndPower().solve_power(effect, alpha=0.05, power=0.8)
    found = plan(effect=effect, replications=8000, jobs=2).table["value"][0]
    assert abs(found - expected) <= max(3, 0.04 * expected)


def test_it_solves_for_the_effect_with_numbers_that_no_worker_changes():
    one, two = (plan("effect", jobs=jobs, students=60).table for jobs in (1, 2))
    assert one.equals(two)
    _, value, low, high = one.iloc[0]
    assert abs(value - TTestIndPower().solve_power(nobs1=30, alpha=0.05, power=0.8)) < high - low


def test_power_bought_with_bias_gets_no_size():
    result = plan(methods=["raw", "ancova"], selection={"on": "prior"})
    assert list(result.table["value"].isna()) == [True, False]
    assert "raw: no answer, because its test is not valid" in repr(result)


def test_a_real_course_plans_up_to_its_own_size():
    rows = edusim.sample({"world": {"kind": "course", "students": 150}})
    world = {
        "kind": "gradebook",
        "file": rows,
        "outcome": "exam",
        "group": "treated",
        "prior": ["prior_1"],
    }
    assert 20 < plan(**world, effect=0.8, assignment="random").table["value"][0] < 100
    result = plan(**world, effect=0.1, assignment="random")
    assert math.isnan(result.table["value"][0])
    assert "cannot be reached" in repr(result)
    assert result.curve["value"].max() == 150


def test_each_estimand_of_a_family_is_solved_for():
    result = plan("experiments", ["pooled"], 100, students=30, effect=0.5, experiments=4)
    assert list(result.table["method"]) == ["pooled: overall", "pooled: experiment"]
    assert result.table["value"][0] < result.table["value"][1] < 60


def test_the_command(cli, refused):
    Path("s.toml").write_text(
        'world = { kind = "course", selection = { by = "section" }, sections = 10 }\n'
        "methods = { raw = {} }"
    )
    outcome = cli(
        "power s.toml --solve sections --set effect=0.6 --reps 100 --jobs 1 --csv --out plan"
    )
    assert outcome.out.startswith("method,value,low,high\nraw,")
    assert Path("plan/figures/power-curve.svg").exists()
    assert "Did you mean 'students'" in refused("power s.toml --solve student")
    assert "must be a number" in refused("power s.toml --solve curved")
    assert "between alpha and 1" in refused("power s.toml --solve students --target 80")
    assert "drill-trial" in refused("power adaptive-test --solve learners")
