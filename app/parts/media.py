"""The public names of sound and input, and the built-in systems behind them."""

import weakref

from stepframe.components.sound import Listener, SoundSource
from stepframe.engine.assets.sound import Sound, load_sound
from stepframe.engine.input.keys import DPAD, LEFT_STICK, RIGHT_STICK
from stepframe.engine.input.state import Quit
from stepframe.engine.world.schedule import SystemLike
from stepframe.engine.world.world import World
from stepframe.systems.mixer import Mixer
from stepframe.systems.sound import get_volume, play_sound, set_volume
from stepframe.systems.sound_planner import SoundPlanner

__all__ = [
    "DPAD",
    "LEFT_STICK",
    "RIGHT_STICK",
    "Listener",
    "Mixer",
    "Quit",
    "Sound",
    "SoundPlanner",
    "SoundSource",
    "get_volume",
    "load_sound",
    "play_sound",
    "set_volume",
]


def adopt_input(world: World) -> None:
    """Input asks its world whether a step or a system is running, and whether it is paused."""
    world.input._world = weakref.ref(world)


SYSTEMS: dict[str, list[SystemLike]] = {"after_setup": [adopt_input]}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
