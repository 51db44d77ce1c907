import re
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 800}
VALUES = "fields => fields.map(each => [each.value, each.checked])"


@pytest.fixture(scope="module")
def app():
    pytest.importorskip("shiny")
    command = [sys.executable, "-m", "edusim", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)


def open_tab(page, name):
    page.get_by_role("tab", name=name).press("Enter")


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.wait_for_function("document.documentElement.scrollWidth <= 390", timeout=5000)


def test_the_playground_outlives_quick_moves_and_its_command_gives_its_numbers(app, browser, cli):
    page, expect, requests = browser
    page.goto(app)
    open_tab(page, "Playground")
    page.locator("#play-scenario").select_option("added-value")
    strength = page.get_by_role("slider", name="Strength of selection")
    expect(strength).to_have_value("0")
    page.get_by_label("Students select on").select_option("ability")
    for _ in range(20):
        strength.press("ArrowRight")
        page.wait_for_timeout(160)  # just long enough for each move to be sent
    open_tab(page, "Lessons")
    expect(page.get_by_text("Each lesson tells a story")).to_be_visible()
    open_tab(page, "Playground")
    page.locator("[data-key='@replications']").select_option("20")
    expect(page.locator("#play-status")).to_have_text("Finished: 20 replicates.")
    command = page.locator("#play-result pre")
    expect(command).to_contain_text(re.compile(r"--reps 20 .*strength=0\.2 .*ability"))
    expect(page.locator("[data-control=section_icc]")).to_have_css("display", "none")

    line = command.inner_text()
    printed = cli(line.removeprefix("edusim") + " --jobs 1").out.replace("±", "± ")
    figures = [text for text in page.locator("#play-result td").all_inner_texts() if "±" in text]
    assert len(figures) >= 12
    assert all(figure in printed for figure in figures)

    page.get_by_text("More parameters").press("Enter")
    fields = page.locator(".playground :is(input, select)")
    before = fields.evaluate_all(VALUES)
    page.locator("#play-scenario").focus()
    for _ in before:
        page.keyboard.press("Tab")
    assert fields.evaluate_all(VALUES) == before
    assert command.inner_text() == line

    with page.expect_download() as download:
        page.get_by_text("Download the report").press("Enter")
    assert download.value.suggested_filename == "added-value-playground.html"
    assert figures[0] in download.value.path().read_text()
    fits_a_phone(page)
    page.get_by_role("button", name="Reset the controls").press("Enter")
    expect(command).to_contain_text("strength=0.0")
    expect(strength).to_have_value("0")
    assert all(url.startswith((app, "data:", "about:")) for url in requests)


def test_a_lesson_reaches_the_playground_only_once_it_is_done(app, browser):
    page, expect, requests = browser
    page.goto(app)
    open_tab(page, "Playground")
    expect(page.locator("#play-scenario")).to_have_value("three-arms")
    in_playground = page.locator("#play-scenario option[value^='lessons/']")
    open_tab(page, "Lessons")
    page.locator("#lessons-lesson").select_option(label="The evening workshop")
    lesson = page.frame_locator(".lessons iframe")
    expect(lesson.get_by_role("radio").first).to_be_visible()
    remedy = lesson.get_by_role("heading", name="The remedy")
    expect(remedy).to_be_hidden()
    expect(in_playground).to_have_count(0)
    lesson.get_by_role("radio").first.press("Space")
    lesson.get_by_text("Show me the truth").press("Enter")
    expect(remedy).to_be_visible()
    expect(in_playground).to_have_count(1)
    fits_a_phone(page)
    assert all(url.startswith((app, "data:", "about:")) for url in requests)
