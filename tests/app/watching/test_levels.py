import numpy as np

import stepframe as sf
from support.gltf_builder import TRIANGLE, GltfBuilder


def export(edited, size, **extras):
    gltf = GltfBuilder()
    mesh = gltf.mesh(gltf.primitive(np.multiply(TRIANGLE, size)))
    gltf.node(name="Door", mesh=mesh, extras={"collider": "box", **extras})
    edited.write("level.glb", gltf.write(edited.folder / "export.glb").read_bytes())


def test_a_new_export_brings_its_properties_and_colliders_and_a_typo_pauses(edited):
    export(edited, 1, Door="gold")
    world = edited.start("""
        @dataclass
        class Door:
            key: str
            knocks: int = 0
        def setup(world):
            sf.spawn_level(world, sf.load_model("level.glb"), properties=[Door])
        sf.Game(setup).run()
    """)
    door = world.find("Door")
    world.get(door, edited.main.Door).knocks = 2
    edited.play(2)

    export(edited, 3, Dor="iron")
    edited.play(2)
    assert "the node 'Door', property 'Dor'" in edited.said
    assert world.extras(door)["Door"] == "gold"

    export(edited, 3, Door="iron")
    edited.play(2)
    assert (edited.said, edited.watch.notices) == ("", [])
    assert vars(world.get(door, edited.main.Door)) == {"key": "iron", "knocks": 2}
    assert world.extras(door)["Door"] == "iron"
    assert max(world.get(door, sf.Collider).size) == 3 * np.ptp(TRIANGLE, axis=0).max()
