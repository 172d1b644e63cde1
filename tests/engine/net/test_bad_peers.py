"""Whatever a peer sends, the other side raises nothing, and at worst ends that connection."""

import random

import pytest

from stepframe.engine.net import messages as m
from stepframe.engine.net.line import HOST
from stepframe.engine.net.streams import change_between
from support.toy_match import Table


def playing(count=3, **options):
    table = Table(count, latency=0.02, **options)
    table.until(lambda: table.host.timeline.confirmed > 25)
    return table


def pulse_of(player, first, *values, acks=()):
    changes = tuple(change_between(b"not this", value) for value in values)
    runs = (m.Run(player, first, changes),) if values else ()
    return m.pack_pulse(m.Pulse(0, None, 0, True, 0, acks, runs))


DATAGRAMS = {
    "not its own": lambda me, tick: pulse_of(3 - me, tick, b"x"),
    "a player that is not its own": lambda me, tick: pulse_of(0, tick, b"x"),
    "far ahead": lambda me, tick: pulse_of(me, tick + 1000, b"x"),
    "this game cannot have": lambda me, tick: pulse_of(me, tick, b"far too long"),
    "its own absence": lambda me, tick: pulse_of(me, tick, None),
    "bytes that the input does not have": lambda me, tick: pulse_of(me, tick, b"not thiS"),
    "never sent": lambda me, tick: pulse_of(me, tick, acks=(m.Ack(0, tick + 500, 0),)),
    "cut short": lambda me, tick: b"\0",
}


@pytest.mark.parametrize("reason", DATAGRAMS)
def test_a_guest_with_a_bad_datagram_is_dropped_and_the_rest_play_on(reason):
    table = playing()
    bad = table.peers[1]
    tick = bad.timeline.streams[bad.player].last + 1

    bad.endpoint.send_datagram(HOST, DATAGRAMS[reason](bad.player, tick))
    table.run(0.2)

    assert reason in bad.outcome.message
    assert len(table.living) == 2
    table.finish()
    assert not any(b"x" in inputs for inputs in table.host.simulation.confirmed.values())


@pytest.mark.parametrize(
    "message",
    [
        m.Hello({"protocol": 1}),
        m.Ready(),
        m.Check(0, b""),
        m.Check(10**9, b""),
        m.Check(23, b""),
        m.Ask(21),
        m.Finding("Nothing."),
        m.End(30),
        m.Welcome(0, 1, 0, (), b""),
        m.Backlog(m.Run(0, 30, (b"\3",))),
    ],
)
def test_a_guest_with_a_message_out_of_turn_is_dropped(message):
    table = playing(2)

    table.peers[1].links[0].say(message)
    table.run(0.2)

    assert table.peers[1].outcome.message.startswith("The guest sent ")
    assert table.host.outcome is None


def test_a_watcher_cannot_send_input():
    table = playing(1, players=2)
    watcher = table.join(watches=True)
    table.until(lambda: not watcher.is_joining)

    watcher.endpoint.send_datagram(HOST, pulse_of(1, watcher.timeline.present + 3, b"x"))
    table.run(0.2)

    assert "not its own" in watcher.outcome.message


def test_a_guest_that_floods_is_dropped():
    table = playing(2)
    guest = table.peers[1]

    for _ in range(5000):
        guest.endpoint.send_datagram(HOST, pulse_of(1, 0))
    table.run(0.2)

    assert "messages a second" in guest.outcome.message


def test_a_guest_that_never_greets_is_dropped():
    table = playing(1)
    mute = table.line.join()

    for _ in range(11 * 10):
        table.frame(0.1)
        mute.poll(table.now)
        mute.flush(table.now)

    assert table.host.notes == ["A guest was not let in. The guest never said which game it has."]


def test_joiners_cannot_make_the_host_save_in_every_frame():
    table, saves = playing(1), []
    save = table.host.simulation.save
    table.host.simulation.save = lambda: saves.append(table.now) or save()

    for _ in range(14):
        table.join(watches=True)
        table.run(0.1)
    table.run(1.5)

    assert len(saves) <= 3
    assert not any(peer.is_joining for peer in table.peers)


def spoil_what_is_sent(endpoint, chance):
    def spoiling(send):
        def send_spoilt(peer, data):
            data = bytearray(data)
            if chance.random() < (0.02 if send.__name__ == "send_datagram" else 0.1):
                data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
            send(peer, bytes(data))

        return send_spoilt

    endpoint.send, endpoint.send_datagram = map(spoiling, (endpoint.send, endpoint.send_datagram))


def play_with_flipped_bits(seed):
    table = Table(1, players=3, latency=0.01, seed=seed)
    table.run(0.2)
    bad, good = table.join(), table.join()
    bad.simulation.spoil_at = 30
    spoil_what_is_sent((table.host if seed % 2 else bad).endpoint, random.Random(seed))
    table.run(1.5)
    return table, good


@pytest.mark.parametrize("seed", range(12))
def test_flipped_bits_from_either_side_raise_nothing(seed):
    table, good = play_with_flipped_bits(seed)

    assert table.host.outcome is None
    assert seed % 2 or good.outcome is None
