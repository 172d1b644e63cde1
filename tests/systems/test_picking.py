import numpy as np
import pytest

import stepframe as sf
from support.pictures import looking, put
from support.scenes import drawn, front_camera, quad, skinned_quad

SIZE = (64, 64)


def test_a_ray_goes_through_its_pixel_of_a_viewport_at_any_pixel_ratio(world):
    camera = world.spawn(
        sf.Transform((1, 2, 3)), sf.Camera(np.pi / 2, viewport=sf.Viewport((0.5, 0.5, 0.5, 0.5)))
    )
    for ratio in (1, 2):
        origin, direction = sf.screen_ray(
            world, camera, (200 * ratio, 50 * ratio), (200 * ratio, 100 * ratio)
        )
        assert origin == pytest.approx((1, 2, 3))
        assert direction == pytest.approx(np.array([2, 1, -1]) / 6**0.5)


def test_an_orthographic_cameras_rays_are_parallel(world):
    origin, direction = sf.screen_ray(world, front_camera(world), (8, 16), SIZE)
    assert (origin.tolist(), direction.tolist()) == ([-3, 2, 10], [0, 0, -1])


@pytest.mark.parametrize("height", [None, 9])
def test_a_points_pixel_has_a_ray_through_the_point(world, rng, height):
    viewport = sf.Viewport((0.1, 0.3, 0.6, 0.5))
    camera = world.spawn(
        looking((4, 5, 6), (0, 1, 0)), sf.Camera(viewport=viewport, orthographic_height=height)
    )
    points = rng.uniform(-2, 2, (10, 3))
    for point, (x, y, depth) in zip(
        points, sf.world_to_screen(world, camera, points, (300, 200)), strict=True
    ):
        origin, direction = sf.screen_ray(world, camera, (x, y), (300, 200))
        assert np.cross(point - origin, direction) == pytest.approx(0, abs=1e-4)
        assert depth == pytest.approx((point - (4, 5, 6)) @ (-4, -4, -6) / 68**0.5, abs=1e-4)
    assert sf.world_to_screen(world, camera, (8, 9, 12), (300, 200))[2] < 0


def test_a_step_sees_the_present_camera_and_a_frame_the_drawn_one():
    seen = []

    def move(world):
        world.get(camera, sf.Transform).position.x += 2

    def look(world):
        seen.append(float(sf.screen_ray(world, camera, (32, 32), SIZE)[0].x))

    world = sf.Game(fixed=[move, look], frame=[look]).start()
    camera = front_camera(world)
    world.advance(1.25 / 60)
    assert seen == pytest.approx([2, 0.5])


def test_the_entity_at_each_pixel_is_the_one_that_is_drawn_there(world, renderer, rng):
    world.spawn(looking((1, 2, 7), (0, 0, 0)), sf.Camera(near=5, layer_mask=1))
    world.spawn(
        looking((0, 9, 1), (0, 0, 0)),
        sf.Camera(viewport=sf.Viewport((0.625, 0, 0.375, 0.5), order=1)),
    )
    world.spawn(looking((0, 0, 7), (0, 0, 0)), sf.Camera(layer_mask=2, order=1))
    holes = sf.Texture(
        [[(255, 255, 255, 255), (255, 255, 255, 0)]],
        filter="nearest",
        min_filter="nearest",
        mipmap_filter=None,
        scale=(2, 1),
    )
    plain = sf.Material(unlit=True)
    for index in range(24):
        material = plain.replace(alpha_mode="mask", texture=holes) if index % 3 else plain
        mesh, size = (
            (quad(), sf.Mesh.cube())[index % 2],
            rng.uniform(1, 2, 3) * rng.choice((-1, 1), 3),
        )
        layer = sf.Layers.of((index % 7 == 0 and 1) or 0)
        put(
            world,
            material,
            *rng.uniform(-3, 3, 3),
            layer,
            mesh=mesh,
            size=size,
            rotation=rng.normal(size=4),
        )
    world.get(skinned_quad(world, material=plain)[1], sf.Transform).position = (-1, 2, 1)
    put(world, plain, 9, 0, 0, sf.Morph([1]), mesh=quad(morph_positions=[[(-5, -1, 1)] * 4]))
    for entity, _ in world.query(sf.Renderable):
        world.add(entity, sf.Tint(f"#{entity:02x}0000"))
    ids = drawn(renderer, world)[1::3, 1::3, 0]
    centres = np.arange(1, 64, 3) + 0.5
    picked = [
        [sf.entity_at(world, (2 * x, 2 * y), (128, 128)) or 0 for x in centres] for y in centres
    ]
    assert len(np.unique(ids)) > 15
    assert np.count_nonzero(ids != picked) <= 2  # GL rounds vertices to 1/256 of a pixel.


def test_a_mask_looks_through_what_is_not_on_it_and_nothing_is_outside_the_target(world):
    front_camera(world)
    near, far = put(world, "red", z=1), put(world, "red", 0, 0, 0, sf.Layers.of(1), size=99)
    put(world, "red", 0, 0, 2, sf.Hidden())
    assert [sf.entity_at(world, (32, 32), SIZE, layer_mask=mask) for mask in (3, 2, 4)] == [
        near,
        far,
        None,
    ]
    assert sf.entity_at(world, (64, 32), SIZE) is sf.entity_at(world, (0, 0), (0, 0)) is None


def test_what_is_no_working_camera_is_refused(world):
    with pytest.raises(sf.Error, match="Camera"):
        sf.screen_ray(world, put(world, "red"), (0, 0), SIZE)
    with pytest.raises(sf.Error, match="no direction"):
        sf.screen_ray(world, world.spawn(sf.Transform(scale=0), sf.Camera()), (0, 0), SIZE)
