from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import assert_near, draw, make, measure, rng, shared, study

import edusim
from edusim.effects.numerics.leave_one_out import blend, line_without_self, loop

CASES = ["small", "unbalanced", "binary", "large"]


def trial(case):
    if case == "star":
        expected = pd.read_csv(shared("experiments/star_expected.csv")).iloc[0]
        return pd.read_csv(shared("experiments/star_kindergarten.csv")), expected
    rows = pd.read_csv(shared("experiments/synthetic_trials.csv")).query("case == @case")
    return rows, pd.read_csv(shared("experiments/synthetic_expected.csv"), index_col=0).loc[case]


@pytest.mark.parametrize("case", [*CASES, "star"])
def test_estimates_match_estimatr_and_drct(case):
    rows, expected = trial(case)
    prior = ["female", "free_lunch", "birth"] if case == "star" else ["x1", "x2", "x3"]
    on_prediction = {"covariates": ["prediction"]}
    methods = {"dm": "raw", "rebar": {}, "reloop": {}, "lin_covs": "lin"}
    methods |= {"lin": on_prediction, "ancova": on_prediction}
    table = edusim.analyze(
        rows,
        outcome="outcome",
        group="treated",
        prior=prior,
        prediction="remnant_prediction",
        probability=expected["p"],
        methods=methods,
    ).table
    for name, value, se in table[["method", "estimate", "se"]].to_numpy():
        assert (value, se) == pytest.approx(
            tuple(expected[[f"{name}_est", f"{name}_se"]]), abs=1e-8
        )


@pytest.mark.parametrize("case", CASES)
def test_the_blend_matches_drct(case):
    rows, expected = trial(case)
    rows, count = rows.sort_values("treated", ascending=False), rows["treated"].sum()
    y, r = rows["outcome"].to_numpy(), rows["remnant_prediction"].to_numpy()
    arms = slice(count), slice(count, None)
    first = blend(y, r, rows["forest_treated"].to_numpy(), arms[0])
    second = blend(y, r, rows["forest_control"].to_numpy(), arms[1])
    found = loop(y, arms, first, second, expected["p"])
    wanted = expected["reloop_plus_est"], expected["reloop_plus_se"]
    assert (found.value, found.se) == pytest.approx(wanted, abs=1e-8)


def test_the_line_is_that_of_the_other_students():
    y, r, arm = *rng().normal(size=(2, 12)), np.arange(12) < 7
    others = [arm & (np.arange(12) != k) for k in range(12)]
    expected = [np.polyval(np.polyfit(r[rows], y[rows], 1), r[k]) for k, rows in enumerate(others)]
    assert line_without_self(y, r, slice(7)) == pytest.approx(expected)


def test_the_remnant_model_never_sees_the_experiment():
    cohort, _ = draw(kind="skill-builder")
    other = replace(cohort, outcome=1 - cohort.outcome, treated=~cohort.treated)
    first, second = (make("estimator", "rebar").before_splitting(c, rng()) for c in (cohort, other))
    assert (first.prediction == second.prediction).all()


@pytest.mark.parametrize("kind", ["rebar", "reloop", "reloop-plus"])
@pytest.mark.parametrize("slope", [0, 1])
def test_a_constant_or_collinear_prediction_gives_the_plain_difference(kind, slope):
    cohort, _ = draw()
    found = make("estimator", kind)(replace(cohort, prediction=3 + slope * cohort.treated), rng())
    plain = make("estimator", "raw")(cohort, rng())
    assert (found.value, found.se) == (plain.value, plain.se)
    assert "plain difference" in found.notes[0]


def test_matching_removes_selection_on_grades_and_rebar_sharpens_it():
    selection = {"on": "prior", "share": 0.15}
    results = study(["matching", "rebar-matched"], 200, students=600, selection=selection)
    assert abs(measure(results, "matching", "bias").value) < 0.04
    assert_near(measure(results, "rebar-matched", "bias"), 0)
    assert_near(measure(results, "rebar-matched", "coverage"), 0.95)


@pytest.mark.slow
def test_a_poor_remnant_adds_no_bias_and_costs_reloop_little():
    world = {"kind": "skill-builder", "students": 556, "remnant": {"students": 200}}
    vary = {"world": [{"share": 0.5}, {"share": 0.2}], "remnant.agreement": [-1.0]}
    results = study(["raw", "rebar", "reloop"], 4000, jobs=2, vary=vary, **world)
    for share in (0.5, 0.2):
        spread = {}
        for method in ("raw", "rebar", "reloop"):
            assert_near(measure(results, method, "bias", share=share), 0)
            assert 0.94 <= measure(results, method, "coverage", share=share).value <= 0.965
            spread[method] = measure(results, method, "empirical_se", share=share).value ** 2
        assert spread["reloop"] <= 1.03 * spread["raw"] < spread["rebar"]
