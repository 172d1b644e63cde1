"""Rollbacks by hand, with no network: what a match does to a world, a step at a time."""

import stepframe as sf

ACTIONS = {"move": sf.WASD, "fire": "space", "aim": sf.MouseAim()}


class Peer:
    """An online world of two players. `inputs[tick]` is what is known of each for that step."""

    def __init__(self, setup=None, *, local=0, **options):
        self.world = sf.Game(setup, actions=ACTIONS, players=2, **options).start()
        self.link = self.world._go_online(local)
        self.inputs = {}
        self._snapshots = {}

    def step(self, count=1):
        for _ in range(count):
            tick = self.world.time.tick + 1
            self._snapshots[tick] = self.world.snapshot()
            self.link.give({0: b"", 1: b""} | self.inputs.get(tick, {}))
            self.world.step()

    def frame(self):
        """The frame systems alone. Poses are then shown as the latest step left them."""
        self.world.advance(0)
        self.world.time._stepped_by_hand = True

    def roll_back(self, first):
        """Run the steps from the tick `first` again."""
        count = self.world.time.tick - first + 1
        with self.world.poses._correcting():
            self.world.restore(self._snapshots[first])
            self.step(count)

    def sample(self):
        return self.link.sample(self.world.time.tick + 1)


def packed(**actions):
    """The bytes of a player who has just begun these actions."""
    peer = Peer()
    peer.world.input.player(0).set(**actions)
    return peer.sample()
