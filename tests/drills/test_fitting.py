from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.drills.logs.fitting import fit_log
from edusim.drills.logs.learners import breaks_of
from edusim.drills.logs.reading import LogOptions, read_log
from edusim.drills.logs.replay import replayed
from edusim.drills.logs.tracing import Sequences, fit_tracing


def simulated(**world):
    return edusim.sample({"world": {"kind": "drill", "items": 20} | world}, reveal=True)


def test_it_recovers_known_parameters_and_writes_a_scenario_that_runs():
    log = simulated(learners=1500, ability_sd=1.3, rate=0.04, repeat_decay=0)
    fit = edusim.fit(log, out="fitted")
    world = fit.scenario["world"]
    # About three standard errors, as repeats of this fit show.
    assert world["rate"] == pytest.approx(0.04, abs=0.007)
    assert world["ability_sd"] == pytest.approx(1.3, abs=0.1)
    assert fit.scenario["vary"]["learning"][0]["memory"] == pytest.approx(0.41, abs=0.12)
    assert world["items"]["b"] == pytest.approx(
        list(log.groupby("item")["true_difficulty"].first()), abs=0.3
    )
    assert edusim.run(
        "fitted/scenario.toml", replications=1, jobs=1, set={"stop.after": 5}
    ).failures.empty
    assert "mastery" not in repr(fit)


def test_it_allows_for_learners_who_stop_at_mastery():
    random, rows = rng(), []
    for learner, ability in enumerate(random.normal(size=500)):
        for skill in range(6):
            own, run = ability + 0.5 * random.normal(), 0
            for attempt in range(20):
                right = random.random() < 1 / (1 + np.exp(-own - 0.12 * attempt))
                rows.append((learner, skill * 20 + random.integers(20), skill, int(right)))
                if (run := (run + 1) * right) == 3:
                    break
    log = pd.DataFrame(rows, columns=["learner", "item", "skill", "correct"])
    fit = edusim.fit(log)
    assert np.polyfit(log.groupby(["learner", "skill"]).cumcount(), log["correct"], 1)[0] < 0.005
    assert fit.scenario["world"]["rate"] == pytest.approx(0.12, abs=0.05)
    assert "stop at mastery" in repr(fit)


def test_a_prediction_knows_nothing_of_its_own_or_later_answers():
    log = simulated(learners=40)
    later = (log["learner"] % 5 == 0) & (log["order"] >= 10)
    flipped = log.assign(correct=log["correct"].mask(later, 1 - log["correct"]))
    first, second = (fit_log(read_log(LogOptions(file=t))) for t in (log, flipped))
    early = (log["order"][log["learner"] % 5 == 0] <= 10).to_numpy()
    for model, chances in first.held_out.items():
        assert chances[early] == pytest.approx(second.held_out[model][early], abs=1e-9)
        assert chances[~early] != pytest.approx(second.held_out[model][~early], abs=1e-3)


def test_knowledge_tracing_is_at_least_as_likely_as_pybkts():
    log = pd.read_csv(shared("drills/cloze_practice.csv")).dropna().query("learner % 5 != 0")
    expected = (
        pd.read_csv(shared("drills/cloze_bkt_expected.csv"))
        .query("forgets == 0")
        .sort_values("skill")
    )
    _, likelihood = fit_tracing(
        Sequences(*(log[c].to_numpy() for c in ("learner", "skill", "correct"))), 36
    )
    assert (likelihood > expected["train_loglik"] - 0.05).all()


@pytest.mark.slow
def test_the_cloze_log():
    table = edusim.fit(shared("drills/cloze_practice.csv")).table.set_index("model")
    assert table["auc"].max() >= 0.756
    assert table["auc"]["bkt"] == pytest.approx(0.733, abs=0.003)


def post_test_rows():
    """The real and the replayed share right on each sentence's first post-test trial."""
    path = shared("drills/cloze_practice.csv")
    log = read_log(LogOptions(file=path))
    rows = pd.read_csv(path).sort_values(["learner", "order"], ignore_index=True)
    fit = edusim.fit(path, methods="rasch")
    everyone = np.ones(len(rows), bool)
    rows["replayed"] = replayed(log, everyone, fit.fits.learners.model, fit.scenario["world"])
    rows["practices"] = rows.groupby(["learner", "skill"]).cumcount()
    delay = pd.Series(breaks_of(log)).groupby(log.learner).transform("sum")
    rows["delay"] = np.digitize(delay, [0.25, 2])
    first = rows.query("posttest == 1").drop_duplicates(["learner", "skill"])
    groups = [first.query("practices in (0, 2, 4, 8)").groupby("practices"), first.groupby("delay")]
    return pd.concat(each[["correct", "replayed"]].mean() for each in groups)


@pytest.mark.slow
def test_replaying_the_cloze_schedules_gives_its_post_test():
    rows = post_test_rows()
    assert list(rows["replayed"]) == pytest.approx(list(rows["correct"]), abs=0.04)


def test_it_keeps_skills_and_forgetting_and_its_curve_is_a_run_of_the_scenario():
    forgetting = {"memory_half_life": 2, "skill_half_life": 1000}
    log = simulated(
        learners=600,
        skills=4,
        rate=0.2,
        learning={"kind": "flat", "memory": 1.5},
        sessions={"count": 3, "days": 2},
        stop={"after": 15},
        forgetting=forgetting,
    )
    fit = edusim.fit(log.assign(seconds=log["order"] // 15 * 2 * 86400), methods="rasch")
    world = fit.scenario["world"]
    assert list(fit.table["model"]) == ["rasch"]
    assert len(set(world["items"]["skill"])) == 4
    assert world["sessions"] == {"count": 3, "days": 2}
    assert 1 <= world["forgetting"]["memory_half_life"] <= 3
    run = edusim.sample(fit.scenario, set={"learners": 500})
    first_tries = run.drop_duplicates(["learner", "skill"])["correct"].mean()
    assert fit.curves["simulated"][1] == pytest.approx(first_tries)
    curves = fit.curves.dropna()
    errors = np.hypot(curves["observed_se"], curves["simulated_mcse"])
    assert (abs(curves["simulated"] - curves["observed"]) < 4 * errors).all()


def test_long_histories_give_no_false_spread_of_ability():
    log = simulated(learners=30, ability_sd=0.8, rate=0, stop={"after": 800}, learning="none")
    truth = log.query("learner % 5 != 0").groupby("learner")["true_ability"].first().std(ddof=0)
    world = edusim.fit(log, methods="rasch").scenario["world"]
    assert world["ability_sd"] == pytest.approx(truth, abs=0.06)


def test_one_persons_anki_log():
    fit = edusim.fit(shared("drills/anki_reviews.csv"), methods="counts")
    assert "12,580 reviews of 1,205 cards" in fit.notes[0]
    assert fit.scenario["world"]["sessions"]["count"] > 1
    assert fit.table["auc"][0] > 0.6


def test_other_names_words_and_dates_give_the_same_fit(cli):
    log = simulated(learners=20)
    log.assign(seconds=60 * log["order"]).to_csv("clean.csv", index=False)
    when = (pd.Timestamp("2024-03-01") + pd.to_timedelta(log["order"], "min")).dt.strftime(
        "%d/%m/%Y %H:%M"
    )
    typed = pd.DataFrame(
        {"Who": log["learner"], "Q": log["item"], "When": when, "OK": log["correct"] == 1}
    )
    typed.sample(frac=1, random_state=0).to_csv("typed.csv", sep=";", index=False)
    first = cli("fit typed.csv --learner who --item q --correct ok --order when").out
    assert first == cli("fit clean.csv").out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: pd.concat([t, t[5:6]]), "mark and all: 1 (row 602)"),
        (lambda t: pd.concat([t, t])[["learner", "item", "correct"]], "mark and all: 600 "),
        (
            lambda t: t.assign(correct=t["correct"].mask(t.index == 3, 2)),
            "row 5, column 'correct': '2'",
        ),
        (
            lambda t: t.assign(order=np.where(t["order"] % 2, "01/02/2024", "02/01/2024")),
            "day or the month",
        ),
        (lambda t: t[:90], "from 10 learners"),
    ],
)
def test_a_bad_log_gets_one_message(refused, change, message):
    change(simulated(learners=20)).to_csv("log.csv", index=False)
    assert message in refused("fit log.csv")
    assert not Path("results").exists()
