"""The reading rules on files with other titles, spellings and sizes than the usual ones."""

import numpy as np
import pandas as pd
import pytest
from helpers import rng

import edusim
from edusim import InputError
from edusim.core.sources import Content
from edusim.drills.logs.reading import LogOptions, read_log
from edusim.tables.doubts.totals import Totals
from edusim.tables.reading import read_table


def as_file(table, **how):
    return Content("file.csv", table.to_csv(index=False, **how).encode())


def marks(students, quizzes, seed=0):
    random = rng(seed)
    scores = random.normal(size=(students, 1)) + 0.7 * random.normal(size=(students, quizzes + 1))
    return pd.DataFrame(
        (60 + 12 * scores).round(), columns=[*map("q{}".format, range(quizzes)), "exam"]
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_total_is_caught_in_a_small_class_with_many_columns(seed):
    course = marks(24, 20, seed)
    first, second = course.iloc[:, :10].mean(axis=1), course.iloc[:, 10:20].mean(axis=1)
    whole = 0.3 * first + 0.3 * second + 0.4 * course["exam"]
    course = course.assign(Teil1=first.round(1), Teil2=second.round(1), Gesamt=whole.round())
    totals = Totals(read_table(course, ["exam"]), "exam")
    assert list(filter(totals.contain_outcome, course.columns.drop("exam"))) == ["Gesamt"]


@pytest.mark.parametrize(
    ("no", "yes"), [("0E+00", "1E+00"), ("0.000", "1.000"), ("0,000", "1,000")]
)
def test_a_mark_of_one_is_right_however_it_is_written(no, yes):
    right = rng(0).random(60) < 0.6
    log = pd.DataFrame({"learner": np.arange(60) // 5, "item": np.arange(60) % 5})
    file = as_file(log.assign(correct=np.where(right, yes, no)), sep=";")
    assert (read_log(LogOptions(file=file)).correct == right).all()


def replicates():
    return pd.DataFrame({"estimate": rng(0).normal(0.3, 0.1, 200), "se": 0.1})


def coverage(table, **how):
    return edusim.summarize(table, 0.3, **how).set_index("measure")["value"]["coverage"]


@pytest.mark.parametrize(("low", "high"), [("2.5 %", "97.5 %"), ("untere", "obere")])
def test_limits_are_known_by_their_values(low, high):
    table = replicates()
    value = table["estimate"]
    table = table.assign(**{low: value - 0.05, high: value + 0.05})
    expected = pytest.approx((abs(value - 0.3) < 0.05).mean())
    assert coverage(table) == expected
    wider = table.assign(a=value - 0.2, b=value + 0.2)
    with pytest.raises(InputError, match="all look like limits"):
        coverage(wider)
    assert coverage(wider, ignore=["a", "b"]) == expected


def test_other_results_are_no_limits():
    table = replicates()
    value = table["estimate"]
    assert coverage(table.assign(error=value - 0.3, t=value / 0.1)) == coverage(table)


@pytest.mark.parametrize("title", ["DenDF", "df.residual", "df_Satt"])
def test_degrees_of_freedom_under_the_titles_of_r(title):
    table = replicates()
    assert coverage(table.assign(**{title: 2})) == coverage(table.assign(df=2)) > coverage(table)


def test_a_list_of_letter_grades_with_no_header_prints_no_student():
    grades = pd.DataFrame({"name": list("klmnop"), "mid": list("ABABCC"), "exam": list("BBACAC")})
    with pytest.raises(InputError, match="has no header"):
        read_table(as_file(grades, header=False), ["exam"])


def test_forecast_prints_no_name_from_a_column_of_unknown_title():
    past = marks(40, 2).assign(uczen=[f"Kim {chr(97 + k % 20)}" for k in range(40)])
    current = marks(6, 2, seed=1).assign(uczen=[f"Lee {letter}" for letter in "abcdef"])
    notes = " ".join(edusim.forecast(past, current, outcome="exam").notes)
    assert "No past student had uczen" in notes
    assert "lee" not in notes.casefold()


def test_a_cell_with_a_blank_label_is_scored():
    table = replicates().assign(penalty=["", "ridge"] * 100)
    summary = edusim.summarize(table, 0.3, by="penalty")
    assert summary.groupby("penalty")["used"].max().to_dict() == {"": 100, "ridge": 100}
