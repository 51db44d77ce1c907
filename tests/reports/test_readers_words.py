"""Labels reach lessons and the playground, and methods.md says what each method did."""

import tomllib

import pytest

import edusim
from edusim.lessons.run_plots import comparison_picture
from edusim.reports.methods_text import methods_text
from edusim.study.scenario_files import bundled

WORLD = {
    "kind": "equations",
    "students": 60,
    "treatment": "t",
    "outcome": "y",
    "prior": ["x"],
    "variables": {"x": "normal()", "t": "normal() > 0", "y": "x * t + normal()"},
    "estimands": {"high": "mean(true_effect, weight=x > 0)", "whole": "mean(true_effect)"},
}


def run(**methods):
    return edusim.run({"world": WORLD, "methods": methods}, replications=2, jobs=1)


def test_the_methods_text_gives_each_methods_target_and_model():
    local = {"kind": "regression", "terms": ["x", "abs(x)"], "weights": "exp(x)", "target": "high"}
    text = methods_text(run(local=local, raw={"target": "whole"}))
    assert "high (for local) and the true value of whole (for raw)" in text
    assert "with terms “x; abs(x)” and weights “exp(x)” and raw" in text


def test_weights_that_leave_out_everyone_are_named_as_the_cause():
    results = run(regression={"weights": "x > 99"})
    assert list(results.failures["error"]) == ["the weights `x > 99` leave out every student."]


def test_labels_reach_a_lesson_and_the_playground():
    scenario = tomllib.loads(bundled()["lessons/lords-paradox"].read_text("utf-8"))
    scenario["labels"] = {"gain": "Change score", "selection.on": "Chosen by"}
    results = edusim.run(scenario, replications=2, jobs=1)
    page = results.scenario.lesson.page(results)
    assert ">Change score<" in page
    assert "Chosen by = ability" in page
    panel = comparison_picture(results, "errors").figure.axes[0]
    assert panel.get_title().startswith("Chosen by = ")
    assert "Change score" in panel.get_legend_handles_labels()[1]
    play_view = pytest.importorskip("edusim.app.play_view", exc_type=ImportError)
    assert ">Change score<" in str(play_view._table(results))
