import numpy as np
import pytest
import statsmodels.api as sm
from helpers import Z, assert_near, draw, measure, study
from scipy import stats

from edusim import Estimate
from edusim.effects.estimands import TARGETS

LARGE = 200_000
CLOSE = Z / np.sqrt(LARGE)
CORRELATION = {"prior": 0.78 * np.sqrt(0.6 / 0.68), "ability": 0.78, "motivation": 0.3, "random": 0}


@pytest.mark.parametrize("on", CORRELATION)
@pytest.mark.parametrize(("strength", "share"), [(0.7, 0.5), (-0.4, 0.2), (1.0, 0.8)])
def test_raw_bias_matches_the_closed_form(on, strength, share):
    results = study(["raw"], 1000, selection={"on": on, "strength": strength, "share": share})
    density = stats.norm.pdf(stats.norm.ppf(share))
    expected = strength * CORRELATION[on] * density / (share * (1 - share))
    assert_near(measure(results, "raw", "bias"), expected)


def test_defaults_match_the_papers_course():
    cohort, truth = draw(students=LARGE)
    fit = sm.OLS(truth.untreated, sm.add_constant(cohort.prior)).fit()
    assert fit.rsquared == pytest.approx(CORRELATION["prior"] ** 2, abs=CLOSE)


@pytest.mark.parametrize("options", [{}, {"curved": True}, {"sections": 50_000}])
def test_the_effect_is_in_sds_of_the_untreated_exam(options):
    _, truth = draw(students=LARGE, **options)
    assert truth.untreated.std() == pytest.approx(1, abs=1.5 * CLOSE)
    assert truth.treated - truth.untreated == pytest.approx(0.3)


@pytest.mark.parametrize("curved", [False, True])
@pytest.mark.parametrize("on", [*CORRELATION, "gain"])
def test_chance_is_calibrated_and_the_share_is_met(on, curved):
    selection = {"on": on, "strength": -0.7, "share": 0.3}
    cohort, truth = draw(
        students=LARGE, selection=selection, curved=curved, effect_sd=0.3, effect_ability=0.6
    )
    assert cohort.treated.mean() == pytest.approx(0.3, abs=CLOSE / 2)
    for quarter in np.array_split(np.argsort(cohort.prior.mean(axis=1)), 4):
        expected = truth.chance[quarter].mean()
        assert cohort.treated[quarter].mean() == pytest.approx(expected, abs=CLOSE)


def test_selection_on_gain_parts_the_targets():
    cohort, truth = draw(students=LARGE, effect_sd=0.5, selection={"on": "gain"})
    effect = {t: TARGETS[t].true_value(cohort, truth, Estimate(0)) for t in ("everyone", "treated")}
    expected = {"everyone": 0.3, "treated": 0.3 + 0.5 * 0.7 * stats.norm.pdf(0) / 0.5}
    assert effect == pytest.approx(expected, abs=CLOSE)


def test_the_truth_is_taken_after_ceiling_and_rounding():
    cohort, truth = draw(students=5000, effect=1, points={"mean": 12, "sd": 2, "ceiling": 15})
    assert set(cohort.outcome) <= set(range(16))
    assert truth.treated.max() == 15
    assert 1.4 < (truth.treated - truth.untreated).mean() < 1.8
    assert np.array_equal(cohort.outcome, np.where(cohort.treated, truth.treated, truth.untreated))


@pytest.mark.parametrize(("grading", "levels"), [("letter", 5), ("pass-fail", 2)])
def test_coarse_and_missing_grades_change_only_the_record(grading, levels):
    exact, _ = draw(students=5000)
    coarse, _ = draw(students=5000, grading=grading, missing=0.2)
    gaps = np.isnan(coarse.prior)
    assert set(coarse.prior[~gaps]) == set(range(levels))
    assert gaps.mean() == pytest.approx(0.2, abs=Z * 0.4 / np.sqrt(gaps.size))
    assert np.array_equal(exact.outcome, coarse.outcome)


def test_sections_are_unequal_and_assigned_whole():
    cohort, _ = draw(sections=6, section_imbalance=4, selection={"by": "section", "on": "prior"})
    sizes = np.bincount(cohort.cluster)
    assert sizes.sum() == 200
    assert sizes.max() / sizes.min() == pytest.approx(4, rel=0.1)
    assert sorted(np.bincount(cohort.cluster, cohort.treated) / sizes) == [0, 0, 0, 1, 1, 1]


def test_dropout_depends_on_arm_and_ability_and_the_truth_keeps_leavers():
    cohort, truth = draw(students=LARGE, dropout={"share": 0.1, "treated_share": 0.3})
    left = np.isnan(cohort.outcome)
    shares = left[~cohort.treated].mean(), left[cohort.treated].mean()
    assert shares == pytest.approx((0.1, 0.3), abs=CLOSE)
    assert truth.traits["ability"][left].mean() < -0.5
    assert np.isfinite(truth.untreated).all()


def test_scores_to_misuse():
    methods = {
        "misused": {"kind": "ancova", "covariates": ["prior_1", "midterm"]},
        "second": {"kind": "ancova", "outcome": "exam_2"},
    }
    results = study(methods, 300, midterm=True, outcomes=3)
    assert measure(results, "misused", "bias").value < -0.1
    assert_near(measure(results, "second", "bias"), 0)


@pytest.mark.parametrize("kind", ["course", "skill-builder"])
@pytest.mark.parametrize("layout", [{}, {"experiments": 3}, {"sizes": [40]}])
@pytest.mark.parametrize(
    "varied", [{"remnant": {"students": 50}}, {"outlier": 0.05}, {"effect_between": 0.02}]
)
def test_cells_share_their_students_when_a_key_varies_from_zero(kind, layout, varied):
    (first, before), (second, after) = (draw(0, kind, **layout, **each) for each in ({}, varied))
    np.testing.assert_array_equal(first.prior, second.prior)
    np.testing.assert_array_equal(first.treated, second.treated)
    np.testing.assert_array_equal(before.untreated, after.untreated)
