import re

import numpy as np
import pytest
from helpers import ROOT

import edusim
from edusim.drills.policies.simple import Uniform
from edusim.drills.session.loop import Session
from edusim.drills.session.scoring import columns_of

checker = pytest.importorskip("gymnasium.utils.env_checker")

SMALL = {"world": {"kind": "drill", "learners": 6, "items": 12, "stop": {"right": 3, "after": 5}}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"lectures": 2, "sessions": 2, "skills": 2}])
def test_gymnasiums_checker_passes(settings):
    checker.check_env(
        edusim.drill_env(SMALL, set=settings, may_stop=bool(settings)), skip_render_check=True
    )


@pytest.mark.parametrize("reward", ["transfer", "gain", "retention"])
def test_it_shows_what_a_policy_sees_and_its_rewards_sum_to_the_measure(reward):
    env = edusim.drill_env(SMALL, set={"forgetting": {}}, vector=True, reward=reward)
    session = Session(env._world.draw(np.random.default_rng(3)), Uniform().grading)
    session.reset()
    env.reset(seed=3)
    total = 0
    while not session.finished:
        items = env.action_space.sample()
        observation, earned, terminated, _, _ = env.step(items)
        state = session.step(items)
        np.testing.assert_equal(observation, edusim.drill_observation(state))
        assert observation in env.observation_space
        total += earned.mean()
    assert terminated.all()
    assert (observation["right"].sum(axis=1) == state.correct.sum(axis=1)).all()
    assert total == pytest.approx(columns_of(session)[reward], abs=1e-4)
    assert not env.step(items)[0]["seen"].any()


def test_unseeded_environments_differ_and_seeded_ones_repeat():
    first, second = (edusim.drill_env(SMALL, vector=True) for _ in range(2))
    for seed, are_equal in [(None, False), (list(range(6)), True)]:
        for env in (first, second):
            env.reset(seed=seed)
        abilities = [env._session.enrolled.ability for env in (first, second)]
        assert np.array_equal(*abilities) == are_equal
    with pytest.raises(edusim.ContractError, match="reset_mask"):
        first.reset(options={"reset_mask": np.arange(6) < 3})


def test_the_reward_follows_the_scenario_or_counts_right_answers():
    env = edusim.drill_env("drill-spacing", set={"learning": "fsrs"})
    env.reset(seed=0)
    assert env.step(0)[1] > 0
    env = edusim.drill_env(SMALL, vector=True, reward="correct")
    env.reset(seed=0)
    observation, reward, *_ = env.step(np.arange(6))
    assert list(reward) == list(observation["right"].sum(axis=1))
    assert reward.any()


def test_gym_makes_it_and_the_last_action_stops():
    import gymnasium

    spec = gymnasium.envs.registration.EnvSpec("Drill-v0", entry_point="edusim:drill_env")
    env = gymnasium.make(spec, scenario=SMALL, may_stop=True, render_mode=None)
    assert (env.action_space.start, env.action_space.n) == (0, 13)
    env.reset(seed=0)
    assert env.step(12)[2]


def test_misuse_gets_a_message():
    with pytest.raises(edusim.ContractError, match="reset"):
        edusim.drill_env(SMALL).step(0)
    with pytest.raises(edusim.InputError, match="is a drill"):
        edusim.drill_env({"world": {"kind": "drill-trial"}})


@pytest.mark.slow
def test_the_manuals_agent_beats_uniform():
    page = (ROOT / "docs/agents.md").read_text("utf-8")
    names = {"__name__": "__main__"}
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[-1], names)
    rows = names["results"].measured.query("measure == 'transfer'").set_index("method")
    assert rows["value"]["agent"] - rows["value"]["uniform"] > 4 * rows["mcse"].sum()
