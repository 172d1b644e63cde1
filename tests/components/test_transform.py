import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf


def test_integers_do_not_truncate(world):
    transform = world.get(world.spawn(sf.Transform(position=(0, 0, 0))), sf.Transform)

    transform.position += 0.5

    assert transform.position.tolist() == [0.5, 0.5, 0.5]


def test_defaults_are_not_shared():
    sf.Transform().position.x = 5

    assert sf.Transform().position.x == 0


@pytest.mark.parametrize("target", [(0, -5, 0), (0, 5, 0), (1, 2, 3), (0, 0, 9)])
def test_look_at_points_forward_at_the_target_even_along_up(target):
    transform = sf.Transform()

    transform.look_at(target)

    np.testing.assert_allclose(transform.forward, target / np.linalg.norm(target), atol=1e-6)
    np.testing.assert_allclose(
        np.cross(transform.forward, transform.up), transform.right, atol=1e-6
    )
    assert abs(transform.right.y) < 1e-6


def test_looking_at_its_own_position_keeps_the_rotation():
    transform = sf.Transform((1, 2, 3), (0, 1, 0, 0))

    transform.look_at((1, 2, 3))

    assert transform.rotation.tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("one_axis", [False, True])
@pytest.mark.parametrize("one_angle", [False, True])
def test_rotate_turns_a_batch_about_axes_of_the_parent(world, rng, one_axis, one_angle):
    before = Rotation.from_quat(rng.normal(size=(300, 4)))
    axes = rng.normal(size=3 if one_axis else (300, 3))
    angles = rng.uniform(-9, 9, () if one_angle else 300)
    world.spawn_many(300, sf.Transform.many(rotation=before.as_quat()))
    ((batch,),) = world.columns(sf.Transform)

    batch.rotate(axes, angles)

    vectors = axes / np.linalg.norm(axes, axis=-1, keepdims=True) * angles[..., None]
    expected = Rotation.from_rotvec(vectors) * before
    assert (Rotation.from_quat(batch.rotation) * expected.inv()).magnitude().max() < 2e-6


def test_a_refused_rotate_turns_nothing(world):
    world.spawn_many(3, sf.Transform())
    ((batch,),) = world.columns(sf.Transform)

    with pytest.raises(sf.Error, match="2 values for 3"):
        batch.rotate((0, 1, 0), (1, 2))
    with pytest.raises(sf.Error, match="axis"):
        batch.rotate([(0, 1, 0), (0, 1, 0), (0, 0, 0)], 1)

    assert batch.rotation.tolist() == [[0, 0, 0, 1]] * 3


def test_many_small_turns_stay_a_unit_rotation():
    transform = sf.Transform()

    for _ in range(5000):
        transform.rotate((1, 2, 3), 0.01)

    assert np.linalg.norm(transform.rotation) == pytest.approx(1, abs=1e-6)


def test_from_matrix_undoes_world_matrix(world):
    pose = sf.Transform((1, 2, 3), sf.Quat.from_euler(0.3, 2.9, -1), (-2, 3, 4))
    matrix = world.world_matrix(world.spawn(pose))

    again = world.world_matrix(world.spawn(sf.Transform.from_matrix(matrix)))

    np.testing.assert_allclose(again, matrix, atol=1e-5)


@pytest.mark.parametrize(
    "arguments",
    [{"position": (1, 2)}, {"position": "up"}, {"rotation": (0, 0, 1)}, {"scale": None}],
)
def test_a_bad_field_is_named(arguments):
    with pytest.raises(sf.Error, match=f"Transform.{next(iter(arguments))}"):
        sf.Transform(**arguments)


def test_a_batch_looks_at_its_targets_with_up_upward(world, rng):
    positions, targets, ups = rng.normal(size=(3, 200, 3))
    world.spawn_many(200, sf.Transform.many(position=positions))
    ((batch,),) = world.columns(sf.Transform)

    batch.look_at(targets, ups)

    forward = sf.Vec3(targets - positions).normalized()
    np.testing.assert_allclose(batch.forward, forward, atol=1e-5)
    np.testing.assert_allclose(batch.right, sf.Vec3(np.cross(forward, ups)).normalized(), atol=1e-4)
