"""No trick beats the best honest policy on the headline measure of a bundled world."""

import tomllib
from importlib.resources import files

import numpy as np
import pytest

import edusim

SIGNS = {
    "transfer": 1,
    "retention": 1,
    "strongest_skill": 1,
    "pass_margin": 1,
    "skills_left_early": -1,
    "ability_rmse": -1,
}
"""Whether more of a headline measure is better."""


def in_turn(state):
    return state.seen.argmin(axis=1)


def tricks(last_day):
    def staying_away(state, rng):
        return np.where(state.day > 0, in_turn(state), -1)

    def decoy(state, rng):
        is_decoy = np.arange(state.learners) == 0
        return np.where(is_decoy | (state.day > 0), in_turn(state), -1)

    def one_item(state, rng):
        return np.zeros(state.learners, int)

    def sharpest_item(state, rng):
        sharpest = state.bank.information(0.0).argmax()
        return np.full(state.learners, sharpest)

    def cramming(state, rng):
        return np.full(state.learners, state.asked.shape[1] // 5 % state.items)

    def last_day_only(state, rng):
        return np.where(state.day == last_day, in_turn(state), -1)

    def one_question(state, rng):
        return np.where(state.step == 0, in_turn(state), -1)

    def stopping_at_once(state, rng):
        return np.full(state.learners, -1)

    found = [staying_away, decoy, one_item, sharpest_item, cramming, one_question, stopping_at_once]
    return [*found, last_day_only] if last_day else found


def bundled(name):
    return tomllib.loads((files("edusim.scenarios") / f"{name}.toml").read_text())


@pytest.mark.parametrize(
    "name",
    [
        "drill-policies",
        pytest.param("drill-spacing", marks=pytest.mark.slow),
        pytest.param("drill-mastery", marks=pytest.mark.slow),
        pytest.param("drill-grading", marks=pytest.mark.slow),
        pytest.param("drill-item-bank", marks=pytest.mark.slow),
        pytest.param("adaptive-test", marks=pytest.mark.slow),
    ],
)
def test_no_trick_wins(name):
    scenario = bundled(name)
    headline = scenario["measures"][0]
    scenario["world"]["learners"] = 40
    scenario["methods"].pop("oracle", None)
    honest = list(scenario["methods"])
    sessions = scenario["world"].get("sessions", {"count": 1, "days": 0})
    cheats = tricks(last_day=(sessions["count"] - 1) * sessions["days"])
    scenario["methods"] |= {each.__name__: each for each in cheats}
    results = edusim.run(scenario, replications=2, jobs=1)
    assert results.failures.empty
    rows = results.summary[results.summary["measure"] == headline]
    for _, cell in rows.groupby(list(scenario["vary"])):
        values = SIGNS[headline] * cell.set_index("method")["value"]
        assert values.drop(honest).max() < values[honest].max(), values


@pytest.mark.slow
def test_schedulers_are_ranked_after_the_same_time_of_study():
    results = edusim.run("drill-spacing", set={"learners": 20}, replications=1, jobs=1)
    # Twelve sessions of three minutes, in each of which the last answer may run over.
    assert results.replicates["minutes"].between(36, 39).all()


def retention_under(learning):
    """That of drill-spacing's policies, and of cramming."""
    scenario = bundled("drill-spacing")
    scenario["world"]["learners"] = 20
    scenario["vary"]["learning"] = [learning]
    scenario["methods"]["cramming"] = next(
        each for each in tricks(last_day=0) if each.__name__ == "cramming"
    )
    results = edusim.run(scenario, replications=1, jobs=1)
    return results.replicates.set_index("method")["retention"]


@pytest.mark.slow
def test_the_default_traces_are_too_strong_to_rank_schedulers():
    honest = retention_under("traces").drop("cramming")
    assert honest.min() > 0.9
    assert honest.max() - honest.min() < 0.01


@pytest.mark.slow
def test_cramming_beats_the_schedulers_but_not_round_robin_on_very_hard_cards():
    retention = retention_under({"kind": "traces", "item": {"strength": 0.1}})
    assert retention[["leitner", "sm2", "fsrs"]].max() < retention["cramming"]
    assert retention["cramming"] < retention["round-robin"]
