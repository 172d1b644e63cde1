"""What a game calls to make sound: one-shots and volumes. Neither is simulation state."""

from collections import deque
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.sound import SoundSource, check_volume
from stepframe.engine import checks
from stepframe.engine.assets.sound import Sound
from stepframe.engine.audio.commands import Point
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import BadTypeError, BadValueError
from stepframe.engine.world.takes import takes_of
from stepframe.engine.world.world import World

MASTER = "master"
MAX_ONE_SHOTS = 1024
"""How many may wait for a frame, and how many may run. Beyond it the oldest are forgotten."""


class OneShot(NamedTuple):
    source: SoundSource
    entity: int
    """The entity whose position it follows, or 0."""
    position: Point | None
    tick: int
    """The step that fired it. 0 if it was fired outside a step, so that no rewind undoes it."""
    take: int
    """Its number tells two runs of one step apart."""


class SoundDesk:
    """A world's volumes, and the one-shots that no planner has taken yet."""

    def __init__(self, world: World) -> None:
        self.fired: deque[OneShot] = deque(maxlen=MAX_ONE_SHOTS)
        self.volumes: dict[str, float] = {}


def play_sound(
    world: World,
    sound: Sound,
    *,
    at: SupportsIndex | ArrayLike | None = None,
    volume: float = 1,
    pitch: float = 1,
    group: str = "effects",
    radius: float = 5,
    range: float | None = None,
) -> None:
    """Play a sound once, to its end. The options are `SoundSource`'s.

    `at` is a point, or an entity, which it follows and outlives. With neither, it has no place.
    """
    checks.instance(world, World, "play_sound's first argument")
    try:
        source = SoundSource(
            sound, volume=volume, pitch=pitch, group=group, radius=radius, range=range
        )
    except (BadTypeError, BadValueError) as error:
        raise type(error)(str(error).replace("SoundSource.", "play_sound's ")) from None
    entity = 0
    position = None
    if isinstance(at, (int, np.integer)):
        entity = entity_id(at)
        position = tuple(world.world_matrix(entity)[:3, 3].tolist())
    elif at is not None:
        position = tuple(checks.finite_floats(at, "play_sound's at, if not an entity,", 3).tolist())
    tick = world.time.tick if world.in_step else 0
    take = takes_of(world).number
    world.cached(SoundDesk).fired.append(OneShot(source, entity, position, tick, take))


def set_volume(world: World, group: str, volume: float) -> None:
    """Scale the sounds of one group, or with "master" all sounds. Snapshots leave it out."""
    _volumes(world, group)[group] = check_volume(volume, f"The volume of {group!r}")


def get_volume(world: World, group: str) -> float:
    """A group's volume: 1 until it is set."""
    return _volumes(world, group).get(group, 1.0)


def _volumes(world: World, group: str) -> dict[str, float]:
    checks.instance(group, str, "A volume group's name")
    return checks.instance(world, World, "The first argument").cached(SoundDesk).volumes
