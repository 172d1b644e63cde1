"""The pytest plugin, which pytest loads by itself wherever Stepframe is installed."""

import os
from collections.abc import Iterator
from contextlib import suppress

import pytest

from stepframe.engine.errors import PlatformError
from stepframe.engine.jit.progress import Terminal
from stepframe.engine.profile.profile import FOLDER_VARIABLE
from stepframe.engine.storage.leases import Leases
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.systems.render.renderer import Renderer

_SIZE = 320, 180


def pytest_configure(config: pytest.Config) -> None:
    # In tests, a write to a view that was kept too long is an error. Play cannot afford that.
    Leases.watches_views = True
    # A game that a test runs in a window, even in another process, keeps out of the user's folder.
    patch = pytest.MonkeyPatch()
    patch.setenv(FOLDER_VARIABLE, "")
    config.add_cleanup(patch.undo)
    # The first test may have to wait for the kernels. Just now, stderr is not being captured.
    with suppress(OSError):
        Terminal.stream = os.fdopen(os.dup(2), "w")
        config.add_cleanup(Terminal.stream.close)


@pytest.fixture
def game() -> Game:
    """An empty game. Define your own `game` fixture, and `world` starts that."""
    return Game()


@pytest.fixture
def world(game: Game) -> World:
    """A new world of `game`, with seed 0."""
    return game.start()


@pytest.fixture(scope="session")
def _stepframe_renderer() -> Iterator[Renderer]:
    try:
        shared = Renderer.offscreen(_SIZE)
    except PlatformError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    with shared:
        yield shared


@pytest.fixture
def renderer(_stepframe_renderer: Renderer) -> Renderer:
    """Offscreen, 320 x 180 until you set `size`. With no OpenGL the test skips, or in CI fails."""
    _stepframe_renderer.size = _SIZE
    return _stepframe_renderer
