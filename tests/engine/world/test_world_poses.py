import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf

SCALES = {
    "even": lambda rng: rng.uniform(0.5, 2),
    "uneven": lambda rng: rng.uniform(0.5, 2, 3),
    "mirrored": lambda rng: rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3),
}


def chain(scales, length=5, seed=0):
    """Entities, each the child of the last."""
    world, rng, entities = sf.Game().start(), np.random.default_rng(seed), [None]
    for _ in range(length):
        pose = sf.Transform(rng.normal(size=3), rng.normal(size=4), SCALES[scales](rng))
        entities.append(world.spawn(pose, parent=entities[-1]))
    return world, entities[1:]


def turn(quaternion):
    return Rotation.from_quat(np.array(quaternion, np.float64))


def test_under_even_scales_a_world_rotation_is_the_product_of_the_rotations():
    world, entities = chain("even")
    wanted = Rotation.identity()
    for entity in entities:
        wanted *= turn(world.get(entity, sf.Transform).rotation)
        assert (turn(world.world_rotation(entity)) * wanted.inv()).magnitude() < 1e-6


@pytest.mark.parametrize("scales", SCALES)
@pytest.mark.parametrize("seed", range(4))
def test_a_world_pose_says_where_the_matrix_puts_the_entity_and_its_forward(scales, seed):
    world, entities = chain(scales, seed=seed)
    world.get(entities[-1], sf.Transform).scale = 1
    matrix = world.world_matrix(entities[-1])
    axes = [matrix[:3, 2], matrix[:3, 1]]
    wanted, _ = Rotation.align_vectors(axes, [(0, 0, 1), (0, 1, 0)], weights=[np.inf, 1])

    assert np.array_equal(world.world_position(entities[-1]), matrix[:3, 3])
    assert (turn(world.world_rotation(entities[-1])) * wanted.inv()).magnitude() < 1e-5
    assert np.array_equal(world.world_rotation(entities)[-1], world.world_rotation(entities[-1]))


@pytest.mark.parametrize("scales", SCALES)
def test_what_is_set_is_read_back_though_children_come_before_their_parents(scales):
    world, entities = chain(scales)
    entities, rng = entities[::-1], np.random.default_rng(1)
    places, turns = rng.normal(size=(5, 3)), rng.normal(size=(5, 4))

    world.set_world_rotation(entities, turns)
    world.set_world_position(np.array(entities), places)

    assert np.allclose(world.world_position(entities), places, atol=1e-5)
    assert world.world_rotation(entities).angle_to(turns).max() < 1e-5


def test_a_root_is_given_and_gives_its_own_values_exactly():
    world = sf.Game().start()
    root, rotation = world.spawn(sf.Transform(scale=(1, 1, -1))), sf.Quat.from_euler(1, 2, 3)

    world.set_world_position(root, (0.1, 0.2, 0.3))
    world.set_world_rotation(root, rotation)

    assert np.array_equal(world.get(root, sf.Transform).position, sf.Vec3(0.1, 0.2, 0.3))
    assert np.array_equal(world.world_rotation(root), rotation)


def test_physics_sees_a_move_of_what_had_stood_still():
    world = sf.Game().start()
    holder = world.spawn(sf.Transform((5, 0, 0)))
    wall = world.spawn(sf.Transform(), sf.Collider.box((1, 1, 1)), parent=holder)
    world.step(5)
    assert sf.cast_ray(world, (0, 9, 0), (0, -1, 0), 20) is None

    world.set_world_position(wall, (0, 0, 0))

    assert sf.cast_ray(world, (0, 9, 0), (0, -1, 0), 20).entity == wall


def test_under_a_scale_of_zero_a_rotation_still_works_and_a_move_is_refused_whole():
    world = sf.Game().start()
    free = world.spawn(sf.Transform((1, 2, 3)))
    flat = world.spawn(sf.Transform(rotation=sf.Quat.from_euler(y=1), scale=(1, 0, 1)))
    child = world.spawn(sf.Transform(), parent=flat, name="leaf")

    with pytest.raises(ValueError, match=r"'leaf'.*scale of zero"):
        world.set_world_position([free, child], (7, 7, 7))

    assert world.world_position([free, child]).tolist() == [[1, 2, 3], [0, 0, 0]]
    assert world.world_rotation(child).angle_to(sf.Quat.from_euler(y=1)) < 1e-6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w, e: w.world_position(99), "never spawned"),
        (lambda w, e: w.world_rotation([e, 0]), "index 1 of world_rotation"),
        (lambda w, e: w.world_position("hero"), "use world.find"),
        (lambda w, e: w.set_world_position(e, (0, np.nan, 0)), "NaN"),
        (lambda w, e: w.set_world_position([e], np.ones((2, 3))), "2 values for 1"),
        (lambda w, e: w.set_world_rotation(e, (0, 0, 0, 0)), "No rotation is"),
        (lambda w, e: w.set_world_rotation(e, (0, 1, 0)), "quaternion"),
        (lambda w, e: w.set_world_position([e, w.spawn()], (1, 1, 1)), "needs a Transform"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(call, message):
    world = sf.Game().start()
    entity = world.spawn(sf.Transform())

    with pytest.raises(sf.Error, match=message):
        call(world, entity)

    assert np.array_equal(world.world_matrix(entity), np.eye(4))


def test_no_entities_give_no_rows():
    world = sf.Game().start()
    world.set_world_position([], [])

    assert world.world_rotation([]).shape == (0, 4)
