"""Tangents by the rules of MikkTSpace, which glTF asks for and which normal maps are baked against.

Vertices with equal positions, normals and UVs count as one. Around each, the triangles that are
joined by edges and whose UVs wind the same way form a fan. A fan's corners share one tangent: the
mean of its triangles' directions of +u, laid across the normal and weighted by their angles there.

Corner 3t + k is the kth of triangle t. Tangents reach checksums, so no system maths is used.
"""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Bools, Doubles, Floats, Longs
from stepframe.engine.assets import pacing, surface

_TRIANGLES_AT_ONCE = 1 << 14
_CANCELLED = 1e-5
"""Directions that add up to less than this leave only rounding error."""
_ADOPTION_ROUNDS = 4
"""How far a winding spreads among triangles that have none of their own."""
_ARCCOS = (
    *(-0.0012624911, 0.0066700901, -0.0170881256, 0.0308918810),
    *(-0.0501743046, 0.0889789874, -0.2145988016, 1.5707963050),
)
"""Abramowitz and Stegun's 4.4.46: arccos(x) / sqrt(1 - x) from 0 to 1, highest power first."""


def with_tangents(arrays: dict[str, Any], uvs: Floats) -> dict[str, Any]:
    """The arrays of a mesh of triangles, by `Mesh`'s names, with tangents along `uvs`.

    Its normals must be of unit length. A vertex that is in several fans, as on the seam of mirrored
    UVs, is copied for each further one. The copies come last, so every other vertex stays put.
    """
    normals, corners = arrays["normals"], np.ravel(arrays["indices"]).astype(np.int64)
    fans, tangents = _fans_and_tangents(arrays["positions"], normals, uvs, corners)
    sources, fan_of_vertex, indices = _split(corners, fans, len(normals))
    own = tangents[fan_of_vertex]
    own[fan_of_vertex < 0] = 0, 0, 0, 1
    lacking = ~own[:, :3].any(axis=1)
    own[lacking, :3] = surface.any_tangents(normals[sources[lacking]])
    made = {"tangents": own, "indices": indices.astype(np.uint32)}
    if len(sources) == len(normals):
        return arrays | made
    copied = {
        name: np.take(array, sources, axis=1 if name.startswith("morph_") else 0)
        for name, array in arrays.items()
        if array is not None and name not in made
    }
    return arrays | copied | made


def _fans_and_tangents(
    positions: Floats, normals: Floats, uvs: Floats, corners: Longs
) -> tuple[Longs, Floats]:
    """Each corner's fan, or -1 if it has no direction, and the (fans + 1, 4) tangents."""
    triangles = corners.reshape(-1, 3)
    pulls, windings = np.zeros((len(triangles), 3, 3)), np.zeros(len(triangles), np.int8)
    has_area = np.zeros(len(triangles), bool)
    for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
        pacing.breathe()
        some = slice(start, start + _TRIANGLES_AT_ONCE)
        given = (array[triangles[some]].astype(np.float64) for array in (positions, normals, uvs))
        pulls[some], windings[some], has_area[some] = _pulls(*given)
    welded = _welded(positions, normals, uvs)[corners]
    onward = _next_around(welded, np.repeat(has_area, 3))
    windings = np.repeat(_adopted(windings, onward), 3)
    onward = np.where(windings[onward] == windings, onward, np.arange(len(corners)))
    firsts, fans = np.unique(_ends_of_chains(onward), return_inverse=True)

    sums = np.column_stack(
        [np.bincount(fans, part, len(firsts)) for part in pulls.reshape(-1, 3).T]
    )
    sums[np.abs(sums).max(axis=1, initial=0) < _CANCELLED] = 0
    tangents = np.zeros((len(firsts) + 1, 4), np.float32)
    tangents[:-1] = np.column_stack([surface.unit_rows(sums, (0, 0, 0)), windings[firsts]])
    # A corner with no direction takes that of the first good corner at its vertex.
    is_good = tangents[fans, :3].any(axis=1)
    stand_ins = np.full(len(positions), -1)
    stand_ins[welded[is_good][::-1]] = fans[is_good][::-1]
    return np.where(is_good, fans, stand_ins[welded]), tangents


def _pulls(points: Doubles, normals: Doubles, uvs: Doubles) -> tuple[Doubles, Array, Bools]:
    """For (triangles, 3, n) values: what each corner adds to its fan's tangent, the tangents' w or
    0 if the UVs have no area, and whether the three points differ.
    """
    ahead, behind = np.roll(points, -1, axis=1) - points, np.roll(points, 1, axis=1) - points
    (u1, v1), (u2, v2) = (uvs[:, 1] - uvs[:, 0]).T, (uvs[:, 2] - uvs[:, 0]).T
    has_area = np.asarray(np.all(np.any(ahead, axis=2), axis=1))
    turn = np.sign(u1 * v2 - u2 * v1) * has_area
    along_u = (ahead[:, 0] * v2[:, None] - behind[:, 0] * v1[:, None]) * turn[:, None]
    cosines = _dot(_unit_across(ahead, normals), _unit_across(behind, normals))
    # MikkTSpace's v runs up the image and ours runs down, which turns the winding over.
    return _unit_across(along_u[:, None], normals) * _arccos(cosines), -turn, has_area


def _dot(a: Doubles, b: Doubles) -> Doubles:
    return (a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2])[..., None]


def _unit_across(vectors: Doubles, normals: Doubles) -> Doubles:
    """Zero for one along its normal, of which only rounding error would be left."""
    across = vectors - normals * _dot(vectors, normals)
    squares = _dot(across, across)
    is_real = squares > 1e-10 * _dot(vectors, vectors)
    return np.asarray(across * (is_real / np.sqrt(np.where(is_real, squares, 1))))


def _arccos(cosines: Doubles) -> Doubles:
    size = np.minimum(np.abs(cosines), 1)
    acute = np.sqrt(1 - size) * np.polyval(_ARCCOS, size)
    return np.asarray(np.where(cosines < 0, np.pi - acute, acute))


def _welded(*attributes: Floats) -> Longs:
    """For each vertex, a number that it shares with those that have the same attributes."""
    rows = np.hstack(attributes, dtype=np.float32) + np.float32(0)  # This turns -0 into 0.
    as_bytes = np.ascontiguousarray(rows).view(np.dtype((np.void, 4 * rows.shape[1])))
    return np.unique(as_bytes.ravel(), return_inverse=True)[1].astype(np.int64)


def _next_around(welded: Longs, is_usable: Bools) -> Longs:
    """For each corner, the one at its vertex across the edge that leaves it, or else itself."""
    own = np.arange(len(welded))
    following = np.roll(own.reshape(-1, 3), -1, axis=1).ravel()
    ends = welded[following]
    edges = np.where(is_usable, welded << 32 | ends, -1)
    reversed_edges = ends << 32 | welded
    order = np.argsort(edges, kind="stable")
    facing = order[np.minimum(edges[order].searchsorted(reversed_edges), len(own) - 1)]
    return np.where(is_usable & (edges[facing] == reversed_edges), following[facing], own)


def _adopted(windings: Array, onward: Longs) -> Array:
    """A triangle whose UVs have no area goes with a neighbour, and so does not break a fan."""
    windings = windings.copy()
    for _ in range(_ADOPTION_ROUNDS):
        unsure = np.flatnonzero(windings == 0)
        beside = windings[onward.reshape(-1, 3)[unsure] // 3]
        windings[unsure] = beside[np.arange(len(unsure)), np.argmax(beside != 0, axis=1)]
    return windings


def _ends_of_chains(onward: Longs) -> Longs:
    """For each corner, the one at which following `onward` ends, or the lowest of its ring."""
    lowest = np.arange(len(onward))
    for _ in range(len(onward).bit_length()):  # Each round doubles the steps that are looked at.
        lower, further = np.minimum(lowest, lowest[onward]), onward[onward]
        if np.array_equal(lower, lowest) and np.array_equal(lowest[further], lowest[onward]):
            break
        lowest, onward = lower, further
    return lowest[onward]


def _split(corners: Longs, fans: Longs, count: int) -> tuple[Longs, Longs, Longs]:
    """One vertex for each old vertex and fan: its old vertex, its fan, and the corners' indices."""
    pairs, pair_of_corner = np.unique(corners << 32 | (fans + 1), return_inverse=True)
    vertices, pair_fans = pairs >> 32, (pairs & 0xFFFFFFFF) - 1
    is_copy = np.diff(vertices, prepend=-1) == 0
    places = np.where(is_copy, count + np.cumsum(is_copy) - 1, vertices)
    sources = np.concatenate([np.arange(count), vertices[is_copy]])
    fan_of_vertex = np.full(len(sources), -1)
    fan_of_vertex[places] = pair_fans
    return sources, fan_of_vertex, places[pair_of_corner]
