"""`Env`: a game as a Gymnasium environment, with one agent."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gymnasium

from stepframe.engine import checks
from stepframe.engine.errors import StateError
from stepframe.engine.features.systems import check_function
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.learning import base
from stepframe.learning.actions import Controls
from stepframe.learning.observations import check_space, fitted, space_of
from stepframe.learning.showing import MODES


class Env(base.Played, gymnasium.Env[Any, Any]):
    """A Gymnasium environment in which an agent has the `actions` of one player: all by default.

    `observe`, `reward`, `done` and `info` are functions of the world. A step is `repeat` world
    steps, whose rewards are summed, or fewer if one is `done`. `max_steps` counts the
    environment's steps, and truncates. `flat_actions` makes the action space one `Box`.
    """

    metadata = {"render_modes": list(MODES)}  # noqa: RUF012 (each instance makes its own)

    def __init__(
        self,
        game: Game,
        observe: Callable[[World], Any],
        reward: Callable[[World], Any],
        done: Callable[[World], Any] | None = None,
        actions: Iterable[str] | None = None,
        repeat: int = 4,
        max_steps: int | None = 500,
        *,
        info: Callable[[World], Mapping[str, Any]] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        flat_actions: bool = False,
        player: int = 0,
        render_mode: str | None = None,
        render_size: tuple[int, int] = (640, 360),
    ) -> None:
        self._controls = Controls(base.check_game(game).actions, actions, flat_actions)
        self._set_up(game, self._controls, repeat, max_steps, (render_mode, render_size))
        self._observe = check_function(observe, "observe", "the world")
        self._reward = check_function(reward, "reward", "the world")
        self._done = base.optional(done, "done", "the world")
        self._info = base.optional(info, "info", "the world")
        last_player = (game.players or 1) - 1
        self._player = checks.integer(player, "player, by Game's players,", 0, last_player)
        self._controls.check_player(self._player)
        self._steps_left = 0.0
        self.action_space = self._controls.space()
        if observation_space is None:
            observation_space = space_of(observe(self._episodes.begin(0)))
            self._episodes.drop()
        self.observation_space = check_space(observation_space, "observation_space")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, as `game.start(seed)` does. With no seed, take the next of a series."""
        super().reset(seed=(seed := base.check_seed(seed)))
        world = self._begin(seed, self.np_random)
        self._steps_left = self._limit
        self._show_start()
        observation = fitted(self._observe(world), self.observation_space)
        return observation, base.info_from(self._info, world)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Returns the observation, the reward, whether it terminated or was truncated, and info."""
        world = self._episodes.world
        if not self._steps_left:
            raise StateError("The episode has ended. Call env.reset() before the next step.")
        self._episodes.feed(self._player, self._controls.parse(action))
        total, terminated = 0.0, False
        for _ in range(self._repeat):
            self._step_world()
            total += base.as_reward(self._reward(world))
            if self._done is not None and base.as_done(self._done(world)):
                terminated = True
                break
        self._steps_left = 0 if terminated else self._steps_left - 1
        truncated = not (terminated or self._steps_left)
        observation = fitted(self._observe(world), self.observation_space)
        return observation, total, terminated, truncated, base.info_from(self._info, world)
