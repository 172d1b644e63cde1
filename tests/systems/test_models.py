import json

import numpy as np
import pytest

import stepframe as sf
from support.gltf_builder import GltfBuilder
from support.needs import models_folder, real_models
from support.scenes import front_camera


def assert_pose(world, root, pose, tolerance):
    nodes = world.get(root, sf.ModelInstance).nodes
    for index, columns in pose["nodes"].items():
        expected = np.reshape(columns, (4, 4)).T
        error = np.abs(world.world_matrix(nodes[int(index)]) - expected).max()
        assert error <= tolerance * np.abs(expected).max(), f"node {index}"
    points = sf.deformed_vertices(world, root).astype(np.float64)
    assert len(points) == pose["vertex_count"]
    if len(points):
        ours = [points.min(axis=0), points.max(axis=0), points.mean(axis=0)]
        expected = np.array([pose["min"], pose["max"], pose["centroid"]])
        assert np.abs(ours - expected).max() <= tolerance * np.abs(expected).max()


@pytest.mark.parametrize("path", real_models("*.gltf", "*.glb"))
def test_a_real_model_takes_the_poses_that_three_js_computed(path):
    expected = json.loads(path.with_name(f"{path.name}.expected.json").read_text("utf-8"))
    tolerance = 1e-3 if path.stem == "SimpleSkin" else 1e-4  # Its rotation keys are not units.
    world = sf.Game().start()
    root = sf.spawn_model(world, sf.load_model(path))

    assert_pose(world, root, expected["rest"], tolerance)
    for clip in expected["animations"]:
        for sample in clip["samples"]:
            world.get(root, sf.Animator).play(clip["index"], time=sample["time"], speed=0)
            world.step()
            assert_pose(world, root, sample, tolerance)


def test_two_hundred_foxes_are_one_draw_call(world, renderer):
    fox = sf.load_model(next(models_folder().rglob("Fox.glb")))
    front_camera(world)
    world.spawn(sf.AmbientLight())
    for index in range(200):
        root = sf.spawn_model(world, fox, sf.Transform((index / 50 - 2, 0, 0), scale=0.01))
        world.get(root, sf.Animator).play("Run", time=index / 100)
    world.step()

    renderer.draw(world)

    assert (renderer.stats.draw_calls, renderer.stats.instances) == (1, 200)


@pytest.fixture
def model(tmp_path):
    """Node 0 has two primitives and a child with a light and a camera. Node 2 is in scene 1."""
    file = GltfBuilder()
    file.node(name="body", mesh=file.mesh(file.primitive(), file.primitive()), children=[1])
    file.node(name="eye", camera=file.camera(yfov=1, znear=0.5), extensions=file.light())
    file.node(name="spare")
    file.scene(0)
    file.scene(2)
    file.animation((1, "translation", [0, 1], [(0, 0, 0), (6, 0, 0)]), name="peer")
    return sf.load_model(file.write(tmp_path / "model.glb"))


def test_nodes_become_entities_with_a_child_for_each_primitive(world, model):
    parent = world.spawn()

    root = sf.spawn_model(world, model, sf.Layers.of(1), parent=parent)

    instance = world.get(root, sf.ModelInstance)
    body = instance.find("body")
    assert (world.parent(root), world.children(root)) == (parent, [body])
    assert instance.nodes == (body, instance.find("eye"), 0)
    assert [world.parent(entity) for entity, _ in world.query(sf.Renderable)] == [body, body]
    assert len(sf.build_render_list(world, layer_mask=1)) == 0
    with pytest.raises(KeyError, match="no node named 'spare'"):
        instance.find("spare")


def test_lights_cameras_and_other_scenes_come_only_when_asked(world, model):
    sf.spawn_model(world, model)
    assert world.count(sf.Camera) == world.count(sf.PointLight) == 0

    sf.spawn_model(world, model, lights=True, cameras=True)
    other = sf.spawn_model(world, model, scene=1)

    assert [camera.near for _, camera, _ in world.query(sf.Camera, sf.PointLight)] == [0.5]
    assert world.children(other) == [world.get(other, sf.ModelInstance).find("spare")]


def test_instances_share_meshes_and_play_apart(world, model):
    roots = [sf.spawn_model(world, sf.load_model(model.path)) for _ in range(2)]

    world.get(roots[1], sf.Animator).play("peer")
    world.step(10)

    eyes = [world.get(root, sf.ModelInstance).find("eye") for root in roots]
    assert [world.world_matrix(eye)[0, 3] for eye in eyes] == pytest.approx([0, 1])
    assert len({each.mesh for _, each in world.query(sf.Renderable)}) <= 2


def test_a_refused_spawn_leaves_no_part_of_the_model(world, model):
    with pytest.raises(sf.Error, match="is a class"):
        sf.spawn_model(world, model, sf.Hidden)

    assert world.count() == 0
