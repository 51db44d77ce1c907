import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared
from scipy.special import expit

import edusim
from edusim.drills.learning.traces import Store, Traces, added_by_practice
from edusim.drills.logs.fitting import fit_log
from edusim.drills.logs.memory import _traces_before
from edusim.drills.logs.reading import LogOptions, read_log
from edusim.drills.logs.replay import replayed
from edusim.drills.logs.tracing import Sequences, fit_tracing


def simulated(**world):
    return edusim.sample({"world": {"kind": "drill", "items": 20} | world}, reveal=True)


TRUTH = {
    "kind": "traces",
    "item": {"slope": 1.5, "strength": 0.3, "decay": 0.2, "success": 0.7, "recency": 3},
    "skill": {"slope": 0.5, "strength": 0.2, "decay": 0.1},
}


def timed_log(learners):
    """A log of a world of traces, with a running clock."""
    log = simulated(
        learners=learners,
        ability_sd=1.3,
        items={"count": 20, "difficulty": 1},
        skills=4,
        rate=0,
        learning=TRUTH,
        sessions={"count": 3, "days": 2},
        stop={"after": 15},
    )
    before = log.groupby("learner")["seconds"].cumsum() - log["seconds"]
    return log.assign(seconds=before + 86400 * log["day"])


def test_a_practice_fills_what_was_lost():
    store, cell = Store(1), np.array([0])
    nothing, right = store.at(cell, np.zeros(1)), np.array([True])
    store.add(cell, np.zeros(1), nothing, added_by_practice(nothing, right, 0.7))
    left = np.exp(-2 / 10.0 ** np.arange(-3, 5))
    later = np.full(1, 2.0)
    assert store.at(cell, later)[0] == pytest.approx([0] * 8 + list(left), abs=1e-6)
    wanted = [np.exp(-0.7 * left[: count + 1].mean()) for count in range(8)]
    added = added_by_practice(store.at(cell, later), ~right, 0.7)
    assert added[0] == pytest.approx(wanted + [0] * 8, abs=1e-6)


def test_a_log_is_predicted_with_the_very_chances_that_made_it():
    rows = timed_log(20)
    truth = Traces(item=TRUTH["item"], skill=TRUTH["skill"])
    of_item, of_skill = _traces_before(read_log(LogOptions(file=rows)), truth.massing)
    ability = rows.groupby("learner")["true_ability"].transform("first")
    log_odds = ability - rows["true_difficulty"] + truth.item(of_item) + truth.skill(of_skill)
    assert list(expit(log_odds)) == pytest.approx(list(rows["true_chance"]), abs=1e-4)


def test_it_recovers_a_world_of_traces_and_writes_a_scenario_that_runs():
    log = timed_log(600)
    fit = edusim.fit(log, methods="traces", out="fitted")
    world = fit.scenario["world"]
    items = log.groupby("item").first()
    # About three standard errors.
    assert world["ability_sd"] == pytest.approx(1.3, abs=0.15)
    assert world["items"]["b"] == pytest.approx(list(items["true_difficulty"]), abs=0.35)
    assert world["items"]["skill"] == list(items["skill"])
    assert world["sessions"] == {"count": 3, "days": pytest.approx(2, abs=0.01)}
    gaps = fit.curves["simulated"] - fit.curves["observed"]
    assert (gaps.abs() < 4 * fit.curves["gap_se"]).all()
    assert "mastery" not in repr(fit)

    assert tomllib.loads(Path("fitted/scenario.toml").read_text()) == fit.scenario
    small = {"stop.after": 3, "learners": 20}
    assert edusim.run("fitted/scenario.toml", replications=1, jobs=1, set=small).failures.empty
    # The fitted model and each rival give the log's own level of right answers.
    rivals = fit.scenario["vary"]["learning.skill"]
    assert rivals[0] == world["learning"]["skill"]
    assert [rival["success"] for rival in rivals[1:]] == [0.5, 0, 1]
    for rival in rivals:
        run = edusim.sample({"world": world}, set={"learning.skill": rival})
        assert run["correct"].mean() == pytest.approx(log["correct"].mean(), abs=0.04)


def test_a_parameter_at_its_bound_is_flagged():
    log = simulated(learners=100, learning="none")
    tired = (log["order"] > 15) & (rng().random(len(log)) < 0.5)
    fit = edusim.fit(log.assign(correct=log["correct"].mask(tired, 0)), methods="traces")
    assert any("at a bound" in note and "skill.slope = 0" in note for note in fit.notes)


def test_a_scenario_that_an_earlier_fit_wrote_still_runs():
    path = shared("../released/0.2.0/fitted-scenario.toml")
    assert edusim.run(path, replications=1, jobs=1, set={"stop.after": 3}).failures.empty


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
    world = fit.scenario["world"]
    run = edusim.sample({"world": world | {"stop": {"after": 60}}}, reveal=True)
    tries = run.groupby(["learner", "skill"]).cumcount()
    gained = run["true_ability"] - run.groupby("learner")["true_ability"].transform("first")
    assert gained[tries == 5].mean() == pytest.approx(5 * 0.12, abs=0.25)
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
    path = shared("drills/cloze_practice.csv")
    fit = edusim.fit(path)
    auc = fit.table.set_index("model")["auc"]
    assert auc["traces"] >= 0.85
    assert auc["bkt"] == pytest.approx(0.733, abs=0.003)
    gaps = (fit.curves["simulated"] - fit.curves["observed"]).abs()
    assert np.average(gaps, weights=fit.curves["answers"]) <= 0.03
    assert len(fit.scenario["world"]["items"]["b"]) == 144

    rows = pd.read_csv(path).sort_values(["learner", "order"], ignore_index=True)
    log, traces = read_log(LogOptions(file=path)), fit.fits.traces
    rows["replayed"] = replayed(log, np.ones(len(rows), bool), traces.model, traces.learning)
    rows["practices"] = rows.groupby(["learner", "skill"]).cumcount()
    rows["seen"] = rows.groupby(["learner", "item"]).cumcount()
    rows["lag"] = rows.groupby(["learner", "item"])["order"].diff()
    rows["delay"] = rows.groupby("learner")["seconds"].transform(lambda clock: clock.diff().max())
    test = rows.query("posttest == 1 and delay > 6 * 3600").drop_duplicates(["learner", "skill"])

    def share(table, which):
        return table.dropna(subset="correct").query(which)["replayed"].mean()

    # The real contrasts, within two of their errors, and the real second tries.
    unpractised = share(test, "practices == 0")
    assert share(test, "practices == 8") - unpractised == pytest.approx(0.240, abs=0.046)
    assert share(test, "practices > 0 and seen == 0") - unpractised == pytest.approx(
        0.063, abs=0.04
    )
    assert share(rows, "seen == 1 and lag == 1") == pytest.approx(0.80, abs=0.06)
    assert share(rows, "seen == 1 and lag > 15") == pytest.approx(0.55, abs=0.06)


@pytest.mark.slow
def test_staying_away_is_not_rewarded_in_the_fitted_cloze_world():
    def away(state, rng):
        return np.where(state.day > 0, rng.integers(state.items, size=state.learners), -1)

    scenario = edusim.fit(shared("drills/cloze_practice.csv"), methods="traces").scenario
    scenario |= {"methods": {"uniform": {}, "away": away}}
    summary = edusim.run(scenario, replications=2, jobs=1, set={"learners": 60}).summary
    values = summary.query("measure in ('gain', 'transfer')").set_index("method")["value"]
    assert len(values["away"]) == 8
    assert (values["away"].to_numpy() < values["uniform"].to_numpy()).all()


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
