"""The ways that agents are on, for the overlay."""

import numpy as np

from stepframe.components.nav_agent import NavAgent
from stepframe.engine.arrays import Floats
from stepframe.engine.navigation.crowd_route import CORRIDOR, ROUTE
from stepframe.engine.navigation.crowd_showing import list_way
from stepframe.engine.navigation.statuses import WALKING
from stepframe.engine.world.world import World
from stepframe.systems.navigation.mesh import NavMesh


def paths_of(world: World, most: int | None = None) -> list[Floats]:
    """For each walking agent, oldest first, the (n, 3) corners of its way, as far as it knows."""
    if not (world.storage.has(NavAgent) and world.has_resource(NavMesh)):
        return []
    mesh, fields = world.resource(NavMesh), world.storage.columns(NavAgent)
    rows, routes = world.storage.rows(NavAgent), fields["_route"].view(ROUTE)[:, 0]
    rows = rows[(fields["_status"][rows] == WALKING) & (routes["mesh"][rows] == mesh._key)]
    address, points = mesh._address_in(world), np.empty((2 * CORRIDOR, 3))
    return [
        points[:count].astype(np.float32)
        for row in rows[:most].tolist()
        if (count := list_way(address, routes, row, points))
    ]
