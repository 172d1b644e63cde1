"""Version 1 saves of model files that have not changed, but that 0.1.0 read in another way.

Never write the files again: mend the reader. Each game wrote its own after five steps, in a folder
with the model.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from support.gltf_builder import QUAD, QUAD_INDICES, QUAD_UVS, TRIANGLE, GltfBuilder

FOLDER = Path(__file__).with_name("version1")


def turned(gltf):
    """0.1.0 normalised this rotation to other last bits."""
    hips = gltf.node(name="hips")
    body = gltf.node(name="body", children=[hips], rotation=(0.1, 0.2, 0.3, 0.6))
    moves = (body, (0, 1, 0)), (hips, (10, 0, 0))
    gltf.animation(*((node, "translation", [0, 1], [(0, 0, 0), end]) for node, end in moves))


def instanced(gltf):
    attributes = {"TRANSLATION": gltf.accessor([(1, 0, 0), (2, 0, 0)])}
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    for size, name in enumerate([None, "fence", None], 1):
        mesh = gltf.mesh(gltf.primitive(np.multiply(TRIANGLE, size)))
        gltf.node(name=name, mesh=mesh, extensions=extensions if size < 3 else None)


def glossy(gltf):
    grey, finish = ({"index": gltf.texture([[level]])} for level in (100, 50))
    older = {"diffuseTexture": grey, "specularFactor": (0, 0, 0)}
    material = gltf.material(
        pbr={"baseColorTexture": grey, "metallicRoughnessTexture": finish, "roughnessFactor": 0.25},
        extensions={"KHR_materials_pbrSpecularGlossiness": older},
    )
    quad = gltf.primitive(QUAD, QUAD_INDICES, TEXCOORD_0=QUAD_UVS, material=material)
    gltf.node(mesh=gltf.mesh(quad))


def game_with(build, folder):
    gltf = GltfBuilder()
    build(gltf)
    path = gltf.write(folder / "model.glb")

    def setup(world):
        model = sf.load_model(path)
        root = sf.spawn_model(world, model, name="root")
        if model.clips:
            world.get(root, sf.Animator).play(0, root_motion="hips")

    return sf.Game(setup, hz=10)


def load(build, folder):
    return game_with(build, folder).load(shutil.copy(FOLDER / f"{build.__name__}.save", folder))


def test_other_rounding_is_not_taken_for_a_new_export_so_root_motion_keeps_its_node(tmp_path):
    world, unsaved = load(turned, tmp_path), game_with(turned, tmp_path).start()
    unsaved.step(8)

    world.step(3)

    place = world.world_position(world.find("root"))
    assert place.length() > 1
    assert place == pytest.approx(unsaved.world_position(unsaved.find("root")), abs=1e-5)


def test_a_node_with_instances_keeps_the_one_mesh_that_it_had(tmp_path):
    world = load(instanced, tmp_path)

    nodes = world.get(world.find("root"), sf.ModelInstance).nodes
    drawn = {entity: look.mesh.positions.max() for entity, look in world.query(sf.Renderable)}
    assert drawn == {nodes[0]: 1, nodes[1]: 2, nodes[2]: 3}
    world.save(tmp_path / "again.save")
    assert sf.Game(hz=10).load(tmp_path / "again.save").checksum() == world.checksum()


def test_a_specular_glossiness_material_opens_without_an_image_of_its_fallback(tmp_path):
    world = load(glossy, tmp_path)

    ((_, look),) = world.query(sf.Renderable)
    assert look.material.roughness == 0.25
    assert look.material.texture.image.pixels[0, 0, 0] == 100
    assert look.material.metallic_roughness_texture.image.pixels.min() == 255
