"""A small game in which settings and keys decide what the steps do."""

import enum
from dataclasses import dataclass, field
from typing import Literal

import stepframe as sf


class Shadows(enum.Enum):
    OFF = 0
    SOFT = 2


class Options(sf.Settings):
    volume = 0.8
    speed: float = sf.setting(1.0, 0, 10)
    lives: int = sf.setting(3, 1, 9, label="Extra lives")
    difficulty: Literal["easy", "hard"] = "easy"
    shadows: Shadows = Shadows.SOFT
    nickname: str = "Player"
    subtitles: bool = True


@dataclass
class Run:
    lives: int
    x: float = 0.0
    jumps: int = 0
    seen: list = field(default_factory=list)


ACTIONS = {
    "jump": ["space", "pad_a"],
    "move": [sf.WASD, sf.LEFT_STICK],
    "look": [sf.MouseLook(), sf.ARROWS],
}


def begin(world):
    world.set_resource(Run(world.settings.lives))


def play(world):
    run = world.resource(Run)
    run.x += world.input.axis2("move")[0] * world.settings.speed
    run.jumps += world.input.pressed("jump")


def make_game(*fixed, setup=begin, settings=Options, **more):
    return sf.Game(
        setup, fixed=[play, *fixed], actions=ACTIONS, types=[Run], settings=settings, **more
    )


def tap(world, *keys):
    for key in keys:
        world.input.press(key)
        world.input.release(key)
        world.advance(1 / 60)
