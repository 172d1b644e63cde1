"""`VectorEnv`: many agents in one world, as a Gymnasium vector environment."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Bools, Doubles, Longs
from stepframe.engine.errors import BadValueError, StateError, describe
from stepframe.engine.features.systems import check_function
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.learning import base
from stepframe.learning.extra import require
from stepframe.learning.observations import (
    OBSERVATION,
    check_finite,
    check_space,
    fitted,
    space_of,
)
from stepframe.learning.showing import MODES

Infos = dict[str, Any]


class VectorEnv(base.Base, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """A Gymnasium vector environment of `num_envs` agents, which all live in one world.

    `observe`, `reward`, `done` and `info` take the world, and give arrays with a row for each
    agent. `act(world, actions)` runs before each world step. `reset(world, agents)` begins new
    episodes for an array of agents' numbers. The spaces that are given are those of one agent.
    """

    metadata = {  # noqa: RUF012 (each instance makes its own)
        "render_modes": list(MODES),
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: Game,
        num_envs: int,
        *,
        observe: Callable[[World], Any],
        act: Callable[[World, Any], object],
        reward: Callable[[World], Any],
        reset: Callable[[World, Longs], object],
        action_space: gymnasium.Space[Any],
        done: Callable[[World], Any] | None = None,
        repeat: int = 4,
        max_steps: int | None = 500,
        info: Callable[[World], Mapping[str, Any]] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        autoreset_mode: AutoresetMode | str = "NextStep",
        render_mode: str | None = None,
        render_size: tuple[int, int] = (640, 360),
    ) -> None:
        self.closed = True  # Some versions close an open one as it is freed, even if this raises.
        self._set_up(base.check_game(game), None, repeat, max_steps, (render_mode, render_size))
        self.num_envs = checks.integer(num_envs, "num_envs", 1)
        self._observe = check_function(observe, "observe", "the world")
        self._act = check_function(act, "act", "the world", "the actions")
        self._reward = check_function(reward, "reward", "the world")
        self._reset = check_function(reset, "reset", "the world", "the agents' numbers")
        self._done = base.optional(done, "done", "the world")
        self._info = base.optional(info, "info", "the world")
        name = getattr(autoreset_mode, "value", autoreset_mode)
        checks.choice(name, "autoreset_mode", [each.value for each in AutoresetMode])
        self.metadata["autoreset_mode"] = AutoresetMode(name)
        self._steps: Longs = np.zeros(self.num_envs, np.int64)
        self._ended: Bools = np.zeros(self.num_envs, np.bool_)
        """The agents whose episodes have ended, and that have not been reset since."""
        if observation_space is None:
            world = self._episodes.begin(0)
            self._restart(world, ~self._ended)
            observation_space = space_of(observe(world), batch=(self.num_envs,))
            self._episodes.drop()
        self.single_action_space = check_space(action_space, "action_space")
        self.single_observation_space = check_space(observation_space, "observation_space")
        self.action_space = batch_space(action_space, self.num_envs)
        self.observation_space = batch_space(observation_space, self.num_envs)
        self.closed = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        """Start the world, and reset every agent. With `options={"reset_mask": mask}`, reset only
        those agents, in the world as it is.
        """
        if options and "reset_mask" in options:
            if seed is not None:
                raise BadValueError("Agents share one world's seed, so a reset_mask takes none.")
            world, mask = self.world, self._by_agent(options["reset_mask"], "reset_mask", "b")
        else:
            super().reset(seed=(seed := base.check_seed(seed)))
            world, mask = self._begin(seed, self.np_random), np.ones(self.num_envs, np.bool_)
        self._restart(world, mask)
        self._show_start()
        return self._look(world)

    def step(self, actions: Any) -> tuple[Any, Doubles, Bools, Bools, Infos]:
        """Returns what `Env.step` does, with a row for each agent."""
        world, mode = self.world, self.metadata["autoreset_mode"]
        if mode is AutoresetMode.DISABLED and self._ended.any():
            raise StateError(
                f"The episode of agent {self._ended.argmax()} has ended. Before the next step, "
                "call env.reset(options={'reset_mask': terminated | truncated})."
            )
        space, what = self.single_action_space, "The action"
        actions = _within(fitted(actions, space, what, (self.num_envs,)), space, what)
        rewards, terminated = self._run_steps(world, actions)
        self._steps += 1
        self._restart(world, self._ended)
        truncated = (self._steps >= self._limit) & ~terminated
        self._ended = terminated | truncated
        observations, infos = self._look(world)
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            finals = _finals(observations, infos, self._ended)
            self._restart(world, self._ended)
            observations, infos = self._look(world)
            infos |= finals
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        """In "rgb_array" mode, what the game's cameras show: the same picture for each agent."""
        picture = self._picture()
        return None if picture is None else (picture,) * self.num_envs

    def for_stable_baselines(self) -> Any:
        """A Stable-Baselines3 `VecEnv` around this, whose `autoreset_mode` becomes "SameStep"."""
        require("stable_baselines3", "stable-baselines3")
        from stepframe.learning.stable_baselines import Adapter

        self.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        return Adapter(self)

    def close_extras(self, **_: Any) -> None:
        """`close` calls this, to let go of the world and of any window."""
        self._close()

    def _run_steps(self, world: World, actions: Any) -> tuple[Doubles, Bools]:
        """The world goes on around an agent that is done, but that earns no more."""
        rewards, playing = np.zeros(self.num_envs), ~self._ended
        for _ in range(self._repeat):
            self._act(world, actions)
            self._step_world()
            earned = self._by_agent(self._reward(world), "The reward", "fiub")
            np.add(rewards, earned, out=rewards, where=playing)
            if self._done is not None:
                playing &= ~self._by_agent(self._done(world), "What done returns", "b")
        check_finite(rewards, "The reward")
        return rewards, ~(playing | self._ended)

    def _restart(self, world: World, mask: Bools) -> None:
        if len(agents := np.flatnonzero(mask)):
            self._steps[agents] = 0
            self._ended = self._ended & ~mask
            self._reset(world, agents)

    def _look(self, world: World) -> tuple[Any, Infos]:
        space = self.single_observation_space
        observations = fitted(self._observe(world), space, OBSERVATION, (self.num_envs,))
        infos: Infos = {}
        for key, values in base.info_from(self._info, world).items():
            infos[key] = np.asarray(values)
            if infos[key].shape[:1] != (self.num_envs,):
                raise BadValueError(
                    f"info[{key!r}] has shape {infos[key].shape}, but it needs a row for each of "
                    f"the {self.num_envs} agents."
                )
            infos[f"_{key}"] = np.ones(self.num_envs, np.bool_)
        return observations, infos

    def _by_agent(self, values: Any, what: str, kinds: str) -> Array:
        array = checks.numbers(values, what, kinds)
        if array.shape != (self.num_envs,):
            raise BadValueError(
                f"{what} must have shape ({self.num_envs},), one for each agent, not {array.shape}."
            )
        return array


def _finals(observations: Any, infos: Infos, ended: Bools) -> Infos:
    """The last observations and infos of episodes, laid out as Gymnasium's own environments do."""
    last = np.full(len(ended), None, object)
    for agent in np.flatnonzero(ended).tolist():
        last[agent] = _row_of(observations, agent)
    masks = {key: ended.copy() for key in infos if key.startswith("_")}
    finals = {"final_obs": last, "final_info": infos | masks}
    return finals | {f"_{key}": ended.copy() for key in finals}


def _row_of(batch: Any, agent: int) -> Any:
    if isinstance(batch, dict):
        return {key: _row_of(part, agent) for key, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(_row_of(part, agent) for part in batch)
    return batch[agent]


def _within(actions: Any, space: gymnasium.Space[Any], what: str) -> Any:
    """A `Box`'s actions are clipped. A choice that does not exist is refused."""
    if isinstance(space, spaces.Box):
        return np.clip(actions, space.low, space.high, out=actions)
    if isinstance(space, spaces.Dict):
        return {key: _within(actions[key], space[key], f"{what}[{key!r}]") for key in space}
    if isinstance(space, spaces.Tuple):
        return tuple(_within(part, space[i], f"{what}[{i}]") for i, part in enumerate(actions))
    if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)):
        first = getattr(space, "start", 0)
        count = space.n if isinstance(space, spaces.Discrete) else getattr(space, "nvec", 2)
        for agent, *_ in np.argwhere((actions < first) | (actions >= first + count))[:1]:
            value = describe(actions[agent].tolist())
            raise BadValueError(f"{what} of agent {agent} is {value}, which is not in {space}.")
    return actions
