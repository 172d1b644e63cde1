"""A sound plays once, is not restarted, and stops if it never happened."""

import numpy as np
import pytest

import stepframe as sf
from support.rollback import Peer, packed
from support.sounds import tone

LONG = tone(seconds=10, rate=1000, hertz=100)
FIRE, MOVE = packed(fire=True), packed(move=(1, 0))


def one_shot(world):
    if world.input.pressed("move"):
        world.spawn()
    if world.input.pressed("fire"):
        sf.play_sound(world, LONG, at=world.spawn(sf.Transform()))


def source(world):
    if world.input.pressed("move"):
        world.spawn()
    if world.input.pressed("fire"):
        world.spawn(sf.Transform(), sf.SoundSource(LONG))


both = pytest.mark.parametrize("system", [one_shot, source])


def heard(peer, planner, steps=0):
    """The id and the offset, in frames, of each voice of the next frame."""
    peer.step(steps)
    return [(each.id, round(each.offset * 60)) for each in planner.plan(peer.world, 1 / 60).voices]


def playing(system, steps):
    peer, planner = Peer(fixed=[system]), sf.SoundPlanner()
    peer.inputs[5] = {1: FIRE}
    assert heard(peer, planner, steps) == [(1, 0)]
    return peer, planner


@both
def test_it_goes_on_through_rollbacks_even_if_its_entity_gets_another_id(system):
    peer, planner = playing(system, 6)
    for frame in range(1, 6):
        peer.inputs[3] = {0: MOVE if frame % 2 else b""}
        peer.roll_back(2)

        assert heard(peer, planner, 1) == [(1, frame)]


@both
@pytest.mark.parametrize("tick", [3, 6, 7, 9])
def test_it_does_not_play_twice_when_it_moves(system, tick):
    peer, planner = playing(system, 5)
    peer.inputs = {tick: {1: FIRE}}
    peer.roll_back(2)
    frames = [heard(peer, planner, 1) for _ in range(6)]

    assert frames[-1] == [(1, 6)]
    assert all(each in ([], [(1, number)]) for number, each in enumerate(frames, 1))


@both
def test_it_stops_if_it_never_happened(system):
    peer, planner = playing(system, 7)
    peer.inputs.clear()
    peer.roll_back(4)

    assert heard(peer, planner) == []
    peer.inputs[40] = {1: FIRE}
    assert heard(peer, planner, 33) == [(2, 0)]


@both
def test_another_playing_of_the_same_sound_that_a_rollback_finds_is_heard(system):
    peer, planner = playing(system, 7)
    peer.inputs[6] = {0: FIRE}
    peer.roll_back(4)

    assert sorted(heard(peer, planner)) == [(1, 1), (2, 0)]


@both
def test_a_visit_to_an_old_snapshot_changes_nothing(system):
    peer, planner = playing(system, 7)
    now = peer.world.snapshot()
    peer.world.restore(peer._snapshots[2])
    peer.world.restore(now)

    assert heard(peer, planner) == [(1, 1)]


def music_and(change):
    def system(world):
        if world.input.pressed("fire"):
            change(world, world.find("music"))

    peer = Peer(lambda w: w.spawn(sf.SoundSource(LONG), name="music"), fixed=[system])
    peer.inputs[5] = {1: FIRE}
    planner = sf.SoundPlanner()
    assert heard(peer, planner, 1) == [(1, 0)]
    return peer, planner


def test_a_source_that_was_wrongly_ended_comes_back_where_it_would_be():
    peer, planner = music_and(sf.World.despawn)
    assert heard(peer, planner, 5) == []
    peer.inputs.clear()
    peer.roll_back(3)

    assert heard(peer, planner) == [(1, 2)]


def test_a_game_can_still_restart_a_source_in_the_frame_of_a_rollback():
    peer, planner = music_and(lambda world, music: world.add(music, sf.SoundSource(LONG)))
    heard(peer, planner, 3)
    peer.roll_back(3)

    assert heard(peer, planner, 1) == [(2, 0)]


def test_each_machine_hears_by_its_own_players_listener_or_camera():
    def setup(world, kind):
        world.spawn(sf.Transform(), sf.SoundSource(LONG))
        for player in (0, 1):
            hero = world.spawn(sf.Transform((player + 1, 0, 0)), sf.ForPlayer(player))
            world.spawn(sf.Transform(), kind(), parent=hero)

    for kind in (sf.Listener, sf.Camera):
        worlds = [Peer(lambda w, kind=kind: setup(w, kind), local=n).world for n in (0, 1)]
        ears = [sf.SoundPlanner().plan(world).listener.position for world in worlds]

        assert np.allclose(ears, [(1, 0, 0), (2, 0, 0)])
