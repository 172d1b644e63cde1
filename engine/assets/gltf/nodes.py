"""Nodes: their transforms, and the meshes, skins, cameras and lights on them."""

import dataclasses
import math

import numpy as np

from stepframe.engine.arrays import frozen
from stepframe.engine.assets import limits
from stepframe.engine.assets.extras import NO_EXTRAS, Extras
from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.entry import Entry
from stepframe.engine.assets.gltf.instancing import Pose, read_instances
from stepframe.engine.assets.gltf.meshes import FileMesh, Meshes, fitted
from stepframe.engine.assets.gltf.optics import read_camera, read_light
from stepframe.engine.assets.mesh import MAX_JOINTS
from stepframe.engine.assets.model import Node, NodeCamera, NodeLight, NodeSkin
from stepframe.engine.maths.matrices import decompose

_IDENTITY = tuple(np.eye(4).ravel().tolist())
_NO_ROTATION = (0.0, 0.0, 0.0, 1.0)
_MATRIX_BYTES = 64


class Nodes:
    def __init__(self, document: Document, accessors: Accessors, meshes: Meshes) -> None:
        self._document = document
        self._accessors = accessors
        self._meshes = meshes
        self._entries = document.table("nodes")
        self._skins: dict[Entry, NodeSkin] = {}
        lights = document.root.extension("KHR_lights_punctual")
        self._lights = lights.children("lights") if lights else []

    def read(self) -> tuple[Node, ...]:
        """The file's nodes, and then a node for each instance of those that have instances."""
        limits.check("the model", len(self._entries), limits.NODES, "nodes")
        nodes: list[Node] = []
        instances: list[Node] = []
        for entry in self._entries:
            first = len(self._entries) + len(instances)
            poses = read_instances(self._document, self._accessors, entry, first)
            node = self._node(entry, len(poses) or 1)
            if poses:
                instances += (_instance(node, pose) for pose in poses)
                children = (*node.children, *range(first, first + len(poses)))
                node = dataclasses.replace(
                    node, children=children, primitives=(), data_extras=NO_EXTRAS
                )
            nodes.append(node)
        return (*nodes, *instances)

    def _node(self, entry: Entry, instances: int) -> Node:
        mesh = self._meshes.of(entry, instances)
        skin = self._skin_of(entry, mesh)
        # Once spawned, each primitive has its own weights and its own joint matrices.
        each = 8 * len(mesh.weights) + (_MATRIX_BYTES * len(skin.joints) if skin else 0)
        self._document.reading.spend(each * len(mesh.primitives) * instances, entry)
        position, rotation, scale = _transform(entry)
        return Node(
            name=entry.text("name", ""),
            children=tuple(dict.fromkeys(entry.indices("children", self._entries, "nodes"))),
            position=position,
            rotation=rotation,
            scale=scale,
            primitives=mesh.primitives,
            skin=skin,
            weights=fitted(entry.numbers("weights") or mesh.weights, len(mesh.weights)),
            camera=self._camera_of(entry),
            light=self._light_of(entry),
            extras=self._document.extras(entry),
            data_extras=self._data_extras(entry),
        )

    def _data_extras(self, node: Entry) -> Extras:
        """Of its mesh, or else its camera, or else its light. Blender gives a node only one."""
        document = self._document
        for key, table in (("mesh", "meshes"), ("camera", "cameras")):
            if key in node:
                return document.extras(document.follow(node, key, table))
        light = self._light_entry(node)
        return document.extras(light) if light else NO_EXTRAS

    def _skin_of(self, node: Entry, mesh: FileMesh) -> NodeSkin | None:
        if "skin" not in node:
            return None
        entry = self._document.follow(node, "skin", "skins")
        if not mesh.joints:
            return None
        if entry not in self._skins:
            self._skins[entry] = self._skin(entry)
        skin = self._skins[entry]
        if mesh.joints > len(skin.joints):
            raise node.fault(
                f"has a mesh that uses joint {mesh.joints - 1}, "
                f"but {entry} has only {len(skin.joints)} joints"
            )
        return skin

    def _skin(self, entry: Entry) -> NodeSkin:
        joints = entry.indices("joints", self._entries, "nodes")
        limits.check(str(entry), len(joints), MAX_JOINTS, "joints")
        if "inverseBindMatrices" not in entry:
            identities = np.tile(np.eye(4, dtype=np.float32), (len(joints), 1, 1))
            return NodeSkin(joints, frozen(identities))
        accessor = self._accessors.find(entry, "inverseBindMatrices")
        columns = self._accessors.finite(accessor, "MAT4")
        if len(columns) < len(joints):
            raise entry.fault(f"has {len(joints)} joints, but {accessor} {len(columns)} matrices")
        matrices = columns[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1).copy()
        matrices[:, 3] = 0, 0, 0, 1  # Inverting leaves rounding errors there.
        return NodeSkin(joints, frozen(matrices))

    def _camera_of(self, node: Entry) -> NodeCamera | None:
        if "camera" not in node:
            return None
        return read_camera(self._document.follow(node, "camera", "cameras"))

    def _light_of(self, node: Entry) -> NodeLight | None:
        light = self._light_entry(node)
        return read_light(light) if light else None

    def _light_entry(self, node: Entry) -> Entry | None:
        link = node.extension("KHR_lights_punctual")
        return self._lights[link.index("light", self._lights, "lights")] if link else None


def _instance(node: Node, pose: Pose) -> Node:
    position, rotation, scale = pose
    instance = Node(
        "",
        (),
        position,
        rotation,
        scale,
        node.primitives,
        weights=node.weights,
        data_extras=node.data_extras,
    )
    instance.__dict__["_is_instance"] = True  # For saves in format 1, which lack these nodes.
    return instance


def _transform(node: Entry) -> tuple[tuple[float, ...], ...]:
    """Position, unit rotation and scale."""
    matrix = node.numbers("matrix", _IDENTITY)
    if matrix != _IDENTITY:  # Some exporters write an identity matrix beside the real parts.
        return tuple(tuple(part.tolist()) for part in decompose(np.reshape(matrix, (4, 4)).T))
    rotation = node.numbers("rotation", _NO_ROTATION)
    length = math.sqrt(math.fsum(part * part for part in rotation))
    return (
        node.numbers("translation", (0.0, 0.0, 0.0)),
        tuple(part / length for part in rotation) if length > 1e-30 else _NO_ROTATION,
        node.numbers("scale", (1.0, 1.0, 1.0)),
    )
