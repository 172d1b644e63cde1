"""What the GPU draws of a skinned or morphed mesh, against `deformed_vertices`."""

import numpy as np
import pytest

import stepframe as sf
from support.scenes import drawn, front_camera

VERTICES, JOINTS, TARGETS = 30, 12, 10


def deforming_world(rng, influences, morphs):
    def move(world):
        for (batch,) in world.columns(sf.Transform, without=[sf.Camera]):
            batch.position += rng.uniform(-0.3, 0.3, batch.position.shape)
            batch.rotate(rng.normal(size=batch.position.shape), 0.4)
        for _, morph in world.query(sf.Morph):
            morph.weights += rng.uniform(-1, 1, TARGETS)

    world, arrays, parts = sf.Game(fixed=[move]).start(), {}, []
    joints = [root := world.spawn(sf.Transform(scale=(1, 0.8, 0.5)))]
    if influences:
        for _ in range(JOINTS):
            joints.append(world.spawn(sf.Transform(), parent=rng.choice(joints[:3])))
        binds = np.tile(np.eye(4), (JOINTS, 1, 1))
        binds[:, :3, 3] = rng.uniform(-0.5, 0.5, (JOINTS, 3))
        parts.append(sf.Skin(joints[1:], binds))
        arrays["joints"] = rng.integers(JOINTS, size=(VERTICES, influences))
        arrays["weights"] = rng.random((VERTICES, influences))
    if morphs:
        parts.append(sf.Morph(np.zeros(TARGETS)))
        arrays["morph_positions"] = rng.uniform(-0.4, 0.4, (TARGETS, VERTICES, 3))
    paint = sf.Material(unlit=True, double_sided=True)
    mesh = sf.Mesh(rng.uniform(-2, 2, (VERTICES, 3)), **arrays)
    world.spawn(sf.Transform(), sf.Renderable(mesh, paint), *parts, parent=root)
    return world, root, paint


@pytest.mark.parametrize(("influences", "morphs"), [(4, False), (8, False), (0, True), (8, True)])
def test_the_pixels_are_those_of_the_deformed_vertices(offscreen, rng, influences, morphs):
    renderer = offscreen((128, 128))
    world, root, paint = deforming_world(rng, influences, morphs)
    front_camera(world)
    world.step(2)

    pictures = []
    for alpha in (0.3, 1):
        rigid = sf.Game(front_camera).start()
        rigid.spawn(sf.Renderable(sf.Mesh(sf.deformed_vertices(world, root, alpha)), paint))
        pictures.append(drawn(renderer, world, alpha=alpha)[..., 0])
        assert np.count_nonzero(pictures[-1] != drawn(renderer, rigid)[..., 0]) <= 3

    assert np.count_nonzero(pictures[0] != pictures[1]) > 200
