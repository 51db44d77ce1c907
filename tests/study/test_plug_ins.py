# ruff: noqa: NPY002
import io
import os
import random
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import make, study

import edusim
from edusim import Estimate
from edusim.study.running.remote import holds_data

PLUGIN = """
import os, time, edusim
print("imported")
def loud(cohort, rng):
    print("from Python")
    os.write(1, b"from below")
    return edusim.Estimate(0, 1)
def quits(cohort, rng):
    os._exit(0)
def crashes(cohort, rng):
    return os.abort() if rng.random() < 0.05 else edusim.Estimate(0, 1)
def hangs(cohort, rng):
    open(f"{os.getpid()}.pid", "w").close()
    time.sleep(600)
"""
ASKED = {"outcome": "exam", "group": "treated", "prior": ["prior_1"], "replications": 0}
JOBS = [1, 2]


def start(method, jobs, *more):
    Path("mine.py").write_text(PLUGIN)
    Path("study.toml").write_text('replications = 200\nworld = { kind = "course", students = 20 }')
    line = f"run study.toml --plugin mine.py --method {method} --jobs {jobs} --csv"
    command = [sys.executable, "-m", "edusim", *line.split(), *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", JOBS)
def test_prints_stay_out_of_the_table(jobs):
    out, err = start("loud", jobs).communicate()
    assert out.startswith("method,")
    assert set(pd.read_csv(io.StringIO(out))["method"]) == {"loud"}
    assert all(words in err for words in ("imported", "from Python", "from below"))


@pytest.mark.slow
@pytest.mark.parametrize("jobs", JOBS)
@pytest.mark.parametrize("method", ["quits", "crashes"])
def test_one_that_ends_its_process_is_named(method, jobs):
    process = start(method, jobs, "--method", "loud")
    out, err = process.communicate()
    assert (process.returncode, out) == (2, "")
    last = err.rpartition("error: ")[2].splitlines()[0]
    assert f"the method {method}" in last
    assert "loud" not in last


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="orphans are adopted only there")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_hang_is_named_and_workers_end_with_their_parent(jobs):
    process = start("hangs", jobs)
    try:
        assert any("Waiting for the method hangs" in line for line in process.stderr)
    finally:
        process.kill()
    process.communicate(timeout=20)  # the pipes close only when every worker has ended
    assert list(Path().glob("*.pid"))


def test_a_long_call_is_named(monkeypatch, capsys):
    monkeypatch.setattr("edusim.commands.progress._LONG_SECONDS", 0.05)
    study({"slow": lambda cohort, rng: time.sleep(0.3) or Estimate(0, 1)}, 1)
    assert "Waiting for the method slow" in capsys.readouterr().err


def test_global_generators_are_seeded_for_each_replicate_and_given_back():
    def outside(cohort, rng):
        return Estimate(np.random.normal() + random.random(), 1)

    np.random.seed(3)
    one = study([outside], 8).replicates["estimate"]
    assert np.random.normal() == np.random.RandomState(3).normal()
    assert one.is_unique
    assert one.equals(study([outside], 8, jobs=2).replicates["estimate"])
    edusim.check(outside, world={"kind": "course"})


def test_one_that_does_not_repeat_is_refused_before_anything_is_written():
    calls = count()
    for method in (
        lambda cohort, rng: Estimate(np.random.default_rng().normal(), 1),
        lambda cohort, rng: Estimate(next(calls), 1),
    ):
        with pytest.raises(edusim.InputError, match=r"the method mine .* does not repeat"):
            edusim.run("added-value", methods={"mine": method}, jobs=1, out="out")
    assert not Path("out").exists()


def test_one_job_stays_in_this_process():
    results = study({"where": lambda cohort, rng: Estimate(os.getpid(), 1)}, 2)
    assert set(results.replicates["estimate"]) == {os.getpid()}


def test_in_analyze_no_method_changes_the_next_ones_data():
    def vandal(cohort, rng):
        np.add.at(cohort.outcome, np.flatnonzero(cohort.treated), 100)
        return Estimate(0, 1)

    rows = edusim.sample("added-value")
    alone = edusim.analyze(rows, **ASKED, methods=["raw"]).table
    after = edusim.analyze(rows, **ASKED, methods=[vandal, "raw"]).table
    assert after.set_index("method")["estimate"]["raw"] == alone["estimate"][0]


class Own(edusim.Estimator):
    reliability: float = 0.25
    missing: str = "mine"
    origin: str = "abroad"

    def __call__(self, cohort, rng):
        return Estimate(self.reliability + len(self.missing), 1)


def test_a_plug_in_keeps_its_defaults_and_may_have_an_origin():
    found = edusim.analyze(edusim.sample("added-value"), **ASKED, methods=[Own()], reliability=0.9)
    assert found.table["estimate"].tolist() == [4.25]
    assert study([Own()], 2).scenario.methods["Own"]["origin"] == "abroad"


class Informed(edusim.Estimator):
    table: object

    def __call__(self, cohort, rng):
        return Estimate(0, 1)


def test_nested_data_stays_off_a_cluster(monkeypatch):
    monkeypatch.setattr("edusim.study.running.remote._dask", lambda _: pytest.fail("it connected"))
    rows = edusim.sample("added-value")
    for inner in (
        Informed(table=rows),
        Informed(table={"past": [Path("class.csv")]}),
        lambda cohort, rng: Estimate(len(rows), 1),
    ):
        methods = {"mine": {"kind": "pooled", "of": inner}}
        with pytest.raises(edusim.InputError, match="send_data"):
            edusim.run("added-value", methods=methods, scheduler="unused")


def test_a_bank_of_items_is_no_students_data():
    Path("items.csv").write_text("b\n" + "0.5\n-0.5\n" * 50)
    for file in ("items.csv", pd.read_csv("items.csv")):
        assert not holds_data(make("world", "drill", items={"file": file}))
