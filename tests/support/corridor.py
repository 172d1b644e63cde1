"""A game whose every number can be worked out by hand, for the tests of learning."""

import numpy as np

import stepframe as sf
from stepframe import learning

ACTIONS = {"move": sf.WASD, "jump": "space", "gas": "pad_right_trigger"}


class Runner(sf.ColumnComponent):
    jumps: sf.Int = 0
    gas: sf.Float = 0.0


def setup(world):
    world.spawn(sf.Transform((0, 0, 8)), sf.Camera())
    if world.players:  # A game with `players` has none yet.
        spawn_runner(world, 0)


def spawn_runner(world, player):
    look = sf.Renderable(sf.Mesh.cube(), sf.Material("red", unlit=True))
    place = sf.Transform((0, player, world.rng.random()))
    world.spawn(place, Runner(), look, name=f"runner {player}")


def run(world):
    """An eighth of a metre a step, which floats hold exactly."""
    for joined in world.events(sf.PlayerJoined):
        spawn_runner(world, joined.player)
    for player in world.players:
        keys, entity = world.input.player(player), world.find(f"runner {player}")
        world.get(entity, sf.Transform).position += sf.Vec3(*keys.axis2("move"), 0) / 8
        runner = world.get(entity, Runner)
        runner.jumps += keys.pressed("jump")
        runner.gas = keys.value("gas")


def make_game(**options):
    return sf.Game(setup, **{"fixed": [run], "actions": ACTIONS, "types": [Runner]} | options)


def position(world, player=0):
    """A live view of a column."""
    return world.get(world.find(f"runner {player}"), sf.Transform).position


def runner(world, player=0):
    return world.get(world.find(f"runner {player}"), Runner)


def progress(world, player=0):
    return position(world, player).x


def is_home(world, player=0):
    return progress(world, player) >= 1.25


def make_env(game=None, kind=learning.Env, **options):
    usual = {"observe": position, "reward": progress, "done": is_home, "actions": ["move"]}
    return kind(game or make_game(), **usual | options)


def chase(observation):
    return np.array([0.5 - observation[2], observation[0]])
