import json
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from helpers import rng, shared

import edusim
from edusim.cli.output import new_folder, remove_unused_folders
from edusim.core.disk import locked

SMALL = {
    "world": {"kind": "course", "students": 30},
    "vary": {"effect": [0.25, 0.5]},
    "methods": {"raw": {}},
    "replications": 6,
}


@pytest.fixture(autouse=True)
def _without_figures(request):
    if "released" not in request.node.name:
        request.getfixturevalue("without_reports")


@pytest.mark.parametrize("name", ["*.parquet", "chunks/0-*", "*.json", "*.toml"])
def test_a_flipped_bit_is_noticed(name, monkeypatch):
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)
    edusim.run(SMALL, jobs=1, out="out")
    path = next(Path("out").glob(name))
    whole = path.read_bytes()
    for bit in rng().choice(8 * len(whole), 150, replace=False):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with pytest.raises(edusim.InputError, match=path.name):
            edusim.load("out")


def test_an_edited_or_exchanged_scenario_is_noticed_and_line_ends_are_not():
    edusim.run(SMALL, jobs=1, out="out")
    edusim.run(SMALL, seed=5, jobs=1, out="other")
    path = Path("out/scenario.toml")
    text = path.read_bytes()
    edited = text.replace(b"0.25", b"0.75")
    for other in (edited, edited.partition(b"#")[0], Path("other/scenario.toml").read_bytes()):
        path.write_bytes(other)
        with pytest.raises(edusim.InputError, match="the scenario has changed"):
            edusim.load("out")
    path.write_bytes(text.replace(b"\n", b"\r\n"))
    assert len(edusim.load("out").replicates) == len(pd.read_parquet("out/replicates.parquet"))


def test_runs_that_start_together_get_a_folder_each():
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(new_folder, ["study"] * 16))) == 16
    remove_unused_folders()
    assert not Path("results").exists()


def test_a_second_writer_is_refused():
    results = edusim.run(SMALL, jobs=1, out="out")
    with locked(Path("out")), locked(Path("new")):
        for write in (
            lambda: edusim.resume("out", replications=9, jobs=1),
            lambda: edusim.run(SMALL, jobs=1, out="new"),
            lambda: results.save("new"),
        ):
            with pytest.raises(edusim.InputError, match="another run is writing"):
                write()
    assert len(edusim.resume("out", replications=9, jobs=1).replicates) == 18


@pytest.mark.slow
def test_a_kill_before_the_manifest_leaves_nothing_in_the_way():
    code = f"""
import os, pathlib, edusim
move = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == "manifest.json" else move(a, b)
edusim.run({SMALL}, jobs=1, out="out")
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert Path("out/scenario.toml").exists()
    edusim.run(SMALL, jobs=1, out="out")
    assert [each.name for each in Path("out").glob(".*")] == [".edusim.digests"]


def test_a_users_own_scenario_is_never_overwritten():
    Path("out").mkdir()
    Path("out/scenario.toml").write_text("# mine")
    with pytest.raises(edusim.InputError, match="not empty"):
        edusim.run(SMALL, jobs=1, out="out")
    assert os.listdir("out") == ["scenario.toml"]  # noqa: PTH208


@pytest.mark.parametrize("name", ["drill", "effect", "forecast", "lesson", "pooled"])
def test_a_released_folder_gives_its_saved_summary(name):
    folder = shared(f"../released/0.1.0/{name}")
    numbers = ["value", "mcse", "used", "failed"]
    saved = pd.read_csv(folder / "summary.csv")[numbers]
    found = edusim.load(folder).summary[numbers]
    pd.testing.assert_frame_equal(found, saved, rtol=1e-12, check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["drill", "effect", "forecast", "lesson", "pooled", "unfinished"])
def test_a_released_folder_writes_its_report(name):
    before = edusim.load(shared(f"0.1.0/{name}", "released"))
    before.save("out")
    pd.testing.assert_frame_equal(edusim.load("out").summary, before.summary)
    assert Path("out/report.html").exists()


@pytest.mark.parametrize("stored_format", [1, 2])
def test_long_varied_tables_keep_their_cells_labels(stored_format):
    long = {"selection": {"on": "prior", "strength": 0.5, "share": 0.4}, "reliability": 0.5}
    long |= {"effect_sd": 0.125, "effect_ability": 0.125, "section_icc": 0.125}
    vary = {"world": [long | {"students": n} for n in (20, 30)], "effect": [0.0, 1.0, 2.0]}
    scenario = {"world": {"kind": "course"}, "vary": vary, "methods": ["raw"]}
    results = edusim.run(scenario, replications=2, jobs=1, out="out")
    if stored_format == 1:
        manifest = json.loads(Path("out/manifest.json").read_text()) | {"format": 1}
        del manifest["seal"]
        Path("out/manifest.json").write_text(json.dumps(manifest))
        plain = results.scenario.model_dump(exclude_none=True)
        Path("out/scenario.toml").write_text(tomli_w.dumps(plain))
        assert list(tomllib.loads(tomli_w.dumps(plain))["vary"]) == ["effect", "world"]
    pd.testing.assert_frame_equal(edusim.load("out").summary, results.summary, check_like=True)
