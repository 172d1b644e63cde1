"""`ParallelEnv`: a game as a PettingZoo environment, with an agent for each player."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from stepframe.engine.errors import (
    BadTypeError,
    BadValueError,
    Error,
    NotFoundError,
    StateError,
    describe,
    suggest,
)
from stepframe.engine.features.systems import check_function
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.learning import base
from stepframe.learning.actions import Controls
from stepframe.learning.observations import check_space, fitted, space_of
from stepframe.learning.showing import MODES

ByAgent = dict[str, Any]
_ARGUMENTS = "the world", "a player's number"


class ParallelEnv(base.Played, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """As `Env`, for PettingZoo. The agents are "player_0", "player_1" and so on, and the functions
    take `(world, player)`. A player who is `done` has their actions released, and others play on.
    """

    metadata = {"name": "stepframe", "render_modes": list(MODES)}  # noqa: RUF012

    def __init__(
        self,
        game: Game,
        observe: Callable[[World, int], Any],
        reward: Callable[[World, int], Any],
        done: Callable[[World, int], Any] | None = None,
        actions: Iterable[str] | None = None,
        repeat: int = 4,
        max_steps: int | None = 500,
        *,
        info: Callable[[World, int], Mapping[str, Any]] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        flat_actions: bool = False,
        render_mode: str | None = None,
        render_size: tuple[int, int] = (640, 360),
    ) -> None:
        self._controls = Controls(base.check_game(game).actions, actions, flat_actions)
        self._set_up(game, self._controls, repeat, max_steps, (render_mode, render_size))
        self._observe = check_function(observe, "observe", *_ARGUMENTS)
        self._reward = check_function(reward, "reward", *_ARGUMENTS)
        self._done = base.optional(done, "done", *_ARGUMENTS)
        self._info = base.optional(info, "info", *_ARGUMENTS)
        self._players = {f"player_{player}": player for player in range(game.players or 1)}
        self._controls.check_player(len(self._players) - 1)
        self._chance = np.random.default_rng()
        self._steps_left = 0.0
        self.possible_agents = list(self._players)
        self.agents: list[str] = []
        self.action_spaces = {agent: self._controls.space() for agent in self._players}
        self.observation_spaces = self._observation_spaces(observation_space)

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        """Of one agent. Each may have another, unless one was given for all."""
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        """Of one agent."""
        return self.action_spaces[self._known(agent)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Begin an episode with every player. Returns observations and infos, by agent."""
        if (seed := base.check_seed(seed)) is not None:
            self._chance = np.random.default_rng(seed)
        self._begin(seed, self._chance)
        self.agents, self._steps_left = list(self._players), self._limit
        self._show_start()
        return self._look(self.agents)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Takes an action for each of `agents`, and returns what `Env.step` does, by agent."""
        world, playing = self.world, self.agents
        if not playing:
            raise StateError("The episode has ended. Call env.reset() before the next step.")
        for agent, numbers in self._parse(actions).items():
            self._episodes.feed(self._players[agent], numbers)
        rewards, terminated = dict.fromkeys(playing, 0.0), dict.fromkeys(playing, False)
        observations: ByAgent = {}
        infos: ByAgent = {}
        for repeats_left in reversed(range(self._repeat)):
            self._step_world()
            for agent in playing:
                rewards[agent] += base.as_reward(self._reward(world, self._players[agent]))
                terminated[agent] = self._retire_if_done(world, self._players[agent])
            # A player who is done is looked at now, since the game may soon despawn their hero.
            seen, told = self._look([a for a in playing if terminated[a] or not repeats_left])
            observations, infos = observations | seen, infos | told
            if not (playing := [agent for agent in playing if not terminated[agent]]):
                break
        self._steps_left -= 1
        self.agents = playing if self._steps_left else []
        truncated = {agent: not (ended or self._steps_left) for agent, ended in terminated.items()}
        return observations, rewards, terminated, truncated, infos

    def _observation_spaces(self, given: Any) -> dict[str, gymnasium.Space[Any]]:
        if given is not None:
            check_space(given, "observation_space")
            return {agent: deepcopy(given) for agent in self._players}
        world = self._episodes.begin(0)
        self._episodes.drop()
        return {
            agent: space_of(self._observe(world, player), f"The observation of {agent}")
            for agent, player in self._players.items()
        }

    def _known(self, agent: str) -> str:
        if agent not in self._players:
            raise NotFoundError(f"There is no agent {agent!r}. {suggest(agent, self._players)}")
        return agent

    def _parse(self, actions: Mapping[str, Any]) -> dict[str, list[float]]:
        """The action of an agent that has finished is left out."""
        if not isinstance(actions, Mapping):
            raise BadTypeError(f"The actions must be a dict by agent, not {describe(actions)}.")
        for agent in actions:
            self._known(agent)
        parsed = {}
        for agent in self.agents:
            if agent not in actions:
                raise BadValueError(f"{agent} has no action. Give one to each of env.agents.")
            try:
                parsed[agent] = self._controls.parse(actions[agent])
            except Error as error:
                raise type(error)(f"For {agent}: {error}") from None
        return parsed

    def _retire_if_done(self, world: World, player: int) -> bool:
        if self._done is None or not base.as_done(self._done(world, player)):
            return False
        self._episodes.feed(player, [0.0] * self._controls.width)
        return True

    def _look(self, agents: list[str]) -> tuple[ByAgent, ByAgent]:
        observations, infos = {}, {}
        for agent in agents:
            player, space = self._players[agent], self.observation_spaces[agent]
            seen = self._observe(self.world, player)
            observations[agent] = fitted(seen, space, f"The observation of {agent}")
            infos[agent] = base.info_from(self._info, self.world, player)
        return observations, infos
