"""Estimates and their errors, against the formulas written out in full."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import make, rng
from scipy import stats
from sklearn.linear_model import LogisticRegression

from edusim.effects.cohort import Cohort
from edusim.predictors.predictor import Predictor

N = 80
X = stats.zscore(rng().normal(size=(N, 2)) + rng(4).normal(size=(N, 1)) * 1.5)
TREATED = 0.6 * X[:, 0] + rng(1).normal(size=N) > 0.3
Y = X.sum(axis=1) + TREATED + rng(2).normal(size=N)
COHORT = Cohort(Y, TREATED, X)


def estimate(kind, cohort=COHORT, **parameters):
    return make("estimator", kind, **parameters)(cohort, rng())


def test_ipws_error_allows_for_the_fitted_chances_and_for_leverage():
    design = sm.add_constant(X)
    fit = sm.Logit(TREATED * 1.0, design).fit(disp=0)
    chance = fit.predict()
    first, second = (w / w.sum() for w in (TREATED / chance, ~TREATED / (1 - chance)))
    influence = first * (Y - first @ Y) - second * (Y - second @ Y)
    scores = design * (TREATED - chance)[:, None]
    influence -= scores @ fit.cov_params() @ (influence @ scores)
    shares = first + second
    influence /= 1 - shares
    found = estimate("ipw")
    assert found.se == pytest.approx(np.sqrt(influence @ influence * N / (N - 1)))
    assert found.df == pytest.approx(np.sum(shares**2) ** 2 / np.sum(shares**4))


class FirstGrade(Predictor):
    def fit(self, x, y, rng):
        return self

    def predict(self, x):
        return x[:, 0]


def test_aipw_corrects_each_arms_predictions_by_what_they_missed():
    chances = LogisticRegression(tol=1e-10).fit(X, TREATED).predict_proba(X).clip(0.2, 0.8)
    missed = Y - X[:, 0]
    value, influence = 0, 0
    for sign, arm, chance in zip((-1, 1), (~TREATED, TREATED), chances.T, strict=True):
        shares = arm / chance / np.sum(arm / chance)
        own = (X - X[arm].mean(axis=0)) * arm[:, None]
        whole = shares - own @ np.linalg.inv(own.T @ own + 2 * np.eye(2)) @ (shares @ X)
        value += sign * shares @ missed
        influence += sign * whole * (missed - shares @ missed) / np.sqrt(1 - shares)
    found = estimate("aipw", predictor=FirstGrade(), trim=0.2)
    se = np.sqrt(influence @ influence * N / (N - 1))
    assert (found.value, found.se) == pytest.approx((value, se), rel=1e-4)


def test_the_complier_effect_is_two_stage_least_squares():
    received = TREATED & (rng(3).random(N) < 0.6)
    uptake = received[TREATED].mean()
    effect = (Y[TREATED].mean() - Y[~TREATED].mean()) / uptake
    rest = sm.OLS(Y - effect * received, sm.add_constant(TREATED * 1.0)).fit(cov_type="HC2")
    found = estimate("complier", Cohort(Y, TREATED, received=received))
    assert (found.value, found.se) == pytest.approx((effect, rest.bse[1] / uptake))


def test_growth_extends_each_students_own_line():
    grades = np.column_stack([X, rng(3).normal(size=N)])
    left = Y - np.polyval(np.polyfit([0, 1, 3], grades.T, 1), 7)
    found = estimate("growth", Cohort(Y, TREATED, grades), times=(0, 1, 3, 7))
    assert found.value == pytest.approx(left[TREATED].mean() - left[~TREATED].mean())


@pytest.mark.parametrize("reliability", [None, 0.7])
def test_the_reliability_correction_takes_the_error_out_of_the_normal_equations(reliability):
    grade = X.mean(axis=1)
    errors = (1 - reliability) * np.mean(X**2, axis=1) if reliability else X.var(axis=1, ddof=1)
    errors = errors / 2 * (N - 2) / N
    design = np.column_stack([np.ones(N), TREATED, grade])
    inverse = np.linalg.inv(design.T @ design - np.diag([0, 0, errors.sum()]))
    _, effect, slope = inverse @ design.T @ Y
    rest = sm.OLS(Y - slope * grade, design[:, :2]).fit(cov_type="HC2")
    influence = sm.OLS(grade, design[:, :2]).fit().resid * rest.resid + slope * errors
    se = np.hypot(rest.bse[1], inverse[1, 2] * np.linalg.norm(influence))
    found = estimate("ancova-reliability", reliability=reliability)
    assert (found.value, found.se) == pytest.approx((effect, se))


def test_matching_is_a_paired_test_of_twins():
    grade = np.tile(np.arange(10.0), 2)
    cohort = Cohort(Y[:21], np.arange(21) < 10, np.append(grade, -20)[:, None])
    paired = stats.ttest_rel(Y[:10], Y[10:20])
    found = estimate("matching", cohort)
    assert found.value == pytest.approx(np.mean(Y[:10] - Y[10:20]))
    assert found.inference(0.05).p == pytest.approx(paired.pvalue)
