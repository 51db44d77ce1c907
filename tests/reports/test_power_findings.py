"""Whose power the findings speak of."""

import pytest

import edusim


@pytest.mark.parametrize(("factor", "is_faulty"), [(0.1, True), (10, False)])
def test_narrow_intervals_are_a_fault_and_wide_ones_are_not(factor, is_faulty):
    raw = edusim.make("raw")

    def stretched(cohort, rng):
        estimate = raw(cohort, rng)
        return edusim.Estimate(estimate.value, factor * estimate.se)

    scenario = {
        "world": {"kind": "course", "students": 40, "effect": 0.5},
        "methods": {"raw": raw, "stretched": stretched},
        "measures": ["coverage", "power"],
    }
    text = " ".join(edusim.run(scenario, replications=200, jobs=1).findings)
    assert ("`stretched` does not give trustworthy" in text) == is_faulty
    assert ("misleading for `stretched`" in text) == is_faulty
