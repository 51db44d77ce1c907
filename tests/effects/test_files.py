"""Tables of estimates, for `pool` and `summarize`."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Z, rng, shared, study
from scipy import stats

import edusim
from edusim import InputError

STUDIES = "study,estimate,se\nA,0.31,0.12\nB,0.05,0.09\nC,0.22,0.20\nD,-0.12,0.15\n"


def case(name):
    return shared(f"../cases/{name}")


def pooled(text, **options):
    Path("studies.csv").write_text(text)
    return edusim.pool("studies.csv", **options)


def test_the_shared_tables_of_studies():
    assert len(edusim.pool(case("design-combined.csv")).alone) == 6
    overall = edusim.pool(case("yi-vi.csv"), method="reml").table.iloc[-1]
    assert [overall.estimate, overall.se] == pytest.approx([0.122, 0.067], abs=5e-4)
    overall = edusim.pool(case("repeated-studies.csv")).table.iloc[-1]
    assert [overall.low, overall.high] == pytest.approx([-0.08, 0.22], abs=0.01)


@pytest.mark.parametrize("row", ["Total,0.10,0.06", "RE Model,0.11,0.09", "Yhteensä,0.11,0.06"])
def test_a_pooling_of_the_others_is_left_out(row):
    assert list(pooled(STUDIES + row).alone["study"]) == list("ABCD")


@pytest.mark.parametrize("title", ["study", "author"])
def test_one_word_drops_no_study(title):
    rows = pd.read_csv(StringIO(STUDIES + "E,0.10,0.2")).rename(columns={"study": title})
    rows.insert(0, "design", ["online"] * 4 + ["combined"])
    assert len(edusim.pool(rows).alone) == 5


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Combined,0.9,0.2", "row 6: this is named as a summary"),
        ("E,-99,0.1", "row 6.*looks like a code"),
        ("E,0.1,999", "row 6.*looks like a code"),
        ("E,-99,-99", "row 6.*looks like a code"),
        (",0.4,0.3", "row 6: the study has no name"),
    ],
)
def test_a_doubtful_study_is_questioned(row, message):
    with pytest.raises(InputError, match=message):
        pooled(STUDIES + row)


def test_nine_is_no_code_among_large_effects():
    assert len(pooled("study,estimate,se\nA,28,15\nB,-9,9\nC,7,11\n").alone) == 3


def test_variances_give_what_errors_give(cli):
    rows = pd.read_csv(StringIO(STUDIES))
    expected = edusim.pool(rows).table
    for other in ({"sei": rows["se"]}, {"vi": rows["se"] ** 2}):
        metafor = pd.DataFrame({"study": rows["study"], "yi": rows["estimate"], **other})
        pd.testing.assert_frame_equal(edusim.pool(metafor).table, expected)
    rows.assign(v=rows["se"] ** 2, se=1).to_csv("v.csv", index=False)
    found = pd.read_csv(StringIO(cli("pool v.csv --variance v --csv").out))
    pd.testing.assert_frame_equal(found, expected)


def effects(random, correlation, tau, studies=6, each=4):
    shared_part = random.normal(0, np.sqrt(tau**2 + 0.01 * correlation), (studies, 1))
    values = shared_part + random.normal(0, 0.1 * np.sqrt(1 - correlation), (studies, each))
    names = np.repeat([f"study {k}" for k in range(studies)], each)
    return pd.DataFrame({"study": names, "estimate": values.ravel(), "se": 0.1})


def test_repeated_studies_give_the_t_interval_of_their_means():
    rows = effects(rng(), correlation=0.5, tau=1)
    expected = stats.ttest_1samp(rows.groupby("study")["estimate"].mean(), 0).confidence_interval()
    overall = edusim.pool(rows).table.iloc[-1]
    assert [overall.low, overall.high] == pytest.approx(list(expected))


@pytest.mark.slow
@pytest.mark.parametrize(("correlation", "tau"), [(0.9, 0), (0.5, 0.2)])
def test_repeated_studies_cover(correlation, tau):
    random, count = rng(), 500
    found = [edusim.pool(effects(random, correlation, tau)).table.iloc[-1] for _ in range(count)]
    coverage = np.mean([each.low < 0 < each.high for each in found])
    assert coverage > 0.95 - Z * np.sqrt(0.95 * 0.05 / count)


def value(summary, measure):
    return summary.set_index("measure")["value"][measure]


def test_the_shared_simulations():
    assert value(edusim.summarize(case("own-intervals.csv"), 0.3), "coverage") == 0.965
    with pytest.raises(InputError, match="by='par'"):
        edusim.summarize(case("two-estimands.csv"), 0.3)


@pytest.mark.parametrize("replicate", ["rep", "k", None])
@pytest.mark.parametrize(
    ("title", "levels"), [("par", ["slope", "spread"]), ("p", [0.2, 0.5]), ("skewed", [0, 1])]
)
def test_cells_are_never_merged(replicate, title, levels):
    rows = pd.DataFrame({title: levels * 30, "estimate": rng().normal([0, 5] * 30), "se": 1})
    if replicate:
        rows[replicate] = np.arange(60) // 2
    rows = rows.sample(55, random_state=0)
    with pytest.raises(InputError, match=f"by='{title}'"):
        edusim.summarize(rows, 0)
    bias = edusim.summarize(rows, 0, by=title).query("measure == 'bias'").sort_values(title)
    assert list(bias["value"]) == pytest.approx(list(rows.groupby(title)["estimate"].mean()))
    assert edusim.summarize(rows, 0, ignore=list(rows))["used"][0] == 55


def test_measurements_beside_the_estimates_are_no_cells():
    random = rng()
    values = random.normal(size=200)
    seconds = random.lognormal(size=200).round(1)
    rows = pd.DataFrame({"estimate": values, "se": 1, "held": abs(values) < 2, "seconds": seconds})
    assert value(edusim.summarize(rows, 0), "bias") == pytest.approx(values.mean())


@pytest.mark.parametrize("given", [["se", "df"], ["conf.low", "conf.high"], ["se", "p.value"]])
def test_the_files_own_inference_is_used(given):
    samples = rng().normal(1, 1, (200, 4))
    test = stats.ttest_1samp(samples, 0, axis=1)
    low, high = test.confidence_interval()
    columns = {"se": stats.sem(samples, axis=1), "df": 3, "p.value": test.pvalue}
    rows = pd.DataFrame(columns | {"conf.low": low, "conf.high": high})[given]
    summary = edusim.summarize(rows.assign(estimate=samples.mean(axis=1)), 1)
    assert value(summary, "power") == np.mean(test.pvalue < 0.05)
    if "p.value" not in given:
        assert value(summary, "coverage") == np.mean((low < 1) & (high > 1))


def flaky(cohort, random):
    if random.random() < 0.4:
        raise ValueError("no answer")
    return edusim.Estimate(random.normal(), 1, df=3)


def test_our_own_export_gives_our_own_summary():
    results = study(["pooled", flaky], 8, vary={"students": [40, 60]}, experiments=3)
    results.replicates.to_csv("rows.csv", index=False)
    found = edusim.summarize("rows.csv", "truth").astype({"students": int})
    keys = ["students", "method", "estimand", "measure"]
    both = found.merge(results.summary.astype(dict.fromkeys(keys[1:], str)), on=keys)
    assert len(both) == len(found) == len(results.summary)
    for name in ("value", "mcse", "used", "failed"):
        np.testing.assert_allclose(both[f"{name}_x"], both[f"{name}_y"], atol=1e-12)
