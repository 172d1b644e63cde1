import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe import testing
from support.physical import block, floor, where
from support.skeletons import Rig, real_model, run_and_resumed

RADIUS = 2
ASKEW = Rotation.from_euler("xyz", [0.4, 1, -0.7])


def on_circle(angle):
    """Where a walk ends that starts along -Z and turns left."""
    return np.array([RADIUS * (np.cos(angle) - 1), 0 * angle, -RADIUS * np.sin(angle)]).T


def curve(name="curve", angle=1.0, seconds=1.0, lead=0.0, space=None):
    """The hips, `lead` ahead of the origin and with odd axes, walk round a circle and bob."""
    share = np.linspace(0, 1, 61)
    yaws = Rotation.from_euler("y", (angle * share)[:, None])
    places = on_circle(abs(angle) * share)
    places[:, 0] *= np.sign(angle)
    places += yaws.apply((0, 1, -lead))
    places[:, 1] += 0.1 * np.sin(np.pi * share)
    back = Rotation.identity() if space is None else space.inv()
    return sf.Clip(
        name,
        [
            sf.Channel("hips", "position", share * seconds, back.apply(places)),
            sf.Channel("hips", "rotation", share * seconds, (back * yaws * ASKEW).as_quat()),
        ],
    )


STRAIGHT = sf.Clip("straight", [sf.Channel("hips", "position", [0, 1], [(0, 1, 0), (0, 1, -2)])])
SPIN = sf.Clip(
    "spin", [sf.Channel("hips", "rotation", [0, 0.5, 1], sf.Quat.from_euler(y=np.arange(3) * 1.5))]
)
LEFT = curve()


def walker(world, *components, parent=None, **options):
    rig = Rig(world, sf.Animator(), sf.RootMotion("hips", **options), *components, parent=parent)
    return rig, world.get(rig.root, sf.Animator)


def yaw_of(world, entity):
    x, _, z = world.world_matrix(entity)[:3, 2]
    return math.atan2(x, z)


@pytest.mark.parametrize(("speed", "steps"), [(1, 150), (-1, 150), (0.37, 200), (75, 2)])
@pytest.mark.parametrize("lead", [0, 0.5])
def test_a_looping_curve_walks_its_entity_round_a_circle(world, speed, steps, lead):
    rig, animator = walker(world)
    animator.play(curve(lead=lead), speed=speed)

    world.step(steps)

    angle = speed * steps / 60
    assert where(world, rig.root) == pytest.approx(on_circle(angle), abs=2e-4)
    assert yaw_of(world, rig.root) == pytest.approx(angle, abs=1e-4)
    assert world.get(rig.root, sf.RootMotion).yaw_delta == pytest.approx(speed / 60, abs=1e-5)
    hips = world.get(rig["hips"], sf.Transform)
    assert hips.position == pytest.approx(
        (0, 1 + 0.1 * np.sin(np.pi * (angle % 1)), -lead), abs=1e-4
    )
    assert (Rotation.from_quat(np.array(hips.rotation)) * ASKEW.inv()).magnitude() < 1e-4


@pytest.mark.parametrize("scale", [1, 0.5, (-1, 1, 1)])
@pytest.mark.parametrize("inner_scale", [1, (1, -1, 1)])
def test_the_body_is_drawn_where_the_plain_clip_would_put_it(world, scale, inner_scale):
    z_up, hips = Rotation.from_euler("x", -math.pi / 2), []
    for more in ([sf.RootMotion("hips")], []):
        pose = sf.Transform((1, 2, 3), sf.Quat.from_euler(y=2, x=0.3), scale)
        root = world.spawn(pose, sf.Animator(), *more)
        armature = world.spawn(sf.Transform((0, 0, 0.3), z_up.as_quat(), inner_scale), parent=root)
        hips.append(world.spawn(sf.Transform(), parent=armature, name="hips"))
        world.get(root, sf.Animator).play(curve(angle=2.5, lead=0.2, space=z_up), loop=False)

    for _ in range(7):
        world.step(10)
        assert world.world_matrix(hips[0]) == pytest.approx(world.world_matrix(hips[1]), abs=1e-4)


def test_a_turn_on_the_spot_goes_past_half_a_turn_and_then_holds(world):
    rig, animator = walker(world)
    animator.play(SPIN, loop=False)
    world.step(70)
    animator.play(SPIN, loop=False)

    world.step(70)

    assert yaw_of(world, rig.root) == pytest.approx(6 - math.tau, abs=1e-4)
    assert where(world, rig.root) == pytest.approx((0, 0, 0), abs=1e-6)


def test_a_fade_shares_the_turn_and_never_twists_the_body(world):
    rig, animator = walker(world)
    animator.play(SPIN)
    world.step(55)
    before = yaw_of(world, rig.root)

    animator.play(STRAIGHT, fade=0.5)
    for _ in range(40):
        world.step()
        assert world.get(rig["hips"], sf.Transform).rotation[:3] == pytest.approx([0] * 3, abs=1e-5)

    turned = sum(3 / 60 * (1 - step / 30) for step in range(1, 31))
    assert math.remainder(yaw_of(world, rig.root) - before - turned, math.tau) == pytest.approx(
        0, abs=1e-4
    )


@pytest.mark.parametrize("value", [-1, -0.5, 0, 0.25])
def test_a_blend_of_left_and_right_steers(world, value):
    rig, animator = walker(world)
    animator.blend({-1: curve("right", -1.0), 1: LEFT})
    animator.blend_value = value

    world.step(100)

    assert yaw_of(world, rig.root) == pytest.approx(value * 100 / 60, abs=1e-4)
    assert animator.root_delta.length() == pytest.approx(RADIUS / 60, rel=1e-3)


@pytest.mark.parametrize(("mask", "rate"), [(None, 1.5), ("hips", 1.5), ("arm", 1)])
def test_a_higher_layer_counts_by_its_weight_where_its_mask_has_the_joint(world, mask, rate):
    rig, animator = walker(world)
    wave = sf.Channel("arm", "rotation", [0], [sf.Quat()])
    animator.play(LEFT)
    animator.play(sf.Clip("both", [*SPIN.channels, wave]), layer=1, mask=mask, weight=0.25)

    world.step(60)

    assert yaw_of(world, rig.root) == pytest.approx(rate, abs=1e-4)


@pytest.mark.parametrize("old_way", [False, True])
def test_without_turns_it_is_plays_own_root_motion_and_the_two_do_not_add_up(world, old_way):
    ours, animator = walker(world, turns=False)
    theirs = Rig(world, sf.Animator())
    animator.play(LEFT, root_motion=old_way)
    world.get(theirs.root, sf.Animator).play(LEFT, root_motion=True)

    world.step(100)

    assert yaw_of(world, ours.root) == yaw_of(world, theirs.root) == 0
    assert where(world, ours.root) == pytest.approx(where(world, theirs.root), abs=1e-5)
    assert ours.poses() == pytest.approx(theirs.poses(), abs=1e-5)


def test_it_can_be_only_reported(world):
    rig, animator = walker(world)
    animator.apply_root_motion = False
    animator.play(LEFT)

    world.step(20)

    assert (world.world_matrix(rig.root) == np.eye(4)).all()
    assert animator.root_delta == pytest.approx(on_circle(1 / 60), abs=1e-5)
    assert world.get(rig.root, sf.RootMotion).yaw_delta == pytest.approx(1 / 60, abs=1e-5)


@pytest.mark.parametrize("is_child", [False, True])
def test_a_character_walks_the_curve_until_a_wall_stops_it(world, is_child):
    floor(world)
    block(world, (-3.5, 1, 0), (1, 2, 20))
    if is_child:
        hero = world.spawn(sf.Transform(), sf.Character())
        _, animator = walker(world, parent=hero)
    else:
        rig, animator = walker(world, sf.Character())
        hero = rig.root
    animator.play(LEFT)

    world.step(90)
    assert where(world, hero)[::2] == pytest.approx(on_circle(1.5)[::2], abs=1e-3)
    world.step(80)

    assert where(world, hero)[0] == pytest.approx(-2.7, abs=0.02)
    assert yaw_of(world, hero) == pytest.approx(170 / 60, abs=1e-4)


def test_it_repeats_and_goes_on_from_a_save():
    def setup(world):
        floor(world)
        walker(world, sf.Character())[1].play(LEFT, time=0.8)

    game = sf.Game(setup)
    testing.assert_deterministic(game, steps=20)
    world, loaded = run_and_resumed(game, 5, 20)

    assert loaded.checksum() == world.checksum()


def test_a_real_spin_turns_the_knight_and_draws_the_same_body(world):
    model = real_model("KayKitKnight")
    roots = sf.spawn_model(world, model, sf.RootMotion("root")), sf.spawn_model(world, model)
    for root in roots:
        world.get(root, sf.Animator).play("2H_Melee_Attack_Spin", loop=False)
    turned = 0

    for _ in range(150):
        world.step()
        turned += world.get(roots[0], sf.RootMotion).yaw_delta
        ours, theirs = (world.get(root, sf.ModelInstance).find("head") for root in roots)
        assert world.world_matrix(ours) == pytest.approx(world.world_matrix(theirs), abs=1e-3)

    assert abs(turned) > 6


def test_mistakes_are_named(world):
    with pytest.raises(sf.Error, match="has the Animator"):
        world.spawn(sf.Transform(), sf.RootMotion("hips"))
    with pytest.raises(sf.Error, match=r"RootMotion\.joint"):
        sf.RootMotion(None)
    Rig(world, sf.Animator(), sf.RootMotion("hip"))
    with pytest.raises(sf.Error, match=r"names 'hip'.*'hips'"):
        world.step()
