import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.physical import DT, G, ball, block, run, weightless, where


def turn_of(world, entity):
    return Rotation.from_quat(world.get(entity, sf.Transform).rotation).as_rotvec()


def test_a_fixed_joint_makes_two_bodies_move_as_one(world):
    weightless(world)
    heavy = ball(world, (0, 0, 0), mass=3)
    light = block(world, (0.6, 0, 0), 1, sf.RigidBody(), sf.FixedJoint(heavy), tilt=30)
    world.get(heavy, sf.RigidBody).apply_impulse((8, 0, 0))
    assert run(world, 60) == []
    assert where(world, heavy) == approx((2, 0, 0), abs=0.01)
    assert where(world, light) == approx((2.6, 0, 0), abs=0.01)
    assert turn_of(world, light) == approx((0, 0, math.radians(30)), abs=1e-3)


@pytest.mark.parametrize("kind", [sf.BallJoint, sf.HingeJoint])
def test_a_pendulum_has_the_period_of_its_length(world, kind):
    options = {"axis": (0, 0, 1)} if kind is sf.HingeJoint else {}
    joint = kind(anchor=(0, 2, 0), **options)
    bob, track = ball(world, (7, 0, 0), joint, velocity=(0.4, 0, 0), can_sleep=False), []
    run(world, 190, lambda: track.append(where(world, bob)))
    back = next(i for i in range(120, 190) if track[i][0] > 7)
    assert back * DT == approx(2 * math.pi * math.sqrt((4 + 0.1) / (2 * G)), abs=2 * DT)
    assert np.linalg.norm(np.array(track) - (7, 2, 0), axis=1) == approx(2, abs=2e-3)


@pytest.mark.parametrize("axis", [(1, 0, 0), (-1, 0, 0), (0, 3, 0), (1, 2, -2)])
def test_a_hinge_turns_only_about_its_axis_up_to_its_limit(world, axis):
    joint = sf.HingeJoint(axis=axis, min_angle=-0.2, max_angle=0.7)
    entity, unit = ball(world, (0, 0, 0), joint), np.divide(axis, np.linalg.norm(axis))
    for sign, limit in ((1, 0.7), (-1, -0.2)):
        torque = sign * unit + np.cross(unit, (0, 0, 1))
        run(world, 60, lambda t=torque: world.get(entity, sf.RigidBody).apply_torque(t))
        assert turn_of(world, entity) == approx(unit * limit, abs=0.01)


def test_a_motor_reaches_its_speed_as_fast_as_its_torque_allows(world):
    joint = sf.HingeJoint(motor_speed=2, motor_torque=0.1)
    body = world.get(ball(world, (0, 0, 0), joint, angular_damping=0), sf.RigidBody)
    world.step(60)
    assert body.angular_velocity == approx((0, 0.1 / (0.4 * 0.25), 0), abs=0.01)
    world.step(240)
    assert body.angular_velocity.y == approx(2, abs=0.01)
    joint.motor_speed, joint.motor_torque = -1, 100
    world.step(5)
    assert body.angular_velocity.y == approx(-1, abs=0.01)


def test_a_joint_follows_a_kinematic_body_and_its_anchor_is_scaled(world):
    crane = world.spawn(sf.Transform((0, 4, 0)), sf.RigidBody("kinematic", velocity=(0, 1, 0)))
    joint = sf.BallJoint(crane, anchor=(1, 0, 0))
    load = world.spawn(sf.Transform((-3, 4, 0), scale=3), sf.RigidBody(damping=3), joint)
    world.step(600)
    assert where(world, load) == approx((0, 14 - 3, 0), abs=0.02)


@pytest.mark.parametrize("how", ["despawn", "remove"])
def test_a_joint_lets_go_when_it_or_its_other_body_goes(world, how):
    post = ball(world, (0, 3, 0), kind="fixed")
    entity = ball(world, (2, 3, 0), sf.FixedJoint(post))
    world.step(200)
    assert where(world, entity) == approx((2, 3, 0), abs=0.01)
    world.despawn(post) if how == "despawn" else world.remove(entity, sf.FixedJoint)
    world.step(60)
    assert where(world, entity)[1] == approx(3 - G / 2, abs=0.03)


def test_an_entity_with_no_body_stands_for_the_world(world):
    entity = ball(world, (2, 3, 0), sf.FixedJoint(block(world, (0, 3, 0), 1, tilt=40)))
    world.step(30)
    assert where(world, entity) == approx((2, 3, 0), abs=0.01)
