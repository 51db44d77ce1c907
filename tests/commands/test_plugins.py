import os
import subprocess
import sys
from pathlib import Path

import pytest

import edusim

PLUGIN = '''
from __future__ import annotations
import numpy as np
from pydantic import Field
from sklearn.linear_model import Lasso
import edusim

def median_gap(cohort: edusim.Cohort, rng, se=0.2) -> edusim.Estimate:
    """The gap between the medians."""
    y, treated = cohort.outcome, cohort.treated
    return edusim.Estimate(np.median(y[treated]) - np.median(y[~treated]), se)

class CoinFlip(edusim.World):
    """A tiny trial."""
    effect: float = Field(1.0, description="What it adds.")

    def draw(self, rng):
        y, treated = rng.normal(size=40), rng.permutation(40) < 20
        cohort = edusim.Cohort(y + self.effect * treated, treated, rng.normal(size=(40, 2)))
        return cohort, edusim.Truth(y, y + self.effect)
'''
SCENARIO = """
replications = 8
world = { kind = "coin-flip" }
vary = { "methods.median_gap.se" = [0.1, 0.5] }
methods = { median_gap = {} }
"""


def python(*arguments, path=""):
    environment = os.environ | {"PYTHONPATH": path}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.fixture
def files():
    Path("mine.py").write_text(PLUGIN)
    Path("study.toml").write_text(SCENARIO)


@pytest.mark.slow
def test_a_plugin_file_works_in_parallel_and_resumes(files):
    lasso = {"av": {"kind": "added-value", "predictor": {"kind": "lasso", "alpha": 0.1}}}
    edusim.run("study.toml", plugins="mine.py", methods=lasso, jobs=2, out="out")
    results = edusim.resume("out", plugins="mine.py", replications=10, jobs=2)
    assert set(results.summary["used"]) == {10}
    assert set(results.replicates.query("method == 'median_gap'")["se"]) == {0.1, 0.5}
    assert "What it adds." in edusim.show("CoinFlip", "mine.py")
    assert "median_gap" in set(edusim.list("mine.py")["name"])


@pytest.mark.slow
def test_an_entry_point_works_in_parallel(files):
    package = Path("site/toy-1.0.dist-info")
    package.mkdir(parents=True)
    Path("mine.py").rename("site/toy.py")
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
    entries = "[edusim.plugins]\nmedian_gap = toy:median_gap\ncoin-flip = toy:CoinFlip\n"
    (package / "entry_points.txt").write_text(entries)
    out = python("-m", "edusim", "run", "study.toml", "--jobs", "2", path=str(package.parent))
    assert "8 used, 0 failed" in out


@pytest.mark.slow
def test_a_function_from_a_notebook_works_in_parallel(files):
    # As in a notebook, these objects live in a __main__ that no worker can import.
    cell = "print(edusim.run({'world': CoinFlip()}, methods=[median_gap], replications=8, jobs=2))"
    assert "8 used, 0 failed" in python("-c", PLUGIN + cell)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1\n1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("def raw(cohort, rng): ...", "Rename it"),
        ("def mine(cohort): ...", "must take (cohort, rng)"),
    ],
)
def test_a_bad_plugin_is_named(refused, code, message):
    Path("mine.py").write_text(code)
    assert message in refused("run added-value --plugin mine.py --method mine")


def test_list_has_plug_ins_and_names_a_clash(files):
    Path("clash.py").write_text("def raw(cohort, rng): ...")
    listed = edusim.list(["mine.py", "clash.py"]).query("role == 'estimator'")
    about = listed.set_index("name")["about"]
    assert about["median_gap"] == "The gap between the medians."
    assert "Rename it" in about["raw"]


def test_a_broken_gplearn_breaks_only_gplearn(monkeypatch, refused):
    monkeypatch.setitem(sys.modules, "gplearn.genetic", None)
    monkeypatch.delitem(sys.modules, "edusim.predictors.symbolic.genetic", raising=False)
    assert "could not be imported" in refused("show gplearn")
    assert "gplearn" in set(edusim.list()["name"])
    assert edusim.run("added-value", replications=1, jobs=1).failures.empty
