import numpy as np
import pytest

import stepframe as sf
from support.kinds import position
from support.scenes import drawn, flat, front_camera, quad, skinned_quad


@pytest.fixture
def motion(offscreen):
    """Draws a frame, and gives the motion at the point (x, y), where there must be a mesh."""
    renderer = offscreen(motion_vectors=True)

    def at(world, x=0, y=0, **options):
        pixel = int(32 - 8 * y), int(32 + 8 * x)
        assert drawn(renderer, world, **options)[pixel][0] == 255
        return pytest.approx(renderer.read_motion()[pixel].tolist(), abs=1e-3)

    return at


def rigid(world):
    return position(world, world.spawn(sf.Transform(), flat("red")))


def by_joint(world):
    return position(world, skinned_quad(world)[1])


def by_root(world):
    return position(world, skinned_quad(world)[0])


def by_weights(world):
    mesh = quad(morph_positions=np.eye(3)[:, None].repeat(4, axis=1))
    return world.get(world.spawn(flat("red", mesh), sf.Morph([0, 0, 0])), sf.Morph).weights


@pytest.mark.parametrize("mover", [rigid, by_joint, by_root, by_weights])
def test_motion_is_pixels_right_and_down_and_zero_when_new_or_stopped(world, motion, mover):
    front_camera(world)
    offset = mover(world)
    assert motion(world) == [0, 0]

    offset[:2] = 1, 0.5
    assert motion(world, 1, 0.5) == [8, -4]
    assert motion(world, 1, 0.5) == [0, 0]


def test_a_moving_camera_moves_what_stands_still(world, motion):
    camera = front_camera(world)
    rigid(world)
    motion(world)

    position(world, camera).x = 1

    assert motion(world, -1) == [-8, 0]


def test_motion_is_since_the_last_frame_and_not_the_last_step(motion):
    world = sf.Game(
        front_camera, fixed=[lambda world: position(world, 2).__iadd__((2, 0, 0))]
    ).start()
    rigid(world)
    world.step()
    motion(world, 0.5, alpha=0.25)

    assert motion(world, 1, alpha=0.5) == [4, 0]


@pytest.mark.parametrize("mover", [rigid, by_root, by_joint])
def test_a_snapped_entity_has_no_motion(world, motion, mover):
    front_camera(world)
    offset = mover(world)
    motion(world)

    offset.x = 2
    world.poses.snap(3 if mover is by_joint else 2)

    assert motion(world, 2) == [0, 0]


def test_an_entity_in_the_place_of_a_despawned_one_has_no_motion(world, motion):
    front_camera(world)
    rigid(world)
    motion(world)
    world.despawn(2)
    world.step()

    rigid(world).x = 2

    assert motion(world, 2) == [0, 0]


def test_motion_blur_smears_along_the_motion_alone(world, renderer):
    front_camera(world, motion_blur=1)
    offset = position(world, world.spawn(sf.Transform((-1, 0, 0), scale=2), flat("red")))
    sharp = drawn(renderer, world)[..., 0]

    offset.x = 0
    blurred = drawn(renderer, world)[..., 0]

    assert set(sharp.ravel()) == {0, 255}
    assert 8 <= np.count_nonzero((blurred[32] > 0) & (blurred[32] < 255)) <= 20
    assert np.array_equal(blurred.any(axis=1), sharp.any(axis=1))
    assert np.array_equal(drawn(renderer, world)[..., 0], np.roll(sharp, 8, axis=1))


def test_reading_motion_that_is_not_kept_says_how_to_keep_it(world, renderer):
    front_camera(world)
    renderer.draw(world)

    with pytest.raises(sf.Error, match="motion_vectors=True"):
        renderer.read_motion()


def test_a_viewport_that_changes_shape_moves_nothing(world, motion):
    eye = front_camera(world)
    rigid(world)[0] = 1
    motion(world, 1)

    world.get(eye, sf.Camera).viewport = sf.Viewport((0.25, 0, 0.5, 1))

    assert motion(world, 1) == [0, 0]
