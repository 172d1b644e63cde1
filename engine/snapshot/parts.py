"""The parts of a model, as a save names them, and finding them again in a later export.

A clip goes by its name. A mesh, a material or an image goes by the nodes that use it.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from stepframe.engine.assets.clip import Channel, Clip
from stepframe.engine.assets.images import MISSING_FACTOR
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model, Primitive
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.errors import AssetError

Entry = dict[str, Any]

_CLIP = re.compile(r"clip (\d+) (.*?)(?:, channel (\d+))?", re.DOTALL)
PRIMITIVE = re.compile(r"node (\d+), primitive (\d+)(?:, (.+))?", re.DOTALL)
_IN_VARIANT = " in the variant "
_CONVERTED_IMAGES = "texture", "metallic_roughness_texture"


class Use(NamedTuple):
    """One primitive that had a part when the save was written."""

    name: str | None
    """Of its node, or None if that has no name to itself."""
    node: int
    primitive: int
    primitives: int | None
    """How many the node had. A save in format 1 has neither this nor `shape`."""
    shape: str | None
    """A digest of its mesh."""

    @property
    def is_from_format_1(self) -> bool:
        return self.shape is None


class Found(NamedTuple):
    """What a loaded world was given for one part of a named node, and what that node has now."""

    use: Use
    given: object
    primitive: int
    variant: str | None
    """The one that the part belongs to, if it is not the primitive's own."""


class Parts:
    """Of one model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.found: dict[int, list[Found]] = {}
        """By present node. Nodes that shared a part were all given one, whatever they have now."""

    def entries(self) -> Iterator[tuple[object, Entry]]:
        """Each part, with what a save says of it."""
        for index, clip in enumerate(self.model.clips):
            yield clip, {"part": f"clip {index} {clip.name}"}
            for place, channel in enumerate(clip.channels):
                label = f"clip {index} {clip.name}, channel {place}"
                yield channel, {"part": label, "moves": self._moved_by(channel)}
        entries: dict[tuple[int, str | None], tuple[object, Entry]] = {}
        for use, primitive in self._uses:
            label = f"node {use.node}, primitive {use.primitive}"
            for role, part in _parts_of(primitive).items():
                entry = {"part": f"{label}, {role}" if role else label, "uses": []}
                entries.setdefault((id(part), role), (part, entry))[1]["uses"].append(use)
        for part, entry in entries.values():
            yield part, entry | {"nodes": len(self.model.nodes)}

    def find(self, entry: Entry) -> object:
        if match := PRIMITIVE.fullmatch(entry["part"]):
            node, primitive, role = match.groups()
            listed = entry.get("uses", [[None, int(node), int(primitive), None, None]])
            uses, count = [Use(*each) for each in listed], len(self.model.nodes)
            # Stepframe 0.1.0 made no nodes for instances, so its saves do not count them.
            least = self._first_instance if uses[0].is_from_format_1 else count
            return self._find_used(uses, role, least <= entry.get("nodes", count) <= count)
        if match := _CLIP.fullmatch(entry["part"]):
            clip = self._find_clip(int(match[1]), match[2])
            return clip if match[3] is None else self._find_channel(clip, int(match[3]), entry)
        raise self._lacks(repr(entry["part"]))

    def _find_clip(self, index: int, name: str) -> Clip:
        clips = self.model.clips
        if index < len(clips) and clips[index].name == name:
            return clips[index]
        if name not in clips:
            raise self._lacks(f"the clip {name!r}")
        return clips[name]

    def _find_channel(self, clip: Clip, place: int, entry: Entry) -> Channel:
        at_place = clip.channels[place : place + 1]
        for channel in (*at_place, *clip.channels) if "moves" in entry else at_place:
            if entry.get("moves") in (None, self._moved_by(channel)):
                return channel
        raise self._lacks(f"the channel {entry.get('moves', place)} of the clip {clip.name!r}")

    def _moved_by(self, channel: Channel) -> list[Any]:
        target = channel.target
        name = self._own_names[target] if isinstance(target, int) else None
        return [name or target, channel.path]

    def _find_used(self, uses: list[Use], role: str | None, is_alike: bool) -> object:
        """`is_alike` says that the model has as many nodes as it had."""
        places = [(use, place) for use in uses if (place := self._place_of(use, is_alike))]
        options = [
            (use, place, part)
            for use, place in places
            if (part := _parts_of(self._primitive(place)).get(role)) is not None
        ]
        if not options:
            if any(self._was_fallback(use, place, role) for use, place in places):
                return MISSING_FACTOR  # White, which leaves the saved material's own factors.
            first = uses[0]
            owner = repr(first.name) if first.name else f"number {first.node}"
            which = f" (primitive {first.primitive})" if first.primitive else ""
            raise self._lacks(f"the {role or 'mesh'} of the node {owner}{which}")
        votes = Counter(id(part) for _, _, part in options)
        given = max(options, key=lambda option: votes[id(option[2])])[2]
        variant = (role or "").partition(_IN_VARIANT)[2] or None
        for use, (node, primitive), _ in options:
            if use.name is not None and self._own_names[node] == use.name:
                self.found.setdefault(node, []).append(Found(use, given, primitive, variant))
        return given

    def _was_fallback(self, use: Use, place: tuple[int, int], role: str | None) -> bool:
        """Whether 0.1.0 took the image from the fallback of a specular-glossiness material."""
        is_converted = self._primitive(place).material.__dict__.get("_is_converted", False)
        return is_converted and use.is_from_format_1 and role in _CONVERTED_IMAGES

    def _place_of(self, use: Use, is_alike: bool) -> tuple[int, int] | None:
        """The node and the primitive that a use has become."""
        nodes = self.model.nodes
        if use.name in self._node_named:
            node = self._node_named[use.name]
        elif use.node < len(nodes) and self._within(use.node, use, by_shape=True) is not None:
            node = use.node
        elif use.shape in self._place_of_shape:
            return self._place_of_shape[use.shape]
        elif use.name is None and is_alike and use.node < len(nodes):
            node = use.node
        else:
            return None
        last_child = max(nodes[node].children, default=-1)
        if use.is_from_format_1 and last_child >= self._first_instance:
            node = last_child  # Stepframe 0.1.0 drew the mesh once, on the node itself.
        primitive = self._within(node, use, by_shape=False)
        return None if primitive is None else (node, primitive)

    def _within(self, node: int, use: Use, *, by_shape: bool) -> int | None:
        """A node's primitive of the same shape, or else, unless `by_shape`, of the same number."""
        shapes = [shape_of(each.mesh) for each in self.model.nodes[node].primitives]
        has_number = 0 <= use.primitive < len(shapes)
        if use.shape in shapes and not (has_number and shapes[use.primitive] == use.shape):
            return shapes.index(use.shape)
        return use.primitive if has_number and (use.shape in shapes or not by_shape) else None

    def _primitive(self, place: tuple[int, int]) -> Primitive:
        return self.model.nodes[place[0]].primitives[place[1]]

    @cached_property
    def _first_instance(self) -> int:
        """The nodes that the reader made for instances come last. This many come before them."""
        return sum("_is_instance" not in node.__dict__ for node in self.model.nodes)

    @cached_property
    def _own_names(self) -> list[str | None]:
        return own_names([node.name for node in self.model.nodes])

    @cached_property
    def _node_named(self) -> dict[str | None, int]:
        return {name: node for node, name in enumerate(self._own_names) if name}

    @cached_property
    def _uses(self) -> list[tuple[Use, Primitive]]:
        return [
            (Use(name, index, place, len(node.primitives), shape_of(each.mesh)), each)
            for index, (name, node) in enumerate(
                zip(self._own_names, self.model.nodes, strict=True)
            )
            for place, each in enumerate(node.primitives)
        ]

    @cached_property
    def _place_of_shape(self) -> dict[str | None, tuple[int, int]]:
        return {use.shape: (use.node, use.primitive) for use, _ in reversed(self._uses)}

    def _lacks(self, what: str) -> AssetError:
        return AssetError(
            f"it needs {what} of {self.model.path}, which has changed and lacks that. "
            "Put that part back, or the earlier file."
        )


class LoadedModels:
    """`world.cached(LoadedModels)`: what a load has found, while `after_load` systems run."""

    def __init__(self, _: object) -> None:
        self.parts: dict[Model, Parts] = {}


def own_names(names: list[str]) -> list[str | None]:
    """With None in place of each that is empty, or that another has too."""
    counts = Counter(names)
    return [name if name and counts[name] == 1 else None for name in names]


def shape_of(mesh: Mesh) -> str:
    if "_shape" not in mesh.__dict__:
        targets = 0 if mesh.morph_positions is None else len(mesh.morph_positions)
        content = b"%d " % targets + mesh.positions.tobytes() + mesh.indices.tobytes()
        mesh.__dict__["_shape"] = hashlib.sha256(content).hexdigest()[:16]
    shape: str = mesh.__dict__["_shape"]
    return shape


def _parts_of(primitive: Primitive) -> dict[str | None, object]:
    """By role: None for the mesh, "material", the material's fields that hold an image, and those
    again for each variant.
    """
    parts: dict[str | None, object] = {None: primitive.mesh, **_material_parts(primitive.material)}
    for name, material in primitive.variants:
        for role, part in _material_parts(material).items():
            parts[f"{role}{_IN_VARIANT}{name}"] = part
    return parts


def _material_parts(material: Material) -> dict[str | None, object]:
    images: dict[str | None, object] = {
        field: texture.image
        for field, texture in material._fields.items()
        if isinstance(texture, Texture) and isinstance(texture.image, Image)
    }
    return {"material": material, **images}
