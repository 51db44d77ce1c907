"""The first box of the page, and the same sentences in the terminal."""

import io
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.gradebooks.analysis.short_names import ShortNames

ROLES = {"outcome": "exam", "group": "workshop", "prior": ["pretest"]}
QUICK = ROLES | {"methods": ["recommended"], "replications": 0}
ALERT = "Do not rely on this answer yet."


def course(students=120):
    draw = rng(1)
    pretest = draw.normal(60, 8, students).round(1)
    exam = (0.6 * pretest + draw.normal(30, 5, students)).round(1)
    return pd.DataFrame({"pretest": pretest, "workshop": np.arange(students) % 2, "exam": exam})


def box_in(page):
    return unescape(page.split('<div class="answer')[1].split("</figure>")[0])


def fixed(value, se=1.0):
    def mine(cohort, rng):
        return edusim.Estimate(value, se)

    return edusim.Traits(adjusts=True)(mine)


def test_the_terminal_and_the_page_open_alike_with_short_names(cli):
    file = shared("exports/canvas.csv")
    line = f"analyze {file} --outcome 'final exam' --group workshop --prior pretest --reps 0"
    shown = cli(f"{line} --out page")
    page = Path("page/report.html").read_text()
    sentences = shown.out.split("\n\n")[0].splitlines()
    assert len(sentences) == 2
    assert all(each in box_in(page) for each in sentences)
    assert (
        "in Pretest. Students are compared only with others in their section (column Section)"
        in sentences[1]
    )
    assert sentences[0].startswith("We cannot tell whether being in the Workshop group made")
    assert "From canvas.csv." in page
    first = pd.read_csv(io.StringIO(cli(f"{line} --csv").out))["estimate"][0]
    assert f"scored {first:.1f} points higher on Final Exam than" in sentences[0]
    assert "(700" not in page + shown.out + shown.err
    assert "Used 18 treated and 19 control" in shown.err
    assert "assuming that" in page
    assert "assuming that" not in shown.out + shown.err
    assert ALERT not in page


def test_names_stay_long_where_short_ones_would_be_alike():
    short = ShortNames(["Quiz (101)", "Quiz (102)", "Exam (103)", "Quiz: Week 1 (Real)"])
    assert short("Quiz (101), Exam (103), Quiz: Week 1 (Real)") == "Quiz (101), Exam, Week 1"


def test_no_prior_changes_the_box_unless_the_groups_were_drawn_by_lot():
    bare = QUICK | {"prior": []}
    box = box_in(edusim.analyze(course(), **bare).files()["report.html"])
    assert all(words in box for words in (ALERT, "No earlier grade", "Taken at face value"))
    assert not edusim.analyze(course(), **bare, probability=0.5).box.warnings


def test_zeros_change_the_box_only_if_they_decide():
    rows = course()
    rows.loc[:1, "exam"] = 0
    assert not edusim.analyze(rows, **QUICK).box.warnings
    rows.loc[:30:2, "exam"] = 0
    box = edusim.analyze(rows, **QUICK).box
    assert "17 students. They decide the answer" in box.warnings[0]
    without = edusim.analyze(rows.query("exam > 0"), **QUICK).table["estimate"][0]
    assert box.rows[1].finding.value == pytest.approx(without)


@pytest.mark.parametrize(("lost", "gain", "cautions"), [(40, 20, 1), (40, 0, 0), (12, 20, 0)])
def test_students_without_a_prior_change_the_box_if_many_and_different(lost, gain, cautions):
    rows = course()
    rows.loc[: lost - 1, "pretest"] = np.nan
    rows["exam"] += gain * rows["workshop"] * rows["pretest"].isna()
    warnings = edusim.analyze(rows, **QUICK).box.warnings
    assert len(warnings) == cautions
    assert all("40 of 120 students were left out" in each for each in warnings)


def test_false_alarms_fail_the_audit_even_where_a_known_effect_is_held():
    rows = course()
    usual = fixed(0.3 * rows["exam"].std(), se=0.5)
    analysis = edusim.analyze(rows, **ROLES, methods=[usual], replications=20)
    assert (analysis.audit["coverage"][0], analysis.audit["false_alarms"][0]) == (1, 1)
    assert "not there in 100% of 20 tries" in analysis.box.warnings[0]


def test_the_audit_keeps_the_real_sections():
    @edusim.Traits(adjusts=True)
    def blind(cohort, rng):
        first, second = cohort.outcome[cohort.treated], cohort.outcome[~cohort.treated]
        se = np.sqrt(first.var() / len(first) + second.var() / len(second))
        return edusim.Estimate(first.mean() - second.mean(), se)

    rows = course().assign(section=np.repeat([0, 1], 60))
    rows["workshop"] = (np.arange(120) % 5 == 0) ^ (rows["section"] == 1)
    rows["exam"] += 12 * rows["section"]
    audit = edusim.analyze(rows, **ROLES, methods=["recommended", blind], replications=100).audit
    assert list(audit["verdict"]) == ["no fault found", "falls short"]
    assert audit["used"][0] == 100


def test_the_words_allow_for_the_number_of_arms():
    rows = course().assign(workshop=np.tile(["video", "usual", "quiz"], 40))
    asked = QUICK | {"methods": [fixed(2.1)], "control": "usual"}  # p = 0.036
    box = edusim.analyze(rows, **asked).box
    assert [row.name for row in box.rows] == ["quiz", "video"]
    assert "from 0.14 lower to 4.34 higher" in box.effects[1]  # 2.1 ± 2.241
    assert box.effects[1].startswith("We cannot tell whether being in the video group")
    assert "group raised scores" in edusim.analyze(rows, **asked, treated="quiz").answer[0]


@pytest.mark.parametrize(("gain", "words"), [(0, "We cannot tell whether"), (12, "It seems that")])
def test_the_box_gives_the_test_of_subgroups(gain, words):
    rows = course().assign(year=np.repeat(["first", "later"], 60))
    rows["exam"] += gain * rows["workshop"] * (rows["year"] == "first")
    box = edusim.analyze(rows, **QUICK, by="year").box
    assert [row.name for row in box.rows] == ["main answer", "year = first", "year = later"]
    assert box.effects[1].startswith(f"{words} the effect depends on year.")


def test_the_box_names_a_term_that_was_left_out():
    rows = course(123).assign(term=np.repeat(["Fall", "Spring", "Summer"], [60, 60, 3]))
    scope = edusim.analyze(rows, **QUICK, experiment="term").box.scope
    assert "the 120 students" in scope
    assert "no answer alone: Summer." in scope


def test_each_comparison_has_its_own_checks():
    file = shared("0.2.0/three-groups.csv", "cases")
    asked = {"outcome": "final", "group": "format", "prior": "pretest", "control": "lecture"}
    start = edusim.analyze(file, **asked).questions["Did the groups start level?"]
    assert start.startswith("No. On pretest, the tutoring group started well above the lecture")
    assert "72.4 against 60.1. On pretest, the flipped group started about level" in start


@pytest.mark.parametrize("method", ["recommended", "rank"])
@pytest.mark.parametrize("gain", np.arange(1.5, 3.6, 0.25))
def test_intervals_and_verdicts_agree_among_several_arms(method, gain):
    rows = course().assign(workshop=np.tile(["video", "usual", "quiz"], 40))
    rows["exam"] += gain * (rows["workshop"] != "usual")
    box = edusim.analyze(rows, **ROLES, methods=[method], control="usual").box
    for row, sentence in zip(box.rows, box.effects, strict=False):
        assert (row.finding.inference.low > 0) == sentence.startswith("It seems")


def test_the_box_says_who_gained_what():
    rows = course().assign(first_gen=np.repeat([0, 1], 60))
    rows["exam"] += 12 * rows["workshop"] * rows["first_gen"]
    analysis = edusim.analyze(rows, **QUICK, by="first_gen")
    told = re.findall(
        r"first_gen is (\d), the workshop group scored (\S+) points (\w+)", analysis.answer[1]
    )
    assert [subgroup for subgroup, *_ in told] == ["0", "1"]
    assert "first_gen = 1" in repr(analysis)
    gains = [float(size) * (1 if side == "higher" else -1) for _, size, side in told]
    assert gains == pytest.approx(analysis.table["estimate"][1:].tolist(), abs=0.05)


def test_the_box_says_what_was_overruled():
    rows = course().assign(section=lambda rows: rows["workshop"].map({0: "A", 1: "B"}))
    (warning,) = edusim.analyze(rows, **QUICK, as_is=["section"]).box.warnings
    assert "follow section, and you said to ignore that" in warning
    rows = course().assign(pretest=lambda rows: rows["exam"] + rng().normal(0, 0.5, 120))
    box = edusim.analyze(rows, **QUICK, as_is=["pretest"]).box
    assert "The column pretest raised a doubt" in box.scope
    assert "doubt" not in edusim.analyze(course(), **QUICK, as_is=["pretest"]).box.scope


def test_ignoring_whole_sections_is_a_caution_even_where_they_give_an_answer():
    rows = course().assign(section=np.arange(120) % 6)
    assert not edusim.analyze(rows, **QUICK).box.warnings
    assert "follow section" in edusim.analyze(rows, **QUICK, as_is=["section"]).box.warnings[0]


def test_arms_too_small_for_wider_intervals_keep_their_answer():
    rows = course(12).assign(workshop=np.tile(["video", "usual", "quiz"], 4))
    analysis = edusim.analyze(rows, **ROLES, methods=["rank"], control="usual")
    assert analysis.answer[2].endswith("the verdicts are stricter than the ranges.")


def test_a_code_that_names_its_column_is_missing_even_if_the_rest_is_taken_as_it_is():
    rows = course()
    rows.loc[:3, "exam"] = -99
    table = edusim.analyze(rows, **QUICK, as_is=["exam"], missing_code=["exam=-99"]).table
    assert table.equals(edusim.analyze(rows[4:], **QUICK).table)
