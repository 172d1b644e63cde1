"""Generated levels of detail: a mesh with ever fewer triangles, made by collapsing its edges.

Each vertex of a level has the position, joints and morph offsets of one of the mesh's own. So the
level deforms as the mesh does, and stays inside its bounds.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.mesh import Mesh

_FEWEST_TRIANGLES = 8
_LEAST_SAVING = 0.8
"""A level must have at most this share of the triangles of the one before."""
_PROBES = 64
"""Of the vertices that moved furthest, and as many others, are measured against each level."""
_PAINTED_EDGE = 12
"""A flat stretch loses no shape however few vertices it keeps, but loses what they carry: colours,
joints and morph targets. With those, an edge of this many units counts as an error of one."""
_OF_SHAPE = "normals", "joints", "weights", "morph_positions", "morph_normals"
_OF_PAINT = "uvs", "uvs1", "colors", "tangents", "morph_tangents"


class Level(NamedTuple):
    error: float
    """About how far it strays from the full mesh, in the mesh's units."""
    mesh: Mesh


_made: WeakKeyDictionary[Mesh, tuple[Level, ...]] = WeakKeyDictionary()


def levels_of(mesh: Mesh) -> tuple[Level, ...]:
    """Each has about half the triangles of the one before. They are made once for each mesh."""
    if mesh.dynamic or mesh.mode != "triangles" or len(mesh.indices) < 6 * _FEWEST_TRIANGLES:
        return ()
    if mesh not in _made:
        _made[mesh] = _simplify(mesh)
    return _made[mesh]


def _simplify(mesh: Mesh) -> tuple[Level, ...]:
    from opengl_decimate import SimplifyOptions, collapse_sequence

    attributes = {"POSITION": mesh.positions} | ({} if mesh.flat else {"NORMAL": mesh.normals})
    options = SimplifyOptions(target_count=_FEWEST_TRIANGLES, placement="endpoint")
    collapses = collapse_sequence(attributes, mesh.indices, options)
    if not len(collapses):
        return ()
    paint = _Paint(mesh, collapses)
    is_painted = any(each is not None for each in (mesh.colors, mesh.joints, mesh.morph_positions))
    levels: list[Level] = []
    triangles = len(mesh.indices) // 3
    error = 0.0
    while triangles // 2 >= _FEWEST_TRIANGLES:
        steps = max(collapses.steps_for(target_count=triangles // 2), 1)
        points, roots, faces, corners = collapses.state(steps)
        if not 0 < len(faces) <= _LEAST_SAVING * triangles:
            break
        triangles = len(faces)
        places = points[faces]
        estimate = float(collapses.deviation[:steps].max())
        error = max(
            error, estimate, _measured_error(mesh, roots[collapses.vertex_point], points, faces)
        )
        if is_painted:
            edges = np.linalg.norm(places - np.roll(places, 1, axis=1), axis=2)
            error = max(error, float(edges.mean()) / _PAINTED_EDGE)
        painted_as = paint.vertices(steps, points, roots)
        levels.append(Level(error, _assembled(mesh, places, corners, painted_as)))
    return tuple(levels)


def _measured_error(mesh: Mesh, merged_into: Array, points: Array, faces: Array) -> float:
    """The library's estimate is a mean over the surface, which overlooks the loss of a thin leg."""
    from opengl_decimate.certify import distance_to_mesh

    by_move = np.argsort(
        np.linalg.norm(points[merged_into] - mesh.positions, axis=1), kind="stable"
    )
    probes = np.union1d(by_move[-_PROBES:], by_move[:: max(len(by_move) // _PROBES, 1)])
    probes = probes[np.isin(probes, mesh.indices)]
    nearby = faces[np.isin(faces, merged_into[probes]).any(axis=1)]
    if not len(nearby):
        return 0.0
    return float(distance_to_mesh(mesh.positions[probes], points, nearby.ravel()).max())


class _Paint:
    """Keeps each triangle in the piece of the texture, or the patch of colour, that it began in.

    The library may give a triangle corners from two pieces, and it then shows all between them.
    """

    def __init__(self, mesh: Mesh, collapses: Any) -> None:
        from opengl_decimate.topology import atlas_charts

        self._mesh = mesh
        self._collapses = collapses
        arrays = [each for each in (mesh.uvs, mesh.uvs1, mesh.colors) if each is not None]
        paint = np.hstack([np.zeros((len(mesh.positions), 1)), *arrays])
        self._piece_of = atlas_charts(collapses.faces, collapses.corners, paint)
        pairs = collapses.corners * np.int64(collapses.faces.size) + self._piece_of[:, None]
        distinct, self._pair_of = np.unique(pairs.ravel(), return_inverse=True)
        self._vertices, self._pieces = np.divmod(distinct, collapses.faces.size)

    def vertices(self, steps: int, points: Array, roots: Array) -> Array:
        """For each corner that is left: of the piece's vertices that went into it, the nearest."""
        collapses = self._collapses
        merged_into = roots[collapses.vertex_point[self._vertices]]
        groups = merged_into * np.int64(collapses.faces.size) + self._pieces
        gaps = np.linalg.norm(self._mesh.positions[self._vertices] - points[merged_into], axis=1)
        order = np.lexsort((gaps, groups))
        nearest = self._vertices[order[groups[order].searchsorted(groups)]]
        is_left = (collapses.removed_at < 0) | (collapses.removed_at >= steps)
        chosen: Array = nearest[self._pair_of.reshape(-1, 3)[is_left]]
        return chosen


def _assembled(mesh: Mesh, places: Array, shaped_as: Array, painted_as: Array) -> Mesh:
    """By triangle and corner: its position, and the two vertices of `mesh` that it takes after."""
    pairs = shaped_as.ravel() * np.int64(len(mesh.positions)) + painted_as.ravel()
    _, first, indices = np.unique(pairs, return_index=True, return_inverse=True)
    arrays: dict[str, Any] = {}
    for names, sources in ((_OF_SHAPE, shaped_as), (_OF_PAINT, painted_as)):
        for name in names:
            if (array := getattr(mesh, name)) is not None:
                arrays[name] = array.take(sources.ravel()[first], axis=-2)
    return Mesh(places.reshape(-1, 3)[first], indices, flat=mesh.flat, **arrays)
