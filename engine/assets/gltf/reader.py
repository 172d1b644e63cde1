"""Reads a .gltf or .glb file into a `Model`."""

from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.animations import Animations
from stepframe.engine.assets.gltf.buffers import Buffers
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.meshes import Meshes
from stepframe.engine.assets.gltf.nodes import Nodes
from stepframe.engine.assets.gltf.scenes import read_scenes
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.reading import Reading


def read_gltf(reading: Reading) -> Model:
    document = Document(reading)
    buffers = Buffers(document)
    accessors = Accessors(document, buffers)
    nodes = Nodes(document, accessors, Meshes(document, buffers, accessors)).read()
    scenes = read_scenes(document, nodes)
    scene = document.root.index("scene", scenes, "scenes") if "scene" in document.root else 0
    listed = document.table("scenes")
    return Model(
        path=reading.path,
        nodes=nodes,
        clips=Animations(document, accessors, nodes).read(),
        scenes=scenes,
        scene=scene,
        extras=document.extras(listed[scene]) if listed else {},
    )
