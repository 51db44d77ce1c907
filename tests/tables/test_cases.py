"""The shared files that were once misread, each with its right value."""

import io

import pandas as pd
import pytest
from helpers import shared

import edusim

A = "--outcome final --group workshop --prior pretest"
PLAIN = "--outcome exam --group treated --prior pre"


def analyze(name, options):
    return f"analyze {shared(name, 'cases')} {options} --method ancova --reps 0 --csv"


@pytest.mark.parametrize(
    ("name", "options", "estimate", "students"),
    [
        ("code-among-z-scores.csv", f"{A} --missing-code=-99", "0.5376", 36),
        ("code-minus-one.csv", f"{A} --missing-code=-1", "5.3759", 36),
        ("code-on-a-rubric.csv", f"{A} --missing-code 99", "0.5040", 38),
        ("mature-student.csv", f"{A} --prior age", "5.5884", 40),
        ("negative-mark.csv", f"{A} --as-is pretest", "4.0972", 40),
        ("last-years-course-grade.csv", f"{A} --prior 'Course grade'", "5.4792", 40),
        ("needs-grading.csv", A, "3.2526", 19),
        ("spss-null.csv", A, "3.2526", 19),
        ("complete-incomplete-excused.csv", f"{A} --treated complete", "4.6600", 39),
        ("ticks-and-unknown.csv", f"{A} --treated x", "5.6294", 34),
        ("region-na.csv", f"{A} --category region --as-is region", "5.2334", 40),
        ("comment-average.csv", A, "5.3841", 40),
        ("student-called-max.csv", A, "5.3841", 40),
        ("unticked-dropouts.csv", f"{A} --treated x", "5.4813", 35),
        ("hidden-sheet.xlsx", A, "5.3841", 40),
        ("libreoffice.xlsx", PLAIN, "5.28", 20),
        ("r-write-table.tsv", PLAIN, "3.253", 19),
        ("stata.dta", PLAIN, "3.253", 19),
        ("class.parquet", PLAIN, "3.253", 19),
    ],
)
def test_the_right_estimate(cli, name, options, estimate, students):
    outcome = cli(analyze(name, options))
    assert outcome.status == 0, outcome.err
    row = pd.read_csv(io.StringIO(outcome.out)).iloc[0]
    decimals = len(estimate.partition(".")[2])
    assert (f"{row['estimate']:.{decimals}f}", row["n"]) == (estimate, students)


@pytest.mark.parametrize(
    ("name", "options", "parts"),
    [
        ("code-among-z-scores.csv", A, ["row 2,", "'final'", "--missing-code final=-99"]),
        ("code-minus-one.csv", A, ["rows 2, 3, 4, 5,", "--missing-code final=-1"]),
        ("code-on-a-rubric.csv", A, ["rows 3, 4,", "--missing-code final=99"]),
        ("slip-750.csv", A, ["row 4,", "'final'", "--as-is final"]),
        ("region-na.csv", f"{A} --category region", ["'region'", "--as-is region"]),
        ("row-per-exam.csv", A, ["4 times", "rows 2, 42, 82 and 122"]),
        ("no-header.csv", A, ["has no header"]),
    ],
)
def test_a_doubt_is_put_to_the_user(cli, name, options, parts):
    outcome = cli(analyze(name, options))
    assert outcome.status == 2
    assert all(part in outcome.err for part in parts)
    assert "Berg" not in outcome.err
    assert "Secretson" not in outcome.err


def test_letters_under_the_title_track_are_categories():
    roles = {"outcome": "final", "group": "workshop", "prior": ["pretest", "track"]}
    analysis = edusim.analyze(shared("tracks-abc.csv", "cases"), **roles, methods=["ancova"])
    assert "Read as categories: track." in analysis.notes


def forecast(cli, past, current, outcome):
    files = f"{shared(past, 'cases')} {shared(current, 'cases')}"
    done = cli(f"forecast {files} --outcome {outcome} --csv")
    return pd.read_csv(io.StringIO(done.out)), done.err


def test_the_forecasts(cli):
    table, _ = forecast(cli, "forecast-past.csv", "forecast-first-has-no-marks.csv", "final")
    assert list(table["forecast"].isna()) == [True] + [False] * 11
    table, _ = forecast(cli, "out-of-75-past.csv", "out-of-75-current.csv", "final")
    assert table[["fail_chance", "message"]].isna().all(axis=None)
    table, notes = forecast(cli, "subtotals-past.csv", "subtotals-current.csv", "Final")
    assert "the outcome: Exams Subtotal Numerator, Calculated Final Grade Numerator." in notes
    assert (table["high"] - table["low"] > 10).all()
