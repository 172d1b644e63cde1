"""A mesh's tables, and the calls of the kernels that search them."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Doubles, Floats
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation.parts import NONE
from stepframe.engine.navigation.straightening import Point, find_path
from stepframe.engine.navigation.surface import find_ground
from stepframe.engine.world.world import World
from stepframe.systems.navigation.gates import Gates, door_gates
from stepframe.systems.navigation.layout import Layout
from stepframe.systems.navigation.tables import build_tables

_USUAL_CORNERS = 128


class Searcher:
    """It is no state: all that it keeps follows from the layout, or is scratch.

    Kernels hold the GIL, and keep nothing in scratch between calls, so threads can share it.
    """

    def __init__(self, layout: Layout, height: float, reach: float) -> None:
        self._layout, self._door_gates = layout, door_gates(layout)
        self.bundle = build_tables(layout, self._door_gates, height, reach)
        """With every gate open."""
        self._has_gates = bool(len(layout.door_entities) or len(layout.link_entities))

    def bundle_in(self, world: World | None) -> Bundle:
        """With the gates that a world has now. Without a world, they are all open."""
        if world is None or not self._has_gates:
            return self.bundle
        known = world.cached(_gates_by_mesh)
        gates = known.get(self)
        if gates is None:
            gates = known[self] = Gates(self.bundle, self._layout, self._door_gates)
        return gates.read(world)

    def path(self, start: Point, goal: Point, reach: float, world: World | None) -> Floats | None:
        if world is None and self._has_gates:
            raise BadValueError(
                "This NavMesh has doors or links, and only a world knows which are open. "
                "Write mesh.path(start, goal, world)."
            )
        address, points = self.bundle_in(world).address, np.empty((_USUAL_CORNERS, 3))
        while (count := find_path(address, start, goal, reach, points)) > len(points):
            points = np.empty((count, 3))
        return points[:count].astype(np.float32) if count else None

    def nearest(self, points: Doubles, world: World | None) -> Floats:
        """For (n, 3) points."""
        polygons, ground = np.empty(len(points), np.int32), np.empty_like(points)
        find_ground(self.bundle_in(world).address, points, math.inf, False, polygons, ground)
        if NONE in polygons:
            raise StateError("This NavMesh has no open ground, so no point of it is the nearest.")
        return ground.astype(np.float32)


def _gates_by_mesh(world: World) -> WeakKeyDictionary[Searcher, Gates]:
    return WeakKeyDictionary()
