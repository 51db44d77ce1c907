import json
import re
import signal
import urllib.error
import urllib.request
from pathlib import Path

import pandas as pd
import pytest

import edusim

pytestmark = pytest.mark.slow


def canvas_export():
    rows = edusim.sample({"world": {"kind": "course", "students": 60, "points": {}}})
    lines = [
        "Student,SIS User ID,Pretest (11),Workshop (12),Final Exam (13)",
        "    Points Possible,,100,1,100",
    ]
    lines += [
        f'"Learner, {r.student}",{r.student:05},{r.prior_1},{r.treated}.00,{r.exam}'
        for r in rows.itertuples()
    ]
    Path("canvas.csv").write_text("\n".join([*lines, '"Student, Test",,100,1,100']))
    return edusim.analyze(rows, outcome="exam", group="treated", prior=["prior_1"])


def pick(page, name, title):
    page.locator(f"#course-{name} + .selectize-control input").fill(title)
    page.locator(".selectize-dropdown .option:visible", has_text=title).click()


def press_answer(page):
    page.get_by_role("button", name="Answer", exact=True).press("Enter")


def assert_no_answer(page, expect):
    expect(page.locator(".course .report")).to_have_count(0)
    expect(page.get_by_text("Download this page")).to_have_count(0)


def test_from_a_bad_file_to_the_right_answer_on_a_phone(app, browser):
    page, expect, requests = browser
    expected = canvas_export()
    Path("bad.csv").write_text('a,b\n1,"2\n')
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()
    expect(page.locator(".course .option:visible")).to_have_count(4)
    page.set_input_files("#course-file", "bad.csv")
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, row 2 is not valid CSV")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    press_answer(page)
    expect(page.locator("#course-answer .alert")).to_contain_text("row 2 is not valid CSV")
    expect(page.locator("#course-answer .alert")).to_be_in_viewport()

    page.set_input_files("#course-file", "canvas.csv")
    page.select_option("#course-outcome", "Final Exam (13)")
    page.select_option("#course-group", "Workshop (12)")
    page.locator("#course-prior + .selectize-control input").click()
    page.locator("#course-go").click(trial=True, timeout=2000)  # the open list leaves it free
    pick(page, "prior", "Pretest (11)")
    expect(page.locator(".selectize-dropdown:visible")).to_have_count(0)
    assert not list(Path("temp").resolve().rglob("*.csv"))
    page.focus("#course-outcome")
    for _ in range(3):  # tabbing through the choices changes none of them
        page.keyboard.press("Tab")
    expect(page.locator("#course-prior")).to_have_values(["Pretest (11)"])
    press_answer(page)
    words = re.search(r"scored \S+ points \w+", expected.answer[0])[0]
    expect(page.locator(".course .answer")).to_contain_text(words)
    expect(page.locator(".course .answer")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not page.locator(".course iframe").count()
    link = page.get_by_text("Download this page")
    with page.expect_download() as download:
        link.press("Enter")
    name = download.value.suggested_filename
    assert name == "canvas-effect-of-Workshop-12-on-Final-Exam-13.html"
    assert f"{expected.table['estimate'][0]:.4g}" in download.value.path().read_text()
    page.get_by_text("Methods and tests").click()
    pick(page, "methods", "raw: ")
    press_answer(page)
    page.locator(".result:not(.stale)").get_by_role("button", name="Audit this answer").click()
    expect(page.locator("#audit table")).to_be_in_viewport()
    expect(page.locator("#audit")).to_contain_text("“raw” is the plain difference")
    assert all(url.startswith((app, "data:", "about:")) for url in requests)


def test_the_sheet_is_named_and_a_refusal_has_more_than_one_way_on(app, browser):
    page, expect, _ = browser
    rows = edusim.sample({"world": {"kind": "course", "students": 60, "points": {}}})
    rows = rows[["exam", "treated", "prior_1", "prior_2"]].assign(total=rows.exam + rows.prior_1)
    with pd.ExcelWriter("marks.xlsx") as sheets:
        rows[["exam"]].head(9).to_excel(sheets, sheet_name="Notes", index=False)
        rows.to_excel(sheets, sheet_name="Spring", index=False)
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()
    page.set_input_files("#course-file", "marks.xlsx")
    expect(page.locator("#course-file_held")).to_contain_text("those of the sheet 'Spring'")
    page.select_option("#course-outcome", "exam")
    page.select_option("#course-group", "prior_2")
    pick(page, "prior", "total")
    press_answer(page)
    page.get_by_role("button", name="“prior_2” is an amount").click()
    expect(page.get_by_role("button", name="“total” is from before the treatment")).to_be_visible()
    page.get_by_role("button", name="Leave “total” out").click()
    expect(page.locator("#course-prior")).to_have_values([])
    pick(page, "prior", "prior_1")
    press_answer(page)
    expect(page.locator(".result:not(.stale) h1")).to_have_text("The effect of prior_2 on exam")
    expect(page.locator("#course-design")).to_be_visible()
    page.select_option("#course-group", "treated")
    expect(page.locator("#course-design")).to_have_value("")
    press_answer(page)
    expect(page.locator(".result:not(.stale) h1")).to_have_text("The effect of treated on exam")


def test_a_button_overrules_only_the_doubt_that_it_states(app, browser):
    page, expect, _ = browser
    rows = edusim.sample({"world": {"kind": "course", "students": 60, "points": {}}})
    rows = rows[["exam", "treated"]].assign(total=0.9 * rows.exam + 0.1 * rows.prior_1)
    rows.loc[:1, "total"] = -1
    rows.to_csv("marks.csv", index=False)
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()
    page.set_input_files("#course-file", "marks.csv")
    page.select_option("#course-outcome", "exam")
    page.select_option("#course-group", "treated")
    pick(page, "prior", "total")
    press_answer(page)
    page.get_by_role("button", name="I am sure that -1 in “total” is real").click()
    page.get_by_role("button", name="I am sure that “total” is from before").click()
    box = page.locator(".result:not(.stale) .answer")
    expect(box).to_contain_text(re.compile("-1 in “total” is real.*does not contain the exam"))
    expect(page.locator("#course-as_is")).to_have_values(["total=-1", "total=earlier"])


def test_no_answer_outlives_its_file_its_join_or_its_columns(app, browser):
    page, expect, _ = browser
    report = page.locator(".course .report")
    title = "<img src=x onerror=document.title='run'>"
    groups = ("control", "treatment")
    rows = [f"{7000 + 3 * k},{60 + k % 7 + 5 * (k % 2)},{groups[k % 2]}" for k in range(28)]
    Path("own.csv").write_text("\n".join([f"Student ID,{title},arm", *rows]))
    rows = [f"{7000 + 3 * k},{50 + k % 7 + 9 * (k % 2)}" for k in range(28)]
    Path("more.csv").write_text("\n".join(["Student ID,retake", *rows]))
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()

    page.get_by_text("or take a simulated example").click()
    expect(page.locator("#course-outcome option")).to_contain_text(["algebra"])
    page.get_by_text("Methods and tests").click()
    page.fill("#course-replications", "0")
    press_answer(page)
    expect(report).to_contain_text("From a simulated example")

    page.set_input_files("#course-file", "own.csv")
    assert_no_answer(page, expect)
    page.select_option("#course-outcome", label=title)
    page.select_option("#course-group", "arm")
    expect(page.locator("#course-treated option")).to_have_text(["", *groups])
    press_answer(page)
    page.get_by_role("button", name="“treatment” had the treatment").press("Enter")
    expect(report).to_contain_text(re.compile(r"scored 5(\.0+)? points higher"))
    expect(report).to_contain_text("From own.csv.")
    expect(report).to_contain_text(title)
    expect(page.locator("#course-treated")).to_have_value("treatment")

    page.get_by_text("More about earlier grades").click()
    page.set_input_files("#course-join", "more.csv")
    assert_no_answer(page, expect)
    page.select_option("#course-outcome", "retake")
    press_answer(page)
    expect(report).to_contain_text(re.compile(r"scored 9(\.0+)? points higher"))
    page.select_option("#course-outcome", label=title)
    assert_no_answer(page, expect)

    page.get_by_role("button", name="Remove: Further grades").click()
    expect(page.locator("#course-outcome")).not_to_contain_text("retake")
    page.set_input_files("#course-join", "more.csv")
    expect(page.locator("#course-outcome")).to_contain_text("retake")
    page.locator("#course-prior + .selectize-control input").click()
    expect(page.locator(".selectize-dropdown .option:visible").nth(1)).to_have_text(title)
    page.keyboard.press("Escape")

    Path("next.csv").write_text("score,arm\n1,old\n2,new\n3,old\n")
    page.set_input_files("#course-file", "next.csv")
    expect(page.locator("#course-outcome option")).to_have_text(["", "score", "arm"])
    expect(page.locator("#course-join_held")).to_be_empty()
    expect(page.locator("#course-treated")).to_have_value("")
    assert page.title() == "edusim"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_killed_app_leaves_no_folder(server, app, browser, name):
    page, expect, _ = browser
    page.goto(f"{app}/?tab=Playground&replications=20")
    expect(page.locator("#play-status")).to_contain_text("Finished")
    server.send_signal(getattr(signal, name))
    assert server.wait(timeout=10)  # the fixture then looks for what was left


def test_it_answers_to_no_other_name(app):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="400"):
        opener.open(urllib.request.Request(app, headers={"Host": "elsewhere.example"}))


def socket_to(app, origin):
    from websockets.sync.client import connect

    return connect(f"{app.replace('http', 'ws')}/websocket/", origin=origin, proxy=None)


def test_a_foreign_origin_is_refused(app):
    from websockets.exceptions import InvalidStatus

    for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1", f"{app}.example"):
        with pytest.raises(InvalidStatus, match="403"), socket_to(app, origin):
            pass
    with socket_to(app, app) as own:
        assert "sessionId" in own.recv(timeout=30)


def test_a_path_that_the_app_did_not_create_is_neither_read_nor_removed(app):
    scratch = Path("scratch.csv").resolve()
    scratch.write_text("private_title,b\n1,2\n3,4\n")
    socket_to(app, app).__enter__().close()  # the app is up, and has made its folder
    (uploads,) = Path("temp").resolve().glob("edusim-*")
    (uploads / "link.csv").symlink_to(scratch)
    for path in (scratch, uploads / ".." / ".." / scratch.name, uploads / "link.csv"):
        upload = {"name": "a.csv", "size": 1, "type": "text/csv", "datapath": str(path)}
        inputs = {"course-file": [upload], ".clientdata_output_course-refused_file_hidden": False}
        with socket_to(app, app) as own:
            own.send(json.dumps({"method": "init", "data": inputs}))
            while "was not uploaded" not in (message := own.recv(timeout=30)):
                assert "private_title" not in message
        assert scratch.exists()
