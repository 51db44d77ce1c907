"""What a teacher sees of the page without opening a fold, and the names in an audit."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.core.phrases import from_to, listed

JARGON = re.compile(r"\b(SDs?|odds|ancova|chance|priors|significan\w+|robust)\b|\bp [<=]", re.I)
ROLES = {"outcome": "final", "group": "workshop", "prior": ["pretest"]}
ACTIVITIES = {"outcome": "final", "prior": ["pretest"], "activity": ["quiz", "video"]}


def unfolded(analysis):
    body = analysis.files()["report.html"].partition("<body>")[2]
    return re.sub(r"</summary>.*?</details>", " ", body, flags=re.S)


def in_view(analysis):
    return " ".join(unescape(re.sub(r"<.*?>", " ", unfolded(analysis), flags=re.S)).split())


def course():
    pretest, luck, video, noise = rng(2).normal(size=(4, 120))
    scores = {"pretest": pretest, "final": pretest + luck, "video": video, "quiz": pretest + noise}
    return (60 + 8 * pd.DataFrame(scores)).round(1).assign(workshop=np.arange(120) % 2)


@pytest.mark.parametrize(
    ("file", "folder", "roles"),
    [
        ("exports/canvas.csv", "data", ROLES | {"outcome": "final exam"}),
        ("exports/clean.csv", "data", ROLES | {"prior": []}),
        ("exports/clean.csv", "data", ROLES | {"probability": 0.5}),
        ("0.2.0/whole-schools.csv", "cases", {"outcome": "y", "group": "t", "prior": ["x"]}),
        (
            "ten-of-ten-pass.csv",
            "cases",
            {"outcome": "passed", "group": "tutored", "prior": ["quiz1", "quiz2"]},
        ),
        (
            "courses/student-mat.csv",
            "data",
            {"outcome": "G3", "group": "schoolsup", "prior": ["G1"]},
        ),
    ],
)
def test_two_groups_take_at_most_250_plain_words(file, folder, roles):
    analysis = edusim.analyze(shared(file, folder), **roles, methods=["recommended"])
    text = in_view(analysis)
    assert all(sentence in text for sentence in [*analysis.answer, *analysis.questions.values()])
    assert len(text.split()) <= 250
    assert not JARGON.search(text)


@pytest.mark.parametrize(("design", "checks"), [("preference", 1), ("top", 2), ("dose", 0)])
def test_a_design_has_its_box_plots_in_view_and_a_check_of_each_comparison(design, checks):
    methods = {"added-value-corrected": {"predictor": "linear", "splits": 2}}
    analysis = edusim.analyze(course(), **ACTIVITIES, design=design, methods=methods)
    assert 'alt="Scores by group"' in unfolded(analysis)
    assert in_view(analysis).count("On pretest, ") == checks
    assert not JARGON.search(in_view(analysis))


def test_each_top_group_is_checked_against_its_own_rest():
    rows = course()
    analysis = edusim.analyze(rows, **ACTIVITIES, design="top", methods=["ancova"])
    start = analysis.questions["Did the groups start level?"]
    for name in ACTIVITIES["activity"]:
        means = rows.groupby(rows[name] >= rows[name].nlargest(12).min())["pretest"].mean()
        told = re.search(rf"in {name} started .*?: (\S+) against (\d+\.\d)", start).groups()
        assert list(map(float, told)) == pytest.approx([means[True], means[False]], abs=0.051)


@pytest.mark.parametrize(
    ("values", "first", "second"),
    [
        (["yes", "no"], "workshop", "non-workshop"),
        (["lab", "video"], "lab", "video"),
        (["1", "2"], "“workshop = 1”", "“workshop = 2”"),
        (["no", "yes"], "“workshop = no”", "“workshop = yes”"),
    ],
)
def test_groups_go_by_the_files_own_words(values, first, second):
    rows = course().assign(workshop=np.tile(values, 60))
    rows["final"] -= 9 * (rows["workshop"] == values[0])
    answer = edusim.analyze(rows, **ROLES, treated=values[0], methods=["ancova"]).answer[0]
    assert answer.startswith(f"It seems that being in the {first} group lowered scores.")
    assert f"lower on final than similar students in the {second} group." in answer


def test_a_column_called_group_gives_no_group_group():
    rows = course().rename(columns={"workshop": "Group"})
    answer = edusim.analyze(rows, **ROLES | {"group": "Group"}, methods=["raw"]).answer[0]
    assert re.search("The treated group scored .* than the control group", answer)


def test_the_page_names_its_sheet_and_no_folder(tmp_path):
    with pd.ExcelWriter(tmp_path / "marks.xlsx") as sheets:
        for name in ("Autumn", "Spring"):
            course().to_excel(sheets, sheet_name=name, index=False)
    analysis = edusim.analyze(tmp_path / "marks.xlsx", **ROLES, sheet="Spring", methods=["raw"])
    assert "From marks.xlsx, sheet 'Spring'." in in_view(analysis)


@pytest.mark.parametrize("control", ["usual", None])
def test_an_audit_names_arms_and_subgroups_as_the_file_does(control):
    rows = course().assign(year=np.repeat(["later", "first"], [80, 40]))
    if control:
        rows["workshop"] = np.tile(["video", "usual", "quiz"], 40)
    asked = ROLES | {"control": control, "by": "year", "methods": ["ancova"]}
    results = edusim.audit(rows, **asked, replications=2, jobs=1)
    names = set(results.labelled(results.summary)["estimand"])
    arms = ["quiz, ", "video, "] if control else [""]
    assert names == {f"{arm}year = {year}" for arm in arms for year in ("first", "later")}
    assert results.scenario.label("random", "assignment") == "groups drawn by lot"
    assert results.scenario.label(0.0, "effect") == "no effect"


def test_intervals_and_lists_in_words():
    assert from_to(-2.54, 12.28) == "2.5 lower to 12.3 higher"
    assert from_to(-12.28, -2.54) == "2.5 to 12.3 lower"
    assert listed("abcd", most=2) == "a, b and 2 more"
