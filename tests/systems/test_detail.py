"""Draw distances and levels of detail: which mesh each entity is drawn with, and how it looks."""

import gc
import weakref

import numpy as np
import pytest
from scipy import ndimage

import stepframe as sf
from stepframe.demos.figure import spawn_figure
from stepframe.engine.assets.simplifying import levels_of
from support.needs import real_models
from support.pictures import looking
from support.scenes import drawn, flat, front_camera, quad, skinned_quad

SIZE = 320, 180
FULL, MEDIUM, COARSE = quad(), quad(), quad()
BY_HAND = sf.LevelsOfDetail([(10, MEDIUM), (20, COARSE)])
GLASS = sf.Material((1, 1, 1, 0.5), alpha_mode="blend", unlit=True)


def instances_drawn(frame):
    """The mesh, winding and position of each instance: of the shadows, and of the view."""
    shadows, seen = [], []
    out = shadows
    for op, data in frame.commands:
        if op is sf.RenderOp.START_VIEWPORT:
            out = seen
        elif op is sf.RenderOp.RENDER_GEOMETRY:
            rows = frame.instances["matrix"][data.first : data.first + data.length]
            out += [(data.mesh, data.mirrored, tuple(row[:, 3].tolist())) for row in rows]
    return shadows, seen


def triangles(world, size=SIZE):
    _, seen = instances_drawn(sf.FramePlanner().plan(world, size))
    return sum(len(mesh.indices) // 3 for mesh, _, _ in seen)


def test_each_entity_and_its_shadow_get_the_mesh_that_its_distance_asks_for(world, rng):
    world.spawn(sf.Transform(), sf.Camera(2.5))
    world.spawn(looking((0, 1, 1), (0, 0, 0)), sf.DirectionalLight(shadows=True))
    planner, expected = sf.FramePlanner(), {}
    for _ in range(3):  # The planner's tables must follow entities that come and go.
        for entity in list(expected)[::3]:
            world.despawn(entity)
            del expected[entity]
        for position in rng.uniform((-2, -2, -40), (2, 2, -2), (60, 3)).astype(np.float32):
            has_levels, is_limited, is_mirrored, is_glass = rng.random(4) < (0.7, 0.5, 0.3, 0.2)
            parts = [BY_HAND] * int(has_levels) + [sf.DrawDistance(30, near=5)] * int(is_limited)
            root = world.spawn(sf.Transform(position), *parts)
            look = (
                sf.Renderable(FULL, GLASS) if is_glass else flat(rng.choice(["red", "tan"]), FULL)
            )
            pose = sf.Transform(scale=(-1 if is_mirrored else 1, 1, 1))
            world.spawn(pose, look, parent=root)
            metres = np.linalg.norm(position)
            mesh = [FULL, MEDIUM, COARSE][min(int(metres // 10), 2)] if has_levels else FULL
            is_drawn = 5 <= metres < 30 or not is_limited
            expected[root] = is_drawn, is_glass, (mesh, is_mirrored, tuple(position.tolist()))

        frame = planner.plan(world, SIZE)

        shadows, seen = instances_drawn(frame)
        solid = {
            each for is_drawn, is_glass, each in expected.values() if is_drawn and not is_glass
        }
        glass = [each for is_drawn, is_glass, each in expected.values() if is_drawn and is_glass]
        assert set(seen[: len(solid)]) == solid
        assert seen[len(solid) :] == sorted(glass, key=lambda each: each[2][2])
        assert {(m, at) for m, _, at in shadows} == {(m, at) for m, _, at in solid}
        assert len(frame.views[0].entities) == len(seen)


def test_a_level_is_one_draw_call_however_its_entities_are_mixed(world, renderer, rng):
    world.spawn(sf.Transform(), sf.Camera())
    places = sf.Transform.many(position=rng.uniform((0, 0, -30), (0, 0, -2), (200, 3)))
    world.spawn_many(200, places, flat("red", FULL), BY_HAND)

    renderer.draw(world)

    assert (renderer.stats.draw_calls, renderer.stats.triangles) == (3, 400)


def test_distance_is_from_each_camera_to_the_entity_that_has_the_component(world):
    cameras = [world.spawn(sf.Transform((0, 0, z)), sf.Camera(order=z)) for z in (5, 50)]
    root = world.spawn(sf.Transform(), sf.DrawDistance(10))
    far_child = world.spawn(sf.Transform((0, 0, -80)), flat("red"), parent=root)
    _, _, skinned = skinned_quad(world)
    world.add(skinned, sf.Transform((0, 0, 48)))  # A skinned mesh's own pose places nothing.
    world.add(skinned, sf.DrawDistance(10))

    near, far = sf.FramePlanner().plan(world, SIZE).views

    assert [near.camera, far.camera] == cameras
    assert (near.entities.tolist(), far.entities.tolist()) == ([far_child], [skinned])


def test_sprites_particles_features_and_picking_keep_to_a_draw_distance(renderer):
    shown = []
    sketch = sf.Feature("sketch", draw=lambda _, drawing: shown.extend(drawing.shows([root])))
    world = sf.Game(features=[sketch]).start()
    eye = front_camera(world)
    root = world.spawn(sf.Transform(), flat("red"), sf.DrawDistance(11))
    world.spawn(sf.Transform((2, 0, 0)), sf.Sprite(sf.Texture([[255]])), parent=root)
    world.spawn(sf.Transform((-2, 0, 0)), sf.Emitter(burst=5), parent=root)
    world.step(2)
    found = []
    for world.get(eye, sf.Transform).position.z in (10, 12):
        renderer.draw(world)
        found.append((renderer.stats.instances, sf.entity_at(world, (32, 32), (64, 64))))

    assert found == [(7, root), (0, None)]
    assert shown == [True, False]


def test_a_generated_level_strays_by_about_a_pixel_at_any_size(world, renderer):
    camera = world.get(front_camera(world), sf.Camera)
    figure = spawn_figure(world, sf.Transform((0, -3.5, 0), sf.Quat.from_euler(y=1.4), 4))
    world.get(figure, sf.Animator).play("run")
    world.spawn(sf.AmbientLight(intensity=1))
    world.step(9)
    counts = []
    for camera.orthographic_height in (16, 32, 64):
        full = drawn(renderer, world)[..., :3].any(axis=2)
        counts.append(renderer.stats.triangles)
        world.add(figure, sf.LevelsOfDetail())
        simple = drawn(renderer, world)[..., :3].any(axis=2)
        world.remove(figure, sf.LevelsOfDetail)
        counts[-1] = renderer.stats.triangles / counts[-1]

        assert ndimage.distance_transform_edt(~full)[simple].max() < 2
        assert ndimage.distance_transform_edt(~simple)[full].max() < 2.5
    assert 1 > counts[0] >= counts[1] >= counts[2] < counts[0] / 2


@pytest.mark.parametrize("scale", [1, 50])
def test_a_spheres_level_is_the_coarsest_within_the_pixels_asked_for(world, scale):
    """How far a level strays is taken from the true sphere, at the middles of its triangles."""
    sphere = sf.Mesh.sphere(1)
    world.spawn(sf.Transform(), sf.Camera(far=1e6))
    ball = world.spawn(sf.Transform(scale=scale), flat("red", sphere), sf.LevelsOfDetail(pixels=2))
    strays = []
    for metres in (8, 20, 40):
        world.get(ball, sf.Transform).position.z = -metres * scale
        _, [(mesh, _, _)] = instances_drawn(sf.FramePlanner().plan(world, (720, 720)))
        middles = mesh.positions[mesh.indices.reshape(-1, 3)].mean(axis=1)
        pixels_a_radius = 360 / np.tan(np.pi / 6) / (metres - 1)
        strays.append((1 - np.linalg.norm(middles, axis=1).min()) * pixels_a_radius)

    assert 0.6 < min(strays) < max(strays) < 2.5


def test_a_simplified_triangle_stays_in_its_own_piece_of_the_texture():
    sphere = sf.Mesh.sphere(segments=16)
    corners = sphere.positions[sphere.indices]
    is_upper = np.repeat(corners.reshape(-1, 3, 3).mean(axis=1)[:, 1] > 0, 3)
    uvs = corners[:, [0, 2]] / 10 + np.where(is_upper, 0.1, 0.9)[:, None]
    lift = np.array([corners * 2])

    levels = levels_of(sf.Mesh(corners, uvs=uvs, morph_positions=lift))

    assert len(levels) >= 3
    for _, level in levels:
        assert np.ptp(level.uvs[level.indices].reshape(-1, 3, 2), axis=1).max() < 0.11
        assert np.array_equal(level.morph_positions[0], level.positions * 2)


def test_meshes_that_may_need_every_vertex_are_left_whole(world):
    world.spawn(sf.Transform((0, 0, 500)), sf.Camera())
    sphere = sf.Mesh.sphere()
    waves = sf.Material(unlit=True, shader=sf.Shader("void vertex(inout Vertex v) { }"))
    for look in (
        sf.Renderable(sphere, waves),
        flat("red", sf.Mesh(sphere.positions, sphere.indices, dynamic=True)),
        flat("red", sf.Mesh(sphere.positions, sphere.indices, mode="lines")),
    ):
        world.spawn(sf.Transform(), look, sf.LevelsOfDetail())

    assert triangles(world) == len(sphere.indices)


def test_levels_go_when_their_mesh_does(world):
    world.spawn(sf.Transform((0, 0, 50)), sf.Camera())
    sphere = sf.Mesh.sphere(segments=12)
    mesh, planner = sf.Mesh(sphere.positions, sphere.indices), sf.FramePlanner()
    entity = world.spawn(sf.Transform(), flat("red", mesh), sf.LevelsOfDetail())
    level = weakref.ref(instances_drawn(planner.plan(world, SIZE))[1][0][0])
    assert level() is not mesh

    world.despawn(entity)
    world.step(2)
    planner.plan(world, SIZE)
    del mesh
    gc.collect()

    assert level() is None


@pytest.mark.parametrize("path", real_models("Fox.glb"))
def test_2000_foxes_over_a_field_draw_at_most_a_quarter_of_the_triangles(world, rng, path):
    world.spawn(looking((0, 6, 73), (0, 0, 49)), sf.Camera())
    world.spawn(sf.AmbientLight())
    herd = world.spawn(sf.Transform())
    places = rng.uniform((-67, 0, -67), (67, 0, 67), (2000, 3))
    poses = sf.Transform.many(position=places, scale=0.01)
    sf.spawn_models(world, sf.load_model(path), 2000, poses, parent=herd)
    full = triangles(world, (1920, 1080))

    world.add(herd, sf.LevelsOfDetail())

    assert full / 50 < triangles(world, (1920, 1080)) <= full / 4


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.DrawDistance(5, near=5), "DrawDistance.far"),
        (lambda: sf.DrawDistance(5, near=-1), "DrawDistance.near"),
        (lambda: sf.LevelsOfDetail(pixels=0), "pixels"),
        (lambda: sf.LevelsOfDetail(FULL), "list of"),
        (lambda: sf.LevelsOfDetail([FULL]), r"is \(distance, mesh\)"),
        (lambda: sf.LevelsOfDetail([(9, FULL), (3, FULL)]), "near to far"),
        (lambda: sf.LevelsOfDetail([(9, sf.Mesh([]))]), "use a DrawDistance"),
    ],
)
def test_bad_arguments_are_refused(make, words):
    with pytest.raises(sf.Error, match=words):
        make()


def test_a_level_that_does_not_fit_the_skin_is_refused_or_else_not_drawn(world):
    front_camera(world)
    root, _, mesh = skinned_quad(world)
    misfit = sf.LevelsOfDetail([(0, quad(joints=[[5]] * 4, weights=[[1]] * 4))])
    with pytest.raises(sf.Error, match="joint 5"):
        world.add(mesh, misfit)

    world.add(root, misfit)
    with pytest.warns(UserWarning, match="joint 5"):
        _, [(used, _, _)] = instances_drawn(sf.FramePlanner().plan(world, SIZE))
    assert used is world.get(mesh, sf.Renderable).mesh
