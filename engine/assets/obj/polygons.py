"""Splits polygons into triangles that keep their winding. They may be concave."""

import numpy as np

from stepframe.engine.arrays import Array, Doubles

_QUAD_SPLITS = np.array([[(0, 1, 2), (0, 2, 3)], [(0, 1, 3), (1, 2, 3)]])


def area_normals(points: Doubles, sizes: Array) -> Doubles:
    """Each polygon's normal times twice its area. `points` are the corners of one after another."""
    starts = np.cumsum(sizes) - sizes
    spokes = points - np.repeat(points[starts], sizes, axis=0)
    # A polygon's last spoke meets the next polygon's first, which is zero, as its own first is.
    return np.add.reduceat(np.cross(spokes, np.roll(spokes, -1, axis=0)), starts)


def triangulate(points: Doubles, sizes: Array, normals: Doubles) -> Array:
    """(triangles, 3) indices into `points`, in the order of the polygons."""
    starts = np.cumsum(sizes) - sizes
    pieces = [starts[sizes == 3, None] + np.arange(3), _quads(points, starts[sizes == 4])]
    for polygon in np.flatnonzero(sizes > 4):
        start = starts[polygon]
        pieces.append(start + _ears(points[start : start + sizes[polygon]], normals[polygon]))
    triangles = np.concatenate(pieces)
    return triangles[np.argsort(np.searchsorted(starts, triangles[:, 0], "right"), kind="stable")]


def _quads(points: Doubles, starts: Array) -> Array:
    a, b, c, d = (points[starts + corner] for corner in range(4))
    # The halves on either side of a diagonal that lies outside the quad face opposite ways.
    outside = np.sum(np.cross(b - a, c - a) * np.cross(c - a, d - a), axis=1) < 0
    return np.reshape(starts[:, None, None] + _QUAD_SPLITS[outside.astype(int)], (-1, 3))


def _ears(points: Doubles, normal: Doubles) -> Array:
    import mapbox_earcut

    axis = int(np.argmax(np.abs(normal)))
    outline = np.ascontiguousarray(points[:, [(axis + 1) % 3, (axis + 2) % 3]])
    ends = np.array([len(points)], np.uint32)
    triangles = mapbox_earcut.triangulate_float64(outline, ends).reshape(-1, 3).astype(np.int64)
    if not len(triangles):  # It has no area.
        return np.array([[0, 1, 2]])
    a, b, c = outline[triangles.T]
    (x1, y1), (x2, y2) = (b - a).T, (c - a).T
    # Earcut winds its triangles one way, whichever way the outline runs.
    return triangles[:, ::-1] if np.sum(x1 * y2 - x2 * y1) * normal[axis] < 0 else triangles
