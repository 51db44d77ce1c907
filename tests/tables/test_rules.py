"""Each rule of the reader, on classes that are made here, and the option that overrules it."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import rng

import edusim
from edusim import InputError
from edusim.core.sources import Content
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort

ROLES = {"outcome": "final", "group": "club", "prior": ["pre"]}


def course(students=40, seed=3):
    random = rng(seed)
    ability = random.normal(size=students)
    club = np.arange(students) % 2
    return pd.DataFrame(
        {
            "name": [f"Kim {chr(97 + k % 26)}{chr(97 + k // 26)}" for k in range(students)],
            "pre": (12 + 2.5 * ability + random.normal(size=students)).round(),
            "club": club,
            "final": (64 + 8 * ability + 5 * club + 6 * random.normal(size=students)).round(),
        }
    )


def changed(table, column, values):
    table = table.astype({column: object})
    table.loc[list(values), column] = list(values.values())
    return table


def as_file(table):
    return Content("class.csv", table.to_csv(index=False).encode())


def analysis(source, **options):
    source = as_file(source) if isinstance(source, pd.DataFrame) else source
    return edusim.analyze(source, **ROLES | {"methods": ["ancova"]} | options)


def assert_gives(found, clean, terms="club + pre"):
    fit = smf.ols(f"final ~ {terms}", clean.infer_objects()).fit()
    assert found.table["estimate"][0] == pytest.approx(fit.params["club"], abs=1e-5)
    assert found.table["n"][0] == fit.nobs


@pytest.mark.parametrize(
    ("scale", "code"),
    [
        (lambda y: y, -1),
        (lambda y: (y - 65) / 10, -99),
        (lambda y: y // 20, 99),
        (lambda y: y, 750),
    ],
)
def test_a_code_or_slip_is_asked_about_and_can_be_declared_either_way(scale, code):
    clean = course().assign(final=lambda table: scale(table["final"]))
    coded = changed(clean, "final", {0: code, 2: code})
    with pytest.raises(InputError, match=r"rows 2, 4, column 'final'.*missing_code.*as_is="):
        analysis(coded)
    assert_gives(analysis(coded, missing_code=code), clean.drop([0, 2]))
    assert_gives(analysis(coded, missing_code=[code], as_is="final"), coded)


def test_a_code_of_a_student_who_is_left_out_anyway_is_no_question():
    table = changed(changed(course(), "pre", {0: -99}), "final", {0: None})
    assert_gives(analysis(table), course().drop(0))


def test_a_mature_student_and_last_years_grade_are_priors():
    table = course().assign(age=[45, *(18 + np.arange(39) % 4)])
    table["grade"] = table["final"] + rng().normal(0, 12, 40).round()
    found = analysis(table.rename(columns={"grade": "Course grade"}), prior=["age", "course grade"])
    assert_gives(found, table, "club + age + grade")


@pytest.mark.parametrize("word", ["Needs Grading(64.00)", "#NULL!", "#VALUE!"])
def test_what_programs_write_for_no_mark(word):
    assert_gives(analysis(changed(course(), "final", {3: word})), course().drop(3))


@pytest.mark.parametrize(
    ("words", "unknown"),
    [
        (["incomplete", "complete"], "EX"),
        (["incomplete", "complete"], ""),
        (["", "x"], "n/a"),
        (["", "x"], "?"),
        (["no", "yes"], "unknown"),
    ],
)
def test_an_unknown_group_is_never_the_control(words, unknown):
    table = changed(course().assign(club=words * 20), "club", dict.fromkeys(range(6), unknown))
    assert_gives(analysis(table, treated=words[1]), course()[6:])


@pytest.mark.parametrize("unknown", ["n/a", "unknown", "-99"])
def test_unknown_is_no_control_for_want_of_another(unknown):
    with pytest.raises(InputError, match="as_is"):
        analysis(course().assign(club=[unknown, "x"] * 20), treated="x")


@pytest.mark.parametrize("levels", [["NA", "EU", "Asia"], ["A", "B", "C"]])
def test_doubtful_categories_are_asked_about(levels):
    table = course().assign(where=rng().choice(levels, 40))
    with pytest.raises(InputError, match=r"column 'where'.* could be"):
        analysis(table, prior=["pre", "where"])
    found = analysis(table, prior=["pre", "where"], as_is="where")
    assert_gives(found, table, "club + pre + where")


@pytest.mark.parametrize("word", ["Max", "Min", "Total", "Mean", "Average", "Points possible"])
def test_one_word_drops_no_student(word):
    table = course().assign(email=[f"s{k}@school.example" for k in range(40)])
    commented = table.assign(comment=[word, "", "", "fine"] * 10)[["comment", *table]]
    assert_gives(analysis(commented), course())
    assert_gives(analysis(commented.drop(columns=["name", "email"])), course())
    assert_gives(analysis(changed(table, "name", {5: word})), course())
    if len(word) < 6:
        named = changed(changed(table, "name", {5: word}), "email", {5: ""})
        assert_gives(analysis(named), course())


def test_a_summarys_label_beside_a_students_marks_is_asked_about():
    table = changed(course(), "name", {5: "Average"})
    with pytest.raises(InputError, match="row 7 is labelled like a summary"):
        analysis(table)
    assert_gives(analysis(table, as_is="name"), course())


def test_students_with_a_name_alone_are_counted_as_missing():
    table = course().assign(club=["", "x"] * 20)
    table.loc[:4, ["pre", "final"]] = np.nan
    found = analysis(table, treated="x")
    assert_gives(found, course()[5:])
    assert "Left out for missing values: 2 treated, 3 control." in found.notes[1]


def test_a_row_for_each_exam_is_noticed_by_name():
    twice = pd.concat([course(), course(seed=4)], ignore_index=True)
    split = twice.drop(columns="name").assign(first_name="Kim", last_name=twice["name"])
    for table in (twice, split):
        with pytest.raises(InputError, match="listed twice, in rows 2 and 42"):
            analysis(table)
    assert_gives(analysis(twice, as_is="name"), twice)
    assert analysis(twice, cluster="name").table["n"][0] == 80


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (course().to_csv(index=False, header=False), {}, "has no header"),
        (course().to_csv(index=False), {"outcome": "name"}, "identifies students"),
        (course().to_csv(index=False), {"group": "name"}, "has 40"),
        (course().assign(email=["Kim@a.example", "Kim@b.example"] * 20).to_csv(), {}, "20 times"),
        (
            "Dear Kim,\nhere are the marks of this term.\nThanks\nA colleague\n",
            {},
            "is not a table",
        ),
        ("%PDF-1.7\nKim", {}, "is a PDF"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_a_message_names_the_cause_and_no_student(content, options, cause):
    with pytest.raises(InputError, match=cause) as raised:
        analysis(Content("class.csv", content.encode()), **options)
    assert not re.search("Kim|UTF", str(raised.value))


def with_totals(seed, blur):
    """A course whose titles say nothing in English. `a`, `b` and `c` contain the final."""
    random, table = rng(seed + 10), course(60, seed)
    ability = (table["pre"] - 12) / 2.5
    for k in range(5):
        table[f"verkefni {k}"] = (70 + 8 * ability + 8 * random.normal(size=60)).round()
    work = table.filter(like="verkefni")
    table["heima"] = (work.sum(axis=1) - blur * work.min(axis=1)) / (5 - blur)
    table["a"] = table["final"] / 4 + table["pre"]
    table["b"] = (table["a"] + table["heima"] / 2).round(1)
    table["c"] = (table["b"] * 0.9).round(2)
    return table


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_totals_are_known_by_their_sums_whatever_stands_beside_them(seed, blur):
    table = with_totals(seed, blur)
    notes = edusim.forecast(table, table.drop(columns="final"), outcome="final").notes
    assert "Not used, being totals that contain the outcome: a, b, c." in notes
    with pytest.raises(InputError, match="'b' is a total"):
        analysis(table.drop(columns=["heima", "a"]), prior=["b"])
    assert_gives(analysis(table, prior=["b"], as_is="b"), table, "club + b")


def test_a_forecast_has_a_row_for_each_student_and_invents_no_pass_mark():
    past = course().assign(final=lambda table: (table["final"] * 0.75).round())
    current = changed(course(12)[["name", "pre"]], "pre", {0: None, 11: None})
    for source in (as_file(current), current.drop(columns="name")):
        table = edusim.forecast(past, source, outcome="final").table
        assert list(table["forecast"].isna()) == [True, *[False] * 10, True]
        assert table["fail_chance"].isna().all()
    titled = past.rename(columns={"final": "final [Total Pts: 100 Score] |7"})
    assert edusim.forecast(titled, current, outcome="final").table["fail_chance"].notna().any()


def test_letters_reach_the_remnant():
    scale = {"A": 95, "B": 85, "C": 75, "D": 65, "F": 50}

    def lettered(table):
        grade = pd.cut(table["pre"], [-99, 9, 11, 13, 15, 99], labels=list("FDCBA")).astype(str)
        return table.drop(columns="name").assign(pre=grade)

    def scored(table):
        return table.assign(pre=table["pre"].map(scale))

    trial, past = lettered(course()), lettered(course(200, 9))
    expected = analysis(scored(trial), remnant=scored(past), methods=["rebar"]).table
    assert analysis(trial, remnant=past, letters=scale, methods=["rebar"]).table.equals(expected)
    with pytest.raises(InputError, match="another scale in the remnant"):
        analysis(scored(trial), remnant=past)


def test_parquet_stata_and_r():
    table = changed(course(), "final", {3: np.nan}).infer_objects()
    table.to_parquet("class.parquet")
    table.to_stata("old.dta", write_index=False)
    table.to_stata("new.dta", version=118)
    for name, separator in {"spaces.txt": " ", "tabs.tsv": "\t", "commas.csv": ","}.items():
        named = table.set_axis([f"r{k}" for k in table.index])
        named.to_csv(name, sep=separator, index_label=False, quoting=2, na_rep="NA")
    for path in sorted(Path().iterdir()):
        assert_gives(analysis(path), course().drop(3))
    Path("cut.parquet").write_bytes(Path("class.parquet").read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot be read"):
        analysis("cut.parquet")


def test_hidden_sheets_and_rows_odd_dates_and_extents():
    with pd.ExcelWriter("class.xlsx") as writer:
        course(seed=8).to_excel(writer, sheet_name="Old", index=False)
        course().to_excel(writer, sheet_name="Now", index=False)
    with pytest.raises(InputError, match="`sheet`"):
        analysis("class.xlsx")
    book = openpyxl.load_workbook("class.xlsx")
    book["Old"].sheet_state = "hidden"
    sheet = book["Now"]
    sheet.row_dimensions[4].hidden = True
    sheet["E1"] = "handed in"
    for row, (value, style) in enumerate([(1e12, "[h]:mm"), (-1e15, "yyyy-mm-dd")], 2):
        sheet.cell(row, 5, value).number_format = style
    book.save("class.xlsx")
    with zipfile.ZipFile("class.xlsx") as old, zipfile.ZipFile("libre.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:E41"', b'ref="1:41"'))
    for path in ("class.xlsx", "libre.xlsx"):
        found = analysis(path)
        assert_gives(found, course())
        assert "hidden in the workbook were read like the rest: 4." in " ".join(found.notes)
    assert_gives(analysis("class.xlsx", sheet="old"), course(seed=8))
    with pytest.raises(InputError, match="unknown sheet 'Nw'"):
        analysis("class.xlsx", sheet="Nw")


def column_of(kind, z, random):
    young = random.integers(18, 23, len(z))
    return {
        "marks": np.clip(68 + 14 * z, 0, 100).round(),
        "ages": np.where(random.random(len(z)) < 0.07, random.integers(25, 66, len(z)), young),
        "negative marking": (4 * (9 + 6 * z)).round() / 4,
        "minutes": np.exp(3.5 + z).round(),
        "income": np.exp(10.5 + 0.8 * z).round(-2),
    }[kind].astype(float)


def is_questioned(table):
    try:
        read_cohort(table, Columns(**ROLES))
    except InputError as error:
        assert "as_is=" in str(error)
        return True
    return False


def ancova(table):
    inverse = np.linalg.pinv(design := table[["club", "pre"]].assign(one=1).to_numpy())
    slopes = inverse @ table["final"].to_numpy()
    residuals = table["final"].to_numpy() - design @ slopes
    return slopes[0], np.sqrt(residuals @ residuals / (len(table) - 3) * (inverse[0] @ inverse[0]))


@pytest.mark.slow
@pytest.mark.parametrize("students", [20, 40, 100])
@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("marks", [-1, -9, -99, 888, 999]),
        ("ages", [-1, -9, -99, 99, 888, 999]),
        ("negative marking", [-99, 99, 888, 999]),
        ("minutes", [-1, -9, -99]),
        ("income", [-1, -9, -99]),
    ],
)
def test_honest_columns_pass_and_codes_that_matter_are_questioned(kind, codes, students):
    random, honest, planted = rng(students), [], []
    for draw in range(1000):
        z, noise = random.normal(size=(2, students))
        own, other = ("pre", "final") if draw % 2 else ("final", "pre")
        table = pd.DataFrame({"club": np.arange(students) % 2, other: z + noise})
        table[own] = column_of(kind, z, random)
        honest.append(is_questioned(table))
        rows = random.choice(students, random.integers(1, 5), replace=False)
        table.loc[rows, own] = random.choice(codes)
        right, error = ancova(table.drop(rows))
        if abs(ancova(table)[0] - right) > error / 2:
            planted.append(is_questioned(table))
    print(kind, students, np.mean(honest), np.mean(planted), len(planted))
    assert np.mean(honest) <= 0.01
    assert np.mean(planted) >= 0.99
