"""Whatever is undimmed belongs to the controls as they stand, and abandoned work stops."""

import base64
import random
import re
import time
import tomllib
from collections import Counter
from contextlib import suppress
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import urlencode

import pytest

import edusim
from edusim.app.quick_runs import Playground, playable, telling_cell
from edusim.core.errors import InputError
from edusim.core.phrases import with_error
from edusim.core.specs import Context, value_at
from edusim.study.plan import make_cells
from edusim.study.scenario_files import read_scenario

pytestmark = pytest.mark.slow
STEPS = 90
SCENARIOS = ["three-arms", "added-value", "for-whom"]
LESSONS = ["The evening workshop", "An easy exam", "Tutoring for the weakest"]
# One call, so that the controls and the results are seen at the same moment.
SCREEN = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const clear = (selector) => all(selector).filter((each) =>
    each.checkVisibility() && !each.closest(".stale"));
  const text = (field) =>
    field.type === "checkbox" ? field.checked : field.ariaValueText ?? field.value;
  const value = (id) => $(document.getElementById(id)).val();
  return {
    scenario: value("play-scenario"),
    fields: Object.fromEntries(all("[data-key]").map((each) => [each.dataset.key, text(each)])),
    status: document.getElementById("play-status").textContent,
    figures: clear("#play-result td").map((each) => each.textContent)
      .filter((each) => each.includes("±")),
    findings: clear(".findings p").map((each) => each.textContent),
    links: clear("a[download]").map((each) => [each.download, each.href]),
    columns: Object.fromEntries(
      ["outcome", "group", "alpha"].map((name) => [name, value(`course-${name}`)])),
    answer: clear(".course .answer").map((each) => each.textContent),
    lesson: [value("lessons-lesson"), ...clear("iframe").map((each) => each.title)],
  };
}"""
SETTLED = """() => ![...document.querySelectorAll("[role=status]")].some((each) =>
  each.checkVisibility() && each.textContent.endsWith("…"))"""


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def write_gradebooks():
    for seed, name in enumerate(["a.csv", "b.csv"]):
        rows = edusim.sample({"seed": seed, "world": {"kind": "course", "points": {}}})
        rows[["exam", "treated", "prior_1"]].to_csv(name, index=False)
    Path("bad.csv").write_text('a,b\n1,"2\n')


class Visitor:
    """Makes random changes, and holds the screen against what the library gives for them."""

    def __init__(self, page, seed):
        self.page = page
        self.rng = random.Random(seed)
        self.tab = "Playground"
        self.file = None
        self.checked = Counter()
        self.by_name = {}
        self.results = cache(self._results)

    def act(self):
        if self.rng.random() < 0.15:
            self.tab = self.rng.choice(["Playground", "Playground", "Your course", "Lessons"])
            open_tab(self.page, self.tab)
        elif self.tab == "Lessons":
            self.page.select_option("#lessons-lesson", self.rng.choice(LESSONS))
            if self.rng.random() < 0.5:
                self.check()
                self.tab = "Your course"
                open_tab(self.page, self.tab)
        elif self.tab == "Playground":
            self._play()
        else:
            self._change_the_course()

    def _play(self):
        page, rng = self.page, self.rng
        page.wait_for_selector("#play-form:not(.stale) form")
        what = rng.choice(["scenario", "cell", "reset", *["field"] * 9])
        if what == "scenario":
            page.select_option("#play-scenario", rng.choice(SCENARIOS))
        elif what == "cell" and page.locator("#play-cell").is_visible():
            page.select_option("#play-cell", str(rng.randrange(2)))
        elif what == "reset":
            page.get_by_text("Reset the controls").click()
        else:
            keys = page.locator("[data-key]:not(details *)").evaluate_all(
                "fields => fields.map(each => each.dataset.key)"
            )
            field = page.locator(f"[data-key='{rng.choice(keys)}']")
            self._edit(field, rng.random())

    def _edit(self, field, share):
        kind = field.evaluate("field => field.type")
        if kind == "textarea":
            field.fill(field.input_value() + (f" + {share:.1f}" if share < 0.8 else " +"))
            self.check()
            field.blur()
        elif kind == "select-one":
            is_count = field.get_attribute("data-key") == "replications"
            field.select_option(index=int(share * (2 if is_count else 5)), force=True)
        else:
            field.press("Space" if kind == "checkbox" else "PageUp" if share < 0.5 else "PageDown")

    def _change_the_course(self):
        page, rng = self.page, self.rng
        what = (
            rng.choice(["file", "outcome", "alpha"]) if self.file in ("a.csv", "b.csv") else "file"
        )
        if what == "file":
            self.file = rng.choice([n for n in ("a.csv", "b.csv", "bad.csv") if n != self.file])
            page.set_input_files("#course-file", self.file)
            self.check()
            page.wait_for_selector(f"#course-file_held :text('{self.file}')")
            if self.file == "bad.csv":
                return
            page.select_option("#course-group", "treated")
        if what == "alpha":
            page.locator("details:has(#course-alpha)").evaluate("fold => fold.open = true")
            page.fill("#course-alpha", rng.choice(["0.1", "0.01", ""]))
        else:
            page.select_option("#course-outcome", rng.choice(["exam", "prior_1"]))
        self.check()
        page.click("#course-go")
        page.wait_for_selector("#course-answer .result:not(.stale)")

    def check(self):
        screen = self.page.evaluate(SCREEN)
        files = {
            name: base64.b64decode(link.split(",")[1]).decode() for name, link in screen["links"]
        }
        self.checked["screens"] += 1
        self.checked["downloads"] += len(files)
        assert len(set(screen["lesson"])) == 1
        self.checked["lessons"] += len(screen["lesson"]) - 1
        if screen["findings"]:
            self._check_the_playground(screen, files)
        elif screen["answer"]:
            self._check_the_answer(screen, files)
        else:
            assert not files

    def _results(self, text, count):
        return edusim.run(tomllib.loads(text), replications=count, jobs=1)

    def _check_the_playground(self, screen, files):
        (name, text), *reports = files.items()
        assert self.by_name.setdefault(name, text) == text
        Path(name).write_text(text)
        scenario = read_scenario(Path(name))
        assert scenario.title == playable()[screen["scenario"]].title
        (cell,) = make_cells(scenario, Context())
        for key, held in screen["fields"].items():
            if key == "variables":
                assert (
                    dict(line.split(" = ", 1) for line in held.split("\n")) == cell.world.variables
                )
            elif key.startswith("methods."):
                assert held == (key.removeprefix("methods.") in cell.methods)
            else:
                value = value_at(scenario if key == "replications" else cell.world, key.split("."))
                assert value == type(value)(held), key
        count = re.match(r"(?:Finished|Sharpening): ([\d,]+)", screen["status"])[1]
        results = self.results(text, int(count.replace(",", "")))
        rows = results.summary[results.summary["measure"].isin(results.headline)].dropna(
            subset="value"
        )
        figures = [with_error(row.value, row.mcse) for row in rows.itertuples()]
        assert sorted(screen["figures"]) == sorted(figures)
        assert screen["findings"][0].strip() == results.findings[0].replace("`", "")
        assert all(figure in page for _, page in reports for figure in figures[:1])
        self.checked["results"] += 1

    def _check_the_answer(self, screen, files):
        analysis = edusim.analyze(self.file, **{k: v for k, v in screen["columns"].items() if v})
        ((name, page),) = files.items()
        assert name.startswith(f"{self.file[0]}-")
        assert analysis.answer[0] in screen["answer"][0]
        assert analysis.answer[0] in unescape(page)
        self.checked["answers"] += 1


@pytest.mark.parametrize("width", [1100, 390])
def test_after_random_changes_all_that_is_undimmed_is_current(app, browser, width):
    page, _, _ = browser
    write_gradebooks()
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{app}/?tab=Playground&replications=20")
    page.wait_for_selector("#play-result table")
    visitor = Visitor(page, seed=width)
    for _ in range(STEPS):
        visitor.act()
        visitor.check()
        if visitor.rng.random() < 0.6:
            page.wait_for_function(SETTLED)
        else:
            page.wait_for_timeout(visitor.rng.choice([0, 250, 600]))
        visitor.check()
    print(dict(visitor.checked))
    assert min(visitor.checked[kind] for kind in ("results", "answers", "lessons")) >= 3


def heaviest_drill():
    """An address with each slider at its upper end, as far as the world allows that."""
    name = "drill-policies"
    ground = Playground(name, telling_cell(playable()[name]))
    changes = {"replications": 2000}
    for each in ground.parameters:
        if each.step == 1:
            tried = changes | {each.key: each.options[1]}
            with suppress(InputError):
                make_cells(ground.scenario(tried | {"calibrated": False}), Context())
                changes = tried
    assert changes["learners"] == 2000
    return "/?" + urlencode({"tab": "Playground", "scenario": name, **changes})


def busy_worker(server):
    """The process that has been at one job for a second."""
    app = pytest.importorskip("psutil").Process(server.pid)
    time.sleep(2)
    (worker,) = set(app.children(recursive=True)) - set(app.children())
    assert worker.cpu_times().user > 0.2
    return worker


def seconds_to_open(page, title):
    started = time.perf_counter()
    page.select_option("#lessons-lesson", title)
    page.wait_for_selector(f"iframe[title='{title}']")
    return time.perf_counter() - started


@pytest.mark.parametrize("width", [1100, 390])
def test_an_abandoned_drill_stops_and_holds_up_no_lesson(serving, browser, width):
    page, expect, _ = browser
    page.set_viewport_size({"width": width, "height": 800})
    warm_up, lesson, _ = LESSONS
    with serving() as server:
        page.goto(f"{server.address}/?tab=Lessons")
        seconds_to_open(page, warm_up)
        usual = seconds_to_open(page, lesson)
    with serving() as server:
        for abandon in (page.reload, page.get_by_text("Reset the controls").click):
            page.goto("about:blank")
            page.goto(server.address + heaviest_drill())
            expect(page.locator("#play-status")).to_contain_text("Simulating")
            worker = busy_worker(server)
            started = time.perf_counter()
            abandon()
            worker.wait(timeout=2)
            print(f"stopped after {time.perf_counter() - started:.2f} s")
        open_tab(page, "Lessons")
        ratio = seconds_to_open(page, lesson) / usual
    print(f"the lesson took {ratio:.2f} times its usual {usual:.2f} s")
    assert ratio < 5


def test_an_abandoned_analysis_stops_when_the_next_file_comes(server, app, browser):
    page, expect, _ = browser
    write_gradebooks()
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()
    page.get_by_text("or take a simulated example").click()
    expect(page.locator("#course-outcome option")).to_contain_text(["algebra"])
    page.get_by_text("Methods and tests").click()
    page.fill("#course-replications", "100000")
    page.click("#course-go")
    worker = busy_worker(server)
    page.set_input_files("#course-file", "a.csv")
    worker.wait(timeout=2)
    expect(page.locator("#course-outcome option")).to_contain_text(["prior_1"])
