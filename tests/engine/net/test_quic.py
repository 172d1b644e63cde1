"""Real QUIC, over packets in memory."""

import os
import random
from dataclasses import replace

import pytest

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
from stepframe.engine.net.quic_guest import QuicGuest
from stepframe.engine.net.simulated import SimulatedLine
from support.lines import HOME, Frames, Network


def connection_of(guest):
    return guest._connections[0]


def test_guests_are_numbered_as_they_come_and_each_hears_only_its_own():
    net = Network()
    first, second = net.join(), net.join()
    net.run(0.2)
    assert net.take(net.host) == [Connected(1), Connected(2)]
    assert net.take(first) == net.take(second) == [Connected(HOST)]

    net.host.send(2, b"")
    net.host.send_datagram(1, bytes(DATAGRAM_BYTES))
    second.send(HOST, bytes(Limits().guest_message_bytes))
    net.run(0.3)

    assert net.take(first) == [Datagram(HOST, bytes(DATAGRAM_BYTES))]
    assert net.take(second) == [Message(HOST, b"")]
    assert net.take(net.host) == [Message(2, bytes(Limits().guest_message_bytes))]


def test_a_save_crosses_a_bad_line_and_holds_up_no_datagram():
    net = Network(latency=0.075, jitter=0.02, loss=0.1)
    guest = net.connected()
    save = random.Random(1).randbytes(400_000)
    net.host.send(1, save)
    net.host.send(1, b"after")
    events, delays = [], []
    for frame in range(240):
        net.host.send_datagram(1, frame.to_bytes(40))
        net.run(1 / 60)
        events += (new := net.take(guest))
        delays += [frame - int.from_bytes(each.data) for each in new if type(each) is Datagram]

    assert [each.data for each in events if type(each) is Message] == [save, b"after"]
    assert net.host.backlog(1) == 0
    assert len(delays) > 180
    assert max(delays) <= 7  # Frames. The line itself takes up to 6.


@pytest.mark.parametrize("loss", [0, 0.1])
def test_the_simulated_line_counts_the_bytes_that_quic_sends(loss):
    def bytes_sent(frames, host, guest):
        frames.run(2)
        before = host.traffic(1).sent
        for _ in range(300):
            host.send_datagram(1, bytes(50))
            guest.send_datagram(HOST, bytes(15))
            frames.run(1 / 60)
        return host.traffic(1).sent - before

    net, line = Network(0.075, 0.02, loss), SimulatedLine(latency=0.075, jitter=0.02, loss=loss)
    guest = line.join()

    real = bytes_sent(net, net.host, net.connected())

    assert bytes_sent(Frames(line.host, guest), line.host, guest) == pytest.approx(real, rel=0.08)
    assert net.host.traffic(1).sent == sum(28 + len(d) for by, _, d in net.sent if by == HOME)


def test_nothing_that_matters_can_be_read_on_the_line():
    net = Network()
    guest = net.connected()
    guest.send(HOST, b"a password")
    net.run(0.1)

    everything = b"".join(data for _, _, data in net.sent)
    assert net.take(net.host) == [Message(1, b"a password")]
    assert b"a password" not in everything
    assert net.invitation.secret not in everything


@pytest.mark.parametrize("stalled", ["host", "guest"])
def test_input_flows_at_once_after_a_long_frame(stalled):
    net = Network(latency=0.05)
    guest = net.connected()
    running, peer = (guest, HOST) if stalled == "host" else (net.host, 1)
    for _ in range(25 * 20):
        running.send_datagram(peer, bytes(100))
        net.run(0.05, running, frame=0.05)
    net.run(0.3)
    net.take(guest), net.take(net.host)

    for _ in range(30):
        guest.send_datagram(HOST, b"up")
        net.host.send_datagram(1, b"down")
        net.run(1 / 60)
    net.run(0.07)

    assert net.take(net.host) == [Datagram(1, b"up")] * 30
    assert net.take(guest) == [Datagram(HOST, b"down")] * 30


@pytest.mark.parametrize("frames_first", range(5))
@pytest.mark.parametrize("stalled", ["host", "guest"])
def test_a_long_frame_in_the_midst_of_connecting_does_no_harm(stalled, frames_first):
    net = Network(latency=0.01)
    guest = net.join()
    for _ in range(frames_first):
        net.run(1 / 60)

    net.run(15, guest if stalled == "host" else net.host, frame=0.1)
    net.run(1)

    assert (net.take(net.host), net.take(guest)) == ([Connected(1)], [Connected(HOST)])


def test_an_idle_line_lasts_but_a_vanished_host_is_reported():
    net = Network()
    guest = net.connected()
    net.run(70, frame=0.2)
    assert net.take(guest) == net.take(net.host) == []

    net.run(31, guest, frame=0.2)

    reason = "The host has not answered for 30 seconds."
    assert net.take(guest) == [Closed(HOST, Cause.SILENT, reason)]


def test_a_guest_learns_why_it_was_dropped_even_if_the_first_word_is_lost():
    net = Network()
    guest = net.connected()
    net.loss = 1
    net.host.drop(1, "\u00e9" * 5000)
    net.loss = 0

    net.run(1.5)

    assert net.take(guest) == [Closed(HOST, Cause.DROPPED, "\u00e9" * 400)]


def test_closing_sends_what_is_queued_first():
    net = Network()
    guest = net.connected()
    guest.send(HOST, b"bye")
    guest.close()

    net.run(0.1)

    assert net.take(net.host) == [Message(1, b"bye"), Closed(1, Cause.LEFT, "The guest left.")]
    assert net.take(guest) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"secret": bytes(16)}, "did not accept the invitation"),
        ({"fingerprint": bytes(19)}, "is not the host that made the invitation"),
    ],
)
def test_a_wrong_invitation_is_refused_at_once(change, said):
    net = Network()
    guest = net.join(replace(net.invitation, **change))

    net.run(0.1)

    assert [each.cause for each in net.seen[guest]] == [Cause.REFUSED]
    assert said in net.ending(guest).reason
    assert net.take(net.host) == net.host._connections == []


def test_a_good_ticket_without_the_secret_lets_nobody_in():
    class Copier(QuicGuest):
        def _notice(self, connection, event):
            self._invitation = replace(self._invitation, secret=bytes(16))
            connection.send_datagram(b"early")
            super()._notice(connection, event)

    net = Network()
    guest = net.join(kind=Copier)

    net.run(0.2)

    assert net.ending(guest).cause is Cause.REFUSED
    assert net.take(net.host) == []


def test_a_full_host_and_an_absent_one_are_told_apart():
    net = Network(limits=Limits(guests=1))
    net.connected()
    late = net.join()
    net.run(0.2)
    net.host.close()
    later = net.join()
    net.run(21, frame=0.2)

    assert net.take(late) == [Closed(HOST, Cause.REFUSED, "The host is full.")]
    assert "127.0.0.1:7777 did not answer" in net.ending(later).reason


def flood(connection):
    for _ in range(5000):
        connection.outbox.put(b"")


MISDEEDS = {
    "4,294,967,295 bytes": lambda c: c.quic.send_stream_data(0, b"\xff" * 4),
    "65,537 bytes": lambda c: c.outbox.put(bytes(65_537)),
    "opened or ended": lambda c: c.quic.send_stream_data(4, b"x"),
    "or ended": lambda c: c.quic.send_stream_data(0, b"", end_stream=True),
    "ended a": lambda c: c.quic.reset_stream(0, 1),
    "a stream": lambda c: c.quic.stop_stream(0, 1),
    "more than 1000 messages": flood,
}


@pytest.mark.parametrize("said", MISDEEDS)
def test_a_guest_that_breaks_a_rule_is_dropped_and_the_others_play_on(said):
    net = Network()
    bad, good = net.connected(), net.connected()
    MISDEEDS[said](connection_of(bad))
    net.run(0.1)
    good.send(HOST, b"still here")
    net.run(0.1)

    assert net.ending(net.host).cause is net.ending(bad).cause is Cause.MISBEHAVED
    assert said in net.ending(bad).reason
    assert net.seen[net.host][-1] == Message(2, b"still here")


def test_a_guest_that_sends_but_never_listens_is_dropped_and_little_is_kept_for_it():
    net = Network(limits=Limits(silence_seconds=2))
    guest = net.connected()
    held = net.host._connections[0].quic._datagrams_pending
    while net.host.peers:
        net.inboxes[guest._port.place].clear()
        guest.send_datagram(HOST, b"")
        guest.flush(net.now)
        net.host.send_datagram(1, bytes(1000))
        net.run(1 / 60, net.host)
        assert len(held) <= 33
        assert net.now < 5

    assert net.ending(net.host).reason == "The guest receives nothing that is sent."


def test_strangers_cost_no_connection_and_get_less_than_they_send():
    net = Network()
    for _ in range(30):
        net.join(replace(net.invitation, secret=bytes(16)))
    stranger = net.join()
    stranger.poll(0)
    connection_of(stranger).present(b"")

    for _ in range(3):
        net.run(1 / 60)
        assert net.host._connections == []

    answers = [(to, data) for by, to, data in net.sent if by == HOME]
    assert 0 < sum(len(data) for _, data in answers) < 200
    assert stranger._port.place not in dict(answers)


def test_half_open_handshakes_are_few_and_expire_and_keep_nobody_out():
    net = Network()
    for _ in range(40):
        net.run(1 / 60, net.join(), net.host)
        net.run(0.03, net.host, frame=0.03)
        assert len(net.host._connections) <= 16
    guest = net.join()
    net.run(1, guest, net.host)
    assert net.take(guest) == [Connected(HOST)]

    net.run(21, guest, net.host, frame=0.2)

    assert len(net.host._connections) == len(net.host._by_caller) == 1
    assert net.take(net.host) == [Connected(1)]


def test_a_flood_of_packets_is_mostly_not_decrypted():
    net = Network()
    guest = net.connected()
    guest.send_datagram(HOST, b"")
    guest.flush(net.now)
    before, packet = net.host.traffic(1).received, net.sent[-1][2]
    for _ in range(1000):
        guest._port.send(packet, HOME)

    net.run(1 / 60, net.host)

    assert net.host.traffic(1).received - before < 2000 + 50 * (28 + len(packet))


def mangled(chance, packet):
    data = bytearray(packet)
    for _ in range(chance.choice([0, 1, 1, 5])):
        data[chance.randrange(min(len(data), chance.choice([60, 2000])))] = chance.randrange(256)
    return bytes(data[: chance.choice([None, None, chance.randrange(len(data))])])


def test_damaged_and_repeated_packets_disturb_nobody():
    net, chance = Network(), random.Random(3)
    guest = net.connected()
    net.run(0.1)
    seen, noise = list(net.sent), net.port()
    for frame in range(60):
        for _, to, packet in chance.choices(seen, k=20):
            noise.send(mangled(chance, packet), to)
            noise.send(chance.randbytes(chance.choice([0, 1, 9, 1200])), to)
        guest.send(HOST, bytes([frame]))
        net.run(1 / 60)
    net.run(0.1)

    assert net.take(net.host) == [Message(1, bytes([frame])) for frame in range(60)]
    assert net.take(guest) == []


def send_raw_frames(connection, frames):
    def write(builder, data, frame_type):
        builder.start_frame(data[0], capacity=len(data) + 1).push_bytes(data[1:])

    connection.quic._write_datagram_frame = write
    connection.send_datagram(frames)


def test_a_flood_of_frames_that_carry_nothing_drops_its_sender():
    net = Network(limits=Limits(guest_bytes=10_000, guest_message_bytes=100))
    guest = net.connected()
    for _ in range(20):
        send_raw_frames(connection_of(guest), b"\x01" * 1000)  # Each byte is a ping.

    net.run(0.1)

    assert net.ending(guest).reason == "The guest sent more than 10,000 bytes a second."


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPFRAME_FUZZ", 1))))
def test_random_frames_from_either_side_end_at_most_their_own_connection(seed):
    net, chance, ended = Network(), random.Random(seed), 0
    good = net.connected()
    for _ in range(12):
        bad = net.connected()
        sender = chance.choice([connection_of(bad), net.host._connections[-1]])
        for _ in range(8):
            numbers = chance.choices(
                [0, 0, 0, 1, 2, 4, 8, 0x40, 0x80, 0xFF], k=chance.randrange(40)
            )
            send_raw_frames(sender, bytes([chance.choice([*range(1, 31), 0x30, 0x31]), *numbers]))
            net.run(1 / 60)
        ended += not bad.peers
        bad.close()
        net.run(0.05)
        del net.seen[bad]
    good.send(HOST, b"still here")
    net.run(0.1)

    assert ended > 5
    assert net.seen[net.host][-1] == Message(1, b"still here")


def test_an_error_inside_the_library_ends_only_that_connection():
    net = Network()
    first, second = net.connected(), net.connected()
    net.host._connections[0].quic.receive_datagram = lambda *_: [][0]
    first.send(HOST, b"")
    net.run(0.1)

    assert net.ending(net.host) == Closed(1, Cause.MISBEHAVED, "The connection broke (IndexError).")
    assert second.peers == (HOST,)
