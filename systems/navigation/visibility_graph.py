"""The visibility graph of a mesh's corners, and their distances from landmarks. Both make searches
short: see engine/navigation/visibility.py.

A mesh can do without either, so each is given up where it would cost too much: on wide, open and
finely divided ground, where searches are short anyway.
"""

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.parts import FREE, NONE, WALL
from stepframe.engine.navigation.precomputing import look_round_corners, measure_distances
from stepframe.engine.navigation.visibility import OVERLAP
from stepframe.systems.navigation.topology import gates_at_vertices, runs, turns

_CACHE_LINE = 64
_NODES_IN_A_LOOK = 128
_LANDMARK_NODES_FOR_EACH_SIDE = 32


def build_graph(mesh: Bundle, owners: Array) -> None:
    """Note what is seen by one who comes along either wall of each corner, and turns round it.

    That takes in all that any other shortest path can turn to there. `owners` are the sides'
    polygons.
    """
    sides, vertices = mesh["sides"], mesh["vertices"]
    starts, walls = _walls(sides, len(vertices))
    corners = np.flatnonzero(turns(walls[:, 0], walls[:, 1]) < 0)
    looks = starts[corners].ravel()
    findings = np.empty(len(looks) * _NODES_IN_A_LOOK // 2, parts.FINDING)
    arguments = owners[looks].astype(np.int32), looks, -walls[corners].reshape(-1, 3)
    findings = findings[: look_round_corners(mesh.address, *arguments, _NODES_IN_A_LOOK, findings)]
    sources, hands = corners[findings["look"] >> 1], findings["look"] & 1
    _note_who_must_look(mesh, owners, findings, sources)
    _note_viewers(mesh, findings, sources)
    mesh["trails"] = findings[["polygon", "before"]].astype(parts.TRAIL)
    _note_sights(mesh, findings, 2 * sources + hands, walls)
    _note_doorways(mesh, findings)
    # Of a blunt corner the walls' normals point inwards, and of a sharp one the walls themselves.
    across = walls[:, 1] - walls[:, 0]
    vertices["inward"] = walls.sum(axis=1)[:, ::2] + across[:, ::-2] * (1, -1)


def _walls(sides: Array, vertices: int) -> tuple[Array, Array]:
    """For each vertex, the wall that starts there and the one that ends there.

    They are given by the sides of their polygons that start at the vertex, as (v, 2), and by their
    unit directions from it, as (v, 2, 3). A vertex with floor all round has NONE and zeros.
    """
    starts, ways = np.full((vertices, 2), NONE, np.int32), np.zeros((vertices, 2, 3))
    first = np.flatnonzero(sides["twin"] == NONE)
    last = sides["next"][first]
    way = (sides["point"][last] - sides["point"][first]) * (1, 0, 1) / sides["length"][first, None]
    starts[sides["vertex"][first], 0], ways[sides["vertex"][first], 0] = first, way
    starts[sides["vertex"][last], 1], ways[sides["vertex"][last], 1] = last, -way
    return starts, ways


def _note_who_must_look(mesh: Bundle, owners: Array, findings: Array, sources: Array) -> None:
    """A corner does if either look was given up or met a jump, and while it is at a shut door."""
    polygons, looks_if = mesh["polygons"], mesh["vertices"]["looks_if"]
    is_graphed = np.bincount(sources[findings["before"] == NONE], minlength=len(looks_if)) == 2
    has_jumps = polygons["first_jump"] < polygons["end_jump"]
    if has_jumps.any():
        is_graphed[sources[has_jumps[findings["polygon"]]]] = False
    looks_if[:] = np.where(is_graphed, gates_at_vertices(polygons, owners, mesh["sides"]), WALL)


def _note_doorways(mesh: Bundle, findings: Array) -> None:
    lasts = findings["doorway"]
    entries = np.flatnonzero(lasts == np.arange(len(lasts)))
    numbers = np.full(len(lasts) + 1, NONE, np.int32)  # The last is that of NONE.
    numbers[entries] = np.arange(len(entries))
    mesh["doorways"] = doorways = np.zeros(len(entries), parts.DOORWAY)
    doorways["gate"] = mesh["polygons"]["gate"][findings["polygon"][entries]]
    before = findings["before"][entries]
    doorways["before"] = np.where(before == NONE, NONE, numbers[lasts[before]])
    mesh["last_doorways"] = numbers[lasts[findings["side"] != NONE]]


def _note_viewers(mesh: Bundle, findings: Array, sources: Array) -> None:
    polygons, is_view = mesh["polygons"], findings["side"] == NONE
    pairs = np.sort(findings["polygon"][is_view].astype(np.int64) << 32 | sources[is_view])
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    mesh["viewers"] = (pairs & 0xFFFFFFFF).astype(np.int32)
    polygons["first_viewer"], polygons["end_viewer"] = runs(pairs >> 32, len(polygons))


def _note_sights(mesh: Bundle, findings: Array, turnings: Array, walls: Array) -> None:
    """`turnings` has twice the vertex that each finding is from, plus 1 for a turn to the right."""
    vertices = mesh["vertices"]
    trails = np.flatnonzero(findings["side"] != NONE)
    turnings = turnings[trails]
    mesh["sights"] = sights = np.zeros(len(trails), parts.SIGHT)
    for name, source in ("length", "walked"), ("side", "side"), ("polygon", "polygon"):
        sights[name] = findings[source][trails]
    sights["vertex"] = seen = mesh["sides"]["vertex"][sights["side"]]
    x, z = vertices["place"].T.astype(np.float64)
    x, z = ((each[seen] - each[turnings >> 1]) / sights["length"] for each in (x, z))
    sights["way"][:, 0], sights["way"][:, 1] = x, z
    first, last = (z * wall[:, 0][seen] - x * wall[:, 2][seen] for wall in walls.swapaxes(0, 1))
    is_head_on = (np.minimum(first, last) < -OVERLAP) & (np.maximum(first, last) > OVERLAP)
    may_turn = vertices["turns_if"] != FREE
    sights["trail"] = np.where(may_turn[seen] & ~is_head_on, trails, NONE)
    first, end = runs(turnings, 2 * len(vertices))
    vertices["sights"] = np.stack([first[::2], first[1::2], end[1::2]], axis=1)


def drop_dead_ends(mesh: Bundle) -> None:
    """Only the landmarks need the sights that no path can go on from."""
    goes_on, vertices = mesh["sights"]["trail"] != NONE, mesh["vertices"]
    for name in "sights", "last_doorways":
        mesh[name] = mesh[name].take(np.flatnonzero(goes_on))
    vertices["sights"] = np.append(0, np.cumsum(goes_on))[vertices["sights"]]


def place_landmarks(mesh: Bundle, owners: Array, islands: Array) -> None:
    """On each island of polygons, put each landmark far from those before it.

    A landmark helps the paths that lead straight to or from it, so the outskirts are preferred.
    """
    numbers, state = mesh["sides"]["vertex"], mesh["state"][0]
    sides = np.zeros(len(mesh["vertices"]), np.int32)
    sides[numbers] = np.arange(len(numbers))
    sides = sides[np.argsort(islands[owners[sides]], kind="stable")]  # One for each vertex.
    polygons, numbers = owners[sides].astype(np.int32), numbers[sides]
    first, end = runs(islands[polygons], islands.max(initial=-1) + 1)
    remoteness = mesh["vertices"]["place"][numbers].sum(axis=1)  # The first is in a corner.
    marks = np.zeros((parts.LANDMARKS, len(sides)))
    nearest, farthest = np.full(len(sides), np.inf), np.zeros(len(sides))
    budget = _LANDMARK_NODES_FOR_EACH_SIDE * len(owners)
    for distances in marks:
        if budget <= 0:
            break
        most = np.repeat(np.maximum.reduceat(remoteness, first), end - first)
        chosen = np.flatnonzero(remoteness == most)
        chosen = chosen[np.searchsorted(chosen, first)]
        if not measure_distances(mesh.address, polygons[chosen], sides[chosen], distances):
            distances[:] = 0
            break
        nearest = np.minimum(nearest, distances[numbers])
        farthest = np.maximum(farthest, distances[numbers])
        remoteness = nearest * np.square(np.square(farthest))
        budget -= state["used"]
    state["landmark_unit"] = max(marks.max(initial=0), 1) / parts.MOST_UNITS
    mesh["landmarks"] = _on_cache_lines((marks.T / state["landmark_unit"]).astype(np.int16))
    mesh["vertices"] = _on_cache_lines(mesh["vertices"])


def _on_cache_lines(array: Array) -> Array:
    """A copy that starts on a line of the cache."""
    room = np.zeros(array.nbytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
