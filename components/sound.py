"""What makes sound, and what hears it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from stepframe.components.checked import Checked
from stepframe.engine import checks
from stepframe.engine.assets.sound import Sound
from stepframe.engine.audio.commands import MAX_GAIN, PITCHES
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.storage.interned import SharedComponent


def check_volume(value: Any, what: str) -> float:
    return checks.number(value, what, 0, MAX_GAIN)


def _check_sound(value: Any, what: str) -> Sound:
    if not isinstance(value, Sound):
        raise BadTypeError(
            f"{what} must be a Sound, not {describe(value)}. "
            "Use sf.load_sound(path) or sf.Sound(samples)."
        )
    return value


def _check_range(value: Any, what: str) -> float | None:
    unlimited = value is None or (isinstance(value, float) and value == math.inf)
    return None if unlimited else checks.number(value, what, 0, above=True)


@dataclass(init=False, eq=False)
class SoundSource(Checked):
    """Plays a sound from its entity's render pose, or, with no Transform, from nowhere.

    It is at full `volume` within `radius` metres, falls as 1 / distance beyond, and fades out to
    `range`, if it has one. `pitch` is a speed: 2 is an octave up. A new `sound`, or a new
    SoundSource, starts from the beginning; `paused` holds its place.
    """

    sound: Sound
    loop: bool
    volume: float
    pitch: float
    group: str
    radius: float
    range: float | None
    paused: bool

    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]] = {
        "sound": _check_sound,
        "loop": checks.flag,
        "volume": check_volume,
        "pitch": lambda value, what: checks.number(value, what, *PITCHES),
        "group": lambda value, what: checks.instance(value, str, what),
        "radius": lambda value, what: checks.number(value, what, 0, above=True),
        "range": _check_range,
        "paused": checks.flag,
    }

    def __init__(
        self,
        sound: Sound,
        *,
        loop: bool = False,
        volume: float = 1,
        pitch: float = 1,
        group: str = "effects",
        radius: float = 5,
        range: float | None = None,
        paused: bool = False,
    ) -> None:
        values = sound, loop, volume, pitch, group, radius, range, paused
        for name, value in zip(self._checks, values, strict=True):
            self._assign(name, value)


class Listener(SharedComponent):
    """Sound is heard from this entity's render pose, in place of the first camera's."""

    def __init__(self) -> None:
        self._freeze()
