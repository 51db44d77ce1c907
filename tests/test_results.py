"""The script that makes the manual's tables and pictures."""

import inspect
import shutil
from importlib import import_module

import pytest
from helpers import ROOT, shared

import edusim

DOCS = ROOT / "docs"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(DOCS)
    return import_module("make_results")


def test_every_marker_has_a_function_and_every_function_a_marker(script):
    functions = [
        f"{path.stem} {name}"
        for path in DOCS.glob("results/[!_]*.py")
        for name, each in vars(import_module(f"results.{path.stem}")).items()
        if inspect.isfunction(each) and each.__module__.endswith(path.stem) and name[0] != "_"
    ]
    markers = [f"{page.stem} {name}".replace("-", "_") for page, name in script.places(DOCS)]
    assert sorted(markers) == sorted(functions)
    # A marker without its end would swallow the prose up to the next table's.
    opened = sum(page.read_text("utf-8").count("<!-- table") for page in DOCS.glob("*.md"))
    assert opened == len(markers)


def test_only_the_named_are_refreshed_from_one_run(script, tmp_path, monkeypatch):
    runs = []
    run = edusim.run
    monkeypatch.setattr(edusim, "run", lambda *a, **k: runs.append(a) or run(*a, **k))
    names = ["cluster-trial", "cluster-power", "three-arms"]
    page = tmp_path / "worlds.md"
    page.write_text("".join(f"Prose.\n<!-- table: {n} -->\nold\n<!-- end -->\n" for n in names))
    script.main([*names[:2], "--reps=2", "--jobs=1"], tmp_path)
    text = page.read_text("utf-8")
    assert (len(runs), text.count("Prose."), text.count("\nold\n")) == (1, 3, 1)
    assert "| 20 | raw | " in text
    assert (tmp_path / "cluster-power.svg").exists()


@pytest.mark.slow
def test_everything_can_be_made(script, tmp_path):
    for page in DOCS.glob("*.md"):
        shutil.copy(page, tmp_path)
        copy = tmp_path / page.name
        emptied = script.PLACE.sub(r"<!-- table: \1 -->\n<!-- end -->", copy.read_text("utf-8"))
        copy.write_text(emptied, "utf-8")
    script.main(["--reps=2", "--jobs=1", f"--data={shared('.')}"], tmp_path)
    for page, name in script.places(tmp_path):
        first = page.read_text("utf-8").partition(f"<!-- table: {name} -->\n\n")[2]
        assert first.startswith(("| ", "![")), name
