"""Against rapier's own, which are right but for their last bits."""

import numpy as np
import pytest
import rapier3d as rp
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe.engine.physics import inertia


def tensor_of(properties):
    axes = Rotation.from_quat(properties.principal_inertia_local_frame.to_tuple()).as_matrix()
    return axes * properties.principal_inertia.to_tuple() @ axes.T


def assert_alike(ours, theirs):
    wanted = tensor_of(theirs)
    assert ours.mass == pytest.approx(theirs.mass, rel=1e-4)
    assert ours.local_com.to_tuple() == pytest.approx(theirs.local_com.to_tuple(), abs=1e-4)
    np.testing.assert_allclose(tensor_of(ours), wanted, atol=1e-3 * wanted.max())


def box_at(half, position, rotation=(0, 0, 0, 1)):
    return rp.MassProperties.from_cuboid(1.0, half).transform_by(rp.Isometry3(position, rotation))


def test_hulls(rng):
    clouds = [rng.normal(3, (1, 2, 0.3), (20, 3)) for _ in range(10)]
    for points in (*clouds, sf.Mesh.cube().positions, sf.Mesh.cylinder().positions):
        hull = rp.SharedShape.convex_hull(np.array(points, np.float32))

        assert_alike(inertia.of_solid(hull), hull.mass_properties(1.0))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_several_parts(rng, count):
    for _ in range(10):
        parts = [
            box_at(rng.uniform(0.1, 1, 3).tolist(), rng.normal(size=3).tolist(), tuple(turn))
            for turn in Rotation.random(count, rng).as_quat().tolist()
        ]

        assert_alike(inertia.combined(parts), sum(parts[1:], parts[0]))


def test_a_symmetric_body_keeps_its_own_axes_exactly():
    legs = [box_at((0.1, 0.4, 0.1), (x, -0.4, z)) for x in (-0.7, 0.7) for z in (-0.3, 0.3)]

    table = inertia.combined([*legs, box_at((0.8, 0.05, 0.4), (0, 0, 0))])

    assert table.principal_inertia_local_frame.to_tuple() == (0, 0, 0, 1)


def test_nothing_weighs_nothing():
    assert inertia.combined([]).mass == inertia.combined([rp.MassProperties.zero()] * 2).mass == 0
