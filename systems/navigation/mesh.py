"""`NavMesh`: where an agent can stand, and the ways between such places.

Every game imports this, so the kernels are imported only once a mesh is made.
"""

import math
import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Floats
from stepframe.engine.errors import warn
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.value import Immutable, note_made
from stepframe.engine.world.world import World
from stepframe.systems.navigation.layout import Layout

if TYPE_CHECKING:
    from stepframe.systems.navigation.searcher import Searcher

_ARRAYS = tuple(name for name in Layout._fields if name != "neighbours")
_PLAIN = {float, int}


@final
class NavMesh(Immutable):
    """The ground that an agent's feet may be on, as convex polygons. Immutable, and can be shared.

    `NavMesh.bake` makes one from a world. To make one by hand, give (n, 3) `vertices` and a row
    of 3 to 6 indices for each polygon, counter-clockwise from above and filled up with -1.
    Polygons that share two vertices are joined. The other arrays are a bake's doors and links.
    """

    vertices: Floats
    polygons: Array
    radius: float
    height: float
    step_height: float
    doors: Array
    door_entities: Array
    link_ends: Floats
    link_both_ways: Array
    link_entities: Array
    _layout: Layout
    _reach: float
    """How far off the mesh a point may be. One against a wall or in a corner is well within it."""

    def __init__(
        self,
        vertices: ArrayLike,
        polygons: ArrayLike,
        *,
        radius: float = 0.3,
        height: float = 1.8,
        step_height: float = 0.3,
        doors: ArrayLike | None = None,
        door_entities: ArrayLike = (),
        link_ends: ArrayLike = (),
        link_both_ways: ArrayLike = (),
        link_entities: ArrayLike = (),
    ) -> None:
        from stepframe.systems.navigation.checking import checked_layout

        arrays = vertices, polygons, doors, door_entities, link_ends, link_both_ways, link_entities
        layout = checked_layout(dict(zip(_ARRAYS, arrays, strict=True)))
        radius = checks.number(radius, "NavMesh.radius", 0)
        self.__dict__.update(
            {name: getattr(layout, name) for name in _ARRAYS},
            radius=radius,
            height=checks.number(height, "NavMesh.height", 0, above=True),
            step_height=checks.number(step_height, "NavMesh.step_height", 0),
            _layout=layout,
            _reach=1.5 * radius + 0.25,
        )
        note_made(self)

    @classmethod
    def bake(
        cls,
        world: World,
        *,
        radius: float = 0.3,
        height: float = 1.8,
        step_height: float = 0.3,
        max_slope: float = math.pi / 4,
        cell_size: float | None = None,
        layer_mask: SupportsIndex = checks.ALL_LAYERS,
        bounds: ArrayLike | None = None,
    ) -> "NavMesh":
        """The ground that an agent of this size can walk on, among the fixed colliders.

        `cell_size` is the finest detail that is seen, in metres. `bounds` is the lowest and the
        highest corner of a box to keep within. Agents use the mesh that is a resource.
        """
        from stepframe.systems.navigation.baking import bake_layout

        body = {"radius": radius, "height": height, "step_height": step_height}
        layout = bake_layout(
            world,
            **body,
            max_slope=max_slope,
            cell_size=cell_size,
            layer_mask=layer_mask,
            bounds=bounds,
        )
        mesh = cls(**{name: getattr(layout, name) for name in _ARRAYS}, **body)
        # This also makes the bundle, so that the first search does not have to.
        for entity in np.delete(mesh.link_entities, mesh._bundle["jumps"]["link"]):
            warn(
                f"The NavLink of {world.describe(entity)} is left out, since one of its ends is "
                f"not within {mesh._reach:.2f} m of ground that can be walked on. Move that end."
            )
        return mesh

    def path(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        world: World | None = None,
        *,
        within: float | None = None,
    ) -> Floats | None:
        """The corners of the shortest way as (n, 3), ends included, or None if there is no way.

        Each end moves to the ground below it, or else to ground at most `within` metres aside. The
        default allows for a point against a wall. A mesh with doors or links needs the `world`, to
        see which are open.
        """
        ends = _point(start, "A path's start"), _point(goal, "A path's goal")
        reach = self._reach if within is None else checks.number(within, "within", 0) + 1e-4
        return self._searcher.path(*ends, reach, _world(world))

    def nearest(self, point: ArrayLike, world: World | None = None) -> Floats:
        """The nearest point of the mesh, however far: (3,) for one point, and (n, 3) for many.

        With a `world`, the ground under its shut doors does not count.
        """
        given = checks.numbers(point, "The point")
        shape = (3,) if given.ndim < 2 else (None, 3)
        points = checks.finite_floats(given, "The point", *shape).reshape(-1, 3).astype(np.float64)
        return self._searcher.nearest(points, _world(world)).reshape(given.shape)

    def __repr__(self) -> str:
        counts = len(self.polygons), len(self.door_entities), len(self.link_entities)
        return "<NavMesh of {} polygons, {} doors and {} links>".format(*counts)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_ARRAYS, "radius", "height", "step_height")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        NavMesh.__init__(self, **state)

    @cached_property
    def _searcher(self) -> "Searcher":
        """Made when it is first needed, since a load makes copies that are never searched."""
        from stepframe.systems.navigation.searcher import Searcher

        # If two threads make one, both must go on with the same: callers keep only its address.
        made = Searcher(self._layout, self.height, self._reach)
        kept: Searcher = self.__dict__.setdefault("_searcher", made)
        return kept

    @property
    def _bundle(self) -> Bundle:
        return self._searcher.bundle

    def _address_in(self, world: World) -> int:
        """That of the kernels' bundle, with the gates that the world has now."""
        return self._searcher.bundle_in(world).address

    @cached_property
    def _key(self) -> int:
        """Tells it from other meshes, on any machine and after a load. It is never 0."""
        key = 0
        for array in (*self._layout, np.array([self.radius, self.height])):
            key = zlib.crc32(array.tobytes(), key)
        return (len(self.polygons) + 1) << 32 | key


def _world(world: World | None) -> World | None:
    return None if world is None else checks.instance(world, World, "The world")


def _point(value: Any, what: str) -> tuple[float, float, float]:
    """Three finite floats. The general check would take a tenth of a path's time."""
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    if type(plain) in (tuple, list) and len(plain) == 3:
        x, y, z = plain
        if {type(x), type(y), type(z)} <= _PLAIN and abs(x) < 1e9 > abs(y) and abs(z) < 1e9:
            return x, y, z
    x, y, z = checks.finite_floats(value, what, 3).tolist()
    return x, y, z


TYPES = (NavMesh,)
