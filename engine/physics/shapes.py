"""Collision shapes as plain data."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Floats, Masks
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model, Node
from stepframe.engine.collision.limits import SMALLEST
from stepframe.engine.maths.portable import matmul
from stepframe.engine.maths.vectors import Quat

Kind = Literal["box", "sphere", "capsule", "convex", "mesh"]
Triple = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Geometry:
    points: Floats
    triangles: Masks
    """(n, 3) indices of points. Triangles with no area are left out."""

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.points.tobytes() + self.triangles.tobytes()).digest()

    @cached_property
    def reach(self) -> float:
        return float(np.linalg.norm(self.points.astype(np.float64), axis=1).max(initial=0))

    @cached_property
    def half_extents(self) -> Triple:
        x, y, z = (np.ptp(self.points.T.astype(np.float64), axis=1) / 2).tolist()
        return x, y, z

    @cached_property
    def centre(self) -> Triple:
        """A point inside its hull: the mean of the points that are lowest or highest on an axis."""
        columns = self.points.T
        extremes = self.points[[*columns.argmin(axis=1), *columns.argmax(axis=1)]].tolist()
        x, y, z = (math.fsum(column) / 6 for column in zip(*extremes, strict=True))
        return x, y, z

    @cached_property
    def has_volume(self) -> bool:
        if len(self.points) < 4:
            return False
        spread = np.linalg.svd(self.points - self.points.mean(0, np.float64), compute_uv=False)
        return bool(spread[2] > max(spread[0] * 1e-5, SMALLEST))


@dataclass(frozen=True, eq=False)
class Piece:
    """All that describes a collider but its pose."""

    kind: Kind
    size: Triple
    """Full extents. Unused with a `geometry`."""
    geometry: Geometry | None
    offset: Triple
    layers: int
    layer_mask: int
    trigger: bool = False
    friction: float = 0.0
    bounce: float = 0.0
    walks: bool = False
    """A character's capsule, which no scale affects."""

    @cached_property
    def key(self) -> int:
        """Equal for equal pieces, in any process. Never 0."""
        plain = self.kind, self.size, self.offset, self.layers, self.layer_mask
        text = repr((*plain, self.trigger, self.friction, self.bounce, self.walks)).encode()
        digest = hashlib.sha256(text + (self.geometry.digest if self.geometry else b"")).digest()
        return int.from_bytes(digest[:7], "little") + 1

    @cached_property
    def reach(self) -> float:
        """No part is farther from its entity's origin, before scaling."""
        own = self.geometry.reach if self.geometry else _length(self.size) / 2
        return own + _length(self.offset)

    def extents(self, scale: Array | Triple) -> Triple:
        """The scaled size of a box, sphere or capsule. A radius takes the largest of its scales."""
        x, y, z = (abs(float(by)) * edge for by, edge in zip(scale, self.size, strict=True))
        if self.kind == "sphere":
            x = y = z = max(x, y, z)
        elif self.kind == "capsule":
            x = z = max(x, z)
            y = max(x, y)
        return x, y, z


def _length(vector: Triple) -> float:
    x, y, z = vector
    return math.sqrt(x * x + y * y + z * z)


_geometries: WeakKeyDictionary[Mesh | Model, Geometry] = WeakKeyDictionary()
"""A cache, so that colliders of one immutable source share their triangles. An entry goes with its
source."""


def geometry_of(source: Mesh | Model) -> Geometry:
    """A mesh's triangles, or all those of a model's default scene as it stands at rest."""
    if source not in _geometries:
        parts = [(source, source.positions)] if isinstance(source, Mesh) else meshes_at_rest(source)
        points = np.concatenate([np.zeros((0, 3)), *(each for _, each in parts)])
        start = 0
        lists = [np.zeros((0, 3), np.uint32)]
        for mesh, _ in parts:
            if mesh.mode == "triangles":
                lists.append(mesh.indices.reshape(-1, 3) + np.uint32(start))
            start += len(mesh.positions)
        triangles = np.concatenate(lists)
        a, b, c = points[triangles.T]
        with_area = triangles[np.cross(b - a, c - a).any(axis=1)]
        _geometries[source] = Geometry(points.astype(np.float32), with_area)
    return _geometries[source]


def meshes_at_rest(model: Model) -> list[tuple[Mesh, Array]]:
    """Each mesh of its scene, with its vertices in the model's space."""
    matrices: dict[int, Doubles] = {}
    waiting = [(root, np.eye(4)) for root in model.scenes[model.scene]]
    while waiting:
        index, above = waiting.pop()
        matrices[index] = matmul(above, _matrix(model.nodes[index]))
        waiting += [(child, matrices[index]) for child in model.nodes[index].children]
    parts: list[tuple[Mesh, Array]] = []
    for index in sorted(matrices):
        skin = model.nodes[index].skin
        for mesh in (primitive.mesh for primitive in model.nodes[index].primitives):
            matrix = matrices[index]
            if skin and mesh.joints is not None and mesh.weights is not None:
                palette = matmul([matrices[joint] for joint in skin.joints], skin.inverse_bind)
                matrix = (mesh.weights[..., None, None] * palette[mesh.joints]).sum(axis=1)
            turned = matmul(matrix[..., :3, :3], mesh.positions[..., None])[..., 0]
            parts.append((mesh, turned + matrix[..., :3, 3]))
    return parts


def _matrix(node: Node) -> Doubles:
    matrix = np.eye(4)
    matrix[:3, :3] = np.asarray(Quat(node.rotation) @ np.diag(node.scale)).T
    matrix[:3, 3] = node.position
    return matrix
