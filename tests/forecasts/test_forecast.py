from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Z, shared
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import edusim


@pytest.fixture
def classes():
    rows = edusim.sample({"world": {"kind": "semester", "week": 6}}, reveal=True)
    rows = rows.drop(columns=["true_expected", "letter"])
    return rows[:537].drop(columns="true_final"), rows[537:].reset_index(drop=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_real_course(seed):
    rows = pd.read_csv(shared("courses/student-por.csv"), sep=";").sample(frac=1, random_state=seed)
    past, current = rows[:400], rows[400:]
    table = edusim.forecast(past, current.drop(columns="G3"), outcome="G3", pass_above=9).table
    x, actual = pd.get_dummies(rows.drop(columns="G3")), current["G3"].to_numpy()
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4))).fit(x[:400], past["G3"])
    assert r2_score(actual, table["forecast"]) > ridge.score(x[400:], actual) - 0.03
    assert 0.85 <= np.mean((table["low"] <= actual) & (actual <= table["high"])) <= 0.95


def test_chances_are_calibrated_and_messages_follow_the_cut_offs(classes):
    past, current = classes
    table = edusim.forecast(past, current, outcome="final").table
    failed = current["true_final"] <= 64
    for _, rows in table.groupby("message"):
        # The chances rest on the past students in this band, who are the fewer.
        share, behind = failed[rows.index].mean(), len(rows) * len(past) / len(current)
        error = ((share + 0.02) * (1 - share) / behind) ** 0.5
        assert rows["fail_chance"].mean() == pytest.approx(share, abs=Z * error)
    assert ((table["message"] == "At-Risk") == (table["forecast"] <= 64)).all()
    assert ((table["message"] == "Good") == (table["forecast"] > 84)).all()


def test_a_current_students_outcome_or_number_changes_no_forecast(classes):
    past, current = classes
    first = edusim.forecast(past, current, outcome="final").table
    told = current.assign(final=current["true_final"], student=0)
    pd.testing.assert_frame_equal(first, edusim.forecast(past, told, outcome="final").table)


def test_gaps_new_categories_and_tests_not_yet_sat(classes):
    past, current = (t.assign(school=np.where(t.index % 2, "north", "south")) for t in classes)
    past.loc[:30, "task_2"] = np.nan
    current.loc[0, "task_3"] = np.nan
    current.loc[1, "school"] = "west"
    result = edusim.forecast(past, current.assign(task_8=np.nan), outcome="final")
    assert np.isfinite(result.table.iloc[:, :4]).all(axis=None)
    assert all(
        part in repr(result)
        for part in ("school as in row", "task_8", "Gaps of 31 past and 2 current")
    )


def test_another_scale_gets_no_invented_pass_mark(classes):
    past, current = classes
    result = edusim.forecast(past.assign(final=past["final"] / 5), current, outcome="final")
    assert result.table["fail_chance"].isna().all()
    assert "give `pass_above`" in repr(result)


def test_messages_name_options_as_flags_on_the_command_line(classes, cli, refused):
    past, current = classes
    past.assign(final=past["final"] / 5).to_csv("past.csv", index=False)
    current[:50].to_csv("now.csv", index=False)
    current[:50].assign(task_2=current["task_2"] / 100).to_csv("rescaled.csv", index=False)
    line = "forecast past.csv now.csv --outcome final"
    assert "give --pass-above." in cli(f"{line} --csv").err
    assert "--pass-above is needed" in refused(f"{line} --good-above 17")
    assert "--ignore task_2" in refused(line.replace("now", "rescaled"))


def test_two_stage_follows_the_courses_cuts_unless_it_has_its_own(classes):
    def cuts(method):
        given = {"pass_above": 50, "fair_above": 60, "good_above": 70}
        result = edusim.forecast(*classes, outcome="final", method=method, **given)
        return result.forecaster.predictor.cuts

    assert cuts("two-stage") == (50, 60, 70)
    assert cuts({"kind": "two-stage", "cuts": [64, 74, 84]}) == (64, 74, 84)


def test_the_command_and_its_report(classes, cli, refused):
    for name, rows in zip(("past", "now"), classes, strict=True):
        rows[:200].to_csv(f"{name}.csv", index=False)
    line = "forecast past.csv now.csv --outcome final"
    outcome = cli(f"{line} --csv --out page --method two-stage")
    assert outcome.out.splitlines()[0] == "forecast,low,high,fail_chance,message"
    assert "the best single column" in outcome.err
    assert all(
        part in Path("page/report.html").read_text()
        for part in ("SSxy", "Correlations", "r_squared_lost")
    )
    assert "must rise" in refused(f"{line} --good-above 50")
    assert "cannot be a feature" in refused(f"{line} --feature final")


def test_the_papers_indices(classes):
    past, current = classes
    row = (
        edusim.forecast(past, current, outcome="final", feature="task_1")
        .forecaster.indices()
        .iloc[0]
    )
    line = stats.linregress(past["task_1"], past["final"])
    missed = ((past["final"] - line.intercept - line.slope * past["task_1"]) ** 2).sum()
    assert list(row[1:]) == pytest.approx(
        [536 * past["task_1"].cov(past["final"]), line.rvalue, missed, missed / 535]
    )


def test_a_current_class_on_another_scale_is_refused(classes):
    past, current = classes
    with pytest.raises(edusim.InputError, match="Put both on one scale"):
        edusim.forecast(past, current.assign(task_2=current["task_2"] / 100), outcome="final")
