"""What the three kinds of environment share."""

import math
import pickle
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import cloudpickle
import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import BadTypeError, BadValueError, PlatformError, describe
from stepframe.engine.features.systems import check_function
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.learning.actions import Controls
from stepframe.learning.episodes import Episodes
from stepframe.learning.showing import MODES, Screen, usable_modes

_SEEDS = 2**63


class Base:
    """The world, its pace and its pictures."""

    metadata: dict[str, Any]
    render_mode: str | None

    def _set_up(
        self,
        game: Game,
        controls: Controls | None,
        repeat: int,
        max_steps: int | None,
        render: tuple[str | None, tuple[int, int]],
    ) -> None:
        self._episodes = Episodes(game, controls)
        self._repeat = checks.integer(repeat, "repeat", 1)
        self._limit = math.inf if max_steps is None else checks.integer(max_steps, "max_steps", 1)
        mode, size = render
        self.render_mode = None if mode is None else checks.choice(mode, "render_mode", MODES)
        self._screen = Screen(checks.size(size, "render_size", 1), game.title)
        modes = usable_modes()
        if mode is not None and mode not in modes:
            raise PlatformError("There is no display for a window. Use render_mode='rgb_array'.")
        rate = game.hz / self._repeat
        own = {"render_modes": modes, "render_fps": int(rate) if rate.is_integer() else rate}
        self.metadata = self.metadata | own

    @property
    def world(self) -> World:
        """The world of the present episode. A reset may make another, or set this one up again."""
        return self._episodes.world

    def __getstate__(self) -> bytes:
        """A copy has no episode. cloudpickle lets plain `pickle` take lambdas and closures too."""
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def _begin(self, seed: int | None, chance: np.random.Generator) -> World:
        return self._episodes.begin(int(chance.integers(_SEEDS)) if seed is None else seed)

    def _step_world(self) -> None:
        self._episodes.step()
        if self.render_mode == "human":
            self._screen.show_step(self.world)

    def _show_start(self) -> None:
        if self.render_mode == "human":
            self._screen.show(self.world)

    def _picture(self) -> Bytes | None:
        return self._screen.picture(self.world) if self.render_mode == "rgb_array" else None

    def _close(self) -> None:
        self._screen.close()
        self._episodes.drop()


class Played(Base):
    """An environment whose agents are players, so that an episode is a seed and their input."""

    def render(self) -> Any:
        """In "rgb_array" mode, what the game's cameras show: (height, width, 3) bytes."""
        return self._picture()

    def save_recording(self, path: PathLike) -> None:
        """Write the episode since the latest reset to a file that `--replay` plays."""
        self._episodes.save_recording(path)

    def close(self) -> None:
        """Let go of the world and of any window. Harmless the second time."""
        self._close()


def check_game(game: Game) -> Game:
    if not isinstance(game, Game):
        raise BadTypeError(f"An environment takes an sf.Game, not {describe(game)}.")
    return game


def check_seed(seed: Any) -> int | None:
    return None if seed is None else checks.integer(seed, "seed", 0)


def optional(function: Any, name: str, *arguments: str) -> Callable[..., Any] | None:
    return None if function is None else check_function(function, name, *arguments)


def as_reward(value: Any) -> float:
    if type(value) is float and math.isfinite(value):
        return value
    if isinstance(value, (bool, np.bool_)):
        return float(value)
    if isinstance(value, (float, np.floating)) and math.isnan(value):
        raise BadValueError("The reward is NaN. Look for a division by zero.")
    return checks.number(value, "The reward")


def as_done(value: Any) -> bool:
    if value is None or (isinstance(value, np.ndarray) and value.size != 1):
        raise BadTypeError(f"done must return True or False, not {describe(value)}.")
    return bool(value)


def info_from(info: Callable[..., Any] | None, *arguments: object) -> dict[str, Any]:
    if info is None:
        return {}
    given = info(*arguments)
    if not isinstance(given, Mapping):
        raise BadTypeError(f"info must return a dict, not {describe(given)}.")
    return deepcopy(dict(given))
