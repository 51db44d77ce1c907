import math
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import Z, rng
from scipy.special import ndtr
from statsmodels.stats.power import TTestIndPower

import edusim
from edusim.core.errors import InputError
from edusim.effects.power.search import NoValue, OutOfReach, Point, PowerSearch


def plan(solve="students", methods=("raw",), replications=400, jobs=1, seed=0, **world):
    scenario = {"world": {"kind": "course"} | world}
    return edusim.power(
        scenario, solve=solve, methods=methods, replications=replications, jobs=jobs, seed=seed
    )


def search_on(curve, random, allows=lambda value: value > 0, whole=True, budget=8000):
    def run(value, count):
        power = random.binomial(count, curve(value)) / count
        return Point(value=value, power=power, replications=count, failed=0, signal=curve(value))

    return PowerSearch(run=run, allows=allows, is_whole=whole, target=0.8, budget=budget)


@pytest.mark.parametrize("budget", [400, 8000])
@pytest.mark.parametrize(
    ("curve", "start", "whole", "answer"),
    [
        (lambda n: ndtr(0.1 * n**0.5 - 1.96), 200, True, 785),
        (lambda n: ndtr(0.4 * n**0.5 - 1.96), 200, True, 50),
        (lambda n: ndtr(1.1 * n**0.5 - 1.96), 2, True, 7),
        (lambda effect: ndtr(-7 * effect - 1.96), -3.0, False, -0.40023),
        (lambda share: ndtr(60 * (share - 0.7)), 0.1, False, 0.714027),
        (lambda n: ndtr(0.4 * math.log(n) - 1.5), 40, True, 349),
        (lambda noise: ndtr(5 - 9 * noise), 0.1, False, 0.46204),
    ],
)
def test_the_interval_covers_a_known_answer_nineteen_times_in_twenty(
    curve, start, whole, answer, budget
):
    random, covered = rng(), []
    for _ in range(500):
        search = search_on(curve, random, lambda value: value * start > 0, whole, budget)
        with suppress(NoValue):
            value, low, high = search.solve(start)
            covered.append(low <= answer <= high)
            assert low <= value <= high
            assert isinstance(value, int) == whole
            assert search.points[-1].replications == budget
    assert len(covered) >= (495 if budget == 8000 else 250)  # few replicates can miss a slow rise
    margin = Z * (0.05 * 0.95 / len(covered)) ** 0.5
    assert np.mean(covered) > 0.95 - margin
    assert whole or np.mean(covered) < 0.95 + margin  # rounding up can only add to it


def test_power_that_levels_off_just_under_the_target_seldom_gets_a_value():
    random, values = rng(), []
    for _ in range(400):
        with suppress(NoValue):
            values.append(search_on(lambda n: 0.78 * ndtr(0.3 * n**0.5 - 1.96), random).solve(100))
    assert len(values) / 400 < 0.05 + Z * (0.05 * 0.95 / 400) ** 0.5


def test_a_target_just_past_the_worlds_limit_is_out_of_reach():
    random = rng()
    for _ in range(100):
        search = search_on(lambda n: ndtr(0.1 * n**0.5 - 1.96), random, lambda n: 0 < n <= 730)
        with pytest.raises(OutOfReach):
            search.solve(200)


class Tabled(edusim.World):
    parameters: dict[str, float]

    def draw(self, rng):
        untreated = rng.standard_normal(60)
        treated = untreated + self.parameters["gain"]
        arm = np.arange(60) < 30
        cohort = edusim.Cohort(np.where(arm, treated, untreated), arm)
        return cohort, edusim.Truth(untreated, treated)


def test_it_solves_for_a_key_within_a_dict():
    world = {"kind": Tabled, "parameters": {"gain": 0.3}}
    _, value, low, high = plan("parameters.gain", **world).table.iloc[0]
    assert abs(value - TTestIndPower().solve_power(nobs1=30, alpha=0.05, power=0.8)) < high - low
    with pytest.raises(InputError, match="takes a parameter of the world"):
        plan("parameters.gains", **world)


def test_a_failed_replicate_finds_nothing():
    def fails_half_the_time(cohort, rng):
        if rng.random() < 0.5:
            raise InputError("no luck.")
        return edusim.Estimate(1, 0.01)

    result = plan("effect", [fails_half_the_time], 100, students=10)
    assert "cannot be reached" in repr(result)
    assert list(result.curve["power"]) == pytest.approx(list(result.curve["used"] / 100))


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


def test_a_real_course_plans_within_and_beyond_its_own_size():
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
    assert result.table["value"][0] > 1000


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
