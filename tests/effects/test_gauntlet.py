"""The default answer of `analyze`, in every kind of class."""

import math

import numpy as np
import pytest
from helpers import Z, rng

import edusim
from edusim.core.specs import Context
from edusim.study.plan import make_cells

REPLICATES = 400
KNOWN_MISS = "Kang and Schafer"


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
    # Wide intervals would pass all of that.
    power = summary.query("measure == 'power' and effect > 0")["value"]
    assert power.median() > 0.55
