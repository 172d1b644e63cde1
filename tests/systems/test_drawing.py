"""Faults that users of other engines have met, each with its right picture."""

import numpy as np
import pytest

import stepframe as sf
from support.pictures import looking, put, shows
from support.scenes import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    at,
    drawn,
    flat,
    front_camera,
    quad,
    skinned_quad,
)

ALPHAS = 0, 0.3, 0.5, 1


def middle_of(picture, channel=0):
    """The world x and y of the middle of what is bright in a `front_camera` picture."""
    rows, columns = np.nonzero(picture[..., channel] > 128)
    return (columns.mean() + 0.5) / 8 - 4, 4 - (rows.mean() + 0.5) / 8


def test_what_is_spawned_or_snapped_shows_in_its_new_place_at_every_alpha(renderer):
    def place(world):
        if world.time.tick == 1:
            world.get(put(world, "red"), sf.Transform).position.x = 8
        for entity, pose, _ in world.query(sf.Transform, sf.Renderable):
            if world.time.tick == 2:
                pose.position.x = 100
                world.poses.snap(entity)

    world = sf.Game(fixed=[place]).start()
    camera = front_camera(world)
    for x in (8, 100):
        world.step()
        world.get(camera, sf.Transform).position.x = x
        assert {middle_of(drawn(renderer, world, alpha=a)) for a in ALPHAS} == {(0, 0)}


def test_a_followed_target_stays_on_its_pixel(renderer):
    def run(world):
        world.get(target, sf.Transform).position += (1.3, 0.4, 0)

    world = sf.Game(fixed=[run]).start()
    target = put(world, "red")
    world.spawn(sf.Transform(), sf.Camera(), sf.Follow(target, (0, 0, 6)))
    world.step(3)
    assert {middle_of(drawn(renderer, world, alpha=a)) for a in ALPHAS} == {(0, 0)}


def test_a_frame_systems_write_shows_while_the_rest_interpolates(renderer):
    def step(world):
        world.get(moved, sf.Transform).position.x += 1

    def frame(world):
        world.get(moved, sf.Transform).position.z = 3

    world = sf.Game(fixed=[step], frame=[frame]).start()
    moved = put(world, "red")
    put(world, "blue", z=2.9, size=8)
    front_camera(world)
    world.advance(1.5 / 60)
    assert middle_of(drawn(renderer, world)) == (0.5, 0)


def test_a_turning_bone_keeps_its_length_between_steps(renderer):
    def turn(world):
        world.get(joint, sf.Transform).rotate((0, 0, 1), np.pi / 2)

    world = sf.Game(fixed=[turn]).start()
    joint = world.spawn(sf.Transform())
    world.spawn(sf.Transform(position=(3, 0, 0)), flat("red"), parent=joint)
    front_camera(world)
    world.step()
    assert middle_of(drawn(renderer, world, alpha=0.5)) == pytest.approx([4.5**0.5] * 2, abs=0.04)


def test_a_mesh_that_is_skinned_or_morphed_into_view_is_drawn(world, renderer):
    front_camera(world)
    root, joint, _ = skinned_quad(world)
    world.get(root, sf.Transform).position.x = 50
    world.get(joint, sf.Transform).position.x = -52
    put(
        world,
        "lime",
        50,
        0,
        0,
        sf.Morph([1]),
        size=1,
        mesh=quad(morph_positions=[[(-48, 0, 0)] * 4]),
    )
    picture = drawn(renderer, world)
    assert (at(picture, -2, 0), at(picture, 2, 0)) == (RED, GREEN)


def test_a_normal_turns_with_its_joint(world, renderer):
    front_camera(world)
    world.spawn(looking((0, 1, 0), (0, 0, 0), up=(0, 0, 1)), sf.DirectionalLight())
    joint = world.spawn(sf.Transform())
    mesh = quad(joints=[[0]] * 4, weights=[[1]] * 4, normals=[(1, 0, 0)] * 4)
    put(world, sf.Material(roughness=1), 0, 0, 0, sf.Skin([joint], [np.eye(4)]), mesh=mesh)
    assert at(drawn(renderer, world), 0, 0) == BLACK
    world.get(joint, sf.Transform).rotate((0, 0, 1), np.pi / 2)
    assert min(at(drawn(renderer, world), 0, 0)) > 245


def test_moving_a_joint_of_one_skin_leaves_another_under_the_same_root(world, renderer):
    front_camera(world)
    root = world.spawn(sf.Transform())
    _, joint, _ = skinned_quad(world, parent=root)
    skinned_quad(world, parent=root, material=sf.Material("lime", unlit=True))
    world.get(joint, sf.Transform).position.x = 2
    picture = drawn(renderer, world)
    assert (middle_of(picture, 0), middle_of(picture, 1)) == ((2, 0), (0, 0))


def test_a_models_root_takes_all_of_it_to_another_layer(world, renderer):
    front_camera(world, layer_mask=sf.Layers.of(0))
    root, _, _ = skinned_quad(world)
    assert at(drawn(renderer, world), 0, 0) == RED
    world.add(root, sf.Layers.of(1))
    assert not drawn(renderer, world)[..., :3].any()


@pytest.mark.parametrize("light", [sf.DirectionalLight, sf.PointLight, sf.SpotLight])
def test_a_light_leaves_a_mesh_on_another_layer_black(world, renderer, light):
    front_camera(world)
    world.spawn(sf.Transform((0, 0, 4)), light(intensity=60, layer_mask=sf.Layers.of(1)))
    put(world, sf.Material(), -1)
    put(world, sf.Material(), 1, 0, 0, sf.Layers.of(1))
    picture = drawn(renderer, world)
    assert at(picture, -1, 0) == BLACK
    assert min(at(picture, 1, 0)) > 200


@pytest.mark.parametrize("order", [-1, 1])
def test_a_viewport_clears_only_its_own_area(world, renderer, order):
    front_camera(world, viewport=sf.Viewport((0, 0, 0.5, 1), clear_color="red"))
    front_camera(world, viewport=sf.Viewport((0.5, 0, 0.5, 0.5), clear_color="blue", order=order))
    picture = drawn(renderer, world)[..., :3]
    assert (picture[:, :32] == RED).all()
    assert (picture[:32, 32:] == BLUE).all()
    assert (picture[32:, 32:] == BLACK).all()


def test_minimising_and_restoring_gives_the_same_picture(world, renderer):
    front_camera(world, bloom=0.5)
    put(world, "red")
    before = drawn(renderer, world)
    for renderer.size in ((0, 0), (64, 0), (1, 1), (64, 64)):
        renderer.draw(world)
    assert np.array_equal(renderer.read(), before)


@pytest.mark.parametrize("tinted", [False, True])
def test_ten_thousand_cubes_are_one_call_and_80_bytes_each(world, renderer, rng, tinted):
    front_camera(world)
    places = sf.Transform.many(position=rng.uniform(-3, 3, (10_000, 3)), scale=0.01)
    tints = [sf.Tint.many(color=rng.uniform(size=(10_000, 3)))] * tinted
    cubes = world.spawn_many(10_000, places, flat("red", sf.Mesh.cube()), *tints)
    renderer.draw(world)
    world.despawn(cubes[17])
    renderer.draw(world)
    assert (renderer.stats.draw_calls, renderer.stats.instances) == (1, 9_999)
    assert renderer.stats.uploaded_bytes <= 80 * 9_999


def test_a_missing_camera_or_light_is_warned_of_once(world, renderer):
    put(world, sf.Material())
    for advice, mend in (("sf.Camera", front_camera), ("sf.DirectionalLight", lambda _: None)):
        with pytest.warns(sf.StepframeWarning, match=advice) as said:
            pictures = [drawn(renderer, world) for _ in range(3)]
        assert len(said) == 1
        assert (pictures[-1] == (0, 0, 0, 255)).all()
        mend(world)


def test_a_mirrored_instance_shows_its_front_and_a_back_shows_only_if_double_sided(world, renderer):
    front_camera(world)
    turned = sf.Quat.from_euler(y=np.pi)
    put(world, "red", -3, size=(-1, 1, 1))
    put(world, "red", -1, size=1, rotation=turned)
    world.spawn(sf.Transform(), sf.DirectionalLight())
    put(world, sf.Material(double_sided=True, roughness=1), 1, size=1, rotation=turned)
    put(world, sf.Material(roughness=1), 3, size=1)
    picture = drawn(renderer, world)
    assert [at(picture, x, 0) for x in (-3, -1, 1)] == [RED, BLACK, at(picture, 3, 0)]
    assert min(at(picture, 1, 0)) > 245


def test_unlit_and_clear_colours_are_exact_whatever_the_camera_and_the_air_do(world, renderer):
    viewport = sf.Viewport(clear_color="#123456")
    front_camera(world, viewport=viewport, tonemap="aces", exposure=3, bloom=1)
    world.spawn(sf.Fog("red", 1))
    world.spawn(sf.Sky(visible=False))
    put(world, "#fa8072", -2)
    put(world, "white", 2, 0, 0, sf.Tint("#01807f"))
    colors = np.unique(drawn(renderer, world)[..., :3].reshape(-1, 3), axis=0)
    assert colors.tolist() == [[0x01, 0x80, 0x7F], [0x12, 0x34, 0x56], [0xFA, 0x80, 0x72]]


def test_the_alpha_modes_ignore_cut_blend_and_add(world, renderer):
    front_camera(world, viewport=sf.Viewport(clear_color="blue"))
    for x, mode in zip((-3, -1, 1, 3), ("opaque", "mask", "blend", "add"), strict=True):
        for y, alpha in ((-1, 0.25), (1, 0.75)):
            put(world, sf.Material((1, 0, 0, alpha), unlit=True, alpha_mode=mode), x, y)
    picture = drawn(renderer, world)
    assert [at(picture, -3, -1), at(picture, -1, -1), at(picture, -1, 1)] == [RED, BLUE, RED]
    assert shows(at(picture, 1, -1), (0.25, 0, 0.75))
    assert shows(at(picture, 3, 1), (0.75, 0, 1))
    assert (picture[..., 3] == 255).all()


def test_multisampling_softens_an_edge_in_linear_light(world, offscreen):
    front_camera(world)
    put(world, "white", x=1 / 16)
    assert set(drawn(offscreen(), world)[32, :, 0].tolist()) == {0, 255}
    picture = drawn(offscreen(samples=4), world)
    assert shows(picture[32, 40, :3], 0.5)
    assert at(picture, 0, 0) == WHITE


def test_what_the_driver_lacks_is_an_error_that_says_so(world, renderer, monkeypatch):
    with pytest.raises(sf.Error, match="samples is 999"):
        sf.Renderer.offscreen((8, 8), samples=999)
    front_camera(world)
    monkeypatch.setattr(renderer._backend.device.gl, "is_complete", lambda: False)
    renderer.size = 33, 33
    with pytest.raises(sf.Error, match="cannot draw into a target"):
        renderer.draw(world)
    monkeypatch.undo()
    put(world, sf.Material(unlit=True, texture=sf.Texture(np.zeros((1, 70_000), np.uint8))))
    with pytest.raises(sf.Error, match="A texture is 70000 x 1"):
        renderer.draw(world)
