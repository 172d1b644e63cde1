"""Play a long match on a bad simulated line, and check that every peer ends in one state.

    python benchmarks/long_match.py                                 eight peers, ten minutes
    python benchmarks/long_match.py --football --peers 4 --minutes 1

Each player presses keys all the time. With --mouse no prediction is ever right.
It exits with 1 if the peers differ, or if any link carries 10 KB a second or more.
"""

import argparse
import random
import struct
import sys
import time
import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

import stepframe as sf
from stepframe import testing

KEYS = "w", "a", "s", "d", "space"
ROLLED_BACK = 8


@dataclass
class Trail:
    """It depends on every input of every tick, in order, so any slip shows in the checksum."""

    code: int = 0


def play(world):
    trail = world.resource(Trail)
    for event in world.events(sf.PlayerJoined):
        world.spawn(sf.Transform(), name=str(event.player))
    for player in world.players:
        actions = world.input.player(player)
        move = actions.axis2("move")
        trail.code = zlib.crc32(struct.pack("4d", *move, *actions.axis2("look")), trail.code)
        if actions.pressed("jump"):
            world.get(world.find(str(player)), sf.Transform).position = *move, world.rng.random()


def setup(world):
    world.set_resource(Trail())


def dots():
    actions = {"move": sf.WASD, "look": sf.MouseLook(), "jump": "space"}
    return sf.Game(setup, fixed=[play], actions=actions, types=[Trail], players=8)


def fidget(keys, chance, has_mouse):
    """One frame of a player who never rests: about five presses or releases a second."""
    if has_mouse:
        keys.move_mouse(chance.randint(-25, 25), chance.randint(-8, 8))
    if chance.random() < 0.08:
        key = chance.choice(KEYS)
        (keys.release if keys.held(key) else keys.press)(key)


def time_rollbacks(match):
    """Returns a list that gains the seconds of each rollback of `ROLLED_BACK` ticks."""
    times = []

    def timed(timeline, correct):
        rerun, began = timeline.ticks_rerun, time.perf_counter()
        correct()
        if timeline.ticks_rerun - rerun == ROLLED_BACK:
            times.append(time.perf_counter() - began)

    for peer in match.peers:
        timeline = peer._protocol.timeline
        timeline._correct = partial(timed, timeline, timeline._correct)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peers", type=int, default=8)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--latency", type=float, default=0.075, help="One way, in seconds")
    parser.add_argument("--jitter", type=float, default=0.02)
    parser.add_argument("--loss", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--football", action="store_true", help="Play the demo, with physics")
    parser.add_argument("--mouse", action="store_true", help="Move each mouse in every frame")
    options = vars(parser.parse_args())
    frames = round(options.pop("minutes") * 3600)
    has_mouse = options.pop("mouse")
    if options.pop("football"):
        from stepframe.demos.football import game
    else:
        game = dots()
    match, chance = testing.Match(game, **options), random.Random(options["seed"])
    costs, waits, sent = [], 0, bytes_sent(match)
    rollback_times = time_rollbacks(match)
    for frame in range(1, frames + 1):
        for peer in match.peers:
            fidget(peer.input, chance, has_mouse)
        began = time.process_time()
        match.advance(1 / 60)
        costs.append((time.process_time() - began) / len(match.peers))
        waits += sum(peer.world.online.status == "waiting" for peer in match.peers)
        if frame % 3600 == 0:
            print(f"minute {frame // 3600}: tick {match.peers[0].world.time.tick}", flush=True)
    rates = (bytes_sent(match) - sent) / (frames / 60)
    match.settle()
    return report(match, rates.max(axis=0), waits, costs, rollback_times)


def bytes_sent(match):
    """(guests, 2): by the host to each guest, and by that guest."""
    host, *guests = (peer._protocol.endpoint for peer in match.peers)
    pairs = zip(host.peers, guests, strict=True)
    return np.array([(host.traffic(number).sent, guest.traffic(0).sent) for number, guest in pairs])


def report(match, rates, waits, costs, rollback_times):
    states = {(peer.world.time.tick, peer.world.checksum()) for peer in match.peers}
    protocols = [peer._protocol for peer in match.peers]
    down, up = rates
    rollbacks = sum(peer.rollbacks for peer in match.peers)
    rerun = sum(each.timeline.ticks_rerun for each in protocols)
    peer_frames = len(costs) * len(match.peers)
    median, worst = np.percentile(costs, [50, 99]) * 1000
    print(f"{len(match.peers)} peers ended in {len(states)} state: {sorted(states)}")
    print(f"most bytes a second, with headers: {down:,.0f} to a guest, {up:,.0f} from one")
    print(f"input delays, in ticks: {[each.delay for each in protocols]}")
    print(f"frames with a rollback: {rollbacks / peer_frames:.0%}")
    print(f"ticks in a rollback: {rerun / max(rollbacks, 1):.1f}")
    if rollback_times:
        middle = np.median(rollback_times) * 1000
        print(
            f"a rollback of {ROLLED_BACK} ticks: median {middle:.2f} ms of {len(rollback_times):,}"
        )
    print(f"frames spent waiting: {waits / peer_frames:.2%}")
    print(f"CPU time of a peer's frame: median {median:.2f} ms, 99th percentile {worst:.2f} ms")
    return int(len(states) != 1 or max(up, down) >= 10_000)


if __name__ == "__main__":
    sys.exit(main())
