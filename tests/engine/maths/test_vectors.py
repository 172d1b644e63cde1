import numpy as np
import pytest
from pyglm import glm
from scipy.spatial.transform import Rotation, Slerp

import stepframe as sf
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.maths.matrices import as_matrix


def apart(ours, theirs):
    return np.max((Rotation.from_quat(np.asarray(ours)) * theirs.inv()).magnitude())


@pytest.fixture
def turns(rng):
    return Rotation.from_quat(rng.normal(size=(50, 4))), Rotation.from_quat(
        rng.normal(size=(50, 4))
    )


def test_composing_inverting_and_rotating_agree_with_scipy(turns, rng):
    (a, b), vectors = turns, rng.normal(size=(50, 3))
    q, r = sf.Quat(a.as_quat()), sf.Quat(b.as_quat())

    assert apart(q @ r, a * b) < 1e-6
    assert apart(q[0] @ r, a[0] * b) < 1e-6
    assert apart(q.inverse(), a.inv()) < 1e-6
    np.testing.assert_allclose(q @ vectors, a.apply(vectors), atol=1e-5)
    np.testing.assert_allclose(q[3] @ (1, 2, 3), a[3].apply((1, 2, 3)), atol=1e-5)


@pytest.mark.parametrize("most", [1e-3, 0.5, 7, 500, 9999, 1e7])
def test_axis_and_angle_agree_with_scipy(rng, most):
    axes = rng.normal(size=(200, 3))
    angles = rng.uniform(-most, most, 200).astype(np.float32)
    units = axes / np.linalg.norm(axes, axis=1, keepdims=True)

    for axis, unit in ((axes, units), (axes[0], units[0])):
        expected = Rotation.from_rotvec(unit * angles[:, None])
        assert apart(sf.Quat.from_axis_angle(axis, angles), expected) < 1e-6


def test_euler_angles_are_roll_then_pitch_then_yaw():
    assert (
        apart(sf.Quat.from_euler(0.3, 0.5, 0.7), Rotation.from_euler("zxy", (0.7, 0.3, 0.5))) < 1e-6
    )


def test_a_batch_of_euler_angles_agrees_with_scipy(rng):
    x, y, z = rng.uniform(-4, 4, (3, 20))

    assert apart(sf.Quat.from_euler(x, y, z), Rotation.from_euler("zxy", np.c_[z, x, y])) < 1e-6


def test_slerp_takes_the_short_arc(turns):
    for a, b in zip(*turns, strict=True):
        expected = Slerp([0, 1], Rotation.concatenate([a, b]))(0.3)
        assert apart(sf.Quat(a.as_quat()).slerp(-b.as_quat(), 0.3), expected) < 1e-6
    assert apart(sf.Quat().slerp((0, 0, 0, -1), 0.5), Rotation.identity()) == 0


def test_star_between_rotations_says_to_use_at():
    with pytest.raises(TypeError, match="q @ r"):
        sf.Quat() * sf.Quat()


def test_parts_are_numbers_of_one_vector_and_views_of_a_batch():
    one, batch = sf.Vec3(1, 2, 3), sf.Vec3(np.zeros((2, 3)))

    one.x += 0.5
    batch.y += (1, 2)

    assert (one.x, one.dtype) == (1.5, np.float32)
    assert batch.tolist() == [[0, 1, 0], [0, 2, 0]]


def test_length_and_normalized_cope_with_zero():
    assert sf.Vec3(3, 0, 4).length() == 5
    np.testing.assert_allclose(
        sf.Vec3([(3, 0, 4), (0, 0, 0)]).normalized(), [(0.6, 0, 0.8), (0, 0, 0)]
    )


def test_a_zero_axis_is_refused_unless_the_angle_is_zero():
    assert sf.Quat.from_axis_angle((0, 0, 0), 0).tolist() == [0, 0, 0, 1]
    with pytest.raises(sf.Error, match="axis"):
        sf.Quat.from_axis_angle([(0, 1, 0), (0, 0, 0)], 1)


@pytest.mark.filterwarnings("ignore")
def test_pyrr_and_pyglm_values_mean_what_their_libraries_mean():
    import pyrr

    turn = Rotation.from_rotvec((0, 0.5, 0))
    for rotation in (pyrr.Quaternion(turn.as_quat()), glm.angleAxis(0.5, glm.vec3(0, 1, 0))):
        assert apart(sf.Transform(rotation=rotation).rotation, turn) < 1e-6
    for position in (pyrr.Vector3([1, 2, 3]), glm.vec3(1, 2, 3)):
        assert sf.Transform(position).position.tolist() == [1, 2, 3]
    for matrix in (pyrr.Matrix44.from_translation([1.0, 2, 3]), glm.translate(glm.vec3(1, 2, 3))):
        assert as_matrix(matrix, "m")[:3, 3].tolist() == [1, 2, 3]


def test_names_are_srgb_and_tuples_are_linear():
    assert linear_rgba("#808080", "c") == pytest.approx((0.21586, 0.21586, 0.21586, 1), abs=1e-5)
    assert linear_rgba((0.5, 0.5, 0.5), "c") == (0.5, 0.5, 0.5, 1)
    with pytest.raises(sf.Error, match="'glod', which is no colour"):
        linear_rgba("glod", "c")


def test_a_slice_of_quaternions_multiplies_as_plain_numbers():
    batch = sf.Quat(np.arange(16).reshape(4, 4))

    assert batch[1, :3] @ (1, 0, 1) == 10
    assert (batch[:, :3] @ (1, 0, 1)).tolist() == [2, 10, 18, 26]


def test_adding_to_one_vector_in_place_gives_numpys_bits(rng):
    rows = (rng.normal(size=(300, 3, 3)) * 10.0 ** rng.integers(-9, 9, (300, 3, 3))).astype("f4")
    for start, plus, minus in rows:
        column = np.column_stack([start, start])
        vector = column[:, 0].view(sf.Vec3)

        vector += sf.Vec3(plus)
        vector -= sf.Vec3(minus)

        assert column.T.tolist() == [(start + plus - minus).tolist(), start.tolist()]
    vector.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        vector += vector


def test_one_slerp_gives_what_a_batch_of_one_gives(rng):
    for start, end in rng.normal(size=(200, 2, 4)):
        for other in (end, start, -start):
            share = rng.choice([0.0, 1.0, rng.uniform()]).item()
            batch = sf.Quat([start]).slerp([other], share)
            np.testing.assert_allclose(sf.Quat(start).slerp(other, share), batch[0], atol=1e-7)
