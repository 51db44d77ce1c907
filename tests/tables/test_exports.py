import csv
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim import InputError
from edusim.core.sources import Content
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.tables.reading import read_table

HEADER = [
    "Name",
    "Student ID",
    "Quiz: Entry (Real)",
    "Club (12)",
    "Final Exam [Total Pts: 90 Score] |7",
]
ROLES = {"outcome": "final exam", "group": "club", "prior": ["entry"]}
OTHERS = [
    ["Points Possible", "", 20, 1, 2000],
    ["", "", 20, 1, 2000],
    ["Maximum", "", 20, 1, 2000],
    ["Class average", "", 11.2, 0.5, 61.3],
    ["Due date", "", "1 May", "2 May", "3 May"],
    ["", "", "Manual Posting", "", "Muted"],
    ["Student, Test", "99999", 20, 1, 90],
    ["Exported on 1 May", "", "", "", ""],
    ["", "", "", "", ""],
]


def students(seed=0, count=14):
    marks = rng(seed).integers(1, [40, 3, 3600], (count, 3)) / 2
    names = ["Max", "Date", "Zoë", *(f"Learner {k}" for k in range(3, count))]
    return [[names[k], f"{k + 1:05}", marks[k, 0], k % 2, marks[k, 2]] for k in range(count)]


def saved(rows, separator=",", decimal=".", encoding="utf-8", thousands=""):
    def typed(cell):
        marks = {ord("."): decimal, ord(","): thousands}
        return f"{cell:,}".translate(marks) if isinstance(cell, float) else cell

    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([map(typed, row) for row in rows])
    return Content("class.csv", text.getvalue().encode(encoding))


def read(source, **roles):
    return read_cohort(source, Columns(**ROLES | roles))


def assert_holds(reading, rows):
    cohort = reading.cohort
    assert np.column_stack([cohort.prior, cohort.treated, cohort.outcome]).tolist() == [
        row[2:] for row in rows
    ]


@given(
    st.integers(0, 10**6),
    st.lists(
        st.tuples(st.integers(0, 14), st.sampled_from(OTHERS)),
        max_size=3,
        unique_by=lambda pair: pair[1][0],
    ),
    st.sampled_from(
        [(",", ".", ""), (";", ",", "."), ("\t", ",", " "), (",", ".", ","), (",", ",", "")]
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
)
def test_any_way_of_saving_gives_the_students_alone(seed, others, style, encoding, titled):
    rows = students(seed)
    mixed = list(rows)
    for place, row in others:
        mixed.insert(place, row)
    above = [["Calculus 1: grades"], []] * titled
    reading = read(saved([*above, HEADER, *mixed], *style[:2], encoding, style[2]))
    assert_holds(reading, rows)
    counts = [note for note in reading.notes if note.startswith("Rows left out")]
    assert sum(
        int(word) for word in re.sub(r"\(.*?\)", "", "".join(counts)).split() if word.isdigit()
    ) == len(others) + len(above)


@given(
    st.binary(max_size=200), st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"a,b\n1,"])
)
def test_any_bytes_are_read_or_refused_in_words(tail, head):
    with pytest.raises(InputError):
        read(Content("class.csv", head + tail))


@given(st.from_regex(r"[a-z]{3,8}", fullmatch=True), st.integers(1, 11))
def test_an_unknown_word_among_numbers_is_named_however_often_it_comes(word, times):
    rows = students()
    for row in rows[3 : 3 + times]:
        row[2] = f"q{word}"
    with pytest.raises(InputError, match=rf"row 5, column 'Quiz: Entry \(Real\)': 'q{word}'"):
        read(saved([HEADER, *rows]))


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_gives_its_fitting_sheet(suffix):
    with pd.ExcelWriter(f"class.{suffix}") as book:
        pd.DataFrame([["Read me"], ["first"]]).to_excel(book, sheet_name="Notes")
        table = pd.DataFrame([["Grades"], HEADER, OTHERS[0], *students()])
        table.to_excel(book, sheet_name="Marks", header=False, index=False, startrow=1, startcol=1)
    assert_holds(read(f"class.{suffix}"), students())


def test_excused_marks_are_missing_never_zero_and_counted():
    rows = students()
    rows[3][4], rows[4][4], rows[5][3], rows[6][4] = "EX", "Needs Grading", "Excused", 0.0
    reading = read(saved([HEADER, *rows]))
    assert_holds(reading, rows[:3] + rows[6:])
    assert "1 'EX', 1 'Needs Grading' read as missing" in " ".join(reading.notes)


def test_letters_become_scores_on_a_scale_that_can_be_replaced():
    rows = students(count=6)
    for row, letter in zip(rows, ["A", "b+", "C−", "F", "W", "A"], strict=True):
        row[2] = letter
    assert list(read(saved([HEADER, *rows])).cohort.prior[:, 0]) == [4, 3.3, 1.7, 0, 4]
    own = read(saved([HEADER, *rows]), letters="A=95, B+=87, C-=70, F=40")
    assert list(own.cohort.prior[:, 0]) == [95, 87, 70, 40, 95]
    sections = [[*HEADER, "Section"], *([*row, "ABC"[k % 3]] for k, row in enumerate(students()))]
    assert read(saved(sections), prior=["section"]).cohort.indicators == ("Section=B", "Section=C")


def test_two_matching_titles_are_both_listed():
    rows = [[*HEADER, "Assignment: Final exam (Percentage)"], *([*row, 1] for row in students())]
    with pytest.raises(InputError, match=r"Total Pts.* and .*Percentage"):
        read(saved(rows))


def test_a_total_is_refused_only_if_it_contains_the_outcome():
    def with_sum(title, weights):
        rows = students(count=30)
        sums = [round(np.dot(weights, [row[2], row[4]]), 2) for row in rows]
        return read(
            saved([[*HEADER, title], *([*r, s] for r, s in zip(rows, sums, strict=True))]),
            prior=[title],
        )

    for title in ("Course total", "Overall standing"):
        with pytest.raises(InputError, match="contains the outcome"):
            with_sum(title, [3, 0.02])
    assert with_sum("Total", [2, 0]).cohort.prior_names == ("Total",)


def test_a_duplicate_is_refused_and_a_join_finds_lost_zeros():
    rows = students()
    with pytest.raises(InputError, match="Student ID 00003 is listed twice, in rows 4 and 16"):
        read(saved([HEADER, *rows, rows[2]]))
    registrar = saved(
        [["no", "algebra"], *([k, k + 0.5] for k in (77, *range(13, 0, -1)))], ";", ","
    )
    reading = read(saved([HEADER, *rows]), prior=["algebra"], join=registrar)
    assert list(reading.cohort.prior[:, 0]) == [k + 0.5 for k in range(1, 14)]
    assert reading.private == ["Not in the joined file: 00014. Only in the joined file: 77."]
    assert "00014" not in " ".join(reading.notes)


@pytest.mark.parametrize(
    ("part", "content"),
    [
        ("xl/worksheets/sheet1.xml", b" " * 100_000_001),
        ("xl/worksheets/sheet1.xml", b'<c r="XFD1000000"><v>1</v></c>'),
        (
            "content.xml",
            b'<table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><t:table>'
            b'<t:table-row t:number-rows-repeated="1000000"><t:table-cell '
            b't:number-columns-repeated="999"><p/></t:table-cell></t:table-row></t:table></table>',
        ),
    ],
    ids=["unpacks", "far cell", "repeats"],
)
def test_a_small_workbook_that_would_fill_memory_is_refused(part, content):
    with zipfile.ZipFile("small.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(part, content)
    assert Path("small.xlsx").stat().st_size < 1e6
    with pytest.raises(InputError, match="past the limit"):
        read_table("small.xlsx", [])


@pytest.mark.parametrize("row", range(10))
def test_every_sample_export(row):
    export = pd.read_csv(shared("exports/columns.csv")).iloc[row]
    roles = {"outcome": export["final"], "group": export["workshop"], "prior": [export["pretest"]]}
    roles |= {"methods": ["ancova", "recommended"], "block": "none"}
    table = edusim.analyze(shared(f"exports/{export['file']}"), **roles).table
    assert list(table.loc[0, ["estimate", "se", "n"]]) == pytest.approx(
        [4.740051033969485, 3.386371028278389, 37], abs=1e-10
    )
    assert table["estimate"][1] == pytest.approx(4.740051033969485, abs=1e-10)


def test_the_sample_duplicate_and_join(cli, refused):
    line = "--outcome final --group workshop --prior pretest --method ancova --reps 0"
    assert "00103" in refused(f"analyze {shared('exports/bad_duplicate_student.csv')} {line}")
    joined = f"--join {shared('exports/registrar_letters.csv')} --prior calc1 --out page"
    said = cli(f"analyze {shared('exports/clean.csv')} {line} {joined}").err
    assert "Not in the joined file: 00109, 00122. Only in the joined file: 999." in said
    assert "00109" not in Path("page/report.html").read_text()


def plain_class(*extra, names=()):
    rows = [[f"S{k}", k % 2, float(20 + 7 * k % 23), float(40 + 11 * k % 37)] for k in range(20)]
    for row, name in zip(rows, names, strict=False):
        row[0] = name
    return saved([["name", "club", "entry", "final exam"], *rows, *extra])


def test_people_called_like_summaries_stay_and_summaries_of_a_group_go():
    names = ["Sum", "Mean", "Due", "Range", "Count", "Max"]
    assert len(read(plain_class(["", 1, 48.0, 88.0], names=names)).cohort) == 21
    treated = read(plain_class()).cohort
    means = [
        round(float(each[treated.treated].mean()), 2) for each in (treated.prior, treated.outcome)
    ]
    for label in ("", "Mean", "Average treated", "Group 1 mean", "Class Avg."):
        reading = read(plain_class([label, 1, *means]))
        assert len(reading.cohort) == 20
        assert "(row 22)" in " ".join(reading.notes)


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([5.0, 7.0, -99.0, 9.0], "-99 looks like a code"),
        (["6/10", "7/20", "9/10", "9/10"], "'7/20' is not a mark out of 10"),
        (["A", "AB", "B", "BC"], "'AB' is not on the scale"),
    ],
)
def test_marks_in_other_notations_never_become_categories(marks, message):
    rows = [[*row[:2], marks[k % 4], *row[3:]] for k, row in enumerate(students())]
    with pytest.raises(InputError, match=message):
        read(saved([HEADER, *rows]))


def test_a_tick_for_the_treated_needs_only_its_name():
    rows = [[*row[:3], "x" * row[3], row[4]] for row in students()]
    assert_holds(read(saved([HEADER, *rows]), treated="x"), students())


def test_a_join_neither_guesses_between_identifiers_nor_lets_a_total_in():
    rows = students(count=30)
    own = saved([["ID", *HEADER], *([k + 9000, *row] for k, row in enumerate(rows))])
    other = saved(
        [
            ["ID", "Student ID", "Standing"],
            *([k + 9000, r[1], r[2] + r[4] / 50] for k, r in enumerate(rows[::-1])),
        ]
    )
    with pytest.raises(InputError, match="match different students"):
        read(own, join=other)
    with pytest.raises(InputError, match="contains the outcome"):
        read(own, join=other, join_on="student id", prior=["standing"])


def test_a_pretest_is_no_total_for_its_title_or_for_a_column_of_gains():
    rows = students(count=30)
    table = [
        [*HEADER[:2], "Total", *HEADER[3:], "Loss"],
        *([*row, row[2] - row[4]] for row in rows),
    ]
    assert_holds(read(saved(table), prior=["total"]), rows)
