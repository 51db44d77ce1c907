import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pandas as pd
import pytest

import edusim

pytestmark = pytest.mark.slow
PLUGIN = """
import time, edusim
def unhurried(cohort, rng):
    time.sleep(0.01)
    return edusim.Estimate(cohort.outcome.mean() + rng.normal(), 1)
"""
SCENARIO = (
    'replications = 900\nworld = { kind = "course" }\nmethods = { ancova = {}, unhurried = {} }'
)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, which cannot see the client's folder."""
    distributed = pytest.importorskip("distributed")
    address, elsewhere = free_address(), tmp_path / "elsewhere"
    elsewhere.mkdir()

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--no-dashboard",
            "--host",
            "127.0.0.1",
        ]
        return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    processes = [
        start(
            "scheduler", "--port", address.rpartition(":")[2], "--dashboard-address", "127.0.0.1:0"
        )
    ]
    processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_numbers_survive_the_death_of_the_client_and_of_a_worker(cluster):
    address, _, workers = cluster
    Path("mine.py").write_text(PLUGIN)
    Path("study.toml").write_text(SCENARIO)

    def under_way(*arguments):
        before = len(list(Path("out").glob("chunks/*.parquet")))
        command = [
            sys.executable,
            "-m",
            "edusim",
            *arguments,
            "--plugin",
            "mine.py",
            "--scheduler",
            address,
        ]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while len(list(Path("out").glob("chunks/*.parquet"))) < before + 2:
            assert process.poll() is None
            time.sleep(0.02)
        return process

    first = under_way("run", "study.toml", "--out", "out")
    first.kill()
    first.wait()
    assert edusim.load("out").missing
    second = under_way("resume", "out")
    os.kill(workers[0].pid, signal.SIGKILL)
    assert second.wait() == 0
    local = edusim.run("study.toml", plugins="mine.py", jobs=2)
    pd.testing.assert_frame_equal(edusim.load("out").summary, local.summary, check_exact=True)


def test_modules_travel_students_only_when_allowed_and_versions_must_agree(cluster, monkeypatch):
    address, client, _ = cluster
    Path("imported.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(Path.cwd())
    from imported import unhurried

    edusim.sample("added-value").to_csv("class.csv", index=False)
    asked = {
        "outcome": "exam",
        "group": "treated",
        "methods": ["raw", unhurried],
        "replications": 6,
    }
    local = edusim.audit("class.csv", **asked, jobs=1).summary
    with pytest.raises(edusim.InputError, match="send_data"):
        edusim.audit("class.csv", **asked, scheduler=address)
    with joblib.parallel_config(backend="dask"):
        with pytest.raises(edusim.InputError, match="send_data"):
            edusim.audit("class.csv", **asked)
        forest = {"av": {"kind": "added-value", "predictor": {"kind": "forest", "trees": 4}}}
        with joblib.parallel_config(n_jobs=2):
            edusim.analyze(
                "class.csv", outcome="exam", group="treated", prior="prior_1", methods=forest
            )
        assert not any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        pd.testing.assert_frame_equal(
            edusim.audit("class.csv", **asked, send_data=True).summary, local
        )
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    client.run(lambda: setattr(__import__("edusim"), "__version__", "0.0.1"))
    with pytest.raises(edusim.InputError, match=r"has edusim 0\.0\.1"):
        edusim.run("added-value", scheduler=address)


def test_an_unreachable_scheduler_is_a_clear_error(refused):
    pytest.importorskip("distributed")
    assert "cannot reach a Dask scheduler" in refused(
        f"run added-value --scheduler {free_address()}"
    )
    assert not Path("results").exists()


def test_a_single_worker_does_the_work_and_must_have_the_same_libraries(cluster):
    address, client, workers = cluster
    workers.pop().kill()
    while len(client.nthreads()) > 1:
        time.sleep(0.05)
    methods = {"where": lambda cohort, rng: edusim.Estimate(os.getpid(), 1)}
    asked = {"methods": methods, "replications": 4, "scheduler": address}
    results = edusim.run({"world": {"kind": "course"}}, **asked)
    assert set(results.replicates["estimate"]) == {workers[0].pid}

    client.run(lambda: setattr(__import__("sklearn"), "__version__", "1.0"))
    with pytest.raises(edusim.InputError, match=r"has scikit-learn 1\.0"):
        edusim.run({"world": {"kind": "course"}}, **asked)
