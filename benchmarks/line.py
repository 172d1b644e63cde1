"""What the real line costs: processor time on loopback sockets, and a save's time on a bad line.

python benchmarks/line.py
"""

import random
import socket
import sys
import time
from pathlib import Path

from stepframe.engine.net import transport
from stepframe.engine.net.invitation import Invitation
from stepframe.engine.net.line import HOST

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.lines import Frames, Network

FRAMES = 600


def host_frames(frames, host, guests, before=lambda: None):
    """The host's median milliseconds a frame, with 60 bytes to each guest and 20 from each."""
    costs = []
    for _ in range(FRAMES):
        for guest in guests:
            guest.send_datagram(HOST, bytes(20))
        frames.run(1 / 60, *guests)
        before()
        began = time.process_time()
        host.poll(frames.now)
        for peer in host.peers:
            host.send_datagram(peer, bytes(60))
        host.flush(frames.now)
        costs.append(time.process_time() - began)
    assert len(host.peers) == len(guests)
    return 1000 * sorted(costs)[FRAMES // 2]


def on_loopback():
    host = transport.host("127.0.0.1:0")
    guests = [transport.join(host.invitation) for _ in range(7)]
    frames = Frames(host, *guests)
    frames.run(1)
    sent = host.traffic(1).sent
    print(f"A host's frame with 7 guests: {host_frames(frames, host, guests):.2f} ms")
    print(f"To each guest: {(host.traffic(1).sent - sent) * 60 / FRAMES:,.0f} bytes a second")
    place, chance = Invitation.read(host.invitation).place, random.Random(0)
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:

        def noise():
            for _ in range(100):
                stranger.sendto(chance.randbytes(1200), place)

        cost = host_frames(frames, host, guests, noise)
    print(f"The same with 6,000 packets a second from a stranger: {cost:.2f} ms")
    for end in frames.seen:
        end.close()


def a_save(latency, loss):
    net = Network(latency, latency / 4, loss)
    guest = net.connected()
    joined, cost = net.now, time.process_time()
    net.host.send(1, bytes(2_000_000))
    while not net.seen[guest]:
        net.run(1 / 60)
    print(
        f"At {2000 * latency:.0f} ms round trip and {loss:.0%} loss: connected in {joined:.2f} s, "
        f"2 MB in {net.now - joined:.1f} s, with {time.process_time() - cost:.2f} s of processor"
    )


if __name__ == "__main__":
    on_loopback()
    a_save(0.001, 0)
    a_save(0.075, 0.1)
