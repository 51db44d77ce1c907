import shlex
from pathlib import Path

import pytest

import edusim
from edusim.app.quick_runs import Playground, in_stages, playable, telling_cell
from edusim.core.components import as_table
from edusim.core.errors import InputError
from edusim.reports.glance import what_was_run
from edusim.study.scenario_files import scenario_text


def refusal(ground, edits):
    with pytest.raises(InputError) as raised:
        next(in_stages(ground.scenario(ground.changes(edits)), [1]))
    return ground.explained(raised.value)


def equations_of(ground):
    return "\n".join(f"{name} = {text}" for name, text in ground.equations.items())


def test_each_stage_is_the_start_of_the_same_study():
    ground = Playground("added-value", 2)
    edits = {each.key: "false" for each in ground.methods[1:]}
    scenario = ground.scenario(ground.changes(edits | {"students": "50", "replications": "20"}))
    played = list(in_stages(scenario, [4]))
    assert [each.scenario.replications for each in played] == [4, 20]
    world = {"kind": "course", "students": 50, "selection": {"on": "prior"}}
    for each in played:
        count = each.scenario.replications
        run = edusim.run({"seed": 2018, "world": world}, methods="raw", replications=count, jobs=1)
        assert each.summary.equals(run.summary)
    assert f"{ground.controls['students'].name} = 50" in what_was_run(played[-1])


@pytest.mark.parametrize(
    ("name", "cell"),
    [("added-value", 2), ("cluster-trial", 1), ("verdict/size", 2), ("lessons/ceiling", 0)],
)
def test_a_scenario_opens_at_its_own_world_or_its_last_cell_with_what_it_varies_first(name, cell):
    scenario = playable()[name]
    assert telling_cell(scenario) == cell
    assert [Playground(name, cell).parameters[0].key] == list(scenario.vary)


@pytest.mark.parametrize(
    "name", ["learning-curves", "nine-replications", "drill-grading", "forecasts/claim"]
)
def test_controls_have_their_own_names_and_start_inside_their_ranges(name):
    controls = Playground(name, 0).parameters
    assert len({each.name for each in controls}) == len(controls)
    sliders = [each for each in controls if each.step]
    assert len(sliders) > 4
    assert all(each.options[0] <= each.value <= each.options[1] for each in sliders)
    assert all(each.options[0] >= 0 for each in sliders if each.key.endswith("_sd"))


@pytest.mark.parametrize(
    ("key", "text"), [("students", "801"), ("effect", "nan"), ("selection.on", "x")]
)
def test_a_value_that_no_control_can_have_is_refused_by_its_name(key, text):
    ground = Playground("added-value", 2)
    assert refusal(ground, {key: text}) == f"“{ground.controls[key].name}” cannot be {text}."


def test_a_message_names_the_controls_and_cites_an_equation_by_its_words():
    ground = Playground("added-value", 2)
    assert ground.controls["effect_sd"].name in refusal(ground, {"selection.on": "gain"})
    ground = Playground("for-whom", 0)
    for line, words in {
        "b": "the equation “b”",
        "video = 1": "two equations for video",
        "b = oops": "in the equation of b: unknown name 'oops'",
    }.items():
        assert words in refusal(ground, {"variables": f"{equations_of(ground)}\n{line}"})


@pytest.mark.parametrize("name", ["nine-replications", "drill-grading", "cut-off"])
def test_methods_of_one_kind_are_explained_apart(name):
    methods = Playground(name, 0).methods
    assert len({each.meaning for each in methods} - {""}) == len(methods)


def test_bundled_methods_with_settings_and_parameters_of_equations_have_their_own_help():
    for name, scenario in playable().items():
        keys = {label for label, spec in scenario.methods.items() if set(as_table(spec)) - {"kind"}}
        keys |= {f"parameters.{each}" for each in scenario.world.get("parameters", ())}
        assert keys == scenario.help.keys(), name
    alone, *_ = Playground("nine-replications", 0).methods
    assert alone.meaning.endswith("with no pooling.")
    icc = Playground("cluster-trial", 1).controls["parameters.icc"]
    assert icc.meaning.startswith("How alike classmates score.")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("forecasts/early-warning", "week 6"),
        ("forecasts/claim", "0.80"),
        ("verdict/classes", "200 students"),
        ("gauntlet", "ordinary"),
    ],
)
def test_a_scenario_opens_at_the_cell_that_its_world_states(name, words):
    scenario = playable()[name]
    assert words in scenario.in_words(scenario.shown_grid()[telling_cell(scenario)])


def test_sliders_stop_short_of_nonsense():
    ground = Playground("cluster-trial", 1)
    fewest, _ = ground.controls["parameters.classes"].options
    scenario = ground.scenario({"parameters.classes": int(fewest), "replications": 3})
    (played,) = in_stages(scenario, [])
    assert played.summary["used"].any()
    assert Playground("nine-replications", 0).controls["effect_between"].options == (0, 0.25)


def test_a_control_is_idle_only_while_it_does_nothing():
    ground = Playground("added-value", 2)
    keys = {"selection.strength", "section_icc", "effect"}
    assert keys & set(ground.idle({})) == {"section_icc"}
    idle = ground.idle({"selection.on": "random", "sections": 4})
    assert keys & set(idle) == {"selection.strength"}


def test_each_setting_has_its_own_file_name():
    settings = [{}, {"parameters.effect": 0.5}, {"parameters.effect": -0.5}]
    settings += [{"variables": {"a": "1"}}, {"variables": {"a": "2"}}]
    grounds = [Playground("for-whom", cell) for cell in (0, 1)]
    assert len({ground.stem(each) for ground in grounds for each in settings}) == 10


def test_edited_equations_change_the_diagram_and_the_download_gives_the_same_numbers():
    ground = Playground("for-whom", 0)
    text = equations_of(ground).replace("ability", "wit") + "\n\npretest_2 = normal()"
    changes = ground.changes({"variables": text}) | {"replications": 3}
    (played,) = in_stages(ground.scenario(changes), [])
    assert "wit" in played.manifest.diagram.hidden
    *_, file = shlex.split(ground.command(changes))
    Path(file).write_text(scenario_text(ground.scenario(changes)))
    assert played.summary.equals(edusim.run(file, jobs=1).summary)
    with pytest.raises(InputError, match="Did you mean 'pretest'"):
        edusim.run("for-whom", set={"variables.pretest_2": "normal()"})
