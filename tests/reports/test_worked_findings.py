"""Findings, on methods whose errors are set by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import edusim
from edusim.core.measure import Rows
from edusim.core.phrases import decimals, number, with_error
from edusim.effects.measures import MEASURES
from edusim.reports.on_ideals import graded
from edusim.study.chance import beyond_chance, p_above, p_as_often
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.worker import Chunk, Key
from edusim.study.verdicts import leads, ordinary_rows, ranking, replicates_wanted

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
    under = text.index("`under` does not recover the true effect: it finds 0.200 ± 0.010 SD where")
    assert under < text.index("`over` does not recover the true effect: it finds 0.700 ± 0.010")


def test_a_slight_miss_is_told_from_a_grave_one():
    wide = np.resize([1.0, -1.0], COUNT)
    assert "`a` seems to recover" in said(a=answers(0.15, noise=wide))
    assert "`a` does not recover" in said(a=answers(0.4, noise=wide))
    tests = pd.DataFrame({"gap": [-0.02, -0.03, 0.04], "ideal": 0.95, "is_share": True})
    tests = tests.assign(
        mcse=0.002, error=0.002, used=10_000, better="", misses=True, doubtful=False
    )
    assert list(graded(tests, side=-1)["is_off"]) == [False, True, False]


def test_a_near_miss_is_neither_accused_nor_cleared():
    text = said(near=answers(0.022))
    assert "It takes more replicates to tell whether `near` recovers the true effect" in text
    assert "recover the true effect" not in text


def test_coverage_has_its_side():
    text = said(narrow=answers(misses=30), sound=answers(), wide=answers(misses=0))
    assert "`sound` and `wide` seem to give trustworthy 95% intervals; `narrow` does not." in text
    assert "they hold the truth in 70.0 ± 4.6% of studies" in text


def test_false_alarms_are_judged_only_with_no_effect():
    text = said(rash=answers(truth=0, rejects=30), shy=answers(truth=0, rejects=0))
    assert "`shy` seems to keep false alarms to 5%; `rash` does not." in text
    assert "not there in 30.0 ± 4.6% of studies" in text
    assert "ower" not in text
    assert "false alarms" not in said(keen=answers(rejects=30))


def test_power_is_no_contest_and_names_those_at_fault():
    text = said(a=answers(rejects=60), biased=answers(0.3, rejects=100))
    assert "best on power" not in text
    assert "for `biased`; bias or faulty intervals make this misleading for `biased`." in text


def test_rival_truths_are_noted():
    assert "different truths" in " ".join(run_of(a=answers(), b=answers(truth=0.6)).notes)
    assert "different truths" not in " ".join(run_of(a=answers(), b=answers(truth=0.51)).notes)


def test_the_lead_is_over_the_nearest_rival():
    run = run_of(far=answers(noise=5 * NOISE + 0.1), best=answers(), next=answers(0.1))
    rmse = run.task.measure("rmse")
    (lead,) = leads(run, rmse, ordinary_rows(run)).itertuples()
    assert (lead.method, lead.versus, lead.clear) == ("best", "next", True)
    assert lead.value == pytest.approx(math.sqrt(0.02) - 0.1)
    assert "`best` does best on typical error" in " ".join(run.findings)
    table = ranking(run, rmse, [0])
    assert list(table["method"]) == ["best", "next", "far"]
    assert list(table["behind"]) == pytest.approx(np.sqrt([0.01, 0.02, 0.26]) - 0.1)
    assert list(table["best_in"]) == [1, 0, 0]


def test_a_lead_over_one_rival_alone_is_not_clear():
    text = said(far=answers(1.0), best=answers(), close=answers(0.01))
    assert "No one method clearly does best on typical error" in text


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
