"""Hosts and guests on the simulated line, around a toy simulation."""

import pytest

from stepframe.engine.net.timeline import WINDOW
from support.toy_match import Table, aim, keys, stick_and_aim, still

BAD_LINE = {"latency": 0.075, "jitter": 0.02, "loss": 0.1}


def playing(count, **options):
    table = Table(count, **options)
    table.until(lambda: table.host.timeline.confirmed > 30)
    return table


def presence(table, player):
    """The ticks at which the player came and went."""
    changes, was_there = [], False
    for tick, inputs in table.host.simulation.confirmed.items():
        if (inputs[player] is not None) != was_there:
            changes.append(tick)
            was_there = not was_there
    return changes


@pytest.mark.parametrize("hands", [keys, stick_and_aim])
def test_eight_peers_agree_on_a_bad_line_within_the_window_and_the_bytes(hands):
    table = playing(8, hands=hands, **BAD_LINE)
    host, seconds = table.host, 3
    table.run(1)
    lines = [host.endpoint.traffic(peer) for peer in host.endpoint.peers]
    lines += [guest.endpoint.traffic(0) for guest in table.peers[1:]]
    sent, tick = [each.sent for each in lines], host.timeline.present

    for _ in range(seconds * 60):
        table.frame()
        assert all(p.timeline.present - p.timeline.confirmed <= WINDOW for p in table.peers)

    assert host.timeline.present - tick == pytest.approx(seconds * 60, abs=3)
    assert all(
        0 < (line.sent - was) / seconds < 10_000 for line, was in zip(lines, sent, strict=True)
    )
    assert all(peer.timeline.rollbacks for peer in table.peers)
    table.finish()
    assert [presence(table, player) for player in range(8)] == [[1]] * 8
    for peer in table.peers:
        for tick in range(2, host.timeline.present):
            assert host.simulation.confirmed[tick][peer.player] == peer.simulation.sampled[tick]


def test_right_predictions_cost_no_rollback():
    table = playing(3, hands=still, latency=0.08)
    before = [(peer.timeline.rollbacks, peer.simulation.steps) for peer in table.peers]

    table.run(1)

    for peer, (rollbacks, steps) in zip(table.peers, before, strict=True):
        assert peer.timeline.rollbacks == rollbacks
        assert peer.simulation.steps - steps < 75


def test_the_input_delay_follows_the_ping():
    table, delays = playing(2, latency=0), []

    for table.line.latency in (0, 0.1, 0.3, 0):
        table.run(3)
        delays.append([peer.delay for peer in table.peers])
        assert table.peers[1].links[0].round_trip == pytest.approx(2 * table.line.latency, abs=0.04)

    assert delays[0] == delays[3] == [0, 0]
    assert all(1 <= delay <= 3 for delay in delays[1])
    assert all(18 - delay <= WINDOW - 3 for delay in delays[2])
    table.finish()


@pytest.mark.parametrize("speed", [0.98, 1.02, 1.1])
def test_a_guest_whose_clock_runs_off_keeps_to_the_hosts(speed):
    table = playing(2, jitter=0.01)
    host, guest = table.peers
    table.speeds[guest] = speed

    table.run(8)

    assert guest.clock.position == pytest.approx(host.clock.position, abs=3)


@pytest.mark.parametrize("rate", [20, 144])
def test_the_frame_rate_changes_neither_the_pace_nor_much_of_the_traffic(rate):
    table = playing(2)
    tick, traffic = table.host.timeline.present, table.peers[1].endpoint.traffic(0)
    sent = traffic.sent

    table.run(2, 1 / rate)

    assert table.host.timeline.present - tick == pytest.approx(120, abs=2)
    assert traffic.sent - sent < 2 * 6000
    table.finish()


@pytest.mark.parametrize("watches", [False, True])
def test_a_guest_that_draws_six_frames_a_second_gets_in_and_keeps_up(watches):
    table = playing(1, players=2, latency=0.01)
    host, slow = table.host, table.join(watches=watches)
    table.speeds[slow] = 10

    for frame in range(4 * 60):
        table.asleep = [slow] if frame % 10 != 9 else []
        table.frame()

    assert not slow.is_joining
    assert slow.timeline.present == pytest.approx(host.timeline.present, abs=WINDOW)
    assert host.timeline.present > 30 + 3.8 * 60


def test_the_others_wait_for_a_guest_that_stalls_and_then_go_on_with_it():
    table = playing(3, hands=aim)
    host, _, slow = table.peers
    table.asleep.append(slow)

    table.run(3)
    assert all(peer.is_waiting for peer in table.living)
    assert host.timeline.present == slow.timeline.streams[slow.player].last + WINDOW
    table.asleep.clear()
    table.run(2)

    assert len(table.living) == 3
    assert not any(peer.is_waiting for peer in table.peers)
    assert slow.timeline.present == pytest.approx(host.timeline.present, abs=2)
    table.finish()


def test_a_guest_that_stalls_for_good_is_dropped_and_is_told_why():
    table = playing(3)
    host, other, slow = table.peers
    table.asleep.append(slow)

    waited = table.until(lambda: len(host.links) == 1)
    table.asleep.clear()
    table.run(1)

    assert 5 < waited < 6
    assert slow.outcome.has_failed
    assert "kept the others waiting for 5 seconds" in slow.outcome.message
    assert not other.is_waiting
    table.finish()
    assert len(presence(table, slow.player)) == 2


def test_a_guest_that_answers_but_cannot_keep_up_is_dropped():
    table = playing(2)
    host, slow = table.peers

    for frame in range(15 * 60):
        table.asleep = [slow] if frame % 30 else []
        table.frame()

    assert "kept the others waiting" in slow.outcome.message
    assert not host.is_waiting


def test_a_long_frame_on_everyone_at_once_drops_nobody():
    table = playing(3)

    table.frame(20.0)
    table.run(1)

    table.finish()
    assert len(presence(table, 2)) == 1


def test_players_join_late_leave_and_come_back_to_their_own_number():
    table = playing(2, players=4, **BAD_LINE)
    first, second = table.peers[1], table.join()
    table.until(lambda: not second.is_joining)
    assert (first.player, second.player) == (1, 2)

    first.leave()
    second.leave()
    table.run(1)
    again = table.join(player=2)
    table.until(lambda: not again.is_joining)
    table.run(0.5)

    assert again.player == 2
    table.finish()
    assert [len(presence(table, player)) for player in range(4)] == [1, 2, 3, 0]


def test_a_join_holds_nobody_up():
    table = playing(2, players=3, latency=0.075)
    late = table.join()

    for _ in range(180):
        table.frame()
        assert not any(peer.is_waiting for peer in table.peers[:2])

    assert not late.is_joining


def test_a_watcher_follows_a_full_match_and_is_never_waited_for():
    table = playing(2, hands=stick_and_aim)
    player, watcher = table.join(), table.join(watches=True)
    table.until(lambda: not watcher.is_joining)
    tick = table.host.timeline.present

    table.asleep.append(watcher)
    watcher.endpoint.unplugged = True
    table.run(8)
    table.asleep.clear()
    watcher.endpoint.unplugged = False
    table.run(2)

    assert player.outcome.message == "The match is full: it has all its 2 players."
    assert watcher.player is None
    assert table.host.timeline.present == pytest.approx(tick + 600, abs=1)
    assert watcher.timeline.present == pytest.approx(tick + 592, abs=5)
    table.finish()


def test_a_watcher_keeps_to_what_is_confirmed_and_so_never_rolls_back():
    table = playing(2, hands=aim, latency=0.08, jitter=0.01)
    watcher = table.join(watches=True)
    table.run(2)
    before = watcher.timeline.rollbacks

    table.run(1)

    assert watcher.timeline.rollbacks == before


def test_a_guest_that_is_farther_away_than_the_window_still_gets_in():
    table = playing(1, players=2, latency=0.35)
    far = table.join()

    table.until(lambda: not far.is_joining)

    table.finish()


def test_a_guest_of_another_game_or_protocol_is_told_so():
    table = playing(1, players=3)
    other_game, other_version = table.join(), table.join()
    other_game.simulation.name = "chess"
    other_version._wishes["protocol"] = 99

    table.run(1)

    assert other_game.outcome.message == "The host has another game."
    assert "another version of Stepframe" in other_version.outcome.message
    assert other_game.simulation.tick == 0


def test_a_host_that_vanishes_gets_a_plain_message():
    table = playing(2)
    table.asleep.append(table.host)

    table.until(lambda: not table.living)

    assert table.peers[1].outcome[:2] == ("The host has not answered for 10 seconds.", True)


def test_a_simulation_that_ends_the_match_ends_it_at_that_tick_for_all():
    table = playing(4, **BAD_LINE)
    for peer in table.peers:
        peer.simulation.end_at = 77

    table.until(lambda: not table.living)

    assert {(peer.simulation.tick, peer.outcome.is_agreed) for peer in table.peers} == {(77, True)}
    assert len({peer.simulation.state for peer in table.peers}) == 1
    assert {max(peer.simulation.confirmed) for peer in table.peers} == {77}


@pytest.mark.parametrize("tick", [60, 61, 73, 79])
def test_a_desync_is_traced_to_its_first_tick_and_the_guest_goes_on(tick):
    table = playing(3, **BAD_LINE)
    host, sound, spoilt = table.peers
    spoilt.simulation.spoil_at = tick

    table.until(lambda: host.desyncs)
    table.run(1)

    (theirs,), (ours,) = host.desyncs, spoilt.desyncs
    assert theirs[:3] == ours[:3] == (tick, spoilt.player, ours.difference)
    assert ours.difference == f"{ours.host_save.decode()} is not {ours.guest_save.decode()}"
    assert ours.host_save.startswith(b"[%d, " % tick)
    assert not sound.desyncs
    table.finish()


def test_a_guest_that_differs_again_and_again_is_dropped():
    table = playing(2)
    guest = table.peers[1]

    while guest.outcome is None and table.now < 10:
        guest.simulation.spoil_at = 50 + 100 * len(guest.desyncs)
        table.frame()

    assert len(guest.desyncs) == 3
    assert "again and again" in guest.outcome.message


def test_a_long_match_keeps_only_its_recent_past():
    table = playing(2, players=3, hands=aim)

    table.run(10)

    for peer in table.peers:
        timeline = peer.timeline
        kept = [timeline._snapshots, timeline.checksums, *(s._values for s in timeline.streams)]
        assert max(map(len, kept)) < 70
