import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.physical import DT, G, ball, block, floor, run, weightless, where

QUARTER = sf.Quat.from_axis_angle((0, 1, 0), math.pi / 2)


@pytest.mark.parametrize("hz", [30, 60, 240])
def test_a_body_falls_by_half_g_t_squared(hz):
    world = sf.Game(hz=hz).start()
    entity = ball(world, (0, 10, 0))
    world.step(hz)
    assert where(world, entity) == approx((0, 10 - G / 2, 0), abs=1.3 / hz)
    assert world.get(entity, sf.RigidBody).velocity == approx((0, -G, 0), abs=1e-3)


def test_gravity_is_a_resource_that_wakes_sleepers_and_each_body_scales(world):
    floor(world)
    resting, light = ball(world, (0, 0.5, 0)), ball(world, (5, 5, 0), gravity_scale=0)
    world.step(200)
    assert world.get(resting, sf.RigidBody).sleeping
    world.set_resource(sf.Gravity((0, 2, 0)))
    world.get(light, sf.RigidBody).gravity_scale = 0.5
    world.step(60)
    assert world.get(resting, sf.RigidBody).velocity.y == approx(2, abs=0.05)
    assert world.get(light, sf.RigidBody).velocity.y == approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("collider", "scale", "height"),
    [
        (sf.Collider.box((1, 3, 2)), 1, 1.5),
        (sf.Collider.box(), (2, 0.5, -3), 0.25),
        (sf.Collider.box(offset=(0, 0.5, 0)), 3, 0),
        (sf.Collider.sphere(0.7), 1, 0.7),
        (sf.Collider.sphere(0.5), (1, 1, 3), 1.5),
        (sf.Collider.capsule(0.3, 1.6), 1, 0.8),
        (sf.Collider.convex([(-1, -1, -1), (1, -1, -1), (0, -1, 1), (0, 1, 0)]), 1, 1),
        (sf.Collider.convex(sf.Mesh.cylinder(1, 0.6)), (1, 2, 1), 0.6),
        (sf.Collider.mesh(sf.Mesh.cube(2)), 1, 1),
    ],
)
def test_each_shape_comes_to_rest_at_its_own_height(world, collider, scale, height):
    floor(world)
    entity = world.spawn(sf.Transform((0, 2, 0), scale=scale), collider, sf.RigidBody())
    world.step(120)
    assert where(world, entity) == approx((0, height, 0), abs=0.02)


def test_a_box_slides_over_the_seams_of_a_mesh_floor_as_friction_says(world):
    x, z = np.meshgrid(np.arange(-2, 12.0), np.arange(-2, 3.0))
    quads = np.array([(0, 0, 0), (0, 0, 1), (1, 0, 0), (1, 0, 0), (0, 0, 1), (1, 0, 1)])
    points = np.column_stack([x.ravel(), 0 * x.ravel(), z.ravel()])[:, None] + quads
    world.spawn(sf.Collider.mesh(sf.Mesh(points.reshape(-1, 3)), friction=0.1))
    box = block(world, (0, 0.5, 0.3), 1, sf.RigidBody(velocity=(5, 0, 0)), friction=0.3)
    world.step(200)
    assert where(world, box) == approx((25 / (2 * 0.2 * G), 0.5, 0.3), abs=0.05)


def test_a_bouncy_ball_comes_back_to_its_bounce_squared_of_the_height(world):
    floor(world)
    collider = sf.Collider.sphere(0.5, bounce=0.8)
    entity, heights = world.spawn(sf.Transform((0, 5.5, 0)), collider, sf.RigidBody()), []
    run(world, 150, lambda: heights.append(where(world, entity)[1]))
    assert max(heights[70:]) - 0.5 == approx(5 * 0.64, rel=0.05)


def test_a_force_lasts_one_step_and_an_impulse_works_on_a_new_body(world):
    weightless(world)
    body = world.get(ball(world, (0, 0, 0), mass=4), sf.RigidBody)
    body.apply_impulse((8, 0, 0))
    body.apply_force((0, 100, 0))
    body.apply_force((0, 140, 0))
    world.step(10)
    assert body.velocity == approx((2, 240 / 4 * DT, 0), abs=1e-5)


def test_forces_do_not_pile_up_in_a_frozen_state():
    states = [sf.State("menu", frozen=True), sf.State("playing")]
    world = sf.Game(fixed=[lambda _: body.apply_force((60, 0, 0))], states=states).start()
    body = world.get(ball(world, (0, 0, 0)), sf.RigidBody)
    world.step(50)
    world.set_state("playing")
    world.step()
    assert body.velocity.x == approx(2)  # That of the last frozen step, and this one's.


def test_turning_pushes_follow_the_moment_of_inertia(world):
    weightless(world)
    boxes = [block(world, (1000 + 9 * n, 0, 0), (1, 2, 3), sf.RigidBody(mass=6)) for n in range(4)]
    a, b, c, d = bodies = [world.get(each, sf.RigidBody) for each in boxes]
    a.apply_angular_impulse((0, 5, 0))
    b.apply_torque((0, 5 / DT, 0))
    c.apply_impulse((5, 0, 0), at=(1018, 0, 1))
    d.apply_force((5 / DT, 0, 0), at=(1027, 0, 1))
    world.step()
    for body in bodies:
        assert body.angular_velocity == approx((0, 5 / (6 * (1 + 9) / 12), 0), abs=2e-3)
    assert (c.velocity.x, d.velocity.x) == approx((5 / 6, 5 / 6), abs=1e-4)


def test_a_batch_takes_a_push_and_a_kind_for_each(world):
    weightless(world)
    kinds = sf.RigidBody.many(kind=["dynamic", "fixed", "dynamic"], mass=[1, 1, 2])
    entities = world.spawn_many(3, sf.Transform(), kinds)
    for (bodies,) in world.columns(sf.RigidBody):
        assert bodies.kind.tolist() == ["dynamic", "fixed", "dynamic"]
        bodies.apply_impulse(np.diag([1, 2, 3]))
    world.step(60)
    assert np.array([where(world, e) for e in entities]) == approx(np.diag([1, 0, 1.5]), abs=1e-4)


def test_damping_decays_and_a_locked_body_does_not_turn(world):
    weightless(world)
    entity = ball(world, (0, 0, 0), velocity=(3, 0, 0), damping=1, lock_rotation=True)
    world.get(entity, sf.RigidBody).apply_angular_impulse((1, 2, 3))
    world.step(60)
    assert world.get(entity, sf.RigidBody).velocity.x == approx(3 / math.e, rel=0.01)
    assert world.get(entity, sf.Transform).rotation == approx((0, 0, 0, 1))


def test_a_collision_conserves_momentum(world):
    weightless(world)
    pair = ball(world, (0, 0, 0), mass=3, velocity=(4, 0, 0)), ball(world, (2, 0, 0))
    world.step(60)
    assert [world.get(each, sf.RigidBody).velocity.x for each in pair] == approx([3, 3], abs=0.02)


def test_a_ccd_bullet_does_not_pass_through_a_thin_moving_wall(world):
    weightless(world)
    block(world, (5.5, 0, 0), (0.05, 9, 9), sf.RigidBody(mass=1e4))
    body = sf.RigidBody(velocity=(200, 0, 0), ccd=True)
    bullet = world.spawn(sf.Transform(), sf.Collider.sphere(0.05), body)
    world.step(10)
    assert where(world, bullet)[0] == approx(5.425, abs=0.05)


@pytest.mark.parametrize(("mask", "lands"), [(sf.Layers.of(2), True), (sf.Layers.of(0, 1), False)])
def test_masks_decide_what_collides(world, mask, lands):
    floor(world, layers=sf.Layers.of(2))
    box = block(world, (0, 0.5, 0), 1, sf.RigidBody(), layer_mask=mask)
    world.step(60)
    assert where(world, box)[1] == approx(0.5 if lands else 0.5 - G / 2, abs=0.03)


def test_a_kinematic_body_moves_with_velocity_and_so_carries_a_load(world):
    lift = block(world, (0, -0.5, 0), (9, 1, 9), sf.RigidBody("kinematic"), friction=1)
    load = block(world, (0, 0.5, 0), 1, sf.RigidBody(), friction=1)
    world.step(200)

    def slide():
        world.get(lift, sf.Transform).position.x += DT

    run(world, 60, slide)
    assert where(world, lift) == approx((1, -0.5, 0), abs=1e-5)
    assert where(world, load)[0] == approx(1 - 1 / (2 * G), abs=0.02)
    assert world.get(load, sf.RigidBody).velocity.x == approx(1, abs=1e-3)
    world.step(60)
    assert (where(world, lift)[0], where(world, load)[0]) == approx((1, 1), abs=0.02)


def test_a_kinematic_body_that_is_snapped_flings_nothing():
    def jump(world):
        if world.time.tick == 30:
            world.get(lift, sf.Transform).position.y += 20
            world.poses.snap(lift)

    world = sf.Game(fixed=[jump]).start()
    lift = block(world, (0, -0.5, 0), (9, 1, 9), sf.RigidBody("kinematic"))
    load = block(world, (0, 0.5, 0), 1, sf.RigidBody())
    world.step(35)
    assert world.get(load, sf.RigidBody).velocity.y == approx(-6 * G * DT, abs=0.01)


def test_a_kinematic_body_follows_its_velocities(world):
    body = sf.RigidBody("kinematic", velocity=(1, 2, 0), angular_velocity=(0, math.pi / 2, 0))
    entity = block(world, (0, 0, 0), 1, body)
    world.step(60)
    assert where(world, entity) == approx((1, 2, 0), abs=1e-4)
    assert world.get(entity, sf.Transform).rotation == approx(QUARTER, abs=1e-4)


def test_a_body_that_changes_kind_stops_and_falls_again(world):
    entity = ball(world, (0, 0, 0))
    body = world.get(entity, sf.RigidBody)
    for kind in ("kinematic", "fixed"):
        world.step(30)
        assert body.velocity.y == approx(-G / 2, abs=1e-3)
        body.kind, caught = kind, where(world, entity)
        world.step(30)
        assert (body.kind, where(world, entity).tolist()) == (kind, caught.tolist())
        body.kind = "dynamic"


def test_a_write_to_a_transform_teleports_and_wakes_and_keeps_velocity(world):
    floor(world)
    entity = ball(world, (0, 0.5, 0))
    world.step(200)
    world.get(entity, sf.Transform).position = (3, 20, 0)
    world.step(30)
    world.get(entity, sf.Transform).position.x = -8
    world.step(30)
    assert where(world, entity) == approx((-8, 20 - G / 2, 0), abs=0.03)


@pytest.mark.parametrize("how", ["despawn", "remove", "move", "trigger"])
def test_a_sleeper_falls_when_its_floor_goes(world, how):
    ground, entity = floor(world), ball(world, (0, 0.5, 0))
    world.step(200)
    assert world.get(entity, sf.RigidBody).sleeping
    {
        "despawn": lambda: world.despawn(ground),
        "remove": lambda: world.remove(ground, sf.Collider),
        "move": lambda: setattr(world.get(ground, sf.Transform), "position", (0, -99, 0)),
        "trigger": lambda: world.add(ground, world.get(ground, sf.Collider).replace(trigger=True)),
    }[how]()
    world.step(30)
    assert world.get(entity, sf.RigidBody).velocity.y == approx(-G / 2, abs=0.2)


def test_sleep_can_be_set_ended_and_forbidden(world):
    floor(world)
    asleep = ball(world, (5, 9, 0), sleeping=True)
    alert = ball(world, (0, 0.5, 0), can_sleep=False)
    world.step(200)
    assert where(world, asleep)[1] == 9
    assert not world.get(alert, sf.RigidBody).sleeping
    world.get(asleep, sf.RigidBody).sleeping = False
    world.step(60)
    assert where(world, asleep)[1] == approx(9 - G / 2, abs=0.03)
    world.get(asleep, sf.RigidBody).sleeping = True
    world.step(60)
    assert where(world, asleep)[1] == approx(9 - G / 2, abs=0.03)


@pytest.mark.parametrize("tick", [0, 10])
def test_nothing_sinks_when_part_of_a_stack_is_put_to_sleep(world, tick):
    floor(world)
    low, high = (block(world, (0, y, 0), 1, sf.RigidBody()) for y in (0.5, 1.5))
    world.step(tick)
    world.get(low, sf.RigidBody).sleeping = True
    for _ in range(40):
        world.step()
        assert (where(world, low)[1], where(world, high)[1]) == approx((0.5, 1.5), abs=0.002)


def test_many_bodies_get_their_own_poses_and_velocities_back(world, rng):
    velocities, spins = rng.normal(size=(2, 100, 3))
    bodies = sf.RigidBody.many(velocity=velocities, angular_velocity=spins, angular_damping=0)
    world.spawn_many(100, sf.Transform(), bodies)
    world.step(30)
    ((poses, bodies),) = world.columns(sf.Transform, sf.RigidBody)
    assert bodies.velocity == approx(velocities - (0, G / 2, 0), abs=1e-3)
    assert poses.position == approx(velocities / 2 - (0, G / 8, 0), abs=0.02)
    assert poses.rotation == approx(Rotation.from_rotvec(spins / 2).as_quat(), abs=1e-3)


@pytest.mark.parametrize("scale", [2, (-2, 2, 2)])
def test_a_body_under_a_parent_moves_in_world_space(world, scale):
    turn = Rotation.from_rotvec((0.3, 1.1, -0.7)).as_quat()
    parent = world.spawn(sf.Transform((5, 6, 7), turn, scale))
    entity = ball(world, (1, 2, 3), parent=parent, angular_velocity=(0, 1, 0), angular_damping=0)
    before = world.world_matrix(entity)
    world.step(60)
    after = world.world_matrix(entity)
    assert after[:3, 3] == approx(before[:3, 3] - (0, G / 2, 0), abs=0.03)
    spun = Rotation.from_rotvec((0, 1, 0)).as_matrix() @ before[:3, :3]
    assert after[:3, :3] == approx(spun, abs=1e-3)


def test_moving_a_parent_teleports_a_body_but_a_falling_parent_does_not(world):
    block(world, (0, -0.5, 0), (2, 1, 2))
    parent = ball(world, (9, 0, 0), angular_velocity=(1, 2, 3))
    child = ball(world, (-9, 0.5, 0), parent=parent)
    world.step(150)
    assert world.get(child, sf.RigidBody).sleeping
    assert where(world, child) == approx((0, 0.5, 0), abs=0.01)
    world.get(parent, sf.Transform).position.z += 10
    world.step()
    assert where(world, child) == approx((0, 0.5, 10), abs=0.02)


def test_descendants_colliders_make_one_body_with_one_centre_of_mass(world):
    weightless(world)
    root = world.spawn(sf.Transform(rotation=QUARTER, scale=2), sf.RigidBody(mass=9))
    group = world.spawn(sf.Transform((1, 0, 0)), parent=root)
    world.spawn(sf.Transform((-1, 0, 0)), sf.Collider.box(1), parent=group)
    world.spawn(sf.Transform((3.5, 0, 0)), sf.Collider.box(2), parent=group)
    body = world.get(root, sf.RigidBody)
    body.apply_impulse((0, 9, 0), at=(0, 0, -8))  # 8/9 of the way to the larger box.
    world.step()
    assert body.velocity == approx((0, 1, 0), abs=1e-4)
    assert body.angular_velocity == approx((0, 0, 0), abs=1e-4)


def test_a_collider_that_loses_its_body_stays_behind_as_a_fixed_one(world):
    holder = world.spawn(sf.Transform((0, 3, 0)), sf.RigidBody("kinematic"))
    shelf = world.spawn(sf.Transform((0, 1, 0)), sf.Collider.box(), parent=holder)
    entity = ball(world, (0, 5, 0))
    world.step(5)
    world.remove(holder, sf.RigidBody)
    world.step(30)
    assert where(world, entity)[1] == approx(5, abs=0.01)
    world.set_parent(shelf, None)
    world.step(120)
    assert where(world, entity)[1] == approx(2, abs=0.01)


def test_poses_are_captured_and_interpolate_and_late_systems_see_them():
    seen = []
    world = sf.Game(late=[lambda world: seen.append(where(world, entity)[0])]).start()
    cube = sf.Renderable(sf.Mesh.cube(), sf.Material())
    entity = ball(world, (0, 0, 0), cube, velocity=(60, 0, 0), gravity_scale=0)
    world.advance(2.25 * DT)
    drawn = sf.build_interpolated_render_list(world, world.poses, world.time.alpha)
    assert seen == approx([1, 2])
    assert drawn.world_matrices[0, 0, 3] == approx(1.25)


def test_churn_never_mixes_one_body_up_with_another(world, rng):
    weightless(world)
    born = {}
    for tick in range(60):
        for entity in rng.permutation(list(born))[: rng.integers(3)].tolist():
            world.despawn(entity)
            del born[entity]
        for _ in range(rng.integers(4)):
            entity = world.spawn(sf.Transform(), sf.RigidBody(can_sleep=False))
            world.get(entity, sf.RigidBody).velocity.x = born[entity] = entity
            born[entity] = tick
        for entity in list(born)[::3]:
            world.add(entity, "another table" if tick % 2 else 1.5)
        world.step()
    assert len(born) > 10
    for entity, tick in born.items():
        assert where(world, entity)[0] == approx(entity * (60 - tick) * DT, rel=1e-4)
