"""Each benchmark times edusim beside a peer, and reports the ratio. None fails on a time."""

import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

_FIGURES = []
_DOCS = Path(__file__).parents[1] / "docs"
_PLACE = re.compile(r"(?<=<!-- benchmarks -->\n).*?(?=<!-- end -->)", re.S)
_PEERS = [
    ("a study of two estimators", "R's SimDesign", "SimDesign.*over that"),
    ("the same", "pandas and statsmodels", "over pandas and statsmodels"),
    ("the same", "a loop in NumPy", "over a bare NumPy loop"),
    ("corrected Added Value, 200 students", "DoubleML, least squares", "200 × 5 .*DoubleML"),
    ("the same, 2,000 students", "DoubleML, least squares", "2000 × 5 .*DoubleML"),
    ("the same, 5,000 students", "DoubleML, least squares", "5000 × 5 .*DoubleML"),
    ("the same, 50,000 students", "DoubleML, least squares", "50000 × 5 .*DoubleML"),
    ("symbolic regression", "gplearn", "as fast as gplearn"),
    ("the same", "Operon", "as fast as Operon"),
    ("`regression` with clusters", "pyfixest", "cluster, times as fast as pyfixest"),
    ("`mixed`", "statsmodels", "^mixed"),
    ("an adaptive test", "catsim", "true 3PL"),
    ("the `fsrs` model", "py-fsrs", "over fsrs's"),
    ("drawing 200 students from equations", "the same in NumPy", "NumPy's, 200 students"),
]
"""For the short table: a job, its peer, and a pattern for its row with the heading above it."""


def pytest_addoption(parser):
    parser.addoption("--write-docs", action="store_true", help="put the figures in the manual")


@pytest.fixture
def report():
    def add(what, figure, target=""):
        _FIGURES.append((what, f"{figure:,.4g}", target))

    return add


@pytest.fixture
def race(benchmark):
    """Our best seconds and each peer's, taken in turns so that both meet the same machine."""

    def run(ours, *peers, rounds=5):
        best = [float("inf")] * len(peers)

        def time_peers():
            for k, peer in enumerate(peers):
                started = time.perf_counter()
                peer()
                best[k] = min(best[k], time.perf_counter() - started)

        with threadpool_limits(1):
            benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        benchmark.extra_info["peer_seconds"] = best
        return benchmark.stats.stats.min, *best

    return run


@pytest.fixture
def peak_megabytes():
    """The largest process, workers included, while a line of Python runs."""

    def run(line):
        code = f"""
import edusim, resource
from joblib.externals.loky import get_reusable_executor
{line}
get_reusable_executor(reuse=True).shutdown()
both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
print(max(resource.getrusage(who).ru_maxrss for who in both))
"""
        peak = int(subprocess.check_output([sys.executable, "-c", code]))
        return peak / (2**20 if sys.platform == "darwin" else 2**10)

    return run


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("figures")
    for what, figure, target in _FIGURES:
        terminalreporter.line(f"{what}: {figure}" + f" (target: {target})" * bool(target))
    if config.getoption("--write-docs"):
        write_docs(_FIGURES)


def write_docs(figures):
    """Each command's single run is too rough to publish."""
    steady = [row for row in figures if not re.search("Python's start|from Python", row[0])]
    _fill("reference/benchmarks.md", [("what", "figure", "target"), *steady])
    found = {}
    for what, figure, _ in steady:
        if not what.startswith(" "):
            heading = what
        found[heading if what == heading else heading + what] = figure
    rows = [("job", "peer", "times as fast")]
    for job, peer, pattern in _PEERS:
        figure = next((found[what] for what in found if re.search(pattern, what)), None)
        rows.append((job, peer, f"{float(figure.replace(',', '')):,.1f}" if figure else "not run"))
    _fill("performance.md", rows)


def _fill(name, rows):
    rows.insert(1, ("---",) * 3)
    table = "".join(f"| {' | '.join(row).replace('  ', '… ', 1)} |\n" for row in rows)
    page = _DOCS / name
    page.write_text(_PLACE.sub(lambda _: f"\n{table}\n", page.read_text("utf-8")), "utf-8")
