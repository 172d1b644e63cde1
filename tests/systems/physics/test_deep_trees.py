"""Bodies and colliders far down a hierarchy."""

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.physics.mirror import scene_of


def chain(world, rng, length, *kinds, above=None, uneven=()):
    entities = []
    for link in range(length):
        scale = rng.uniform(0.9, 1.1, 3 if link in uneven else None)
        pose = sf.Transform(rng.normal(size=3), sf.Quat.from_euler(*rng.normal(size=3)), scale)
        above = world.spawn(pose, *(kind() for kind in kinds), parent=above)
        entities.append(above)
    return entities


def ball():
    return sf.Collider.sphere(0.01)


@pytest.mark.parametrize("on_a_body", [False, True])
def test_colliders_far_down_are_where_they_are_drawn(world, rng, on_a_body):
    top = chain(world, rng, 50)[-1]
    if on_a_body:
        world.add(top, sf.RigidBody("kinematic"))
    # Shear is lost on a body's own pose, so uneven scales are below it.
    entities = chain(world, rng, 150, ball, above=top, uneven={3, 4, 70})

    world.step(2)

    for entity in entities:
        assert sf.overlapping(world, ball(), world.world_matrix(entity)[:3, 3]) == [entity]


def test_bodies_far_down_a_chain_of_bodies_all_fall_alike(world, rng):
    entities = chain(world, rng, 100, sf.RigidBody)
    before = np.array([world.world_matrix(entity)[:3, 3] for entity in entities])

    world.step(20)

    moves = [world.world_matrix(entity)[:3, 3] for entity in entities] - before
    np.testing.assert_allclose(moves, [(0, -9.81 / 2 / 9, 0)] * 100, atol=0.01)


@pytest.mark.parametrize("kinds", [[ball], [ball, sf.RigidBody]], ids=["colliders", "bodies"])
def test_a_chain_is_composed_once_for_all_its_links(world, rng, kinds):
    """Each link starts from one ancestor that is done, so the work is linear."""
    top = world.spawn(sf.Transform(), sf.RigidBody())
    chain(world, rng, 200, *kinds, above=top)
    world.step(2)
    scene = scene_of(world)
    before = scene.state["clock"].item()

    world.step()

    items = scene.arrays["items"]
    assert 201 <= scene.state["clock"].item() - before <= 2 * 201
    assert items["uniform"][items["above"][items["above"] != 0]].all()
