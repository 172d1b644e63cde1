"""Ambient occlusion, against the light that reaches a floor beside a wall."""

import numpy as np
import pytest

import stepframe as sf
from support.pictures import linear, looking
from support.scenes import drawn

SIZE = 64, 64
WHITE = sf.Material(roughness=1)
FROM_THE_WALL = np.array([0.1, 0.3, 0.5, 0.7, 1.4])


def corner(world, floor=WHITE, **options):
    """A floor at y = 0 and a wall at z = 0, in an ambient light of 1. Returns the camera."""
    camera = sf.Camera(**{"tonemap": "none", "ambient_occlusion": 1} | options)
    world.spawn(sf.AmbientLight(intensity=1), name="ambient")
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(40), floor))
    wall = sf.Renderable(sf.Mesh.cube((40, 40, 2)), WHITE)
    world.spawn(sf.Transform((0, 0, -1)), wall, name="wall")
    return world.spawn(looking((0, 3, 4), (0, 0, 0.5)), camera)


def floor_pixels(world, camera, size):
    points = np.outer(FROM_THE_WALL, (0, 0, 1))
    return sf.world_to_screen(world, camera, points, size)[:, :2].astype(int)


def along_the_floor(renderer, world, camera):
    x, y = floor_pixels(world, camera, renderer.size).T
    return linear(drawn(renderer, world))[y, x, 0]


def open_share(metres, reach=1.0):
    """Seen from above, the directions that meet the wall within reach are a segment of a disc."""
    a = np.minimum(metres / reach, 1)
    return 1 - (np.arccos(a) - a * np.sqrt(1 - a * a)) / np.pi


@pytest.mark.parametrize(
    ("size", "samples", "options"),
    [
        (SIZE, 0, {}),
        (SIZE, 4, {"orthographic_height": 5}),
        ((241, 361), 0, {}),  # So tall a picture is worked out at half its size.
        ((128, 96), 0, {"viewport": sf.Viewport((0.5, 0, 0.5, 0.7))}),
        (SIZE, 0, {"passes": [sf.Pass(depth=sf.DepthState("<"), stencil=sf.StencilState())]}),
    ],
)
def test_a_floor_beside_a_wall_loses_the_light_that_the_wall_hides(
    world, offscreen, size, samples, options
):
    renderer = offscreen(size, **{"samples": samples} if samples else {})
    camera = corner(world, **options)

    seen = along_the_floor(renderer, world, camera)

    rays = [sf.screen_ray(world, camera, p + 0.5, size) for p in floor_pixels(world, camera, size)]
    metres = np.array([start[2] - way[2] * start[1] / way[1] for start, way in rays])
    assert seen == pytest.approx(open_share(metres), abs=0.07)
    assert seen[-1] == 1


def test_strength_scales_what_is_lost(world, renderer):
    camera = corner(world)
    full = 1 - along_the_floor(renderer, world, camera)
    world.get(camera, sf.Camera).ambient_occlusion = 0.4

    assert 1 - along_the_floor(renderer, world, camera) == pytest.approx(0.4 * full, abs=0.01)


def test_an_open_floor_and_a_ball_far_above_it_are_not_dimmed(world, renderer):
    corner(world)
    world.despawn(world.find("wall"))
    world.spawn(sf.Transform((0, 2, 2.5)), sf.Renderable(sf.Mesh.sphere(0.4), WHITE))

    assert drawn(renderer, world)[10:, :, :3].min() >= 254


def test_it_dims_no_direct_light_and_no_unlit_colour(world, renderer):
    camera = world.get(corner(world, floor=sf.Material("gray", unlit=True)), sf.Camera)
    world.despawn(world.find("ambient"))
    world.spawn(looking((0, 1, 1), (0, 0, 0)), sf.DirectionalLight())
    with_it = drawn(renderer, world)
    camera.ambient_occlusion = 0

    assert with_it[..., :3].min() > 100
    assert np.array_equal(with_it, drawn(renderer, world))


@pytest.mark.parametrize("mode", ["blend", "mask"])
def test_glass_and_the_holes_of_a_cut_out_hide_no_light(world, renderer, mode):
    camera = corner(world)
    wall = world.find("wall")
    clear = sf.Material((1, 1, 1, 0.2), alpha_mode=mode)
    world.add(wall, world.get(wall, sf.Renderable).replace(material=clear))

    assert (along_the_floor(renderer, world, camera) == 1).all()


def test_a_mirror_shows_the_corner_as_the_camera_does(world, renderer):
    camera = world.get(corner(world), sf.Camera)
    straight = linear(drawn(renderer, world))[:, 44:56, 0]
    camera.passes = [sf.Pass(mirror=((0, 0, 0), (-1, 0, 0)))]

    assert straight.min() < 0.65
    assert linear(drawn(renderer, world))[:, 44:56, 0] == pytest.approx(straight, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [{"ambient_occlusion": 1.5}, {"shadows": "no"}, {"temporal_antialiasing": 0.5}],
)
def test_a_bad_setting_is_refused_by_name(options):
    with pytest.raises(sf.Error, match=f"Camera.{next(iter(options))}"):
        sf.Camera(**options)
