"""`Outlined`, against scipy's distances from what a plain picture shows."""

import numpy as np
import pytest
from scipy import ndimage

import stepframe as sf
from support.pictures import put, shows
from support.scenes import BLACK, BLUE, GREEN, RED, at, drawn, front_camera, skinned_quad


def has(picture, color):
    return (picture[..., :3] == color).all(axis=2)


def assert_goes_around(picture, shape, width, color=GREEN):
    """Pixels on the line's two rims may be partly covered."""
    outside = ndimage.distance_transform_edt(~shape)
    assert shape.any()
    assert has(picture, color)[(outside > 1.5) & (outside <= width - 0.9)].all()
    is_touched = picture[..., 1] > 0
    assert not is_touched[(outside > width + 2.5) | ndimage.binary_erosion(shape)].any()


LINE = sf.Outlined("lime", 4)


def test_a_square_gets_a_line_of_exactly_its_width_and_colour(world, renderer):
    front_camera(world, tonemap="agx", exposure=3)
    put(world, "red", 0, 0, 0, sf.Outlined("lime", 3))
    put(world, "red", 3, 3, 0, sf.Outlined((0, 0, 1, 0.5), 1.5), size=1)

    picture = drawn(renderer, world)

    across = [BLACK] * 21 + [GREEN] * 3 + [RED] * 16 + [GREEN] * 3 + [BLACK] * 21
    assert np.array_equal(picture[32, :, :3], across)
    assert np.array_equal(picture[:, 32, :3], across)
    assert shows(picture[8, 49:52, 2], (0, 0.25, 0.5))


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (0, {}),
        (4, {"viewport": sf.Viewport((0.2, 0.1, 0.8, 0.7))}),
        (0, {"passes": [sf.Pass(), sf.Pass()]}),
    ],
)
def test_it_goes_around_a_whole_model_as_it_is_posed(world, offscreen, samples, options):
    renderer = offscreen(**{"samples": samples} if samples else {})
    front_camera(world, orthographic_height=None, **options)
    root, joint, _ = skinned_quad(world)
    pose = world.get(joint, sf.Transform)
    pose.position, pose.rotation, pose.scale = (1, 1, 0), sf.Quat.from_euler(0.9, 0.4, 0.5), 4
    part = put(world, "red", -1, -1, mesh=sf.Mesh.sphere(), size=3)
    world.set_parent(part, root)
    shape = drawn(renderer, world)[..., 0] > 188  # Half covered.

    world.add(root, LINE)

    assert_goes_around(drawn(renderer, world), shape, 4)


def test_it_follows_what_shows_unless_it_goes_through_walls(world, renderer):
    front_camera(world)
    hero = put(world, "red", size=3)
    whole = has(drawn(renderer, world), RED)
    put(world, "blue", 2, 0, 1, size=(4, 8, 1))
    seen = has(drawn(renderer, world), RED)

    world.add(hero, LINE)
    assert_goes_around(drawn(renderer, world), seen, 4)

    world.add(hero, LINE.replace(through_walls=True))
    assert_goes_around(drawn(renderer, world), whole, 4)
    assert at(drawn(renderer, world), 1, 0) == BLUE


def test_a_surface_seen_edge_on_does_not_show_through_a_wall(world, renderer):
    front_camera(world)
    put(world, "blue", z=1, size=9)
    sliver = sf.Mesh([(-2, 0.02, -1), (2, 0.02, -1), (0, 0.045, -400)])
    put(world, sf.Material(unlit=True, double_sided=True), 0, 0, 0, LINE, mesh=sliver, size=1)

    assert has(drawn(renderer, world), BLUE).all()


def test_cut_outs_and_sprites_are_outlined_where_they_are_solid(world, renderer):
    front_camera(world)
    pixels = np.zeros((16, 16, 4), np.uint8)
    pixels[2:14, 2:6] = pixels[10:14, 2:14] = 255, 0, 0, 255
    letter = sf.Texture(pixels, filter="nearest")
    cut_out = put(world, sf.Material(texture=letter, unlit=True, alpha_mode="mask"), -2, 2)
    sprites = [world.spawn(sf.Transform((x, -2, 0), scale=2), sf.Sprite(letter)) for x in (-2, 2)]
    shape = has(drawn(renderer, world), RED)
    shape[:, 32:] = False

    world.add(cut_out, LINE)
    world.add(sprites[0], LINE)

    assert shape[:32].any()
    assert shape[32:].any()
    assert_goes_around(drawn(renderer, world), shape, 4)


def test_a_childs_own_replaces_its_parents_and_what_is_not_drawn_has_none(world, renderer):
    front_camera(world, layer_mask=1)
    parent = put(world, "red", 0, 0, 0, LINE, size=1)
    for x, part in ((-3, sf.Outlined(width=0)), (2, sf.Hidden()), (3, sf.Layers(2))):
        world.set_parent(put(world, "red", x, 0, 0, part, size=1), parent)
    picture = drawn(renderer, world)
    shape = has(picture, RED)
    shape[:, :16] = False

    assert_goes_around(picture, shape, 4)


def test_temporal_antialiasing_neither_shakes_it_nor_opens_holes_in_it(world, renderer):
    front_camera(world, orthographic_height=None, temporal_antialiasing=True)
    slanted = sf.Quat.from_euler(1.2, 0.4, 0.3)
    put(world, "red", 0, 0, 0, LINE, mesh=sf.Mesh.cube(), size=4, rotation=slanted)

    lines = [drawn(renderer, world)[..., 1] for _ in range(5)]

    assert ndimage.label(lines[0])[1] == 1
    assert all(np.array_equal(line, lines[0]) for line in lines)


@pytest.mark.parametrize("rect", [(0, 0, 1, 1), (0.25, 0.125, 0.75, 0.75)])
def test_temporal_antialiasing_does_not_shake_it_along_what_hides_it(world, renderer, rect):
    eye = front_camera(world, orthographic_height=None, viewport=sf.Viewport(rect))
    put(world, "red", 1, 0, 0, LINE, size=4)
    put(world, "blue", -1.5, 0, 2, size=5, rotation=sf.Quat.from_euler(z=0.2))
    plain = drawn(renderer, world)[..., 1]
    world.get(eye, sf.Camera).temporal_antialiasing = True

    assert all(np.array_equal(drawn(renderer, world)[..., 1], plain) for _ in range(4))


def test_what_shows_only_in_a_mirror_has_none_where_it_stands(world, renderer):
    front_camera(world, passes=[sf.Pass(2, mirror=((0, 0, 0), (0, 1, 0))), sf.Pass(1)])
    put(world, "red", -2, 2, 0, LINE, sf.Layers(2))
    put(world, "red", 2, 2, 0, LINE)

    picture = drawn(renderer, world)

    assert at(picture, -2, -2) == RED
    assert [has(half, GREEN).any() for half in np.hsplit(picture, 2)] == [False, True]


def test_a_floor_that_runs_behind_the_camera_has_one(world, renderer):
    front_camera(world, orthographic_height=None)
    floor = put(world, "red", 0, -1, 0, mesh=sf.Mesh.plane(), size=(2, 1, 40))
    shape = has(drawn(renderer, world), RED)
    world.add(floor, LINE)

    assert_goes_around(drawn(renderer, world)[:60], shape[:60], 4)


@pytest.mark.parametrize("options", [{"width": 33}, {"color": "glitter"}, {"through_walls": "x"}])
def test_a_bad_field_is_refused_by_name(options):
    with pytest.raises(sf.Error, match=f"Outlined.{next(iter(options))}"):
        sf.Outlined(**options)
