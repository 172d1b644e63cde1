"""Components of one kind that depend on each other, with their entities made in any order."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.skeletons import JOINTS, Rig, unit

TWO_ARMS = JOINTS | {
    "left_arm": ("spine", (-0.2, 1.4, 0)),
    "left_forearm": ("left_arm", (-0.5, 1.4, 0)),
    "left_hand": ("left_forearm", (-0.75, 1.4, 0)),
}


@pytest.mark.parametrize(("leading", "other"), [("hand", "left_hand"), ("left_hand", "hand")])
def test_a_hand_finds_a_weapon_where_the_other_hand_has_put_it(world, leading, other):
    rig = Rig(world, joints=TWO_ARMS)
    grip = world.spawn(sf.Transform((0, 0.1, 0)), parent=rig[leading])
    world.add(rig[leading], sf.Reach(point=(0, 1.3, -0.3), ease_time=0))
    world.add(rig[other], sf.Reach(grip, ease_time=0))

    world.step(2)

    assert rig.at(leading) == pytest.approx((0, 1.3, -0.3), abs=1e-5)
    assert rig.at(other) == pytest.approx(world.world_position(grip), abs=1e-5)


@pytest.mark.parametrize("ages", list(itertools.permutations(range(3))))
def test_offsets_in_a_space_apply_from_the_top_down(world, ages):
    made = [world.spawn(sf.Transform()) for _ in ages]
    root, turns = world.spawn(sf.Transform()), Rotation.from_rotvec(np.eye(3))
    joints = [made[age] for age in ages]
    for joint, parent, turn in zip(joints, [root, *joints], turns, strict=False):
        world.set_parent(joint, parent)
        world.add(joint, sf.JointOffset((1, 0, 0), turn.as_quat(), space=root))

    world.step(2)

    expected = np.eye(4)
    expected[:3, :3], expected[0, 3] = (turns[2] * turns[1] * turns[0]).as_matrix(), 3
    assert world.world_matrix(joints[-1]) == pytest.approx(expected, abs=1e-5)


def test_in_eye_contact_each_eye_turns_after_its_own_head(world):
    joints = JOINTS | {"eye": ("head", (0, 1.6, 0))}
    rigs = [Rig(world, sf.Transform(place), joints=joints) for place in ((0, 0, 0), (2, 0, -3))]
    world.get(rigs[1].root, sf.Transform).rotation = sf.Quat.from_euler(y=3)
    for rig, other in itertools.permutations(rigs):
        world.add(rig.root, sf.LookAt("head", other["eye"], weight=0.5, ease_time=0))
        world.add(rig["head"], sf.LookAt("eye", other["eye"], ease_time=0))

    world.step(2)

    for rig, other in itertools.permutations(rigs):
        assert rig.way("eye") == pytest.approx(unit(other.at("eye") - rig.at("eye")), abs=1e-5)


def test_a_ring_of_hands_that_reach_for_each_other_is_steady(world):
    rigs = [Rig(world, sf.Transform((0, 0, 0.2 * number))) for number in range(3)]
    for rig, other in zip(rigs, rigs[1:] + rigs[:1], strict=True):
        world.add(rig["hand"], sf.Reach(other["hand"], offset=(-0.1, 0, 0), ease_time=0))
    plain = [rig.poses() for rig in rigs]
    world.step()
    first = [rig.poses() for rig in rigs]

    world.step(3)

    for rig, before, then in zip(rigs, plain, first, strict=True):
        assert np.array_equal(rig.poses(), then)
        assert not np.allclose(then, before)
