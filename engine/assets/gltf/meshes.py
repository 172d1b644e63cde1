"""Meshes as tuples of primitives. Each is read once, and shared by the nodes that use it."""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets import limits, surface, tangent_space
from stepframe.engine.assets.gltf import topology
from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.buffers import Buffers
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.draco import Draco
from stepframe.engine.assets.gltf.entry import Entry
from stepframe.engine.assets.gltf.materials import Materials
from stepframe.engine.assets.gltf.vertices import Vertices
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Primitive
from stepframe.engine.errors import BadValueError

_TANGENT_BYTES = 64
"""For each corner, while tangents are made. A corner may become a vertex of its own."""


class FileMesh(NamedTuple):
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[float, ...] = ()
    """The default for each morph target."""
    joints: int = 0
    """How many joints a skin needs to have for this mesh."""


class Meshes:
    def __init__(self, document: Document, buffers: Buffers, accessors: Accessors) -> None:
        self._document = document
        self._draco = Draco(document, buffers)
        self._accessors = accessors
        self._materials = Materials(document, buffers)
        self._meshes: dict[Entry, FileMesh] = {}
        self._placed = 0

    def of(self, node: Entry, instances: int) -> FileMesh:
        """The mesh of a node that draws it `instances` times."""
        if "mesh" not in node:
            return FileMesh()
        document = self._document
        entry = document.follow(node, "mesh", "meshes")
        if entry not in self._meshes:
            total = len(document.table("meshes"))
            document.reading.progress.show("mesh", len(self._meshes) + 1, total)
            self._meshes[entry] = self._mesh(entry)
        self._placed += len(self._meshes[entry].primitives) * instances
        limits.check(f"the model, up to {node},", self._placed, limits.PRIMITIVES, "primitives")
        return self._meshes[entry]

    def _mesh(self, entry: Entry) -> FileMesh:
        parts = entry.children("primitives")
        limits.check(str(entry), len(parts), limits.PRIMITIVES, "primitives")
        targets = max((len(part.children("targets")) for part in parts), default=0)
        primitives = tuple(filter(None, (self._primitive(part, targets) for part in parts)))
        meshes = [primitive.mesh for primitive in primitives]
        if all(mesh.morph_positions is None for mesh in meshes):
            targets = 0
        last = max((int(m.joints.max()) for m in meshes if m.joints is not None), default=-1)
        return FileMesh(primitives, fitted(entry.numbers("weights"), targets), last + 1)

    def _primitive(self, entry: Entry, targets: int) -> Primitive | None:
        """None for one that draws nothing."""
        if "POSITION" not in entry.child("attributes"):
            return None
        reading = self._document.reading
        decoded = self._draco.decode(entry)
        vertices = Vertices(reading, self._accessors, entry, decoded.attributes)
        mode, assemble = entry.choice("mode", topology.MODES, 4)
        if decoded.indices is not None and mode == "triangles":
            assemble = topology.MODES[4][1]  # Draco gives a list, even for a strip.
        order = self._order(entry, len(vertices.positions), decoded.indices)
        # Normals that may have to be made, and a strip's three indices for each one in the file.
        reading.spend(12 * (len(vertices.positions) + len(order)), entry)
        indices = assemble(order)
        if not indices.size:
            return None
        material = self._materials.of(entry)
        variants = self._materials.variants_of(entry)
        arrays = {"positions": vertices.positions, "indices": indices, **_arrays(vertices, targets)}
        flat = mode == "triangles" and arrays["normals"] is None
        if mode == "triangles" and arrays["tangents"] is None:
            arrays = self._with_tangents(entry, arrays, [material, *dict(variants).values()])
        try:
            mesh = Mesh(mode=mode, flat=flat, **arrays)
        except BadValueError as error:
            raise entry.fault(f"is not a usable mesh ({error})") from None
        if "material" not in entry:
            return Primitive(mesh, material, variants)
        extras = self._document.extras(self._document.follow(entry, "material", "materials"))
        return Primitive(mesh, material, variants, extras)

    def _with_tangents(
        self, entry: Entry, arrays: dict[str, Any], materials: list[Material]
    ) -> dict[str, Any]:
        """With tangents for the materials' first normal map, and the normals that they fit."""
        texture = next(filter(None, (each.normal_texture for each in materials)), None)
        if texture is None or (uvs := arrays["uvs1" if texture.uv_set else "uvs"]) is None:
            return arrays
        self._document.reading.spend(_TANGENT_BYTES * arrays["indices"].size, entry)
        if arrays["normals"] is None:
            normals = surface.smooth_normals(arrays["positions"], arrays["indices"])
        else:
            normals = surface.unit_rows(arrays["normals"], (0, 1, 0))
        return tangent_space.with_tangents(arrays | {"normals": normals}, uvs)

    def _order(self, entry: Entry, count: int, decoded: Array | None) -> Array:
        if decoded is not None:
            order, place = decoded, entry
        elif "indices" in entry:
            place = self._accessors.find(entry, "indices")
            order = self._accessors.integers(place, "SCALAR")[:, 0]
        else:
            return np.arange(count, dtype=np.uint32)
        if order.size and order.max() >= count:
            raise place.fault(f"holds the index {order.max()}, but {entry} has {count} vertices")
        return order


def fitted(weights: tuple[float, ...], count: int) -> tuple[float, ...]:
    """`weights`, cut or padded with zeros to `count`."""
    return weights[:count] + (0.0,) * (count - len(weights))


def _arrays(vertices: Vertices, targets: int) -> dict[str, Any]:
    """Arguments for `Mesh`. Tangents mean nothing without the normals that they were made for."""
    normals = vertices.shading("NORMAL", "VEC3")
    tangents = None if normals is None else vertices.shading("TANGENT", "VEC4")
    colors = vertices.shading("COLOR_0", "VEC3", "VEC4")
    joints, weights = vertices.influences()
    return {
        "normals": normals,
        "tangents": tangents,
        "uvs": vertices.shading("TEXCOORD_0", "VEC2"),
        "uvs1": vertices.shading("TEXCOORD_1", "VEC2"),
        "colors": None if colors is None else np.clip(colors, 0, 1),
        "joints": joints,
        "weights": weights,
        "morph_positions": vertices.offsets("POSITION", targets),
        "morph_normals": None if normals is None else vertices.offsets("NORMAL", targets),
        "morph_tangents": None if tangents is None else vertices.offsets("TANGENT", targets),
    }
