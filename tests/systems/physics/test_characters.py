import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import DT, G, block, floor, run, where


class Hero:
    def __init__(self, world, position=(0, 0, 0), **options):
        self.world, self.character = world, sf.Character(1.8, 0.3, **options)
        self.entity = world.spawn(sf.Transform(position), self.character)
        self.events = []

    @property
    def at(self):
        return where(self.world, self.entity)

    def walk(self, velocity, steps):
        """Returns where it is after each step, and notes whether it ever left the ground."""
        track, self.flew = [], False
        for _ in range(steps):
            self.events += run(self.world, 1, lambda: self.character.move(velocity))
            track.append(self.at)
            self.flew |= not self.character.grounded
        return np.array(track)

    def wait(self, steps):
        return self.walk((0, 0, 0), steps)


def slope(world, degrees, mesh=False):
    """It rises towards +X from the origin."""
    angle = math.radians(degrees)
    if mesh:
        pose = sf.Transform(rotation=sf.Quat.from_axis_angle((0, 0, 1), angle))
        return world.spawn(pose, sf.Collider.mesh(sf.Mesh.plane(60)))
    return block(world, (0, 0, 0), (60, 1, 60), tilt=degrees, offset=(0, -0.5, 0))


def test_it_falls_by_itself_lands_on_its_feet_and_then_stands_quite_still(world):
    ground, hero = floor(world), Hero(world, (1, 6, 2))
    assert hero.wait(60)[-1] == approx((1, 6 - G / 2, 2), abs=1e-3)
    assert not hero.character.grounded
    assert hero.character.velocity == approx((0, -G, 0), abs=1e-3)
    assert hero.wait(20)[-1] == approx((1, 0, 2), abs=1e-3)
    assert (hero.character.grounded, hero.character.ground) == (True, ground)
    assert not np.ptp(hero.wait(30), axis=0).any()


@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("degrees", [0, 30, -30, 44])
def test_it_keeps_its_level_speed_in_every_step_on_gentle_ground(world, degrees, mesh):
    slope(world, degrees, mesh)
    hero, angle = Hero(world, (0, 0.2, 0)), math.radians(degrees)
    assert hero.wait(60)[-1] == approx((0, 0.3 / math.cos(angle) - 0.3, 0), abs=2e-3)
    strides = np.diff(hero.walk((4, 0, 1), 120), axis=0) / DT
    assert np.abs(strides - (4, 4 * math.tan(angle), 1)).max() < 0.03
    assert not hero.flew
    assert hero.character.velocity == approx((4, 0, 1), abs=0.03)


@pytest.mark.parametrize("mesh", [False, True])
def test_it_is_lifted_out_of_a_floor_that_it_starts_deep_in(world, mesh):
    slope(world, 0, mesh)
    assert Hero(world, (3, -0.6, 7)).wait(10)[-1] == approx((3, 0, 7), abs=5e-3)


def test_it_does_not_catch_on_the_seams_of_a_tiled_floor_and_wall(world):
    for x in range(-1, 10):
        block(world, (x, -0.5, 0), 1)
        block(world, (x, 0.5, 1), 1)
    track = Hero(world, (0, 0, 0.2)).walk((4, 0, 1), 120)
    assert np.abs(np.diff(track, axis=0) / DT - (4, 0, 0)).max() < 0.03


def test_wedged_between_steep_faces_it_is_grounded_and_so_can_jump_out(world):
    for degrees in (60, -60):
        slope(world, degrees)
    hero = Hero(world, (0.3, 2, 0))
    assert hero.wait(90)[-1] == approx((0, 0.3 / math.cos(math.pi / 3) - 0.3, 0), abs=0.02)
    assert hero.character.grounded


def test_a_move_lasts_one_step(world):
    floor(world)
    hero = Hero(world)
    hero.character.move((6, 50, 0))
    world.step(10)
    assert hero.at == approx((0.1, 0, 0), abs=1e-3)


@pytest.mark.parametrize("mesh", [False, True])
def test_it_cannot_climb_a_steep_slope_and_slides_down_one(world, mesh):
    floor(world)
    slope(world, 55, mesh)
    foot = (-0.3 * math.tan(math.radians(55 / 2)), 0)
    climber, slider = Hero(world, (-2, 0, 0)), Hero(world, (2, 3.3, 5))
    assert climber.walk((4, 0, 0), 120)[:, 1].max() < 1e-3
    assert climber.at[:2] == approx(foot, abs=0.01)
    assert slider.at[:2] == approx(foot, abs=0.02)
    climber.character.max_slope = 1
    assert climber.walk((1, 0, 0), 60)[-1, 0] == approx(foot[0] + 1, abs=0.02)


@pytest.mark.parametrize("speed", [0.3, 2, 8])
@pytest.mark.parametrize(
    ("limit", "height", "climbs"),
    [(0.3, 0.1, True), (0.3, 0.29, True), (0.3, 0.33, False), (0.6, 0.55, True), (0.1, 0.2, False)],
)
def test_it_climbs_a_step_only_up_to_its_step_height(world, limit, height, climbs, speed):
    floor(world)
    block(world, (5.5, height / 2, 0), (10, height, 9))
    hero = Hero(world, step_height=limit)
    hero.walk((speed, 0, 0), round(1.2 / speed / DT))
    stop = 0.5 - math.sqrt(0.3**2 - max(0.3 - height, 0) ** 2)
    assert hero.at == approx((1.2, height, 0) if climbs else (stop, 0, 0), abs=0.04)
    assert not hero.flew


def test_it_runs_up_and_down_stairs_without_leaving_them(world):
    floor(world)
    for number in range(8):
        block(world, (11 + 0.3 * number, 0.1 + 0.2 * number, 0), (20, 0.2, 9))
    hero = Hero(world)
    assert hero.walk((4, 0, 0), 60)[-1] == approx((4, 1.6, 0), abs=0.05)
    assert not hero.flew
    assert hero.walk((-4, 0, 0), 60)[-1] == approx((0, 0, 0), abs=0.05)
    assert not hero.flew


def test_it_falls_off_a_ledge(world):
    floor(world)
    block(world, (0, 1, 0), 2)
    hero = Hero(world, (0, 2, 0))
    assert hero.walk((3, 0, 0), 90)[-1] == approx((4.5, 0, 0), abs=0.02)
    assert hero.flew


def test_it_slides_along_a_wall_and_rests_in_a_corner(world):
    floor(world)
    block(world, (1.5, 2, 0), (1, 4, 20))
    block(world, (0, 2, 4.5), (20, 4, 1))
    hero = Hero(world)
    assert hero.walk((3, 0, 2), 60)[-1] == approx((0.7, 0, 2), abs=5e-3)
    assert hero.character.velocity == approx((0, 0, 2), abs=0.01)
    assert np.abs(hero.walk((3, 0, 2), 90)[-30:] - (0.7, 0, 3.7)).max() < 5e-3


@pytest.mark.parametrize("hz", [30, 60])
def test_a_jump_reaches_its_height_and_needs_ground_unless_told(hz):
    world = sf.Game(hz=hz).start()
    floor(world)
    hero = Hero(world)
    hero.wait(1)
    hero.character.jump(1.25)
    hero.wait(5)
    hero.character.jump(9)
    assert hero.wait(2 * hz)[:, 1].max() == approx(1.25, abs=2e-3)
    hero.character.jump(1)
    height = hero.wait(10)[-1, 1]
    hero.character.jump(2, in_air=True)
    assert hero.wait(2 * hz)[:, 1].max() == approx(height + 2, abs=2e-3)


def test_a_ceiling_ends_a_jump_at_once_and_a_low_one_bars_the_way(world):
    floor(world)
    block(world, (0, 2.8, 0), (4, 1, 4))
    block(world, (4, 2, 0), (2, 1, 4))
    hero = Hero(world)
    hero.wait(1)
    hero.character.jump(3)
    heights = hero.wait(40)[:, 1]
    assert heights.max() == approx(0.5, abs=2e-3)
    assert heights[heights.argmax() + 12] == approx(0.5 - G / 2 * 0.2**2, abs=2e-3)
    assert hero.walk((4, 0, 0), 90)[-1] == approx((2.7, 0, 0), abs=0.01)
    hero.character.height = 1.4
    assert hero.walk((4, 0, 0), 60)[-1, 0] == approx(6.7, abs=0.01)


@pytest.mark.parametrize("velocity", [(2, 0, 0), (0, 5, 0), (0, -5, 0), (1, 1, -3)])
@pytest.mark.parametrize("with_body", [True, False])
def test_it_rides_a_platform_with_no_lag_and_walks_on_it(velocity, with_body):
    def slide(world):
        if world.time.tick > 1:
            world.get(platform, sf.Transform).position += np.multiply(velocity, DT)

    world = sf.Game(fixed=[slide]).start()
    platform = block(world, (0, -0.1, 0), (6, 0.2, 6), *[sf.RigidBody("kinematic")] * with_body)
    hero = Hero(world)
    hero.wait(1)
    expected = np.arange(1, 61)[:, None] * DT * np.add(velocity, (0, 0, 1))
    assert np.abs(hero.walk((0, 0, 1), 60) - expected).max() < 2e-3
    assert not hero.flew
    assert [type(each) for each in hero.events] == [sf.ContactBegan] or not with_body


def test_it_goes_round_on_a_turntable(world):
    table = sf.RigidBody("kinematic", angular_velocity=(0, math.pi / 2, 0))
    block(world, (0, -0.5, 0), (9, 1, 9), table)
    assert Hero(world, (2, 0, 0)).wait(61)[-1] == approx((0, 0, -2), abs=2e-3)


def test_it_jumps_on_a_moving_platform_and_lands_on_the_same_spot(world):
    platform = block(world, (0, -0.5, 0), (2, 1, 2), sf.RigidBody("kinematic", velocity=(3, 0, 0)))
    hero = Hero(world)
    hero.wait(5)
    gap = hero.at - where(world, platform)
    hero.character.jump(1)
    hero.wait(90)
    assert hero.flew
    assert hero.at - where(world, platform) == approx(gap, abs=2e-3)


def test_a_wall_sweeps_it_off_a_platform_and_a_moving_wall_shoves_it(world):
    block(world, (0, -0.5, 0), (40, 1, 4), sf.RigidBody("kinematic", velocity=(2, 0, 0)))
    block(world, (1.5, 1.1, 0), (1, 2, 4))
    block(world, (0, -0.5, 9), (40, 1, 4))
    block(world, (-1, 1, 9), (1, 2, 4), sf.RigidBody("kinematic", velocity=(2, 0, 0)))
    rider, shoved = Hero(world), Hero(world, (0, 0, 9))
    world.step(120)
    assert rider.at == approx((0.7, 0, 0), abs=0.01)
    assert shoved.at == approx((3.8, 0, 9), abs=0.01)


def test_it_sets_off_triggers_and_walks_through_them(world):
    floor(world)
    coin, hero = block(world, (2, 1, 0), 0.5, trigger=True), Hero(world)
    assert hero.walk((4, 0, 0), 60)[-1, 0] == approx(4, abs=1e-3)
    entered, exited = sf.TriggerEntered(coin, hero.entity), sf.TriggerExited(coin, hero.entity)
    assert hero.events[1:] == [entered, exited]


def test_a_trigger_on_its_child_turns_with_it_and_meets_other_characters(world):
    floor(world, layers=2)
    hero, foe = Hero(world), Hero(world, (-1.5, 0, 0))
    blade = sf.Collider.box((0.1, 0.1, 2), trigger=True, layer_mask=1)
    sword = world.spawn(sf.Transform((0, 1, -1)), blade, parent=hero.entity)
    hero.wait(5)
    assert sf.touching(world, sword) == []
    world.get(hero.entity, sf.Transform).look_at(foe.at)
    hero.wait(2)
    assert sf.touching(world, sword) == [foe.entity]


@pytest.mark.parametrize(("mass", "reaches"), [(1, 4), (20, 4), (200, 0.7)])
def test_it_pushes_what_its_force_can_move(world, mass, reaches):
    floor(world)
    crate, hero = block(world, (1.5, 0.5, 0), 1, sf.RigidBody(mass=mass)), Hero(world)
    assert hero.walk((2, 0, 0), 120)[-1] == approx((reaches, 0, 0), abs=0.3 if mass < 99 else 0.02)
    assert where(world, crate) - hero.at == approx((0.8, 0.5, 0), abs=0.06)


@pytest.mark.parametrize("speed", [0.2, 3, 7])
def test_characters_that_meet_stop_and_touch(world, speed):
    ground, left, right = floor(world), Hero(world, (-0.5, 0, 0)), Hero(world, (0.5, 0, 0))
    for _ in range(90):
        right.character.move((-speed, 0, 0))
        left.walk((speed, 0, 0), 1)
    assert right.at - left.at == approx((0.59, 0, 0), abs=0.005)
    assert sf.touching(world, left.entity) == [ground, right.entity]


def test_masks_let_it_through_and_no_gravity_lets_it_fly(world):
    block(world, (2, 0, 0), (1, 20, 20), layers=2)
    hero = Hero(world, layer_mask=1, gravity_scale=0)
    assert hero.walk((4, 1, 0), 60)[-1] == approx((4, 1, 0), abs=1e-3)


def test_it_is_teleported_lifted_out_of_the_floor_and_not_scaled(world):
    floor(world)
    block(world, (9, 1.5, 0), (1, 3, 9))
    parent = world.spawn(sf.Transform((1, 2, 3), scale=0.1))
    hero = Hero(world)
    world.set_parent(hero.entity, parent)
    hero.wait(60)
    world.get(hero.entity, sf.Transform).position = (60, -24, -30)
    assert hero.wait(1)[-1] == approx((7, 0, 0), abs=2e-3)
    assert hero.walk((4, 0, 0), 60)[-1] == approx((8.2, 0, 0), abs=5e-3)


def test_a_crowd_in_a_cluttered_room_never_ends_up_in_the_scenery(world, rng):
    room = world.spawn(sf.Transform((0, 4, 0)), sf.Collider.mesh(sf.Mesh.cube(8), layers=2))
    for _ in range(14):
        pose = sf.Transform(rng.uniform((-4, 0, -4), (4, 1.5, 4)), rng.normal(size=4))
        world.spawn(pose, sf.Collider.box(rng.uniform(0.2, 1.8, 3), layers=2))
    for x in range(-3, 4):
        block(world, (x, 7, 0), 0.6, sf.RigidBody(mass=30))
    crowd = world.spawn_many(
        5, sf.Transform.many(position=[(x, 4, 0) for x in range(-2, 3)]), sf.Character()
    )
    core = sf.Collider.capsule(0.28, 1.76, offset=(0, 0.9, 0))
    for tick in range(400):
        if tick % 25 == 0:
            velocities = rng.uniform(-7, 7, (5, 3))
        for (characters,) in world.columns(sf.Character):
            characters.move(velocities)
            characters.jump(1 if tick % 70 == 0 else 0)
        world.step()
        for each in crowd:
            assert sf.overlapping(world, core, where(world, each), layer_mask=2) == []
    assert all(np.abs(where(world, each) - where(world, room)).max() < 4.001 for each in crowd)


@pytest.mark.parametrize("kind", ["kinematic", "fixed"])
@pytest.mark.parametrize("ahead", [0.6, 0.82])
@pytest.mark.parametrize("belt", [0, 2])
def test_a_body_that_it_carries_neither_shoves_nor_blocks_it(world, kind, ahead, belt):
    block(world, (0, -0.5, 0), (100, 1, 100), sf.RigidBody("kinematic", velocity=(belt, 0, 0)))
    hero, crate = Hero(world), block(world, (ahead, 1, 0), 1, sf.RigidBody(kind))
    world.set_parent(crate, hero.entity)
    start = hero.wait(2)[-1]
    assert hero.walk((3, 0, 0), 20)[-1] - start == approx((1 + belt / 3, 0, 0), abs=1e-3)
    assert where(world, crate) - hero.at == approx((ahead, 1, 0), abs=1e-4)


def test_a_dynamic_child_still_blocks_it(world):
    floor(world)
    hero, crate = Hero(world, push_force=0), block(world, (1, 0.5, 0), 1, sf.RigidBody(mass=1e4))
    world.set_parent(crate, hero.entity)
    assert hero.walk((3, 0, 0), 20)[-1, 0] < 0.3


def test_a_jump_asked_for_in_a_frozen_state_does_not_wait_for_its_end():
    world = sf.Game(states=[sf.State("playing"), sf.State("menu", frozen=True)]).start()
    floor(world)
    hero = Hero(world)
    hero.wait(2)
    world.push_state("menu")
    hero.character.jump(1)
    hero.character.move((5, 0, 0))
    world.step(2)
    world.pop_state()
    world.step()
    assert hero.at == approx((0, 0, 0), abs=1e-4)
