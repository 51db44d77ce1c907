"""Nothing is lost in a run, and extreme input gets one message."""

import errno
import io
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import make

import edusim
from edusim.cli.main import main
from edusim.core.errors import InputError

SMALL = '[world]\nkind = "course"\nstudents = 30\neffect = 1.0\n[methods]\nraw = {}\n'
RUN = "run small.toml --reps 3 --jobs 1"
POWER = "power small.toml --solve students --reps 100 --jobs 1"
SEARCH = "search small.toml --minimize rmse --reps 20 --jobs 1"
ANALYZE = "analyze class.csv --outcome exam --group group --prior pretest"
WORK = [RUN, POWER, f"{SEARCH} --over students=20:40", "pool studies.csv", ANALYZE]


@pytest.fixture(autouse=True)
def _inputs(_in_a_scratch_folder):
    Path("small.toml").write_text(SMALL)
    Path("studies.csv").write_text("estimate,se\n0.1,0.1\n0.9,0.2\n-0.4,0.1\n")
    pretest, noise = np.random.default_rng(0).normal(60, 8, (2, 40)).round(1)
    marks = {"exam": (pretest + noise) / 2, "group": [0, 1] * 20, "pretest": pretest}
    pd.DataFrame(marks).to_csv("class.csv", index=False)


@pytest.fixture
def plain_pages(monkeypatch, without_reports):
    for result in ("effects.power.command.Power", "commands.search.command.Search"):
        monkeypatch.setattr(f"edusim.{result}.files", lambda _: {})
    monkeypatch.setattr("edusim.effects.pooling.command.PooledStudies.files", lambda _: {})
    monkeypatch.setattr("edusim.gradebooks.result.Analysis.files", lambda _: {})


def test_resume_keeps_every_edited_file_and_renews_the_rest(cli, monkeypatch):
    def report(evidence):
        return {"report.html": str(evidence.run.ledger.size), "figures/a.svg": str(os.urandom(8))}

    monkeypatch.setattr("edusim.reports.study_report.study_report", report)
    cli(f"{RUN} --out out")
    edited = [Path("out", name) for name in ("methods.md", "summary.tex", "figures/a.svg")]
    for path in edited:
        path.write_text("mine")
    Path("out/summary.md").write_bytes(Path("out/summary.md").read_bytes().replace(b"\n", b"\r\n"))
    cli("resume out --reps 5 --jobs 1")
    Path("out/summary.new.tex").write_text("mine too")
    status, _, err = cli("resume out --reps 7 --jobs 1")

    assert status == 0
    assert [path.read_text() for path in edited] == ["mine"] * 3
    assert Path("out/summary.new.tex").read_text() == "mine too"
    assert err.count("was edited") == 3
    cli("run small.toml --reps 7 --jobs 1 --out fresh")
    for name in ("methods.new.md", "summary.new.new.tex", "summary.md", "report.html"):
        assert Path("out", name).read_text() == Path("fresh", name.replace(".new", "")).read_text()


@pytest.mark.parametrize("file", ["out/table.csv", "out/../out/report.html", "out"])
def test_added_values_cannot_take_the_place_of_the_results(refused, file):
    assert "Choose another name" in refused(f"{ANALYZE} --out out --added-values {file}")
    assert not Path("out").exists()


@pytest.mark.usefixtures("plain_pages")
def test_added_values_may_lie_beside_the_results(cli):
    assert cli(f"{ANALYZE} --out out --added-values out/students.csv").status == 0
    assert len(pd.read_csv("out/students.csv")) == 40


@pytest.mark.parametrize("out", ["small.toml/inside", "x" * 300])
@pytest.mark.parametrize("line", WORK)
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(refused, line, out):
    for name in ("studies.csv", "class.csv"):
        Path(name).unlink()
    Path("small.toml").write_text("never read")
    assert "cannot write" in refused(f"{line} --out {out}")


@pytest.mark.usefixtures("plain_pages")
@pytest.mark.parametrize("line", WORK)
def test_the_answer_is_printed_though_the_disk_fills(cli, monkeypatch, line):
    expected = cli(f"{line} --out first").out
    replace = Path.replace

    def fill(path, target):
        if target.suffix == ".csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fill)
    status, out, err = cli(f"{line} --out second")
    assert (status, out) == (2, expected)
    assert err.endswith("No space left on device.\n")


@pytest.mark.usefixtures("without_reports")
@pytest.mark.parametrize("folder", ["my results; 2", "Ann's $HOME", "-x"])
def test_a_shown_command_can_be_pasted(cli, refused, folder):
    line = f"{RUN} --out={shlex.quote(folder)}"
    cli(line)
    assert cli(refused(line).partition("finish it: edusim ")[2] + " --jobs 1").status == 0


@pytest.mark.parametrize(
    ("variables", "what"),
    [
        ({"y": f"min({','.join(['normal()'] * 500)})"}, "array cells"),
        ({"y": "t" + "*(normal()+(normal()" * 40 + "))" * 40}, "array cells"),
        ({"y": "+".join(["poisson(3)"] * 100)}, "steps of work"),
        ({f"y{k or ''}": "+".join(["normal()"] * 100) for k in range(20)}, "steps of work"),
    ],
)
def test_equations_are_limited_by_their_work(variables, what):
    roles = {"treatment": "t", "outcome": "y", "variables": {"t": "bernoulli(0.5)", **variables}}
    with pytest.raises(InputError, match=f"{what} in a draw is past the limit"):
        make("world", "equations", students=1_000_000, **roles)
    assert make("world", "equations", students=1000, **roles).students == 1000


@pytest.mark.parametrize(
    "world",
    [
        {"learning": "act-r", "learners": 30, "lectures": 100, "sessions": 1000},
        {"learning": "act-r", "learners": 100, "sessions": 1000},
        {"learners": 2, "lectures": 100, "sessions": 1000},
        {"learners": 20_000, "items": 2000, "stop": {"after": 5000}},
    ],
)
def test_drills_are_limited_by_their_work(world):
    with pytest.raises(InputError, match=r"(questions|work).* is past the limit"):
        make("world", "drill", **world)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("1e308,1", "past the limit"), ("1,1e200", "past the limit"), ("1,1e-200", "too small")],
)
def test_pool_names_the_row_of_an_extreme_number(refused, row, cause):
    Path("studies.csv").write_text(f"estimate,se\n0.1,0.1\n{row}\n0.3,0.2\n")
    message = refused("pool studies.csv")
    assert "row 3" in message
    assert cause in message


@pytest.mark.parametrize("method", ["bayes", "reml", "dl", "complete"])
def test_one_far_more_precise_study_decides_a_pool_that_agrees(method):
    studies = pd.DataFrame({"estimate": [0.5, 0.5, 0.5], "se": [1e-12, 0.1, 0.2]})
    table = edusim.pool(studies, method=method).table
    assert list(table["estimate"]) == pytest.approx([0.5] * 4)


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 2000 + "]" * 2000, "[vary" + ".a" * 2000 + "]", "seed = " + "9" * 4500],
    ids=["lists", "tables", "digits"],
)
def test_extreme_toml_is_refused(refused, text):
    Path("extreme.toml").write_text(f"{text}\n{SMALL}")
    assert refused("run extreme.toml").endswith(("30 levels.\n", "too many digits.\n"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{RUN} --set students={'9' * 4500}", "too many digits"),
        (f"{RUN} --set effect=0x{'f' * 4500}", "past the limit"),
        (f"{RUN} --set effect=1e308", "past the limit"),
        (f"{RUN} --set effect={'[' * 2000}", "past the limit"),
        (f"{RUN} --set {'a.' * 2000}a=1", "past the limit"),
        (f"{RUN} --seed {'9' * 4500}", "too many digits"),
        (f"{SEARCH} --over effect=-1e308:1e308", "past the limit"),
        (f"{SEARCH} --over students=4:{'9' * 400}", "past the limit"),
        ("pool studies.csv --alpha 1e-300", "large enough"),
        ("summarize studies.csv --truth 1e308", "past the limit"),
    ],
    ids=lambda text: text[-20:],
)
def test_extreme_options_are_refused(refused, line, cause):
    assert cause in refused(line)


def test_results_print_in_a_windows_code_page(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    print(edusim.pool("studies.csv"), edusim.show("drill"))
    assert b"an SD, tau, of" in output.buffer.getvalue()
    assert b"(theta - b)" in output.buffer.getvalue()


@pytest.mark.usefixtures("plain_pages")
def test_standard_error_is_utf_8_too(monkeypatch):
    errors = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stderr", errors)
    with pytest.raises(SystemExit):
        main(["pool", "studies.csv"])
    assert "an SD, τ, of".encode() in errors.buffer.getvalue()
