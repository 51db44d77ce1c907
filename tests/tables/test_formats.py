"""Surveys, labelled and typed files, and rows that may or may not be students."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from helpers import rng, shared

import edusim
from edusim import InputError
from edusim.core.sources import Content
from edusim.tables.options import FileOptions
from edusim.tables.reading import read_table

SURVEY = "--outcome SC0 --group Condition --prior Q1"
FORM = "--outcome Score --group 'Did you go to the workshop?' --prior Midterm"
SHORT = "--outcome y --group t --prior x"


@pytest.mark.parametrize(
    ("name", "options", "estimate"),
    [
        ("qualtrics.csv", SURVEY, 4.367),
        ("qualtrics-previews.csv", SURVEY, 4.367),
        ("google-forms.csv", FORM, 4.367),
        ("class.sav", SHORT, 4.367),
        ("stata-labels.dta", SHORT, 6.049),
        ("stata-same-label.dta", SHORT, 6.049),
        ("stata-zero-none.dta", f"{SHORT} --prior courses_failed", 8.480),
    ],
)
def test_the_shared_files(cli, name, options, estimate):
    outcome = cli(f"analyze {shared(name, 'cases/0.2.0')} {options} --method ancova --reps 0 --csv")
    assert outcome.status == 0, outcome.err
    assert round(pd.read_csv(io.StringIO(outcome.out))["estimate"][0], 3) == estimate


@pytest.mark.parametrize("name", ["many-rows.parquet", "one-long-string.parquet"])
def test_the_shared_oversize_files(name):
    with pytest.raises(InputError, match="past the limit"):
        read_table(shared(name, "cases/0.2.0"), [])


def course():
    random = rng(3)
    pre, club = random.integers(1, 6, 30), np.arange(30) % 2
    final = (40 + 6 * pre + 4 * club + 5 * random.normal(size=30)).round()
    names = [f"Kim {chr(97 + k % 26)}{chr(97 + k // 26)}" for k in range(30)]
    return pd.DataFrame({"name": names, "club": club, "pre": pre, "final": final})


def as_file(table, **how):
    return Content("class.csv", table.to_csv(index=False, **how).encode())


def analysis(source, **options):
    roles = {"outcome": "final", "group": "club", "prior": ["pre"], "methods": ["ancova"]}
    return edusim.analyze(source, **roles | options)


def assert_gives(source, clean, **options):
    row = analysis(source, **options).table.iloc[0]
    assert row["n"] == len(clean)
    assert row["estimate"] == pytest.approx(smf.ols("final ~ club + pre", clean).fit().params.club)


@pytest.fixture(params=["dta", "sav"])
def labelled(request):
    def write(table, **labels):
        path = f"class.{request.param}"
        getattr(pyreadstat, f"write_{request.param}")(table, path, variable_value_labels=labels)
        return path

    return write


def test_a_group_is_given_by_its_label_or_its_number(labelled):
    path = labelled(course().assign(club=course()["club"] + 1), club={1: "None", 2: "Chess"})
    for reply in ({"treated": "chess"}, {"treated": 2}, {"control": 1}, {"control": "None"}):
        assert_gives(path, course(), **reply)
    assert_gives(labelled(course(), club={0: "Control", 1: "Chess"}), course())
    with pytest.raises(InputError, match="say whether 'Chess' or 'Control'"):
        analysis(labelled(course(), club={0: "Chess", 1: "Control"}))


def test_a_label_names_a_code(labelled):
    table = course()
    table.loc[:2, "pre"] = 6
    assert_gives(labelled(table, pre={1: "None", 6: "Missing"}), table[3:])
    path = labelled(table, pre={1: "Never", 6: "Refused"})
    with pytest.raises(InputError, match="'6' is labelled 'Refused'"):
        analysis(path)
    for code in ("pre=6", "pre=Refused", "refused"):
        assert_gives(path, table[3:], missing_code=code)
    assert_gives(path, table, as_is="pre")


def test_labels_of_yes_and_no_and_labels_that_are_shared(labelled):
    table = pd.DataFrame({"passed": [1, 2, 2], "why": [1, 2, 3], "came": [0, 1, 1]})
    labels = {"why": {1: "Other", 2: "Work", 3: "Other"}, "came": {0: "Away", 1: "There"}}
    read = read_table(labelled(table, passed={1: "Yes", 2: "No"}, **labels), [])
    assert list(read.numbers("passed")) == list(read.flags("passed")) == [1, 0, 0]
    assert list(read.flags("came")) == [0, 1, 1]
    assert read.labels("why") == ["Other (1)", "Work", "Other (3)"]


def test_what_spss_declares_missing_is_missing():
    table = course()
    table.loc[0, "pre"] = 7
    pyreadstat.write_sav(table, "class.zsav", missing_ranges={"pre": [7]}, compress=True)
    assert_gives("class.zsav", table[1:])


def test_a_code_of_single_precision():
    table = course().astype({"final": "float32"})
    table.loc[0, "final"] = np.float32(-99.9)
    table.to_parquet("class.parquet")
    table.to_stata("class.dta")
    others = [table.astype({"final": kind}) for kind in ("Float32", "float32[pyarrow]")]
    for source in (table, *others, "class.parquet", "class.dta"):
        assert_gives(source, course()[1:], missing_code="final=-99.9")


def test_long_identifiers_beside_a_null():
    ids = [2**62 + 1, None, 2**62 + 2]
    pq.write_table(pa.table({"id": ids, "mark": [1.5, 2, 3]}), "class.parquet")
    frames = [
        pd.DataFrame({"id": pd.Series(ids, dtype=object).astype(kind), "mark": [1.5, 2, 3]})
        for kind in ("Int64", "UInt64", "int64[pyarrow]", object, "category")
    ]
    for source in (*frames, "class.parquet"):
        table = read_table(source, [], FileOptions(keep_row=2))
        assert table.cells("id") == [str(ids[0]), "", str(ids[2])]


@pytest.mark.parametrize("how", ["category", "plain", "delta"])
def test_a_long_text_counts_each_time_that_it_comes(how):
    def texts(count):
        return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), ["x" * 1_000_000])

    if how == "delta":
        table = pa.table({"note": texts(10).dictionary_decode()})
        packing = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
        pq.write_table(pa.concat_tables([table] * 25), "long.parquet", **packing)
    else:
        table = pa.table({"note": texts(50_000)})
        pq.write_table(table, "long.parquet", store_schema=how == "category")
    with pytest.raises(InputError, match="unpacked, is past the limit"):
        read_table("long.parquet", [])


@pytest.mark.parametrize("name", ["class.rds", "class.RData"])
def test_a_file_of_r_is_named(name):
    with pytest.raises(InputError, match=r"is an R data file.*write\.csv"):
        analysis(Content(name, gzip.compress(b"X\n\0\0\0\3")))


def test_a_workbook_of_qualtrics_with_numbers_for_statuses():
    survey = course().rename(columns={"name": "ResponseId"})
    survey = survey.assign(StartDate="2026-03-01", Finished=1, Status=[1, 2] + [0] * 28)
    questions = ["Response ID", "Did you come?", "How sure?", "Score", "Start Date", "Finished"]
    titles = pd.DataFrame([[*questions, "Response Type"]], columns=survey.columns)
    pd.concat([titles, survey]).to_excel("survey.xlsx", index=False)
    assert_gives("survey.xlsx", course()[2:])
    (note,) = read_table("survey.xlsx", ["final"]).notes
    assert (note.kind, note.fields["count"]) == ("rows", 3)
    assert_gives("survey.xlsx", course()[1:], keep_row=4)
    assert_gives(course().assign(Status=[1, 2] * 15), course())


@pytest.mark.parametrize("spelling", ["{} / 80", "{}/80"])
def test_marks_out_of_a_total(spelling):
    clean = course().assign(final=course()["final"] - 0.5)
    table = clean.assign(final=[spelling.format(mark).replace(".", ",") for mark in clean["final"]])
    assert_gives(as_file(table, sep=";"), clean)
    assert read_table(table, []).full_marks("final") == 80
    table.loc[4, "final"] = "7 / 10"
    with pytest.raises(InputError, match=r"row 5.*not a mark out of 80"):
        analysis(table)


@pytest.mark.parametrize(
    "remarks",
    [['"Good" work', "ok"], ['"never closed', "ok"], ['"opens', 'closes"'], ['5" disk', '"']],
)
def test_a_quotation_mark_between_tabs(remarks):
    table = course().assign(remark=remarks + ["fine"] * 28)
    lines = ["\t".join(map(str, row)) for row in [table.columns, *table.to_numpy()]]
    Path("class.tsv").write_text("\n".join(lines))
    assert read_table("class.tsv", ["final"]).cells("remark") == list(table["remark"])


@pytest.mark.parametrize("remark", ["two\nlines", "a\ttab", 'a "word"'])
def test_quoted_fields_between_tabs(remark):
    table = course().assign(remark=[remark] + ["fine"] * 29)
    assert read_table(as_file(table, sep="\t"), ["final"]).cells("remark") == list(table["remark"])


@pytest.mark.parametrize("name", ["Max", "Max Weber", "Min Lee"])
def test_a_student_with_full_marks_is_asked_about(name):
    table = course()
    table.loc[7] = [name, 1, 5, 100]
    with pytest.raises(InputError, match="row 9 could be a student's") as raised:
        analysis(as_file(table))
    assert raised.value.fields == {"keep_row": ["9"], "drop_row": ["9"]}
    assert_gives(as_file(table), table, keep_row=9)
    assert_gives(as_file(table), table.drop(7), drop_row=9)
    (note,) = read_table(as_file(table), [], FileOptions(drop_row=9)).notes
    assert note == "Rows left out of class.csv: 1 as you asked (row 9)."


def test_maxima_in_no_group_are_dropped_and_a_row_must_exist():
    table = course()
    table.loc[30] = ["Max", np.nan, 5, 100]
    assert_gives(table, course())
    with pytest.raises(InputError, match="has no row 77"):
        analysis(table, drop_row=77)


def test_the_sum_of_one_column_and_a_line_of_dashes_are_no_students():
    table = course()
    table.loc[30] = ["Total", np.nan, np.nan, table["final"].sum()]
    table.loc[31] = ["-----", np.nan, np.nan, np.nan]
    assert len(read_table(table, []).rows) == 30
