import gc
import math

import numpy as np
import pytest

import stepframe as sf
from stepframe import learning
from stepframe.engine.gl import sensors
from stepframe.learning import cameras

pytestmark = pytest.mark.usefixtures("offscreen")

SIZE = 48, 32
SENSOR = learning.CameraSensor(SIZE, 1.0, far=30)


def show(world, mesh, material, *more, **pose):
    return world.spawn(sf.Transform(**pose), sf.Renderable(mesh, material), *more)


def as_the_renderer_draws(offscreen, world, eye):
    world.add(eye, sf.Camera(1.0, far=30, tonemap="none"))
    renderer = offscreen(SIZE)
    renderer.draw(world, alpha=1)
    world.remove(eye, sf.Camera)
    return renderer.read()[..., :3]


def share_that_differs(one, other, by):
    return (np.abs(one.astype(int) - other).max(axis=-1) > by).mean()


def test_depths_and_entities_are_those_that_rays_find_in_each_of_many_views(rng, monkeypatch):
    monkeypatch.setattr(cameras, "SHEET_SIDE", 100)  # Six views a pass, so there are two.
    world = sf.Game().start()
    for place, turn in zip(rng.uniform(-9, 9, (40, 3)), rng.normal(size=(40, 4)), strict=True):
        pose = {"position": place + np.sign(place) * 2, "rotation": turn, "scale": (3, 2, -2)}
        show(world, sf.Mesh.cube(), sf.Material(), sf.Collider.box(), **pose)
    turns = sf.Quat.from_euler(*rng.uniform(-3, 3, (3, 11)))
    eyes = world.spawn_many(11, sf.Transform.many(rotation=turns))
    before = world.checksum()

    seen = SENSOR.capture(world, eyes)

    y, x = (np.mgrid[:32, :48] + 0.5 - [[[16]], [[24]]]) / 16 * math.tan(0.5)
    ways = np.stack([x, -y, -np.ones_like(x)], axis=-1).reshape(-1, 3)
    for view, turn in enumerate(turns):
        hits = sf.cast_rays(world, (0, 0, 0), turn @ ways, 30)
        depths = np.where(hits.entity, hits.distance / np.linalg.norm(ways, axis=1), 30)
        assert (seen.entity[view].ravel() != hits.entity).mean() < 0.005
        assert (np.abs(seen.depth[view].ravel() - depths) > 0.02).mean() < 0.005
    assert len(np.unique(seen.entity)) > 20
    assert world.checksum() == before
    assert np.array_equal(SENSOR.capture(world, eyes[0]).entity.shape, (32, 48))
    assert SENSOR.capture(world, []).color.shape == (0, 32, 48, 3)


def test_unlit_colours_and_deformed_shapes_are_the_renderers(offscreen):
    world, cube = sf.Game().start(), sf.Mesh.cube()
    eye = world.spawn(sf.Transform((1, 1, 5), sf.Quat.from_euler(-0.2, 0.2)))
    pixels = np.uint8([[[255, 0, 0, 255], [0, 255, 0, 0]], [[0, 0, 255, 255], [90, 90, 0, 255]]])
    cut = sf.Material(texture=sf.Texture(pixels, filter="nearest"), unlit=True, alpha_mode="mask")
    plain = sf.Material("orange", unlit=True)
    show(world, cube, cut, position=(-2, 1, 0), scale=1.5)
    show(world, cube, plain, sf.Tint("cyan"), position=(2, 1, 0))
    show(world, cube, plain, sf.Hidden(), scale=3)
    show(world, cube, plain.replace(billboard="facing"), position=(2, -1, 0), scale=(1, 0.5, 0.1))
    is_top = cube.positions[:, 1:2] > 0
    bent = sf.Mesh(
        cube.positions,
        cube.indices,
        colors=np.abs(cube.normals),
        joints=is_top * np.array([1, 0, 0, 0]),
        weights=np.tile([1.0, 0, 0, 0], (24, 1)),
        morph_positions=[cube.positions * (1, 0, 0)],
    )
    joints = [world.spawn(sf.Transform(place)) for place in [(-1, -1, 0), (0, 0.5, 0)]]
    show(world, bent, plain, sf.Skin(joints, [np.eye(4)] * 2), sf.Morph([0.7]))

    seen = SENSOR.capture(world, eye)

    assert share_that_differs(seen.color, as_the_renderer_draws(offscreen, world, eye), 2) < 0.01
    assert len(np.unique(seen.entity)) == 5


@pytest.mark.parametrize("billboard", ["facing", "upright"])
@pytest.mark.parametrize("scale", [(3, 3, 1), (-3, 3, 1), (3, -3, 1), (-3, -3, 1)])
def test_a_mirrored_billboard_is_seen_as_the_renderer_draws_it(offscreen, billboard, scale):
    world = sf.Game().start()
    eye = world.spawn(sf.Transform((1, 1, 5), sf.Quat.from_euler(-0.2, 0.2)))
    corner = sf.Mesh([(0, 0, 0), (0.6, 0, 0), (0, 0.6, 0)])
    show(world, corner, sf.Material("red", unlit=True, billboard=billboard), scale=scale)

    seen = SENSOR.capture(world, eye)

    assert (seen.entity > 0).mean() > 0.02
    assert share_that_differs(seen.color, as_the_renderer_draws(offscreen, world, eye), 2) < 0.01


@pytest.mark.parametrize("flat", [False, True])
def test_diffuse_light_is_near_the_renderers(offscreen, flat):
    world, ball = sf.Game().start(), sf.Mesh.sphere(1.5)
    eye = world.spawn(sf.Transform((0, 0, 4)))
    ball = sf.Mesh(ball.positions, ball.indices, normals=ball.normals, flat=flat)
    show(world, ball, sf.Material("tan", roughness=1, emissive="#002000"), scale=(-1, 1, 1))
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.8)), sf.DirectionalLight("red", 1.5))
    world.spawn(
        sf.Transform((3, 0, 3)), sf.PointLight("lime", 12, range=6), sf.AmbientLight("#222")
    )
    world.spawn(sf.Transform((-0.5, 0, 4)), sf.SpotLight("blue", 12, inner=0.1, outer=0.3))
    world.spawn(sf.Transform(), sf.DirectionalLight(layer_mask=2))

    seen = SENSOR.capture(world, eye).color

    assert share_that_differs(seen, as_the_renderer_draws(offscreen, world, eye), 14) < 0.02
    assert seen.max(axis=(0, 1)).min() > 100  # Each light shows.


def test_the_mask_the_offset_the_background_and_a_sky_count():
    world = sf.Game().start()
    eye = world.spawn(sf.Transform(), sf.Sky(sf.Panorama([[[0.5, 0, 0]]])))
    show(world, sf.Mesh.cube(), sf.Material(), position=(0, 5, -2))
    wanted = show(world, sf.Mesh.cube(), sf.Material(), sf.Layers(2), position=(0, 5, -4))
    sensor = learning.CameraSensor((9, 9), offset=(0, 5, 0), layer_mask=2, background="#336699")

    color, depth, entity = sensor.capture(world, eye)

    assert (entity[4, 4], depth[4, 4]) == (wanted, pytest.approx(3.5))
    assert np.abs(color[4, 4] - np.array([188, 0, 0])).max() <= 1
    assert (entity[0, 0], depth[0, 0], color[0, 0].tolist()) == (0, 100, [0x33, 0x66, 0x99])


def test_a_mesh_is_followed_as_it_changes_and_released_when_it_goes():
    def gl_objects():
        return len(sensors._drawer()._device.objects)

    world, cube = sf.Game().start(), sf.Mesh.cube()
    eye = world.spawn(sf.Transform((0, 0, 3)))
    gc.collect()
    SENSOR.capture(world, eye)
    before = gl_objects()
    mesh = sf.Mesh(cube.positions, cube.indices, dynamic=True)
    entity = show(world, mesh, sf.Material())
    SENSOR.capture(world, eye)

    mesh.update(positions=cube.positions * 2)

    assert SENSOR.capture(world, eye).depth[16, 24] == pytest.approx(2)
    assert gl_objects() > before
    world.despawn(entity)
    del mesh
    for _ in range(2):
        gc.collect()
        assert not SENSOR.capture(world, eye).entity.any()
    assert gl_objects() == before
