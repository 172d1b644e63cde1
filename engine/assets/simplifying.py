"""Generated levels of detail: a mesh with ever fewer triangles, made by collapsing its edges.

A level's vertices are some of the mesh's own, with all of their attributes. So it skins and morphs
as the mesh does, and stays inside the mesh's bounds.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.mesh import Mesh

_FEWEST_TRIANGLES = 8
_LEAST_SAVING = 0.8
"""A level must have at most this share of the triangles of the one before."""
_WORST_OVER_MEAN = 1.5
"""The library estimates a mean distance between the surfaces. The worst is about this much more."""
_PAINTED_EDGE = 12
"""A flat stretch loses no shape however few vertices it keeps, but loses what they carry: colours,
joints and morph targets. With those, an edge of this many units counts as an error of one."""
_BY_VERTEX = "normals", "uvs", "uvs1", "colors", "tangents", "joints", "weights"
_BY_TARGET = "morph_positions", "morph_normals", "morph_tangents"
_SEAMS = {"NORMAL": "normals", "TEXCOORD_0": "uvs", "TEXCOORD_1": "uvs1", "COLOR_0": "colors"}
"""What tells apart the vertices at one position, by the library's names and by ours."""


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
    collapses = _collapses(mesh)
    is_painted = any(each is not None for each in (mesh.colors, mesh.joints, mesh.morph_positions))
    levels: list[Level] = []
    triangles = len(mesh.indices) // 3
    error = 0.0
    while triangles // 2 >= _FEWEST_TRIANGLES:
        steps = collapses.steps_for(target_count=triangles // 2)
        points, _, faces, corners = collapses.state(steps)
        if not steps or not 0 < len(faces) <= _LEAST_SAVING * triangles:
            break
        triangles = len(faces)
        places = points[faces]
        error = max(error, _WORST_OVER_MEAN * float(collapses.deviation[:steps].max()))
        if is_painted:
            edges = np.linalg.norm(places - np.roll(places, 1, axis=1), axis=2)
            error = max(error, float(edges.mean()) / _PAINTED_EDGE)
        levels.append(Level(error, _part_of(mesh, places, faces, corners)))
    return tuple(levels)


def _collapses(mesh: Mesh) -> Any:
    """The library's record of every collapse, from which any number of triangles can be had."""
    from opengl_decimate import SimplifyOptions, collapse_sequence

    arrays = {name: getattr(mesh, ours) for name, ours in _SEAMS.items()}
    if mesh.flat:  # Its normals are not drawn.
        del arrays["NORMAL"]
    attributes = {name: array for name, array in arrays.items() if array is not None}
    options = SimplifyOptions(target_count=_FEWEST_TRIANGLES, placement="endpoint")
    return collapse_sequence({"POSITION": mesh.positions, **attributes}, mesh.indices, options)


def _part_of(mesh: Mesh, places: Array, faces: Array, corners: Array) -> Mesh:
    """By triangle and corner: its position, its welded point, and the vertex whose look it has."""
    pairs = faces.ravel().astype(np.int64) * len(mesh.positions) + corners.ravel()
    _, first, indices = np.unique(pairs, return_index=True, return_inverse=True)
    kept = corners.ravel()[first]
    arrays: dict[str, Any] = {}
    for name in (*_BY_VERTEX, *_BY_TARGET):
        if (array := getattr(mesh, name)) is not None:
            arrays[name] = array.take(kept, axis=int(name in _BY_TARGET))
    return Mesh(places.reshape(-1, 3)[first], indices, flat=mesh.flat, **arrays)
