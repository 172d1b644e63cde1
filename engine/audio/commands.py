"""The sound command list, which a back end executes knowing nothing of the world.

    sounds = (START_RENDER STOP_RENDER)*

It names all that is to be heard now. A back end starts the voices that are new to it, updates the
others, and cuts those that are gone.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from stepframe.engine.assets.sound import Sound
from stepframe.engine.render.commands import Command

Point = tuple[float, float, float]

MAX_VOICES = 64
MAX_GAIN = 16.0
PITCHES = 1 / 16, 4.0
"""The least and the most."""


class Voice(NamedTuple):
    """One playing of a sound: the data of a START_RENDER."""

    id: int
    """The same from frame to frame, and never used again."""
    sound: Sound
    offset: float
    """Seconds into the sound. A back end reads it only to start the voice."""
    gain: float
    """Its volume, its groups' and its distance's, multiplied."""
    pitch: float
    loop: bool
    position: Point | None
    """In the world, or None for a sound from nowhere."""


class Ears(NamedTuple):
    """The listener's pose, in the world. The directions are of unit length."""

    position: Point = 0.0, 0.0, 0.0
    forward: Point = 0.0, 0.0, -1.0
    up: Point = 0.0, 1.0, 0.0


@dataclass
class SoundFrame:
    """What is to be heard in one frame."""

    commands: list[Command] = field(default_factory=list)
    """Those that matter most come first."""
    listener: Ears = field(default_factory=Ears)
    ended: set[int] = field(default_factory=set)
    """Voices that have just run out. A device lags a little, so they are left to finish."""
    dropped: int = 0
    """How many audible sounds are left out, for lack of voices."""

    @property
    def voices(self) -> list[Voice]:
        """The data of each START_RENDER."""
        return [command.data for command in self.commands[::2]]
