"""`testing.Match`, and through it real worlds on the protocol."""

import gc
import io
import random
import re
import weakref

import pytest

import stepframe as sf
from stepframe import testing
from support.tag import Visits, mash, runner_of, tag


def play(match, seconds, seed=0):
    chance = random.Random(seed)
    for _ in range(round(seconds * 12)):
        for peer in match.peers:
            mash(peer.input, chance)
        match.advance(1 / 12)


def agreed(match):
    match.settle()
    (state,) = {(peer.world.time.tick, peer.world.checksum()) for peer in match.peers}
    return state


def test_eight_peers_agree_on_a_bad_line():
    match = testing.Match(tag(players=8), 8, latency=0.075, jitter=0.02, loss=0.1)
    assert [(peer.player, peer.world.time.tick) for peer in match.peers] == [
        (player, 0) for player in range(8)
    ]

    play(match, 0.75)

    assert agreed(match)[0] == pytest.approx(47, abs=4)
    assert all(peer.rollbacks for peer in match.peers)
    assert match.peers[5].world.resource(Visits).log == [(1, "joined", n) for n in range(8)]


def test_each_press_reaches_its_own_player_once_and_the_match_goes_on_after_settling():
    match = testing.Match(tag(types=[]), 3, latency=0.06, jitter=0.03, loss=0.3)

    for _ in range(3):
        match.peers[2].input.press("space")
        match.peers[2].input.release("space")
        match.advance(0.2)
        tick, _ = agreed(match)

    assert agreed(match)[0] == tick
    assert [runner_of(match.peers[0].world, n).jumps for n in range(3)] == [0, 0, 3]


def test_a_match_is_the_same_for_the_same_seed():
    def run(seed):
        match = testing.Match(tag(), 2, seed=seed, jitter=0.03, loss=0.2)
        play(match, 0.5)
        return agreed(match), [peer.rollbacks for peer in match.peers]

    assert run(1) == run(1) != run(2)


def test_peers_join_late_watch_and_leave():
    match = testing.Match(tag(players=3), 2, latency=0.02)
    play(match, 0.25)

    late, watcher = match.join(), match.join(spectate=True)
    assert (late.player, late.world.local_player, watcher.world.local_player) == (2, 2, None)
    with pytest.raises(sf.Error, match="full: it has all its 3 players"):
        match.join()
    gone = match.peers[1]
    match.leave(gone)
    play(match, 0.25)
    agreed(match)

    assert (gone.world.online, len(match.peers)) == (None, 3)
    assert watcher.world.players == (0, 2)
    assert [each[1:] for each in watcher.world.resource(Visits).log[2:]] == [
        ("joined", 2),
        ("left", 1),
    ]


def test_a_game_for_more_than_eight_players_can_go_online():
    match = testing.Match(tag(players=20), 2, latency=0)
    match.advance(0.05)

    agreed(match)
    assert match.peers[1].world.players == (0, 1)


def test_a_late_joiner_is_told_what_the_host_cannot_save():
    match = testing.Match(tag(types=[Visits]), 1, latency=0)
    match.advance(0.1)

    with pytest.raises(sf.Error, match=r"host cannot send its world.*types=\[Runner\]"):
        match.join()


def spoiling(worlds, tick):
    def spoil(world):
        if world in worlds and world.time.tick == tick:
            runner_of(world, 1).jumps = 7

    return spoil


def test_a_desync_names_the_tick_entity_and_field_and_keeps_both_saves(tmp_path):
    spoilt = []
    game = tag(spoiling(spoilt, 27))
    match = testing.Match(game, 2, latency=0.03)
    spoilt.append(match.peers[1].world)

    with pytest.raises(sf.Error) as raised:
        match.advance(1)

    assert str(raised.value).startswith(
        "Player 1's world first differs from the host's at tick 27: entity 2 ('runner 1'): "
        "Runner.jumps is 0 on the host and 7 on the guest. "
    )
    (folder,) = tmp_path.iterdir()
    assert str(raised.value).endswith(str(folder))
    worlds = [game.load(folder / name) for name in ("host.save", "guest.save")]
    assert [(each.time.tick, runner_of(each, 1).jumps) for each in worlds] == [(27, 0), (27, 7)]
    play(match, 0.25)
    agreed(match)


def test_a_desync_with_a_cause_that_does_not_repeat_is_found_by_settle():
    match = testing.Match(tag(), 2, latency=0.02)
    match.advance(0.4)
    world = match.peers[1].world
    extra, tick = world.spawn(sf.Transform(), name="extra"), world.time.tick

    match.advance(0.05)
    with pytest.raises(sf.Error, match=rf"{tick + 1}: entity {extra} .* exists only on the guest"):
        match.settle()

    agreed(match)
    assert not world.exists(extra)


def test_no_rollback_undoes_an_edit_to_a_settled_world():
    match = testing.Match(tag(), 2)
    match.advance(0.05)
    tick, _ = agreed(match)
    runner_of(match.peers[1].world, 1).luck = 0.5
    match.peers[0].input.press("d")

    with pytest.raises(sf.Error, match=rf"tick {tick + 1}: entity 2 .*Runner.luck is 0.0 on the"):
        match.advance(1)
    assert match.peers[1].rollbacks


def test_a_desync_is_explained_in_a_game_that_cannot_be_saved():
    spoilt = []
    match = testing.Match(tag(spoiling(spoilt, 5), types=[]), 2, latency=0.02)
    spoilt.append(match.peers[1].world)

    with pytest.raises(sf.Error, match=r"at tick 5: .*Runner.jumps"):
        match.advance(1)


def stops_at_once(world, player):
    """True in one tick of a prediction, and in none of what happens."""
    jump = world.input.player(player)
    return player in world.players and jump.held("jump") and not jump.pressed("jump")


def mispredicted(act, **options):
    """A match in which `act` is called in steps that are all rolled back."""
    acted = []

    def system(world):
        if stops_at_once(world, 1):
            acted.append(world)
            act(world)

    match = testing.Match(tag(system, **options), 2, latency=0.1)
    match.advance(0.5)
    match.peers[1].input.press("space")
    match.advance(1 / 60)
    match.peers[1].input.release("space")
    match.advance(0.4)
    assert acted
    agreed(match)
    return match


def test_a_step_that_is_rolled_back_saves_nothing_ends_nothing_and_changes_no_state(tmp_path):
    def act(world):
        world.save(tmp_path / "never.save")
        world.emit(sf.Quit())
        world.online.leave()
        world.set_state("lost")

    match = mispredicted(act, states=[sf.State("play"), sf.State("lost")])

    assert not list(tmp_path.iterdir())
    assert {(peer.world.state, peer.world.online.status) for peer in match.peers} == {
        ("play", "playing")
    }


def test_a_steps_save_is_written_once_with_the_confirmed_state():
    class Counted(io.BytesIO):
        flushes = 0

        def flush(self):
            self.flushes += 1

    files = weakref.WeakKeyDictionary()

    def autosave(world):
        if world.time.tick == 20:
            world.save(files.setdefault(world, Counted()))

    game = tag(autosave)
    match = testing.Match(game, 2, latency=0.1)
    play(match, 0.75)

    assert [file.flushes for file in files.values()] == [1, 1]
    (state,) = {(w.time.tick, w.checksum()) for w in map(game.load, files.values())}
    assert state[0] == 20


@pytest.mark.parametrize("end", [lambda w: w.emit(sf.Quit()), lambda w: w.online.leave()])
def test_a_step_ends_the_match_at_its_own_tick_on_every_peer(end):
    last = {}

    def note(world):
        if world.online is None:
            last.setdefault(world, (world.time.tick, world.checksum()))

    game = tag(lambda world: world.time.tick == 13 and end(world), frame=[note])
    match = testing.Match(game, 3, latency=0.08)

    play(match, 1.25)

    assert len(last) == 3
    assert set(last.values()) == {agreed(match)}
    assert agreed(match)[0] == 13


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda world: world.step(), "stepped by its match"),
        (lambda world: world.restore(world.snapshot()), "world.restore is refused"),
        (lambda world: world.load("any.save"), "world.load is refused"),
        (lambda world: setattr(world.time, "paused", True), "frozen=True"),
        (lambda world: setattr(world.time, "scale", 0.5), "scale stays 1"),
        (lambda world: world.set_state("play"), "only a step may change the state"),
    ],
)
def test_what_would_change_one_peers_world_is_refused_and_changes_nothing(change, said):
    match = testing.Match(tag(states=[sf.State("play")]), 2, latency=0)
    match.advance(0.05)

    with pytest.raises(sf.Error, match=said):
        change(match.peers[1].world)

    match.advance(0.05)
    agreed(match)


def test_a_world_that_has_left_is_an_ordinary_one_again():
    match = testing.Match(tag(), 2, latency=0)
    match.advance(0.1)
    world = match.peers[1].world

    match.leave(match.peers[1])
    world.time.scale = 2
    world.restore(world.snapshot())
    world.step()

    assert world.players == (0, 1, 2, 3)


def test_watchers_hear_of_each_tick_once():
    class Ticks(sf.Watcher):
        def __init__(self):
            self.heard = []

        def after_step(self, world):
            self.heard.append(world.time.tick)

    match, ticks = testing.Match(tag(), 2, latency=0.08), Ticks()
    match.peers[0].world.watch(ticks)

    play(match, 0.5)

    assert match.peers[0].rollbacks
    assert ticks.heard == list(range(1, 31))


def test_the_figures_show_the_ping_the_rollbacks_and_the_bytes():
    match = testing.Match(tag(), 2, latency=0.049)
    play(match, 1.25)
    guest = match.peers[1]

    figures = guest.world.online.figures()

    def number(label):
        return int(re.sub(r"\D", "", figures[label]))

    assert number("ping") == pytest.approx(100, abs=18)
    assert number("rollbacks") == guest.rollbacks > 0
    assert 3000 < number("bytes sent") < 10_000
    assert 3000 < number("bytes received") < 10_000


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"peers": 5}, r"Game\(players=5\)"),
        ({"peers": 0}, "number of peers"),
        ({"peers": 9, "game": tag(players=9)}, "number of peers.* 8"),
        ({"peers": 2, "latency": -1}, "latency"),
        ({"peers": 2, "loss": 1}, "loss"),
        ({"peers": 2, "jitter": float("nan")}, "jitter"),
        ({"peers": 2, "game": sf.Game()}, r"Game\(players=2\)"),
    ],
)
def test_bad_arguments_are_named(arguments, said):
    with pytest.raises(sf.Error, match=said):
        testing.Match(**{"game": tag()} | arguments)


def test_a_dropped_match_frees_its_worlds_at_once():
    gc.disable()
    try:
        match = testing.Match(tag(), 2, latency=0)
        match.advance(0.05)
        world = weakref.ref(match.peers[1].world)
        del match
        assert world() is None
    finally:
        gc.enable()


def other_code():
    def count(world):
        world.resource(Visits).log.append(2)

    return count


def count(world):
    world.resource(Visits).log.append(1)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (tag(count, title="Chess"), "host's game is 'Tag', and the guest's is 'Chess'"),
        (tag(count, save_version=2), "save_version is 1, the guest's 2"),
        (tag(count, hz=30), "60.0 steps a second, and the guest 30"),
        (tag(count, players=3), "for 4 players, the guest's for 3"),
        (tag(), "other systems"),
        (sf.Game(players=4, title="Tag"), "other actions"),
        (tag(twin := other_code()), None),
    ],
)
def test_a_guest_with_another_game_is_told_so_as_it_joins(other, said):
    twin.__qualname__ = count.__qualname__
    match = testing.Match(tag(count), 1, latency=0)
    match._game = other if said else tag(twin)

    with pytest.raises(sf.Error, match=said or "code of a system differs"):
        match.join()


@pytest.mark.parametrize(
    ("part", "value", "said"),
    [("stepframe", "9.0/2", r"the guest '9\.0/2'"), ("platform", ["?"], "does not say what it is")],
)
def test_a_guest_with_another_engine_or_platform_is_told_so(part, value, said, monkeypatch):
    from stepframe.online import identity

    match = testing.Match(tag(), 2, latency=0)
    describe = identity._describe
    monkeypatch.setattr(identity, "_describe", lambda world: describe(world) | {part: value})

    with pytest.raises(sf.Error, match=said):
        match.join()
