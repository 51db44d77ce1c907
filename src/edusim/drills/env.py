"""A drill as a Gymnasium environment, for one learner or for a whole class."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field

from edusim.commands import options as o
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import ContractError, InputError
from edusim.core.options import command
from edusim.drills.observation import Observation, drill_observation
from edusim.drills.policies.policy import DONE, DrillState
from edusim.drills.policies.simple import Uniform
from edusim.drills.session.loop import Session
from edusim.drills.world import Drill
from edusim.study.plan import make_cells

try:
    from gymnasium import Env, spaces
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('drill_env is an extra: pip install ".[gym]"') from error

Reward = Literal["transfer", "gain", "retention", "correct"]
Info = dict[str, Any]

_LARGEST = float(np.finfo(np.float32).max)
_SHARES = ("chance", "current", "active")


class DrillVectorEnv(VectorEnv):
    """A class in which each learner is one environment. All end together, and then start anew."""

    def __init__(self, world: Drill, reward: Reward, may_stop: bool) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = world.learners
        self._world = world
        self._reward = reward
        self._session: Session | None = None
        example = drill_observation(self._new_session(np.random.default_rng(0)).reset())
        self.single_observation_space = spaces.Dict(
            {name: _box(name, values.shape[1:]) for name, values in example.items()}
        )
        self.single_action_space = spaces.Discrete(len(world.material.items) + may_stop)
        self._stop = len(world.material.items) if may_stop else DONE
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Draw a new class. A list of seeds, one for each learner, fixes it together."""
        if not np.all((options or {}).get("reset_mask", True)):
            raise ContractError("a class starts anew together, so reset_mask must be all true.")
        if isinstance(seed, Sequence):
            if len(seed) != self.num_envs:
                raise ContractError(f"give one seed, or one for each of {self.num_envs} learners.")
            given = [each for each in seed if each is not None]
            seed = int(np.random.default_rng(given).integers(2**63)) if given else None
        super().reset(seed=seed)
        self._session = self._new_session(self.np_random)
        state = self._session.reset()
        self._score = self._score_of(self._session, state)
        return drill_observation(state), {}

    def step(self, actions: ArrayLike) -> tuple[Observation, Floats, Flags, Flags, Info]:
        """Ask each learner an item. After the last step, this resets instead."""
        if self._session is None:
            raise ContractError("no drill is under way. Call reset() first.")
        nobody = np.zeros(self.num_envs, bool)
        if self._session.finished:
            return self.reset()[0], np.zeros(self.num_envs), nobody, nobody.copy(), {}
        items = np.asarray(actions)
        state = self._session.step(np.where(items == self._stop, DONE, items))
        observation = drill_observation(state)
        if self._reward == "retention" and self._session.finished and self._world.fading:
            self._session.forget(self._world.fading.delay_days)
        before = self._score
        self._score = self._score_of(self._session, state)
        terminated = np.full(self.num_envs, self._session.finished)
        return observation, self._score - before, terminated, nobody, {}

    def _new_session(self, rng: Generator) -> Session:
        return Session(self._world.draw(rng), Uniform().grading)

    def _score_of(self, session: Session, state: DrillState) -> Floats:
        if self._reward == "correct":
            return state.correct.sum(axis=1, dtype=float)
        scores = session.scores()
        return np.asarray(scores.reserved if self._reward == "transfer" else scores.bank, float)


class DrillEnv(Env):
    """An episode is the whole drill of one new learner."""

    def __init__(self, world: Drill, reward: Reward, may_stop: bool) -> None:
        self._class = DrillVectorEnv(world.model_copy(update={"learners": 1}), reward, may_stop)
        self.observation_space = self._class.single_observation_space
        self.action_space = self._class.single_action_space
        self._is_over = True

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Draw a new learner."""
        super().reset(seed=seed)
        self._class.np_random = self.np_random
        self._is_over = False
        return _only_row(self._class.reset()[0]), {}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        """Ask the learner an item."""
        if self._is_over:
            raise ContractError("no drill is under way. Call reset() first.")
        observation, reward, terminated, _, info = self._class.step(np.ravel(action))
        self._is_over = bool(terminated[0])
        return _only_row(observation), float(reward[0]), self._is_over, False, info


def _only_row(observation: Observation) -> Observation:
    return {name: values[0] for name, values in observation.items()}


def _box(name: str, shape: tuple[int, ...]) -> spaces.Box:
    return spaces.Box(0, 1, shape) if name in _SHARES else spaces.Box(-_LARGEST, _LARGEST, shape)


class EnvOptions(o.FromScenario):
    """The options of `drill_env`."""

    vector: bool = Field(False, description="Step all of the scenario's learners at once.")
    may_stop: bool = Field(False, description="Add a last action, which ends a session.")
    reward: Reward | None = Field(
        None, description="What a learner's rewards sum to. Default: as the scenario's measures."
    )
    render_mode: str | None = Field(None, description="Gymnasium passes it. Nothing is rendered.")


@command
def drill_env(options: EnvOptions) -> DrillEnv | DrillVectorEnv:
    """A Gymnasium environment of a scenario's first cell, or of the one that settings choose.

    An action is an item. Only the reward "correct" is one that a real system could observe.
    """
    scenario, context = options.opened({})
    scenario, _ = o.first_cell(scenario)
    (cell,) = make_cells(scenario.changed(methods={}), context)
    if not isinstance(cell.world, Drill) or cell.world.task != "drill":
        raise InputError("drill_env needs a scenario whose world is a drill.")
    reward = options.reward or _reward_for(scenario.measures or ())
    return (DrillVectorEnv if options.vector else DrillEnv)(cell.world, reward, options.may_stop)


def _reward_for(measures: Sequence[str]) -> Reward:
    """That of the first measure of learning, so that "retention_per_minute" gives "retention"."""
    kinds: tuple[Reward, ...] = ("transfer", "gain", "retention")
    return next((kind for measure in measures for kind in kinds if kind in measure), "transfer")
