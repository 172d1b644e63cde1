"""Builds meshes from OBJ's separately indexed positions, UVs and normals."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Doubles
from stepframe.engine.assets import limits, surface, tangent_space
from stepframe.engine.assets.mesh import Mesh, Mode
from stepframe.engine.assets.obj import polygons
from stepframe.engine.assets.obj.parsing import ABSENT, ObjText, Part
from stepframe.engine.errors import AssetError


class Geometry:
    def __init__(self, text: ObjText) -> None:
        self._positions = np.reshape(text.positions, (-1, 3))
        limits.check("the file", len(self._positions), limits.VERTICES, "vertices")
        # Each ends in a row of zeros, which is what the index ABSENT picks.
        self._uvs = np.vstack([np.reshape(text.uvs, (-1, 2)), np.zeros(2)])
        self._normals = np.vstack([np.reshape(text.normals, (-1, 3)), np.zeros(3)])
        self._colors = _linear_colors(np.reshape(text.colors, (-1, 4)), len(self._positions))

    def point_cloud(self) -> Mesh:
        """Every vertex as a point: what scanners mean by a file with no faces."""
        normals = self._normals[:-1] if len(self._normals) - 1 == len(self._positions) else None
        return Mesh(self._positions, normals=normals, colors=self._colors, mode="points")

    def mesh(self, part: Part, mode: Mode, with_tangents: bool) -> Mesh:
        corners = np.reshape(part.corners, (-1, 3))
        sizes, groups, lines = np.reshape(part.elements, (-1, 3)).T
        self._check(corners, np.repeat(lines, sizes))
        points, normals = self._positions[corners[:, 0]], self._normals[corners[:, 2]]
        lacking = ~normals.any(axis=1)
        flat = mode == "triangles" and bool(lacking.all() and not groups.any())
        order = np.arange(len(corners))
        shading = np.zeros(len(corners), np.int64)  # Tells made normals apart at one position.
        if mode == "triangles":
            faces = polygons.area_normals(points, sizes)
            order = polygons.triangulate(points, sizes, faces)
            if lacking.any():
                # A face in no smoothing group is alone in its own, unless the shader facets all.
                groups = groups if flat else np.where(groups, groups, -1 - np.arange(len(sizes)))
                shading = np.where(lacking, np.repeat(groups, sizes), 0)
                made = _sums(np.repeat(faces, sizes, axis=0), corners[:, 0], shading)
                normals[lacking] = made[lacking]
        kept, vertex_of = _distinct(*corners.T, shading)
        used, indices = corners[kept], vertex_of[order]
        positions = points[kept].astype(np.float32)
        units = surface.unit_rows(normals[kept], (0, 1, 0))
        uvs = self._uvs[used[:, 1]].astype(np.float32) if (used[:, 1] != ABSENT).any() else None
        colors = None if self._colors is None else self._colors[used[:, 0]]
        arrays: dict[str, Any] = {"positions": positions, "indices": indices, "normals": units}
        arrays |= {"uvs": uvs, "colors": colors}
        if with_tangents and uvs is not None and mode == "triangles":
            arrays = tangent_space.with_tangents(arrays, uvs)
        return Mesh(**arrays, mode=mode, flat=flat)

    def _check(self, corners: Array, lines: Array) -> None:
        counts = len(self._positions), len(self._uvs) - 1, len(self._normals) - 1
        for indices, count, keyword in zip(corners.T, counts, ("v", "vt", "vn"), strict=True):
            if not count and keyword != "v":
                indices[:] = ABSENT  # Some exporters write v/v/v whatever they list.
            elif len(beyond := np.flatnonzero(indices >= count)):
                raise AssetError(
                    f"line {lines[beyond[0]]} uses `{keyword}` number {indices[beyond[0]] + 1}, "
                    f"but the file has {count}. Correct the line, or export the file again."
                )


def _distinct(*columns: Array) -> tuple[Array, Array]:
    """A row for each distinct row of `columns`, and for each row, which of those it equals."""
    order = np.lexsort(columns[::-1])
    new = np.r_[True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0)]
    which = np.empty(len(order), np.int64)
    which[order] = np.cumsum(new) - 1
    return order[new], which


def _sums(vectors: Doubles, *keys: Array) -> Doubles:
    """For each row of `vectors`, the sum of those that have its keys."""
    _, which = _distinct(*keys)
    return np.column_stack([np.bincount(which, part)[which] for part in vectors.T]).astype(float)


def _linear_colors(given: Doubles, count: int) -> Doubles | None:
    """From rows of a vertex's index and its sRGB colour. Other vertices are white."""
    if not len(given):
        return None
    in_bytes = given[:, 1:].max() >= 2
    srgb = np.clip(given[:, 1:] / (255 if in_bytes else 1), 0, 1)
    colors = np.ones((count, 3))
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    colors[given[:, 0].astype(int)] = linear
    return colors
