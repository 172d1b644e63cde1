"""What is measured once for a mesh, so that its searches are short. Every gate must be open."""

import math
from typing import Annotated

from stepframe.engine.arrays import Array, Doubles, Doubles2, Ints, ReadOnly
from stepframe.engine.collision.vectors import get
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.frontier import begin, is_full, new_node
from stepframe.engine.navigation.parts import CORNER, GLANCE, NONE, UNCHARTED
from stepframe.engine.navigation.sighting import met_vertex, queue_corner, set_out, sweep


@kernel
def chart(
    mesh: int,
    polygons: ReadOnly[Ints],
    sides: ReadOnly[Ints],
    headings: ReadOnly[Doubles2],
    most_nodes: int,
    glances: Annotated[Array, GLANCE],
) -> int:
    """Look round the start of each of some sides, of these polygons, as if come at on a heading.

    Lists what each look met, unless that is `most_nodes` or more. Returns how many it listed.
    """
    state, count = parts.state(mesh), 0
    state.goal_polygon, state.shut_gates, state.is_charting = NONE, UNCHARTED, True
    for look in range(len(sides)):
        begin(mesh)
        number = parts.sides(mesh)[sides[look]].vertex
        met_vertex(mesh, number).walked = 0.0
        first = new_node(mesh, CORNER, polygons[look], NONE)
        queue_corner(mesh, first, number, sides[look], get(headings[look]))
        sweep(mesh, most_nodes)
        if state.used >= most_nodes or count + state.used > len(glances):
            continue
        for i in range(state.used):
            node, glance = parts.nodes(mesh)[i], glances[count + i]
            glance.walked, glance.polygon, glance.look = node.walked, node.entry, look
            glance.before = count + node.parent if i else NONE
            glance.side = node.side if i and node.kind == CORNER else NONE
        count += state.used
    state.is_charting = False
    return count


@kernel
def survey(mesh: int, polygons: ReadOnly[Ints], sides: ReadOnly[Ints], distances: Doubles) -> bool:
    """Measure the way to every vertex from the nearest start of some sides, of these polygons.

    Returns False if the nodes ran out, or a vertex was not reached.
    """
    state = parts.state(mesh)
    begin(mesh)
    state.goal_polygon, state.shut_gates = NONE, UNCHARTED
    for i in range(len(sides)):
        set_out(mesh, polygons[i] + 0, get(parts.sides(mesh)[sides[i]].point), NONE, 0.0)
    sweep(mesh, len(parts.nodes(mesh)))
    is_whole = not is_full(mesh)
    for i in range(len(distances)):
        distances[i] = met_vertex(mesh, i).walked
        is_whole &= distances[i] < math.inf
    return bool(is_whole)
