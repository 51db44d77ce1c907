import shlex
from pathlib import Path

import pytest

import edusim
from edusim.app.quick_runs import Playground, Setting
from edusim.core.errors import InputError
from edusim.study.scenario_files import scenario_text


def stages(ground, setting):
    return [each for each in ground.play(setting) if each is not None]


def test_each_stage_is_the_start_of_the_same_study():
    played = stages(Playground("added-value"), Setting(2, {"students": 50}, ["raw"], 20))
    assert [each.scenario.replications for each in played] == [4, 20]
    world = {"kind": "course", "students": 50, "selection": {"on": "prior"}}
    for each in played:
        count = each.scenario.replications
        run = edusim.run({"seed": 2018, "world": world}, methods="raw", replications=count, jobs=1)
        assert each.summary.equals(run.summary)


@pytest.mark.parametrize(
    "name", ["added-value", "nine-replications", "drill-grading", "forecasts/claim"]
)
def test_sliders_start_inside_their_ranges(name):
    sliders = Playground(name).sliders(0)
    assert len(sliders) > 4
    assert all(each.low <= each.value <= each.high for each in sliders)


def test_a_control_is_idle_only_while_it_does_nothing():
    ground = Playground("added-value")
    keys = {"selection.strength", "section_icc", "effect"}
    controls = [each for each in ground.controls(2) if each.key in keys]

    def idle(changes):
        return set(ground.idle(Setting(2, changes, ["raw"], 20), controls)) - {None}

    assert idle({}) == {"section_icc"}
    assert idle({"selection.on": "random", "sections": 4}) == {"selection.strength"}


def test_edited_equations_change_the_diagram_and_the_download_gives_the_same_numbers():
    forms = pytest.importorskip("edusim.app.play_form", exc_type=ImportError)
    *_, form = forms.opening("for-whom", 0)
    kept = {name: text for name, text in form.equations.items() if name != "ability"}
    text = "\n".join(f"{name} = {text}" for name, text in kept.items()).replace("ability", "wit")
    setting = form.setting({"@equations": f"{text}\n\nwit = normal()", "@replications": "3"})
    (played,) = stages(form.ground, setting)
    assert played.manifest.diagram.hidden == ["wit"]
    *_, file = shlex.split(form.ground.command(setting, 3))
    Path(file).write_text(scenario_text(played.scenario))
    assert played.summary.equals(edusim.run(file, jobs=1).summary)
    with pytest.raises(InputError, match="line 2 of the equations"):
        form.setting({"@equations": "a = 1\nb"})
