import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.skeletons import JOINTS, Rig, real_model, unit

SHOULDER = np.array([0.2, 1.4, 0])


def reaching(world, *components, seed=0, joint="hand", joints=JOINTS, **options):
    rig = Rig(world, *components, seed=seed, joints=joints)
    world.add(rig[joint], sf.Reach(**{"ease_time": 0} | options))
    return rig, world.get(rig[joint], sf.Reach)


def elbow_side(rig):
    line, bone = unit(rig.at("hand") - rig.at("arm")), rig.at("forearm") - rig.at("arm")
    return unit(bone - line * (bone @ line))


@pytest.mark.parametrize("scale", [1, 0.02, (-1, 1, 1), (2, 1, 0.5)])
@pytest.mark.parametrize("joint_scale", [1, 1.5, -1])
def test_a_hand_gets_to_any_point_in_range_on_scaled_and_mirrored_rigs(
    world, rng, scale, joint_scale
):
    rig, reach = reaching(world, sf.Transform((1, 2, 3), sf.Quat.from_euler(x=0.5, y=2), scale))
    world.get(rig["forearm"], sf.Transform).scale = joint_scale
    plain = rig.poses()

    for _ in range(20):
        own = SHOULDER + unit(rng.normal(size=3)) * rng.uniform(0.1, 0.54)
        reach.point = goal = (world.world_matrix(rig.root) @ (*own, 1))[:3]
        world.step()

        assert rig.at("hand") == pytest.approx(goal, abs=3e-6)
        assert (rig.poses()[:, [0, 1, 2, 7, 8, 9]] == plain[:, [0, 1, 2, 7, 8, 9]]).all()


def test_the_elbow_has_the_angle_of_the_law_of_cosines(world):
    rig, _ = reaching(world, point=(0.2, 1.4, -0.4))

    world.step()

    up, down = (unit(rig.at(joint) - rig.at("forearm")) for joint in ("arm", "hand"))
    assert up @ down == pytest.approx((0.3**2 + 0.25**2 - 0.4**2) / (2 * 0.3 * 0.25), abs=1e-5)


@pytest.mark.parametrize("way", [(0, 1, 0), (1, 0, 0), (-1, 0, 0), (0.6, 0, -0.8)])
@pytest.mark.parametrize(("distance", "length"), [(9, 0.55), (0.01, 0.05)])
def test_a_goal_out_of_range_is_pointed_at(world, way, distance, length):
    rig, _ = reaching(world, seed=None, point=SHOULDER + np.multiply(way, distance))

    world.step()

    assert rig.at("hand") == pytest.approx(SHOULDER + np.multiply(way, length), abs=1e-5)


def test_a_goal_at_the_shoulder_folds_the_arm(world):
    rig, _ = reaching(world, seed=None, point=SHOULDER)

    world.step()

    assert np.linalg.norm(rig.at("hand") - SHOULDER) == pytest.approx(0.05, abs=1e-5)


@pytest.mark.parametrize("scale", [1, (1, 1, -1)])
@pytest.mark.parametrize("side", [(0, 1, 0), (0, -1, 0), (0, 0, -1), (0, 0, 1), (0, 0.6, 0.8)])
def test_the_elbow_points_at_a_pole(world, side, scale):
    pole = world.spawn(sf.Transform(np.add(side, (5, 1.4, 0))))
    rig, _ = reaching(world, sf.Transform(scale=scale), point=(0.6, 1.4, 0), pole=pole)

    world.step()

    assert elbow_side(rig) == pytest.approx(side, abs=1e-4)
    assert rig.at("hand") == pytest.approx((0.6, 1.4, 0), abs=1e-5)


def test_with_no_pole_it_keeps_the_poses_bend(world):
    bent = JOINTS | {"forearm": ("arm", (0.5, 1.3, 0))}
    rig, _ = reaching(world, point=(0.5, 1.4, 0), joints=bent)

    world.step()

    assert elbow_side(rig) == pytest.approx((0, -1, 0), abs=1e-4)


def test_a_straight_elbow_bends_backwards_and_a_straight_knee_forwards(world):
    rig, _ = reaching(world, point=(0.6, 1.4, 0))
    world.add(rig["left_foot"], sf.Reach(point=(-0.15, 0.4, 0), ease_time=0))

    world.step()

    assert elbow_side(rig) == pytest.approx((0, 0, 1), abs=1e-4)
    assert rig.at("left_shin") == pytest.approx((-0.15, 0.65, -((0.16 - 0.0625) ** 0.5)), abs=1e-4)


def test_a_weight_takes_the_hand_that_share_of_the_way(world):
    rig, _ = reaching(world, point=(0.35, 1.6, -0.2), weight=0.25)

    world.step()

    assert rig.at("hand") == pytest.approx((0.65, 1.45, -0.05), abs=1e-5)


def test_it_keeps_up_with_a_target_glides_to_the_next_and_lets_go_of_one_that_is_gone(world):
    first, second = (world.spawn(sf.Transform((0.4, y, -0.2))) for y in (1.2, 1.7))
    rig, reach = reaching(world, target=first, ease_time=0.3)
    world.step(20)
    world.get(first, sf.Transform).position.z -= 0.1
    world.step()
    path = [rig.at("hand")]

    for change in (lambda: setattr(reach, "target", second), lambda: world.despawn(second)):
        change()
        path += [world.step() or rig.at("hand") for _ in range(50)]

    expected = (0.4, 1.2, -0.3), (0.4, 1.7, -0.2), (0.75, 1.4, 0)
    assert np.array(path[::50]) == pytest.approx(np.array(expected), abs=1e-4)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.07


@pytest.mark.parametrize("parent", ["twist", "hips"])
def test_named_bones_may_have_joints_between_them_or_an_end_that_hangs_elsewhere(world, parent):
    joints = {name: each for name, each in JOINTS.items() if name != "hand"}
    joints |= {"twist": ("forearm", (0.6, 1.4, 0)), "hand": (parent, (0.75, 1.4, 0))}
    rig = Rig(world, seed=5, joints=joints)
    bones = {"upper": rig["arm"], "lower": rig["forearm"]}
    world.add(rig["hand"], sf.Reach(point=(0.3, 1.5, -0.3), **bones))

    world.step(30)

    assert rig.at("hand") == pytest.approx((0.3, 1.5, -0.3), abs=1e-5)
    tip = rig.at("forearm") + 0.25 * rig.way("forearm", (1, 0, 0))
    assert tip == pytest.approx(rig.at("hand"), abs=1e-5)
    assert rig.way("hand") == pytest.approx(rig.way("forearm"), abs=1e-5)


def test_a_real_hand_stays_on_its_point_as_the_body_walks(world):
    knight = sf.spawn_model(world, real_model("KayKitKnight"))
    world.get(knight, sf.Animator).play("Walking_A")
    wrist = world.get(knight, sf.ModelInstance).find("wrist.r")
    world.add(wrist, sf.Reach(point=(-0.3, 1, 0.3), ease_time=0))

    for _ in range(60):
        world.step()
        assert world.world_matrix(wrist)[:3, 3] == pytest.approx((-0.3, 1, 0.3), abs=1e-4)


@pytest.mark.parametrize("scale", [1, 0.5])
@pytest.mark.parametrize("has_target", [True, False])
def test_a_hand_takes_a_rotation_in_its_targets_axes_or_the_worlds(world, rng, scale, has_target):
    held, grip = Rotation.from_quat(rng.normal(size=(2, 4)))
    place = np.array([0.4, 1.3, -0.2]) * scale
    target = world.spawn(sf.Transform(place, held.as_quat(), 3)) if has_target else None
    pose = sf.Transform(rotation=sf.Quat.from_euler(y=0.3), scale=scale)
    rig, _ = reaching(world, pose, target=target, point=place, rotation=grip.as_quat())

    world.step(3)

    wanted = (held * grip if has_target else grip).as_matrix() * scale
    assert world.world_matrix(rig["hand"])[:3, :3] == pytest.approx(wanted, abs=1e-5)
    assert rig.at("hand") == pytest.approx(place, abs=1e-5)


def test_a_hand_turns_smoothly_to_a_target_to_the_next_and_back_to_its_clip(world):
    first, second = (
        world.spawn(sf.Transform((0.5, 1.3, -0.2), sf.Quat.from_euler(x=angle)))
        for angle in (1, -1)
    )
    rig, reach = reaching(world, seed=None, ease_time=0.3, rotation=sf.Quat())
    plain = rig.poses()

    for target, angle in ((first, 1), (second, -1), (None, 0)):
        reach.target = target
        for _ in range(25):
            before = world.world_rotation(rig["hand"])
            world.step()
            assert before.angle_to(world.world_rotation(rig["hand"])) < 0.3
        assert world.world_rotation(rig["hand"]).angle_to(sf.Quat.from_euler(x=angle)) < 1e-3

    assert (rig.poses() == plain).all()
