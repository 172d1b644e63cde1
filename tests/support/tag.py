"""A small game for matches. Run as a script, it ends itself and plays by itself."""

import random
import sys
from dataclasses import dataclass, field

import stepframe as sf


@dataclass
class Runner:
    player: int
    jumps: int = 0
    luck: float = 0.0


@dataclass
class Visits:
    log: list = field(default_factory=list)


def setup(world):
    world.set_resource(Visits())


def come_and_go(world):
    log = world.resource(Visits).log
    for event in world.events(sf.PlayerLeft):
        log.append((world.time.tick, "left", event.player))
        world.despawn(world.find(f"runner {event.player}"))
    for event in world.events(sf.PlayerJoined):
        log.append((world.time.tick, "joined", event.player))
        world.spawn(sf.Transform(), Runner(event.player), name=f"runner {event.player}")


def run(world):
    for _, transform, runner in world.query(sf.Transform, Runner):
        actions = world.input.player(runner.player)
        x, y = actions.axis2("move")
        if x or y:
            transform.position += (x * 0.1, 0, -y * 0.1)
        if actions.pressed("jump"):
            runner.jumps += 1
            runner.luck += world.rng.random()


def tag(*fixed, **options):
    options = {"players": 4, "types": [Runner, Visits], "title": "Tag"} | options
    actions = {"move": sf.WASD, "jump": "space"}
    return sf.Game(setup, fixed=[come_and_go, run, *fixed], actions=actions, **options)


def runner_of(world, player):
    return world.get(world.find(f"runner {player}"), Runner)


def mash(keys, chance):
    key = chance.choice(["w", "a", "s", "d", "space"])
    (keys.release if keys.held(key) else keys.press)(key)


def end_a_second_after_a_guest_comes(world):
    log = world.resource(Visits).log
    if len(log) > 1 and world.time.tick == log[1][0] + 60:
        world.emit(sf.Quit())


if __name__ == "__main__":
    hands = random.Random("--host" in sys.argv)
    tag(end_a_second_after_a_guest_comes, frame=[lambda world: mash(world.input, hands)]).run()
