"""Invitations, addresses and real sockets, on the loopback address alone."""

import errno
import random
import socket
import sys
import time
from dataclasses import replace

import pytest

import stepframe as sf
from stepframe.engine.net import transport, udp
from stepframe.engine.net.addresses import Place, read_hosting
from stepframe.engine.net.framing import Inbox, Outbox, TooLargeError
from stepframe.engine.net.invitation import Invitation
from stepframe.engine.net.line import HOST, Cause, Connected, Message
from support.lines import Frames

INVITATION = Invitation(Place("127.0.0.1", 7777), bytes(range(19)), bytes(range(100, 116)))


@pytest.fixture
def frames(monkeypatch):
    def refuse(*given, **named):
        raise AssertionError("A name was looked up.")

    for name in ("getaddrinfo", "gethostbyname", "gethostname"):
        monkeypatch.setattr(socket, name, refuse)
    made = Frames()
    yield made
    for end in made.seen:
        end.close()


def run_until(frames, is_done, *only):
    for _ in range(600):
        if is_done():
            return
        frames.run(1 / 60, *only)
        time.sleep(0.001)
    pytest.fail(f"It never happened: {frames.seen}")


def pair(frames, where="127.0.0.1:0"):
    host = frames.add(transport.host(where))
    guest = frames.add(transport.join(host.invitation))
    run_until(frames, lambda: guest.peers)
    return host, guest


def has_ipv6():
    try:
        udp.Port.listening(Place("::1", 0)).close()
    except sf.Error:
        return False
    return True


@pytest.mark.parametrize("where", ["0", "localhost:0", "[::1]:0"])
def test_a_guest_joins_by_the_invitation_alone(frames, where):
    if "::" in where and not has_ipv6():
        pytest.skip("This machine has no IPv6.")
    host, guest = pair(frames, where)

    host.send(1, bytes(200_000))
    run_until(frames, lambda: not host.backlog(1))

    assert frames.take(guest) == [Connected(HOST), Message(HOST, bytes(200_000))]
    assert host._port._socket.getsockname()[0] in ("127.0.0.1", "::1")
    assert "this machine only" in host.advice


def test_a_busy_port_is_named_and_is_free_once_its_host_closes(frames):
    first = frames.add(transport.host("127.0.0.1:0"))
    where = str(Invitation.read(first.invitation).place)
    with pytest.raises(sf.Error, match=f"Cannot host at {where}: the port is .*in use"):
        transport.host(where)

    first.close()
    frames.add(transport.host(where))
    guest = frames.add(transport.join(first.invitation))
    run_until(frames, lambda: frames.seen[guest])

    assert "good only until its host stops" in frames.ending(guest).reason


def test_a_host_that_is_killed_is_soon_missed(frames):
    host, guest = pair(frames)
    host._port.close()

    run_until(frames, lambda: not guest.peers, guest)
    late = frames.add(transport.join(host.invitation))
    run_until(frames, lambda: frames.seen[late], late)

    assert frames.ending(guest).cause is Cause.SILENT
    assert "The host has gone" in frames.ending(guest).reason
    assert "No game is being hosted at 127.0.0.1" in frames.ending(late).reason


def test_a_killed_guest_and_a_huge_packet_do_not_stop_the_host_from_reading(frames):
    """Windows reports each as an error of the host's next read."""
    host, killed = pair(frames)
    guest = frames.add(transport.join(host.invitation))
    run_until(frames, lambda: guest.peers)
    killed._port.send(bytes(9000), None)
    killed._port.close()
    host.send(1, b"anybody?")
    host.flush(frames.now)

    guest.send(HOST, b"yes")

    run_until(frames, lambda: Message(2, b"yes") in frames.seen[host], guest, host)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "aioquic.quic.connection", None)
    for start in (lambda: transport.host("0"), lambda: transport.join(INVITATION.text())):
        with pytest.raises(sf.Error, match=r'pip install "stepframe\[net\]"'):
            start()


def test_an_address_of_another_machine_is_explained(monkeypatch):
    def bind(self, place):
        raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")

    monkeypatch.setattr(socket.socket, "bind", bind)

    with pytest.raises(sf.Error, match=r"not this machine's.*PORT@ADDRESS"):
        transport.host("127.0.0.1:7777")


def test_a_name_in_an_invitation_is_looked_up_by_the_guest_alone(frames, monkeypatch):
    host = frames.add(transport.host("127.0.0.1:0@game.invalid"))
    asked = []

    def look_up(name, port, **_):
        asked.append(name)
        six, four = ("::1", port, 0, 0), ("127.0.0.1", port)
        return [(socket.AF_INET6, 0, 0, "", six), (socket.AF_INET, 0, 0, "", four)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    guest = frames.add(transport.join(host.invitation))
    run_until(frames, lambda: guest.peers)

    assert asked == ["game.invalid"]
    assert "UDP packets for game.invalid:" in host.advice


@pytest.mark.parametrize(
    ("where", "listen", "invite"),
    [
        ("7777", "127.0.0.1:7777", "127.0.0.1:0"),
        ("192.0.2.1:7777", "192.0.2.1:7777", "192.0.2.1:0"),
        ("[2001:DB8:0::1]:7777", "[2001:db8::1]:7777", "[2001:db8::1]:0"),
        ("0.0.0.0:7777", "0.0.0.0:7777", "127.0.0.1:0"),
        ("7777@203.0.113.5", "0.0.0.0:7777", "203.0.113.5:0"),
        ("7777@[2001:db8::1]", "[::]:7777", "[2001:db8::1]:0"),
        ("192.0.2.1:7777@Game.Invalid:80", "192.0.2.1:7777", "game.invalid:80"),
    ],
)
def test_only_an_address_that_was_given_opens_the_host_to_other_machines(where, listen, invite):
    assert list(map(str, read_hosting(where))) == [listen, invite]


@pytest.mark.parametrize(
    "where",
    [
        *("", "x", "70000", "-1", "192.0.2.1", "game.invalid:7", "::1:7", "7@", "7@0.0.0.0"),
        *("224.0.0.1:7", "[fe80::1%eth0]:7", "7@a b", "7@1.2.3", "\u0667", 7777.0),
    ],
)
def test_a_place_that_cannot_be_hosted_at_is_refused(where):
    with pytest.raises(sf.Error, match="host"):
        read_hosting(where)


@pytest.mark.parametrize("address", ["127.0.0.1", "2001:db8::1", "a-game.invalid"])
def test_an_invitation_survives_being_pasted(address):
    invitation = replace(INVITATION, place=Place(address, 65535))
    text = invitation.text()

    assert set(text) <= set("abcdefghijklmnopqrstuvwxyz0123456789/.:-")
    for pasted in (text, f' --join "{text}".\n', text.upper(), f"{text[:50]}\r\n  {text[50:]}"):
        assert Invitation.read(pasted) == invitation


def test_any_slip_in_an_invitation_is_called_damage_and_its_secret_is_not_shown():
    text = INVITATION.text()
    for at in range(len(text)):
        slips = [text[:at] + new + text[at + 1 :] for new in ("", "2", "q", "?", text[at] * 2)]
        for damaged in {*slips, text[:at]} - {text, "s" + text}:
            with pytest.raises(sf.Error, match="damaged") as caught:
                Invitation.read(damaged)
            assert text[-20:-10] not in str(caught.value)


@pytest.mark.parametrize("place", [("224.0.0.1", 7), ("0.0.0.0", 7), ("127.0.0.1", 0), ("a..b", 7)])
def test_a_forged_invitation_cannot_name_many_machines_or_none(place):
    with pytest.raises(sf.Error, match="where no host can be"):
        Invitation.read(replace(INVITATION, place=Place(*place)).text())


def test_random_text_is_read_or_refused_and_nothing_else():
    chance, read = random.Random(1), 0
    pieces = [*"7:@[]/.%-\0\u0663\ud800 ", "::", "1.2.3.4", "stepframe/", "a" * 64, "99", "fe80"]
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=chance.randrange(9)))
        with pytest.raises(sf.Error):
            Invitation.read(text)
        try:
            invite = read_hosting(text).invite
        except sf.Error:
            continue
        made = replace(INVITATION, place=invite._replace(port=7))
        assert Invitation.read(made.text()) == made
        read += 1
    assert read > 10


def test_messages_are_found_however_the_stream_is_cut():
    chance, outbox, inbox = random.Random(2), Outbox(), Inbox()
    sent = [chance.randbytes(chance.choice([0, 1, 4, 300])) for _ in range(300)]
    for message in sent:
        outbox.put(message)
    got = []
    while outbox.size:
        inbox.put(outbox.take(chance.choice([1, 3, 500])))
        got += iter(lambda: inbox.take(300), None)

    assert got == sent
    inbox.put((301).to_bytes(4))
    with pytest.raises(TooLargeError):
        inbox.take(300)
