"""Instanced nodes, and what optimisers make of a model, against the plain model."""

from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.assets import limits
from support import yard
from support.gltf_builder import QUAD, QUAD_INDICES, GltfBuilder
from support.pictures import looking
from support.scenes import drawn, front_camera

SAMPLES = Path(yard.__file__).parents[1] / "engine" / "assets" / "samples"
INSTANCING = "EXT_mesh_gpu_instancing"
PLACES = [(-2, 0, 0), (0, 1, 0), (2, -1, 0)]
TURNS = [(0, 0, 0, 1), (0, 0, 0.6, 0.8), (0, 0, -0.28, 0.96)]
SIZES = [(0.5, 0.3, 1), (-0.4, 0.6, 1), (0.7, 0.2, 1)]


def picture(renderer, path, clip):
    world = sf.Game(front_camera).start()
    world.spawn(looking((2, 3, 4), (0, 0, 0)), sf.DirectionalLight(intensity=2))
    world.get(sf.spawn_model(world, sf.load_model(path)), sf.Animator).play(clip)
    world.step(40)
    return drawn(renderer, world)[..., :3].astype(int)


@pytest.mark.parametrize("name", ["yard_transformed.glb", "yard_packed.glb"])
def test_an_optimised_model_looks_like_its_original(renderer, tmp_path, name):
    original = picture(renderer, yard.write(tmp_path / "yard.glb"), "wave")

    optimised = picture(renderer, SAMPLES / name, "wave")

    assert original.any(axis=2).sum() > 700
    # Rounded vertices move an edge across a few pixels.
    assert (np.abs(optimised - original).max(axis=2) > 4).sum() <= 7


def instances(gltf, **attributes):
    gltf.use(INSTANCING, required=True)
    accessors = {name: gltf._accessor_of(values) for name, values in attributes.items()}
    return {INSTANCING: {"attributes": accessors}}


def row_of_flags(path, is_instanced):
    """Three morphing meshes of two primitives, under a node that moves and has a child."""
    gltf = GltfBuilder()
    parts = (
        gltf.primitive(
            np.add(QUAD, (0, y, 0)),
            QUAD_INDICES,
            targets=[{"POSITION": QUAD}],
            material=gltf.material(color, unlit=True),
        )
        for y, color in ((1, (1, 0, 0, 1)), (-1, (0, 1, 0, 1)))
    )
    mesh, own = gltf.mesh(*parts), [gltf.node(mesh=gltf.mesh(), translation=(0, -3, 0))]
    if is_instanced:
        turns = gltf.accessor(np.rint(np.multiply(TURNS, 32767)), "i2", normalized=True)
        extension = instances(gltf, TRANSLATION=PLACES, ROTATION=turns, SCALE=SIZES)
        row = gltf.node(mesh=mesh, children=own, extensions=extension, scale=(1.2, 1, 1))
        flags = [row]
    else:
        poses = zip(PLACES, TURNS, SIZES, strict=True)
        flags = [gltf.node(mesh=mesh, translation=p, rotation=r, scale=s) for p, r, s in poses]
        row = gltf.node(children=own + flags, scale=(1.2, 1, 1))
    morphs = [(flag, "weights", [0, 1], [0, 0.5]) for flag in flags]
    gltf.animation((row, "translation", [0, 1], [(0, 0, 0), (0, 0.7, 0)]), *morphs, name="go")
    return gltf.write(path)


def test_instances_are_drawn_as_child_nodes_at_their_poses_would_be(renderer, tmp_path):
    expected = picture(renderer, row_of_flags(tmp_path / "plain.glb", False), "go")

    found = picture(renderer, row_of_flags(tmp_path / "instanced.glb", True), "go")

    assert expected.any(axis=2).sum() > 300
    assert np.array_equal(found, expected)


def test_instances_are_in_a_models_collider_and_in_a_save(world, tmp_path):
    gltf = GltfBuilder()
    gltf.node(mesh=gltf.mesh(), extensions=instances(gltf, TRANSLATION=PLACES))
    model = sf.load_model(gltf.write(tmp_path / "row.glb"))
    sf.spawn_model(world, model, sf.Collider.mesh(model))
    world.step()
    world.save(tmp_path / "game.save")

    loaded = sf.Game().load(tmp_path / "game.save")

    assert loaded.checksum() == world.checksum()
    hits = [
        sf.cast_ray(loaded, (x + 0.1, y + 0.1, 5), (0, 0, -1)) for x, y, _ in [*PLACES, (0, 0, 0)]
    ]
    assert [hit is not None for hit in hits] == [True, True, True, False]


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"TRANSLATION": PLACES, "SCALE": SIZES[:2]}, "has both 2 and 3 instances"),
        ({"ROTATION": PLACES}, "must be VEC4"),
        ({"SCALE": [(np.nan, 1, 1)]}, "NaN"),
        ({"SCALE": [(3e38, 1, 1)]}, "not within"),
        ({"_ID": range(9)}, "has 10 nodes, and the limit is 9"),
    ],
)
def test_bad_or_too_many_instances_are_refused(tmp_path, monkeypatch, attributes, words):
    monkeypatch.setattr(limits, "NODES", 9)
    gltf = GltfBuilder()
    gltf.node(mesh=gltf.mesh(), extensions=instances(gltf, **attributes))

    with pytest.raises(sf.AssetError, match=words):
        sf.load_model(gltf.write(tmp_path / "bad.glb"))
