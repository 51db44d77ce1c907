import numpy as np
import pytest
from helpers import assert_near, make, measure, rng, study
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.sandbox.regression.gmm import IV2SLS
from statsmodels.stats.proportion import confint_proportions_2indep

from edusim import Cohort, InputError

SIDES = st.sampled_from(["two-sided", "greater", "less"])


def run(kind, a, m, b, n, alternative="two-sided"):
    cohort = Cohort(
        np.append(np.arange(m) < a, np.arange(n) < b), np.arange(m + n) < m, outcome_name="failed"
    )
    return make("estimator", kind, alternative=alternative)(cohort, rng())


@st.composite
def tables(draw):
    m, n = draw(st.integers(2, 40)), draw(st.integers(2, 40))
    return draw(st.integers(0, m)), m, draw(st.integers(0, n)), n


def test_the_papers_table():
    found = run("barnard", 3, 32, 9, 33, "less")
    assert found.p == pytest.approx(0.0352235, abs=5e-8)
    assert "statistic -1.9226. The relative risk of failed = 1 is 0.344" in found.notes[0]
    assert run("barnard", 3, 32, 9, 33).p == pytest.approx(0.066, abs=5e-4)


@given(tables(), SIDES)
def test_barnard_agrees_with_scipy(table, side):
    a, m, b, n = table
    # SciPy can miss a tie to rounding, so it gets the table and its mirror image.
    mirror = {"greater": "less", "less": "greater"}.get(side, side)
    expected = max(
        stats.barnard_exact(rows, way, pooled=False, n=256).pvalue
        for rows, way in (([[a, b], [m - a, n - b]], side), ([[m - a, n - b], [a, b]], mirror))
    )
    assert run("barnard", *table, side).p == pytest.approx(expected, rel=1e-4, abs=1e-9)


@given(tables(), SIDES)
def test_fisher_and_the_interval_agree_with_others(table, side):
    a, m, b, n = table
    found = run("fisher", *table, side)
    assert found.p == pytest.approx(stats.fisher_exact([[a, m - a], [b, n - b]], side).pvalue)
    assert (found.low, found.high) == pytest.approx(
        confint_proportions_2indep(*table, method="newcomb")
    )


def test_an_empty_row_is_no_evidence_and_an_empty_arm_is_refused():
    assert run("barnard", 0, 10, 0, 12).inference(0.05)[::4] == pytest.approx((0, 1))
    with pytest.raises(InputError, match="treated group has no student"):
        run("barnard", 0, 0, 3, 12)


def test_power_and_size_at_the_papers_rates():
    methods = {"one": {"kind": "barnard", "alternative": "greater"}, "two": "barnard"}
    results = study(methods, 4000, kind="two-rates")
    assert_near(measure(results, "one", "power"), 0.591)
    assert_near(measure(results, "two", "power"), 0.480)
    assert_near(measure(study(methods, 4000, kind="two-rates", effect=0), "one", "power"), 0.044)


def test_complier_is_two_stage_least_squares():
    cohort, _ = make("world", "forecast-trial", students=400).draw(rng())
    columns = [np.column_stack([np.ones(400), each]) for each in (cohort.received, cohort.treated)]
    fit, found = (
        IV2SLS(cohort.outcome, *columns).fit(),
        make("estimator", "complier")(cohort, rng()),
    )
    assert found.value == pytest.approx(fit.params[1])
    assert found.se == pytest.approx(fit.bse[1], rel=0.02)


def test_complier_finds_the_readers_effect_and_as_treated_does_not():
    world = {"students": 600, "control_message": 0.05, "good_news": -0.05}
    results = study(["complier", "as-treated"], 300, kind="forecast-trial", **world)
    assert_near(measure(results, "complier", "bias"), 0)
    assert_near(measure(results, "complier", "coverage"), 0.95)
    naive = measure(results, "as-treated", "bias")
    assert naive.value > 10 * naive.mcse
