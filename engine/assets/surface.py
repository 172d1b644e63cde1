"""Vertex data that can be worked out from the rest: normals, tangents and bounds."""

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Floats


def unit_rows(vectors: Array, fallback: Array | tuple[float, ...]) -> Floats:
    """`vectors` scaled to length one, with `fallback` for those that have no length."""
    length = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
    scaled = np.where(length > 0, vectors / np.where(length > 0, length, 1), fallback)
    return scaled.astype(np.float32)


def smooth_normals(positions: Floats, triangles: Array) -> Floats:
    """For each vertex, the mean normal of its triangles, weighted by their areas."""
    a, b, c = positions.astype(np.float64)[triangles.T]
    return unit_rows(_sum_at_corners(np.cross(b - a, c - a), triangles, len(positions)), (0, 1, 0))


def uv_tangents(positions: Floats, normals: Floats, uvs: Floats, triangles: Array) -> Floats:
    """(n, 4) tangents towards +u. `cross(normal, xyz) * w` points up the image, towards -v.

    These are quick, for meshes that change. `tangent_space` has those that maps are baked for.
    """
    a, b, c = positions.astype(np.float64)[triangles.T]
    uv_a, uv_b, uv_c = uvs.astype(np.float64)[triangles.T]
    (u1, v1), (u2, v2) = (uv_b - uv_a).T[..., None], (uv_c - uv_a).T[..., None]
    facing = np.sign(u1 * v2 - u2 * v1)
    across = _sum_at_corners(((b - a) * v2 - (c - a) * v1) * facing, triangles, len(positions))
    down = _sum_at_corners(((c - a) * u1 - (b - a) * u2) * facing, triangles, len(positions))
    length = np.linalg.norm(across, axis=1)
    across -= normals * np.sum(across * normals, axis=1, keepdims=True)
    # Where u runs along the normal, only rounding error is left, and that points anywhere.
    across[np.linalg.norm(across, axis=1) < 1e-4 * length] = 0
    tangents = unit_rows(across, any_tangents(normals))
    sign = np.where(np.sum(np.cross(normals, tangents) * down, axis=1) > 0, -1, 1)
    return np.column_stack([tangents, sign]).astype(np.float32)


def any_tangents(normals: Floats) -> Floats:
    """A unit vector across each normal, for where UVs give no direction."""
    return unit_rows(np.cross(normals, np.eye(3)[np.argmin(np.abs(normals), axis=1)]), (1, 0, 0))


def _sum_at_corners(values: Array, triangles: Array, count: int) -> Doubles:
    corners = triangles.ravel()
    sums = [np.bincount(corners, np.repeat(part, 3), count) for part in values.T]
    return np.column_stack(sums).astype(np.float64)


def is_planar(points: Floats) -> bool:
    """Whether they lie in one plane, to within a ten-thousandth of their spread."""
    if len(points) < 4:
        return True
    offsets = points.astype(np.float64) - points[0]
    longest = offsets[np.argmax(np.square(offsets).sum(axis=1))]
    normals = np.cross(offsets, longest)
    normal = unit_rows(normals[np.argmax(np.square(normals).sum(axis=1))], (0, 0, 0))
    return bool(np.square((offsets * normal).sum(axis=1)).max() <= 1e-8 * np.square(longest).sum())


def bounding_spheres(points: Floats, groups: Array, count: int) -> Floats:
    """(count, 4) centres and radii around each group's points. An empty group's radius is -1."""
    order = np.argsort(groups, kind="stable")
    ordered = points.astype(np.float64)[order]
    present, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    centres = (np.minimum.reduceat(ordered, starts) + np.maximum.reduceat(ordered, starts)) / 2
    distances = np.linalg.norm(ordered - np.repeat(centres, sizes, axis=0), axis=1)
    spheres = np.tile(np.array([0, 0, 0, -1], np.float32), (count, 1))
    radii = np.minimum(np.maximum.reduceat(distances, starts), np.finfo(np.float32).max)
    spheres[present] = np.column_stack([centres, radii])
    return spheres
