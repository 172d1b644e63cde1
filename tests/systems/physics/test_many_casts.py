import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import block, floor

DOWN, RIGHT = (0, -1, 0), (1, 0, 0)


def test_a_miss_is_entity_0_at_infinity(world):
    ground = floor(world)
    hits = sf.cast_rays(world, (1, 2, 3), [DOWN, (0, 5, 0), DOWN], [9, 4, 1.5])
    assert hits.entity.tolist() == [ground, 0, 0]
    assert hits.distance.tolist() == [2, math.inf, math.inf]
    assert hits.point.tolist() == [[1, 0, 3], [1, 6, 3], [1, 0.5, 3]]
    assert hits.normal.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]


def test_an_empty_world_and_no_rays_are_fine(world):
    assert sf.cast_rays(world, np.zeros((2, 3)), DOWN).entity.tolist() == [0, 0]
    floor(world)
    for nothing in ([], np.zeros((0, 3))):
        hits = sf.cast_rays(world, nothing, DOWN)
        assert (hits.entity.shape, hits.point.shape) == ((0,), (0, 3))
    assert sf.cast_rays(world, (0, 1, 0), DOWN, math.inf).distance.tolist() == [1]


def test_each_of_a_crowd_can_cast_a_fan_through_itself(world):
    feet = np.array([(0, 0, 0), (2, 0, 0), (5, 0, 0)])
    crowd = world.spawn_many(3, sf.Transform.many(position=feet), sf.Character())
    world.spawn(sf.Transform((0.5, 1, 0)), sf.Collider.box(0.1), parent=crowd[0])
    a, b, c = crowd.tolist()

    hits = sf.cast_rays(
        world, feet[:, None] + (0, 1, 0), [RIGHT, (-1, 0, 0)], ignore_each=crowd[:, None]
    )

    assert hits.body.tolist() == [[b, 0], [c, a], [0, b]]
    assert hits.distance[1] == approx([2.71, 1.45])


def test_options_are_those_of_one_cast_and_results_are_the_callers(world):
    gate = block(world, (1, 0, 0), 0.5, trigger=True)
    first, second = block(world, (2, 0, 0), 0.5), block(world, (3, 0, 0), 0.5, layers=2)
    options = {"triggers": True}, {}, {"ignore": np.array([99, first])}, {"layer_mask": 2}, {}
    found = [sf.cast_rays(world, (0, 0, 0), RIGHT, **each) for each in options]
    assert [each.entity.item() for each in found] == [gate, first, second, second, first]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"origins": np.zeros((4, 2))},
            r"origins must be \(x, y, z\), or \(n, 3\), not .*\(4, 2\)",
        ),
        ({"origins": 3}, "origins must be"),
        ({"directions": np.ones((3, 3))}, "do not broadcast"),
        ({"distance": [1, 2]}, "do not broadcast"),
        ({"origins": [(0, 0, 0), (0, math.nan, 0)]}, "Ray 1 of cast_rays .*nan"),
        ({"directions": np.eye(4, 3)}, r"Ray 3 .* not \(0, 0, 0\)"),
        ({"directions": (math.inf, 0, 0)}, "Ray 0"),
        ({"distance": [1, 1, -1, 1]}, "Ray 2 .* distance -1"),
        ({"distance": math.nan}, "distance nan"),
        ({"directions": "down"}, "must hold numbers"),
        ({"ignore_each": 1.5}, "ignore_each must hold integers"),
        ({"ignore": "hero"}, "world.find"),
    ],
)
def test_bad_rays_are_named(world, arguments, message):
    floor(world)
    with pytest.raises(sf.Error, match=message):
        sf.cast_rays(world, **{"origins": np.ones((4, 3)), "directions": DOWN, **arguments})
    assert sf.cast_ray(world, (0, 1, 0), DOWN).distance == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: sf.Collider.heightfield([1, 2, 3], 9), r"heights must have shape \(n, n\)"),
        (lambda _: sf.Collider.heightfield([[1, 2]], 9), "at least 2 x 2"),
        (lambda _: sf.Collider.heightfield([[1, 2], [3, math.nan]], 9), "NaN"),
        (lambda _: sf.Collider.heightfield(np.eye(2), (9, 9, 9)), r"size must have shape \(2\)"),
        (lambda _: sf.Collider.heightfield(np.eye(2), (9, 0)), "extents along X and Z"),
        (lambda w: w.gather([1], sf.Character)[0].move(RIGHT), "read-only copy"),
        (lambda w: sf.has_room(w, 2), "Character"),
        (lambda w: sf.has_room(w, 1, math.nan), "character's height"),
        (lambda w: sf.has_room(w, 1, position=(1, 2)), "position"),
        (lambda w: next(w.columns(sf.Character))[0].jump([1, 2]), "or 1 for one each"),
        (lambda w: next(w.columns(sf.Character))[0].jump([math.nan]), "jump's height"),
    ],
)
def test_other_bad_arguments_are_named(world, call, message):
    world.spawn(sf.Transform(), sf.Character())
    floor(world)
    with pytest.raises(sf.Error, match=message):
        call(world)


def test_a_batch_jumps_each_to_its_own_height(world):
    floor(world)
    world.spawn_many(
        3, sf.Transform.many(position=np.eye(3)[[0, 2, 1]] * (3, 0, 3)), sf.Character()
    )
    world.step()
    next(world.columns(sf.Character))[0].jump([0.5, 0, 1])
    heights = []
    for _ in range(40):
        world.step()
        heights.append(next(world.columns(sf.Transform, sf.Character))[0].position.y.copy())
    assert np.max(heights, axis=0) == approx([0.5, 0, 1], abs=2e-3)
