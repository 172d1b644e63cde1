import random

import pytest

import stepframe as sf
from stepframe.engine.net.line import (
    DATAGRAM_BYTES,
    HOST,
    Cause,
    Closed,
    Connected,
    Datagram,
    Limits,
    Message,
)
from stepframe.engine.net.simulated import SimulatedLine


class Pair:
    def __init__(self, **settings):
        self.line = SimulatedLine(**settings)
        self.host, self.guest = self.line.host, self.line.join()
        self.now = 0.0
        self.seen = {self.host: [], self.guest: []}
        self.run(1)
        assert self.seen == {self.host: [Connected(1)], self.guest: [Connected(HOST)]}
        self.seen = {self.host: [], self.guest: []}

    def run(self, seconds, *only):
        for _ in range(round(seconds * 60)):
            self.now += 1 / 60
            for end in only or self.seen:
                self.seen[end] += end.poll(self.now)
                end.flush(self.now)


def test_messages_come_whole_and_in_order_over_a_bad_line():
    pair = Pair(latency=0.075, jitter=0.05, loss=0.3)
    chance = random.Random(1)
    sent = [chance.randbytes(chance.choice([0, 5, 3000, 50_000])) for _ in range(40)]
    for data in sent:
        pair.host.send(1, data)
    assert pair.host.backlog(1) > sum(map(len, sent))

    pair.run(5)

    assert pair.seen[pair.guest] == [Message(HOST, data) for data in sent]
    assert pair.host.backlog(1) == 0


def datagrams_that_arrive(seed):
    pair = Pair(seed=seed, latency=0.075, jitter=0.03, loss=0.1)
    for number in range(1000):
        pair.guest.send_datagram(HOST, number.to_bytes(2))
        pair.run(1 / 60)
    pair.run(1)
    return [int.from_bytes(event.data) for event in pair.seen[pair.host]]


def test_datagrams_are_lost_and_reordered_as_the_seed_says():
    arrived = datagrams_that_arrive(1)

    assert 870 < len(set(arrived)) == len(arrived) < 930
    assert arrived != sorted(arrived)
    assert arrived == datagrams_that_arrive(1) != datagrams_that_arrive(2)


def test_latency_is_one_way():
    pair = Pair(latency=0.11)
    pair.guest.send_datagram(HOST, b"x")
    pair.guest.flush(pair.now)

    assert pair.host.poll(pair.now + 0.109) == []
    assert pair.host.poll(pair.now + 0.111) == [Datagram(1, b"x")]


def test_both_sides_learn_why_a_guest_was_dropped_and_nothing_follows():
    pair = Pair()
    pair.guest.send(HOST, b"late")
    pair.host.drop(1, "Too \x1b[2Jslow.")
    pair.host.send(1, b"ignored")

    pair.run(1)

    assert pair.seen[pair.host] == [Closed(1, Cause.DROPPED, "Too  [2Jslow.")]
    assert pair.seen[pair.guest] == [Closed(HOST, Cause.DROPPED, "Too  [2Jslow.")]
    assert pair.host.peers == pair.guest.peers == ()


def test_an_idle_line_and_a_long_frame_last_but_a_vanished_host_does_not():
    pair = Pair()
    pair.run(40)
    pair.run(25, pair.guest)
    pair.run(1)
    assert pair.seen == {pair.host: [], pair.guest: []}

    pair.run(31, pair.guest)

    reason = "The host has not answered for 30 seconds."
    assert pair.seen[pair.guest] == [Closed(HOST, Cause.SILENT, reason)]


def test_a_flood_drops_its_sender_but_what_piles_up_in_a_long_frame_does_not():
    pair = Pair(limits=Limits(guest_rate=100))
    for _ in range(600):
        pair.guest.send_datagram(HOST, b"")
        pair.run(1 / 60, pair.guest)
    pair.run(5)
    assert len(pair.seen[pair.host]) == 600

    for _ in range(600):
        pair.guest.send_datagram(HOST, b"")
    pair.run(1)

    assert pair.seen[pair.host][-1].cause is Cause.MISBEHAVED


@pytest.mark.parametrize(("closed", "cause"), [(False, Cause.REFUSED), (True, Cause.SILENT)])
def test_a_guest_that_cannot_get_in_has_one_event(closed, cause):
    pair = Pair(limits=Limits(guests=1))
    if closed:
        pair.host.close()
    late = pair.line.join()
    pair.seen[late] = []

    pair.run(25)

    assert [event.cause for event in pair.seen[late]] == [cause]


def test_what_is_too_large_or_makes_no_line_is_refused():
    pair = Pair()
    with pytest.raises(sf.Error, match="datagram of 1,101 bytes"):
        pair.host.send_datagram(1, bytes(DATAGRAM_BYTES + 1))
    with pytest.raises(sf.Error, match="The most is 65,536"):
        pair.guest.send(HOST, bytes(70_000))
    for bad in ({"loss": 1}, {"latency": -1}, {"jitter": float("nan")}):
        with pytest.raises(sf.Error, match=next(iter(bad))):
            SimulatedLine(**bad)
