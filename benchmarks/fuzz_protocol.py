"""Fuzz the match protocol with atheris, which is installed by hand.

    python benchmarks/fuzz_protocol.py parser -max_total_time=60
    python benchmarks/fuzz_protocol.py peers -max_total_time=60

`parser` requires that bytes are refused, or parse to something that is written and read alike.
`peers` sends them to a host or a guest in a running match, which must raise nothing.
"""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

with atheris.instrument_imports(include=["stepframe.engine.net"]):
    import stepframe.engine.net.guest
    import stepframe.engine.net.host  # noqa: F401
    from stepframe.engine.net import messages
    from stepframe.engine.net.packing import ProtocolError
from support.toy_match import Table

FORMS = (messages.parse_message, messages.pack_message), (messages.parse_pulse, messages.pack_pulse)


def parser(data):
    for parse, pack in FORMS:
        try:
            parsed = parse(data)
        except ProtocolError:
            continue
        if not isinstance(parsed, messages.Hello):  # Its JSON may hold a NaN.
            assert parse(pack(parsed)) == parsed


def peers(data):
    """The first byte picks the sender and the moment. Then come messages, each after its length."""
    if len(data) < 3:
        return
    table = Table(1, players=2, latency=0)
    guest = table.join()
    guest.simulation.spoil_at = 2 if data[0] & 2 else None
    table.run((5 + (data[0] >> 3)) / 60)
    sender, rest = (table.host if data[0] & 1 else guest).endpoint, data[1:]
    while rest and sender.peers:
        size, is_datagram = rest[0] >> 1, rest[0] & 1
        send = sender.send_datagram if is_datagram else sender.send
        send(sender.peers[0], rest[1 : 1 + size])
        rest = rest[1 + size :]
        table.frame()
    table.run(4 / 60)
    assert table.host.outcome is None


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], *sys.argv[2:]], {"parser": parser, "peers": peers}[sys.argv[1]])
    atheris.Fuzz()
