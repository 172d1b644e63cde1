"""What a feature's `draw` adds must look as the same entities would."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.pictures import looking, put
from support.scenes import QUAD, RED, at, drawn, front_camera, world_that_draws

CUBE = sf.Mesh.cube()
FLAT = sf.Material("red", unlit=True)
GLASS = sf.Material((1, 1, 1, 0.5), unlit=True, alpha_mode="blend")
ONE = [np.eye(4)]


class Marked:
    pass


def moved(x=0, y=0, z=0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def plan(world, **options):
    frame = sf.FramePlanner().plan(world, (64, 64), **options)
    sf.validate_commands(frame.commands)
    return frame


def batches(frame):
    return [data for op, data in frame.commands if op is sf.RenderOp.RENDER_GEOMETRY]


def plain_camera(world):
    world.spawn(looking((1, 3, 8), (0, 0, 0)), sf.Camera())


def mirror_camera(world):
    passes = [sf.Pass(1), sf.Pass(1, mirror=((0, 0, 0), (1, 0, 0))), sf.Pass(1, material=GLASS)]
    world.spawn(looking((1, 3, 8), (0, 0, 0)), sf.Camera(passes=passes))


def texture_camera(world):
    """The scene is seen only on a screen, which is on another layer."""
    screen = sf.Texture.target((64, 64))
    world.spawn(looking((1, 3, 8), (0, 0, 0)), sf.Camera(target=screen, layer_mask=1))
    front_camera(world, layer_mask=2)
    put(world, sf.Material(unlit=True, texture=screen), 0, 0, 0, sf.Layers(2), size=8)


def panning_camera(world):
    world.spawn(looking((1, 3, 8), (0, 0, 0)), sf.Camera(motion_blur=1))


@pytest.mark.parametrize("camera", [plain_camera, mirror_camera, texture_camera, panning_camera])
@pytest.mark.parametrize("alpha_mode", ["opaque", "blend"])
@pytest.mark.parametrize("tinted", [False, True])
def test_additions_look_as_entities_do(offscreen, rng, camera, alpha_mode, tinted):
    material = sf.Material((0.9, 0.7, 0.5, 0.6), alpha_mode=alpha_mode, roughness=0.4)
    poses = rng.uniform(-2, 2, (9, 3)), Rotation.random(9, rng=rng).as_quat()
    scales = rng.uniform(0.4, 2, (9, 3)) * rng.choice([-1, 1], (9, 3))
    assert set(np.sign(scales.prod(axis=1))) == {-1, 1}
    colors = rng.uniform(0.2, 1, (9, 4))

    def draw(world, drawing):
        entities = [entity for entity, _ in world.query(Marked)]
        drawing.add(CUBE, material, drawing.matrices(entities), colors if tinted else None)

    def render(world, *parts):
        camera(world)
        world.spawn(looking((3, 5, 4), (0, 0, 0)), sf.DirectionalLight(shadows=True))
        world.spawn(sf.Transform((0, 3, 1)), sf.Renderable(CUBE, sf.Material("blue")))
        for *pose, color in zip(*poses, scales, colors, strict=True):
            world.spawn(sf.Transform(*pose), *parts, *[sf.Tint(color)] * tinted)
        renderer = offscreen(motion_vectors=True)
        renderer.draw(world)
        for _, pose, _ in world.query(sf.Transform, sf.Camera):
            pose.position[0] += 0.3
        return drawn(renderer, world).astype(int), renderer.read_motion()

    wanted, wanted_motion = render(
        sf.Game().start(), sf.Renderable(CUBE, material, cast_shadows=False)
    )
    picture, motion = render(world_that_draws(draw), Marked())
    without, _ = render(sf.Game().start())

    assert (wanted != without).any(axis=2).mean() > 0.05
    assert np.array_equal(picture, wanted)
    assert wanted_motion.any()
    assert np.array_equal(motion, wanted_motion)


def test_additions_are_ordered_by_layer_then_opaque_first_then_order():
    def draw(world, drawing):
        drawing.add(QUAD, FLAT, ONE * 5, render_layer=1)
        drawing.add(QUAD, GLASS, ONE * 4, render_order=-1)
        drawing.add(QUAD, FLAT, ONE * 3)
        drawing.add(QUAD, FLAT, ONE * 2, render_order=-1)

    world = world_that_draws(draw)
    front_camera(world)
    put(world, GLASS, z=-5)
    put(world, "red", z=5)
    put(world, "red", render_order=1)

    assert [batch.length for batch in batches(plan(world))] == [2, 1, 3, 1, 4, 1, 5]


def test_a_blended_addition_comes_between_the_sprites_on_either_side_of_it():
    world = world_that_draws(lambda _, drawing: drawing.add(QUAD, GLASS, ONE * 5))
    front_camera(world)
    sheet = sf.SpriteSheet(sf.Texture([[RED]]))
    for z in (-2, -1, 1):
        world.spawn(sf.Transform((0, 0, z)), sf.Sprite(sheet))

    assert [batch.length for batch in batches(plan(world))] == [2, 5, 1]


def test_an_addition_shows_only_to_cameras_and_passes_on_its_layers():
    world = world_that_draws(lambda _, drawing: drawing.add(QUAD, FLAT, ONE, layer_mask=2))
    camera = world.get(front_camera(world, layer_mask=1), sf.Camera)
    assert not batches(plan(world))
    camera.layer_mask = 3
    assert len(batches(plan(world))) == 1
    camera.passes = [sf.Pass(1), sf.Pass(2), sf.Pass(3)]
    assert len(batches(plan(world))) == 2


def test_one_colour_tints_every_instance(renderer):
    white = sf.Material(unlit=True)
    world = world_that_draws(lambda _, it: it.add(QUAD, white, [moved(-2), moved(2)], "red"))
    front_camera(world)
    picture = drawn(renderer, world)
    assert at(picture, -2, 0) == at(picture, 2, 0) == RED


def test_draw_is_told_of_each_camera_once_a_frame():
    seen = []
    world = world_that_draws(
        lambda _, it: seen.append(
            (it.camera, it.alpha, it.view_matrix, it.projection_matrix, it.eye)
        )
    )
    front_camera(world, passes=[sf.Pass(1), sf.Pass(1)])
    world.spawn(looking((1, 2, 3), (0, 0, 0)), sf.Camera())

    views = plan(world, alpha=0.25).views

    assert [each[:2] for each in seen] == [(view.camera, 0.25) for view in views]
    for (_, _, view, projection, eye), wanted in zip(seen, views, strict=True):
        assert np.array_equal(view, wanted.view_matrix)
        assert np.array_equal(projection, wanted.projection_matrix)
        np.testing.assert_allclose(view @ (*eye, 1), (0, 0, 0, 1), atol=1e-5)


def test_matrices_are_interpolated_and_follow_parents():
    def slide(world):
        world.get(parent, sf.Transform).position[0] += 4

    found = []
    sketch = sf.Feature("sketch", draw=lambda _, it: found.extend(it.matrices([child, parent])))
    world = sf.Game(fixed=[slide], features=[sketch]).start()
    front_camera(world)
    parent = world.spawn(sf.Transform())
    child = world.spawn(sf.Transform((0, 1, 0)), parent=parent)
    world.step(2)

    plan(world, alpha=0.25)

    np.testing.assert_allclose(found, [moved(5, 1), moved(5)])


def test_shows_follows_inherited_hiding_and_layers():
    found = []
    world = world_that_draws(lambda _, drawing: found.extend(drawing.shows(entities)))
    front_camera(world, layer_mask=0b011)
    parents = [world.spawn(*parts) for parts in ([], [sf.Hidden()], [sf.Layers(2)], [sf.Layers(4)])]
    entities = np.array([*parents, *(world.spawn(sf.Transform(), parent=p) for p in parents)])

    plan(world)

    assert found == [True, False, True, False] * 2


def test_what_is_shown_can_be_added_on_any_layer_and_with_any_pose():
    def draw(world, drawing):
        shown = entities[drawing.shows(entities)]
        drawing.add(QUAD, FLAT, drawing.matrices(shown), layer_mask=drawing.layer_mask)

    world = world_that_draws(draw)
    front_camera(world, layer_mask=4)
    entities = world.spawn_many(3, sf.Transform(), sf.Layers(4))
    np.asarray(world.get(entities[1], sf.Transform).position)[0] = np.nan

    assert [batch.length for batch in batches(plan(world))] == [2]


def test_adding_nothing_draws_nothing():
    def draw(world, drawing):
        assert drawing.shows([]).shape == (0,)
        drawing.add(QUAD, GLASS, drawing.matrices([]), np.zeros((0, 4)))
        drawing.add(QUAD, GLASS, [], [])

    world = world_that_draws(draw)
    front_camera(world)
    assert not batches(plan(world))


MISTAKES = [
    (lambda _, it: it.add(FLAT, FLAT, ONE), "mesh must be a Mesh"),
    (lambda _, it: it.add(QUAD, "red", ONE), "material must be a Material"),
    (lambda _, it: it.add(QUAD, FLAT, np.eye(4)), r"shape \(n, 4, 4\)"),
    (lambda _, it: it.add(QUAD, FLAT, [moved(np.nan)]), "NaN"),
    (lambda _, it: it.add(QUAD, FLAT, [moved(1e300)]), "infinity"),
    (lambda _, it: it.add(QUAD, FLAT, [moved(1).T]), "transpose it"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, np.ones((2, 4))), r"shape \(1, 3\) or \(1, 4\)"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, [(np.nan, 0, 0)]), "NaN"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, [(255, 0, 0, 255)]), "alpha must be at most 1"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, "reddish"), "no colour"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, layer_mask=-1), "cannot be negative"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, render_layer=2**31), "render_layer"),
    (lambda _, it: it.add(QUAD, FLAT, ONE, render_order=0.5), "render_order"),
    (lambda _, it: it.matrices([1, 10**9]), "never spawned"),
    (lambda _, it: it.matrices([0]), "never spawned"),
    (lambda _, it: it.shows([2]), "was despawned"),
    (lambda _, it: it.shows([1.0]), "must hold integers"),
    (lambda _, it: it.matrices(1), "must be a list"),
    (lambda world, _: world.spawn(sf.Transform()), "changed the world"),
    (lambda world, it: it.matrices(world.spawn_many(5000, sf.Transform())), "changed the world"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES)
def test_a_mistake_names_the_feature_and_the_next_frame_is_whole(renderer, mistake, message):
    waiting = []

    def draw(world, drawing):
        drawing.add(QUAD, FLAT, [moved(2)])
        if waiting:
            waiting.pop()(world, drawing)

    world = world_that_draws(draw)
    front_camera(world)
    world.despawn(world.spawn())
    put(world, "blue", -2)
    before = drawn(renderer, world)
    waiting.append(mistake)

    with pytest.raises(sf.Error, match=message) as raised:
        renderer.draw(world)

    assert raised.value.__notes__ == ["Raised in the draw of the feature 'sketch'."]
    assert at(before, 2, 0) == RED
    assert np.array_equal(drawn(renderer, world), before)


def test_a_drawing_that_was_kept_refuses_everything():
    kept = []
    world = world_that_draws(lambda _, drawing: kept.append(drawing))
    camera = front_camera(world)
    plan(world)

    for use in (
        lambda it: it.eye,
        lambda it: it.matrices([camera]),
        lambda it: it.shows([camera]),
        lambda it: it.add(QUAD, FLAT, ONE),
    ):
        with pytest.raises(sf.Error, match="Do not keep it"):
            use(kept[0])


def test_a_hud_needs_a_camera_only_beside_something_that_a_feature_draws():
    sketch = sf.Feature("sketch", types=[Marked], draw=lambda *_: None)
    world = sf.Game(features=[sketch]).start()
    world.spawn(sf.Text("Menu"))
    plan(world)  # A warning would fail the test.
    world.spawn(Marked())
    with pytest.warns(sf.StepframeWarning, match="no camera"):
        plan(world)
