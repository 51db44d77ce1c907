import shutil
import subprocess
import time
from pathlib import Path

import pytest
from test_runner import SCENARIO

import edusim

MANY_ROWS = """
def several(cohort, rng):
    return {{name: edusim.Estimate(rng.random(), 1) for name in "abcdefghij"}}
scenario = {{"world": {{"kind": "two-rates"}}, "methods": {{"first": several, "second": several}}}}
edusim.run(scenario, replications={rows} // 20, jobs=2, out={out!r})
"""


def test_beside_simdesign(race, report):
    script = ["Rscript", str(Path(__file__).with_name("simdesign.R"))]
    ready = shutil.which("Rscript") and subprocess.run(
        ["Rscript", "-e", "library(SimDesign); library(estimatr)"], capture_output=True
    )
    if not ready or ready.returncode:
        pytest.skip("R with SimDesign and estimatr is absent")
    rates = []
    ours, _ = race(
        lambda: edusim.run(SCENARIO, replications=10_000, jobs=1).summary,
        lambda: rates.append(float(subprocess.check_output(script).split()[-1])),
        rounds=3,
    )
    report("SimDesign's replicates a second", max(rates))
    report("  edusim's over that", 10_000 / ours / max(rates), "10 or more")


def test_dask_beside_local_workers(race, report):
    distributed = pytest.importorskip("distributed")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**settings) as cluster:
        remote, local = race(
            lambda: edusim.run(SCENARIO, replications=50_000, scheduler=cluster.scheduler_address),
            lambda: edusim.run(SCENARIO, replications=50_000, jobs=2),
            rounds=2,
        )
        report("throughput of two Dask workers over two local ones", local / remote, "0.8 or more")


def test_the_parents_cost_of_a_chunk(report, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from edusim.study.folders.folder import Folder

    marks, write = [], Folder.write_piece
    monkeypatch.setattr(
        Folder, "write_piece", lambda *a: (write(*a), marks.append(time.process_time()))
    )
    # The scheduler of a LocalCluster lives in this process, so its work is counted too.
    with distributed.LocalCluster(
        2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        edusim.run(
            SCENARIO, replications=60_000, scheduler=cluster.scheduler_address, out=tmp_path / "out"
        )
    cost = (marks[-1] - marks[0]) / (len(marks) - 1)
    report("milliseconds of the client's and scheduler's time for a chunk", 1000 * cost)
    report("  workers that they can feed with half-second chunks", 0.5 / cost)


def test_ten_million_rows(peak_megabytes, report, tmp_path):
    seconds = []
    for rows in (10**6, 10**7):
        started = time.perf_counter()
        peak = peak_megabytes(MANY_ROWS.format(rows=rows, out=str(tmp_path / str(rows))))
        seconds.append(time.perf_counter() - started)
    report("peak MB, ten million rows run, summarised and reported", peak, "under 2,000")
    report(
        f"  their {seconds[1]:.0f} seconds over a million's",
        seconds[1] / seconds[0],
        "about 10 or less",
    )
