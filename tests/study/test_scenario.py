from pathlib import Path

import pytest

import edusim

WORLD = '[world]\nkind = "course"\n'
RAW = "\n[methods]\nraw = {}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicatoins = 5\n" + WORLD + RAW, "Did you mean 'replications'"),
        (WORLD + "studnets = 5" + RAW, "world: unknown key 'studnets'. Did you mean 'students'"),
        (WORLD + "selection = { strenght = 1 }" + RAW, "world.selection: unknown key 'strenght'"),
        (WORLD + "selection.on = 'abilty'" + RAW, "Did you mean 'ability'"),
        (WORLD + "selection.on = 'gain'" + RAW, "set effect_sd"),
        (WORLD + "selection.share = 1" + RAW, "world.selection.share: should be less than 1"),
        (WORLD + "effect = nan" + RAW, "world.effect"),
        (WORLD + "effect = true" + RAW, "world.effect: should be a number"),
        (WORLD + "students = 1000001" + RAW, "world.students"),
        (WORLD + "students = 1000000\ngrades = 200" + RAW, "array cells in a draw is past"),
        ("replications = 20000001\n" + WORLD + RAW, "result rows is past"),
        (
            WORLD + RAW + f"[vary]\neffect = {list(range(101))}\ngrades = {list(range(100))}",
            "cells",
        ),
        (WORLD + RAW + "[vary]\nefect = [1]", "Did you mean 'effect'"),
        (WORLD + RAW + "[vary]\neffect = []", "at least one value"),
        (WORLD + RAW + "[vary]\neffect = 1", "vary.effect: should be a valid list"),
        (WORLD + RAW + "[vary]\n'methods.rav.clustered' = [true]", "Did you mean 'raw'"),
        (WORLD + RAW + "ancvoa = {}", "Did you mean 'ancova'"),
        (WORLD + RAW + "added-value = { predictor = 'rige' }", "added-value.predictor: unknown"),
        (WORLD + RAW + "x = { kind = 'os:system' }", "unknown estimator"),
        (WORLD + RAW + "x = { kind = 3 }", "cannot serve"),
        (WORLD + "students = " + RAW, "not valid TOML: Invalid value (at line 3"),
        (WORLD, "no methods"),
        (RAW, "'world' is missing"),
    ],
)
def test_a_bad_scenario_gets_one_message_and_leaves_nothing(refused, text, message):
    Path("study.toml").write_text(text)
    assert message in refused("run study.toml")
    assert not Path("results").exists()


def test_method_parameters_and_tables_vary_and_set_pins_a_key():
    scenario = {
        "world": {"kind": "course"},
        "vary": {
            "effect": [0, 1],
            "selection": [{"on": "prior"}, {"on": "ability", "share": 0.3}],
            "methods": {"av": {"predictor": ["linear", "ridge"]}},
        },
        "methods": {"av": {"kind": "added-value"}},
    }
    results = edusim.run(scenario, replications=2, jobs=1, set={"effect": 2})
    assert list(results.cells) == ["selection", "methods.av.predictor"]
    assert list(results.cells.iloc[-1]) == ["on=ability share=0.3", "ridge"]
    assert results.replicates["estimate"].nunique() == 8
    assert results.replicates["truth"].to_numpy() == pytest.approx(2)


@pytest.mark.parametrize("label", ["about", "versus", "labels"])
def test_a_method_may_have_the_name_of_a_newer_key(label):
    scenario = {"world": "course", "methods": {label: {"kind": "raw"}}, "replications": 2}
    assert set(edusim.run(scenario, jobs=1).summary["method"]) == {label}
