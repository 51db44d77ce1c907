import pandas as pd
import pytest

import edusim

SCENARIO = {
    "world": {"kind": "course", "students": 40, "selection": {"on": "prior"}},
    "vary": {"selection.strength": [0.0, 0.3]},
    "methods": {"raw": {}},
}


def test_every_cell_reaches_it_with_the_same_numbers_on_any_workers(monkeypatch):
    monkeypatch.setattr("edusim.study.running.runner._head_start._seconds_left", 0)
    one, two = (edusim.run(SCENARIO, precision={"coverage": 0.005}, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.summary, two.summary, check_exact=True)
    coverage = one.summary.query("measure == 'coverage'")
    assert coverage["mcse"].between(0.0044, 0.005).all()
    assert coverage["used"].is_unique
    assert not one.notes


def test_an_early_coverage_of_all_stops_no_cell():
    def wide(cohort, rng):
        return edusim.Estimate(0, 100)

    results = edusim.run(
        SCENARIO | {"methods": {"wide": wide}}, precision={"coverage": 0.005}, jobs=1
    )
    assert results.summary["used"].between(400, 480).all()


@pytest.mark.usefixtures("without_reports")
def test_a_cap_is_reported_and_can_be_raised(cli, refused):
    capped = edusim.run(SCENARIO, precision={"bias": 0.02}, replications=130, jobs=1, out="out")
    assert "short of the precision: 2." in capped.notes[0]
    assert "reached the cap" not in cli("resume out --reps 5000 --jobs 1").err
    direct = edusim.run(SCENARIO, precision={"bias": 0.02}, jobs=1)
    pd.testing.assert_frame_equal(edusim.load("out").summary, direct.summary)
    assert "Did you mean 'coverage'" in refused("run added-value --precision coverge=0.1")
    assert "greater than 0" in refused("run added-value --precision bias=0")


def test_a_goal_on_a_measure_that_a_method_lacks_says_so_and_stops():
    def limits_only(cohort, rng):
        return edusim.Estimate(rng.normal(), low=-9, high=9, p=0.5)

    goal = {"precision": {"model_se": 0.05}, "replications": 2000, "jobs": 1}
    results = edusim.run(SCENARIO, methods=[limits_only], **goal)
    assert set(results.summary["used"]) == {100}
    assert results.notes[0].startswith("limits_only has no model_se in 2 of 2 cells")
