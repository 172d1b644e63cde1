"""Files in version 1 of each format, which every later release must open.

Never write them again: mend the reader. This game wrote them, with seed 4, holding `d` for thirty
frames of 1/60 s.
"""

import enum
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import stepframe as sf
from stepframe import testing

FOLDER = Path(__file__).with_name("version1")


class Rank(enum.Enum):
    CADET = 1
    PILOT = 2


class Engine(sf.ColumnComponent):
    speed: sf.Float = 2.0


@dataclass
class Log:
    rank: Rank = Rank.CADET
    ticks: list = field(default_factory=list)


def setup(world):
    look = sf.Renderable(sf.Mesh.cube(), sf.Material("gold"))
    ship = world.spawn(sf.Transform(), look, Engine(), name="ship")
    world.spawn(sf.Transform((0, 0, 5)), sf.Camera(), parent=ship, name="eye")
    world.spawn(sf.Transform((0, 50, 0)), sf.Collider.sphere(1), sf.RigidBody(), name="rock")
    world.set_resource(Log())


def fly(world):
    for transform, engine in world.columns(sf.Transform, Engine):
        transform.position.x += engine.speed * world.time.dt * world.input.held("d")
    if world.time.tick % 10 == 0:
        world.resource(Log).ticks.append(world.time.tick)
        world.resource(Log).rank = Rank.PILOT


game = sf.Game(setup, fixed=[fly], types=[Engine, Log, Rank])


@pytest.mark.parametrize(
    "open_file",
    [
        lambda: game.load(FOLDER / "flight.save"),
        lambda: testing.replay(game, FOLDER / "flight.rec", check=False),
    ],
    ids=["save", "recording"],
)
def test_a_version_1_file_opens_and_its_game_goes_on(open_file):
    world = open_file()

    world.step(30)

    assert world.resource(Log) == Log(Rank.PILOT, [10, 20, 30, 40, 50, 60])
    assert world.world_matrix(world.find("eye"))[:3, 3] == pytest.approx((2, 0, 5), abs=1e-4)
    assert world.get(world.find("rock"), sf.RigidBody).velocity.y == pytest.approx(-9.81, abs=0.01)
    assert world.get(world.find("ship"), sf.Renderable).material == sf.Material("gold")
