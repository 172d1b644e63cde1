"""What a rollback moves is drawn where it was, and then glides to where it is."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stepframe as sf
from stepframe.engine.poses.glides import FADE_SECONDS
from stepframe.systems.rigs.placing import camera_pose
from support.rollback import Peer, packed

FIRE = packed(fire=True)
CUBE = sf.Renderable(sf.Mesh.cube(), sf.Material(unlit=True))


def setup(world):
    turned = sf.Quat.from_axis_angle((1, 2, 3), 1)
    hero = world.spawn(sf.Transform(rotation=turned, scale=(1, 2, 3)), CUBE, name="hero")
    arm = world.spawn(sf.Transform((0, 1, 0)), CUBE, parent=hero, name="arm")
    world.spawn(sf.Transform((1, 0, 0)), CUBE, parent=arm, name="hand")
    world.spawn(sf.Transform(), sf.Camera(), sf.Orbit(hero, walls=0), name="camera")


def corrected(change, setup=setup):
    """A peer that has just learnt of a press that makes `change`, and all that it showed before."""

    def system(world):
        if world.input.pressed("fire"):
            change(world)

    peer = Peer(setup, fixed=[system])
    peer.composer = peer.world.storage.new_composer()
    peer.step(6)
    before = shown(peer)
    peer.inputs[3] = {1: FIRE}
    peer.roll_back(3)
    return peer, before


def shown(peer, names=("hero", "arm", "hand", "camera")):
    world = peer.world
    peer.composer.begin(world.storage.history, 1.0)
    return np.array([camera_pose(world, peer.composer, world.find(n))[0] for n in reversed(names)])[
        ::-1
    ]


def of(world, name):
    return world.get(world.find(name), sf.Transform)


def shove(world):
    of(world, "hero").position.x += 2


def twist_everything(world):
    for name in ("hero", "arm"):
        of(world, name).position += (1, -0.5, 0.25)
        of(world, name).rotation = sf.Quat.from_axis_angle((0, 1, 1), 2.5)
    world.get(world.find("camera"), sf.Orbit).yaw += 1


def test_nothing_jumps_and_all_ends_where_the_simulation_has_it():
    peer, before = corrected(twist_everything)
    assert np.allclose(shown(peer), before, atol=1e-4)

    peer.step(90)
    world = peer.world
    live = [world.world_matrix(world.find(name))[:3].ravel() for name in ("hero", "arm", "hand")]
    assert np.allclose(shown(peer)[:3], live, atol=1e-5)
    assert peer.composer.gliding is None
    assert not np.allclose(before[:3], live, atol=0.5)


def test_the_error_fades_exponentially_and_the_camera_goes_with_it():
    peer, before = corrected(shove)
    for step in range(1, 10):
        peer.step()
        moved = (shown(peer) - before)[:, 3]

        assert np.allclose(moved, 2 - 2 * math.exp(-step / 60 / FADE_SECONDS), atol=1e-4)


def test_a_turn_glides_the_short_way_round():
    def turn(world):
        of(world, "hero").rotation = sf.Quat.from_axis_angle((0, 1, 0), math.tau - 0.5)

    def plain(world):
        setup(world)
        world.add(world.find("hero"), sf.Transform())

    peer, _ = corrected(turn, plain)
    angles = []
    for _ in range(8):
        peer.step()
        angles.append(Rotation.from_matrix(shown(peer)[0].reshape(3, 4)[:, :3]).as_rotvec()[1])

    assert 0 > angles[0] > angles[3] > angles[-1] > -0.5


def test_a_second_correction_begins_from_what_is_shown():
    peer, _ = corrected(twist_everything)
    peer.step(3)
    before = shown(peer)
    peer.inputs = {8: {1: FIRE}, 9: {0: FIRE}}
    peer.roll_back(3)

    assert np.allclose(shown(peer), before, atol=1e-4)


@pytest.mark.parametrize("how", ["snap", "far", "untrack"])
def test_a_teleport_does_not_glide(how):
    def teleport(world):
        of(world, "hero").position.x = 50 if how == "far" else 2
        if how != "far":
            getattr(world.poses, how)(world.find("hero"))

    peer, _ = corrected(teleport)

    assert shown(peer)[0, 3] == of(peer.world, "hero").position.x > 0


def test_a_later_snap_or_restore_or_despawn_ends_a_glide():
    peer, _ = corrected(shove)
    peer.world.poses.snap(peer.world.find("hero"))
    assert shown(peer)[0, 3] == 2

    peer, _ = corrected(shove)
    peer.world.restore(peer.world.snapshot())
    assert shown(peer)[0, 3] == 2

    peer, _ = corrected(shove)
    peer.world.despawn(peer.world.find("hero"))
    peer.step()
    peer.world.spawn(sf.Transform((7, 0, 0)), name="new")
    assert shown(peer, ["new"])[0, 3] == 7


def test_an_entity_does_not_glide_from_where_another_had_its_id():
    def spawn(world):
        for player in world.players:
            if world.input.player(player).pressed("fire"):
                world.spawn(sf.Transform((player, 0, 0)), name=str(player))

    peer = Peer(fixed=[spawn])
    peer.composer = peer.world.storage.new_composer()
    peer.inputs[4] = {0: FIRE}
    peer.step(5)
    peer.inputs[3] = {1: FIRE}
    peer.roll_back(3)

    assert shown(peer, "01")[:, 3].tolist() == [0, 1]


def test_no_step_and_no_checksum_sees_a_glide():
    rays = []

    def play(world):
        if world.input.pressed("fire"):
            twist_everything(world)
        rays.append(np.ravel(sf.aim_ray(world, world.find("camera"))).tolist())

    late, prompt = Peer(setup, fixed=[play]), Peer(setup, fixed=[play])
    late.step(6)
    sf.FramePlanner().plan(late.world, (64, 64))
    late.inputs[3] = prompt.inputs[3] = {1: FIRE}
    late.roll_back(3)
    prompt.step(6)
    late.step()
    prompt.step()

    assert rays[-1] == rays[-2]
    assert late.world.checksum() == prompt.world.checksum()


def test_a_planner_draws_a_glide_among_many_things_that_stand_still():
    def crowded(world):
        world.spawn_many(3000, sf.Transform((0, -50, 0)), CUBE)
        setup(world)

    peer, _ = corrected(shove, crowded)
    planner, row = sf.FramePlanner(), peer.world.storage.row(peer.world.find("hand"))
    for _ in range(100):
        peer.step()
        planner.plan(peer.world, (64, 64))

        assert np.array_equal(planner._stages.scene.composer.arrays.matrices[row], shown(peer)[2])


def test_an_entity_glides_even_if_the_correction_moves_it_to_another_row():
    def regroup(world):
        shove(world)
        world.add(world.find("hero"), sf.Tint())
        world.spawn_many(40, sf.Transform())

    peer, before = corrected(regroup)

    assert np.allclose(shown(peer), before, atol=1e-5)
    assert of(peer.world, "hero").position.x == 2
