"""Sections, arms, subgroups and terms, from a file to the table."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import make, rng, shared
from scipy.stats import norm, sem
from statsmodels.stats.oneway import anova_oneway

import edusim
from edusim.core.errors import CannotAnswer
from edusim.gradebooks.analysis.subgroups import subgroup_tests

ROLES = {"outcome": "exam", "group": "workshop", "prior": ["pretest"]}
QUICK = ROLES | {"methods": ["recommended", "ancova"]}
NUMBERS = ["estimate", "se", "low", "high", "p"]


def course(sections=6, size=20, whole=False, seed=0):
    """No effect. Better sections have more uptake, or else every other section is treated."""
    draw = rng(seed)
    room = np.repeat(np.arange(sections), size)
    pretest = draw.normal(60, 8, len(room)).round(1)
    chosen = room % 2 == 1 if whole else draw.random(len(room)) < 0.2 + 0.6 * room / (sections - 1)
    exam = (0.6 * pretest + 3 * room + draw.normal(25, 5, len(room))).round(1)
    return pd.DataFrame(
        {"room": room + 1, "pretest": pretest, "workshop": chosen * 1, "exam": exam}
    )


def least_squares(rows, further=""):
    fit = smf.ols(f"exam ~ workshop + pretest {further}", rows).fit(cov_type="HC2")
    return pytest.approx([fit.params["workshop"], fit.bse["workshop"]])


def first(analysis, columns=("estimate", "se")):
    return list(analysis.table.loc[0, list(columns)])


def case(name, **roles):
    return edusim.analyze(shared(f"{name}.csv", "cases"), **roles)


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("class-is-the-group", {"group": "class", "treated": "9B"}),
        ("lecture-and-lab", {}),
        ("lecture-and-lab", {"methods": ["ancova"]}),
        ("lecture-and-lab", {"cluster": "Section"}),
    ],
)
def test_cases_of_one_class_to_a_group(name, roles):
    with pytest.raises(CannotAnswer, match="one cluster or section"):
        case(name, **ROLES | {"outcome": "final"} | roles)


def test_cases_with_a_right_value():
    assert first(case("mixed-sections", **ROLES)) == pytest.approx([-0.93, 1.63], abs=0.005)
    blocks = case("unequal-blocks", outcome="final", group="workshop", prediction="forecast")
    assert first(blocks) == pytest.approx([-0.5, 1.6], abs=0.15)
    ten = case("ten-of-ten-pass", outcome="passed", group="tutored", prior=["quiz1", "quiz2"])
    assert ten.table["p"][0] > 0.1
    roles = {"outcome": "passed", "group": "treated", "experiment": "term", "probability": 0.5}
    for methods in ({}, ["raw"]):
        terms = case("three-terms-pass-fail", **roles, methods=methods)
        assert terms.table["estimate"][0] == pytest.approx(0.116, abs=0.0005)
        assert terms.headline[0].value == terms.table["estimate"][0]


@pytest.mark.parametrize(
    ("block", "expected"),
    [(None, [4.716228731580301, 3.4700896544011193]), ("none", [4.740051033969485, 3.386371028])],
)
def test_an_export_within_its_sections_or_not(block, expected):
    roles = ROLES | {"outcome": "final exam", "block": block}
    table = edusim.analyze(shared("exports/canvas.csv"), **roles).table.set_index("method")
    assert table["estimate"].iloc[0] == pytest.approx(expected[0], abs=1e-10)
    assert list(table.loc["ancova", ["estimate", "se"]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "title",
    [
        "section",
        "Class",
        "Teacher",
        "tutorial group",
        "Lab",
        "SectionId",
        "lab_section",
        "TA",
        "School ID",
        "campus",
        "semester",
    ],
)
def test_sections_are_found_under_their_usual_titles(title):
    rows = course()
    analysis = edusim.analyze(rows.rename(columns={"room": title}), **QUICK)
    assert first(analysis) == least_squares(rows, "+ C(room)")
    assert analysis.table["estimate"][1] == pytest.approx(analysis.table["estimate"][0])
    assert analysis.sections == [(title, 6, "block")]


@pytest.mark.parametrize("title", ["Lab", "Lab (7003)", "Section A", "Class test", "Tutorial"])
def test_marks_are_not_sections(title):
    rows = course()
    rows[title] = rows["workshop"] if title == "Tutorial" else (rows["exam"] / 8).round()
    assert first(edusim.analyze(rows, **QUICK)) == least_squares(rows)


@pytest.mark.parametrize("named", [{"block": "room"}, {"cluster": "room"}])
def test_named_sections_that_hold_both_groups_are_compared_within(named):
    rows = course()
    assert first(edusim.analyze(rows, **QUICK, **named)) == least_squares(rows, "+ C(room)")


def test_none_turns_blocks_off_but_not_the_units():
    rows = course().rename(columns={"room": "section"})
    assert first(edusim.analyze(rows, **QUICK, block="none")) == least_squares(rows)
    whole = course(whole=True).rename(columns={"room": "section"})
    assert edusim.analyze(whole, **QUICK, block="none").sections == [("section", 6, "cluster")]


@pytest.mark.parametrize(
    "columns",
    [
        lambda t: {"lab": t["room"], "Teacher": np.where(t["workshop"], "Ms A", "Mr B")},
        lambda t: {"Section": [f"D{k % 5}, L{z}, and T{k % 3}" for k, z in t["workshop"].items()]},
    ],
)
def test_one_teacher_or_lecture_to_a_group_cannot_answer(columns):
    rows = course(whole=True)
    with pytest.raises(CannotAnswer, match="one cluster or section"):
        edusim.analyze(rows.assign(**columns(rows)), **QUICK)


def test_joined_names_give_the_lectures_as_units_and_not_their_labs():
    rows = course(whole=True)
    rows["Section"] = [f"Lab {k % 4} and Lecture {room}" for k, room in rows["room"].items()]
    found, named = (edusim.analyze(rows, **QUICK, cluster=name) for name in (None, "room"))
    assert found.sections == [("Section", 6, "cluster")]
    assert first(found, NUMBERS) == pytest.approx(first(named, NUMBERS))


def test_two_classes_as_the_groups_cannot_answer_unless_overruled():
    rows = course().assign(Class=lambda t: np.where(t["workshop"], "small", "large"))
    roles = QUICK | {"group": "class", "treated": "small"}
    with pytest.raises(CannotAnswer, match="as_is"):
        edusim.analyze(rows, **roles)
    assert first(edusim.analyze(rows, **roles, as_is="class")) == least_squares(rows)


def three_arms():
    return course().assign(workshop=np.tile(["video", "usual", "quiz"], 40))


def test_each_arm_meets_the_control_alone():
    rows = three_arms()
    analysis = edusim.analyze(rows, **QUICK, control="usual", replications=3)
    assert list(analysis.table["arm"]) == ["quiz", "video"] * 2
    assert analysis.comparisons == 2
    assert not analysis.audit["failed"].any()
    for place, arm in enumerate(["quiz", "video"]):
        pair = rows[rows["workshop"].isin([arm, "usual"])]
        expected = least_squares(pair.assign(workshop=(pair["workshop"] == arm) * 1))
        assert list(analysis.table.loc[2 + place, ["estimate", "se"]]) == expected
        alone = edusim.analyze(rows, **QUICK, control="usual", treated=arm)
        assert first(alone, NUMBERS) == list(analysis.table.loc[place, NUMBERS])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "name that one with --control"),
        ("--treated quiz", "name that one with --control"),
        ("--control usal", "Did you mean 'usual'"),
        ("--control quiz --treated quiz", "are one group"),
        ("--control usual --by pretest", "needs 2 to 20 values"),
        ("--control usual --block rom", "Did you mean 'room'"),
    ],
)
def test_a_bad_design_gets_one_message(refused, options, message):
    three_arms().to_csv("class.csv", index=False)
    assert message in refused(f"analyze class.csv --outcome exam --group workshop {options}")


def test_subgroups_get_rows_and_a_test_of_their_difference():
    rows = course().assign(year=np.tile(["first", "later"], 60))
    rows.loc[0, "year"] = "guest"
    analysis = edusim.analyze(rows, **QUICK, by="year")
    table = analysis.table.query("method == 'recommended'").set_index("subgroup")
    assert list(table.index) == ["all", "first", "later"]
    assert "guest is left out" in " ".join(analysis.notes)
    assert list(table.loc["later", ["estimate", "se"]]) == least_squares(
        rows.query("year=='later'")
    )
    gap = table["estimate"]["first"] - table["estimate"]["later"]
    z = abs(gap) / np.hypot(table["se"]["first"], table["se"]["later"])
    assert analysis.subgroup_tests[0].p == pytest.approx(2 * norm.sf(z), abs=0.01)


@pytest.mark.parametrize("count", [2, 4])
def test_the_test_of_subgroups_is_welchs(count):
    samples = [rng(k).normal(k / 2, 1 + k, 6 + 3 * k) for k in range(count)]
    findings = []
    for number, sample in enumerate(samples):
        estimate = edusim.Estimate(sample.mean(), sem(sample), df=len(sample) - 1)
        found = {"estimate": estimate, "inference": estimate.inference(0.05), "arm": None}
        findings.append(SimpleNamespace(**found, value=estimate.value, subgroup=number))
    (test,) = subgroup_tests(findings, 0.05)
    assert test.p == pytest.approx(anova_oneway(samples, use_var="unequal").pvalue)


@pytest.mark.parametrize("methods", [{}, ["ancova"]])
def test_a_thin_term_is_left_out_by_name(methods):
    rows = course(sections=3, size=40).assign(term=lambda t: "T" + t["room"].astype(str))
    thin = pd.DataFrame({"term": "Summer", "pretest": [50, 60, 70], "workshop": [0, 0, 1]})
    both = pd.concat([thin.assign(exam=[55, 66, 70]), rows])
    analysis = edusim.analyze(both, **ROLES, experiment="term", methods=methods)
    fits = [smf.ols("exam ~ workshop + pretest", each).fit() for _, each in rows.groupby("term")]
    assert first(analysis)[0] == pytest.approx(np.mean([fit.params["workshop"] for fit in fits]))
    assert analysis.table["n"].max() == 120
    assert "Summer is left out" in " ".join(analysis.notes)


def test_extra_students_ignore_how_much_terms_differ():
    rows = course(sections=3, size=60).assign(forecast=lambda t: t["pretest"])
    roles = {"outcome": "exam", "group": "workshop", "experiment": "room", "prediction": "forecast"}
    alike = edusim.analyze(rows, **roles)
    rows["exam"] += 8 * rows["workshop"] * (rows["room"] - 2)
    differing = edusim.analyze(rows, **roles)
    for analysis in (alike, differing):
        assert int(re.search(r"reloop ([+-]\d+)", " ".join(analysis.notes))[1]) > 60


def test_the_headline_is_also_given_with_missing_priors_kept():
    rows = course()
    assert not edusim.analyze(rows, **QUICK).with_missing_kept
    rows.loc[::5, "pretest"] = np.nan
    analysis = edusim.analyze(rows, **QUICK)
    (kept,) = analysis.with_missing_kept
    assert (analysis.reading.lacking_priors, kept.students) == (24, 120)
    assert kept.value == first(edusim.analyze(rows, **QUICK, missing="keep"))[0]


def test_the_gradebook_world_keeps_each_sections_uptake():
    rows = course(size=200).rename(columns={"room": "section"})
    world = make("world", "gradebook", file=rows, **ROLES, assignment="random")
    cohort, _ = world.draw(rng())
    shares = np.bincount(cohort.block, cohort.treated) / 200
    assert shares == pytest.approx(rows.groupby("section")["workshop"].mean(), abs=0.12)


def test_an_audit_takes_arms_and_subgroups():
    rows = three_arms().assign(year=np.repeat(["first", "later"], 60))
    roles = ROLES | {"control": "usual", "by": "year", "methods": ["ancova"]}
    summary = edusim.audit(rows, **roles, replications=2, jobs=1).summary
    assert summary["estimand"].nunique() == 4
    assert not summary["failed"].any()
