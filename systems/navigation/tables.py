"""What the kernels need of a navigation mesh beyond its polygons. All of it follows from those, so
none of it is saved."""

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.parts import FIRST_DOOR, FREE, NONE, WALL, WRONG_WAY
from stepframe.engine.navigation.surface import find_ground
from stepframe.systems.navigation.gates import DoorGates
from stepframe.systems.navigation.layout import Layout
from stepframe.systems.navigation.topology import (
    corners_of,
    gates_at_vertices,
    groups,
    runs,
    turns,
    twins_of,
)
from stepframe.systems.navigation.visibility_graph import (
    build_graph,
    drop_dead_ends,
    place_landmarks,
)

_NODES_FOR_EACH_SIDE = 12
_DEEPEST_TREE = 64


def build_tables(layout: Layout, gates: DoorGates, height: float, reach: float) -> Bundle:
    """The bundle of `parts.MESH` for a layout that has been checked, with every door open."""
    owners, sides = _sides(layout)
    polygons = _polygons(layout, owners, sides)
    polygons["gate"] = gates.by_polygon
    sides["gate"] = np.where(sides["twin"] == NONE, WALL, polygons["gate"][sides["beyond"]])
    shut = np.zeros(gates.first_overlap + len(gates.overlaps), np.bool_)
    shut[WALL] = True
    mesh = Bundle(parts.MESH, polygons=polygons, sides=sides, shut=shut)
    mesh["state"] = np.zeros(1, parts.STATE)
    mesh["state"]["height"] = height
    mesh["vertices"] = _vertices(polygons, owners, sides)
    mesh["boxes"] = _boxes(polygons, sides)
    mesh["pending"] = np.zeros(len(polygons) + _DEEPEST_TREE, np.int32)
    _join_links(mesh, layout, reach)
    _find_regions(mesh, owners)
    _give_scratch(mesh)
    build_graph(mesh, owners)
    place_landmarks(mesh, owners, groups(len(polygons), *_crossings(mesh, owners)[:2]))
    drop_dead_ends(mesh)
    _give_scratch(mesh)  # Placing the landmarks has filled pages of memory that few searches need.
    shut[WRONG_WAY] = True
    return mesh


def _sides(layout: Layout) -> tuple[Array, Array]:
    """The polygon of each side, and the sides."""
    owners, starts, following = corners_of(layout.polygons)
    sides = np.zeros(len(owners), parts.SIDE)
    sides["point"], sides["next"] = layout.vertices[starts], following
    sides["previous"][following] = np.arange(len(sides))
    x, _, z = (sides["point"][following] - sides["point"]).T
    sides["length"] = np.sqrt(x * x + z * z)
    sides["twin"] = twins = twins_of(starts, following)
    sides["beyond"] = np.where(twins == NONE, NONE, owners[twins])
    shared = np.flatnonzero(twins != NONE)
    sides["vertex"] = groups(len(sides), shared, following[twins[shared]])
    return owners, sides


def _polygons(layout: Layout, owners: Array, sides: Array) -> Array:
    polygons = np.zeros(len(layout.polygons), parts.POLYGON)
    polygons["first"], polygons["end"] = first, end = runs(owners, len(polygons))
    np.add.at(polygons["centre"], owners, sides["point"])
    polygons["centre"] /= (end - first)[:, None]
    spokes = sides["point"] - polygons["centre"][owners]
    normals = np.zeros((len(polygons), 3))
    np.add.at(normals, owners, np.cross(spokes, spokes[sides["next"]]))
    x, y, z = (spokes * normals[owners]).T
    polygons["is_bent"][owners[abs(x + y + z) > 1e-3 * normals[owners, 1]]] = True
    heights = sides["point"][:, 1]
    polygons["is_level"] = np.bincount(owners, heights != heights[sides["next"]], len(first)) == 0
    return polygons


def _vertices(polygons: Array, owners: Array, sides: Array) -> Array:
    numbers, points = sides["vertex"], sides["point"]
    vertices = np.zeros(numbers.max(initial=-1) + 1, parts.VERTEX)
    vertices["place"][numbers], vertices["looks_if"] = points[:, ::2], WALL
    # A corner juts if its floor reaches round to the right of the wall that starts there.
    is_wall = sides["twin"] == NONE
    walls = np.zeros((len(vertices), 3))
    walls[numbers[is_wall]] = (points[sides["next"]] - points)[is_wall]
    # A shut door makes corners, though not against a wall that is straight or hollow.
    vertices["turns_if"] = gates_at_vertices(polygons, owners, sides)
    vertices["turns_if"][numbers[is_wall]] = FREE
    for floor in points[sides["previous"]], polygons["centre"][owners]:
        vertices["turns_if"][numbers[turns(walls[numbers], floor - points) < 0]] = WALL
    borders = numbers[sides["gate"] != polygons["gate"][owners]]
    vertices["may_be_cut"] = np.bincount(borders, minlength=len(vertices)) > 2
    return vertices


def _boxes(polygons: Array, sides: Array) -> Array:
    """Each level of the tree halves the polygons of the level above, along their longest axis."""
    count, centres = len(polygons), polygons["centre"]
    depth = max(count - 1, 0).bit_length()
    boxes = np.zeros(2 << depth, parts.BOX)
    boxes["low"], boxes["high"] = np.inf, -np.inf
    if not count:
        return boxes
    order, ranks = np.arange(count), np.arange(count)
    for level in range(depth):
        halves = (ranks << level) // count
        first, _ = runs(halves, 1 << level)
        placed = centres[order]
        spans = np.maximum.reduceat(placed, first) - np.minimum.reduceat(placed, first)
        order = order[np.lexsort((placed[ranks, spans.argmax(axis=1)[halves]], halves))]
    leaves = (1 << depth) + (ranks << depth) // count
    boxes["polygon"][leaves] = order
    for name, bound in ("low", np.minimum), ("high", np.maximum):
        ends = boxes[name]
        ends[leaves] = bound.reduceat(sides["point"], polygons["first"])[order]
        for level in reversed(range(depth)):
            children = ends[2 << level : 4 << level]
            ends[1 << level : 2 << level] = bound(children[::2], children[1::2])
    return boxes


def _join_links(mesh: Bundle, layout: Layout, reach: float) -> None:
    """Make two jumps of each link that has ground at both ends."""
    points = layout.link_ends.reshape(-1, 3).astype(np.float64)
    found = np.zeros(len(points), np.int32)
    find_ground(mesh.address, points.copy(), reach, True, found, points)
    ends = np.arange(len(points))
    links, others = ends // 2, ends ^ 1
    jumps = np.zeros(len(ends), parts.JUMP)
    jumps["start"], jumps["end"] = points, points[others]
    jumps["source"], jumps["target"] = found, found[others]
    jumps["link"] = links
    may_pass = layout.link_both_ways[links] | (ends % 2 == 0)
    jumps["gate"] = np.where(may_pass, FIRST_DOOR + len(layout.door_entities) + links, WRONG_WAY)
    jumps = jumps[(found != NONE) & (found[others] != NONE)]
    mesh["jumps"] = jumps = jumps[np.argsort(jumps["source"], kind="stable")]
    polygons = mesh["polygons"]
    polygons["first_jump"], polygons["end_jump"] = runs(jumps["source"], len(polygons))


def _crossings(mesh: Bundle, owners: Array) -> tuple[Array, Array, Array]:
    """Each way from one polygon to another: the two polygons, and a gate that it needs besides."""
    jumps, beyond = mesh["jumps"], mesh["sides"]["beyond"]
    shared = beyond != NONE
    return (
        np.concatenate([owners[shared], jumps["source"]]),
        np.concatenate([beyond[shared], jumps["target"]]),
        np.concatenate([np.full(shared.sum(), FREE), jumps["gate"]]),
    )


def _find_regions(mesh: Bundle, owners: Array) -> None:
    polygons = mesh["polygons"]
    sources, targets, gates = _crossings(mesh, owners)
    is_plain = (gates == FREE) & (polygons["gate"][sources] == polygons["gate"][targets])
    polygons["region"] = numbers = groups(len(polygons), sources[is_plain], targets[is_plain])
    ways = np.stack([numbers[sources], numbers[targets], gates], axis=1)
    ways = np.unique(ways[~is_plain], axis=0)
    mesh["exits"] = exits = np.zeros(len(ways), parts.EXIT)
    exits["region"], exits["gate"] = ways[:, 1], ways[:, 2]
    mesh["regions"] = regions = np.zeros(numbers.max(initial=-1) + 1, parts.REGION)
    regions["first"], regions["end"] = runs(ways[:, 0], len(regions))
    regions["gate"][numbers] = polygons["gate"]


def _give_scratch(mesh: Bundle) -> None:
    polygons, sides, jumps = len(mesh["polygons"]), len(mesh["sides"]), len(mesh["jumps"])
    nodes = _NODES_FOR_EACH_SIDE * (sides + 2 * jumps) + 4096
    mesh["nodes"], mesh["queue"] = np.zeros(nodes, parts.NODE), np.zeros(nodes, parts.QUEUED)
    longest = 2 * (polygons + jumps) + 2
    mesh["corridor"], mesh["corners"] = np.zeros(longest, np.int32), np.zeros(longest, parts.TURN)
    mesh["came_from"], mesh["visited"] = np.zeros((2, polygons), np.int32)
    mesh["walls"] = np.zeros((sides, 4))
