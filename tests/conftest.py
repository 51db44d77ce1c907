import shlex
import shutil
from typing import NamedTuple

import pytest
from hypothesis import settings

from edusim.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_reports(monkeypatch):
    """For a test that saves a run and never looks at its page, which takes a second to draw."""
    monkeypatch.setattr("edusim.reports.study_report.study_report", lambda results: {})


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def run(line):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def refused(cli):
    """Run a command line that must end with one message, and return that message."""

    def run(line):
        status, out, err = cli(line)
        assert (status, out) == (2, ""), err
        assert err.startswith("error: ")
        assert err.count("\n") == 1
        return err

    return run


@pytest.fixture
def browser():
    """A page in headless Chromium, and the addresses that it has asked for."""
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        api.expect.set_options(timeout=40_000)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        yield page, api.expect, requests
