"""An agent's way as points, to be looked at. It changes nothing."""

from typing import Annotated

from stepframe.engine.arrays import Array, Doubles2
from stepframe.engine.collision.vectors import get, put
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_corridors import end_of
from stepframe.engine.navigation.crowd_gathering import is_valid_route
from stepframe.engine.navigation.crowd_route import ROUTE
from stepframe.engine.navigation.straightening import next_corners


@kernel
def list_way(mesh: int, routes: Annotated[Array, ROUTE], row: int, points: Doubles2) -> int:
    """Write the corners of a row's corridor, from its place on. Returns how many."""
    route, corners = routes[row], mesh_parts.corners(mesh)
    if not (is_valid_route(mesh, route) and route.length):
        return 0
    put(points[0], get(route.place))
    count = at = 0
    while count + 2 < len(points):
        rest, most = route.corridor[at : route.length], len(points) - count - 2
        found = next_corners(mesh, rest, get(points[count]), end_of(mesh, route), most)
        for number in range(found):
            put(points[count + 1 + number], get(corners[number].point))
        count, last = count + found, corners[found - 1]
        if last.jump < 0:
            break
        count, at = count + 1, at + last.at + 2
        put(points[count], get(mesh_parts.jumps(mesh)[last.jump].end))
    return count + 1
