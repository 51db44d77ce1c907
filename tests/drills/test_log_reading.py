"""Logs that could be misread: their identifiers, times, marks and repeated rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

from edusim import InputError
from edusim.drills.logs.reading import LogOptions, read_log


def read(source, order=None, **replies):
    return read_log(LogOptions(file=source, order=order, **replies))


def case(name):
    return shared(f"../cases/0.2.0/{name}.csv")


def gaps(log):
    """The lengths of the breaks, in whole days."""
    if log.days is None:
        return set()
    return set(np.diff(log.days)[np.diff(log.learner) == 0].round()) - {0}


def practice(seconds_apart=70):
    """Twelve learners try each of ten items twice in a row, on 4 and 7 March."""
    place = np.arange(240)
    seconds = place % 20 * seconds_apart + place % 20 // 10 * 3 * 86400
    return pd.DataFrame(
        {
            "learner": place // 20,
            "item": place % 20 // 2,
            "correct": rng(0).integers(2, size=240),
            "order": pd.Timestamp("2024-03-04 09:00") + pd.to_timedelta(seconds, "s"),
        }
    )


def by_the_minute():
    log = practice(seconds_apart=20)
    return log.assign(order=log["order"].dt.floor("min"))


def unix(log, ticks):
    return (log["order"] - pd.Timestamp(0)) // pd.Timedelta(seconds=1) * ticks


@pytest.mark.parametrize("name", ["ids-differ-by-case", "same-minute", "partial-credit"])
def test_the_shared_logs_keep_every_answer_and_learner(name):
    assert "320 answers of 20 learners" in read(case(name)).notes[0]


def test_the_shared_logs_with_times():
    assert gaps(read(case("unix-time"), "timestamp")) == {2}
    seconds = pd.read_csv(case("anki-in-seconds"))
    milliseconds = seconds.assign(review_time=seconds["review_time"] * 1000)
    assert gaps(read(seconds))
    assert read(seconds).days == pytest.approx(read(milliseconds).days)
    with pytest.raises(InputError, match="'order' could have the day or the month first"):
        read(case("day-or-month-first"))
    assert gaps(read(case("day-or-month-first"), dates="month-first")) == {1}


def test_copies_draw_one_question_and_the_reply_is_counted_everywhere(cli, refused):
    command = f"fit {case('repeated-log-rows')} --method rasch"
    message = refused(command)
    assert ": 82 (row" in message
    assert "--duplicates drop" in message
    printed = cli(f"{command} --duplicates drop --out fitted").err
    for shown in (printed, next(Path("fitted").glob("*.html")).read_text()):
        text = " ".join(shown.split())
        assert "320 answers" in text
        assert ": 82 (row" in text
        assert "were left out" in text


@pytest.mark.parametrize(
    "name", [lambda k: "abcdef"[k // 2] + "xX"[k % 2], lambda k: 2**63 - 1 - k, lambda k: 2**63 + k]
)
def test_identifiers_stay_apart(name):
    log = practice()
    log["learner"] = list(map(name, log["learner"].tolist()))
    log.to_csv("log.csv", index=False)
    log.to_parquet("log.parquet")
    for source in (log, "log.csv", "log.parquet"):
        assert "of 12 learners" in read(source).notes[0]


def test_identifiers_that_have_lost_digits_are_refused():
    log = practice()
    with pytest.raises(InputError, match=r"'learner'.*has lost digits"):
        read(log.assign(learner=2.0**60 + 100 * log["learner"]))


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_unix_times_in_any_unit(ticks):
    log = practice()
    assert read(log.assign(order=unix(log, ticks))).days == pytest.approx(read(log).days)


def test_a_spreadsheets_days_are_dates():
    log = practice()
    serial = (log["order"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert gaps(read(log.assign(order=serial))) == {3}


def test_a_count_is_no_time():
    assert read(practice().assign(order=np.arange(240) * 10**5)).days is None


def test_long_counts_keep_their_order():
    log = practice().assign(order=2**62 + np.arange(240))
    assert list(read(log.sample(frac=1, random_state=0)).correct) == list(log["correct"])


def test_the_user_says_whether_the_day_is_first():
    log = practice()
    log["order"] = log["order"].dt.strftime("%d.%m.%Y %H:%M")
    with pytest.raises(InputError, match="day or the month"):
        read(log)
    assert gaps(read(log, dates="day-first")) == {3}
    assert gaps(read(log, dates="month-first")) == {91}
    log["order"] = log["order"].str.replace("07.03", "17.03")
    assert gaps(read(log)) == {13}
    with pytest.raises(InputError, match="not month-first"):
        read(log, dates="month-first")


@pytest.mark.parametrize("step", [1, -1])
def test_second_tries_within_a_minute_count_in_their_order(step):
    log = by_the_minute()
    assert log.duplicated().any()
    assert list(read(log[::step]).correct) == list(log["correct"])


@pytest.mark.parametrize(("log", "copied"), [(practice(), 30), (by_the_minute(), 240)])
def test_dropping_copies_spares_true_second_tries(log, copied):
    rows = pd.concat([log, log[:copied]]).sort_index(kind="stable")
    with pytest.raises(InputError, match=f"mark and all: {copied} "):
        read(rows)
    kept = read(rows, duplicates="drop")
    assert list(kept.correct) == list(log["correct"])
    assert len(read(rows, duplicates="keep").correct) == 240 + copied


def test_partial_credit_is_wrong_and_noted():
    log = practice()
    marks = np.where(log["correct"], "1", "0,5")
    log.assign(correct=marks).to_csv("log.csv", sep=";", index=False)
    found = read("log.csv")
    assert list(found.correct) == list(log["correct"])
    assert f"count as wrong, since only 1 is right: {sum(marks != '1')}." in " ".join(found.notes)


def test_datashops_views_and_other_words_for_outcomes():
    outcomes = ["OK", "OK", "ERROR", "INITIAL_HINT", "BUG", "HINT_LEVEL_CHANGE"]
    export = {
        "Anon Student Id": np.arange(72) // 6,
        "Time": "2024-03-04 09:00",
        "Problem Name": "P1",
        "Problem View": np.arange(72) % 6,
        "Step Name": "x",
        "Outcome": outcomes * 12,
    }
    log = read(pd.DataFrame(export))
    assert list(log.correct) == [1, 1, 0, 0, 0, 0] * 12


def test_ankis_changes_by_hand_are_counted():
    log = practice()
    ratings = np.where(log.index < 7, 0, 1 + 2 * log["correct"])
    reviews = {"card_id": log["learner"], "review_rating": ratings, "review_time": unix(log, 1)}
    found = read(pd.DataFrame(reviews))
    assert len(found.correct) == 233
    assert "Rows left out for a rating of 0: 7." in found.notes


@pytest.mark.parametrize("layout", ["%a %d/%m/%Y %H:%M", "%H:%M %d.%m.%Y", "%A, %d/%m/%y %H:%M"])
def test_day_or_month_is_asked_wherever_the_date_stands(layout):
    log = practice()
    log["order"] = log["order"].dt.strftime(layout)
    with pytest.raises(InputError, match="day or the month"):
        read(log)
    assert gaps(read(log, dates="day-first")) == {3}


def test_a_short_year_in_front_is_not_taken_for_a_day():
    log = practice()
    with pytest.raises(InputError, match="year first"):
        read(log.assign(order=log["order"].dt.strftime("%y-%m-%d %H:%M")))
    later = log["order"] + pd.Timedelta(days=10)
    assert gaps(read(log.assign(order=later.dt.strftime("%d-%m-%y %H:%M")))) == {3}
