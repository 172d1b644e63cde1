"""Wireframes of colliders, for the overlay."""

from functools import cache
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Floats
from stepframe.engine.physics.shapes import Geometry

_edges: WeakKeyDictionary[Geometry, dict[str, Floats]] = WeakKeyDictionary()
"""A cache, by geometry and kind. An entry goes with its geometry."""


@cache
def box_edges() -> Doubles:
    """Of the box from -1 to 1: (12, 2, 3)."""
    corners = np.array(list(product((-1.0, 1.0), repeat=3)))
    return corners[[(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit]]


@cache
def round_edges() -> tuple[Doubles, Doubles]:
    """Of a capsule: (n, 2, 3) directions from its axis, and the end of that: 1 or -1."""
    angles = np.linspace(0, np.pi, 9)
    sine, cosine, zero = np.sin(angles), np.cos(angles), np.zeros(9)
    # A cap has two arcs over its pole, and two around its rim.
    arcs = [(cosine, sine, zero), (zero, sine, cosine), (cosine, zero, sine), (cosine, zero, -sine)]
    points = np.array(arcs).transpose(0, 2, 1)
    cap = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3)
    sides = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])[:, None].repeat(2, axis=1)
    ends = [(1.0, 1.0)] * len(cap) + [(-1.0, -1.0)] * len(cap) + [(1.0, -1.0)] * len(sides)
    return np.concatenate([cap, -cap, sides]), np.array(ends)[..., None]


def geometry_edges(geometry: Geometry, kind: str) -> Floats:
    """Each edge of a mesh or a hull, once: (n, 2, 3)."""
    known = _edges.setdefault(geometry, {})
    if kind not in known:
        points, triangles = (
            (geometry.points, geometry.triangles) if kind == "mesh" else _hull(geometry)
        )
        ends = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64), axis=1)
        keys = ends[:, 0] * len(points) + ends[:, 1]
        keys = np.unique(keys) if kind == "mesh" else _creases(keys, points[triangles])
        known[kind] = points[np.column_stack(np.divmod(keys, len(points)))]
    return known[kind]


def _creases(keys: Array, corners: Array) -> Array:
    """Without the edges inside a hull's flat faces. `keys` has three for each triangle."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    order = np.argsort(keys, kind="stable")
    keys, normals = keys[order], normals[order // 3]
    is_flat = (keys[1:] == keys[:-1]) & (np.abs(normals[1:] - normals[:-1]).max(axis=1) < 1e-4)
    return np.setdiff1d(keys, keys[1:][is_flat])


def _hull(geometry: Geometry) -> tuple[Array, Array]:
    from stepframe.engine.physics.building import hull  # This loads rapier.

    polyhedron = hull(geometry.points).as_convex_polyhedron()
    return polyhedron.to_trimesh() if polyhedron else (geometry.points, geometry.triangles)
