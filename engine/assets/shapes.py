"""Positions, indices, normals and UVs of the primitive shapes."""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.maths import portable


class Shape(NamedTuple):
    positions: Array
    indices: Array
    normals: Array
    uvs: Array


_QUAD_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
_QUAD_INDICES = np.array([0, 1, 2, 0, 2, 3])


def _quads(normals: Array, ups: Array, distance: float, size: Array) -> Shape:
    right, up = (_QUAD_UVS * (1, -1) + (-0.5, 0.5)).T[..., None]
    corners = np.cross(ups, normals)[:, None] * right + ups[:, None] * up
    return Shape(
        ((corners + normals[:, None] * distance) * size).reshape(-1, 3),
        (_QUAD_INDICES + 4 * np.arange(len(normals))[:, None]).ravel(),
        np.repeat(normals, 4, axis=0),
        np.tile(_QUAD_UVS, (len(normals), 1)),
    )


def box(size: Array) -> Shape:
    x, y, z = np.eye(3)
    return _quads(np.array([x, -x, y, -y, z, -z]), np.array([y, y, -z, z, y, y]), 0.5, size)


def plane(size: float) -> Shape:
    return _quads(np.array([[0.0, 1, 0]]), np.array([[0.0, 0, -1]]), 0, np.array(size))


def _sines_and_cosines(angles: Array) -> tuple[Array, Array]:
    """With the same bits on every machine, since a mesh may become a collider."""
    return portable.sin(angles), portable.cos(angles)


def lathe(profile: Array, segments: int) -> Shape:
    """Turn a profile about Y. Its rows, from the top: radius, y, and the normal's same two."""
    turn = np.linspace(0, 1, segments + 1)
    sin, cos = _sines_and_cosines(2 * np.pi * turn)

    def sweep(out: Array, up: Array) -> Array:
        rings = np.broadcast_arrays(out[:, None] * sin, up[:, None], out[:, None] * cos)
        return np.stack(rings, axis=-1).reshape(-1, 3)

    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(profile[:, :2], axis=0), axis=1))]
    uvs = np.stack(np.meshgrid(turn, along / along[-1]), axis=-1).reshape(-1, 2)
    corner = np.arange(len(profile) - 1)[:, None] * (segments + 1) + np.arange(segments)
    below = segments + 1
    triangles = corner[..., None, None] + np.array([[0, below, below + 1], [0, below + 1, 1]])
    # Leave out what has no area: between rings that coincide, and against the axis.
    apart, wide = np.diff(along) > 1e-9 * along[-1], profile[:, 0] > 1e-9 * along[-1]
    keep = np.stack([apart & wide[1:], apart & wide[:-1]], axis=-1)[:, None]
    indices = triangles[np.broadcast_to(keep, triangles.shape[:3])].ravel()
    return Shape(sweep(*profile.T[:2]), indices, sweep(*profile.T[2:]), uvs)


def capsule(radius: float, height: float, segments: int) -> Shape:
    """Two half spheres, `height` from tip to tip: a sphere when that is twice the radius."""
    quarter = np.linspace(0, np.pi / 2, max(segments // 4, 2) + 1)
    angle = np.r_[quarter, quarter + np.pi / 2]
    shift = np.repeat([1, -1], len(quarter)) * (height / 2 - radius)
    out, up = _sines_and_cosines(angle)
    return lathe(np.column_stack([radius * out, radius * up + shift, out, up]), segments)


def cylinder(radius: float, height: float, segments: int) -> Shape:
    top = [(0, 1, 0, 1), (1, 1, 0, 1), (1, 1, 1, 0)]
    bottom = [(1, -1, 1, 0), (1, -1, 0, -1), (0, -1, 0, -1)]
    return lathe(np.array(top + bottom) * (radius, height / 2, 1, 1), segments)
