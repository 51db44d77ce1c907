import json
import os
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

import edusim

pytestmark = pytest.mark.slow


@pytest.fixture
def app(tmp_path):
    pytest.importorskip("shiny")
    (tmp_path / "temp").mkdir()
    command = [sys.executable, "-m", "edusim", "app", "--no-browser"]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert not list((tmp_path / "temp").rglob("*"))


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


def test_from_a_bad_file_to_the_right_answer(app, browser):
    page, expect, requests = browser
    expected = canvas_export()
    Path("bad.csv").write_text('a,b\n1,"2\n')
    page.goto(app)
    expect(page.get_by_text("Nothing leaves this computer")).to_be_visible()
    page.set_input_files("#course-file", "bad.csv")
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, row 2 is not valid CSV")

    page.set_input_files("#course-file", "canvas.csv")
    page.get_by_label("Exam score").select_option("Final Exam (13)")
    page.get_by_label("Who had the treatment").select_option("Workshop (12)")
    expect(page.get_by_label("The value that means treated")).to_have_value("1.00")
    page.locator("#course-prior + .selectize-control input").fill("Pretest")
    page.locator(".selectize-dropdown .option", has_text="Pretest (11)").click()
    page.keyboard.press("Escape")
    assert not list(Path("temp").rglob("*.csv"))
    page.get_by_role("button", name="Answer").click()
    words = re.search(r"scored \S+ points \w+", expected.answer[0])[0]
    expect(page.frame_locator("iframe").locator(".answer")).to_contain_text(words)
    with page.expect_download() as download:
        page.get_by_text("Download this page").click()
    assert f"{expected.table['estimate'][0]:.4g}" in download.value.path().read_text()
    assert all(url.startswith((app, "data:", "about:")) for url in requests)


def test_the_example_works_and_a_hostile_title_stays_text(app, browser):
    page, expect, _ = browser
    title = "<img src=x onerror=document.title='run'>"
    Path("hostile.csv").write_text(f"{title},b\n1,2\n3,4\n")
    page.goto(app)
    page.get_by_text("or take a simulated example").click()
    expect(page.get_by_label("The value that means treated")).to_have_value("1")
    page.get_by_role("button", name="Answer").click()
    expect(page.frame_locator("iframe").locator(".answer")).to_contain_text("workshop = 1")
    page.set_input_files("#course-file", "hostile.csv")
    page.get_by_label("Exam score").select_option(label=title)
    page.locator("#course-prior + .selectize-control input").click()
    expect(page.locator(".selectize-dropdown .option").first).to_have_text(title)
    assert page.title() == "edusim"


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
    from edusim.app.course import COLUMN_CONTROLS

    scratch = Path("scratch.csv").resolve()
    scratch.write_text("private_title,b\n1,2\n3,4\n")
    socket_to(app, app).__enter__().close()  # the app is up, and has made its folder
    (uploads,) = Path("temp").resolve().glob("edusim-*")
    (uploads / "link.csv").symlink_to(scratch)
    for path in (scratch, uploads / ".." / ".." / scratch.name, uploads / "link.csv"):
        upload = {"name": "a.csv", "size": 1, "type": "text/csv", "datapath": str(path)}
        inputs = dict.fromkeys(f"course-{name}" for name in COLUMN_CONTROLS)
        inputs |= {"course-file": [upload], ".clientdata_output_course-answer_hidden": False}
        with socket_to(app, app) as own:
            own.send(json.dumps({"method": "init", "data": inputs}))
            while "was not uploaded" not in (message := own.recv(timeout=30)):
                assert "private_title" not in message
        assert scratch.exists()
