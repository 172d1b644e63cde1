"""Our own linear algebra, against LAPACK's."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe.engine.maths.color import srgb_to_linear
from stepframe.engine.maths.matrices import decompose, determinant, relative_to


def affine(rng):
    return np.vstack([rng.normal(size=(3, 4)), (0, 0, 0, 1)])


def test_a_sheared_matrix_gets_the_nearest_rotation(rng):
    for _ in range(100):
        matrix = affine(rng)
        _, rotation, scale = decompose(matrix)

        left, _, right = np.linalg.svd(matrix[:3, :3] / scale)
        np.testing.assert_allclose(
            Rotation.from_quat(rotation).as_matrix(), left @ right, atol=1e-9
        )


@pytest.mark.parametrize("scale", [(1, 2, 3), (-1, 2, 3), (0, 2, 3), (0, 0, 3), (0, 0, 0)])
def test_a_pose_comes_back_even_when_it_is_flat(rng, scale):
    for turn in [np.eye(3), np.diag([1, -1, -1]), *Rotation.random(20, rng).as_matrix()]:
        matrix = np.eye(4)
        matrix[:3, :3] = turn * scale

        _, rotation, found = decompose(matrix)

        again = Rotation.from_quat(rotation).as_matrix() * found
        np.testing.assert_allclose(again, matrix[:3, :3], atol=1e-12)


def test_one_matrix_relative_to_another(rng):
    outer, inner = affine(rng), affine(rng)

    assert determinant(outer) == pytest.approx(np.linalg.det(outer))
    np.testing.assert_allclose(relative_to(outer, inner), np.linalg.solve(outer, inner), atol=1e-9)


def test_products_with_a_vec3_are_summed_in_order_and_keep_their_types():
    big, matrix = sf.Vec3(1e8, 1, -1e8), np.arange(9.0).reshape(3, 3)

    assert big @ sf.Vec3(1, 1, 1) == 0  # With more bits or in another order it is 1.
    assert type(big @ big) is np.float32
    assert type(matrix @ big) is type(big @ matrix) is sf.Vec3
    assert type(sf.Vec3(matrix) @ big) is type(np.ones((3, 3)) @ big)
    assert (matrix @ sf.Vec3(1, 2, 3)).tolist() == [8, 26, 44]


def test_srgb_follows_its_formula():
    for value in np.arange(11, 256) / 255:
        wanted = ((value + 0.055) / 1.055) ** 2.4
        assert srgb_to_linear(float(value)) == pytest.approx(wanted, rel=3e-16, abs=0)
