"""Frame systems get each event once, however often a rollback runs its step."""

import random
from dataclasses import dataclass

import pytest

import stepframe as sf
from stepframe.engine.world.ledger import DRIFT, HORIZON
from support.rollback import Peer, packed

FIRE = packed(fire=True)


@dataclass
class Shot:
    player: int
    bullet: int
    place: sf.Vec3


def shoot(world):
    """Another player's shot changes both the id and the place of a later one."""
    for player in world.players:
        if world.input.player(player).pressed("fire"):
            world.emit(Shot(player, world.spawn(), sf.Vec3(world.count() / 3, 0, 0)))


def watching(fixed=shoot, kind=Shot):
    seen = []

    def setup(world):
        world.spawn_many(5)

    return Peer(setup, fixed=[fixed], frame=[lambda w: seen.extend(w.events(kind))]), seen


def test_a_step_that_is_run_again_shows_nothing_again():
    peer, seen = watching(kind=object)
    peer.inputs[3] = {0: FIRE}
    for _ in range(8):
        peer.step()
        peer.frame()
        peer.roll_back(1)

    assert [type(each) for each in seen] == [sf.PlayerJoined, sf.PlayerJoined, Shot]


def test_an_event_that_only_a_rollback_finds_is_shown_late_and_the_changed_one_is_not():
    peer, seen = watching()
    peer.inputs[25] = {1: FIRE}
    peer.step(30)
    peer.frame()
    peer.inputs[10] = {0: FIRE}
    peer.roll_back(10)
    peer.frame()

    assert [(each.player, each.bullet) for each in seen] == [(1, 6), (0, 6)]


@pytest.mark.parametrize(("shift", "times"), [(-1, 1), (1, 1), (DRIFT, 1), (DRIFT + 1, 2)])
def test_an_event_that_moves_by_a_few_ticks_is_the_same_event(shift, times):
    peer, seen = watching()
    peer.inputs[5] = {1: FIRE}
    peer.step(5)
    peer.frame()
    peer.inputs = {5 + shift: {1: FIRE}}
    peer.roll_back(2)
    for _ in range(20):
        peer.frame()
        peer.step()

    assert len(seen) == times


def test_what_was_undone_before_any_frame_is_never_shown():
    peer, seen = watching()
    peer.inputs[2] = {1: FIRE}
    peer.step(3)
    peer.inputs.clear()
    peer.roll_back(1)
    peer.frame()

    assert seen == []


def test_equal_events_are_counted():
    times = [2]
    peer, seen = watching(lambda w: [w.emit("bang") for _ in range(times[0])], str)
    peer.step()
    peer.frame()
    times[0] = 3
    peer.roll_back(1)
    peer.frame()

    assert seen == ["bang"] * 3


def test_frames_see_as_many_shots_as_were_fired_when_input_comes_late():
    chance = random.Random(3)
    peer, seen = watching()
    shots = [(tick, player) for tick in range(1, 200) for player in (0, 1) if chance.random() < 0.2]
    arrivals = {(tick, player): tick + player * chance.randrange(12) for tick, player in shots}
    for now in range(1, 215):
        arrived = [shot for shot in shots if arrivals[shot] == now]
        for tick, player in arrived:
            peer.inputs.setdefault(tick, {})[player] = FIRE
        if (first := min(arrived, default=(now,))[0]) < now:
            peer.roll_back(first)
        peer.step()
        if chance.random() < 0.7 or now == 214:
            peer.frame()

    assert sorted(each.player for each in seen) == sorted(player for _, player in shots)


def test_online_what_a_frame_emits_reaches_frames_and_no_step():
    in_steps, in_frames = [], []

    def speak(world):
        in_frames.extend(world.events(str))
        world.emit("local")

    peer = Peer(fixed=[lambda w: in_steps.extend(w.events(str))], frame=[speak])
    quiet = Peer(fixed=[lambda w: None])
    peer.frame()
    assert peer.world.events(str) == ["local"]
    for each in (peer, quiet):
        each.step()
        each.frame()

    assert (in_steps, in_frames) == ([], ["local"])
    assert peer.world.checksum() == quiet.world.checksum()


def test_offline_what_a_frame_emits_reaches_steps_too():
    seen = []
    world = sf.Game(
        fixed=[lambda w: seen.extend(w.events(str))], frame=[lambda w: w.emit("hi")], players=2
    ).start()
    world.advance(0)
    world.step(2)

    assert seen == ["hi"]


def test_after_time_has_gone_back_events_are_shown_again():
    peer, seen = watching()
    peer.inputs[2] = {0: FIRE}
    start = peer.world.snapshot()
    for _ in range(2):
        peer.step(3)
        peer.frame()
        peer.world.restore(start)
        peer.frame()

    assert len(seen) == 2


@pytest.mark.parametrize("frames", [True, False])
def test_what_is_remembered_does_not_grow(frames):
    world = sf.Game(fixed=[lambda w: w.emit("tick")], frame=[lambda w: None], players=1).start()
    for _ in range(3 * HORIZON):
        world.advance(1 / 60) if frames else world.step()
    shown = world._events._shown

    kept = len(shown._stepped) + len(shown._ledger._by_tick) + len(shown.by_type.get(str, ()))
    assert kept < HORIZON + 10
