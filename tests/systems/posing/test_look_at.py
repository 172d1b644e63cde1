import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.skeletons import REAL, Rig, real_model, unit

CHAIN = ["spine", "neck", "head"]
HEAD = np.array([0, 1.6, 0])


def toward(yaw, pitch=0.0):
    return Rotation.from_euler("YX", [yaw, pitch]).apply((0, 0, -1))


def yaw_of(rig, joint="head"):
    x, _, z = rig.way(joint)
    return math.atan2(-x, -z)


@pytest.mark.parametrize("joints", ["head", CHAIN])
@pytest.mark.parametrize("scale", [1, 0.5, (-1, 1, 1), (1, 1.5, 0.8)])
@pytest.mark.parametrize("seed", range(3))
def test_a_head_with_any_axes_points_at_its_target(world, joints, scale, seed):
    pose = sf.Transform((3, 1, -2), sf.Quat.from_euler(y=seed, z=0.2), scale)
    rig = Rig(world, pose, sf.LookAt(joints), seed=seed)
    goal = (world.world_matrix(rig.root) @ (1.5, 2.4, -3, 1))[:3]
    world.get(rig.root, sf.LookAt).target = world.spawn(sf.Transform(goal))

    world.step(60)

    assert rig.way("head") == pytest.approx(unit(goal - rig.at("head")), abs=1e-4)


@pytest.mark.parametrize(
    ("asked", "given"), [((2, 0.1), (0.8, 0.1)), ((-1, 1.2), (-0.8, 0.5)), ((0.3, -1), (0.3, -0.2))]
)
def test_it_stops_at_its_limits_and_does_not_roll(world, asked, given):
    limits = {"max_yaw": 0.8, "min_pitch": -0.2, "max_pitch": 0.5}
    rig = Rig(world, sf.LookAt("head", point=HEAD + toward(*asked), **limits), seed=1)

    world.step(30)

    assert rig.way("head") == pytest.approx(toward(*given), abs=1e-5)
    assert rig.way("head", (1, 0, 0))[1] == pytest.approx(0, abs=1e-5)


def test_a_weight_gives_that_share_of_the_turn_and_a_chain_splits_it_one_two_three(world):
    rig = Rig(world, sf.LookAt(CHAIN, point=HEAD + toward(1), weight=0.6), seed=2)

    world.step(30)

    assert [yaw_of(rig, joint) for joint in CHAIN] == pytest.approx([0.1, 0.3, 0.6], abs=1e-5)


def test_an_offset_is_in_metres_along_the_targets_axes(world):
    target = world.spawn(sf.Transform((0, 0, -4), sf.Quat.from_euler(y=math.pi / 2), 0.01))
    rig = Rig(world, sf.LookAt("head", target, offset=(0, 2, 1), ease_time=0))

    world.step()

    assert rig.way("head") == pytest.approx(unit((1, 0.4, -4)), abs=1e-5)


@pytest.mark.parametrize("ending", ["weight", "target", "despawn"])
def test_it_eases_in_and_out_by_a_smoothstep_and_ends_on_the_plain_pose(world, ending):
    target = world.spawn(sf.Transform(HEAD + toward(1)))
    rig = Rig(world, sf.LookAt("head", target, ease_time=0.5), seed=3)
    plain, look, yaws = rig.poses(), world.get(rig.root, sf.LookAt), []

    for step in range(60):
        if step == 30 and ending == "despawn":
            world.despawn(target)
        elif step == 30:
            setattr(look, ending, 0)
        world.step()
        yaws.append(yaw_of(rig))

    x = np.concatenate([np.arange(1, 31), np.arange(29, -1, -1)]) / 30
    assert yaws == pytest.approx(3 * x**2 - 2 * x**3, abs=1e-4)
    assert (rig.poses() == plain).all()


def test_a_target_that_passes_behind_turns_the_head_round_by_the_front_without_a_snap(world):
    rig = Rig(world, sf.LookAt("head", point=HEAD + toward(2)))
    world.step(30)
    yaws = []

    for angle in np.linspace(2, 4.6, 120):
        world.get(rig.root, sf.LookAt).point = HEAD + toward(angle)
        world.step()
        yaws.append(yaw_of(rig))

    assert (yaws[0], yaws[-1]) == pytest.approx((1.2, -1.2), abs=1e-3)
    assert np.abs(np.diff(yaws)).max() < 0.3
    assert np.abs(np.diff(yaws, 2)).max() < 0.15


def test_a_target_that_wavers_straight_behind_does_not_shake_the_head(world):
    rig = Rig(world, sf.LookAt("head", point=HEAD + toward(3)))
    world.step(30)

    for step in range(60):
        world.get(rig.root, sf.LookAt).point = HEAD + toward(math.pi + 0.2 * math.sin(step / 5))
        world.step()
        assert yaw_of(rig) == pytest.approx(1.2, abs=1e-4)


def test_with_no_limit_it_takes_the_short_way_past_its_back(world):
    rig = Rig(world, sf.LookAt("head", point=HEAD + toward(2.8), max_yaw=math.pi))
    world.step(30)
    world.get(rig.root, sf.LookAt).point = HEAD + toward(-2.8)

    for _ in range(50):
        world.step()
        assert abs(yaw_of(rig)) > 2.79

    assert yaw_of(rig) == pytest.approx(-2.8, abs=1e-3)


def test_with_no_limit_a_weight_is_a_share_of_the_short_way_from_the_clip(world):
    rig = Rig(world, sf.LookAt("head", max_yaw=math.pi, weight=0.5, ease_time=0))
    world.step()
    world.get(rig["head"], sf.Transform).rotation = sf.Quat.from_euler(y=2)
    world.get(rig.root, sf.LookAt).point = HEAD + 5 * toward(-2.5)

    world.step(2)

    assert yaw_of(rig) == pytest.approx((2 + math.tau - 2.5) / 2, abs=1e-4)


@pytest.mark.parametrize("ease_time", [0, 0.3])
def test_a_target_close_to_the_face_does_not_shake_a_chain(world, ease_time):
    points = [HEAD + far * toward(0.3, pitch) for far in (0.05, 0.15) for pitch in (-0.3, 0.3)]
    chain = ["hips", "spine", "head"]
    looks = (sf.LookAt(chain, point=each, ease_time=ease_time) for each in points)
    rigs = [Rig(world, look) for look in looks]
    world.step(90)
    settled = [rig.poses() for rig in rigs]

    world.step()

    assert np.allclose([rig.poses() for rig in rigs], settled, atol=1e-4)


def test_a_turret_that_grows_from_nothing_keeps_no_nan_and_then_looks(world):
    look = sf.LookAt("head", point=HEAD + 5 * toward(2), max_yaw=math.pi, ease_time=0)
    rig = Rig(world, sf.Transform(scale=0), look)
    world.step(2)
    assert not np.isnan(look._gaze).any()  # Its sign would be in the checksum.

    world.get(rig.root, sf.Transform).scale = 1
    world.step()

    assert yaw_of(rig) == pytest.approx(2, abs=1e-4)


def test_the_gaze_holds_while_a_clip_sways_the_body(world):
    turns = sf.Quat.from_euler(y=np.array([0.4, -0.4, 0.4]))
    sway = sf.Clip("sway", [sf.Channel("spine", "rotation", [0, 0.3, 0.6], turns)])
    rig = Rig(world, sf.Animator([sway]))
    world.get(rig.root, sf.Animator).play("sway")
    world.step(3)  # The axes come from the rest pose, not from this one.
    world.add(rig.root, sf.LookAt("head", point=HEAD + toward(0.5)))
    world.step(30)

    for _ in range(40):
        world.step()
        assert yaw_of(rig) == pytest.approx(0.5, abs=1e-4)


def test_a_model_that_faces_another_way_says_so(world):
    rig = Rig(world, sf.LookAt("head", point=(4, 1.6, 1), front=(1, 0, 0), ease_time=0), seed=4)

    world.step()

    assert rig.way("head", (1, 0, 0)) == pytest.approx(unit((4, 0, 1)), abs=1e-5)


@pytest.mark.parametrize("name", REAL)
def test_a_real_rig_looks_at_its_target_as_it_walks(world, name):
    scale, walk, chain, _ = REAL[name]
    model, goal = real_model(name), np.array([3, 2, 6])
    root = sf.spawn_model(world, model, sf.Transform(scale=scale))
    nodes = world.get(root, sf.ModelInstance).nodes
    joints = {joint for node in model.nodes if node.skin for joint in node.skin.joints}
    head = next(nodes[joint] for joint in joints if model.nodes[joint].name == chain[-1])
    front = np.linalg.solve(world.world_matrix(head)[:3, :3], (0, 0, 1))
    world.get(root, sf.Animator).play(walk)
    world.step(20)

    world.add(root, sf.LookAt(chain, point=goal))
    world.step(60)

    matrix = world.world_matrix(head)
    assert unit(matrix[:3, :3] @ front) == pytest.approx(unit(goal - matrix[:3, 3]), abs=0.02)


def test_a_model_that_the_character_holds_is_not_taken_for_its_rig(world):
    rig = Rig(world, sf.LookAt("head", point=HEAD + toward(0.5), ease_time=0), seed=5)
    sf.spawn_model(world, sf.make_model([sf.Node("sword")]), parent=rig["hand"])

    world.step()

    assert rig.way("head") == pytest.approx(toward(0.5), abs=1e-5)


def test_a_joint_is_found_in_any_model_below_the_character_and_that_model_faces_plus_z(world):
    hero = world.spawn(sf.Transform(), sf.LookAt("head", point=(1, 0, -1), ease_time=0))
    turned = sf.Quat.from_euler(y=math.pi)
    for name in ("sword", "head"):
        model = sf.make_model([sf.Node(name)])
        root = sf.spawn_model(world, model, sf.Transform(rotation=turned), parent=hero)

    world.step()

    head = world.world_matrix(world.get(root, sf.ModelInstance).find("head"))
    assert head[:3, 2] == pytest.approx(unit((1, 0, -1)), abs=1e-5)
