"""Which columns, rows and scale a forecast takes from its files."""

import html

import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.core.errors import InputError


def case(name, outcome):
    files = (shared(f"../cases/0.2.0/{name}-{year}.csv") for year in ("past", "current"))
    return edusim.forecast(*files, outcome=outcome)


@pytest.fixture
def past():
    quiz, luck = rng().normal(size=(2, 60))
    table = pd.DataFrame({"quiz": 60 + 10 * quiz, "final": 70 + 6 * quiz + 6 * luck}).round()
    return table.assign(student_id=rng().permutation(900)[:60] + 5000)


def test_an_honest_prior_is_used_and_a_total_is_not():
    honest = case("false-total", "exam")
    assert "gpa" in honest.forecaster.classes.names
    assert honest.accuracy["r_squared"][0] == pytest.approx(0.67, abs=0.03)
    total = case("module-mark", "exam")
    assert total.forecaster.classes.names == ["pretest"]
    assert "contain the outcome: Module mark." in repr(total)


def test_the_case_out_of_150_gets_no_chances():
    table = case("out-of-150", "final").table
    assert table["fail_chance"].isna().all()
    assert set(table["message"]) == {""}


@pytest.mark.parametrize(("best", "has_chances"), [(100, True), (101, False)])
def test_a_mark_above_100_rules_out_that_scale(past, best, has_chances):
    past["final"] += best - past["final"].max()
    table = edusim.forecast(past, past[["quiz"]], outcome="final").table
    assert table["fail_chance"].notna().all() == has_chances


def test_an_identifier_is_no_feature(past):
    assert edusim.forecast(past, past, outcome="final").forecaster.classes.names == ["quiz"]
    with pytest.raises(InputError, match="'student_id' identifies students"):
        edusim.forecast(past, past, outcome="final", feature=["quiz", "student_id"])
    renamed = past.rename(columns={"student_id": "kt"})
    with pytest.raises(InputError, match="'kt' identifies students"):
        edusim.forecast(renamed, renamed, outcome="final", feature="kt", id="kt")


def test_dropped_rows_of_both_files_are_counted_in_print_and_on_the_page(past):
    past.insert(0, "name", [f"Pupil {chr(65 + k // 26)}{chr(97 + k % 26)}" for k in range(60)])
    past.loc[3, "final"] = None
    maxima = pd.DataFrame([{"name": "Points Possible", "quiz": 100, "final": 100}])
    both = pd.concat([maxima, past])
    result = edusim.forecast(both, both.drop(columns="final"), outcome="final")
    assert len(result.table) == 60
    pages = [text for path, text in result.files().items() if path.endswith(".html")]
    for start in ("Left out 1 past", "In the past:", "In this class:"):
        notes = [note for note in result.printed().notes if note.startswith(start)]
        assert any("1 " in note for note in notes)
        assert all(note in html.unescape(pages[0]) for note in notes)
