import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf


def vectors(seed, n=200):
    return sf.Vec3(np.random.default_rng(seed).normal(size=(n, 3)))


def wide(array):
    return np.array(array, np.float64)


def test_products_distances_and_angles_agree_with_numpy_row_by_row():
    a, b = vectors(0), vectors(1)
    x, y = wide(a), wide(b)
    cosines = np.sum(x * y, axis=1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)

    assert np.allclose(a.cross(b), np.cross(x, y), atol=1e-6)
    assert np.allclose(a.dot(b), np.sum(x * y, axis=1), atol=1e-6)
    assert np.allclose(a.distance_to(b), np.linalg.norm(x - y, axis=1))
    assert np.allclose(a.angle_to(b), np.arccos(cosines))
    assert np.allclose(a.lerp(b, np.arange(200) / 100), x + (y - x) * np.arange(200)[:, None] / 100)


@pytest.mark.parametrize(
    "call",
    [
        sf.Vec3.cross,
        sf.Vec3.dot,
        sf.Vec3.distance_to,
        sf.Vec3.angle_to,
        lambda a, b: a.lerp(b, 0.3),
        lambda a, b: a.move_toward(b, 1.5),
        sf.Quat.from_to,
        sf.Quat.facing,
    ],
)
def test_one_vector_gives_the_bits_of_its_row_in_a_batch(call):
    a, b = vectors(0, 3), vectors(1, 3)  # Three rows, which numpy would take for a matrix.

    assert np.array_equal(call(a, b), [call(a[i], b[i]) for i in range(3)])
    assert np.array_equal(call(a, b[0]), [call(a[i], b[0]) for i in range(3)])
    assert np.array_equal(call(a[0], b), [call(a[0], b[i]) for i in range(3)])
    assert len(call(a[:0], b[0])) == 0
    with pytest.raises(sf.Error, match="batches of shapes"):
        call(a, b[:2])


def test_dot_with_a_plain_array_is_still_numpys():
    matrix = np.arange(9.0).reshape(3, 3)

    assert sf.Vec3(1, 2, 3).dot(matrix).tolist() == [24, 30, 36]


def test_lerp_and_move_toward_end_exactly_on_the_target():
    a, b = vectors(0), vectors(1)

    assert np.array_equal(a.lerp(b, 1), b)
    assert np.array_equal(a.move_toward(b, 100), b)
    assert np.array_equal(a.move_toward(a, 0), a)
    assert np.array_equal(a.move_toward(a, np.inf), a)
    assert sf.Vec3(1, 0, 0).move_toward((1, 0, 5), 2).tolist() == [1, 0, 2]


def test_the_angle_to_a_zero_vector_is_zero():
    assert sf.Vec3(-1, -1, -1).angle_to((0, 0, 0)) == 0


def test_from_to_is_scipys_shortest_turn():
    a, b = vectors(0, 30), vectors(1, 30)
    wanted = [Rotation.align_vectors(y, x)[0] for x, y in zip(wide(a), wide(b), strict=True)]

    got = Rotation.from_quat(wide(sf.Quat.from_to(a, b)))

    assert (got * Rotation.concatenate(wanted).inv()).magnitude().max() < 1e-6


@pytest.mark.parametrize("off", [0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-3])
def test_from_to_reaches_opposite_and_nearly_opposite_directions(off):
    a = sf.Vec3(np.vstack([vectors(0), np.eye(3), -np.eye(3)]))
    b = -3 * a + off * vectors(1, len(a))

    assert np.allclose(sf.Quat.from_to(a, b) @ a.normalized(), b.normalized(), atol=3e-6)


def test_from_to_turns_a_walker_round_without_tipping_it():
    assert np.allclose(sf.Quat.from_to((1, 0, 2), (-1, 0, -2)) @ (0, 1, 0), (0, 1, 0))


@pytest.mark.parametrize("pair", [((0, 0, 0), (1, 0, 0)), ((1, 0, 0), (0, 0, 0)), [(0, 0, 0)] * 2])
def test_from_to_with_a_zero_vector_is_no_turn(pair):
    assert sf.Quat.from_to(*pair).tolist() == [0, 0, 0, 1]


def test_angles_between_rotations_are_scipys_and_rotate_toward_closes_them():
    first, second = Rotation.random(100, 0), Rotation.random(100, 1)
    a, b = sf.Quat(first.as_quat()), sf.Quat(second.as_quat())
    apart = (first * second.inv()).magnitude()

    turned = a.rotate_toward(b, 1.5)

    assert np.allclose(a.angle_to(b), apart, atol=1e-6)
    assert np.allclose(turned.angle_to(b), np.maximum(apart - 1.5, 0), atol=1e-6)
    assert np.allclose(turned.angle_to(a), np.minimum(apart, 1.5), atol=1e-6)
    assert a[0].rotate_toward(a[0], 0.1).angle_to(-a[0]) < 1e-6


def test_one_rotation_gives_the_bits_of_its_row_in_a_batch():
    a, b = (sf.Quat(Rotation.random(100, seed).as_quat()) for seed in (0, 1))

    assert a.angle_to(b).tolist() == [a[i].angle_to(b[i]) for i in range(100)]
    assert np.array_equal(
        a.rotate_toward(b, 1.5), [a[i].rotate_toward(b[i], 1.5) for i in range(100)]
    )


@pytest.mark.parametrize(("model_front", "nose"), [(False, (0, 0, -1)), (True, (0, 0, 1))])
def test_look_at_and_facing_point_the_chosen_side_and_keep_it_upright(model_front, nose):
    world, places = sf.Game().start(), vectors(0)
    world.spawn_many(200, sf.Transform.many(position=places))
    ((batch,),) = world.columns(sf.Transform)
    towards = (sf.Vec3(1, 2, 3) - places).normalized()

    batch.look_at((1, 2, 3), model_front=model_front)

    assert np.allclose(batch.rotation @ nose, towards, atol=1e-6)
    assert np.allclose(batch.right.y, 0, atol=1e-6)
    assert (batch.up.y > 0).all()
    assert sf.Quat.facing(towards, model_front=model_front).angle_to(batch.rotation).max() < 1e-5
