"""`Crowd`: a world's agents and characters, as the crowd's kernels see them."""

import numpy as np

from stepframe.components.bodies import Gravity
from stepframe.components.character import Character
from stepframe.components.nav_agent import NavAgent
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_route import ROUTE
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.storage import Storage
from stepframe.engine.world.world import World
from stepframe.systems.navigation.mesh import NavMesh

_EARTH = Gravity()
_NO_ROWS = np.zeros(0, np.int32)


class Crowd:
    """As `world.cached(Crowd)`. It holds columns and scratch, and nothing that outlasts a step."""

    def __init__(self, world: World) -> None:
        self.arrays = Bundle(
            parts.CROWD,
            state=np.zeros(1, parts.STATE),
            gaps=np.zeros(parts.NEIGHBOURS, np.int64),
            contacts=np.zeros((parts.NEIGHBOURS, 3)),
            planes=np.zeros((parts.PLANES, 3)),
        )
        self._versions = -1, -1
        self._side = 0

    def refresh(self, world: World, mesh: NavMesh) -> Bundle:
        storage = world.storage
        versions = storage.version, storage.restores
        if versions != self._versions:
            self._restructure(storage)
            self._versions = versions
        gravity = world.resource(Gravity) if storage.holds(Gravity) else _EARTH
        if self.arrays["link_entities"] is not mesh.link_entities:
            self.arrays["link_entities"] = mesh.link_entities
        self.arrays["state"][0] = parts.State(
            mesh=mesh._address_in(world),
            key=mesh._key,
            mesh_radius=mesh.radius,
            mesh_height=mesh.height,
            step_height=mesh.step_height,
            reach=mesh._reach,
            dt=world.time.dt,
            tick=world.time.tick,
            gravity=-gravity.acceleration[1],
            side=self._side,
        )
        return self.arrays

    def _restructure(self, storage: Storage) -> None:
        arrays = self.arrays
        arrays["entity"], arrays["table"], arrays["parent"], arrays["row_of"] = storage.tree
        arrays["position"], arrays["rotation"], arrays["scale"] = storage.poses[:3]
        arrays["touched"] = storage.poses.touched
        count = self._bind(storage, "agent", NavAgent) + self._bind(storage, "character", Character)
        arrays["routes"] = storage.columns(NavAgent)["_route"].view(ROUTE)[:, 0]
        self._side = 4
        while self._side * self._side < 2 * count:
            self._side *= 2
        arrays.make_room("cell_ends", self._side * self._side + 1)
        for name in ("movers", "spots", "seen", "ranking", "queue"):
            arrays.make_room(name, count)

    def _bind(self, storage: Storage, prefix: str, kind: type[ColumnComponent]) -> int:
        """Returns how many entities have this component."""
        rows = storage.rows(kind) if storage.holds(kind) else _NO_ROWS
        self.arrays[f"{prefix}_rows"] = rows
        self.arrays[f"{prefix}_tables"] = storage.tables_with(kind)
        for field, column in storage.columns(kind).items() if len(rows) else ():
            if f"{prefix}.{field}" in parts.CROWD.members:
                self.arrays[f"{prefix}.{field}"] = column
        return len(rows)
