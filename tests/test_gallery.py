"""The gallery is that of the scenarios as they are shipped, and the guide stays short."""

import re
import runpy
from types import SimpleNamespace

import pytest
from helpers import ROOT

from edusim.study.scenario_files import bundled, read_scenario

script = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/make_gallery.py")))
GUIDE = [page for page in ROOT.glob("docs/*.md") if page.name != "reference.md"]


@pytest.mark.parametrize("name", bundled())
def test_a_page_has_its_scenarios_replicates_and_settings(name):
    scenario = read_scenario(bundled()[name])
    text = (script.GALLERY / f"{script.stem(name)}.md").read_text("utf-8")
    assert script.stamp(name) in text, f"run docs/make_gallery.py {name}"
    rows = re.findall(r"\| (\d+) \| (\d+) \|$", text, re.M)
    assert {int(used) + int(failed) for used, failed in rows} == {scenario.replications}
    assert (script.GALLERY / f"{script.stem(name)}.svg").exists()


def test_the_index_is_current_and_no_page_lacks_a_scenario():
    assert (script.GALLERY / "README.md").read_text("utf-8") == script.index()
    stems = {path.stem for path in script.GALLERY.iterdir()}
    assert stems == {"README", *map(script.stem, bundled())}


def test_the_guide_is_short_and_so_are_its_tables():
    texts = [page.read_text("utf-8") for page in GUIDE]
    assert sum(len(text.split()) for text in texts) <= 14_000
    for table in re.findall(r"(?:^\|.*\n)+", "\n".join(texts), re.M):
        _, rule, *rows = table.splitlines()
        assert rule.count("|") - 1 <= 6, table
        assert len(rows) <= 15, table


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cut-off", "drill-timeouts", "lessons/ceiling"])
def test_a_page_is_what_the_script_writes_today(name, tmp_path):
    script.main([name, f"--data={tmp_path}"], tmp_path)
    page = f"{script.stem(name)}.md"
    assert (tmp_path / page).read_text("utf-8") == (script.GALLERY / page).read_text("utf-8")


@pytest.mark.slow
def test_the_readme_shows_what_its_python_prints():
    text = script.README.read_text("utf-8")
    assert script.CODE_AND_OUTPUT.search(text)
    assert script.with_outputs(text) == text
