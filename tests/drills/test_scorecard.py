"""The scorecard against real experiments, in examples/."""

import json
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Z, shared

from edusim.drills import fsrs6


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return import_module("scorecard")


def asked_by(teacher, answers):
    asked = []
    for number, correct in enumerate(answers):
        item = teacher.choose(4 * number)
        teacher.observe(item, np.array([correct]), 4 * number)
        asked.append(int(item[0]))
    return asked


def test_leitner_doubles_the_wait_after_a_right_answer(script):
    # Item 0 is due at 4, 12 and 28 seconds. Item 1 is due at 12 too, and then at 24.
    assert asked_by(script.Leitner(1), [True] * 8) == [0, 0, 1, 0, 1, 2, 1, 2]
    assert asked_by(script.Leitner(1), [False] * 4) == [0, 0, 0, 0]


def test_myopic_reviews_when_recall_falls_to_nine_tenths(script):
    seconds = -np.log(0.9) / np.geomspace(2e-7, 0.025, 30).mean()
    new = int(np.ceil(seconds / 4))
    assert asked_by(script.Myopic(1), [True] * (new + 1)) == [*range(new), 0]


def test_a_folder_without_the_data_is_refused(script, tmp_path, capsys):
    with pytest.raises(SystemExit):
        script.main([str(tmp_path)])
    assert "has no cloze_practice.csv" in capsys.readouterr().err


def test_fsrs_remembers_one_showing_better_than_anki_does_four():
    log = pd.read_csv(shared("drills/anki_reviews.csv"), parse_dates=["review_time"])
    cards = log.groupby("card_id")
    log["days"] = cards["review_time"].diff() / pd.Timedelta(days=1)
    failed_at_first = cards["review_rating"].transform("first") == fsrs6.AGAIN
    after_a_break = log[failed_at_first & (log["days"] > 0.5)].groupby("card_id").head(1)
    recalled = after_a_break.query("10 < days <= 30")["review_rating"] > fsrs6.AGAIN
    assert (recalled.sum(), len(recalled)) == (3, 16)
    assert fsrs6.recall(np.array(fsrs6.WEIGHTS[0]), np.array(17)) == pytest.approx(0.51, abs=0.005)


@pytest.mark.slow
def test_the_stored_fit_comes_without_the_judged_points(script):
    table = pd.read_csv(shared("drills/cepeda_spacing.csv"))
    judged = (table["experiment"] == script.JUDGED) & (table["gap_days"] > 0)
    assert judged.sum() == 22
    table.loc[judged, "recalled_percent"] = np.nan
    stored = json.loads(script.FITS.read_text("utf-8"))["traces"]["cepeda"]
    assert script.fit_cepeda("traces", table) == pytest.approx(stored, rel=0.1)


@pytest.mark.slow
def test_traces_predicts_the_experiments(script, tmp_path):
    figure = tmp_path / "scorecard.svg"
    figures, points = script.main([str(shared("drills")), "--learners=80", f"--figure={figure}"])
    assert "Cepeda: test after 350 days" in figure.read_text("utf-8")

    rmse, error = figures.loc["RMSE on Cepeda 2008", "traces"]
    assert rmse <= 7 + Z * error
    gaps = script.best_gaps(points, "traces")
    assert gaps == sorted(gaps)
    assert gaps[0] < gaps[1] < gaps[-1]

    for name in ("More learnt under myopic", "Eight practices", "An unseen wording"):
        real, error = figures.loc[name, "real"]
        assert abs(figures.loc[name, "traces"][0] - real) <= 2 * error, name
    assert figures.loc["Eight practices", "real"] == pytest.approx((24.0, 2.3), abs=0.05)
    assert figures.loc["An unseen wording", "real"] == pytest.approx((6.3, 2.0), abs=0.05)
