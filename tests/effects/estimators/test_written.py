from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import make, rng

import edusim

TERMS = ["x", "treated * x", "x ** 2"]
FORMULA = "y ~ t + x + t:x + I(x ** 2)"


@pytest.fixture
def data():
    random = rng()
    table = pd.DataFrame({"x": random.normal(size=240), "w": random.uniform(0.2, 3, 240)})
    table["a"] = random.integers(24, size=240)
    table["b"] = random.integers(5, size=240)
    table["t"] = random.integers(2, size=240)
    table["y"] = table.x + table.t + table.a / 9 + table.b + random.normal(size=240) * table.w
    return table


def fitted(data, **keys):
    names = ("x", "w", "a", "b")
    cohort = edusim.Cohort(data.y, data.t, data[list(names)].to_numpy(), names)
    return make("estimator", "regression", **keys)(cohort, None)


@pytest.mark.parametrize("absorb", [[], ["a"], ["b", "a"], ["a", "b", "a // 2"]])
@pytest.mark.parametrize(("effect", "term"), [("treated", "t"), ("treated*x", "t:x")])
def test_it_equals_statsmodels(data, absorb, effect, term):
    own = fitted(data, terms=TERMS, weights="w", absorb=absorb, effect=effect)
    marks = "".join(f" + C({each})" for each in absorb[:2])
    theirs = smf.wls(FORMULA + marks, data, weights=data.w).fit(cov_type="HC2")
    assert (own.value, own.se) == pytest.approx((theirs.params[term], theirs.bse[term]), abs=1e-9)


@pytest.mark.parametrize("cluster", ["a", "a // 3", "a * 5 + b", "b", "round(x * 3)"])
def test_clustered_errors_equal_cr2_by_its_definition(data, cluster):
    own = fitted(data, terms=TERMS, weights="w", absorb=["a", "b"], cluster=cluster)
    model = smf.wls(FORMULA + " + C(a) + C(b)", data, weights=data.w)
    inverse = np.linalg.pinv(model.wexog)
    left = np.eye(len(data)) - model.wexog @ inverse
    units = eval(cluster, {}, dict(data.items())).to_numpy()
    rows = []
    for inside in units == np.unique(units)[:, None]:
        room, axes = np.linalg.eigh(left[inside][:, inside])
        stretch = axes * np.where(room > 1e-9, np.abs(room) + 1e-300, np.inf) ** -0.5 @ axes.T
        rows.append(inverse[model.exog_names.index("t"), inside] @ stretch @ left[inside])
    products = np.inner(rows, rows)
    assert own.se == pytest.approx(np.linalg.norm(np.dot(rows, model.wendog)), abs=1e-9)
    assert own.df == pytest.approx(np.trace(products) ** 2 / np.sum(products**2))


@pytest.mark.slow
def test_it_equals_pyfixest(data):
    pyfixest = pytest.importorskip("pyfixest")
    theirs = pyfixest.feols(FORMULA + " | a + b", data, weights="w").coef()["t"]
    own = fitted(data, terms=TERMS, weights="w", absorb=["a", "b"])
    assert own.value == pytest.approx(theirs, abs=1e-9)


@pytest.mark.slow
def test_it_equals_rdrobust_at_a_fixed_bandwidth(data):
    theirs = pytest.importorskip("rdrobust").rdrobust(data.y, data.x, h=0.8, vce="hc2")
    own = fitted(data.assign(t=data.x >= 0), terms=TERMS[:2], weights="max(0, 1 - abs(x) / 0.8)")
    assert own.value == pytest.approx(theirs.coef.iloc[0, 0], abs=1e-9)
    assert own.se == pytest.approx(theirs.se.iloc[0, 0], abs=1e-9)


def test_by_default_it_has_the_cohorts_blocks_and_clusters(data):
    cohort = edusim.Cohort(data.y, data.t, data[["x"]].to_numpy(), ("x",), block=data.a // 4)
    for each in (cohort, replace(cohort, cluster=data.a)):
        own = make("estimator", "regression", terms="x")(each, None)
        ancova = make("estimator", "ancova")(each, None)
        assert own.inference(0.05) == pytest.approx(ancova.inference(0.05))
        assert own.target == ancova.target


def test_a_real_course_is_analysed_without_its_gaps_and_unweighted_students(data):
    data.loc[:9, "x"] = np.nan
    analysis = edusim.analyze(
        data.rename(columns={"x": "Quiz 1"})[["y", "t", "Quiz 1"]],
        outcome="y",
        group="t",
        prior=["Quiz 1"],
        methods={"regression": {"terms": ["Quiz_1"], "weights": "Quiz_1 < 1"}},
    )
    theirs = smf.ols("y ~ t + x", data[data.x < 1]).fit()
    assert analysis.table["estimate"].item() == pytest.approx(theirs.params["t"])
    assert analysis.table["n"].item() == theirs.nobs


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"terms": ["x + normal()"]}, "normal draws random numbers"),
        ({"terms": ["x.real"]}, "only numbers, names"),
        ({"terms": ["true_effect"]}, "unknown name 'true_effect'"),
        ({"terms": ["log(x)"]}, "not finite"),
        ({"weights": "x"}, "cannot be negative"),
        ({"weights": "x > 99"}, "leave out every student"),
        ({"absorb": ["treated"]}, "determine the effect's term"),
        ({"absorb": ["x"]}, "too many"),
    ],
)
def test_faults_are_named(data, keys, message):
    with pytest.raises(edusim.InputError, match=message):
        fitted(data, **keys)
