import math

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from support.physical import block, floor
from support.skeletons import run_and_resumed

EYES = 0, 1.5, 0


def eye(world):
    return np.array(sf.aim_ray(world, world.find("camera"))[0])


def orbiting(*fixed, hz=60, body=(), states=(), **options):
    def setup(world):
        hero = world.spawn(sf.Transform(), *body, name="hero")
        rig = sf.Orbit(hero, **{"offset": EYES, "pitch": 0} | options)
        world.spawn(sf.Camera(), rig, name="camera")

    world = sf.Game(setup, fixed=fixed, hz=hz, states=states).start()
    world.step()
    return world, world.get(world.find("camera"), sf.Orbit)


def run(world):
    if world.time.tick > 1:
        world.get(1, sf.Transform).position.x += 6 * world.time.dt


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize("fps", [20, 144])
def test_it_trails_a_runner_by_the_same_formula_at_any_step_and_frame_rate(hz, fps):
    world, _ = orbiting(run, hz=hz, ease_time=1)

    for frame in range(1, fps + 1):
        world.advance(1 / fps)
        seconds = max(frame / fps - 1 / hz, 0)  # A frame is drawn a step behind.
        expected = 6 * (seconds - (1 - math.exp(-4 * seconds)) / 4)
        assert eye(world) == pytest.approx((expected, 1.5, 5), abs=4e-3)


def test_the_mouse_is_not_eased():
    world, _ = orbiting(ease_time=2, sensitivity=0.01)

    world.input.move_mouse(-50 * math.pi, 0)
    world.advance(0.001)

    assert eye(world) == pytest.approx((5, 1.5, 0), abs=1e-5)


@pytest.mark.parametrize("cut", ["hero", "camera", "target"])
def test_a_snap_or_a_new_target_is_a_cut(cut):
    def jump(world):
        if world.time.tick == 20:
            world.get(1, sf.Transform).position = 50, 0, 0
            world.poses.snap(1 if cut == "target" else world.find(cut))
            if cut == "target":
                rig.target = world.spawn(sf.Transform((50, 0, 0)))

    world, rig = orbiting(run, jump, ease_time=1)

    world.step(19)

    assert eye(world) == pytest.approx((50, 1.5, 5), abs=1e-4)


def test_in_a_frozen_state_it_stands_still_between_steps_too():
    def run_unless_frozen(world):
        if not world.frozen:
            run(world)

    states = [sf.State("play"), sf.State("menu", frozen=True)]
    world, _ = orbiting(run_unless_frozen, states=states, ease_time=1)
    world.step(10)
    world.set_state("menu")
    world.step(2)

    assert len({tuple(world.advance(0.007) * 0 + eye(world)) for _ in range(10)}) == 1


@pytest.mark.parametrize("options", [{"ease_time": 1}, {"wall_ease_time": 1}])
def test_it_comes_in_at_once_for_a_wall_and_eases_back_out(options):
    world, _ = orbiting(**options)
    wall = block(world, (0, 0, 2.7), (9, 9, 1))
    assert eye(world)[2] == pytest.approx(2, abs=2e-3)
    world.step(3)

    world.despawn(wall)

    for step in range(1, 61):
        world.step()
        assert eye(world)[2] == pytest.approx(5 - 3 * math.exp(-4 * step / 60), abs=2e-3)


def test_a_zoom_while_a_wall_holds_it_is_kept():
    world, rig = orbiting(wall_ease_time=1)
    block(world, (0, 0, 2.7), (9, 9, 1))
    world.step(3)

    rig.distance = 1.5

    assert eye(world)[2] == pytest.approx(1.5)


def test_no_wall_ever_comes_between_it_and_a_target_that_runs_round_corners(rng):
    def wander(world):
        way = [(0, 0, -5), (5, 0, 0), (0, 0, 5), (-5, 0, 0)][world.time.tick // 40 % 4]
        world.get(1, sf.Character).move(way)

    world, _ = orbiting(wander, body=[sf.Character()], ease_time=1.5, sensitivity=0.01)
    floor(world)
    block(world, (1.66, 2, -1.66), (2.5, 4, 2.5))
    block(world, (-1.2, 2, 0), (1, 4, 20))
    nearest = math.inf

    for _ in range(250):
        world.input.move_mouse(*rng.normal((3, 0), 8))
        world.advance(0.011)
        at = eye(world)
        assert not sf.overlapping(world, sf.Collider.sphere(0.15), at, ignore=1)
        assert at[0] > -0.7
        nearest = min(nearest, np.linalg.norm(at - world.world_position(1) - EYES))

    assert nearest < 1.5


def gap_to_capsule(point):
    return np.linalg.norm(point - (0, np.clip(point[1], 0.3, 1.5), 0)) - 0.3


@pytest.mark.parametrize("pitch", [-1, -0.4, 0, 0.8])
@pytest.mark.parametrize("offset", [EYES, (0, 0.9, 0), (0.3, 1.6, 0)])
def test_with_its_targets_back_to_a_wall_it_rises_over_the_head_smoothly(pitch, offset):
    world, rig = orbiting(body=[sf.Character(gravity_scale=0)], pitch=pitch, offset=offset)
    wall = world.get(block(world, (0, 0, 9), (30, 30, 1)), sf.Transform)
    path = []

    for gap in np.linspace(1.2, 0.31, 60):
        wall.position.z = gap + 0.5
        origin, direction = sf.aim_ray(world, world.find("camera"))
        path.append(np.array(origin))
        assert gap_to_capsule(path[-1]) > 0.199
        assert origin.z == pytest.approx(gap - 0.2, abs=2e-3)
        assert direction == pytest.approx(rig.forward, abs=1e-6)

    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.15


@pytest.mark.parametrize(
    ("options", "height"),
    [({}, 2), ({"keep_out": 0.8}, 2.3), ({"keep_out": 0}, 1.5), ({"distance": 0.3}, 1.5)],
)
def test_any_other_target_is_a_ball_round_the_pivot_unless_the_game_zooms_in(options, height):
    world, _ = orbiting(**options)
    block(world, (0, 0, 0.8), (9, 9, 1))

    assert eye(world) == pytest.approx((0, height, 0.1), abs=2e-3)


def test_it_does_not_rise_through_a_ceiling():
    world, _ = orbiting()
    block(world, (0, 0, 0.8), (9, 9, 1))
    block(world, (0, 2.5, 0), (9, 1, 9))

    assert eye(world)[1] == pytest.approx(1.82, abs=2e-3)


def test_easing_repeats_and_goes_on_from_a_save():
    def setup(world):
        world.spawn(
            sf.Camera(), sf.Orbit(world.spawn(sf.Transform()), ease_time=0.5), name="camera"
        )
        block(world, (0, 0, 3), (1, 9, 1))

    game = sf.Game(setup, fixed=[run])
    testing.assert_deterministic(game, steps=20)
    world, loaded = run_and_resumed(game, 12, 5)

    assert (loaded.checksum(), *eye(loaded)) == (world.checksum(), *eye(world))


def test_an_orbit_that_uses_none_of_this_has_the_state_that_it_had_in_0_1_0():
    world, rig = orbiting(run)
    before = world.snapshot()
    rig.ease_time = 1
    world.step(3)

    world.restore(before)
    world.step(3)

    assert not {"ease_time", "wall_ease_time", "keep_out", "_easing"} & vars(rig).keys()


@pytest.mark.parametrize("field", ["ease_time", "wall_ease_time", "keep_out"])
def test_a_negative_setting_is_refused(field):
    with pytest.raises(sf.Error, match=f"Orbit.{field}"):
        sf.Orbit(1, **{field: -1})
