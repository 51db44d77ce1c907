"""The smaller sums that estimators share, against independent answers."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import rng
from scipy import stats

from edusim.core.errors import CannotAnswer
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.numerics import blocks, controls, luck, overlap, propensity, scales
from edusim.predictors.imputation import impute
from edusim.predictors.linear import first_component

X = rng().normal(size=(300, 3))
NOISE = rng(1).normal(size=300)
TREATED = np.arange(300) % 5 == 0
BLOCK = np.arange(300) % 4


def test_block_effects_are_those_of_a_regression_with_indicators():
    x = X + BLOCK[:, None]
    y = x[:, 0] + BLOCK**2 + NOISE
    fit = sm.OLS(y, np.column_stack([np.eye(4)[BLOCK], x])).fit()
    assert controls.residuals_of(y, x, BLOCK) == pytest.approx(fit.resid)
    effects = fit.params[BLOCK]
    assert blocks.without_block_effects(y, x, BLOCK) == pytest.approx(y - effects + effects.mean())


def test_normal_scores_and_the_first_component():
    scores = controls.normal_scores(np.array([9.0, 1, 5, 5]))
    assert scores == pytest.approx(stats.norm.ppf([7 / 8, 1 / 8, 0.5, 0.5]))
    x = (X + NOISE[:, None]) * [1, 10, 100]
    left, singular, _ = np.linalg.svd(stats.zscore(x), full_matrices=False)
    assert abs(first_component(x)) == pytest.approx(abs(left[:, 0]) * singular[0])


def test_a_product_is_held_fixed_if_it_matters_to_the_outcome_or_to_the_group():
    product = X[:, 0] * X[:, 1]
    assert controls.curves(Cohort(NOISE + 5 * TREATED, TREATED, X), X).shape[1] == 0
    for cohort in (Cohort(NOISE + product, TREATED, X), Cohort(X[:, 2], product > NOISE, X)):
        assert np.corrcoef(controls.curves(cohort, X)[:, 0], product)[0, 1] > 0.95


def test_only_streamed_sections_have_a_level():
    section = np.arange(300) // 30
    for spread, columns in ((0, 0), (0.3, 1)):
        x = X + spread * section[:, None]
        cohort = Cohort(NOISE, TREATED, x, cluster=section)
        assert controls.section_level(cohort, x).shape[1] == columns


@pytest.mark.parametrize("side", [1, -1])
def test_groups_must_overlap_on_either_side(side):
    overlap.require_overlap(Cohort(NOISE, TREATED, X[:, :1] + side * 2 * TREATED[:, None]))
    with pytest.raises(CannotAnswer, match="do not overlap"):
        overlap.require_overlap(Cohort(NOISE, TREATED, X[:, :1] + side * 5 * TREATED[:, None]))


def test_extreme_odds_are_judged_against_the_share_treated():
    odds = np.array([1 / 21, 1 / 19, 1, 19, 21]) / 4
    assert propensity.outside_overlap(odds / (1 + odds), TREATED) == 0.4


def test_the_shared_variance_of_a_pass_rate_is_the_pooled_one_less_its_long_tail():
    passed = np.arange(300) < 270
    weights = np.where(TREATED, 1 / 60, -1 / 240)
    pooled = 0.09 * np.sum(weights**2)
    skew = 0.09 * 0.8 * np.sum(weights**3) / pooled**1.5
    z = stats.norm.ppf(0.975)
    found = luck.luck_of(Cohort(10.0 * passed, TREATED), X[:, :0]).variance
    assert found == pytest.approx(100 * pooled * (1 - skew * (z * z - 1) / (6 * z)) ** 2)


def test_only_skewed_scores_share_their_variance_and_their_skew():
    cohort = Cohort(np.exp(NOISE) + 3 * TREATED, TREATED)
    fit = sm.OLS(cohort.outcome, sm.add_constant(TREATED * 1.0)).fit()
    treated, controls = fit.resid[TREATED], fit.resid[~TREATED]
    skew = (60 * stats.skew(treated) + 240 * stats.skew(controls)) / 300
    third = skew**2 / 2 * (treated.std() ** 3 / 60**2 - controls.std() ** 3 / 240**2)
    variance = fit.resid.var() / 2 * (1 / 60 + 1 / 240)
    assert luck.luck_of(cohort, X[:, :0]) == pytest.approx((variance, third))
    assert luck.luck_of(Cohort(NOISE, TREATED), X[:, :0]) == (0, 0)


def test_the_wider_interval_wins():
    own = Estimate(1.0, 1.0, df=5)  # it reaches as far as a normal error of 1.31
    assert luck.allowing_for(luck.Luck(1.3**2), own, 0.05) is own
    wider = luck.allowing_for(luck.Luck(1.35**2), own, 0.05)
    assert (wider.se, wider.df) == pytest.approx((1.35, math.inf))


def test_an_exam_on_another_scale_is_put_in_the_last_terms_points():
    marks = 70 + 10 * NOISE
    term = np.repeat([0, 1], 300)
    cohort = Cohort(np.append(marks / 5, marks), np.tile(TREATED, 2), experiment=term)
    assert scales.on_one_scale(cohort)[0].outcome == pytest.approx(np.tile(marks, 2))


def test_a_gap_is_filled_from_a_slightly_shrunken_line():
    known = np.column_stack([NOISE, 10 + 4 * NOISE + X[:, 0]])
    slope = stats.linregress(*known.T).slope / 1.05
    expected = known[:, 1].mean() + slope * (2 - NOISE.mean())
    assert impute(np.array([[2, np.nan]]), known)[0] == pytest.approx([2, expected])
