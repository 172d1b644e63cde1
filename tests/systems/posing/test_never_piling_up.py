import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe.demos.figure import spawn_figure
from support.physical import block
from support.skeletons import FEET, Rig

TURN = Rotation.from_euler("xyz", [0.3, -0.2, 0.5])
POSE = [sf.Channel("neck", "rotation", [0], [sf.Quat.from_euler(x=0.1)])]
ADJUSTMENTS = {
    "offset": lambda: ("neck", sf.JointOffset((0, 0.1, 0), TURN.as_quat(), 1.5)),
    "look": lambda: (None, sf.LookAt(["neck", "head"], point=(2, 2, -2), weight=0.5)),
    "reach": lambda: ("hand", sf.Reach(point=(0.4, 1.4, -0.2), weight=0.5)),
    "feet": lambda: (None, sf.Feet(FEET)),
}


def rotation_of(world, entity):
    return Rotation.from_quat(np.array(world.get(entity, sf.Transform).rotation))


def angle_between(one, other):
    return (one * other.inv()).magnitude()


@pytest.mark.parametrize("kind", ADJUSTMENTS)
@pytest.mark.parametrize("animator", ["none", "playing", "held"])
def test_an_adjustment_is_steady_also_when_frozen_and_its_removal_gives_the_plain_pose(
    kind, animator
):
    world = sf.Game(states=[sf.State("play"), sf.State("menu", frozen=True)]).start()
    block(world, (0, -0.5, 0), (9, 1, 9), tilt=15)
    rig = Rig(world, seed=1)
    if animator != "none":
        world.add(rig.root, sf.Animator([sf.Clip("pose", POSE)]))
        world.get(rig.root, sf.Animator).play("pose", speed=float(animator == "playing"))
    world.step()
    plain = rig.poses()
    joint, component = ADJUSTMENTS[kind]()
    world.add(rig[joint], component)
    world.step(90)
    adjusted = rig.poses()
    assert np.abs(adjusted - plain).max() > 0.02

    for state in ("play", "menu"):
        world.set_state(state)
        world.step(100)
        assert rig.poses() == pytest.approx(adjusted, abs=1e-6)

    world.remove(rig[joint], type(component))
    world.step()
    assert (rig.poses() == plain).all()


def test_easing_stands_still_in_a_frozen_state_but_a_new_offset_shows():
    world = sf.Game(states=[sf.State("play"), sf.State("menu", frozen=True)]).start()
    rig = Rig(world, sf.LookAt("head", point=(3, 1.6, -1)))
    world.step(8)
    world.set_state("menu")
    world.step()
    halfway = rig.way("head")

    world.add(rig["hips"], sf.JointOffset((0, -0.5, 0)))
    world.step(30)

    assert rig.way("head") == pytest.approx(halfway, abs=1e-6)
    assert 0.2 < halfway[0] < 0.8
    assert rig.at("hips")[1] == pytest.approx(0.45)


def test_an_offset_turns_about_the_joints_own_axes_and_shows_before_the_first_step():
    def setup(world):
        pose = sf.Transform((1, 2, 3), TURN.inv().as_quat(), 2)
        world.spawn(pose, sf.JointOffset((0, 1, 0), sf.Quat.from_euler(z=1), (1, 2, 3)))

    world = sf.Game(setup).start()

    pose = world.get(1, sf.Transform)
    assert angle_between(rotation_of(world, 1), TURN.inv() * Rotation.from_euler("z", 1)) < 1e-6
    assert (pose.position.tolist(), pose.scale.tolist()) == ([1, 3, 3], [2, 4, 6])


@pytest.mark.parametrize("mirror", [1, -1])
def test_an_offset_in_the_characters_space_needs_no_knowledge_of_the_joints_axes(world, mirror):
    rig = Rig(world, seed=2)
    world.get(rig["hips"], sf.Transform).scale = mirror
    place, way = rig.at("neck"), rig.way("neck")
    world.add(rig["neck"], sf.JointOffset((0.1, 0, 0), TURN.as_quat(), space=rig.root))

    world.step(5)

    assert rig.way("neck") == pytest.approx(TURN.apply(way), abs=1e-5)
    assert rig.at("neck") - place == pytest.approx((0.1, 0, 0), abs=1e-5)


@pytest.mark.parametrize("stage", ["fixed", "late", "frame"])
@pytest.mark.parametrize("offset", [None, TURN])
def test_a_game_that_spins_an_undriven_node_in_each_step_still_spins_it(stage, offset):
    def spin(world):
        pose = world.get(wheel, sf.Transform)
        pose.rotate((0, 1, 0), 0.01)
        pose.position.x += 0.01

    world = sf.Game(**{stage: [spin]}).start()
    wheel = world.spawn(sf.Transform())
    if offset is not None:
        world.add(wheel, sf.JointOffset((0, 1, 0), offset.as_quat()))

    for _ in range(100):
        world.advance(1 / 60)

    expected = Rotation.from_euler("y", 1) * (Rotation.identity() if offset is None else offset)
    assert angle_between(rotation_of(world, wheel), expected) < 1e-4
    assert world.get(wheel, sf.Transform).position[:2] == pytest.approx(
        (1, 0 if offset is None else 1), abs=1e-4
    )


def test_fixed_systems_see_the_plain_pose_and_late_ones_the_adjusted():
    seen = []

    def look(world):
        seen.append(float(world.get(joint, sf.Transform).position.y))

    world = sf.Game(fixed=[look], late=[look]).start()
    joint = world.spawn(sf.Transform((0, 1, 0)), sf.JointOffset((0, 2, 0)))

    world.step(2)

    assert seen == [1, 3, 1, 3]


def test_a_late_system_that_sets_a_joint_has_the_last_word():
    def place(world):
        pose = world.get(joint, sf.Transform)
        pose.position, pose.scale = (5, 0, 0), 2

    world = sf.Game(late=[place]).start()
    joint = world.spawn(sf.Transform(), sf.JointOffset((0, 2, 0), scale=9))
    world.step(200)

    world.remove(joint, sf.JointOffset)
    world.step()

    assert world.get(joint, sf.Transform).position.tolist() == [5, 0, 0]


def test_a_joint_scaled_to_nothing_comes_back(world):
    rig = Rig(world, sf.LookAt("head", point=(1, 1, -1)), seed=3)
    world.add(rig["hand"], sf.Reach(point=(0.3, 1.3, 0)))
    plain = rig.poses()
    world.add(rig["spine"], sf.JointOffset(scale=0))
    world.step(20)
    assert np.isfinite(rig.poses()).all()

    world.remove(rig["spine"], sf.JointOffset)
    world.step(60)

    assert rig.at("hand") == pytest.approx((0.3, 1.3, 0), abs=1e-4)
    assert (rig.poses()[1] == plain[1]).all()


def test_frames_between_steps_never_show_the_plain_pose(world):
    figure = spawn_figure(world, sf.Transform(), sf.LookAt("head", point=(2, 2, -1), ease_time=0))
    world.add(world.find("spine"), sf.JointOffset(rotation=sf.Quat.from_euler(x=0.5)))
    world.step(3)

    shown = [sf.deformed_vertices(world, figure, alpha) for alpha in (0, 0.5, 1)]

    assert np.ptp(shown, axis=0).max() < 1e-5
