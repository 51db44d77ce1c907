"""A reply reaches only its own column, a join only its own student, and a role its own kind."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import rng, shared

import edusim
from edusim.core.errors import InputError

ROLES = {"outcome": "final", "group": "workshop", "prior": ["gpa"], "methods": ["ancova"]}


def course(students=50):
    random = rng(4)
    ability = random.normal(size=students)
    workshop = np.arange(students) % 2
    return pd.DataFrame(
        {
            "workshop": workshop,
            "gpa": (2.8 + 0.4 * ability).round(2),
            "final": (70 + 8 * ability + 4 * workshop + 7 * random.normal(size=students)).round(),
        }
    )


def headline(table, **options):
    return edusim.analyze(table, **ROLES | options).table.iloc[0]


def assert_gives(row, clean):
    fit = smf.ols("final ~ workshop + gpa", clean).fit()
    assert (row["estimate"], row["n"]) == (pytest.approx(fit.params["workshop"]), fit.nobs)


def question(table, **options):
    with pytest.raises(InputError) as raised:
        headline(table, **options)
    assert raised.value.kind == "question"
    return raised.value


def case(name):
    return shared(f"0.2.0/{name}", "cases")


def test_the_shared_code_in_one_column():
    file = case("code-in-one-column.csv")
    assert question(file).fields["missing_code"] == ["gpa=99"]
    assert "'final': 99 could be a real value" in str(question(file, missing_code=99))
    row = headline(file, missing_code="gpa=99")
    assert (round(row["estimate"], 4), row["n"]) == (4.2614, 37)


@pytest.mark.parametrize("code", [88, 0])
def test_a_code_stays_in_its_column(code):
    table = course()
    table.loc[[3, 8], "gpa"] = code
    table.loc[[5, 6], "final"] = code
    assert "could be a real value" in str(question(table, missing_code=code))
    for reply in (f"GPA = {code}", {"gpa": code}):
        assert_gives(headline(table, missing_code=reply), table.drop([3, 8]))
    both = [f"gpa={code}", f"final={code}"]
    assert_gives(headline(table, missing_code=both), table.drop([3, 8, 5, 6]))


def test_a_bare_code_asks_nothing_where_it_is_plain():
    table = course()
    table.loc[3, "gpa"] = table.loc[5, "final"] = -99
    assert_gives(headline(table, missing_code=-99), table.drop([3, 5]))
    table = course()
    table.loc[5, "final"] = 33
    assert_gives(headline(table, missing_code=33), table.drop(5))


def test_a_bare_code_of_a_joined_or_unused_column_asks():
    table = course().assign(sid=np.arange(50) * 7 + 5000)
    table.loc[3, "gpa"] = table.loc[5, "final"] = 99
    registrar = table[["sid", "gpa"]]
    assert "gpa=99" in str(question(table.drop(columns="gpa"), join=registrar, missing_code=99))
    assert "gpa=99" in str(question(table, prior=[], missing_code=99))


def test_a_code_tells_a_joined_column_from_its_namesake():
    table = course().assign(sid=np.arange(50) * 7 + 5000)
    table.loc[3, "gpa"] = table.loc[5, "final"] = 99
    before = table[["sid", "gpa"]].rename(columns={"gpa": "final"})
    options = {"prior": ["final (joined)"], "missing_code": "final (joined)=99"}
    assert_gives(headline(table.drop(columns="gpa"), join=before, **options), table.drop(3))


def test_a_code_for_an_unknown_column_is_refused():
    with pytest.raises(InputError, match="unknown column 'gap'"):
        headline(course(), missing_code="gap=99")


def test_a_lone_minus_one_is_asked_about():
    roles = {"outcome": "exam", "group": "grp", "prior": ["q0"]}
    file = case("lone-minus-one.csv")
    assert question(file, **roles).fields["missing_code"] == ["exam=-1"]
    assert round(headline(file, **roles, missing_code="exam=-1")["estimate"], 4) == -4.2482


def test_a_lone_minus_one_among_low_priors_is_asked_about():
    table = course().assign(gpa=rng().integers(0, 21, 50))
    table.loc[7, "gpa"] = -1
    assert question(table).fields["missing_code"] == ["gpa=-1"]


def test_the_shared_forms_are_joined_on_the_students_number():
    row = headline(
        case("ms-forms-post.csv"),
        outcome="Total points",
        group="Workshop",
        prior=["Total points (joined)"],
        join=case("ms-forms-pre.csv"),
    )
    assert round(row["estimate"], 3) == 4.367


def two_forms(key, counter="ID"):
    """Each numbers its own responses. Some of the second's were deleted."""
    table = course().assign(**{key: [f"k{7 * place}" for place in range(50)]})
    after = table.drop(columns="gpa").assign(**{counter: np.arange(50) + 1}, Email="anonymous")
    before = table[[key, "gpa"]].sample(frac=1, random_state=1)
    return after, before.assign(**{counter: np.arange(50) * 3 // 2 + 4}, Email="anonymous")


@pytest.mark.parametrize("counter", ["ID", "student_id"])
def test_a_counter_is_no_key(counter):
    after, before = two_forms("Your code", counter)
    assert question(after, join=before).fields == {"join_on": ["Your code"]}
    assert_gives(headline(after, join=before, join_on="your code"), course())
    after, before = two_forms("Username", counter)
    assert_gives(headline(after, join=before), course())


def test_a_counter_that_was_sorted_since_is_no_key():
    after, before = two_forms("Your code")
    assert question(after, join=before.sort_values("gpa")).fields == {"join_on": ["Your code"]}


def test_two_keys_that_disagree_are_asked_about():
    after, before = two_forms("Your code")
    after["sid"] = before["sid"] = np.arange(50) + 7000
    assert question(after, join=before).fields == {"join_on": ["sid", "Your code"]}


def test_the_key_of_a_join_names_nobody():
    after, before = two_forms("Your code")
    analysis = edusim.analyze(after, **ROLES, join=before[1:], join_on="Your code")
    shown = repr(analysis) + analysis.added_values.to_csv()
    assert not any(code in shown for code in after["Your code"])


def test_some_anonymous_rows_are_not_one_student():
    emails = [f"s{place}@example.org" if place % 3 else "Anonymous" for place in range(50)]
    assert_gives(headline(course().assign(Email=emails)), course())
    with pytest.raises(InputError, match="one student in 'Email' is listed twice"):
        headline(course().assign(Email=[*emails[:-1], emails[1]]))


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"prior": ["student_id"]}, "identifies students"),
        ({"prior": ["gpa", "Kennung"]}, "identifies students"),
        ({"block": "student_id"}, "groups nobody"),
        ({"block": "Kennung"}, "groups nobody"),
        ({"experiment": "quiz"}, "looks like marks"),
        ({"experiment": "gpa", "prior": []}, "looks like marks"),
    ],
)
def test_a_column_in_the_wrong_role_is_asked_about(options, why):
    table = course(200).assign(
        student_id=rng().permutation(200) + 300,
        Kennung=rng().permutation(200) * 13 + 4_100_000,
        quiz=rng().normal(12, 3, 200).round(),
    )
    assert why in str(question(table, **options))


@pytest.mark.parametrize("direction", [1, -1])
def test_a_few_whole_marks_are_no_terms(direction):
    table = course(210)
    noisy = direction * table["final"] + table["final"].std() * rng(5).normal(size=210)
    table["grade"] = 4 + (noisy.rank() - 1) // 30
    assert "looks like marks" in str(question(table, experiment="grade"))
    assert headline(table, experiment="grade", as_is="grade")["n"] == 210


@pytest.mark.parametrize(("first", "shifts"), [(1, [0, 2, -1, 3, 0, 3]), (2019, range(6))])
def test_numbered_terms_may_differ_and_years_may_drift(first, shifts):
    table = course(240).assign(term=first + np.arange(240) // 40)
    table["final"] += np.repeat(shifts, 40) * table["final"].std()
    assert headline(table, experiment="term")["n"] == 240


def test_matric_is_an_identifier_unless_it_is_a_mark():
    numbers = course().assign(matric=[f"U{2100 + 7 * place}K" for place in [*range(49), 3]])
    with pytest.raises(InputError, match="one student in 'matric' is listed twice"):
        headline(numbers)
    marks = course().assign(matric=rng().normal(65, 10, 50))
    assert headline(marks, prior=["matric"])["n"] == 50


def test_years_are_terms_and_pairs_are_blocks():
    table = course(120).assign(year=np.repeat([2021, 2022, 2023], 40), pair=np.arange(120) // 2)
    assert headline(table, experiment="year")["n"] == headline(table, block="pair")["n"] == 120


@pytest.mark.parametrize("by", ["ID", "gpa"])
def test_counters_are_no_key_after_both_files_are_sorted(by):
    post = course().assign(ID=np.arange(50) + 1)
    pre = post[["gpa"]].sample(frac=1, random_state=1).assign(ID=np.arange(50) + 1)
    post, pre = (each.sort_values(by, ascending=False) for each in (post, pre))
    with pytest.raises(InputError, match="Numbers of rows do not count"):
        headline(post.drop(columns="gpa"), join=pre)


@pytest.mark.parametrize("date", ["StartDate", "RecordedDate"])
def test_previews_are_left_out_of_a_trimmed_export_of_numbers(date):
    survey = course().assign(Status=0, ResponseId=[f"R_{7 * k}x" for k in range(50)])
    survey[date] = "2024-03-01 10:00:00"
    survey.loc[[0, 9], "Status"] = 1
    assert_gives(headline(survey), course().drop([0, 9]))
