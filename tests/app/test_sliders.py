import pytest

import edusim
from edusim.app.quick_runs import Playground


def test_a_play_is_the_start_of_the_same_study():
    played = Playground("added-value").play(2, {"students": 50}, ["raw"], 0.02)
    count = played.scenario.replications
    scenario = {
        "seed": 2018,
        "world": {"kind": "course", "students": 50, "selection": {"on": "prior"}},
    }
    assert played.summary.equals(
        edusim.run(scenario, methods=["raw"], replications=count, jobs=1).summary
    )


@pytest.mark.parametrize(
    "name", ["added-value", "nine-replications", "drill-grading", "forecasts/claim"]
)
def test_sliders_start_inside_their_ranges(name):
    sliders = Playground(name).sliders(0)
    assert len(sliders) > 4
    assert all(each.low <= each.value <= each.high for each in sliders)
