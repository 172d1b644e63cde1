"""What is measured once for a mesh, so that its searches are short. Every gate must be open."""

import math
from typing import Annotated

from stepframe.engine.arrays import Array, Doubles, Doubles2, Ints, ReadOnly
from stepframe.engine.collision.vectors import get
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.frontier import begin, is_full, new_node
from stepframe.engine.navigation.parts import CORNER, FINDING, FREE, NONE
from stepframe.engine.navigation.visibility import expand, queue_corner, queue_start, visit_vertex


@kernel
def look_round_corners(
    mesh: int,
    polygons: ReadOnly[Ints],
    sides: ReadOnly[Ints],
    headings: ReadOnly[Doubles2],
    most_nodes: int,
    findings: Annotated[Array, FINDING],
) -> int:
    """Look round the start of each of some sides, of these polygons, as if come at on a heading.

    Lists what each look met, unless that is `most_nodes` or more. Returns how many it listed.
    """
    state, count = parts.state(mesh), 0
    state.goal_polygon, state.is_graphing = NONE, True
    for look in range(len(sides)):
        begin(mesh)
        number = parts.sides(mesh)[sides[look]].vertex
        visit_vertex(mesh, number).walked = 0.0
        first = new_node(mesh, CORNER, polygons[look], NONE)
        queue_corner(mesh, first, number, sides[look], get(headings[look]))
        expand(mesh, most_nodes)
        if state.used >= most_nodes or count + state.used > len(findings):
            continue
        for i in range(state.used):
            node, finding = parts.nodes(mesh)[i], findings[count + i]
            finding.walked, finding.polygon, finding.look = node.walked, node.entry, look
            finding.before = count + node.parent if i else NONE
            finding.side = node.side if i and node.kind == CORNER else NONE
            finding.doorway = findings[finding.before].doorway if i else NONE
            gate = parts.polygons(mesh)[node.entry].gate
            gate_before = parts.polygons(mesh)[findings[finding.before].polygon].gate if i else FREE
            if gate != FREE and gate != gate_before:
                finding.doorway = count + i
        count += state.used
    state.is_graphing = False
    return count


@kernel
def measure_distances(
    mesh: int, polygons: ReadOnly[Ints], sides: ReadOnly[Ints], distances: Doubles
) -> bool:
    """Measure the way to every vertex from the nearest start of some sides, of these polygons.

    Returns False if the nodes ran out, or a vertex was not reached.
    """
    state = parts.state(mesh)
    begin(mesh)
    state.goal_polygon = NONE
    for i in range(len(sides)):
        queue_start(mesh, polygons[i] + 0, get(parts.sides(mesh)[sides[i]].point), NONE, 0.0)
    expand(mesh, len(parts.nodes(mesh)))
    is_whole = not is_full(mesh)
    for i in range(len(distances)):
        distances[i] = visit_vertex(mesh, i).walked
        is_whole &= distances[i] < math.inf
    return bool(is_whole)
