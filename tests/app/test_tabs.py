import re
import signal
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlparse

import pytest

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 800}
VALUES = "fields => fields.map(each => [each.value, each.checked])"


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
    expect(strength).to_have_value("0.7")
    page.locator("[data-key='selection.on']").select_option("ability")
    for _ in range(10):
        strength.press("ArrowLeft")
        page.wait_for_timeout(220)  # just long enough for each move to be sent
    open_tab(page, "Lessons")
    expect(page.get_by_text("Each lesson tells a story")).to_be_visible()
    open_tab(page, "Playground")
    page.locator("[data-key=replications]").select_option("20")
    expect(page.locator("#play-status")).to_have_text("Finished: 20 replicates.")
    command = page.locator("#play-result pre")
    expect(command).to_contain_text(re.compile(r"--reps 20 .*strength=0\.6 .*ability"))
    expect(page.locator(".control:has([data-key=section_icc])")).to_have_css("display", "none")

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
    assert download.value.suggested_filename.startswith("added-value_selection.strength_0.6_")
    assert figures[0] in download.value.path().read_text()
    fits_a_phone(page)
    page.get_by_role("button", name="Reset the controls").press("Enter")
    expect(command).to_contain_text("strength=0.7")
    expect(strength).to_have_value("0.7")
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

    guess = lesson.locator(".guess:visible").inner_text()
    page.locator("#lessons-lesson").select_option(label="An easy exam")
    expect(lesson.get_by_role("radio").first).to_be_visible()
    page.locator("#lessons-lesson").select_option(label="The evening workshop")
    expect(remedy).to_be_visible()
    page.reload()
    expect(remedy).to_be_visible()
    expect(lesson.locator(".guess:visible")).to_have_text(guess)
    expect(lesson.get_by_role("radio")).to_have_count(0)
    expect(in_playground).to_have_count(1)
    assert "selection" not in page.url  # the lesson's name would tell its answer
    fits_a_phone(page)
    assert all(url.startswith((app, "data:", "about:")) for url in requests)


def test_an_address_keeps_the_setting_and_names_nothing_else(app, browser):
    page, expect, _ = browser
    status = page.locator("#play-status")
    Path("own.toml").write_text('title = "Private"\n[world]\nkind = "course"')
    for name in (Path("own.toml").resolve(), "verdict/star"):
        page.goto(f"{app}/?tab=Playground&scenario={name}&cell=7")
        expect(page.get_by_role("alert").first).to_contain_text(f"scenario = {name}")
        expect(page.locator("#play-scenario")).to_have_value("three-arms")

    strays = {"students": "99999", "file": "own.toml", "variables": "a=1", "inert": "<b>x</b>"}
    wanted = {"scenario": "for-whom", "cell": 0, "parameters.effect": 0.5, "replications": 20}
    page.goto(f"{app}/?{urlencode({'tab': 'Playground', **wanted, **strays})}")
    expect(status).to_have_text("Finished: 20 replicates.")
    expect(page.get_by_role("alert")).to_contain_text([f"{k} = {v}" for k, v in strays.items()])
    assert dict(parse_qsl(urlparse(page.url).query)).keys() == {"tab", *wanted}
    expect(page.locator("#play-result pre")).to_contain_text("gradient=0.0 --set parameters.effect")

    editor = page.get_by_label("Equations")
    equations = editor.input_value() + "\npretest_2 = normal()"
    editor.fill(equations)
    expect(page.locator("#play-shown")).to_have_class("stale")
    editor.blur()
    expect(page.locator("#play-result")).to_contain_text("finished result, with other equations")
    page.reload()
    expect(status).to_have_text("Finished: 20 replicates.")
    expect(editor).to_have_value(equations)
    expect(page.locator("[data-key='parameters.effect']")).to_have_value("0.5")


def test_a_message_stays_by_its_control_and_grey_points_are_of_a_finished_setting(app, browser):
    page, expect, _ = browser
    page.set_viewport_size(PHONE)
    page.goto(f"{app}/?tab=Playground&scenario=added-value&replications=20")
    status = page.locator("#play-status")
    expect(status).to_have_text("Finished: 20 replicates.")
    choice = page.locator(".control:has([data-key='selection.on'])")
    choice.locator("select").select_option("gain")
    expect(choice.get_by_role("alert")).to_contain_text("Cannot go on")
    expect(choice.get_by_role("alert")).not_to_contain_text("effect_sd")
    page.locator("[data-key=students]").fill("50")
    expect(status).to_contain_text("The dimmed result")
    expect(choice.get_by_role("alert")).to_have_count(1)
    page.locator(".pictures").evaluate("plots => plots.scrollIntoView({behavior: 'instant'})")
    expect(status).to_be_in_viewport()

    page.locator("[data-key=replications]").select_option("2000")
    choice.locator("select").select_option("ability")
    expect(status).to_contain_text("Sharpening")
    page.locator("[data-key=students]").fill("60")
    grey = page.locator("#play-shown:not(.stale)").get_by_text("Hollow grey points")
    expect(grey).to_have_text(re.compile("at 200, “.*” at prior, “Replicates” at 20"))


def test_a_link_without_a_tab_is_followed_and_what_it_gets_wrong_is_explained(app, browser):
    page, expect, _ = browser
    students = page.locator("[data-key=students]")
    page.goto(f"{app}/?scenario=added-value&students=100&effect=9&replications=20")
    expect(students).to_have_value("100")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("effect = 9.*from -1 to 1"))
    expect(page.locator("#play-changed")).to_be_visible()
    expect(page.locator(".findings")).to_contain_text("a rough look at 20 replicates")
    expect(page.locator("#play-result")).not_to_contain_text(re.compile("estimand|alpha"))
    page.goto(f"{app}/?scenario=nowhere&students=100")
    expect(page.get_by_role("alert")).to_contain_text("So were its settings")
    expect(students).not_to_have_value("100")
    expect(page.locator("#play-changed")).to_be_hidden()


def test_after_a_link_a_message_stands_by_a_control_that_it_names(app, browser):
    page, expect, _ = browser
    page.goto(f"{app}/?scenario=added-value&selection.on=gain&replications=200")
    control = page.locator(".control:has(.alert)")
    expect(control.get_by_role("alert")).to_contain_text(f"“{control.get_attribute('data-name')}”")
    expect(control).to_be_visible()
    expect(page.locator("[data-key=effect_sd]")).to_be_visible()


def test_a_slider_returns_to_a_start_that_lies_between_its_steps(app, browser):
    page, expect, _ = browser
    page.goto(f"{app}/?tab=Playground&scenario=learning-curves")
    slider = page.locator("[data-key='parameters.mean_rate']")
    slider.scroll_into_view_if_needed()
    expect(slider).to_have_attribute("aria-valuetext", "0.747")
    low, high = (float(slider.get_attribute(end)) for end in ("min", "max"))
    box = slider.bounding_box()
    slider.click(position={"x": 20, "y": 8})
    expect(page).to_have_url(re.compile("mean_rate=-"))
    thumb = 16
    start = thumb / 2 + (box["width"] - thumb) * (0.747 - low) / (high - low)
    slider.click(position={"x": start + 2, "y": 8})
    expect(slider).to_have_attribute("aria-valuetext", "0.747")
    expect(page).not_to_have_url(re.compile("mean_rate"))


def test_the_page_says_when_the_app_has_stopped(server, app, browser):
    page, expect, _ = browser
    page.goto(f"{app}/?tab=Playground&scenario=drill-policies")
    expect(page.locator("#play-status")).to_contain_text("Simulating")
    server.send_signal(signal.SIGINT)
    expect(page.get_by_role("alert")).to_contain_text("The app has stopped")
    expect(page.locator(".tab-content")).to_have_class(re.compile("stale"))
    server.wait(timeout=10)


def test_the_app_works_where_the_temporary_folder_has_a_long_path(serving, browser, tmp_path):
    page, expect, _ = browser
    (folder := tmp_path / ("long" * 25)).mkdir()
    with serving(folder) as process:
        page.goto(f"{process.address}/?tab=Playground&scenario=three-arms&replications=20")
        expect(page.get_by_text("Finished: 20 replicates.")).to_be_visible()
