"""Every command and code block in the docs runs, at a few replicates."""

import importlib.util
import re
import runpy
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import ROOT, shared

import edusim
from edusim.study.plan import make_plan

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/reference/*.md")])
GALLERY = sorted(ROOT.glob("docs/gallery/*.md"))
REAL_DATA = {
    "wsc_keller.csv": "courses",
    "balsakhi.csv": "trials",
    "star_three_arms.csv": "trials",
    "student-mat.csv": "courses",
    "student-por.csv": "courses",
    "cloze_practice.csv": "drills",
    "tcals_3pl.csv": "drills",
}


def title(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def few_replicates(monkeypatch):
    def plan(scenario, *more):
        return make_plan(scenario.changed(replications=min(scenario.replications, 2)), *more)

    for module in ("commands.run", "effects.power.command"):
        monkeypatch.setattr(f"edusim.{module}.make_plan", plan)

    search = edusim.search

    @wraps(search)
    def short_search(*arguments, **options):
        return search(*arguments, **options | {"replications": 2})

    monkeypatch.setattr(edusim, "search", short_search)


@pytest.fixture
def stand_ins(monkeypatch):
    """A cluster on this machine for a remote one, and an app that returns once it could serve."""
    with ExitStack() as stack:

        def cluster(**_):
            local = pytest.importorskip("distributed").LocalCluster
            return stack.enter_context(local(1, host="127.0.0.1", dashboard_address=None))

        monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=cluster))
        monkeypatch.setattr("webbrowser.open", print)
        if importlib.util.find_spec("uvicorn"):
            monkeypatch.setattr("uvicorn.Server.run", print)
        yield cluster


def run_line(line, cli):
    if line.startswith("python3 -m venv"):
        assert "grep '^python3 -m venv' README.md" in (ROOT / ".ci/run").read_text()
    elif line.startswith("pytest benchmarks"):
        command = [sys.executable, "-m", *line.split(), "--collect-only"]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    else:
        assert line.startswith("edusim "), line
        if line == "edusim app":
            pytest.importorskip("shiny")
        command, _, target = line.removeprefix("edusim ").partition(" > ")
        outcome = cli(command)
        assert outcome.status == 0, f"{line}\n{outcome.err}"
        if target:
            Path(target).write_text(outcome.out, "utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES + GALLERY if blocks(p)], ids=title)
def test_the_page_runs(page, cli, few_replicates, stand_ins, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        for name, folder in REAL_DATA.items():
            if name in code and not Path(name).exists():
                Path(name).symlink_to(shared(f"{folder}/{name}"))
        if "tcp://scheduler:8786" in code:
            code = code.replace("tcp://scheduler:8786", stand_ins().scheduler_address)
        if language == "toml" and "[world]" not in code:
            assert tomllib.loads(code)
        if file := re.match(r"# (\S+\.\w+)\n", code):
            Path(file[1]).write_text(code.removeprefix(file[0]), "utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            assert not edusim.run(tomllib.loads(code), jobs=1).summary["failed"].any()
        elif language != "text":  # what the Python above it prints, as test_gallery.py checks
            assert language == "sh"
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line.partition("  #")[0].strip(), cli)


@pytest.mark.parametrize("page", PAGES + GALLERY, ids=title)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{file}#{anchor}"


def test_the_reference_is_that_of_the_components():
    text = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == text, "run docs/make_reference.py"
