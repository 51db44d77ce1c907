import numpy as np
import pytest
import statsmodels.api as sm
from helpers import draw, make, measure, rng, study
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from edusim import Cohort, InputError
from edusim.effects.numerics.robust import compare_means, independent_columns, regress


def textbook_cr2(y, design, cluster):
    """CR2 and Bell–McCaffrey degrees of freedom for the last column, with n × n matrices."""
    inverse = np.linalg.pinv(design)
    maker = np.eye(len(y)) - design @ inverse
    columns = []
    for label in np.unique(cluster):
        rows = cluster == label
        values, vectors = np.linalg.eigh(maker[np.ix_(rows, rows)])
        vectors, values = vectors[:, values > 1e-9], values[values > 1e-9]
        columns.append(maker[:, rows] @ (vectors / np.sqrt(values)) @ vectors.T @ inverse[-1, rows])
    columns = np.array(columns)
    spectrum = np.linalg.eigvalsh(columns @ columns.T)
    return inverse[-1] @ y, np.linalg.norm(columns @ y), spectrum.sum() ** 2 / (spectrum**2).sum()


@given(st.integers(0, 10**6), st.sampled_from(["none", "clusters", "fixed effects"]))
def test_errors_and_df_match_the_textbook_formulas(seed, kind):
    random = rng(seed)
    y, x, treated = random.normal(size=40), random.normal(size=(40, 3)), np.arange(40) % 3 == 0
    cluster = None if kind == "none" else random.integers(7, size=40)
    if kind == "fixed effects":
        x = np.column_stack([x, cluster == cluster[0]])
    found = regress(y, treated, x, cluster)
    units = np.arange(40) if cluster is None else cluster
    expected = textbook_cr2(y, np.column_stack([np.ones(40), x, treated]), units)
    assert (found.value, found.se, found.df) == pytest.approx(expected, rel=1e-7)


@given(st.integers(0, 10**6), st.integers(2, 18))
def test_welch_matches_scipy(seed, size):
    y, treated = rng(seed).normal(size=20), np.arange(20) < size
    expected = stats.ttest_ind(y[treated], y[~treated], equal_var=False)
    found = compare_means(y, treated).inference(0.05)[2:]
    assert found == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_lin_matches_statsmodels():
    cohort, _ = draw(effect_sd=0.5, effect_ability=0.8)
    x, z = cohort.prior - cohort.prior.mean(axis=0), cohort.treated[:, None]
    fit = sm.OLS(cohort.outcome, sm.add_constant(np.hstack([z, x, z * x]))).fit(cov_type="HC2")
    found = make("estimator", "lin")(cohort, rng())
    assert (found.value, found.se) == pytest.approx((fit.params[1], fit.bse[1]))


@pytest.mark.parametrize("kind", ["ancova", "lin"])
@pytest.mark.parametrize("sections", [0, 10])
def test_a_category_of_one_student_is_ordinary(kind, sections):
    cohort, _ = draw(sections=sections)
    prior = np.column_stack([cohort.prior, np.arange(200) == 7])
    method = make("estimator", kind)
    found = method(Cohort(cohort.outcome, cohort.treated, prior, cluster=cohort.cluster), rng())
    without = method(cohort.take(np.arange(200) != 7), rng())
    close = pytest.approx(
        (without.value, without.se, without.df), rel=1e-8 if kind == "ancova" else 0.02
    )
    assert (found.value, found.se, found.df) == close


def test_collinear_columns_are_found_in_order():
    a, b, alone = *rng().normal(size=(2, 30)), np.eye(30)[2]
    columns = np.column_stack([a, np.full(30, 0.1), 2 * a + 1, alone, b, a - b])
    assert independent_columns(columns).tolist() == [True, False, False, True, True, False]


def test_a_group_that_the_covariates_determine_is_refused():
    treated = np.arange(30) < 10
    with pytest.raises(InputError, match="determine the group"):
        regress(rng().normal(size=30), treated, 1.0 - treated[:, None])


def test_a_degenerate_draw_is_a_counted_failure():
    results = study(["raw"], 200, students=8, selection={"share": 0.2})
    row = measure(results, "raw", "bias")
    assert row.used + row.failed == 200
    assert row.failed == pytest.approx(200 * stats.binom.cdf(1, 8, 0.2), abs=25)


@pytest.mark.slow
@pytest.mark.parametrize(
    "world",
    [
        {"sections": 6, "section_imbalance": 4, "selection": {"by": "section"}},
        {"students": 68, "selection": {"share": 7 / 68, "fixed": True}},
    ],
)
def test_tests_keep_their_level_in_small_classes(world):
    results = study(["ancova", "raw", "rank"], 10_000, jobs=2, effect=0, **world)
    for method in ("ancova", "raw", "rank"):
        size = measure(results, method, "power")
        assert size.failed == 0
        assert 0.03 < size.value <= 0.065
        assert 0.935 <= measure(results, method, "coverage").value <= 0.97
