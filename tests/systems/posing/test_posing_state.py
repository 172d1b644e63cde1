import copy

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.systems.posing import binding
from stepframe.systems.posing.notes import Adjustments
from support.physical import floor
from support.skeletons import FEET, Rig, real_model, run_and_resumed, stairs

SWING = sf.Quat.from_euler(x=np.array([0.4, -0.4, 0.4]))
WALK = sf.Clip("walk", [sf.Channel("left_thigh", "rotation", [0, 0.4, 0.8], SWING)])


def setup(world):
    floor(world)
    stairs(world, start=0.5)
    lamp = world.spawn(sf.Transform((1, 2, -1)), name="lamp")
    for x in (0, 2):
        parts = sf.Transform((x, 0, 0)), sf.Character(), sf.Animator([WALK])
        rig = Rig(world, *parts, sf.Feet(FEET), sf.LookAt(["spine", "head"], lamp), seed=x)
        world.get(rig.root, sf.Animator).play("walk")
        world.add(rig["hand"], sf.Reach(lamp, rotation=sf.Quat()))
        world.add(rig["neck"], sf.JointOffset(scale=1.2))


def climb(world):
    for (characters,) in world.columns(sf.Character):
        characters.move((0, 0, -2))
        characters.jump(0.3 * world.input.player(0).pressed("jump"))
    for (looks,) in world.columns(sf.LookAt):
        looks.weight = float(world.time.tick % 24 < 16)


game = sf.Game(setup, fixed=[climb], actions={"jump": "space"})


def test_it_repeats_at_any_frame_rate_and_through_a_rollback():
    testing.assert_deterministic(game, steps=24)


def test_a_save_in_the_middle_goes_on_to_the_bit():
    world, loaded = run_and_resumed(game, 35, 30)

    assert loaded.checksum() == world.checksum()


def test_peers_agree_through_rollbacks_and_a_late_join():
    online = sf.Game(setup, fixed=[climb], actions={"jump": "space"}, players=3)
    match = testing.Match(online, 2, latency=0.08)
    match.advance(0.4)
    match.peers[0].input.press("space")
    match.advance(0.3)
    match.join()
    match.advance(0.3)

    match.settle()

    assert len({peer.world.checksum() for peer in match.peers}) == 1
    assert match.peers[1].rollbacks


def test_a_save_whose_notes_do_not_fit_is_refused(tmp_path):
    world = game.start()
    world.step(5)
    world.resource(Adjustments).entities = np.arange(1, 1000)

    with pytest.raises(sf.AssetError, match="would not load: The adjustments"):
        world.save(tmp_path / "a.save")


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30, 1e30])
def test_no_number_written_through_a_view_spoils_a_pose(value):
    world = game.start()
    world.step(20)

    for kind in (sf.Feet, sf.LookAt, sf.Reach):
        rows = world.storage.rows(kind)
        for column in world.storage.columns(kind).values():
            if column.dtype == np.float32:
                kept, column[rows] = column[rows], value
                world.step(2)
                column[rows] = kept

    for (poses,) in world.columns(sf.Transform):
        assert np.isfinite(np.hstack([poses.position, poses.rotation])).all()


@pytest.mark.parametrize("joint", ["head", "forearm", "left_shin", "hips"])
def test_a_character_that_loses_a_joint_leaves_the_others_alone(joint):
    whole, maimed = game.start(), game.start()
    for world in (whole, maimed):
        world.step(20)

    maimed.despawn(maimed.find(joint))
    for world in (whole, maimed):
        world.step(20)

    last = max(entity for entity, _ in whole.query(sf.Transform))
    assert (whole.world_matrix(last) == maimed.world_matrix(last)).all()


def test_new_joints_or_a_copy_are_looked_for_again(world):
    first = Rig(world, sf.LookAt("head", point=(1, 1.6, -1), ease_time=0))
    world.step()
    second = Rig(world, copy.copy(world.get(first.root, sf.LookAt)))

    world.get(first.root, sf.LookAt).joints = first["neck"]
    world.step()

    assert first.way("neck")[0] > 0.7
    assert (second.way("neck")[0], second.way("head")[0]) == pytest.approx((0, 0.5**0.5), abs=1e-6)


def test_a_crowd_takes_one_component_for_all_and_a_target_each(world):
    targets = world.spawn_many(3, sf.Transform.many(position=[(-5, 1, 5), (0, 1, 5), (5, 1, 5)]))
    looks = sf.LookAt.many(joints="head", target=targets, ease_time=0)
    crowd = sf.spawn_models(world, real_model("KayKitKnight"), 3, looks, sf.Feet(["foot.l"]))

    world.step()

    heads = [world.get(root, sf.ModelInstance).find("head") for root in crowd]
    sideways = [world.world_matrix(head)[0, 2] for head in heads]
    assert sideways == pytest.approx([-0.707, 0, 0.707], abs=0.01)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.LookAt([]), "LookAt.joints has 0 entries"),
        (lambda: sf.LookAt(list("abcdefg")), "from 1 to 6"),
        (lambda: sf.LookAt([1.5]), "unless it is a name"),
        (lambda: sf.LookAt("head", (1, 2, 3)), "as `point`"),
        (lambda: sf.LookAt("head", "hero"), "world.find"),
        (lambda: sf.LookAt("head", weight=2), "LookAt.weight"),
        (lambda: sf.LookAt("head", max_yaw=70), "LookAt.max_yaw"),
        (lambda: sf.LookAt("head", min_pitch=1), "Swap them"),
        (lambda: sf.LookAt("head", front=(0, 1, 0)), "level direction"),
        (lambda: sf.Reach(ease_time=-1), "Reach.ease_time"),
        (lambda: sf.Feet([("thigh", "foot")]), "thigh, shin and foot"),
        (lambda: sf.Feet(FEET, hips=["a", "b"]), "Feet.hips"),
        (lambda: sf.JointOffset(rotation=(0, 1, 0)), "JointOffset.rotation"),
    ],
)
def test_a_bad_argument_is_named(make, words):
    with pytest.raises(sf.Error, match=words):
        make()


@pytest.mark.parametrize(
    ("joint", "make", "words"),
    [
        (None, lambda: sf.LookAt("hed"), "names 'hed'.*'head'"),
        (None, lambda: sf.LookAt(["head", "neck"]), "from the body to the head"),
        (None, lambda: sf.LookAt(999), "entity 999, which is not below it"),
        (None, lambda: sf.Feet(["spine"]), "no thigh and shin above 'spine'"),
        (None, lambda: sf.Feet(FEET, hips="spine"), "not above all its legs"),
        (None, lambda: sf.Feet([("left_shin", "left_thigh", "left_foot")]), "to be below"),
        ("hips", lambda: sf.Feet(FEET), "no joint above all its legs"),
        ("hips", lambda: sf.Reach(), "two joints above it"),
        ("hand", lambda: sf.Reach(upper=999), "999, which is not alive"),
    ],
)
def test_joints_that_do_not_fit_are_named_and_the_game_can_go_on(world, joint, make, words):
    rig = Rig(world)
    plain, component = rig.poses(), make()
    world.add(rig[joint], component)

    with pytest.raises(sf.Error, match=words):
        world.step()

    world.remove(rig[joint], type(component))
    world.step()
    assert (rig.poses() == plain).all()


@pytest.mark.parametrize("joint", ["head", "left_thigh"])
def test_a_joint_that_is_taken_off_its_character_is_left_alone(world, joint):
    floor(world)
    rig = Rig(world, sf.Transform((0, 0.2, 0)), sf.Feet(FEET), sf.LookAt("head", point=(3, 2, -1)))
    world.step(30)

    world.set_parent(rig[joint], None)
    world.step()

    assert rig[joint] not in world.resource(Adjustments).entities


def test_a_checksum_does_not_depend_on_rigs_that_were_seen_before():
    def checksum(zero):
        world = sf.Game().start()
        Rig(world, sf.LookAt("hips", front=(zero, 0, -1)))
        world.step()
        return world.checksum()

    checksums = set()
    for earlier in (0.0, -0.0):
        binding._way_in.cache_clear()
        checksum(earlier)
        checksums.add(checksum(0.0))

    assert len(checksums) == 1
