import numpy as np
import pytest
import statsmodels.api as sm
from helpers import Z, assert_near, draw, make, measure, rng, study
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim import Cohort, InputError
from edusim.effects.numerics.sensitivity import erasing_strength
from edusim.predictors.crossfit import deal_folds, out_of_fold


@given(st.integers(0, 10**6), st.integers(4, 30), st.booleans())
def test_folds_keep_whole_clusters_and_every_training_set_has_both_groups(seed, count, whole):
    cluster = np.repeat(np.arange(count), rng(seed).integers(2, 6, count))
    treated = cluster < 2 if whole else np.arange(len(cluster)) % 7 == 0
    for unit in (cluster, None):
        (fold,) = deal_folds(treated, unit, 5, rng(seed))
        assert all(len(set(treated[fold != each])) == 2 for each in set(fold))
    (fold,) = deal_folds(treated, cluster, 5, rng(seed))
    assert all(len(set(fold[cluster == each])) == 1 for each in range(count))


def test_a_students_own_score_never_reaches_their_prediction():
    cohort, _ = draw()
    fold, changed = deal_folds(cohort.treated, None, 5, rng()), cohort.outcome + 9 * np.eye(200)[0]
    before, after = (
        out_of_fold(make("predictor", "ridge"), cohort.prior, y, fold, rng())
        for y in (cohort.outcome, changed)
    )
    assert before[0] == after[0]
    assert (before != after).any()


def test_with_least_squares_it_is_close_to_ancova():
    cohort, _ = draw(students=3000, selection={"on": "prior"})
    corrected = make("estimator", "added-value-corrected", predictor="linear")(cohort, rng())
    ancova = make("estimator", "ancova")(cohort, rng())
    assert (corrected.value, corrected.se) == pytest.approx((ancova.value, ancova.se), rel=0.02)


def test_groups_that_the_priors_determine_are_refused():
    cohort, _ = draw()
    twin = Cohort(cohort.outcome, cohort.treated, np.column_stack([cohort.prior, cohort.treated]))
    with pytest.raises(InputError, match="determine the group"):
        make("estimator", "added-value-corrected")(twin, rng())
    with pytest.raises(InputError, match="overlap too little"):
        make("estimator", "aipw")(draw(selection={"on": "prior", "strength": 1})[0], rng())


def test_reliability_and_ancova_are_each_right_under_their_own_assumption():
    methods = {"ancova": {}, "agreed": "ancova-reliability"}
    methods["stated"] = {"kind": "ancova-reliability", "reliability": 0.6}
    results = study(methods, 400, vary={"selection.on": ["prior", "ability"]})
    on = {name: {"selection.on": name} for name in ("prior", "ability")}
    assert measure(results, "ancova", "bias", **on["ability"]).value > 0.1
    for method in ("agreed", "stated"):
        assert_near(measure(results, method, "bias", **on["ability"]), 0)
        assert_near(measure(results, method, "coverage", **on["ability"]), 0.95)
        assert measure(results, method, "bias", **on["prior"]).value < -0.1


def test_a_prior_that_is_no_grade_is_not_taken_for_one():
    cohort, _ = draw()
    prior = np.column_stack([-cohort.prior[:, 0], cohort.prior[:, 1], rng(5).normal(size=200)])
    named = Cohort(cohort.outcome, cohort.treated, prior, ("failures", "maths", "age"))
    (note,) = make("estimator", "ancova-reliability")(named, rng()).notes
    assert "takes failures, maths as" in note


def test_aipw_finds_the_effect_for_everyone_where_effects_differ():
    selection = {"on": "prior", "strength": 0.5, "share": 0.3}
    results = study(
        ["aipw"], 300, students=400, effect_sd=0.6, effect_ability=1, selection=selection
    )
    assert abs(measure(results, "aipw", "bias").value) < 0.03
    assert 0.92 < measure(results, "aipw", "coverage").value < 0.985


def test_a_confounder_of_the_robustness_value_erases_the_estimate():
    cohort, _ = draw(selection={"on": "prior"})
    known = sm.add_constant(np.column_stack([cohort.treated, cohort.prior]))
    fit = sm.OLS(cohort.outcome, known).fit()
    strength = erasing_strength(cohort, fit.params[1])
    # Build the confounder from the two residuals and some noise that is orthogonal to all else.
    group = sm.OLS(known[:, 1], np.delete(known, 1, axis=1)).fit().resid
    noise = sm.OLS(rng(1).normal(size=200), np.column_stack([known, cohort.outcome])).fit().resid
    shares = [strength, strength * (1 - strength), (1 - strength) ** 2]
    parts = zip(shares, (group, fit.resid, noise), strict=True)
    hidden = sum(share**0.5 * part / np.linalg.norm(part) for share, part in parts)
    erased = sm.OLS(cohort.outcome, np.column_stack([known, hidden])).fit().params[1]
    assert erased == pytest.approx(0, abs=1e-10)


@pytest.mark.slow
def test_the_corrected_form_holds_in_every_class_of_the_verdict():
    summary = edusim.run("verdict/classes", replications=120).summary
    assert not summary["failed"].any()
    own = summary.query("method == 'added-value-corrected'")
    bias, coverage = (own[own["measure"] == name] for name in ("bias", "coverage"))
    assert (bias["value"].abs() < 0.02 + Z * bias["mcse"]).all()
    assert abs(coverage["value"].mean() - 0.95) < Z * (0.05 * 0.95 / coverage["used"].sum()) ** 0.5
    curved = summary[summary["world"].str.contains("curved") & (summary["measure"] == "bias")]
    assert curved.set_index("method")["value"]["ancova"] > 0.15


def test_of_two_unrelated_priors_only_one_is_a_grade():
    cohort, _ = draw()
    prior = np.column_stack([rng(5).normal(size=200), cohort.prior[:, 0]])
    named = Cohort(cohort.outcome, cohort.treated, prior, ("age", "maths"))
    assert (
        "takes maths as"
        in make("estimator", "ancova-reliability", reliability=0.6)(named, rng()).notes[0]
    )


@pytest.mark.slow
def test_most_of_a_sharp_bend_below_which_students_join_is_adjusted_away():
    corrected, ancova = (make("estimator", name) for name in ("added-value-corrected", "ancova"))
    found = []
    for seed in range(1000, 1600):
        r = rng(seed)
        grades = (r.normal(size=(200, 1)) + r.normal(size=(200, 5))) / 2**0.5
        shortfall = np.maximum(-0.5 - grades[:, 0], 0)
        joins = r.random(200) < 1 / (1 + np.exp(1.5 - 4 * shortfall))
        exam = 2 * grades.sum(axis=1) - 16 * shortfall + 4 * joins + 7 * r.normal(size=200)
        found.append([each(Cohort(exam, joins, grades), r).value for each in (corrected, ancova)])
    own, straight = 4 - np.array(found).T
    excess = own - 0.1 * straight  # at most a tenth of ANCOVA's bias is left
    assert straight.mean() > 3
    assert excess.mean() < 2 * excess.std() / len(excess) ** 0.5
