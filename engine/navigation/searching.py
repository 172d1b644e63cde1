"""The corridor of polygons from one place to another, and whether there is one."""

from stepframe.engine.collision.vectors import Vector, add, get, least, most, times
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.frontier import begin, new_node, pop, push
from stepframe.engine.navigation.parts import LANDMARKS, MOST_UNITS, NONE, VIEW
from stepframe.engine.navigation.surface import ends_of, is_open
from stepframe.engine.navigation.visibility import (
    distance,
    expand,
    get_flat,
    inside,
    put_flat,
    queue_start,
    visit_vertex,
)


@subroutine
def can_reach(mesh: int, start_polygon: int, goal_polygon: int) -> bool:
    """This goes by whole regions, so it costs by the doors and links and not by the polygons."""
    state, regions, pending = parts.state(mesh), parts.regions(mesh), parts.pending(mesh)
    state.stamp += 1
    pending[0], count, done = parts.polygons(mesh)[start_polygon].region, 1, 0
    regions[pending[0]].stamp = state.stamp
    goal = regions[parts.polygons(mesh)[goal_polygon].region]
    while done < count and goal.stamp != state.stamp:
        region = regions[pending[done]]
        done += 1
        for number in range(region.first, region.end):
            way = parts.exits(mesh)[number]
            is_shut = parts.shut(mesh)[way.gate] | parts.shut(mesh)[regions[way.region].gate]
            if regions[way.region].stamp != state.stamp and not is_shut:
                regions[way.region].stamp = state.stamp
                pending[count] = way.region
                count += 1
    return bool(goal.stamp == state.stamp)


@helper
def _set_goal(mesh: int, number: int, goal: Vector) -> None:
    """Note the goal in a polygon, how far it is from each landmark, and who may see it."""
    state, polygon = parts.state(mesh), parts.polygons(mesh)[number]
    state.goal_polygon = number
    put_flat(state.goal, inside(mesh, number, goal))
    for k in range(LANDMARKS):
        state.nearest[k], state.farthest[k] = 0, MOST_UNITS
    for side in range(polygon.first, polygon.end):
        marks = parts.landmarks(mesh)[parts.sides(mesh)[side].vertex]
        metres = distance(get(parts.sides(mesh)[side].point), goal)
        gap = int(least(metres / state.landmark_unit, MOST_UNITS)) + 2  # For the marks' rounding.
        for k in range(LANDMARKS):
            state.nearest[k] = most(state.nearest[k], marks[k] - gap)
            state.farthest[k] = least(state.farthest[k], marks[k] + gap)
    for viewer in range(polygon.first_viewer, polygon.end_viewer):
        visit_vertex(mesh, parts.viewers(mesh)[viewer]).may_see_goal = True


@subroutine
def _step_to(mesh: int, polygon: int, point: Vector, parent: int, walked: float) -> None:
    index = new_node(mesh, VIEW, polygon, parent)
    put_flat(parts.nodes(mesh)[index].root, point)
    parts.nodes(mesh)[index].walked = walked
    push(mesh, index, walked + distance(point, get_flat(parts.state(mesh).goal)))


@subroutine
def _search_roughly(mesh: int, start_polygon: int, start: Vector) -> int:
    """A* between the middles of sides. Its way may be longer, but it never runs out of nodes."""
    state = parts.state(mesh)
    begin(mesh)
    _step_to(mesh, start_polygon, start, NONE, 0.0)
    while state.queued:
        index = pop(mesh)
        node = parts.nodes(mesh)[index]
        polygon, root = parts.polygons(mesh)[node.entry], get_flat(node.root)
        if node.entry == state.goal_polygon:
            return index
        if polygon.stamp == state.stamp:
            continue
        polygon.stamp = state.stamp
        for side in range(polygon.first, polygon.end):
            if not parts.shut(mesh)[parts.sides(mesh)[side].gate]:
                a, b = ends_of(mesh, side)
                middle = times(add(a, b), 0.5)
                walked = node.walked + distance(root, middle)
                _step_to(mesh, parts.sides(mesh)[side].beyond + 0, middle, index, walked)
        for number in range(polygon.first_jump, polygon.end_jump):
            jump = parts.jumps(mesh)[number]
            if is_open(mesh, -1 - number) and is_open(mesh, jump.target):
                a, b = get(jump.start), get(jump.end)
                over = new_node(mesh, VIEW, -1 - number, index)
                walked = node.walked + distance(root, a) + distance(a, b)
                _step_to(mesh, jump.target + 0, b, over, walked)
    return NONE


@subroutine
def _list_corridor(mesh: int, last: int) -> int:
    """Returns its length, which is 0 for NONE or if it does not fit."""
    nodes, trails, corridor = parts.nodes(mesh), parts.trails(mesh), parts.corridor(mesh)
    count = 0
    while last != NONE:
        node, trail = nodes[last], nodes[last].trail
        if count == len(corridor):
            return 0
        if trail == NONE:
            corridor[count] = node.entry
            count += 1
        # A trail starts at a wall, so it swings through the polygon that its corner was met in.
        while trail != NONE and trails[trail].polygon != nodes[node.parent].entry:
            if count == len(corridor) or trails[trail].before == NONE:
                return 0
            corridor[count], trail = trails[trail].polygon, trails[trail].before
            count += 1
        last = node.parent
    for at in range(count // 2):
        corridor[at], corridor[count - 1 - at] = corridor[count - 1 - at], corridor[at]
    return count


@subroutine
def search(mesh: int, start_polygon: int, start: Vector, goal_polygon: int, goal: Vector) -> int:
    """List in `corridor` the polygons and jumps on the way. Returns how many: 0 for no way."""
    state = parts.state(mesh)
    state.work = 0
    if not can_reach(mesh, start_polygon, goal_polygon):
        return 0
    begin(mesh)
    _set_goal(mesh, goal_polygon, goal)
    queue_start(mesh, start_polygon, start, NONE, 0.0)
    count = _list_corridor(mesh, expand(mesh, len(parts.nodes(mesh))))
    state.work = state.used
    if not count:
        count = _list_corridor(mesh, _search_roughly(mesh, start_polygon, start))
        state.work += state.used
    return count
