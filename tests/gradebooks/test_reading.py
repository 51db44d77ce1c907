from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim import InputError
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.tables.numbers import parse

CLEAN = "name,club,pre,exam\nZoë,yes,1.5,7.5\nB,no,2,6\nC,yes,3,\nD,no,4.25,8\nE,yes,5,9\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **columns):
    Path("class.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    named = {"outcome": "exam", "group": "club", "prior": ["pre"]} | columns
    reading = read_cohort("class.csv", Columns(**named))
    return reading.cohort, reading.notes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        EUROPEAN.encode("cp1252"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace("E,yes", "E,Yes"),
        CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN.replace("3,\n", "3,N/A\n"),
        CLEAN.replace("yes", "1.0").replace("no", "0"),
        CLEAN.replace("D,", "name,club,pre,exam\nD,"),
        "Algebra, autumn, 2026, all, marks\n\n" + CLEAN,
        "Exam\n" + EUROPEAN,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    cohort, notes = read(content)
    assert cohort.outcome.tolist() == [7.5, 6, 8, 9]
    assert cohort.prior.ravel().tolist() == [1.5, 2, 4.25, 5]
    assert cohort.treated.tolist() == [True, False, False, True]
    assert "1 treated, 0 control" in notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("name,club,pre,exam\n", "no rows"),
        (CLEAN.replace("4.25", "four"), "row 5, column 'pre': 'four' is not a number"),
        (CLEAN.replace("4.25", "inf"), "row 5, column 'pre'"),
        (CLEAN.replace("4.25", "4,25"), "row 5 has 5 fields"),
        (CLEAN.replace("4.25", '"4,25"'), "another decimal mark"),
        (CLEAN.replace("4.25", "42%"), "percentage among plain"),
        (CLEAN.replace("B,", '"B,'), "row 3 is not valid CSV"),
        ('club,pre,exam\nyes,"1,250",1\nno,2,2\n', "decimal or thousands"),
        (CLEAN.replace("exam", "exams"), "Did you mean 'exams'"),
        (CLEAN.replace("name", "exam"), "columns 1 .* and 4"),
        (CLEAN.replace("D,no", "D,maybe"), "has 3"),
        (CLEAN.replace("no", "yes"), "One group is empty"),
        (CLEAN.replace("yes", "1").replace("no", "2"), "with `treated`"),
        ("club,pre,exam\nyes,1,5\nno,2,5\n", "constant"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_text_and_named_codes_become_categories():
    content = "club,town,room,exam\nA,Ely,1,1\nB,ely,2,2\nA,York,3,4\nB,York,1,3\n"
    cohort, _ = read(content, prior=["town"], category=["room"], treated="b")
    assert cohort.prior_names == ("town=York", "room=2", "room=3")
    assert np.array_equal(cohort.prior.T, [[0, 0, 1, 1], [0, 1, 0, 0], [0, 0, 1, 0]])
    assert cohort.treated.tolist() == [False, True, False, True]


def test_levels_are_in_alphabetical_order_whatever_the_rows():
    content = "club,town,exam\nyes,York,1\nno,ely,2\nyes,Hull,4\nno,York,3\n"
    assert read(content, prior=["town"])[0].prior_names == ("town=Hull", "town=York")


def test_a_file_past_the_limit_is_refused():
    with Path("huge.csv").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(InputError, match="past the limit"):
        read_cohort("huge.csv", Columns(outcome="a", group="b"))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_reads_back_in_either_style(number):
    assert parse(repr(number), ".") == parse(repr(number).replace(".", ","), ",") == number
    assert parse(f"{number:,.2f}", ".") == float(f"{number:.2f}")
