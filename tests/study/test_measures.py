import numpy as np
import pandas as pd
import pytest
from helpers import Z, measure, rng, shared, study
from scipy import stats

import edusim
from edusim.core.mcse import difference
from edusim.core.measure import Rows
from edusim.effects.task import EffectTask


def test_summarize_matches_rsimsum():
    found = edusim.summarize(shared("performance/misim.csv"), 0.5, estimate="b")
    found = found.set_index(["method", "measure"])[["value", "mcse"]]
    expected = pd.read_csv(shared("performance/misim_expected.csv"), index_col=[0, 1])
    names = {"bias": "bias", "empirical_se": "empse", "model_se": "modelse", "coverage": "cover"}
    for method in ("CC", "MI_T", "MI_LOGT"):
        for ours, theirs in (names | {"power": "power"}).items():
            close = pytest.approx(list(expected.loc[method, theirs]), abs=1e-10, rel=0)
            assert list(found.loc[method, ours]) == close
        mse, mcse = expected.loc[method, "mse"]
        close = pytest.approx([mse**0.5, mcse / (2 * mse**0.5)], abs=1e-10, rel=0)
        assert list(found.loc[method, "rmse"]) == close


def test_summarize_counts_failures_and_takes_a_column_of_truths():
    rows = {"estimate": [1, 3, np.nan, np.inf, 2], "se": [1, 1, 1, 1, 0], "t": [0, 1, 0, 0, 0]}
    bias = edusim.summarize(pd.DataFrame(rows), "t").set_index("measure").loc["bias"]
    assert (bias["value"], bias["used"], bias["failed"]) == (1.5, 2, 3)


def assert_mcse_is_the_spread(values, mcses):
    """The SD of n repeats is itself known only to within 1/√(2n) of its size."""
    ratios = np.sqrt(np.mean(np.square(mcses), axis=0)) / np.std(values, axis=0, ddof=1)
    assert np.abs(ratios - 1).max() < Z / np.sqrt(2 * len(values)), ratios


@pytest.mark.parametrize("units", [1, 6])
def test_mcse_is_the_spread_when_truths_vary_and_units_are_correlated(units):
    random, found = rng(), []
    for _ in range(500):
        truth = np.repeat(random.uniform(0.2, 1.5, 500), units)
        error = np.repeat(random.normal(size=500), units) + random.normal(size=500 * units) / 2
        se, pair = random.uniform(0.7, 1.1, len(truth)), []
        for value in (truth + error, 0.8 * (truth + error) + random.normal(size=len(truth)) / 4):
            rows = {"estimate": value, "se": se, "low": value - 2 * se, "high": value + 2 * se}
            rows |= {"p": 2 * stats.norm.sf(abs(value / se)), "truth": truth}
            scored = Rows(rows, np.repeat(range(500), units), 0.3)
            pair.append({each.name: each.of(scored) for each in EffectTask.measures})
        names = [each.name for each in EffectTask.measures if each.paired]
        paired = [difference(pair[0][name], pair[1][name]) for name in names]
        found.append([each[:2] for each in [*pair[0].values(), *paired]])
    assert_mcse_is_the_spread(*np.moveaxis(found, 2, 0))


@pytest.mark.slow
@pytest.mark.parametrize("effect_sd", [0, 1])
def test_mcse_is_the_spread_between_repeats_of_a_study(effect_sd):
    world = {"kind": "course", "students": 40, "effect": 0.4, "effect_sd": effect_sd}
    tables = []
    for seed in range(300):
        scenario = {"world": world, "seed": seed, "alpha": 0.2}
        results = edusim.run(scenario, methods=["raw", "ancova"], replications=200, jobs=1)
        table = pd.concat([results.summary, results.differences])
        # Wrong signs are too rare here for an SD, and a constant truth has no spread.
        tables.append(table[~table["measure"].isin(["wrong_sign", "truth" * (not effect_sd)])])
    assert_mcse_is_the_spread([t["value"] for t in tables], [t["mcse"] for t in tables])


def test_named_estimates_and_units_have_their_own_rows_and_truths():
    class Two(edusim.World):
        def draw(self, rng):
            experiment = np.arange(8) // 4
            cohort = edusim.Cohort(np.zeros(8), np.arange(8) % 2, experiment=experiment)
            return cohort, edusim.Truth(np.zeros(8), experiment * 2.0)

    def both(cohort, rng):
        shared_error = rng.normal()
        each = [edusim.Estimate(2 * k + shared_error, 1, experiment=k) for k in (0, 1)]
        return {"each": each, "overall": edusim.Estimate(1 + shared_error, 1)}

    results = edusim.run({"world": Two()}, methods=[both], replications=50, jobs=1)
    first = results.replicates.head(3)[["estimand", "unit", "truth"]].to_numpy().tolist()
    assert first == [["each", "0", 0], ["each", "1", 2], ["overall", "", 1]]
    each, overall = (measure(results, "both", "bias", estimand=e) for e in ("each", "overall"))
    assert (each.value, each.mcse, each.used) == pytest.approx((overall.value, overall.mcse, 50))


def test_paired_differences_use_the_replicates_that_both_answered():
    def sometimes(cohort, rng):
        gap = cohort.outcome[cohort.treated].mean() - cohort.outcome[~cohort.treated].mean()
        return edusim.Estimate(gap + 1 if gap > 0.3 else np.nan, 1)

    results = study({"raw": {}, "sometimes": sometimes}, 60)
    bias = results.differences.set_index("measure").loc["bias"]
    assert (bias["value"], bias["mcse"]) == pytest.approx((1, 0))
    assert bias["used"] == measure(results, "sometimes", "bias").used < 60


def test_a_scenarios_target_overrides_the_methods():
    world = {"kind": "course", "effect_sd": 1, "selection": {"on": "gain"}}
    results = edusim.run(
        {"world": world, "target": "treated"}, methods="raw", replications=30, jobs=1
    )
    assert measure(results, "raw", "truth", estimand="treated").value > 0.7
