"""Meshes: validated, read-only vertex arrays. A mesh is equal only to itself."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Literal
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats, Ints, Masks, frozen
from stepframe.engine.assets import shapes, surface
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.value import Immutable, note_made

Mode = Literal["triangles", "lines", "points"]
CORNERS = {"triangles": 3, "lines": 2, "points": 1}
MAX_JOINTS = 65_536
ARRAYS = (
    *("positions", "indices", "normals", "uvs", "uvs1", "colors", "tangents", "joints", "weights"),
    *("morph_positions", "morph_normals", "morph_tangents"),
)


class Mesh(Immutable):
    """Geometry, with counter-clockwise front faces.

    For n vertices: `positions` and `normals` are (n, 3); `uvs` and `uvs1` (n, 2); `colors`,
    linear, (n, 3 or 4); `tangents` (n, 4); `joints` and `weights` (n, 1 to 8). The `morph_`
    arrays are offsets of shape (targets, n, 3). Missing normals are made smooth, and weights are
    normalised. A `flat` mesh is shaded by its faces' normals, as it is deformed. A `dynamic` mesh
    can be updated. A mesh with no vertices or no indices, such as `Mesh([])`, draws nothing.
    """

    positions: Floats
    indices: Masks
    normals: Floats
    uvs: Floats | None
    uvs1: Floats | None
    colors: Floats | None
    tangents: Floats | None
    joints: Ints | None
    weights: Floats | None
    morph_positions: Floats | None
    morph_normals: Floats | None
    morph_tangents: Floats | None
    mode: Mode
    flat: bool
    dynamic: bool
    _version = 0

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        uvs1: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        morph_positions: ArrayLike | None = None,
        morph_normals: ArrayLike | None = None,
        morph_tangents: ArrayLike | None = None,
        mode: Mode = "triangles",
        flat: bool = False,
        dynamic: bool = False,
    ) -> None:
        points = _floats(positions, "positions", None, 3)
        count = len(points)
        corners = _indices(indices, count, checks.choice(mode, "Mesh.mode", CORNERS))
        if normals is None:
            triangles = corners if mode == "triangles" else corners[:0]
            normals = surface.smooth_normals(points, triangles.reshape(-1, 3))
        normals = _floats(normals, "normals", count, 3)
        arrays = {
            "positions": points,
            "indices": corners,
            "normals": surface.unit_rows(normals, (0, 1, 0)),
            "uvs": _optional(uvs, "uvs", count, 2),
            "uvs1": _optional(uvs1, "uvs1", count, 2),
            "colors": _colors(colors, count),
            "tangents": _optional(tangents, "tangents", count, 4),
            **_influences(joints, weights, count),
            **_morphs(morph_positions, morph_normals, morph_tangents, count),
        }
        if checks.flag(dynamic, "Mesh.dynamic") and not (
            arrays["joints"] is None and arrays["morph_positions"] is None
        ):
            raise BadValueError("A dynamic mesh cannot have joints or morph targets. Drop either.")
        for name, array in arrays.items():
            self.__dict__[name] = None if array is None else frozen(array)
        self.__dict__.update(mode=mode, flat=checks.flag(flat, "Mesh.flat"), dynamic=bool(dynamic))
        note_made(self)

    def update(
        self,
        positions: ArrayLike | None = None,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        uvs1: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
    ) -> None:
        """Replace some arrays of a dynamic mesh, from the next frame on.

        The rest are kept, but a new shape gets new normals and tangents unless they are given,
        and with another number of vertices nothing is kept.
        """
        if not self.dynamic:
            raise StateError("This Mesh cannot be updated. Make it with dynamic=True.")
        given = {
            "positions": positions,
            "indices": indices,
            "normals": normals,
            "uvs": uvs,
            "uvs1": uvs1,
            "colors": colors,
            "tangents": tangents,
        }
        arrays: dict[str, Any] = {name: self.__dict__[name] for name in given}
        if positions is not None or indices is not None:
            arrays |= {"normals": None, "tangents": None}
        points = self.positions if positions is None else positions
        if checks.numbers(points, "Mesh.positions").shape != self.positions.shape:
            arrays = {}
        arrays |= {name: value for name, value in given.items() if value is not None}
        new = Mesh(**arrays, mode=self.mode, flat=self.flat, dynamic=True)
        for worked_out in ("_sphere", "_is_planar"):
            self.__dict__.pop(worked_out, None)
        self.__dict__.update(new.__dict__, _version=self._version + 1)

    @staticmethod
    def cube(size: ArrayLike = 1) -> "Mesh":
        """A box around the origin. `size` is its edge, or its extents along x, y and z."""
        given = checks.numbers(size, "A cube's size")
        extents = given if given.ndim else np.repeat(given, 3)
        edges = checks.finite_floats(extents, "A cube's size", 3).tolist()
        return _shape(_box, *(_length(edge, "A cube's size") for edge in edges))

    @staticmethod
    def plane(size: float = 1) -> "Mesh":
        """A square around the origin, facing +Y."""
        return _shape(shapes.plane, _length(size, "A plane's size"))

    @staticmethod
    def sphere(radius: float = 0.5, *, segments: int = 32) -> "Mesh":
        """A sphere around the origin."""
        radius = _length(radius, "A sphere's radius")
        return _shape(shapes.capsule, radius, 2 * radius, _segments(segments))

    @staticmethod
    def capsule(radius: float = 0.5, height: float = 2, *, segments: int = 32) -> "Mesh":
        """A capsule around the origin, `height` from tip to tip along Y."""
        radius = _length(radius, "A capsule's radius")
        checks.number(height, "A capsule's height", 2 * radius)
        height = _length(height, "A capsule's height")
        return _shape(shapes.capsule, radius, height, _segments(segments))

    @staticmethod
    def cylinder(radius: float = 0.5, height: float = 1, *, segments: int = 32) -> "Mesh":
        """A closed cylinder around the origin, along Y."""
        sizes = _length(radius, "A cylinder's radius"), _length(height, "A cylinder's height")
        return _shape(shapes.cylinder, *sizes, _segments(segments))

    @cached_property
    def _sphere(self) -> Floats:
        """Centre and radius of a sphere around the undeformed mesh."""
        if not len(self.positions):
            return np.zeros(4, np.float32)
        groups = np.zeros(len(self.positions), np.int32)
        return surface.bounding_spheres(self.positions, groups, 1).ravel()

    @cached_property
    def _is_planar(self) -> bool:
        """Whether it always lies in one plane, so that no part of it can be behind another."""
        is_rigid = self.joints is None and self.morph_positions is None
        return is_rigid and surface.is_planar(self.positions)

    def _with_tangents(self, uv_set: int) -> "Mesh":
        """A copy that has tangents along a set of UVs, and follows this mesh's updates.

        A mesh that can have none is returned as it is.
        """
        from stepframe.engine.assets import tangent_space  # Only a game with normal maps pays.

        sets = [uvs for uvs in (self.uvs, self.uvs1) if uvs is not None]
        if not sets or self.mode != "triangles":
            return self
        copies: dict[int, Mesh] = self.__dict__.setdefault("_tangent_copies", {})
        copy = copies.get(uv_set)
        if copy is None or copy._version != self._version:
            arrays = {name: self.__dict__[name] for name in ARRAYS}
            if self.dynamic:
                triangles = self.indices.reshape(-1, 3)
                given = self.positions, self.normals, sets[-uv_set], triangles
                arrays["tangents"] = surface.uv_tangents(*given)
            else:
                arrays = tangent_space.with_tangents(arrays, sets[-uv_set])
            copy = copies.setdefault(uv_set, Mesh.__new__(Mesh))  # Its arrays are checked already.
            copy.__dict__.update(arrays, mode=self.mode, flat=self.flat, _version=self._version)
        return copy

    @cached_property
    def _joint_spheres(self) -> Floats:
        """For each joint up to the last one used, a sphere around the vertices that it moves."""
        if self.joints is None or self.weights is None or not len(self.joints):
            return np.zeros((0, 4), np.float32)
        vertex, influence = np.nonzero(self.weights)
        joints = self.joints[vertex, influence]
        return surface.bounding_spheres(self.positions[vertex], joints, int(joints.max()) + 1)

    @cached_property
    def _morph_reach(self) -> Floats:
        """For each morph target, the furthest that it moves a vertex at weight one."""
        if self.morph_positions is None:
            return np.zeros(0, np.float32)
        lengths = np.linalg.norm(self.morph_positions.astype(np.float64), axis=2)
        reach = lengths.max(axis=1, initial=0)
        return np.asarray(np.minimum(reach, np.finfo(np.float32).max), np.float32)

    def _deformed(self, weights: Floats | None, palette: Floats | None) -> Doubles:
        """Its vertices after morphing, and then skinning by (joints, 4, 4) matrices."""
        points = self.positions.astype(np.float64)
        if weights is not None and self.morph_positions is not None:
            for weight, offsets in zip(weights, self.morph_positions, strict=False):
                points += weight * offsets
        if palette is not None and self.weights is not None:
            blended = (self.weights[..., None, None] * palette[self.joints, :3]).sum(axis=1)
            points = (blended[..., :3] * points[:, None]).sum(axis=-1) + blended[..., 3]
        return points

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.positions)} vertices>"


_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


_living_shapes: WeakValueDictionary[tuple[object, ...], Mesh] = WeakValueDictionary()


@lru_cache(maxsize=256)
def _shape(make: Callable[..., shapes.Shape], *sizes: float) -> Mesh:
    """The same mesh for as long as anything holds it. The cache holds the latest ones."""
    if (living := _living_shapes.get((make, *sizes))) is not None:
        return living
    shape = make(*sizes)
    mesh = Mesh(shape.positions, shape.indices, normals=shape.normals, uvs=shape.uvs)
    mesh.__dict__["_is_stock"] = True  # Everyone who asks for this shape shares it.
    return _living_shapes.setdefault((make, *sizes), mesh)


def _box(*edges: float) -> shapes.Shape:
    return shapes.box(np.array(edges))


def _length(value: float, what: str) -> float:
    length = checks.number(value, what, 0, above=True)
    if length > _LARGEST_FLOAT32:  # Vertices are float32.
        raise BadValueError(f"{what} must be at most {_LARGEST_FLOAT32:.3g}, not {length:g}.")
    return length


def _segments(value: int) -> int:
    return checks.integer(value, "segments", 3, 1024)


def _floats(value: Any, name: str, *shape: int | None) -> Array:
    array = checks.numbers(value, f"Mesh.{name}")
    if array.shape == (0,) and len(shape) == 2:  # An empty list has no rows to show its width.
        array = np.zeros((0, shape[1] or 4))
    return checks.finite_floats(array, f"Mesh.{name}", *shape)


def _optional(value: Any, name: str, *shape: int | None) -> Array | None:
    return None if value is None else _floats(value, name, *shape)


def _indices(indices: ArrayLike | None, count: int, mode: str) -> Masks:
    given = np.arange(count) if indices is None else checks.numbers(indices, "Mesh.indices", "iu")
    if not given.size:
        return np.zeros(0, np.uint32)
    if given.size % CORNERS[mode]:
        counted = "vertices and no indices" if indices is None else "indices"
        raise BadValueError(
            f"A mesh of {mode} has {given.size} {counted}. Give a multiple of {CORNERS[mode]}."
        )
    if given.min() < 0 or given.max() >= count:
        worst = given.min() if given.min() < 0 else given.max()
        known = f"the vertices are 0 to {count - 1}" if count else "there are no vertices"
        raise BadValueError(f"Mesh.indices holds {worst}, but {known}.")
    return given.astype(np.uint32).ravel()


def _colors(value: ArrayLike | None, count: int) -> Array | None:
    colors = _optional(value, "colors", count, None)
    if colors is None or colors.shape[1] == 4:
        return colors
    if colors.shape[1] != 3:
        raise BadValueError(f"Mesh.colors must have 3 or 4 columns, not {colors.shape[1]}.")
    return np.pad(colors, ((0, 0), (0, 1)), constant_values=1)


def _influences(joints: Any, weights: Any, count: int) -> dict[str, Array | None]:
    """Joints and weights, padded to 4 or 8 columns. A joint with no weight becomes joint 0."""
    if joints is None and weights is None:
        return {"joints": None, "weights": None}
    if joints is None or weights is None:
        raise BadValueError("A skinned mesh needs both joints and weights. Give both or neither.")
    shares = _floats(weights, "weights", count, None).astype(np.float64)
    indices = checks.numbers(joints, "Mesh.joints", "iu")
    if not count and not indices.size:
        indices = np.zeros(shares.shape, np.int32)
    width = shares.shape[1]
    if indices.shape != shares.shape or not 1 <= width <= 8:
        raise BadValueError(
            f"Mesh.joints has shape {indices.shape} and Mesh.weights {shares.shape}. "
            f"Both must be ({count}, k), with k from 1 to 8."
        )
    if shares.min(initial=0) < 0:
        raise BadValueError(f"Mesh.weights holds {shares.min():g}. Weights cannot be negative.")
    shares[shares.sum(axis=1) == 0, 0] = 1  # A vertex with no weight follows its first joint.
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    indices = np.where(shares > 0, indices, 0)
    if indices.min(initial=0) < 0 or indices.max(initial=0) >= MAX_JOINTS:
        raise BadValueError(f"Mesh.joints must be indices into a skin, 0 to {MAX_JOINTS - 1}.")
    padding = ((0, 0), (0, -width % 4))
    return {"joints": np.pad(indices.astype(np.int32), padding), "weights": np.pad(shares, padding)}


def _morphs(positions: Any, normals: Any, tangents: Any, count: int) -> dict[str, Array | None]:
    given = {"morph_positions": positions, "morph_normals": normals, "morph_tangents": tangents}
    arrays = {name: _optional(value, name, None, count, 3) for name, value in given.items()}
    targets = {len(array) for array in arrays.values() if array is not None}
    if len(targets) > 1 or 0 in targets:
        raise BadValueError("A mesh's morph arrays must have one number of targets, at least 1.")
    if targets and positions is None:
        arrays["morph_positions"] = np.zeros((targets.pop(), count, 3), np.float32)
    return arrays
