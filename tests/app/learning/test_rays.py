import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe import learning


def clutter(rng, count):
    world = sf.Game().start()
    shapes = [sf.Collider.box((1, 2, 3)), sf.Collider.sphere(), sf.Collider.capsule(layers=2)]
    shapes += [sf.Collider.convex(sf.Mesh.cube()), sf.Collider.mesh(sf.Mesh.cube())]
    shapes += [sf.Collider.box(2, trigger=True)]
    for number in range(count):
        pose = sf.Transform(rng.uniform(-5, 5, 3), rng.normal(size=4))
        for _ in range(1 + (number % 7 == 0)):  # Two in one place tie.
            world.spawn(sf.Transform(pose.position, pose.rotation), shapes[number % len(shapes)])
    return world


@pytest.mark.parametrize("count", [20, 120])
@pytest.mark.parametrize("options", [{}, {"layer_mask": 1, "triggers": True}])
def test_a_fan_meets_what_single_rays_meet_whether_few_or_many_are_near(rng, count, options):
    world = clutter(rng, count)
    places, turns = rng.uniform(-5, 5, (8, 3)), Rotation.random(8, rng=rng)
    poses = sf.Transform.many(position=places, rotation=turns.as_quat(), scale=(1, 2, 0.5))
    agents = world.spawn_many(8, poses, sf.Collider.sphere(0.4))
    fan = learning.RayFan(9, distance=7, pitch=[-0.5, 0.3], offset=(0.1, 0, 0), **options)

    hits, shares = fan.cast(world, agents), fan.fractions(world, agents)

    for row, agent in enumerate(agents):
        origin = places[row] + turns[row].apply((0.1, 0, 0))
        for ray, way in enumerate(turns[row].apply(fan.directions)):
            hit = sf.cast_ray(world, origin, way, 7, ignore=agent, **options)
            assert hits.entity[row, ray] == (hit.entity if hit else 0)
            assert shares[row, ray] == pytest.approx(hit.distance / 7 if hit else 1, abs=1e-4)
    assert 0.1 < (hits.entity > 0).mean() < 0.9
    assert np.array_equal(fan.fractions(world, agents[2]), shares[2])
    assert fan.fractions(world, []).shape == (0, 18)


def test_rays_go_from_left_to_right_and_a_circle_begins_ahead():
    left, ahead, right, behind = (-1, 0, 0), (0, 0, -1), (1, 0, 0), (0, 0, 1)

    assert np.allclose(learning.RayFan(3, math.pi).directions, [left, ahead, right], atol=1e-7)
    assert np.allclose(learning.RayFan(4).directions, [ahead, right, behind, left], atol=1e-7)
    assert np.allclose(learning.RayFan(1, 1, pitch=math.pi / 2).directions, [0, 1, 0], atol=1e-7)


def test_a_sensor_on_a_child_turns_with_its_body_and_sees_through_it():
    world = sf.Game().start()
    wall = world.spawn(sf.Transform((-5, 0, 0)), sf.Collider.box((2, 9, 9)))
    hero = world.spawn(sf.Transform(rotation=sf.Quat.from_euler(y=math.pi / 2)), sf.Character())
    head = world.spawn(sf.Transform((0, 1, -0.1)), parent=hero)

    hits = learning.RayFan(2).cast(world, head)

    assert hits.entity.tolist() == [wall, 0]
    assert hits.distance[0] == pytest.approx(3.9)


def test_mistakes_are_named():
    world, fan = sf.Game().start(), learning.RayFan()
    flat = world.spawn(sf.Transform(scale=(1, 1, 0)), name="flat")
    far = world.spawn(sf.Transform((1e12, 0, 0)), name="far")

    for entities, message in [
        ([flat], r"\('flat'\) has no direction"),
        (far, r"\('far'\) is more than"),
        ([far, 99], "Entity 99, at index 1"),
        (99, "99"),
        ("flat", "world.find"),
    ]:
        with pytest.raises(sf.Error, match=message):
            fan.cast(world, entities)
    for options in ({"angle": 180}, {"pitch": 30}):
        with pytest.raises(sf.Error, match=r"Use math\.radians"):
            learning.RayFan(**options)
