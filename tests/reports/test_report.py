import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import measure, study
from scipy import stats

from edusim.reports.text import with_error
from edusim.study.verdicts import ranked_on, ranking


def test_the_report_is_offline_and_keeps_users_text_as_text():
    def fails(cohort, rng):
        raise ValueError("<script>alert(1)</script>\x1b[2J")

    labels = ["<script>x</script>", "=1+1", "$x^{$", "_hidden"]
    vary = {"effect": [0, 1], "students": [12, 40]}
    results = study(dict.fromkeys(labels, "raw") | {"fails": fails}, 5, vary=vary)
    page = (results.save("out") / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "\x1b" not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    for name in ("bias", "power", "rmse", "zip"):
        assert set(labels) <= set(ElementTree.parse(f"out/figures/{name}.svg").getroot().itertext())
    assert "'=1+1" in set(pd.read_csv("out/summary.csv")["method"])
    assert r"\<script\>x\</script\>" in Path("out/methods.md").read_text("utf-8")
    assert "<script" not in results._repr_html_()


def test_a_share_of_one_gets_a_wilson_interval():
    figure = study(["raw"], 20, effect=3).plot("power")
    (((_, low), (_, high)),) = figure.axes[0].containers[0].lines[2][0].get_segments()
    expected = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert (low, high) == pytest.approx(tuple(expected), abs=1e-4)


def test_bars_of_shares_stay_within_0_and_1():
    figure = study(["raw", "ancova"], 12, vary={"effect": [0, 0.2, 0.5]}).plot("coverage", "power")
    bars = [each.lines[2][0].get_segments() for panel in figure.axes for each in panel.containers]
    ends = np.array(bars)[..., 1]
    assert (ends.min(), ends.max()) == pytest.approx((0, 1))


def test_a_far_method_leaves_the_others_readable():
    results = study(["raw", "ancova", "lin"], 60, selection={"on": "prior"})
    whole, close = results.plot("bias").axes
    assert 4 * close.get_ylim()[1] < measure(results, "raw", "bias").value < whole.get_ylim()[1]


def test_a_drill_explains_itself_and_plots_no_constant():
    world = {"kind": "drill", "learners": 20, "stop": {"after": 10}}
    results = study(["uniform", "target"], 3, vary={"learning": ["flat", "peaked"]}, **world)
    page = (results.save("out") / "report.html").read_text("utf-8")
    assert Path("out/figures/gain.svg").exists()
    assert not Path("out/figures/answers.svg").exists()
    assert results.task.measure("transfer").meaning in page
    assert page.index("best on gain") < page.index("<img") < page.index("<table")


def test_a_run_where_everything_fails_still_reports():
    results = study({"never": lambda cohort, rng: None}, 2)
    results.save("out")
    assert "returned NoneType" in Path("out/report.html").read_text("utf-8")


def test_tables_for_papers_keep_users_text_as_text():
    results = study({r"a|b_\input{x}&<i>": "raw"}, 3)
    bias = with_error(*results.summary.query("measure == 'bias'")[["value", "mcse"]].iloc[0])
    assert r"| a\|b\_\\input{x}\&\<i\> | everyone | " + bias in results.to_markdown("bias")
    assert r"a\textbar{}b\_\textbackslash{}input\{x\}\&" in results.to_latex()
    assert results.to_latex().count(r"\\") == 2


@pytest.mark.slow
def test_five_hundred_cells_give_nested_loops_and_a_ranking():
    vary = {"students": list(range(40, 140, 4)), "selection.strength": [k / 25 for k in range(20)]}
    results = study(
        ["raw", "ancova", "lin", "gain"], 4, jobs=2, vary=vary, selection={"on": "prior"}
    )
    page = (results.save("out") / "report.html").read_text()
    assert len(page.encode()) < 5e6
    assert "Methods ranked on typical error" in page
    assert "students: 40, 44, …, 136" in Path("out/figures/estimates.svg").read_text(
        encoding="utf-8"
    )
    table = ranking(results, ranked_on(results), list(range(500))).set_index("method")
    means = results.summary.query("measure == 'rmse'").groupby("method")["value"].mean()
    assert list(table.index) == list(means.sort_values().index)
    assert table["behind"]["raw"] == pytest.approx(means["raw"] - means.min())
