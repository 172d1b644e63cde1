"""Reads an .obj file, and the .mtl files that it names, into a `Model`."""

from stepframe.engine.assets import limits
from stepframe.engine.assets.clip import Clips
from stepframe.engine.assets.model import Model, Node, Primitive
from stepframe.engine.assets.obj.geometry import Geometry
from stepframe.engine.assets.obj.materials import Materials
from stepframe.engine.assets.obj.parsing import ObjText
from stepframe.engine.assets.reading import Reading
from stepframe.engine.errors import AssetError

_INDEX_BYTES = 24  # A third of the largest vertex, since a corner has three indices.


def read_obj(reading: Reading) -> Model:
    """A root node for each object, with a primitive for each of its materials."""
    text = ObjText(reading)
    if not text.positions:
        raise AssetError("no line gives a vertex, as in `v 0 1 0`. Export it as Wavefront OBJ.")
    limits.check("the model", len({name for name, _, _ in text.parts}), limits.NODES, "nodes")
    limits.check("the model", len(text.parts), limits.PRIMITIVES, "primitives")
    geometry, materials = Geometry(text), Materials(reading, text.libraries)
    objects: dict[str, list[Primitive]] = {}
    for done, ((name, material_name, mode), part) in enumerate(text.parts.items()):
        reading.progress.show("mesh", done + 1, len(text.parts))
        reading.spend(_INDEX_BYTES * len(part.corners), f"the object {name[:60]!r}")
        material = materials.named(material_name)
        mesh = geometry.mesh(part, mode, with_tangents=material.normal_texture is not None)
        objects.setdefault(name, []).append(Primitive(mesh, material))
    if not objects:
        objects[""] = [Primitive(geometry.point_cloud(), materials.named(None))]
    nodes = tuple(Node(name, primitives=tuple(parts)) for name, parts in objects.items())
    return Model(reading.path, nodes, Clips(), scenes=(tuple(range(len(nodes))),), scene=0)
