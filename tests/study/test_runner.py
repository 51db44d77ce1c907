import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import joblib
import pandas as pd
import pytest
from helpers import measure, study
from threadpoolctl import threadpool_info

import edusim
from edusim.study.running import runner

PLUGIN = """
import time
import edusim

def flaky(cohort, rng, pause=0.0):
    time.sleep(pause)
    if rng.random() < 1 / 3:
        raise RuntimeError("no luck")
    return edusim.Estimate(cohort.outcome.mean() + rng.normal(), 1.0)
"""
SCENARIO = """
replications = 150
world = { kind = "course", students = 30 }
vary = { effect = [0, 0.5] }
methods = { raw = {}, flaky = { pause = 0.01 } }
"""
SMALL = {"world": {"kind": "course", "students": 30}, "methods": {"raw": {}}, "replications": 6}


def noisy(cohort, rng):
    return edusim.Estimate(rng.normal(), 1)


def assert_same(first, second):
    texts = dict.fromkeys(["method", "estimand", "unit", "error"], str)
    tables = (t.drop(columns="cell").astype(texts).reset_index(drop=True) for t in (first, second))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


@pytest.fixture
def files():
    Path("mine.py").write_text(PLUGIN)
    Path("study.toml").write_text(SCENARIO)


def test_numbers_do_not_depend_on_workers_or_backend(files):
    options = {"plugins": "mine.py", "set": {"methods.flaky.pause": 0}}
    one, two = (edusim.run("study.toml", jobs=jobs, **options) for jobs in (1, 2))
    with joblib.parallel_config("threading", n_jobs=3):
        threads = edusim.run("study.toml", **options)
    for other in (two, threads):
        assert_same(one.replicates, other.replicates)
        pd.testing.assert_frame_equal(one.summary, other.summary, check_exact=True)
    row = measure(one, "flaky", "bias", effect=0)
    assert (row.used + row.failed, row.failed) == (150, pytest.approx(50, abs=20))
    assert set(one.failures["error"]) == {"RuntimeError: no luck"}


@pytest.mark.parametrize(("seconds", "needs_workers"), [(1000, False), (1e-9, True)])
def test_workers_start_only_for_a_long_run_and_change_no_number(
    monkeypatch, seconds, needs_workers
):
    expected = study(["raw"], 20, vary={"effect": [0, 1]}).replicates
    dispatch = Mock(wraps=runner.dispatch)
    monkeypatch.setattr(runner, "dispatch", dispatch)
    monkeypatch.setattr(runner, "_head_start", runner._HeadStart(seconds))
    assert_same(study(["raw"], 20, jobs=2, vary={"effect": [0, 1]}).replicates, expected)
    assert dispatch.called == needs_workers


def test_a_plug_in_goes_to_the_workers_however_short_the_run(monkeypatch):
    monkeypatch.setattr(runner, "_head_start", runner._HeadStart(1000))
    results = study({"where": lambda cohort, rng: edusim.Estimate(os.getppid(), 1)}, 2, jobs=2)
    assert set(results.replicates["estimate"]) == {os.getpid()}


def test_adding_a_method_a_cell_or_replicates_changes_no_number(files):
    before = study({"raw": {}, "noisy": noisy}, 20, vary={"effect": [0.5]}).replicates
    scenario = {"world": {"kind": "course"}, "vary": {"effect": [0.1, 0.5]}, "seed": 1}
    methods = {"flaky": {}, "raw": {}, "noisy": noisy}
    after = edusim.run(scenario, methods=methods, replications=45, jobs=1, plugins="mine.py")
    assert_same(
        before, after.replicates.query("method != 'flaky' and effect == 0.5 and replicate < 20")
    )


def test_a_bad_method_fails_alone():
    methods = {
        "sorts": lambda cohort, rng: cohort.outcome.sort(),
        "exits": lambda cohort, rng: sys.exit(1),
        "infinite": lambda cohort, rng: edusim.Estimate(float("inf"), 1),
        "raw": {},
    }
    results = study(methods, 5)
    assert results.failures["failed"].tolist() == [5, 5, 5]
    assert "read-only" in results.failures["error"][0]
    assert measure(results, "raw", "bias")[1:] == measure(study(["raw"], 5), "raw", "bias")[1:]
    assert "0/5" in repr(results)


def test_a_method_gets_one_thread_even_with_one_job():
    def threads(cohort, rng):
        return edusim.Estimate(max(pool["num_threads"] for pool in threadpool_info()), 1)

    assert set(study([threads], 2).replicates["estimate"]) == {1}


@pytest.mark.slow
def test_a_dead_worker_is_one_clear_error():
    with pytest.raises(edusim.InputError, match="a worker died: the method crash"):
        study({"crash": lambda cohort, rng: os._exit(1)}, 4, jobs=2)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_same_numbers(files, how):
    command = [sys.executable, "-m", "edusim", "run", "study.toml", "--plugin", "mine.py"]
    process = subprocess.Popen(
        [*command, "--jobs", "2", "--out", "out"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and len(list(Path().glob("out/chunks/*.parquet"))) < 3:
        time.sleep(0.005)
    os.killpg(process.pid, getattr(signal, how))
    _, errors = process.communicate()
    if how == "SIGINT":
        assert process.returncode == 130
        assert "edusim resume out" in errors
        assert "Traceback" not in errors
    assert 0 < edusim.load("out").missing < 300

    resumed = edusim.resume("out", plugins="mine.py", jobs=2)
    whole = edusim.run("study.toml", plugins="mine.py", jobs=1, set={"methods.flaky.pause": 0})
    assert_same(whole.replicates, edusim.load("out").replicates)
    pd.testing.assert_frame_equal(whole.summary, resumed.summary, check_exact=True)
    assert not Path("out/chunks").exists()


def test_an_interrupt_in_python_keeps_finished_work():
    calls = iter(range(100))

    def impatient(cohort, rng):
        if next(calls) == 50:
            raise KeyboardInterrupt
        return edusim.Estimate(0, 1)

    with pytest.raises(KeyboardInterrupt) as stop:
        study([impatient], 100)
    assert 0 < len(stop.value.results.replicates) <= 50
    assert not list(Path().iterdir())


@pytest.mark.usefixtures("without_reports")
def test_resume_extends_and_refuses_changes(files, monkeypatch):
    Path("data.csv").write_text(edusim.sample("added-value").to_csv())
    world = {"kind": "gradebook", "file": "data.csv", "outcome": "exam", "group": "treated"}
    options = {"plugins": "mine.py", "jobs": 1}
    edusim.run({"world": world}, methods="flaky", replications=4, out="out", **options)
    whole = edusim.run({"world": world}, methods="flaky", replications=9, **options)
    assert_same(edusim.resume("out", replications=9, **options).replicates, whole.replicates)

    for file, old, new, message in [
        ("out/scenario.toml", "effect = 0.3", "effect = 0.4", "the scenario has changed"),
        ("out/scenario.toml", "replications = 9", "replications = 8", "the scenario has changed"),
        ("mine.py", "no luck", "bad luck", "plug-in or Python method has changed"),
        ("data.csv", "\n7,", "\n77,", "data file has changed"),
        ("out/manifest.json", edusim.__version__, "0.0.0", "is damaged"),
        ("out/manifest.json", '"format": 3', '"format": 99', "newer edusim"),
    ]:
        original = Path(file).read_text()
        Path(file).write_text(original.replace(old, new))
        with pytest.raises(edusim.InputError, match=message):
            edusim.resume("out", **options)
        Path(file).write_text(original)
    with pytest.raises(edusim.InputError, match="plugins="):
        edusim.resume("out")
    with pytest.raises(edusim.InputError, match="cannot take any away"):
        edusim.resume("out", replications=8, **options)
    monkeypatch.setattr("edusim.study.dumping.VERSION", "9.9")
    with pytest.raises(edusim.InputError, match="version has changed"):
        edusim.resume("out", **options)


@pytest.mark.usefixtures("without_reports")
def test_resume_notices_a_change_that_no_fingerprint_sees():
    shift = [0]
    methods = {"mine": lambda cohort, rng: edusim.Estimate(shift[0], 1)}
    edusim.run(SMALL, methods=methods, jobs=1, out="out")
    shift[0] = 1
    with pytest.raises(edusim.InputError, match="now give other numbers"):
        edusim.resume("out", methods=methods, replications=8)


def test_a_saved_folder_loads_whole_without_its_code():
    results = edusim.run(SMALL | {"vary": {"effect": [0, 1]}}, methods=[noisy], jobs=1)
    folder = results.save("out")
    names = {
        "scenario.toml",
        "manifest.json",
        "replicates.parquet",
        "summary.csv",
        "summary.md",
        "summary.tex",
        "report.html",
    }
    assert {path.name for path in folder.iterdir()} == names | {
        "figures",
        "methods.md",
        ".edusim.digests",
    }
    assert "reliability = 0.6" in (folder / "scenario.toml").read_text()
    assert "numpy" in json.loads((folder / "manifest.json").read_text())["versions"]
    pd.testing.assert_frame_equal(edusim.load(folder).replicates, results.replicates)
    saved = pd.read_csv(folder / "summary.csv")
    pd.testing.assert_series_equal(saved["value"], results.summary["value"], rtol=1e-14)
    with pytest.raises(edusim.InputError, match="not empty"):
        results.save("out")


@pytest.mark.usefixtures("without_reports")
def test_chunks_left_beside_the_gathered_rows_count_once(monkeypatch):
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)
    results = edusim.run(SMALL, jobs=1, out="out")
    assert list(Path("out/chunks").iterdir())
    assert_same(edusim.load("out").replicates, results.replicates)
