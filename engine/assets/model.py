"""A loaded model: a forest of nodes, as a reader leaves it and `spawn_model` takes it.

Readers validate every index, so that nothing downstream has to.
"""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from stepframe.engine.arrays import Floats
from stepframe.engine.assets.clip import Channel, Clip, Clips
from stepframe.engine.assets.extras import NO_EXTRAS, HasExtras
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh


@dataclass(frozen=True)
class Primitive(HasExtras):
    """A mesh with its material. A node may have several."""

    mesh: Mesh
    material: Material
    variants: tuple[tuple[str, Material], ...] = ()
    """Names of the model's variants, each with the material that it has there."""
    material_extras: Mapping[str, Any] = NO_EXTRAS
    """The custom properties of `material` in the file."""
    _extras_fields = ("material_extras",)

    def material_in(self, variant: str | None) -> Material:
        """Its own material, unless that variant gives it another."""
        return dict(self.variants).get(variant, self.material) if variant else self.material


@dataclass(frozen=True)
class NodeCamera:
    """Holds values that `Camera` accepts: 0 < near < far, though an orthographic near may be 0."""

    near: float
    far: float
    fov_y: float
    orthographic_height: float | None


@dataclass(frozen=True)
class NodeLight:
    """Holds values that the light components accept. A range of 0 is no limit."""

    kind: Literal["directional", "point", "spot"]
    color: tuple[float, float, float]
    intensity: float
    range: float
    inner: float
    outer: float


@dataclass(frozen=True, eq=False)
class NodeSkin:
    """The joints that deform a node's meshes."""

    joints: tuple[int, ...]
    """Node indices. The meshes on this skin use no joint past its end."""
    inverse_bind: Floats
    """(joints, 4, 4), acting as `matrix @ vector`."""


@dataclass(frozen=True)
class Node(HasExtras):
    """One part of a model, which becomes an entity. Its pose is in its parent's space."""

    name: str = ""
    children: tuple[int, ...] = ()
    """Their indices among the model's nodes."""
    position: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    primitives: tuple[Primitive, ...] = ()
    skin: NodeSkin | None = None
    weights: tuple[float, ...] = ()
    """One for each morph target of its primitives. A weights channel on it has this width."""
    camera: NodeCamera | None = None
    light: NodeLight | None = None
    extras: Mapping[str, Any] = NO_EXTRAS
    """Its custom properties: in Blender, those of an object or a bone. Immutable."""
    data_extras: Mapping[str, Any] = NO_EXTRAS
    """Those of its mesh, light or camera, which Blender calls the object's data."""
    _extras_fields = "extras", "data_extras"


@dataclass(frozen=True, eq=False, repr=False)
class Model(HasExtras):
    """What `load_model` and `make_model` return. Immutable; its instances share its meshes."""

    path: Path
    nodes: tuple[Node, ...]
    """In the file's order. Each has at most one parent, and there is no cycle."""
    clips: Clips
    """Channels target node indices. A clip with no name in the file is named by its index."""
    scenes: tuple[tuple[int, ...], ...]
    """The root nodes of each scene. There is at least one scene."""
    scene: int
    """The default scene."""
    extras: Mapping[str, Any] = NO_EXTRAS
    """The custom properties of the default scene."""
    _extras_fields = ("extras",)

    def __post_init__(self) -> None:
        super().__post_init__()
        for index, clip in enumerate(self.clips):
            own = _Origins([(weakref.ref(self), index)])
            for part in (clip, *clip.channels):
                earlier = part.__dict__.get("_origins")
                part.__dict__["_origins"] = _Origins([*earlier.living(), *own]) if earlier else own

    @cached_property
    def variants(self) -> tuple[str, ...]:
        """The names of its material variants, for `spawn_model` and `set_variant`."""
        primitives = (each for node in self.nodes for each in node.primitives)
        return tuple(dict.fromkeys(name for each in primitives for name, _ in each.variants))

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        """The nodes of each name, in the file's order."""
        named: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            if node.name:
                named.setdefault(node.name, []).append(index)
        return named

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Model {self.path.name}: {len(self.nodes)} nodes, {len(self.clips)} clips>"


class _Origins(tuple[tuple[weakref.ref[Model], int], ...]):
    """The models that have a clip or a channel, oldest first, each with the index of the clip.

    The references are weak, so that to keep one clip does not keep a model's meshes and textures.
    """

    __slots__ = ()

    def living(self) -> list[tuple[weakref.ref[Model], int]]:
        return [(model, index) for model, index in self if model() is not None]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A weak reference cannot be pickled, so a pickled clip belongs to no model."""
        return _Origins, ()


def origin_of(part: Clip | Channel) -> tuple[Model, int] | None:
    """The oldest living model that has a clip or a channel, and the index of the clip in it."""
    for reference, index in part.__dict__.get("_origins", ()):
        if (model := reference()) is not None:
            return model, index
    return None
