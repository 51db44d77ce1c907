from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import assert_near, draw, make, measure, rng, study
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression

import edusim


@given(st.integers(0, 10**6), st.integers(40, 300), st.integers(1, 12), st.floats(-0.95, 0.95))
def test_added_value_is_ancova_shrunk_by_the_groups_r_squared(seed, students, grades, strength):
    selection = {"on": "prior", "strength": strength}
    cohort, _ = draw(seed, students=students, grades=grades, selection=selection)
    r_squared = sm.OLS(cohort.treated * 1.0, sm.add_constant(cohort.prior)).fit().rsquared
    added = make("estimator", "added-value", predictor="linear")(cohort, rng())
    ancova = make("estimator", "ancova")(cohort, rng())
    assert added.value == pytest.approx(ancova.value * (1 - r_squared), abs=1e-10)


def test_students_in_neither_group_still_train_the_predictor():
    cohort, _ = draw()
    compared = np.arange(200) < 60
    added = sm.OLS(cohort.outcome, sm.add_constant(cohort.prior)).fit().resid
    method = make("estimator", "added-value", predictor=LinearRegression(), test="rank")
    expected = stats.mannwhitneyu(
        added[compared & cohort.treated], added[compared & ~cohort.treated]
    )
    assert method(replace(cohort, compared=compared), rng()).p == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    "predictor",
    [
        "linear",
        "ridge",
        {"kind": "forest", "trees": 5},
        {"kind": "gplearn", "population": 50, "generations": 2},
        ExtraTreesRegressor(5, min_samples_leaf=10),
    ],
    ids=str,
)
def test_predictors_are_interchangeable(predictor):
    assert edusim.check({"kind": "added-value", "predictor": predictor})


def test_gain_subtracts_the_first_prior():
    cohort, _ = draw()
    gains = cohort.outcome - cohort.prior[:, 0]
    expected = gains[cohort.treated].mean() - gains[~cohort.treated].mean()
    assert make("estimator", "gain")(cohort, rng()).value == pytest.approx(expected)


def test_keeping_students_with_gaps_gains_precision_in_a_trial():
    results = study({"ancova": {}, "kept": {"kind": "ancova", "missing": "keep"}}, 400, missing=0.2)
    assert_near(measure(results, "kept", "bias"), 0)
    assert measure(results, "kept", "rmse").value < 0.8 * measure(results, "ancova", "rmse").value
