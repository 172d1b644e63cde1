"""A mesh's tables, and the calls of the kernels that search them."""

import math

import numpy as np

from stepframe.engine.arrays import Doubles, Floats
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.navigation.parts import FIRST_DOOR, NONE
from stepframe.engine.navigation.straightening import Point, find_path
from stepframe.engine.navigation.surface import find_ground
from stepframe.engine.world.world import World
from stepframe.systems.navigation.gates import Gates
from stepframe.systems.navigation.layout import Layout
from stepframe.systems.navigation.tables import build_tables

_USUAL_CORNERS = 128


class Searcher:
    """It is no state: all that it keeps follows from the layout, or is scratch."""

    def __init__(self, layout: Layout, height: float, reach: float) -> None:
        self.bundle = build_tables(layout, height, reach)
        self._gates = Gates(layout.door_entities, layout.link_entities)
        self._shut = self.bundle["shut"][FIRST_DOOR:]

    def address_in(self, world: World | None) -> int:
        """That of the bundle, whose gates are the world's until the next call."""
        if len(self._shut):
            if world is None:
                raise BadValueError(
                    "This NavMesh has doors or links, and only a world knows which are open. "
                    "Write mesh.path(start, goal, world)."
                )
            self._gates.read(world, self._shut)
        return self.bundle.address

    def path(self, start: Point, goal: Point, reach: float, world: World | None) -> Floats | None:
        address, points = self.address_in(world), np.empty((_USUAL_CORNERS, 3))
        while (count := find_path(address, start, goal, reach, points)) > len(points):
            points = np.empty((count, 3))
        return points[:count].astype(np.float32) if count else None

    def nearest(self, points: Doubles, world: World | None) -> Floats:
        """For (n, 3) points. Without a world, every door is open."""
        if world is None:
            self._shut[:] = False
        else:
            self._gates.read(world, self._shut)
        polygons, ground = np.empty(len(points), np.int32), np.empty_like(points)
        find_ground(self.bundle.address, points, math.inf, False, polygons, ground)
        if NONE in polygons:
            raise StateError("This NavMesh has no open ground, so no point of it is the nearest.")
        return ground.astype(np.float32)
