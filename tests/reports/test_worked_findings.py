"""Findings, on methods whose errors are set by hand."""

import math

import numpy as np
import pytest
from scipy import stats

import edusim
from edusim.core.measure import Rows
from edusim.core.phrases import decimals, number, with_error
from edusim.effects.measures import MEASURES
from edusim.study.chance import beyond_chance, p_above, p_as_often
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.worker import Chunk, Key
from edusim.study.verdicts import leads, ranking, replicates_wanted

COUNT = 100
NOISE = np.resize([0.1, -0.1], COUNT)
"""Its mean is 0, with an MCSE of 0.01005."""


def answers(bias=0.0, truth=0.5, misses=5, rejects=5, noise=NOISE):
    """The first replicates miss the truth, and the first reject."""
    place = np.arange(COUNT)
    truths = np.full(COUNT, truth)
    low = np.where(place < misses, truths + 1, truths - 1)
    p = np.where(place < rejects, 0.01, 0.07)
    return np.column_stack([truths + bias + noise, np.ones(COUNT), low, truths + 2, p, truths])


def run_of(**methods):
    scenario = {"world": {"kind": "course"}, "methods": {name: {"kind": "raw"} for name in methods}}
    small = edusim.run(scenario, replications=2, jobs=1)
    ledger = Ledger()
    places = np.repeat(np.arange(len(methods)), COUNT)
    replicates = np.tile(np.arange(COUNT), len(methods))
    chunk = Chunk(
        cell=0,
        replicates=range(COUNT),
        keys=[Key(method=name, estimand="everyone", unit="", error="") for name in methods],
        index=np.column_stack([replicates, places]),
        values=np.vstack(list(methods.values())),
        seconds=0,
    )
    ledger.add(Piece.of(chunk, small.task.columns))
    scenario = small.scenario.changed(replications=COUNT, measures=("rmse", "bias", "power"))
    return edusim.Results(
        scenario=scenario, manifest=small.manifest, task=small.task, ledger=ledger
    )


def said(**methods):
    return " ".join(run_of(**methods).findings)


def test_a_bias_has_its_side_and_the_largest_comes_first():
    text = said(over=answers(0.2), under=answers(-0.3))
    assert "`under` comes out 0.300 ± 0.010 SD too low. `over` comes out 0.200 ± 0.010" in text
    assert "0.200 ± 0.010 SD too high." in text
    assert "no bias beyond" not in text


@pytest.mark.parametrize("bias", [0.015, -0.015])
def test_the_bound_on_a_bias_is_the_far_end_of_the_widest_interval(bias):
    # 0.015 + 1.984 × 0.01005 = 0.03494, which is rounded up.
    assert "`a` and `b` show no bias beyond ± 0.035 SD." in said(a=answers(), b=answers(bias))


def test_a_near_miss_is_neither_accused_nor_cleared():
    text = said(near=answers(0.022))
    assert "More replicates are needed to judge the bias of `near`" in text
    assert "comes out" not in text
    assert "no bias beyond" not in text


def test_coverage_has_its_side():
    text = said(narrow=answers(misses=30), sound=answers(), wide=answers(misses=0))
    assert "The 95% intervals cover too seldom for `narrow` (0.700 ± 0.046)." in text
    assert "more often than they need to for `wide`" not in text
    assert "No method's 95% intervals clearly cover too seldom." in said(sound=answers())


def test_false_alarms_are_judged_only_with_no_effect():
    text = said(rash=answers(truth=0, rejects=30), shy=answers(truth=0, rejects=0))
    assert "false alarms exceed 5% for `rash` (0.300 ± 0.046)." in text
    assert "ower" not in text
    assert "false alarms" not in said(keen=answers(rejects=30))


def test_power_is_told_only_of_methods_without_a_fault():
    text = said(a=answers(rejects=60), b=answers(rejects=20), biased=answers(0.3, rejects=100))
    assert "no fault, power runs from 0.200 ± 0.040 (`b`) to 0.600 ± 0.049 (`a`)." in text


def test_rival_truths_are_noted():
    assert "different truths" in " ".join(run_of(a=answers(), b=answers(truth=0.6)).notes)
    assert "different truths" not in " ".join(run_of(a=answers(), b=answers(truth=0.51)).notes)


def test_the_lead_is_over_the_nearest_rival():
    run = run_of(far=answers(noise=5 * NOISE + 0.1), best=answers(), next=answers(0.1))
    rmse = run.task.measure("rmse")
    (lead,) = leads(run, rmse).itertuples()
    assert (lead.method, lead.versus, lead.clear) == ("best", "next", True)
    assert lead.value == pytest.approx(math.sqrt(0.02) - 0.1)
    assert "`best` has the lowest rmse." in " ".join(run.findings)
    table = ranking(run, rmse, [0])
    assert list(table["method"]) == ["best", "next", "far"]
    assert list(table["behind"]) == pytest.approx(np.sqrt([0.01, 0.02, 0.26]) - 0.1)
    assert list(table["best_in"]) == [1, 0, 0]


def test_a_lead_over_one_rival_alone_is_not_clear():
    text = said(far=answers(1.0), best=answers(), close=answers(0.01))
    assert "No method clearly has the lowest rmse." in text


def test_every_measure_of_an_estimator_by_hand():
    rows = Rows(
        {
            "estimate": np.array([3.0, -1.0, 2.0, 6.0]),
            "truth": np.array([2.0, 2.0, 2.0, 0.0]),
            "se": np.array([1.0, 1.0, 3.0, 5.0]),
            "low": np.array([2.0, -3.0, 0.0, 1.0]),
            "high": np.array([4.0, 1.0, 2.0, 9.0]),
            "p": np.array([0.01, 0.04, 0.05, 0.001]),
        },
        np.arange(4),
        alpha=0.05,
    )
    errors = np.array([1, -3, 0, 6])
    expected = {
        "truth": (1.5, 0.5),
        "bias": (1, stats.sem(errors)),
        "empirical_se": (math.sqrt(14), math.sqrt(14 / 6)),
        "rmse": (math.sqrt(11.5), stats.sem(errors**2) / (2 * math.sqrt(11.5))),
        "model_se": (3, stats.sem([1, 1, 9, 25]) / 6),
        "coverage": (0.5, 0.25),
        "power": (0.75, math.sqrt(3) / 8),
        "wrong_sign": (0.5, stats.sem([-1, 1, 0, 0])),
        "exaggeration": (1, stats.sem([1, -1, 0, 0])),
    }
    for measure in MEASURES:
        assert measure.of(rows)[:2] == pytest.approx(expected[measure.name]), measure.name


def test_the_rule_for_chance():
    assert p_above(0.3, 0.1, 4) == pytest.approx(stats.t.sf(3, 4))
    assert p_above(0.3, 0.0, 4) == 1 / 32
    assert p_as_often(0.09, 400, 0.05) == pytest.approx(stats.binom.sf(35, 400, 0.05))
    assert p_as_often(0.0, 400, 0.05) == 1
    assert [beyond_chance(0.004, tests) for tests in (1, 2, 3)] == [True, True, False]
    assert [replicates_wanted(tests) for tests in (1, 100)] == [300, 500]


def test_figures_are_rounded_to_their_errors():
    assert with_error(0.12345, 0.02) == "0.123 ± 0.020"
    assert with_error(0.12346, 0.0004) == "0.1235 ± 0.0004"
    assert with_error(-0.01, math.nan, 1) == "0.0 ± ?"
    assert [decimals(error) for error in (20, 0.2, 0.09, 0)] == [0, 1, 2, 0]
    assert number(3.14159, 10) == "3.1"
