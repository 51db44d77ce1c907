import numpy as np
import pytest
from helpers import assert_near, draw, make, measure, rng, study
from scipy import stats

from edusim.effects.estimands import TARGETS
from edusim.effects.estimators.designs import highest, preference_groups

QUICK = {"kind": "added-value-corrected", "predictor": "ridge", "splits": 1}


def test_the_papers_group_sizes():
    for students, size in ((205, 21), (151, 15)):
        assert highest(0.1, np.arange(students)).sum() == size


def test_ties_at_the_cut_go_in_together():
    assert highest(0.2, np.array([5, 4, 4, 4, 1, 1, 0, 0, 0, 0])).sum() == 4


def test_zeros_rank_sensibly():
    first = np.array([90, 10, 0, 80, 50, 40, 30, 1, 0, 0.0])
    second = np.array([0, 0, 0, 1, 50, 40, 60, 70, 5, 95.0])
    top, bottom = preference_groups(first, second, 0.1)
    assert (list(np.flatnonzero(top)), list(np.flatnonzero(bottom))) == ([0], [9])
    top, bottom = preference_groups(first, second, 0.3)
    assert (list(np.flatnonzero(top)), list(np.flatnonzero(bottom))) == ([0, 1, 3], [7, 8, 9])


def test_a_preference_is_scored_against_its_own_groups_added_values():
    cohort, truth = draw(kind="two-activities", effect=0.8, other_effect=0.2)
    estimate = make("estimator", "preference", of="raw", fraction=0.25)(cohort, rng())
    added = (0.8 * cohort.activities["clickers"] + 0.2 * cohort.activities["homework"]) / 100
    top, bottom = estimate.groups
    expected = added[top].mean() - added[bottom].mean()
    assert TARGETS["contrast"].true_value(cohort, truth, estimate) == pytest.approx(expected)
    assert (cohort.activities["clickers"] == 0).mean() > 0.05


def test_the_papers_way_counts_the_top_students_twice():
    cohort, _ = draw(kind="team-activities")
    inner = make("estimator", "added-value", predictor="linear", test="rank")
    paper = make("estimator", "top", of=inner, against="class", adjust=False)(cohort, rng())
    added = inner.added(cohort, rng()).outcome
    (leader,) = [each for each in paper if each.name == "leader"]
    assert leader.p == pytest.approx(stats.mannwhitneyu(added[cohort.treated], added).pvalue)


def test_adjusting_keeps_the_best_of_three_honest():
    best = {"kind": "top", "of": "ancova", "report": "best"}
    methods = {"fair": best, "naive": best | {"adjust": False}}
    results = study(methods, 500, kind="team-activities", effect=0)
    fair = measure(results, "fair", "power")
    assert fair.value < 0.05 + 2 * fair.mcse < measure(results, "naive", "power").value


def test_a_dose_finds_what_each_activity_adds():
    dose = {"kind": "dose", "of": QUICK, "adjust": False}
    results = study({"dose": dose}, 200, kind="team-activities", students=150)
    for activity, effect in (("leader", 0.25), ("peer", 0)):
        assert measure(results, "dose", "truth", estimand=activity).value == pytest.approx(
            effect, abs=0.01
        )
        assert_near(measure(results, "dose", "bias", estimand=activity), 0)
        assert_near(measure(results, "dose", "coverage", estimand=activity), 0.95)
