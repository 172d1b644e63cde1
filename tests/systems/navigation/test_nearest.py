import numpy as np
import pytest

import stepframe as sf
from support.nav_layouts import mesh_of, random_cells


def test_the_nearest_point_is_no_farther_than_any_of_many_on_the_mesh():
    rng = np.random.default_rng(0)
    mesh = mesh_of(random_cells(rng, 6, 0.3), ground=lambda x, z: rng.uniform(0, 1))
    triangles = mesh.vertices[mesh.polygons[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)]
    weights = np.array([(i, j, 24 - i - j) for i in range(25) for j in range(25 - i)]) / 24
    samples = (weights @ triangles).reshape(-1, 3)
    points = rng.uniform(-3, 9, (100, 3))

    found = mesh.nearest(points)

    for point, near in zip(points, found, strict=True):
        assert np.linalg.norm(near - point) < np.linalg.norm(samples - point, axis=1).min() + 1e-5
        assert np.linalg.norm(samples - near, axis=1).min() < 0.05


def test_the_result_has_the_shape_of_what_was_given():
    mesh = mesh_of("..")

    assert mesh.nearest(sf.Vec3(500, -7, 0.5)).tolist() == [2, 0, 0.5]
    assert mesh.nearest([(1, 3, 0.5)]).tolist() == [[1, 0, 0.5]]
    assert mesh.nearest(np.zeros((0, 3))).shape == (0, 3)


def test_a_mesh_with_no_ground_has_no_paths_and_no_nearest_point():
    mesh = sf.NavMesh([], [])

    assert mesh.path((0, 0, 0), (0, 0, 0)) is None
    with pytest.raises(sf.Error, match="no open ground"):
        mesh.nearest((0, 0, 0))


@pytest.mark.parametrize(
    "point", [(0, 0), (0, np.nan, 0), (0, 0, np.inf), "abc", None, (True, False, True), [[[0] * 3]]]
)
def test_what_is_no_point_is_refused_by_name(point):
    mesh = mesh_of("..")

    with pytest.raises(sf.Error, match="The point"):
        mesh.nearest(point)
    with pytest.raises(sf.Error, match="A path's start"):
        mesh.path(point, (0, 0, 0))
    with pytest.raises(sf.Error, match="A path's goal"):
        mesh.path((0, 0, 0), point)
