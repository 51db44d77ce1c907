import numpy as np
import pandas as pd
import pytest
from helpers import Z, make, measure, rng, shared, study
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim.effects.pooling.model import Pooling

DATA = ["eight_schools", "raudenbush1985"]
DATA += [f"assistments_video9_{method}" for method in ("dm", "rebar", "reloop")]


def studies(name):
    if not name.startswith("assistments"):
        return pd.read_csv(shared(f"pooling/{name}.csv"))
    rows, method = pd.read_csv(shared("pooling/assistments_effects.csv")), name.rpartition("_")[2]
    return rows[rows["video"] == 1].rename(
        columns={f"{method}_est": "estimate", f"{method}_se": "se"}
    )


def reference(name, method):
    rows = pd.read_csv(shared("pooling/expected.csv")).query(
        "dataset == @name and method == @method"
    )
    return lambda *quantities: (
        np.array([rows["value"][rows["quantity"] == q] for q in quantities]).T
    )


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize("method", ["reml", "dl", "complete"])
def test_it_matches_metafor(name, method):
    found = edusim.pool(studies(name), method=method)
    table = found.table.drop(columns="study").to_numpy()
    if method == "complete":
        expected = reference(name, "EE")("mu", "mu_se", "ci_low", "ci_high")
        np.testing.assert_allclose(table, expected.repeat(len(table), axis=0), atol=1e-6)
        return
    expected = reference(name, method.upper())
    truncated = [f"kh_truncated_{each}" for each in ("se", "ci_low", "ci_high")]
    np.testing.assert_allclose(table[-1:], expected("mu", *truncated), atol=1e-6)
    np.testing.assert_allclose(table[:-1, :2], expected("blup", "blup_se"), atol=1e-6)
    assert found.tau**2 == pytest.approx(expected("tau2").item(), abs=1e-6)
    assert ("estimated as zero" in repr(found)) == (expected("tau2").item() == 0)


@pytest.mark.parametrize(("name", "scale"), [*((name, None) for name in DATA), (DATA[0], 25)])
def test_bayes_matches_fine_quadrature(name, scale):
    expected = reference(name, f"bayes_halfnormal_{scale}" if scale else "bayes_flat")
    parts = ("mean", "sd", "q025", "q975")
    wanted = np.vstack([expected(*(f"{who}_{part}" for part in parts)) for who in ("theta", "mu")])
    found = edusim.pool(studies(name), tau_scale=scale)
    gaps = np.abs(found.table.drop(columns="study").to_numpy() - wanted)
    assert (gaps < 0.001 * wanted[:, 1:2]).all()
    assert found.tau == pytest.approx(expected("tau_median").item(), rel=0.02)


@given(
    st.integers(0, 10**6),
    st.integers(2, 12),
    st.floats(-9, 9),
    st.sampled_from(["bayes", "reml", "dl"]),
)
def test_units_and_origin_change_nothing(seed, count, power, method):
    values, errors = 2 * rng(seed).normal(size=count), rng(seed).lognormal(size=count)
    pooling, unit = Pooling(pooling=method), 10**power
    first = pooling.pool(values, errors, 0.05).overall.inference(0.05)
    second = pooling.pool((values + 50) * unit, errors * unit, 0.05).overall.inference(0.05)
    assert np.array(second[:4]) / unit - [50, 0, 50, 50] == pytest.approx(first[:4], abs=1e-5)


def coverages(errors, tau, repeats):
    random, hits = rng(1), []
    for _ in range(repeats):
        effects = tau * random.normal(size=len(errors))
        pool = Pooling().pool(random.normal(effects, errors), errors, 0.05)
        own = np.mean(
            [s.low < effect < s.high for s, effect in zip(pool.studies, effects, strict=True)]
        )
        hits.append((own, pool.overall.low < 0 < pool.overall.high))
    return np.mean(hits, axis=0), np.std(hits, axis=0, ddof=1) / repeats**0.5


@pytest.mark.parametrize("count", [2, 3, 4])
def test_intervals_hold_with_few_studies_that_differ_widely(count):
    coverage, mcse = coverages(np.linspace(0.7, 1.4, count), 10, 400)
    assert (coverage > 0.95 - Z * mcse).all()
    assert (coverage < 0.995).all()


def test_coverage_with_the_nine_real_errors():
    coverage, _ = coverages(studies("assistments_video9_dm")["se"].to_numpy(), 0.025, 2000)
    assert 0.93 <= coverage[0] < 0.99


def test_the_overall_mean_is_scored_against_the_populations():
    results = study(["pooled"], 30, experiments=3, students=40, effect_between=0.5)
    rows = results.replicates
    assert set(rows.query("estimand == 'overall'")["truth"]) == {0.3}
    assert rows.query("estimand == 'experiment'")["truth"].nunique() == 90
    assert measure(results, "pooled", "bias", estimand="experiment").used == 30


@pytest.mark.slow
def test_the_published_table():
    summary = edusim.run("experiments/pooling-table").summary.query("estimand == 'experiment'")
    published = {
        ("pooled", "rmse"): [0.09, 0.12, 0.17, 0.24, 0.26],
        ("unpooled", "rmse"): [0.28, 0.27, 0.27, 0.28, 0.27],
        ("pooled", "coverage"): [1.00, 0.98, 0.95, 0.95, 0.95],
    }
    for key, values in published.items():
        found = summary.groupby(["method", "measure"]).get_group(key)["value"]
        assert list(found) == pytest.approx(values, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("of", "world"),
    [
        ("raw", {"experiments": 8, "students": 40, "sections": 4, "selection": {"by": "section"}}),
        (
            "raw",
            {"kind": "skill-builder", "experiments": 20, "students": 80, "share": 0.3, "effect": 0},
        ),
        ("ancova", {"experiments": 5, "effect_sd": 0.5, "effect_between": 0.2}),
    ],
    ids=["few sections", "rates in unequal arms", "everyone"],
)
def test_pooling_holds_when_errors_are_estimated(of, world):
    results = study({"pooled": {"of": of}}, 500, jobs=2, **world)
    bias = measure(results, "pooled", "bias", estimand="overall")
    assert abs(bias.value) < Z * bias.mcse
    for estimand in ("overall", "experiment"):
        coverage = measure(results, "pooled", "coverage", estimand=estimand)
        assert coverage.value > 0.95 - Z * coverage.mcse
        # Where effects are alike these intervals nearly always hold, so their width is bounded.
        own, real = (
            measure(results, "pooled", name, estimand=estimand)
            for name in ("model_se", "empirical_se")
        )
        assert own.value < 2 * real.value


def test_the_overall_mean_has_its_estimators_target():
    world = {"effect_sd": 0.5, "effect_ability": 0.8, "selection": {"on": "prior", "share": 0.2}}
    results = study({"pooled": {"of": "matching"}}, 20, experiments=3, **world)
    overall, each = (
        measure(results, "pooled", "truth", estimand=e).value for e in ("overall", "experiment")
    )
    assert overall == pytest.approx(each, abs=0.02)
    assert overall > 0.5


def test_a_fault_in_one_experiment_keeps_its_number_and_the_option_that_it_needs():
    cohort = edusim.Cohort(np.arange(8.0), np.arange(8) % 2, experiment=np.repeat([3, 5], 4))
    with pytest.raises(edusim.InputError, match="experiment 3: this method needs") as caught:
        make("estimator", "pooled", of="ancova")(cohort, rng())
    assert caught.value.kind == "in part"
    assert caught.value.fields == {
        "parts": [("experiment", 3)],
        "cause": "this method needs at least one prior grade.",
        "option": "prior",
    }
