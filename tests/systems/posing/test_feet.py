import math

import numpy as np
import pytest

import stepframe as sf
from stepframe.demos.figure import spawn_figure
from support.physical import block, floor, where
from support.skeletons import FEET, REAL, Rig, real_model, stairs

ANKLE = 0.1


def heights(rig, *joints):
    return [rig.at(joint)[1] for joint in joints or ("left_foot", "right_foot", "hips")]


def astride(world, *components, drop=0.2, seed=0, **options):
    """Its right foot is over a platform at y = 0, and its left over a floor `drop` below that."""
    block(world, (0, -drop - 0.5, 0), (20, 1, 20))
    block(world, (2, -0.5, 0), (4, 1, 20))
    return Rig(world, sf.Feet(FEET, **options), *components, seed=seed)


def walk(world, rig, velocity, steps, *joints):
    """The heights of the root and of some joints in each step."""
    seen = []
    for _ in range(steps):
        world.get(rig.root, sf.Character).move(velocity)
        world.step()
        seen.append(heights(rig, None, *joints))
    return np.array(seen).T


def test_on_level_ground_the_pose_is_the_clips_to_the_bit(world):
    floor(world)
    rig = Rig(world, sf.Feet(FEET), seed=1)
    plain = rig.poses()

    world.step(30)

    assert (rig.poses() == plain).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_hips_come_down_so_that_each_foot_stands_level_on_its_own_step(world, seed):
    rig = astride(world, seed=seed)

    world.step(30)

    assert heights(rig) == pytest.approx([ANKLE - 0.2, ANKLE, 0.75], abs=1e-5)
    assert rig.at("right_foot")[::2] == pytest.approx((0.15, 0), abs=1e-5)
    assert rig.at("right_shin")[2] == pytest.approx(-math.sqrt(0.4**2 - 0.3**2), abs=1e-4)
    assert rig.way("right_foot", (0, 1, 0)) == pytest.approx((0, 1, 0), abs=1e-5)


def test_a_mirrored_and_scaled_rig_stands_on_its_steps(world):
    rig = astride(world, sf.Transform(scale=(-2, 2, 2)))

    world.step(30)

    assert heights(rig) == pytest.approx([2 * ANKLE, 2 * ANKLE - 0.2, 1.7], abs=1e-5)


@pytest.mark.parametrize(("options", "sunk"), [({"weight": 0.5}, 0.1), ({"ground_range": 0.15}, 0)])
def test_weight_and_ground_range_limit_it(world, options, sunk):
    rig = astride(world, **options)

    world.step(30)

    assert heights(rig) == pytest.approx([ANKLE - sunk, ANKLE, 0.95 - sunk], abs=1e-5)


def test_the_clips_own_lift_is_kept(world):
    raised = [sf.Channel("left_shin", "rotation", [0], [sf.Quat.from_euler(x=-1)])]
    rig = astride(world, sf.Animator([sf.Clip("lift", raised)]), seed=None)
    world.get(rig.root, sf.Animator).play("lift")

    world.step(30)

    assert heights(rig)[0] == pytest.approx(0.5 - 0.4 * math.cos(1) - 0.2, abs=1e-5)


@pytest.mark.parametrize("heading", [0, 1, math.pi / 2])
def test_on_a_slope_each_sole_lies_flat_on_it_in_every_step_of_a_walk(world, heading):
    normal = np.array([-math.sin(math.radians(25)), math.cos(math.radians(25)), 0])
    block(world, -0.5 * normal, (40, 1, 40), tilt=25)
    pose = sf.Transform((0, 0.1, 0), sf.Quat.from_euler(y=heading))
    rig = Rig(world, pose, sf.Character(), sf.Feet(FEET), seed=2)
    world.step(90)

    for velocity in [(2, 0, 0)] * 20 + [(-3, 0, 1)] * 20:
        walk(world, rig, velocity, 1)
        for foot in FEET:
            assert rig.at(foot) @ normal == pytest.approx(ANKLE, abs=1e-3)
            assert rig.way(foot, (0, 1, 0)) == pytest.approx(normal, abs=1e-3)


def test_toes_that_are_over_the_next_step_put_the_foot_on_it(world):
    floor(world)
    stairs(world, start=0.1)
    rig = Rig(world, sf.Feet(FEET))

    world.step(30)

    assert heights(rig)[:2] == pytest.approx([0.15 + ANKLE] * 2, abs=1e-5)


@pytest.mark.parametrize(("start", "speed"), [((0, 0, 0), -1.5), ((0, 1.5, -5), 1.5)])
def test_on_stairs_the_hips_glide_where_the_character_jolts(world, start, speed):
    floor(world)
    stairs(world, rise=0.18)
    rig = Rig(world, sf.Transform(start), sf.Character(), sf.Feet(FEET))
    world.step(60)

    root, hips = walk(world, rig, (0, 0, speed), 220, "hips")

    assert abs(root[-1] - root[0]) == pytest.approx(8 * 0.18, abs=0.02)
    assert hips[-1] - hips[0] == pytest.approx(root[-1] - root[0], abs=0.01)
    assert np.abs(np.diff(hips, 2)).max() < 0.015 < 0.03 < np.abs(np.diff(root, 2)).max()


def test_in_the_air_it_lets_go_smoothly(world):
    rig = astride(world, sf.Transform((0.1, 0, 0)), sf.Character())
    plain = rig.poses()
    world.step(60)
    assert heights(rig)[2] == pytest.approx(0.75, abs=1e-3)

    world.get(rig.root, sf.Character).jump(3)
    root, hips = walk(world, rig, (0, 0, 0), 70, "hips")

    assert np.abs(np.diff(hips - root)).max() < 0.03
    assert (rig.poses() == plain).all()


@pytest.mark.parametrize("velocity", [(0, 3, 0), (2, -2, 0)])
def test_feet_do_not_lag_on_a_lift(world, velocity):
    lift = block(world, (0, -0.5, 0), (4, 1, 4), sf.RigidBody("kinematic"))
    rig = Rig(world, sf.Character(), sf.Feet(FEET))
    world.step(60)
    world.get(lift, sf.RigidBody).velocity = velocity

    for _ in range(30):
        world.step()
        top = where(world, lift)[1] + 0.5
        assert heights(rig) == pytest.approx([top + ANKLE, top + ANKLE, top + 0.95], abs=1e-4)


def test_a_teleport_is_not_smoothed(world):
    floor(world)
    block(world, (20, 5, 0), (4, 1, 4))
    rig = Rig(world, sf.Feet(FEET))
    world.step(30)

    world.get(rig.root, sf.Transform).position = 20, 5.5, 0
    world.step()

    assert heights(rig) == pytest.approx([5.6, 5.6, 6.45], abs=1e-5)


def test_feet_stand_on_nothing_of_their_own_nor_on_triggers_or_other_layers(world):
    floor(world)
    block(world, (0, 0.1, 0), (2, 0.2, 2), trigger=True)
    block(world, (0, 0.1, 0), (2, 0.3, 2), layers=2)
    rig = Rig(world, sf.Feet(FEET, layer_mask=1))
    boot = sf.Transform(), sf.Collider.box((0.2, 0.2, 0.3)), sf.RigidBody("kinematic")
    world.spawn(*boot, parent=rig["left_foot"])
    hit = sf.cast_ray(world, (0.5, 3, 0), (0, -1, 0))

    world.step(30)

    assert heights(rig) == pytest.approx([ANKLE, ANKLE, 0.95], abs=1e-5)
    assert sf.cast_ray(world, (0.5, 3, 0), (0, -1, 0)).entity == hit.entity


def test_a_model_below_a_character_stands_on_the_dynamic_plank_that_the_character_does(world):
    floor(world)
    plank = block(world, (0, 0.1, 0), (3, 0.2, 3), sf.RigidBody(mass=100))
    hero = world.spawn(sf.Transform((0, 0.25, 0)), sf.Character())
    rig = Rig(world, sf.Feet(FEET), parent=hero)

    world.step(90)

    assert heights(rig)[0] == pytest.approx(where(world, plank)[1] + 0.1 + ANKLE, abs=2e-3)


@pytest.mark.parametrize(("options", "ground"), [({}, 0), ({"layer_mask": 2}, 0.1)])
def test_feet_use_their_characters_layers_unless_they_have_their_own(world, options, ground):
    floor(world)
    block(world, (0, 0, 0), (2, 0.2, 2), layers=2)
    rig = Rig(world, sf.Character(layer_mask=1), sf.Feet(FEET, **options))

    world.step(60)

    assert heights(rig)[0] == pytest.approx(ground + ANKLE, abs=1e-4)


def test_with_no_collider_at_all_the_pose_is_plain(world):
    rig = Rig(world, sf.Feet(FEET), seed=3)
    plain = rig.poses()

    world.step(30)

    assert (rig.poses() == plain).all()


@pytest.mark.parametrize("name", REAL)
def test_a_real_rigs_feet_are_as_high_above_a_slope_as_its_twins_above_level_ground(world, name):
    scale, clip, _, legs = REAL[name]
    normal = np.array([-math.sin(math.radians(20)), math.cos(math.radians(20)), 0])
    block(world, -0.5 * normal, (40, 1, 40), tilt=20)
    model, turn = real_model(name), sf.Quat.from_euler(y=1.2)
    placed = sf.spawn_model(world, model, sf.Transform(rotation=turn, scale=scale), sf.Feet(legs))
    twin = sf.spawn_model(world, model, sf.Transform(rotation=turn, scale=scale))
    names = [leg if isinstance(leg, str) else leg[2] for leg in legs]
    joints = {joint for node in model.nodes if node.skin for joint in node.skin.joints}
    feet = [joint for joint in joints if model.nodes[joint].name in names]
    for root in (placed, twin):
        world.get(root, sf.Animator).play(clip)
    world.step(30)

    for _ in range(20):
        world.step(3)
        ours, theirs = (
            np.array([where(world, world.get(root, sf.ModelInstance).nodes[foot]) for foot in feet])
            for root in (placed, twin)
        )
        assert ours @ normal == pytest.approx(theirs[:, 1], abs=0.02)
        assert ours[:, ::2] == pytest.approx(theirs[:, ::2], abs=0.02)


@pytest.mark.parametrize(
    ("clip", "start", "yaw", "speed"),
    [
        ("walk", (0, 1.2, -4), math.pi, 1),
        ("run", (0, 1.2, -4.5), math.pi, 3),
        ("idle", (0, 0, 0), math.pi, -1.4),
        ("idle", (0, 0, 0), math.pi / 2, -1.4),
    ],
    ids=["walking down", "running down", "backing up", "sidling up"],
)
def test_no_foot_dips_into_a_stair(world, clip, start, yaw, speed):
    floor(world)
    stairs(world)
    pose = sf.Transform(start, sf.Quat.from_euler(y=yaw))
    figure = spawn_figure(world, pose, sf.Character(), sf.Feet(FEET))
    world.get(figure, sf.Animator).play(clip)
    ankles = [world.find(name) for name in FEET]
    world.step(30)

    for _ in range(int(200 / abs(speed))):
        world.get(figure, sf.Character).move((0, 0, speed))
        world.step()
        _, y, z = np.array(world.world_position(ankles)).T
        soles, steps = y - 0.06, 0.15 * np.clip(np.floor((-z - 1) / 0.35) + 1, 0, 8)
        assert (soles > steps - 0.02).all()
