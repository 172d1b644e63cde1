import copy
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import G, ball, where

NAN, UP, ZERO = (0, math.nan, 0), (0, 1, 0), (0, 0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: sf.RigidBody("static"), "RigidBody.kind must be one of 'dynamic'"),
        (lambda _: sf.RigidBody(mass=0), "RigidBody.mass"),
        (lambda _: sf.RigidBody(velocity=NAN), "RigidBody.velocity"),
        (lambda _: sf.RigidBody(velocity=(1e300, 0, 0)), "RigidBody.velocity"),
        (lambda _: sf.RigidBody(damping=-1), "RigidBody.damping"),
        (lambda _: sf.RigidBody().apply_force(NAN), "A force is .*nan"),
        (lambda _: sf.RigidBody().apply_force(5), r"A force must be \(x, y, z\)"),
        (lambda _: sf.RigidBody().apply_impulse(UP, at=NAN), "An impulse's point"),
        (lambda _: sf.RigidBody().apply_torque((math.inf, 0, 0)), "A torque"),
        (lambda _: sf.RigidBody().apply_angular_impulse("up"), "An angular impulse"),
        (lambda _: sf.Gravity(-9.81), "Gravity.acceleration"),
        (lambda _: sf.Collider.box((1, 0, 1)), "no volume"),
        (lambda _: sf.Collider.box((1, 1)), "size must have shape"),
        (lambda _: sf.Collider.sphere(-1), "sphere's radius"),
        (lambda _: sf.Collider.capsule(1, 1), "capsule's height"),
        (lambda _: sf.Collider.convex(sf.Mesh.plane()), "flat"),
        (lambda _: sf.Collider.convex(np.zeros((0, 3))), "flat"),
        (lambda _: sf.Collider.convex([NAN] * 4), "NaN"),
        (lambda _: sf.Collider.mesh(sf.Mesh([ZERO, UP, (0, 2, 0)])), "no triangle"),
        (lambda _: sf.Collider.mesh(sf.Mesh(np.eye(3), [0, 1, 7])), "indices"),
        (lambda _: sf.Collider.mesh("level.glb"), "takes a Mesh or a Model"),
        (lambda _: sf.Collider.box(triger=True), "Did you mean 'trigger'"),
        (lambda _: sf.Collider.box(bounce=2), "Collider.bounce"),
        (lambda _: sf.Collider.box(layer_mask=~1), "Collider.layer_mask"),
        (lambda _: sf.Character(0.3, 1.8), "height comes first"),
        (lambda _: sf.Character(max_slope=45), "Character.max_slope"),
        (lambda _: sf.Character().move(NAN), "Character.move"),
        (lambda _: sf.Character().move((1, 0)), "Character.move"),
        (lambda _: sf.Character().jump(-1), "Character.jump"),
        (lambda _: sf.HingeJoint(axis=ZERO), "HingeJoint.axis"),
        (lambda _: sf.HingeJoint(max_angle=90), "HingeJoint.max_angle"),
        (lambda _: sf.HingeJoint(min_angle=1, max_angle=0), "Swap"),
        (lambda _: sf.BallJoint("post"), "world.find"),
        (lambda w: w.spawn(sf.RigidBody()), "Transform"),
        (lambda w: w.spawn(sf.Transform(), sf.FixedJoint()), "holds a RigidBody"),
        (lambda w: w.spawn(sf.Transform(), sf.Character(), sf.Collider.box()), "on a child"),
        (lambda w: sf.cast_ray(w, ZERO, ZERO), "direction"),
        (lambda w: sf.cast_ray(w, NAN, UP), "origin"),
        (lambda w: sf.cast_ray(w, ZERO, UP, -1), "distance"),
        (lambda w: sf.cast_ray(w, ZERO, UP, ignore="hero"), "world.find"),
        (lambda w: sf.cast_shape(w, sf.Mesh.cube(), ZERO, UP), "must be a Collider"),
        (lambda w: sf.overlapping(w, sf.Collider.box(), ZERO, rotation=[0] * 4), "rotation"),
        (lambda w: sf.touching(w, 99), "never spawned"),
    ],
)
def test_a_bad_argument_is_named_at_once(world, call, message):
    with pytest.raises(sf.Error, match=message):
        call(world)
    assert world.count() == 0


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize(
    ("kind", "field", "value", "message"),
    [
        (sf.RigidBody, "velocity", math.nan, "RigidBody.velocity of entity 2 .'it'"),
        (sf.RigidBody, "mass", -1, "RigidBody.mass of entity 2"),
        (sf.Transform, "position", math.inf, "cannot place entity 2"),
        (sf.Transform, "rotation", 0, "cannot place entity 2"),
        (sf.Transform, "scale", 0, "cannot place entity 2"),
        (sf.Character, "radius", math.nan, "Character.radius of entity 3"),
        (sf.Character, "velocity", math.nan, "Character.velocity of entity 3"),
        (sf.HingeJoint, "axis", 0, "HingeJoint of entity 2 .* axis"),
        (sf.HingeJoint, "other", 2, "that same entity"),
    ],
)
def test_a_bad_write_through_a_view_is_named_by_the_step_and_harms_nothing(
    world, steps, kind, field, value, message
):
    bystander = ball(world, (9, 0, 0))
    parts = sf.RigidBody(), sf.Collider.box(), sf.HingeJoint()
    world.spawn(sf.Transform(), *parts, name="it")
    world.spawn(sf.Transform((0, 0, 9)), sf.Character())
    world.step(steps)

    def view():
        having = [sf.HingeJoint] if kind is not sf.Character else []
        return getattr(next(world.columns(kind, having=having))[0], field)

    good = view().copy()
    view()[...] = value
    with pytest.raises(sf.Error, match=message):
        world.step()
    view()[...] = good
    world.step(60 - steps)
    assert where(world, bystander)[1] == approx(-G / 2, abs=0.03)
    assert where(world, 2) == approx(ZERO, abs=1e-3)


def test_a_cast_passes_over_a_collider_whose_pose_is_not_finite(world):
    ball(world, NAN)
    entity = ball(world, (0, 5, 0))
    assert sf.cast_ray(world, (0, -5, 0), UP).entity == entity


def test_a_hull_that_its_scale_flattens_still_works(world):
    world.spawn(sf.Transform(scale=(1e3, 2e-6, 1e3)), sf.Collider.convex(sf.Mesh.cube()))
    entity = ball(world, (0, 1, 0))
    world.step(60)
    assert where(world, entity)[1] == approx(0.5, abs=0.01)


def test_a_body_whose_spin_overflows_is_named_and_the_rest_go_on(world):
    speck = world.spawn(sf.Transform(), sf.Collider.box(1e-4), sf.RigidBody(mass=1e-6))
    bystander = ball(world, (9, 0, 0))
    world.get(speck, sf.RigidBody).apply_impulse((1e9, 0, 0), at=(0, 1e9, 1e9))
    with pytest.warns(sf.StepframeWarning, match="given up on entity 1"):
        world.step(60)
    assert where(world, bystander)[1] == approx(-G / 2, abs=0.03)


def test_components_copy_and_values_rebuild_from_their_fields():
    points = np.random.default_rng(0).normal(size=(9, 3))
    for value in (sf.Collider.capsule(trigger=True), sf.Collider.convex(points), sf.Gravity()):
        assert type(value)(**value._fields) == value
    assert sf.Collider.box(2) == sf.Collider.box((2, 2, 2)) != sf.Collider.box(2, friction=1)
    for each in (sf.RigidBody("fixed", mass=2), sf.Character(2, 0.5), sf.HingeJoint(4, axis=UP)):
        assert repr(copy.copy(each)) == repr(each)
