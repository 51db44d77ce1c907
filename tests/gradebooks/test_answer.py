import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import shared
from statsmodels.stats.power import TTestIndPower

import edusim

ROLES = {"outcome": "exam", "group": "treated", "prior": ["prior_1"], "methods": ["ancova", "raw"]}
LINE = "analyze class.csv --outcome exam --group treated --prior prior_1 --method ancova --reps 0"


def course(**world):
    return edusim.sample(
        {"world": {"kind": "course", "points": {}, "selection": {"on": "prior"}} | world}
    )


def test_the_page_answers_in_plain_words_and_names_nobody():
    rows = course().assign(name=lambda t: "Pupil-" + t["student"].astype(str))
    analysis = edusim.analyze(rows, **ROLES | {"prior": [f"prior_{k}" for k in range(1, 6)]})
    page = analysis.files()["report.html"]
    assert f"scored {analysis.table['estimate'][0]:.1f} points higher" in page
    assert analysis.questions["Did the groups start level?"].startswith("No.")
    assert analysis.audit.empty
    assert not any(part in page for part in ("regrouped", "Pareto", "furthest"))
    assert "Pupil-" not in page
    of_added_value = edusim.analyze(rows, **ROLES | {"methods": ["added-value"]}, id="name")
    assert all(part in of_added_value.files()["report.html"] for part in ("Pupil-", "Pareto"))


def test_the_smallest_detectable_effect_is_the_t_tests():
    rows = course(selection={"fixed": True})
    sentence = " ".join(edusim.analyze(rows, **ROLES | {"methods": ["raw"]}).notes)
    spread = rows.groupby("treated")["exam"].var().mean() ** 0.5
    expected = spread * TTestIndPower().solve_power(nobs1=100, alpha=0.05, power=0.8)
    assert float(re.search(r"an effect of about (\S+)", sentence)[1]) == pytest.approx(
        expected, abs=0.06
    )


def test_zeros_decide_the_real_course():
    roles = {"outcome": "G3", "group": "schoolsup", "prior": ["G1"], "methods": ["ancova"]}
    roles["block"] = "none"
    page = edusim.analyze(shared("courses/student-mat.csv"), **roles, replications=0).files()[
        "report.html"
    ]
    assert "missed tests, for 38 students" in page
    assert "decide the answer" in page
    assert re.search(r"scored 1\.25 points higher.*Without them: ancova 0\.01 \(", page, re.S)


def test_a_few_true_zeros_are_no_pile():
    assert edusim.analyze(course(points={"mean": 20}), **ROLES).zeros is None


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (
            lambda t: t.assign(Section=np.where(t["treated"], "Mon", "Tue")),
            "one cluster or section",
        ),
        (lambda t: t.assign(treated=(t["prior_1"] > 70) * 1), "do not overlap in prior_1"),
    ],
)
def test_data_that_cannot_answer_gets_no_estimate(refused, change, why):
    change(course()).to_csv("class.csv", index=False)
    assert why in refused(f"{LINE} --out page")
    assert [each.name for each in Path("page").iterdir()] == ["report.html"]
    assert "cannot answer" in Path("page/report.html").read_text()


def test_whole_sections_are_the_units_even_unasked():
    rows = course(sections=8, selection={"by": "section"}).rename(columns={"cluster": "Section"})
    pd.testing.assert_frame_equal(
        *(edusim.analyze(rows, **ROLES, cluster=c).table for c in (None, "Section"))
    )


def test_terms_with_different_exams_pool_in_the_last_ones_points():
    rows = course(experiments=5, students=300)
    same = edusim.analyze(rows, **ROLES, experiment="experiment", replications=3)
    rows["exam"] = rows["exam"] / np.where(rows["experiment"] < 2, 5, 1)
    differing = edusim.analyze(rows, **ROLES, experiment="experiment")
    assert "differ in scale" in " ".join(differing.notes)
    assert "differ in scale" not in " ".join(same.notes)
    assert differing.table["estimate"][0] == pytest.approx(same.table["estimate"][0], rel=0.1)
    assert not same.audit["failed"].any()


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "=1+1", "$x^{", "\x1b[31mred"])
def test_a_hostile_name_stays_text(cli, name):
    rows = course().rename(columns={"prior_1": name, "exam": f"{name} exam"})
    rows["who"] = name + rows["student"].astype(str)
    rows["treated"] = np.where(rows["treated"], name, "no")
    rows.to_csv("class.csv", index=False)
    roles = f"--outcome '{name} exam' --group treated --treated='{name}' --prior='{name}' --id who"
    outcome = cli(
        f"analyze class.csv {roles} --method added-value --reps 0 --out page "
        "--added-values added.csv"
    )
    assert outcome.status == 0, outcome.err
    assert "\x1b" not in outcome.out + outcome.err
    assert "<script" not in Path("page/report.html").read_text()
    figure = ElementTree.parse("page/figures/importance.svg")
    assert name.replace("\x1b", " ").strip() in "".join(figure.getroot().itertext())
    assert not pd.read_csv("added.csv")["id"].str.startswith("=").any()


def test_a_student_who_crossed_over_does_not_rescue_two_sections():
    rows = course().assign(section=lambda t: np.where(t["treated"], "Mon", "Tue"))
    rows.loc[:3, "section"] = ["Mon", "Tue", "", ""]
    with pytest.raises(edusim.InputError, match="cannot answer"):
        edusim.analyze(rows, **ROLES)


def test_the_effect_on_those_who_took_it_up_is_called_that():
    rows = edusim.sample({"world": {"kind": "forecast-trial", "students": 300}})
    analysis = edusim.analyze(rows, outcome="score", group="treated", received="received")
    assert "Students who took the treatment up scored" in analysis.answer[0]
