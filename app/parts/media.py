"""The public names of sound and input, and the built-in systems behind them."""

import weakref

from stepframe.engine.input.keys import DPAD, LEFT_STICK, RIGHT_STICK
from stepframe.engine.input.state import Quit
from stepframe.engine.world.schedule import SystemLike
from stepframe.engine.world.world import World

__all__ = ["DPAD", "LEFT_STICK", "RIGHT_STICK", "Quit"]


def adopt_input(world: World) -> None:
    """Input asks its world whether a step or a system is running, and whether it is paused."""
    world.input._world = weakref.ref(world)


SYSTEMS: dict[str, list[SystemLike]] = {"after_setup": [adopt_input]}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
