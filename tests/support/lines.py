"""Real QUIC endpoints for tests, on a clock of their own."""

import heapq
import random
from collections import defaultdict
from itertools import count

from stepframe.engine.net.addresses import Place
from stepframe.engine.net.invitation import Invitation
from stepframe.engine.net.line import Closed, Limits
from stepframe.engine.net.quic_guest import QuicGuest
from stepframe.engine.net.quic_host import QuicHost

HOME = Place("127.0.0.1", 7777)


class Frames:
    """Runs endpoints at 60 frames a second, and keeps their events."""

    def __init__(self, *ends):
        self.now = 0.0
        self.seen = {end: [] for end in ends}

    def add(self, end):
        self.seen[end] = []
        return end

    def run(self, seconds, *only, frame=1 / 60):
        for _ in range(max(round(seconds / frame), 1)):
            self.now += frame
            for end in only or self.seen:
                self.seen[end] += end.poll(self.now)
                end.flush(self.now)

    def take(self, end):
        events, self.seen[end] = self.seen[end], []
        return events

    def ending(self, end):
        (closed,) = [event for event in self.seen[end] if isinstance(event, Closed)]
        return closed


class Network(Frames):
    """Packets in memory, with latency and loss. No socket is opened."""

    def __init__(self, latency=0.0, jitter=0.0, loss=0.0, seed=0, limits=None):
        super().__init__()
        self.latency, self.jitter, self.loss = latency, jitter, loss
        self.limits = limits or Limits()
        self.chance, self.order = random.Random(seed), count()
        self.inboxes = defaultdict(list)
        self.sent = []
        self.host = self.add(QuicHost(MemoryPort(self, HOME), HOME, self.limits))
        self.invitation = Invitation.read(self.host.invitation)

    def port(self):
        return MemoryPort(self, Place("127.0.0.1", 10_000 + next(self.order)))

    def join(self, invitation=None, kind=QuicGuest):
        return self.add(kind(self.port(), invitation or self.invitation, self.limits))

    def connected(self):
        guest = self.join()
        while not guest.peers:
            self.run(1 / 60)
            assert self.now < 20
        self.take(guest), self.take(self.host)
        return guest


class MemoryPort:
    headers = 28

    def __init__(self, network, place):
        self.network, self.place = network, place
        self.is_refused = self.is_closed = False

    def send(self, data, address):
        net = self.network
        net.sent.append((self.place, address, data))
        if not self.is_closed and net.chance.random() >= net.loss:
            due = net.now + net.latency + net.jitter * net.chance.uniform(-1, 1)
            heapq.heappush(net.inboxes[address], (due, next(net.order), data, self.place))

    def receive(self):
        inbox = self.network.inboxes[self.place]
        while not self.is_closed and inbox and inbox[0][0] <= self.network.now:
            yield heapq.heappop(inbox)[2:]

    def close(self):
        self.is_closed = True
