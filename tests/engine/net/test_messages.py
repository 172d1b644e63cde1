import random

import pytest

from stepframe.engine.net import messages as m
from stepframe.engine.net.packing import ProtocolError, Reader, number
from stepframe.engine.net.streams import Stream, change_between, changed

CHANGES = tuple(
    change_between(old, new)
    for old, new in [(None, b"abc"), (b"a", b"a"), (b"a", b"a"), (b"abc", b"abd"), (b"", None)]
)
MESSAGES = [
    m.Hello({"protocol": 1, "game": "Tag é"}),
    m.Welcome(300, 2, 310, (b"", None, b"\1\2"), b"a save"),
    m.Welcome(0, None, 0, (None,), b""),
    m.Ready(),
    m.Backlog(m.Run(7, 100_000, CHANGES)),
    m.Check(20, b"sum"),
    m.Agreed(20),
    m.Differs(21, (b"one", b"two")),
    m.Ask(22),
    m.Evidence(b"summary", b"save"),
    m.Finding("entity 3 ('é')"),
    m.End(2**40),
]
PULSES = [
    m.Pulse(65535, None, 0, False, 0, (), ()),
    m.Pulse(7, 0, 8003, True, 150, (m.Ack(1, 990, 0b101),), (m.Run(3, 1002, CHANGES),)),
]
FORMS = [(m.pack_message, m.parse_message, each) for each in MESSAGES]
FORMS += [(m.pack_pulse, m.parse_pulse, each) for each in PULSES]


@pytest.mark.parametrize(("pack", "parse", "message"), FORMS)
def test_a_message_is_read_as_it_was_written(pack, parse, message):
    parsed = parse(pack(message))

    assert (type(parsed), parsed) == (type(message), message)


@pytest.mark.parametrize("message", MESSAGES)
def test_a_message_that_is_too_short_or_too_long_is_refused(message):
    data = m.pack_message(message)

    for spoilt in [*(data[:length] for length in range(len(data))), data + b"\0"]:
        with pytest.raises(ProtocolError):
            m.parse_message(spoilt)


def test_mutated_messages_are_refused_or_mean_something_that_can_be_written():
    chance, outcomes = random.Random(0), set()
    for _ in range(6000):
        pack, parse, message = chance.choice(FORMS)
        data = bytearray(pack(message))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.randrange(3)] = chance.randbytes(chance.randrange(3))
        try:
            parsed = parse(bytes(data))
        except ProtocolError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert parse(pack(parsed)) == parsed

    assert outcomes == {"refused", "read"}


@pytest.mark.parametrize("data", [b"\x80\0", b"\xff" * 10_000, b"\x80" * 10_000, number(1001)])
def test_a_number_that_is_padded_endless_or_too_large_is_refused_at_once(data):
    reader = Reader(data)

    with pytest.raises(ProtocolError):
        reader.number(1000)

    assert reader.at <= 3


def test_a_few_bytes_cannot_stand_for_a_great_many_ticks():
    endless = number(3) + number(0) + number(10**9) + number((10**9 - 1) << 2)

    with pytest.raises(ProtocolError):
        m.parse_message(endless)


def test_a_greeting_that_nests_deeply_is_refused():
    with pytest.raises(ProtocolError, match="no JSON object"):
        m.parse_message(b"\0" + number(3000) + b"[" * 3000)


def test_a_change_leads_from_one_input_to_the_next():
    chance = random.Random(1)
    values = [None, b"", *(bytes(chance.choices(b"ab", k=size)) for size in (1, 3, 3, 40, 40, 40))]

    for old in values:
        for new in values:
            assert changed(old, change_between(old, new)) == new


def test_a_stream_takes_changes_in_any_order_and_says_which_it_lacks():
    sender, receiver = Stream(10, None), Stream(10, None)
    for value in (b"aaa", b"aab", b"aab", None, b"c", b"d"):
        sender.append(value)

    def deliver(first, last):
        receiver.receive(first, sender.changes(first, last), lambda _: None)
        return receiver.last, receiver.missing

    assert deliver(13, 13) == (10, 0b11)
    assert deliver(16, 16) == (10, 0b11011)
    assert deliver(11, 12) == (13, 0b11)
    assert deliver(11, 15) == (16, 0)
    assert [receiver.at(t) for t in range(11, 17)] == [sender.at(t) for t in range(11, 17)]


def test_an_input_cannot_be_taken_back():
    stream = Stream(0, None)

    for value in (b"left", b"right"):
        stream.receive(1, [change_between(None, value)], lambda _: None)

    assert (stream.last, stream.latest) == (1, b"left")
