"""Files that would give a wrong answer in silence if they were taken at face value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng

import edusim
from edusim.core.errors import InputError
from edusim.drills.logs.reading import LogOptions, read_log


def course(students=60, seed=1):
    random = rng(seed)
    ability, group = random.normal(size=students), np.arange(students) % 2
    return pd.DataFrame(
        {
            "group": group,
            "pre": (13 + 2 * ability + random.normal(size=students)).round(1),
            "final": (65 + 9 * ability + 5 * group + 5 * random.normal(size=students)).round(),
        }
    )


def analysis(table, **options):
    asked = {"outcome": "final", "group": "group", "prior": ["pre"], "methods": ["ancova"]}
    return edusim.analyze(table, **asked | options)


def changed(column, values, table=None):
    table = (course() if table is None else table).astype({column: object})
    table.loc[list(values), column] = list(values.values())
    return table


def assert_as_clean(table, **options):
    pd.testing.assert_frame_equal(analysis(table, **options).table, analysis(course()).table)


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [
        ("final", {4: 750}, "row 5, column 'final': a value is several times"),
        ("final", {4: 99999}, "99999 looks like a code"),
        ("final", {4: -1, 9: -1}, "rows 5, 10, column 'final': -1 looks like a code"),
        ("final", {4: 0.75, 9: 0.62}, "a percentage among points"),
        ("pre", {4: 99, 9: 99, 11: 99}, "rows 5, 10, 12, column 'pre': 99 looks like"),
    ],
)
def test_a_wild_mark_is_refused_by_its_row(column, values, cause):
    with pytest.raises(InputError, match=cause):
        analysis(changed(column, values))


@pytest.mark.parametrize("column", ["final", "pre"])
def test_two_zeros_give_the_answer_both_ways(column):
    zeros = analysis(changed(column, {3: 0, 5: 0})).zeros
    assert zeros.students == 2
    assert zeros.pairs[0][1].value == analysis(course().drop([3, 5])).table["estimate"][0]


def test_a_remark_does_not_make_a_student_a_summary():
    table = course()
    table.insert(0, "notes", "")
    remarks = {3: "possible plagiarism", 8: "below average attendance", 9: "deadline extension"}
    assert_as_clean(changed("notes", remarks, table))


@pytest.mark.parametrize("title", ["Student", "Roll No", "Reg No", "NetID"])
def test_a_copied_student_is_refused_under_any_title(title):
    table = course().assign(**{title: 7 * np.arange(60) + 1000})
    with pytest.raises(InputError, match="listed twice"):
        analysis(pd.concat([table, table[:5]]))


def test_an_identifier_in_the_index_counts():
    table = course().rename_axis("id")
    with pytest.raises(InputError, match="id 0 is listed twice"):
        analysis(pd.concat([table, table[:5]]))


@pytest.mark.parametrize(
    ("title", "asked"),
    [("Quiz (1)", "Quiz (2)"), ("Test (2025)", "Test (2026)"), ("Quiz: A", "Assignment: A")],
)
def test_a_like_title_is_not_the_one_asked_for(title, asked):
    with pytest.raises(InputError, match="unknown column"):
        analysis(course().rename(columns={"pre": title}), prior=[asked])


@pytest.mark.parametrize("header", ["group,pre,final,\n,,Part A,Total", ",,pre,final\ngroup,n,a,b"])
def test_a_header_of_two_rows_is_refused(header):
    Path("class.csv").write_text(
        f"{header}\n" + course().assign(more=3).to_csv(header=False, index=False)
    )
    with pytest.raises(InputError, match="header runs over two rows"):
        analysis("class.csv")


def test_groups_as_people_type_them():
    assert_as_clean(course().assign(group=["no", "Y", "N", "yes"] * 15))
    assert_as_clean(course().assign(group=["absent", "present"] * 30), treated="present")
    with pytest.raises(InputError, match="say whether 'X' or 'Y'"):
        analysis(course().assign(group=["Y", "X"] * 30))
    ticks = changed("group", {0: "absent", 2: "absent"}, course().assign(group=["", "yes"] * 30))
    assert analysis(ticks, treated="yes").table.equals(analysis(course().drop([0, 2])).table)
    with pytest.raises(InputError, match="merged cells"):
        analysis(course().assign(group=["yes", "", "", "no", "", ""] * 10))


@pytest.mark.parametrize("spelling", ["{} out of 20", '="{}"', "{} (B)", "{}-Oct", "2026-01-{}"])
def test_marks_never_become_categories(spelling):
    table = course()
    with pytest.raises(InputError, match="row 1, column 'pre'"):
        analysis(table.assign(pre=[spelling.format(round(each)) for each in table["pre"]]))


def test_a_frames_own_types_are_understood():
    table = course().assign(school=np.arange(60) % 5)
    coded = analysis(table.astype({"school": "category"}), prior=["school"])
    assert coded.table.equals(analysis(table, prior=[], category=["school"]).table)
    passed = table["final"] > 64
    for outcome in (passed, passed.map({True: "Pass", False: "Fail"})):
        found = analysis(table.assign(final=outcome)).table
        assert found.equals(analysis(table.assign(final=passed * 1)).table)


def test_a_join_on_running_numbers_is_caught():
    table = course().assign(ID=np.arange(60) + 1, name=[f"name {7 * k}" for k in range(60)])
    registrar = table[["name", "pre"]][::-1].assign(ID=np.arange(60) + 1)
    with pytest.raises(InputError, match=r"Numbers of rows do not count.*join_on='name'"):
        analysis(table.drop(columns="pre"), join=registrar)


STUDIES = "study,estimate,se\nAbove-average readers,.3,.1\nDeadline texts,.1,.1\nthird,.2,.2\n"


@pytest.mark.parametrize("label", ["Total (95% CI)", "Mean", "RE Model", "Pooled (REML)"])
def test_a_summary_is_no_study(label):
    Path("studies.csv").write_text(f"{STUDIES}{label},.19,.05\n")
    assert list(edusim.pool("studies.csv").table["study"])[1:] == [
        "Deadline texts",
        "third",
        "overall",
    ]


def test_a_study_listed_twice_is_refused():
    Path("studies.csv").write_text(f"{STUDIES}third,.2,.2\n")
    with pytest.raises(InputError, match="row 5: this study is listed twice"):
        edusim.pool("studies.csv")


def forecasts(past=(), current=()):
    old, new = course(120).assign(quiz=lambda t: t["final"] // 5), course(30, 2).assign(quiz=12)
    return edusim.forecast(old.assign(**dict(past)), new.assign(**dict(current)), outcome="final")


@pytest.mark.parametrize(
    ("title", "past", "current"),
    [
        ("Reg No", 2023000 + 3 * np.arange(120), 2027000 + np.arange(30)),
        ("Seq", np.arange(120), np.arange(30)),
        ("year", 2023 + np.arange(120) // 60, 2027),
        ("midterm", course(120)["final"] + np.arange(120) % 3 * 9, [0] * 28 + [70, 60]),
        ("Family name", list("pqrstu") * 20, list("pqv") * 10),
    ],
)
def test_a_forecast_does_not_learn_from_what_is_no_mark(title, past, current):
    found = forecasts({title: past}, {title: current})
    pd.testing.assert_frame_equal(found.table, forecasts().table)


def test_a_forecast_refuses_another_scale_and_skips_a_student_with_no_marks():
    with pytest.raises(InputError, match="Put both on one scale"):
        forecasts(current={"pre": 2 * course(30, 2)["pre"]})
    empty = {name: [None, *course(30, 2)[name][1:]] for name in ("group", "pre")}
    found = forecasts(current=empty | {"quiz": [None] + [12] * 29}).table
    assert list(found["forecast"].isna()) == [True] + [False] * 29


def test_forecasts_carry_their_rows_when_one_is_left_out():
    lines = course(30, 2).to_csv(index=False).splitlines()
    Path("now.csv").write_text("\n".join([*lines[:3], ",,", *lines[3:]]))
    assert list(edusim.forecast(course(), "now.csv", outcome="final").table["row"][:3]) == [2, 3, 5]


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(item=[f"Median {each}" for each in t["item"]]),
        lambda t: t.assign(order=[f"2026-03-{10 + each // 12}" for each in t["order"]]),
        lambda t: t.assign(order=[f"2026-03-13 12:{each:02}:00 EST" for each in t["order"]]),
        lambda t: t.assign(order=pd.to_timedelta(t["order"], "h")),
        lambda t: t.assign(learner=[f"{'aB' if k % 2 else 'Ab'}{k // 2}" for k in t["learner"]]),
    ],
)
def test_a_log_keeps_every_answer(change):
    log = edusim.sample("drill-policies", set={"learners": 12})
    read = read_log(LogOptions(file=change(log)))
    found = {tuple(read.correct[read.learner == k]) for k in range(12)}
    assert found == {tuple(own) for _, own in log.groupby("learner")["correct"]}
