"""The protocol's peers around a simulation that is one number, which every input changes."""

import contextlib
import json
import random
import zlib

from stepframe.engine.errors import BadValueError
from stepframe.engine.net.guest import Guest
from stepframe.engine.net.host import Host
from stepframe.engine.net.simulated import SimulatedLine

FRAME = 1 / 60


def keys(chance, held):
    """Changes about four times a second."""
    return bytes([chance.randrange(16)]) if chance.random() < 0.07 else held


def stick_and_aim(chance, held):
    """Keys, a stick that is always moving, and a mouse that is too."""
    return bytes([3, keys(chance, held[1:2] or b"\0")[0]]) + chance.randbytes(5)


def aim(chance, held):
    """Keys, and a mouse that is always moving."""
    return bytes([2, keys(chance, held[1:2] or b"\0")[0]]) + chance.randbytes(2)


def still(chance, held):
    return held


def advanced(state, inputs):
    return zlib.crc32(repr(inputs).encode(), state)


class Toy:
    hz, idle = 60, b""

    def __init__(self, players, hands, seed):
        self.players, self.hands, self.chance = players, hands, random.Random(seed)
        self.tick = self.state = self.steps = 0
        self.held = b""
        self.sampled, self.confirmed = {}, {}
        self.spoil_at = self.end_at = None
        self.name = "toy"

    def about(self):
        return {"game": self.name}

    def refusal(self, about):
        return None if about.get("game") == self.name else "The host has another game."

    def begin(self, player, save=b""):
        if save:
            self.load(save)

    def sample(self, tick):
        self.sampled[tick] = self.held = self.hands(self.chance, self.held)
        return self.held

    def check(self, value):
        if len(value) > 8:
            raise BadValueError("Too long.")

    def predict(self, value):
        return value

    def step(self, inputs):
        self.tick += 1
        self.steps += 1
        self.state = advanced(self.state, inputs) ^ (self.tick == self.spoil_at)

    def confirm(self, tick, inputs):
        assert tick not in self.confirmed
        self.confirmed[tick] = inputs
        return tick == self.end_at

    def correcting(self):
        return contextlib.nullcontext()

    def snapshot(self):
        return self.tick, self.state

    def restore(self, snapshot):
        self.tick, self.state = snapshot

    def checksum(self):
        return self.state.to_bytes(4) + self.tick.to_bytes(8)

    def save(self):
        return json.dumps(self.snapshot()).encode()

    def load(self, save):
        try:
            tick, state = json.loads(save)
            self.tick, self.state = abs(int(tick)) % 2**48, int(state) % 2**32
        except (ValueError, TypeError, OverflowError):
            raise BadValueError("It is damaged.") from None

    summary = save

    def difference(self, summary):
        return f"{summary.decode(errors='replace')} is not {self.save().decode()}"


class Table:
    """Peers on one simulated line. Those in `asleep` get no frames."""

    def __init__(self, count, *, players=None, hands=keys, seed=0, **line):
        self.line = SimulatedLine(seed=seed, **line)
        self.players, self.hands, self.now = players or count, hands, 0.0
        self.host = Host(self.line.host, Toy(self.players, hands, 0), is_held=True)
        self.peers, self.asleep, self.speeds = [self.host], [], {}
        for _ in range(count - 1):
            self.join()
        self.until(lambda: all(peer.is_seated for peer in self.peers))
        self.host.is_held = False

    def join(self, **wishes):
        toy = Toy(self.players, self.hands, len(self.peers))
        self.peers.append(Guest(self.line.join(), toy, **wishes))
        return self.peers[-1]

    @property
    def living(self):
        return [peer for peer in self.peers if peer.outcome is None and peer not in self.asleep]

    def frame(self, seconds=FRAME):
        self.now += seconds
        for peer in self.living:
            peer.frame(self.now, seconds * self.speeds.get(peer, 1))

    def run(self, seconds, frame=FRAME):
        for _ in range(round(seconds / frame)):
            self.frame(frame)

    def until(self, condition, seconds=20):
        began = self.now
        while not condition():
            assert self.now < began + seconds
            self.frame()
        return self.now - began

    def finish(self):
        """End the match, and hold each peer to a plain run of the inputs that were confirmed."""
        peers = self.living
        self.host.leave()
        self.until(lambda: not self.living)
        state = 0
        for inputs in self.host.simulation.confirmed.values():
            state = advanced(state, inputs)
        for peer in peers:
            assert peer.outcome.is_agreed, peer.outcome
            assert peer.simulation.snapshot() == (len(self.host.simulation.confirmed), state)
