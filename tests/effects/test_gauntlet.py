"""The default answer of `analyze`, in every kind of class."""

import math

import numpy as np
import pandas as pd
import pytest
from helpers import Z, rng
from kinds import compose, judged
from scipy.stats import binom

import edusim
from edusim.core.specs import Context
from edusim.study.plan import make_cells

REPLICATES = 400
KNOWN_MISS = "Kang and Schafer"


def assert_no_drift(alarms, independent):
    """Each kind's own slack would let a general drift pass. Kinds may share their draws."""
    error = math.sqrt(0.055 * 0.945 / REPLICATES / (len(alarms) if independent else 10))
    assert alarms.mean() <= 0.055 + Z * error
    by_luck = binom.sf(0.08 * REPLICATES, REPLICATES, 0.055)
    assert (alarms > 0.08).sum() <= binom.isf(0.0005, len(alarms), by_luck)


@pytest.mark.slow
def test_the_answer_holds_in_kinds_composed_at_random():
    none = judged(range(500, 540), REPLICATES).loc["recommended"]
    assert_no_drift(none["power"], independent=True)
    assert none["declined"].max() <= 0.05
    some = judged(range(500, 540), 100, effect=1.0, methods=["recommended", "ancova"])
    coverage = some.loc["recommended", "coverage"]
    assert coverage.mean() >= 0.94 - Z * math.sqrt(0.05 * 0.95 / 100 / len(coverage))
    assert some.loc["recommended", "power"].median() > 0.4


@pytest.mark.parametrize("seed", range(600, 640))
def test_a_composed_class_gives_the_same_answer_under_any_titles(seed):
    world = compose(seed, students=400)
    cohort, _ = edusim.make(**world).draw(rng(seed))
    rows = pd.DataFrame(cohort.prior).add_prefix("v")
    options = {"prior": list(rows), "as_is": [*rows, "w"], "methods": ["recommended"]}
    rows = rows.assign(w=cohort.outcome, q=cohort.treated * 1)
    if cohort.cluster is not None:  # the data alone must show these
        is_alone = np.bincount(cohort.cluster)[cohort.cluster] == 1
        rows["zq"] = np.where(is_alone, "", np.char.add("k", cohort.cluster.astype(str)))
        if rows["zq"][~is_alone].nunique() < 4:  # so few could as well be kinds of the treatment
            options["cluster"] = "zq"
    for role in ("block", "experiment"):
        if getattr(cohort, role) is not None:
            rows[f"x {role[::-1]}"] = getattr(cohort, role)
            options[role] = f"x {role[::-1]}"
    rows.to_csv("class.csv", index=False)
    found = edusim.analyze("class.csv", outcome="w", group="q", **options).table.iloc[0]
    expected = edusim.make("recommended")(cohort, rng()).inference(0.05)
    assert list(found[["estimate", "se", "low", "high", "p"]]) == pytest.approx(list(expected))


@pytest.mark.slow
def test_the_answer_holds_in_every_kind_of_class():
    results = edusim.run("gauntlet", replications=REPLICATES, jobs=1)
    worlds = {cell.world.name: cell.world for cell in make_cells(results.scenario, Context())}
    assert len(worlds) >= 16
    draws = rng()
    spreads = {
        name: np.std([world.draw(draws)[1].untreated for _ in range(50)])
        for name, world in worlds.items()
    }
    slack = Z * math.sqrt(0.065 * 0.935 / REPLICATES)
    summary = results.summary.rename(columns={"parameters.effect": "effect"})
    for row in summary[summary["world"] != KNOWN_MISS].itertuples():
        assert row.failed <= 0.05 * REPLICATES, row
        if row.measure == "bias":
            assert abs(row.value) <= 0.05 * spreads[row.world] + Z * row.mcse, row
        elif row.measure == "coverage":
            assert row.value >= 0.93 - slack, row
        elif row.measure == "power" and not row.effect:
            assert row.value <= 0.065 + slack, row
    alarms = summary.query("measure == 'power' and effect == 0 and world != @KNOWN_MISS")["value"]
    assert_no_drift(alarms, independent=False)
    # Wide intervals would pass all of that.
    power = summary.query("measure == 'power' and effect > 0")["value"]
    assert power.median() > 0.55
