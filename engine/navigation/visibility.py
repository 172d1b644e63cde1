"""The search for a shortest path, which follows lines of sight and not the edges of polygons.

A shortest path turns only at jutting corners. So from the start, and then from each corner that
comes into sight, a cone of view is carried from polygon to polygon, narrowed by each edge that it
crosses. This is the idea of Polyanya (Cui, Harabor and Grastien, 2017). The shape of the polygons
then makes no difference to the path. Three things keep the search small:

- A view is dropped if all of it is nearer by way of an end of its edge.
- The distances from a few landmarks say how far the goal is at the least, walls included. This is
  the ALT heuristic (Goldberg and Harrelson, 2005).
- What a corner in a cramped place sees is kept in a visibility graph. It has to look only if the
  goal or a jump may be in its view, or if it touches a shut door.

Lengths are as seen from above.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    along,
    dot,
    get,
    least,
    level,
    most,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.kernels.machine import prefetch
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.fans import is_in_a_nook, swing, swing_to_the_end
from stepframe.engine.navigation.frontier import is_full, new_node, pop, push
from stepframe.engine.navigation.parts import CORNER, GOAL, LANDMARKS, NONE, VIEW, Record
from stepframe.engine.navigation.surface import flat_square, is_open, turn

HEURISTIC_WEIGHT = 1.02
"""What the way still to go is multiplied by. A path is at most this many times the shortest, and
the search need not try each of many ways that are all but equal."""
_EPSILON = 1e-8
"""In metres: what rounding may put a point out of sight by, or make one of two equal ways gain."""
OVERLAP = 1e-5
"""The radians by which the view round a corner is widened, to take in what is straight on."""


@helper
def distance(a: Vector, b: Vector) -> Any:
    return math.sqrt(flat_square(sub(a, b)))


@helper
def get_flat(array: Any) -> Vector:
    return np.float64(array[0]), 0.0, np.float64(array[1])


@helper
def put_flat(array: Any, v: Vector) -> None:
    array[0], array[1] = v[0], v[2]


@subroutine
def inside(mesh: int, polygon: int, point: Vector) -> Vector:
    """A point of a polygon, moved a little inwards, so that it is in line with no side."""
    return along(point, sub(get(parts.polygons(mesh)[polygon].centre), point), 1e-5)


@helper
def _new_view(mesh: int, entry: Any, parent: Any, source: Record) -> Any:
    """A node with the root of another."""
    index = new_node(mesh, VIEW, entry, parent)
    node = parts.nodes(mesh)[index]
    put_flat(node.root, get_flat(source.root))
    node.walked, node.bound, node.vertex = source.walked, source.bound, source.vertex
    return index


@subroutine
def queue_start(mesh: int, polygon: int, point: Vector, parent: int, walked: float) -> None:
    """Queue the view all round from a point in a polygon."""
    index = new_node(mesh, VIEW, polygon, parent)
    node = parts.nodes(mesh)[index]
    put_flat(node.root, inside(mesh, polygon, point))
    put_flat(node.right, ZERO)
    put_flat(node.left, ZERO)
    node.walked, node.bound, node.vertex = walked, walked, NONE
    push(mesh, index, walked)


@subroutine
def _reset_vertex(mesh: int, number: int) -> None:
    state, vertex = parts.state(mesh), parts.vertices(mesh)[number]
    vertex.stamp, vertex.walked, vertex.may_see_goal = state.stamp, math.inf, False
    vertex.heuristic = 0.0
    if state.goal_polygon != NONE:
        marks, gap = parts.landmarks(mesh)[number], np.int16(0)
        for k in range(LANDMARKS):
            nearer, farther = state.nearest[k] - marks[k], marks[k] - state.farthest[k]
            gap = most(gap, most(np.int16(nearer), np.int16(farther)))
        straight = distance(get_flat(vertex.place), get_flat(state.goal))
        vertex.heuristic = most(straight, gap * state.landmark_unit)


@helper
def visit_vertex(mesh: int, number: Any) -> Record:
    """A vertex, with its record begun if this search has not met it yet."""
    vertex = parts.vertices(mesh)[number]
    if vertex.stamp != parts.state(mesh).stamp:
        _reset_vertex(mesh, number + 0)
    return vertex


@helper
def _vertex_of(mesh: int, side: Any) -> Record:
    return visit_vertex(mesh, parts.sides(mesh)[side].vertex)


@helper
def _hand(vertex: Record, heading: Vector) -> Any:
    """0 if a path that comes to a corner on a heading turns left there, and 1 if right."""
    return 0 if turn(heading, get_flat(vertex.inward)) > 0 else 1


@helper
def queue_corner(mesh: int, index: Any, number: Any, side: Any, heading: Vector) -> None:
    """Fill in the node of a vertex that has been met, and whose `walked` is set."""
    corner, vertex = parts.nodes(mesh)[index], parts.vertices(mesh)[number]
    put_flat(corner.root, get_flat(vertex.place))
    put_flat(corner.right, heading)
    corner.walked, corner.vertex, corner.side = vertex.walked, number, side
    corner.bound = vertex.walked + HEURISTIC_WEIGHT * vertex.heuristic
    push(mesh, index, corner.bound)
    prefetch(parts.sights(mesh), vertex.sights[_hand(vertex, heading)])


@helper
def _is_in_view(node: Record, point: Vector) -> Any:
    offset = sub(point, get_flat(node.root))
    is_within_right = turn(get_flat(node.right), offset) >= -_EPSILON
    return is_within_right & (turn(offset, get_flat(node.left)) >= -_EPSILON)


@helper
def _is_better(mesh: int, vertex: Record, side: Any, walked: Any) -> Any:
    """Whether this is the best way yet to a vertex, which is met as the start of a side."""
    is_shorter = walked < vertex.walked - _EPSILON
    return is_shorter and not (vertex.may_be_cut and is_in_a_nook(mesh, side + 0))


@helper
def _sight_vertex(mesh: int, index: int, side: Any) -> None:
    view, point = parts.nodes(mesh)[index], get(parts.sides(mesh)[side].point)
    vertex = _vertex_of(mesh, side)
    length = distance(point, get_flat(view.root))
    if not _is_better(mesh, vertex, side, view.walked + length):
        return
    vertex.walked = view.walked + length
    if parts.shut(mesh)[vertex.turns_if] or parts.state(mesh).is_graphing:
        made = new_node(mesh, CORNER, view.entry, view.parent)
        heading = times(sub(point, get_flat(view.root)), 1 / length)
        queue_corner(mesh, made, parts.sides(mesh)[side].vertex, side, heading)


@helper
def _least_through(root: Vector, right: Vector, left: Vector, goal: Vector) -> tuple[Any, Any]:
    """The length of the shortest line from the root to the goal that touches a segment, and
    whether that is bent."""
    way = level(sub(left, right))
    past = turn(sub(goal, right), way)
    if past < 0:  # The line comes back from the segment as light does from a mirror.
        goal = along(goal, (-way[2], 0.0, way[0]), -2 * past / flat_square(way))
    is_left = turn(sub(left, root), sub(goal, root)) > 0
    is_right = turn(sub(right, root), sub(goal, root)) < 0
    via = left if is_left else right if is_right else root
    return distance(root, via) + distance(via, goal), is_left | is_right | (past < 0)


@helper
def _look_across(mesh: int, index: int, side: Any, low: Any, high: Any) -> None:
    """Queue the view through the part of a side between two shares of its length."""
    state, view, edge = parts.state(mesh), parts.nodes(mesh)[index], parts.sides(mesh)[side]
    root, start = get_flat(view.root), get(edge.point)
    way = sub(get(parts.sides(mesh)[edge.next].point), start)
    right, left = along(start, way, low), along(start, way, high)
    to_right, to_left = distance(root, right), distance(root, left)
    # If an end of the side is reached in less than this, it is the better way to all of the part.
    by_start = view.walked + to_left - high * edge.length
    by_end = view.walked + to_right - (1 - low) * edge.length
    first, last = _vertex_of(mesh, side), _vertex_of(mesh, edge.next)
    if first.walked < by_start - 100 * _EPSILON and not first.may_be_cut:
        return
    if last.walked < by_end - 100 * _EPSILON and not last.may_be_cut:
        return
    if state.goal_polygon == NONE:
        key = view.walked + least(to_right, to_left)
    else:
        length, is_bent = _least_through(root, right, left, get_flat(state.goal))
        key = most(view.walked + length, most(by_start + first.heuristic, by_end + last.heuristic))
        if is_bent:  # So a goal that is in sight always wins.
            key += (HEURISTIC_WEIGHT - 1) * most(key - view.walked - most(to_right, to_left), 0.0)
    made = _new_view(mesh, edge.beyond, index, view)
    put_flat(parts.nodes(mesh)[made].right, times(sub(right, root), 1 / to_right))
    put_flat(parts.nodes(mesh)[made].left, times(sub(left, root), 1 / to_left))
    push(mesh, made, most(key, view.bound))


@subroutine
def _sight_jumps(mesh: int, index: int) -> None:
    view, stamp = parts.nodes(mesh)[index], parts.state(mesh).stamp
    polygon = parts.polygons(mesh)[view.entry]
    for number in range(polygon.first_jump, polygon.end_jump):
        jump = parts.jumps(mesh)[number]
        start = inside(mesh, view.entry + 0, get(jump.start))
        walked = view.walked + distance(get_flat(view.root), start)
        is_better = jump.stamp != stamp or walked < jump.walked - _EPSILON
        can_pass = is_open(mesh, -1 - number) and is_open(mesh, jump.target)
        if is_better and can_pass and _is_in_view(view, start):
            jump.stamp, jump.walked = stamp, walked
            leap = sub(get(jump.end), get(jump.start))
            over = new_node(mesh, VIEW, -1 - number, index)
            walked += math.sqrt(dot(leap, leap))
            queue_start(mesh, jump.target + 0, get(jump.end), over, walked)


@subroutine
def _look(mesh: int, index: int) -> None:
    """Queue what a view takes in of its polygon: corners, sides, jumps and the goal."""
    state, sides, view = parts.state(mesh), parts.sides(mesh), parts.nodes(mesh)[index]
    polygon, goal = parts.polygons(mesh)[view.entry], get_flat(state.goal)
    root, right, left = get_flat(view.root), get_flat(view.right), get_flat(view.left)
    if view.entry == state.goal_polygon and _is_in_view(view, goal):
        last = new_node(mesh, GOAL, view.entry, view.parent)
        push(mesh, last, view.walked + distance(root, goal))
    if polygon.first_jump < polygon.end_jump and not state.is_graphing:
        _sight_jumps(mesh, index)
    side = polygon.end - 1
    a = sub(get(sides[side].point), root)
    a_right, a_left = turn(right, a), turn(a, left)  # How far inside each limit of the view.
    for following in range(polygon.first, polygon.end):
        b = sub(get(sides[following].point), root)
        b_right, b_left = turn(right, b), turn(b, left)
        if least(b_right, b_left) >= -_EPSILON:
            _sight_vertex(mesh, index, following)
        is_met = (most(a_right, b_right) >= 0) & (most(a_left, b_left) >= 0)
        if is_met & (not parts.shut(mesh)[sides[side].gate]) & (turn(a, b) > _EPSILON * _EPSILON):
            low = a_right / (a_right - b_right) if a_right < 0 else 0.0
            high = a_left / (a_left - b_left) if b_left < 0 else 1.0
            # A view with one limit may be entered at its left, and left at its right.
            if a_left < 0:
                low = most(low, a_left / (a_left - b_left))
            if b_right < 0:
                high = least(high, a_right / (a_right - b_right))
            if (high - low) * sides[side].length > _EPSILON:
                _look_across(mesh, index, side, low, high)
        side, a, a_right, a_left = following, b, b_right, b_left


@subroutine
def _look_round(mesh: int, index: int) -> None:
    """Look into what a corner hid from the way that it was come at."""
    nodes = parts.nodes(mesh)
    corner = nodes[index]
    if swing_to_the_end(mesh, corner.side + 0, True) == NONE:
        return  # There is floor all round: it is the corner of an open door.
    heading = get_flat(corner.right)
    for hand in range(2):
        # Swinging leftwards from behind, what was hidden begins straight on and lies to the left.
        is_leftwards = hand == 0
        leftwards = heading[2], 0.0, -heading[0]
        limit = along(heading, leftwards, -OVERLAP if is_leftwards else OVERLAP)
        latest = index
        polygon, side = swing(mesh, corner.side, is_leftwards)
        while polygon != NONE and not is_full(mesh):
            latest = _new_view(mesh, polygon, latest, corner)
            put_flat(nodes[latest].right, limit if is_leftwards else ZERO)
            put_flat(nodes[latest].left, ZERO if is_leftwards else limit)
            sides = parts.sides(mesh)
            far = sides[side].previous if is_leftwards else sides[side].next
            if _is_in_view(nodes[latest], get(sides[far].point)):
                _look(mesh, latest)
            polygon, side = swing(mesh, side, is_leftwards)


@helper
def _is_clear(mesh: int, sight: Any) -> Any:
    """Whether all the doors that a sight passes are open."""
    doorways = parts.doorways(mesh)
    at = parts.last_doorways(mesh)[sight] if len(doorways) else NONE
    while at != NONE and not parts.shut(mesh)[doorways[at].gate]:
        at = doorways[at].before
    return at == NONE


@helper
def _follow_sights(mesh: int, index: Any) -> None:
    """Do what `_look_round` would, from the visibility graph."""
    corner = parts.nodes(mesh)[index]
    vertex, heading = parts.vertices(mesh)[corner.vertex], get_flat(corner.right)
    hand = _hand(vertex, heading)
    # The search spends most of its time waiting for memory.
    for number in range(vertex.sights[hand], vertex.sights[hand + 1]):
        prefetch(parts.vertices(mesh), parts.sights(mesh)[number].vertex)
        prefetch(parts.landmarks(mesh), parts.sights(mesh)[number].vertex * LANDMARKS)
    for number in range(vertex.sights[hand], vertex.sights[hand + 1]):
        sight = parts.sights(mesh)[number]
        if turn(heading, get_flat(sight.way)) * (1 - 2 * hand) < -OVERLAP:
            continue
        if not _is_clear(mesh, number):
            continue
        target = visit_vertex(mesh, sight.vertex)
        if _is_better(mesh, target, sight.side, corner.walked + sight.length):
            target.walked = corner.walked + sight.length
            if sight.trail != NONE and parts.shut(mesh)[target.turns_if]:
                made = new_node(mesh, CORNER, sight.polygon, index)
                parts.nodes(mesh)[made].trail = sight.trail
                queue_corner(mesh, made, sight.vertex, sight.side, get_flat(sight.way))


@subroutine
def expand(mesh: int, enough: int) -> int:
    """Work through the queue, until `enough` nodes are used. Returns the goal's node, or NONE."""
    state = parts.state(mesh)
    while state.queued and state.used < enough:
        index = pop(mesh)
        node = parts.nodes(mesh)[index]
        if node.kind == GOAL:
            return index
        if node.vertex != NONE and parts.vertices(mesh)[node.vertex].walked < node.walked:
            continue  # A shorter way to its root has been found since.
        if node.kind == VIEW:
            _look(mesh, index)
            continue
        if state.is_graphing and index:
            continue
        vertex = parts.vertices(mesh)[node.vertex]
        if vertex.may_see_goal or parts.shut(mesh)[vertex.looks_if]:
            _look_round(mesh, index)
        else:
            _follow_sights(mesh, index)
    return NONE
