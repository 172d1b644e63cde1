"""Where the sensors on some entities are, by the live Transforms."""

from typing import Any

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.components.character import Character
from stepframe.engine import checks
from stepframe.engine.arrays import Bools, Floats, Longs
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels import sensors
from stepframe.engine.world.world import World


def is_one_entity(entities: Any) -> bool:
    """If so, a sensor's results have no axis of entities."""
    return type(entities) is int or isinstance(entities, str) or not checks.is_iterable(entities)


def place(world: World, entities: Any, offset: Floats) -> tuple[Floats, Longs]:
    """Each sensor's frame, as `kernels/sensors.py` lays it out, and the body that carries it."""
    return checks.instance(world, World, "world").cached(_Mounts).place(world, entities, offset)


class _Mounts:
    def __init__(self, world: World) -> None:
        self._columns = (*world.storage.tree, *world.storage.poses)
        self._is_body: Bools = np.zeros(0, np.bool_)
        self._version = -1

    def place(self, world: World, entities: Any, offset: Floats) -> tuple[Floats, Longs]:
        storage = world.storage
        if self._version != storage.version:
            self._version = storage.version
            self._is_body = storage.tables_with(Character) | storage.tables_with(RigidBody)
        if is_one_entity(entities):
            rows = np.array([storage.row(entities)], np.int32)
        else:
            rows = world._picker.rows(entities, "the sensor")
        frames = np.empty((len(rows), sensors.FRAME_WIDTH), np.float32)
        bodies = np.empty(len(rows), np.int64)
        bad = sensors.place_sensors(self._columns, self._is_body, rows, offset, frames, bodies)
        if bad != sensors.ALL_PLACED:
            raise BadValueError(
                f"The sensor on {world.describe(storage.entities[rows[bad]])} has no direction: "
                "its pose is not finite, or is scaled to nothing. Mend its Transform."
            )
        return frames, bodies
