"""A task, a measure and an estimand from outside, with no edit to edusim."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_near, measure

import edusim
from edusim.study.evaluation import evaluate
from edusim.study.scenario import Scenario

COINS = """
import edusim

class Guessing(edusim.Task):
    columns = ("guess", "chance")
    measures = [
        edusim.Measure("error", "Guess less chance.", lambda r: r.guess - r.chance, ideal=0),
        edusim.Measure("square", "Squared.", lambda r: (r.guess - r.chance) ** 2, better="lower"),
    ]

    def score(self, draw, method, rng):
        tosses, chance = draw
        return [edusim.Row({"chance": chance, "guess": method(tosses, rng)})]

class Coin(edusim.World):
    task = Guessing
    tosses: int = 10

    def draw(self, rng):
        return rng.random(self.tosses) < 0.3, 0.3

def share(tosses, rng, pull=0.0):
    return (1 - pull) * tosses.mean() + pull / 2

large = edusim.Measure("large", "Estimates above 0.3.", lambda r: r.estimate > 0.3, is_share=True)
"""
STUDY = """
replications = 400
world = { kind = "coin" }
vary = { tosses = [10, 40] }
methods = { share = {}, shrunk = { kind = "share", pull = 0.5 } }
"""


@pytest.fixture(autouse=True)
def _files():
    Path("coins.py").write_text(COINS)
    Path("study.toml").write_text(STUDY)


@pytest.mark.slow
def test_a_toy_task_runs_reports_and_loads_without_its_code(cli):
    done = cli("run study.toml --plugin coins.py --jobs 2 --out out")
    assert done.status == 0, done.err
    assert "Guess less chance." in Path("out/report.html").read_text()
    assert cli("resume out --reps 500 --jobs 1 --plugin coins.py").status == 0
    Path("coins.py").unlink()
    results = edusim.load("out")
    assert_near(measure(results, "share", "square", tosses=10), 0.3 * 0.7 / 10)
    assert_near(measure(results, "shrunk", "error", tosses=40), 0.1)
    assert set(results.summary["used"]) == {500}
    assert len(results.differences) == 4
    assert (results.save("again") / "figures/square.svg").exists()


def test_a_measure_from_python_has_its_error_and_survives_saving():
    size = edusim.Measure("mae", "Mean absolute error.", lambda r: abs(r.estimate - r.truth))
    scenario = {"world": {"kind": "course", "students": 20}, "methods": ["raw"]}
    results = edusim.run(scenario, replications=50, jobs=1, measures=size, out="out")
    errors = abs(results.replicates["estimate"] - results.replicates["truth"])
    found = measure(results, "raw", "mae")
    assert (found.value, found.mcse) == pytest.approx((errors.mean(), errors.sem()))
    assert "mae" in repr(results)
    pd.testing.assert_frame_equal(edusim.load("out").summary, results.summary)


def test_a_measure_from_a_plug_in_goes_by_its_name():
    scenario = {"world": {"kind": "course"}, "methods": ["raw"], "measures": ["large"]}
    results = edusim.run(scenario, replications=400, jobs=1, plugins="coins.py")
    assert_near(measure(results, "raw", "large"), 0.5)


@pytest.mark.parametrize(
    ("compute", "message"),
    [(lambda r: r.estimat, "Did you mean 'estimate'"), (lambda r: r.se.mean(), "for each row")],
)
def test_a_slip_in_a_measure_is_named_before_the_run(compute, message):
    with pytest.raises(edusim.InputError, match=f"the measure mine: .*{message}"):
        edusim.run("added-value", measures=edusim.Measure("mine", "", compute), out="out")
    assert not Path("out").exists()


def test_an_estimand_of_ones_own_gives_the_truth():
    class Largest(edusim.Estimand):
        name = "largest"

        def true_value(self, cohort, truth, estimate):
            return truth.gain().max()

    class Known(edusim.World):
        def draw(self, rng):
            truth = edusim.Truth(np.zeros(4), np.array([1.0, 7, 2, 3]))
            return edusim.Cohort(np.zeros(4), np.zeros(4)), truth

    def guess(cohort, rng):
        return edusim.Estimate(5, 1, target=Largest())

    results = edusim.run({"world": Known}, methods=guess, replications=2, jobs=1)
    assert measure(results, "guess", "bias", estimand="largest").value == -2


def test_evaluate_gives_the_numbers_of_a_run():
    table = {"world": {"kind": "course"}, "methods": {"raw": {}}}
    (found,) = evaluate(Scenario(**table), {"students": 30}, "rmse", 40, seed=3)
    run = edusim.run(table, set={"students": 30}, replications=40, seed=3, jobs=1)
    expected = measure(run, "raw", "rmse")
    assert (found.value, found.mcse, found.used) == (expected.value, expected.mcse, 40)


def test_a_column_cannot_take_the_name_of_a_rows_own(refused):
    Path("coins.py").write_text(COINS.replace('("guess", "chance")', '("error", "chance")'))
    assert "column 'error'" in refused("run study.toml --plugin coins.py")
