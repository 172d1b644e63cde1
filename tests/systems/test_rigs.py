import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import DT, ball, block, floor

RIGS = [sf.Orbit, sf.FirstPerson]


def shot(world, alpha=None):
    """The camera's position and its forward, as planned."""
    pose = np.linalg.inv(sf.FramePlanner().plan(world, (8, 8), alpha=alpha).views[0].view_matrix)
    return pose[:3, 3], -pose[:3, 2]


def yaw_of(world, alpha=None):
    x, _, z = shot(world, alpha)[1]
    return math.atan2(-x, -z)


def start(make, *fixed):
    world = sf.Game(fixed=fixed).start()
    rig = make(world.spawn(sf.Transform((1, 0, 3)), name="target"))
    world.spawn(sf.Transform((7, 7, 7)), sf.Camera(), rig, name="camera")
    return world, rig


def test_each_rig_stands_where_its_numbers_say():
    angles, root = {"yaw": math.pi / 2, "pitch": -math.pi / 6}, math.sqrt(3)
    for make, eye, forward in [
        (lambda e: sf.Follow(e, (0, 3, 4)), (1, 3, 7), (0, -0.6, -0.8)),
        (lambda e: sf.FirstPerson(e, **angles), (1, 1.6, 3), (-root / 2, -0.5, 0)),
        (
            lambda e: sf.Orbit(e, 4, offset=(0, 1, 0), **angles),
            (1 + 2 * root, 3, 3),
            (-root / 2, -0.5, 0),
        ),
    ]:
        world, rig = start(make)
        world.step()
        assert np.array(shot(world)) == approx(np.array([eye, forward]), abs=1e-5)
        assert getattr(rig, "forward", forward) == approx(forward, abs=1e-6)
        assert world.get(world.find("camera"), sf.Transform).position.tolist() == [7, 7, 7]
        world.despawn(rig.target)
        assert shot(world)[0] == approx((7, 7, 7))


def test_a_heading_is_level_and_turns_with_the_yaw():
    rig = sf.Orbit(1, yaw=math.pi / 2, pitch=-1)
    assert rig.heading() == approx((-1, 0, 0), abs=1e-6)
    assert rig.heading((0.6, -0.8)) == approx((0.8, 0, -0.6), abs=1e-6)


@pytest.mark.parametrize("fps", [24, 144])
@pytest.mark.parametrize("make", [*RIGS, lambda target: sf.Follow(target, (0, 1, 5))])
def test_a_camera_moves_evenly_with_its_target_at_any_frame_rate(make, fps):
    world, rig = start(make)
    world.add(rig.target, sf.RigidBody(velocity=(3, 0, 0), gravity_scale=0))
    world.advance(2 * DT)
    track = [(world.advance(1 / fps), shot(world)[0][0])[1] for _ in range(20)]
    assert np.diff(track) == approx(3 / fps, abs=1e-5)


@pytest.mark.parametrize("fps", [24, 60, 144])
@pytest.mark.parametrize("kind", RIGS)
def test_each_frame_shows_all_mouse_movement_so_far_and_steps_see_it_too(kind, fps, rng):
    seen = []
    world, rig = start(kind, lambda _: seen.append(rig.yaw))
    total = 0
    for dx in rng.uniform(0, 30, 25):
        world.input.move_mouse(dx, 0)
        total -= dx * 0.003
        stepped = world.advance(1 / fps)
        assert yaw_of(world) == approx(total, abs=1e-5)
        assert not stepped or seen[-1] == rig.yaw == approx(total)


@pytest.mark.parametrize("invert", [False, True])
def test_pitch_stops_at_its_limits_in_frames_and_in_steps(invert):
    world, rig = start(lambda e: sf.FirstPerson(e, min_pitch=-0.5, max_pitch=1, invert_y=invert))
    world.input.move_mouse(0, 5000)
    limit = 1 if invert else -0.5
    world.advance(0)
    assert (rig.pitch, shot(world)[1][1]) == approx((0, math.sin(limit)), abs=1e-5)
    world.step()
    assert (rig.pitch, shot(world)[1][1]) == approx((limit, math.sin(limit)), abs=1e-5)


def test_the_mouse_counts_only_while_dragging_and_not_while_paused():
    world, rig = start(lambda target: sf.Orbit(target, drag="mouse_right"))

    def turn():
        world.input.move_mouse(100, 0)
        world.advance(DT)
        return yaw_of(world)

    assert turn() == approx(0)
    world.input.press("mouse_right")
    assert turn() == approx(-0.3)
    world.time.paused = True
    assert (turn(), rig.yaw) == approx((-0.3, -0.3))


def test_a_rig_stands_still_in_a_frozen_state():
    def steer(_):
        rig.yaw += 0.1

    states = [sf.State("playing", fixed=[steer]), sf.State("menu", frozen=True)]
    world = sf.Game(states=states).start()
    rig = sf.Orbit(world.spawn(sf.Transform()))
    world.spawn(sf.Camera(), rig)
    world.step(3)
    world.push_state("menu")
    world.step()
    for _ in range(4):
        world.input.move_mouse(100, 0)
        world.advance(0.4 * DT)
        assert yaw_of(world) == approx(0.3)


def test_what_a_fixed_system_does_to_a_rig_is_interpolated_unless_it_snaps():
    def steer(world):
        rig.yaw += 0.4
        rig.distance += 1
        if world.time.tick == 10:
            world.poses.snap(world.find("camera"))

    world, rig = start(lambda target: sf.Orbit(target, 2), steer)
    for tick in range(1, 10):  # It passes pi on the way.
        world.step()
        assert yaw_of(world, 0.25) == approx(
            math.remainder(0.4 * (tick - 0.75), math.tau), abs=1e-5
        )
        assert np.linalg.norm(shot(world, 0.25)[0] - (1, 0, 3)) == approx(1.25 + tick, abs=1e-4)
    world.step()
    assert yaw_of(world, 0) == approx(4 - math.tau, abs=1e-5)
    rig.yaw = 1
    assert yaw_of(world, 0) == approx(1)


def test_a_ray_from_the_screen_in_a_step_ignores_mouse_movement_still_to_come():
    def aim(world):
        world.input.move_mouse(100, 0)
        rays.append(sf.screen_ray(world, world.find("camera"), (4, 4), (8, 8)))

    rays = []
    start(sf.FirstPerson, aim)[0].step()
    assert rays[0][1] == approx((0, 0, -1), abs=1e-5)


@pytest.mark.parametrize("steps", [0, 1])
def test_an_orbit_stays_clear_of_walls_but_not_of_things_that_move_about(steps):
    world, rig = start(lambda target: sf.Orbit(target, 9, offset=(0, 1, 0), pitch=0))
    world.add(rig.target, sf.Collider.box(3))
    ball(world, (1, 1, 5.5), gravity_scale=0)
    world.spawn(sf.Transform((1, 0, 6.5)), sf.Character(gravity_scale=0))
    block(world, (1, 1, 7.2), 0.5, trigger=True)
    block(world, (0, 0, 8.5), (9, 9, 1), layers=2)
    block(world, (0, 0, 10.5), (9, 9, 1), sf.RigidBody("kinematic"))
    world.step(steps)
    for rig.walls, z in ((sf.ALL_LAYERS, 7.8), (1, 9.8), (0, 12)):
        assert shot(world)[0] == approx((1, 1, z), abs=2e-3)


def test_an_orbit_about_a_point_on_the_floor_still_finds_the_wall():
    world, _ = start(lambda target: sf.Orbit(target, 9, pitch=-math.pi / 6))
    floor(world)
    assert shot(world)[0][1] == approx(4.5, abs=1e-4)
    block(world, (0, 0, 6.5), (20, 20, 1))
    assert shot(world)[0][2] == approx(6 - 0.2 * math.cos(math.pi / 6), abs=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: sf.Orbit("hero"), "world.find"),
        (lambda _: sf.Orbit(1, -5), "Orbit.distance"),
        (lambda _: sf.Orbit(1, yaw=math.nan), "Orbit.yaw"),
        (lambda _: sf.Orbit(1, max_pitch=80), "radians"),
        (lambda _: sf.Orbit(1, min_pitch=1, max_pitch=0), "Swap"),
        (lambda _: sf.FirstPerson(1, drag="mouse_rihgt"), "mouse_right"),
        (lambda _: sf.FirstPerson(1).heading((1, 0, 0)), "heading"),
        (lambda _: setattr(sf.FirstPerson(1), "yaww", 1), "Did you mean 'yaw'"),
        (lambda w: w.spawn(sf.Orbit(1), sf.Follow(1, (0, 0, 1))), "one rig"),
    ],
)
def test_a_bad_rig_is_refused(world, call, message):
    with pytest.raises(sf.Error, match=message):
        call(world)


def test_what_the_target_carries_is_no_wall():
    world, rig = start(lambda target: sf.Orbit(target, 9, offset=(0, 1, 0), pitch=0))
    for body in ((), (sf.RigidBody("kinematic"),)):
        world.spawn(sf.Transform((0, 1, 2)), sf.Collider.box(), *body, parent=rig.target)
    assert shot(world)[0] == approx((1, 1, 12), abs=2e-3)
