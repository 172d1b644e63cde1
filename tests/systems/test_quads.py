import math

import numpy as np
import pytest

import stepframe as sf
from support.scenes import BLACK, BLUE, GREEN, QUAD, RED, WHITE, at, drawn, flat, front_camera, srgb

SOLID = sf.Texture([[255]])
CORNERS = sf.Texture([[RED, GREEN], [BLUE, WHITE]], filter="nearest")
AROUND = [(-1, 1), (1, 1), (-1, -1), (1, -1)]


@pytest.fixture
def world(world):
    front_camera(world)
    return world


def sprite(world, sheet=SOLID, position=(0, 0, 0), *more, **options):
    return world.spawn(sf.Transform(position), sf.Sprite(sheet, **{"size": 4} | options), *more)


def emitter(world, position=(0, 0, 0), *more, **options):
    plain = {"burst": 1, "speed": 0, "size": 2, "color": "red", "texture": SOLID, "lifetime": 9}
    return world.spawn(sf.Transform(position), sf.Emitter(**plain | options), *more)


def extent(picture):
    """The left, bottom, right and top of what is not black, in metres."""
    rows, columns = np.nonzero(picture[..., :3].any(axis=2))
    return (
        columns.min() / 8 - 4,
        4 - (rows.max() + 1) / 8,
        (columns.max() + 1) / 8 - 4,
        4 - rows.min() / 8,
    )


@pytest.mark.parametrize(
    ("options", "colors"),
    [
        ({}, [RED, GREEN, BLUE, WHITE]),
        ({"flip_x": True}, [GREEN, RED, WHITE, BLUE]),
        ({"flip_y": True}, [BLUE, WHITE, RED, GREEN]),
        ({"color": "yellow"}, [RED, GREEN, BLACK, (255, 255, 0)]),
    ],
)
def test_a_sprite_shows_its_texture_upright(world, renderer, options, colors):
    sprite(world, CORNERS, **options)

    picture = drawn(renderer, world)

    assert [at(picture, *point) for point in AROUND] == colors


def test_a_sprite_is_sized_scaled_and_flipped_about_its_pivot(world, renderer):
    entity = sprite(world, position=(1, -2, 0), size=(2, 1), pivot=(0.25, 0))
    world.get(entity, sf.Transform).scale = (1, 3, 1)
    assert extent(drawn(renderer, world)) == (0.5, -2, 2.5, 1)

    world.get(entity, sf.Sprite).flip_x = True

    assert extent(drawn(renderer, world)) == (-0.5, -2, 1.5, 1)


@pytest.mark.parametrize("filter", ["linear", "nearest"])
def test_each_frame_of_a_sheet_shows_alone(world, renderer, filter):
    entity = sprite(world, sf.SpriteSheet(CORNERS.replace(filter=filter), 2, 2))
    world.get(entity, sf.Sprite).play(fps=60)

    for color in (RED, GREEN, BLUE, WHITE, RED):
        assert (drawn(renderer, world)[16:48, 16:48, :3] == color).all()
        world.step()


def test_sprites_of_a_sheet_are_one_draw_and_those_out_of_view_are_left_out(world, renderer):
    places = np.zeros((1000, 3))
    places[:, 0] = np.arange(1000) - 4
    sheet = sf.SpriteSheet(CORNERS, 2, 2)
    sprites = sf.Sprite.many(sheet=sheet, frame=np.arange(1000), size=(0.5, 0.5))
    world.spawn_many(1000, sf.Transform.many(position=places), sprites)

    picture = drawn(renderer, world)

    assert [at(picture, x, 0) for x in range(-2, 3)] == [BLUE, WHITE, RED, GREEN, BLUE]
    assert (renderer.stats.draw_calls, renderer.stats.instances) == (1, 9)


def test_sprites_are_drawn_by_order_then_depth_and_behind_what_is_solid(world, renderer):
    near = sprite(world, position=(0, 0, 2), color="red")
    far = sprite(world, CORNERS.replace(), (0, 0, 1), color="blue")
    sprite(world, position=(0, 0, 0), color="lime")
    seen = [at(drawn(renderer, world), 0.25, -0.25)]
    world.get(far, sf.Sprite).order = 1
    seen.append(at(drawn(renderer, world), 0.25, -0.25))
    world.spawn(sf.Transform((0, 0, 1.5)), flat("white"))
    seen.append(at(drawn(renderer, world), 0.25, -0.25))
    world.add(near, sf.Hidden())
    seen.append(at(drawn(renderer, world), 0.25, -0.25))

    assert seen == [RED, BLUE, RED, WHITE]


@pytest.mark.parametrize(
    ("facing", "width", "height"), [("fixed", 2, None), ("upright", 4, 2), ("camera", 4, 4)]
)
def test_a_billboard_turns_to_the_camera(world, renderer, facing, width, height):
    pose = world.get(1, sf.Transform)
    yaw = pitch = math.pi / 3
    pose.position = 10 * np.array([math.sin(yaw) / 2, math.sin(pitch), math.cos(yaw) / 2])
    pose.look_at((0, 0, 0))
    sprite(world, facing=facing, pivot=(0, 0))

    left, bottom, right, top = extent(drawn(renderer, world))

    assert (left, right) == (0, width)
    assert height is None or (bottom, top) == (0, height)


def test_sprites_and_particles_are_drawn_between_steps(renderer):
    def move(world):
        world.get(2, sf.Transform).position.x += 2

    def setup(world):
        front_camera(world)
        sprite(world, size=1)
        emitter(world, speed=120, spread=0, size=1)

    world = sf.Game(setup, fixed=[move]).start()
    world.step()

    assert extent(drawn(renderer, world, alpha=0.75)) == (-0.5, -0.5, 2, 2)


def test_a_particle_faces_the_camera_with_its_texture(world, renderer):
    pose = world.get(1, sf.Transform)
    pose.position = 10, 0, 0
    pose.look_at((0, 0, 0))
    emitter(world, size=4, texture=CORNERS, color="white")
    world.step()

    picture = drawn(renderer, world)

    assert [at(picture, *point) for point in AROUND] == [RED, GREEN, BLUE, WHITE]
    assert extent(picture) == (-2, -2, 2, 2)


@pytest.mark.parametrize(("additive", "red", "blue"), [(False, 0.35, 0.125), (True, 0.6, 1)])
def test_particles_blend_or_add_in_one_draw(world, renderer, additive, red, blue):
    world.spawn(sf.Transform((0, 0, -1)), flat("blue"))
    emitter(world, burst=3, color=(0.4, 0, 0, 0.5), additive=additive)
    world.step()

    assert at(drawn(renderer, world), 0, 0) == pytest.approx((srgb(red), 0, srgb(blue)), abs=2)
    assert (renderer.stats.draw_calls, renderer.stats.instances) == (2, 4)


def test_a_particle_with_no_texture_is_a_soft_dot(world, renderer):
    emitter(world, size=8, texture=None)
    world.step()

    picture = drawn(renderer, world)

    assert (at(picture, 0, 0), at(picture, 3.2, 3.2)) == (RED, BLACK)
    assert at(picture, 2.67, 0)[0] == pytest.approx(srgb(0.5), abs=4)


def test_emitters_are_sorted_among_sprites_and_obey_hidden_and_layers(world, renderer):
    near = emitter(world, (0, 0, 3), color="red")
    middle = sprite(world, position=(0, 0, 2), color="lime")
    far = emitter(world, (0, 0, 1), color="blue")
    world.get(1, sf.Camera).layer_mask = 1
    world.step()
    seen = [at(drawn(renderer, world), 0, 0)]
    for entity, change in ((near, sf.Hidden()), (middle, sf.Layers.of(1)), (far, sf.Layers.of(1))):
        world.add(entity, change)
        seen.append(at(drawn(renderer, world), 0, 0))

    assert seen == [RED, GREEN, BLUE, BLACK]


@pytest.mark.parametrize("between", ["emitter", "mesh"])
def test_what_is_blended_goes_between_two_sprites_of_a_sheet(world, renderer, between):
    sprite(world, position=(0, 0, 1), color="blue")
    sprite(world, position=(-2, 0, 3), color="lime")
    if between == "emitter":
        emitter(world, (0, 0, 2))
    else:
        glass = sf.Material("red", unlit=True, alpha_mode="blend")
        world.spawn(sf.Transform((0, 0, 2)), sf.Renderable(QUAD, glass))
    world.step()

    picture = drawn(renderer, world)

    assert [at(picture, x, 0) for x in (-0.25, 0.25, 1.5)] == [GREEN, RED, BLUE]


def test_a_pose_that_is_not_finite_spoils_nothing_else(world, renderer):
    sprite(world, position=(np.nan, 0, 0))
    emitter(world, (np.inf, 0, 0))
    sprite(world, size=2)
    world.step()

    with pytest.warns(sf.StepframeWarning, match="entity 2, entity 3"):
        picture = drawn(renderer, world)

    assert extent(picture) == (-1, -1, 1, 1)


def test_each_camera_of_a_split_screen_shows_them(renderer):
    world = sf.Game().start()
    for x in (0, 0.5):
        front_camera(world, viewport=sf.Viewport((x, 0, 0.5, 1)))
    sprite(world, position=(0, 2, 0), size=1, color="lime")
    emitter(world)
    world.step()

    picture = drawn(renderer, world)

    assert [at(picture, x, y) for y in (0, 2) for x in (-2, 2)] == [RED, RED, GREEN, GREEN]


@pytest.mark.parametrize(("local", "keys"), [(False, 1), (True, 3), (False, 40)])
def test_a_frame_holds_the_particles_that_are_read_one_by_one(world, rng, local, keys):
    colors = [tuple(each) for each in rng.uniform(size=(keys, 4)).tolist()]
    looks = {"color": colors, "size": rng.uniform(size=keys).tolist(), "local": local}
    motion = {"speed": (1, 3), "spread": 1, "drag": 0.5, "gravity": (0, -9, 0)}
    entity = emitter(world, (1, 2, 0), rate=900, lifetime=(0.5, 1), **looks, **motion)
    world.step(70)

    frame = sf.FramePlanner().plan(world, (64, 64), alpha=0.4)

    expected, matrices = sf.read_particles(world, entity, alpha=0.4), frame.instances["matrix"]
    assert len(expected) > 600
    expected = expected[np.argsort(expected[:, 2], kind="stable")]  # The camera looks down -Z.
    np.testing.assert_array_equal(matrices[:, :, 3], expected[:, :3])
    np.testing.assert_array_equal(matrices[:, 0, 0], expected[:, 3])
    np.testing.assert_allclose(frame.styles["color"], expected[:, 4:], rtol=2**-11, atol=2**-14)
    assert set(frame.instances[["mask", "joint", "morph"]].tolist()) == {(1, -1, -1)}


def test_particles_are_drawn_standing_still_in_a_frozen_state(renderer):
    world = sf.Game(front_camera, states=[sf.State("play"), sf.State("pause", frozen=True)]).start()
    emitter(world, speed=60, direction=(1, 0, 0), spread=0)
    world.step(2)
    moving = extent(drawn(renderer, world, alpha=0)), extent(drawn(renderer, world, alpha=1))
    assert moving[0] != moving[1]

    world.push_state("pause")
    world.step()
    x = sf.read_particles(world, next(world.query(sf.Emitter))[0])[0, 0]

    for alpha in (0, 0.5, 1):
        assert extent(drawn(renderer, world, alpha=alpha)) == pytest.approx((x - 1, -1, x + 1, 1))
