"""Colliders that fit a level's nodes, as it is spawned and again after a new export."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from stepframe.components.colliders import Collider
from stepframe.components.fitted_collider import FittedCollider
from stepframe.components.model_instance import ModelInstance
from stepframe.engine.assets.made_models import make_model
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model, Node, Primitive
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.vectors import Quat
from stepframe.engine.physics.shapes import Kind, geometry_of
from stepframe.engine.world.world import World

MESH_SHAPES = "mesh", "convex"
_EMPTY_SIZE = 2.0
"""Blender draws a cube or a sphere empty this wide, before its scale."""
_THINNEST = 0.001
"""A box round a flat mesh still needs some volume."""
_MOST_SHEAR = 0.02
"""The cosine of the angle between two axes: a box's corner is then 2 cm out for each metre."""

_joined: WeakValueDictionary[tuple[Mesh, ...], Model] = WeakValueDictionary()
"""One source for the same meshes, since a checksum sees which colliders are shared."""


def collider_for(node: Node, shape: Kind, **options: Any) -> Collider:
    """Round the node's meshes, or round an empty. A `size` or an `offset` replaces the fitted."""
    if shape in MESH_SHAPES:
        if "size" in options:
            raise BadValueError(f"A {shape} collider has no size. Scale the object instead.")
        return Collider(shape, source=_source_of(node), **options)
    size, centre = _bounds(node)
    if "size" in options:
        size = np.ones(3) * options.pop("size")
    if shape == "sphere":
        size[:] = size.max()
    elif shape == "capsule":
        size[0] = size[2] = max(size[0], size[2])
        size[1] = size.max()
    return Collider(shape, size, **{"offset": centre} | options)


def shape_that_suits(node: Node, wanted: Kind) -> Kind | None:
    """For a mesh that has no mark of its own: a flat one has no hull, and lines have no surface."""
    geometry = geometry_of(_source_of(node))
    if wanted == "convex" and geometry.has_volume:
        return wanted
    return "mesh" if len(geometry.triangles) else None


def is_sheared(lineage: tuple[Node, ...]) -> bool:
    """For a node and then its ancestors. A mesh is drawn sheared, but a collider stays square."""
    axes = np.eye(3)
    for node in lineage:
        axes = np.asarray(Quat(node.rotation) @ (axes * node.scale), float)
    others = np.roll(axes, 1, axis=0)
    lengths = np.linalg.norm(axes, axis=1) * np.linalg.norm(others, axis=1)
    return bool((np.abs((axes * others).sum(axis=1)) > _MOST_SHEAR * lengths).any())


def meshes_of(holder: Node) -> tuple[Mesh, ...]:
    return tuple(each.mesh for each in holder.primitives)


def _source_of(node: Node) -> Mesh | Model:
    """A node has a mesh for each material. A model of them is saved as references to the file."""
    meshes = meshes_of(node)
    if len(meshes) == 1:
        return meshes[0]
    if (joined := _joined.get(meshes)) is None:
        primitives = tuple(Primitive(mesh, Material()) for mesh in meshes)
        joined = _joined[meshes] = make_model([Node(primitives=primitives)], name="meshes")
    return joined


def _bounds(node: Node) -> tuple[Any, Any]:
    """The size and the centre of the box round its meshes, in its own space."""
    points = np.concatenate([np.zeros((0, 3)), *(each.positions for each in meshes_of(node))])
    if not len(points):
        return np.full(3, _EMPTY_SIZE), np.zeros(3)
    low, high = points.min(axis=0), points.max(axis=0)
    return np.maximum(high - low, _THINNEST), (low + high) / 2


def refit_colliders(world: World) -> None:
    """After a load. A collider to which the game has given another shape is left alone."""
    if not world.storage.has(FittedCollider):
        return
    made: dict[tuple[Collider, tuple[Mesh, ...]], Collider] = {}
    for _, instance in world.query(ModelInstance):
        for node, entity in zip(instance.model.nodes, instance.nodes, strict=True):
            if node.primitives and world.has(entity, FittedCollider):
                saved = world.get(entity, FittedCollider).collider
                if (key := (saved, meshes_of(node))) not in made:
                    made[key] = _fitted_again(saved, node)
                if made[key] != saved:
                    _replace(world, entity, saved, made[key])


def _fitted_again(saved: Collider, node: Node) -> Collider:
    if isinstance(saved.source, Model):
        _joined.setdefault(meshes_of(saved.source.nodes[0]), saved.source)
    if saved.shape not in MESH_SHAPES:
        fresh = collider_for(node, saved.shape)
        return saved.replace(size=fresh.size, offset=fresh.offset)
    shape = shape_that_suits(node, saved.shape)
    return saved.replace(shape=shape, source=_source_of(node)) if shape else saved


def _replace(world: World, entity: int, saved: Collider, fresh: Collider) -> None:
    world.add(entity, FittedCollider(fresh))
    held = world.get(entity, Collider) if world.has(entity, Collider) else None
    if held is not None and _form(held) == _form(saved):
        world.add(entity, held.replace(**_form(fresh)))


def _form(collider: Collider) -> dict[str, Any]:
    return {name: getattr(collider, name) for name in ("shape", "size", "source", "offset")}
