"""Every bundled scenario runs, and every lesson teaches what it says."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, Z, real_file

import edusim
from edusim.app.quick_runs import playable
from edusim.app.sliders import controls_of
from edusim.core.specs import Context, validated, value_at
from edusim.study.folders.folder import scenario_text
from edusim.study.plan import make_cells, make_plan
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import bundled, read_scenario

# For each lesson: the measure, its right value, the trap, and the remedy, as (method, cell).
LESSONS = {
    "self-selection": ("bias", 0, ("raw", 0), ("ancova", 0)),
    "regression-to-the-mean": ("bias", 0, ("gain", 0), ("ancova", 0)),
    "lords-paradox": ("bias", 0, ("ancova", 0), ("ancova", 2)),
    "noisy-pretest": ("bias", 0, ("ancova", 0), ("ancova-reliability", 0)),
    "added-value": ("bias", 0, ("added-value", 0), ("corrected", 0)),
    "after-treatment": ("bias", 0, ("with-midterm", 0), ("ancova", 0)),
    "attrition": ("bias", 0, ("ancova", 0), ("raw", 1)),
    "sections": ("power", 0.05, ("by-student", 0), ("by-section", 0)),
    "ceiling": ("truth", 4.8, ("raw", 0), ("raw", 1)),
    "winners-curse": ("coverage", 0.95, ("winner", 0), ("pooled", 0)),
    "forking-paths": ("power", 0.05, ("best-test", 0), ("chosen-before", 0)),
    "users-and-non-users": ("bias", 0, ("as-treated", 0), ("complier", 0)),
    "simpsons-paradox": ("bias", 0, ("all-together", 0), ("within-sections", 0)),
    "collider": ("bias", 0, ("raw", 0), ("raw", 1)),
    "already-improving": ("bias", 0, ("gain", 0), ("growth", 0)),
    "cut-off": ("bias", 0, ("raw", 0), ("local", 0)),
    "before-and-after": ("bias", 0, ("gain", 0), ("growth", 0)),
}


@pytest.mark.parametrize("name", bundled())
def test_no_built_in_fails_a_bundled_scenario(name):
    results = edusim.run(name, set=real_file(name), replications=2, jobs=1)
    assert results.failures.empty
    filled = validated(Scenario, tomllib.loads(scenario_text(results.scenario)))
    assert make_plan(filled, Context()).fingerprint == results.manifest.fingerprint
    assert max(map(len, repr(results).splitlines()[2:])) <= 80


@pytest.mark.parametrize("name", playable())
def test_every_control_has_a_name_in_a_students_words(name):
    scenario = playable()[name]
    for cell in make_cells(scenario, Context()):
        controls = controls_of(cell.world, scenario.labels, scenario.help)
        assert len({each.name for each in controls}) == len(controls)
        for control in controls:
            *path, key = control.key.split(".")
            table = value_at(cell.world, path)
            if isinstance(table, dict) or (key == "students" and hasattr(table, "variables")):
                assert control.key in scenario.labels
                continue
            field = type(table).model_fields[key]
            assert " " in field.title, control.key
            assert not re.search("[_:×√]", field.title), control.key
            assert field.description.endswith("."), control.key
            if re.search(r"(^|_)(sd|spread|width|between)$", key):
                assert control.options[0] >= 0


def test_show_prints_a_parameters_title_and_then_its_description(cli):
    words = " ".join(cli("show course").out.split())
    assert "effect_sd = 0.0 How much the effect differs between students. The standard" in words
    assert "as a correlation. The correlation" in words
    assert "in log-odds. What one" in " ".join(cli("show experiment").out.split())


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_about_its_trap_and_labels_all_that_its_tables_name(name):
    scenario = read_scenario(bundled()[f"lessons/{name}"])
    assert scenario.about == scenario.lesson.trap
    assert {*scenario.methods, *scenario.vary} <= scenario.labels.keys()
    for key, values in scenario.vary.items():
        assert all(scenario.label(value, key) is not value for value in values)


def test_every_lesson_is_checked_and_types_no_number_of_its_own():
    lessons = {
        name: read_scenario(path).lesson for name, path in bundled().items() if "lessons/" in name
    }
    assert {name.removeprefix("lessons/") for name in lessons} == LESSONS.keys()
    for lesson in lessons.values():
        text = " ".join(
            [lesson.story, lesson.question, *lesson.choices, lesson.truth, lesson.remedy]
        )
        assert not re.search(r"\d", re.sub(r"\{.*?\}", "", text))


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_the_pitfall_appears_and_the_remedy_removes_it(name):
    which, right, trap, remedy = LESSONS[name]
    results = edusim.run(f"lessons/{name}", jobs=1, out="out")
    rows = (
        results.measured.pipe(lambda t: t[t["measure"] == which])
        .set_index("method", append=True)
        .swaplevel()
    )
    assert not rows["failed"].any()
    assert abs(rows["value"][trap] - right) > 10 * rows["mcse"][trap]
    # Even the hard exam has a top mark, which a few reach.
    assert abs(rows["value"][remedy] - right) < Z * rows["mcse"][remedy] + 0.005 * (
        name == "ceiling"
    )
    text = Path("out/report.html").read_text().partition("<h1>")[2]
    assert "{" not in text


@pytest.mark.slow
def test_a_lesson_hides_its_answer_until_a_guess_is_made_by_keyboard_on_a_phone(browser):
    page, expect, requests = browser
    edusim.run("lessons/self-selection", replications=30, jobs=1, out="out")
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(address := Path("out/report.html").resolve().as_uri())
    expect(page.get_by_text("Show me the truth")).to_be_hidden()
    for key in ("Tab", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="The remedy")).to_be_hidden()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Not so.")).to_be_visible()
    expect(page.get_by_role("heading", name="The remedy")).to_be_visible()
    expect(page.get_by_text("Your guess: About").first).to_be_visible()
    expect(page.get_by_role("radio")).to_have_count(0)
    for key in ("Enter", "Shift+Tab", "ArrowUp", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_text("Not so.")).to_be_visible()
    assert page.locator("input").first.is_checked()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [url for url in requests if not url.startswith("data:")] == [address]
    page.reload()
    page.get_by_label("About half of that.").check()
    page.get_by_label("Nothing.").check()
    page.get_by_text("Show me the truth").click()
    expect(page.get_by_text("You were right")).to_be_visible()
    expect(page.locator(".guess:visible")).to_have_text("Your guess: Nothing.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{raw.bias}", "{raw.bais}", "Did you mean 'bias'"),
        ("{raw.bias}", "{raw.bias@2}", "the last cell is @1"),
        ("{world.students}", "{world.__class__}", "no such parameter"),
        ('trap = "raw"', 'trap = "rwa"', "lesson.trap: unknown method"),
        ('"ability -> exam"', '"workshop -> ability"', "circle"),
        ("right = 3", "right = 4", "3 choices"),
        ("right = 3", 'right = 3\nviews = ["gians"]', "views"),
    ],
)
def test_a_teachers_slip_is_named_before_the_run(refused, old, new, message):
    Path("mine.toml").write_text(bundled()["lessons/self-selection"].read_text().replace(old, new))
    assert message in refused("run mine.toml")
    assert not Path("results").exists()


def test_homework_gives_each_student_a_class_and_the_teacher_a_key(cli):
    assert cli("sample lessons/self-selection --copies 12 --seed 5 --out work").status == 0
    classes = sorted(Path("work/classes").iterdir())
    assert len({path.read_text() for path in classes}) == 12
    assert "true" not in classes[0].read_text()
    key = pd.read_csv("work/key.csv").set_index(["file", "method"])
    found = edusim.analyze(classes[6], outcome="exam", group="treated", methods=["raw"]).table
    assert list(key.loc[("class-07.csv", "raw"), ["estimate", "truth"]]) == pytest.approx(
        [found["estimate"][0], 0]
    )


@pytest.mark.slow
def test_the_wheel_holds_every_scenario_module_and_template():
    pytest.importorskip("build")
    source = Path("source")
    for name in ("src", "scenarios"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("*.egg-info", "__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    wanted = {path.relative_to(source / "src").as_posix() for path in (source / "src").rglob("*.*")}
    wanted |= {f"edusim/scenarios/{name}.toml" for name in bundled()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "-o", "dist", source],
        check=True,
        capture_output=True,
    )
    assert wanted <= set(zipfile.ZipFile(next(Path("dist").iterdir())).namelist())
