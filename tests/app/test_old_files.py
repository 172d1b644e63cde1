"""Files in version 1 of each format, which every later release must open.

Never write them again: mend the reader. This game wrote them, with seed 4, holding `d` for thirty
frames of 1/60 s.
"""

import enum
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pytest

import stepframe as sf
from stepframe import testing
from support import levels
from support.kinds import Note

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


@pytest.mark.filterwarnings("ignore:.*a platform and libraries that it does not name")
def test_a_version_1_recording_plays_whole_with_its_checks_on():
    assert testing.replay(game, FOLDER / "flight.rec").time.tick == 30


def build_scene(world):
    """With `ping`, it wrote scene.rec: twenty frames, in each of which the mouse moved."""
    slide = sf.Clip("slide", [sf.Channel(None, "position", [0, 1], [(0, 0, 0), (1, 0, 0)])])
    look = sf.Renderable(sf.Mesh.cube(), sf.Material("red"))
    box = world.spawn(sf.Transform(), look, sf.Animator([slide]), sf.Timer(0.1, repeat=True))
    world.get(box, sf.Animator).play("slide")
    world.spawn(sf.Camera(), sf.Orbit(box))
    world.spawn(sf.Transform(), sf.DirectionalLight(), sf.PointLight(), sf.Fog())
    world.spawn(sf.Hud(), sf.Panel(), sf.Button(), sf.Text("Go"))


def ping(world):
    """Each step then ends with an event that the systems before this one have yet to get."""
    world.emit(Log(ticks=[int(world.rng.integers(9))]))


def test_a_version_1_recording_without_physics_still_has_the_same_checksum_at_every_step():
    scene = sf.Game(build_scene, late=[ping], types=[Log, Rank])

    assert testing.replay(scene, FOLDER / "scene.rec").time.tick == 20  # A difference would warn.


class Kit(enum.Flag):
    ROPE, LAMP = 1, 2


class Spot(NamedTuple):
    x: int
    y: int


def build_house(world, folder):
    """It wrote house.save, which Stepframe 0.1.0 itself called damaged."""
    level = sf.spawn_model(world, sf.load_model(levels.export(folder / "level.glb", DOOR, FLOOR)))
    door = world.get(level, sf.ModelInstance).find("Door")
    for part in (sf.RigidBody(), sf.Collider.box(), sf.HingeJoint(), sf.Tint()):
        world.add(door, part)
    world.step(2)
    world.remove(door, sf.RigidBody)
    world.get(door, sf.Tint).color.x = -1
    world.set_resource(Note([Kit.LAMP, Spot(3, 4)]))
    world.step()


DOOR, FLOOR = ("Door", (1, 10)), ("Floor", (2, 20))


@pytest.mark.parametrize("nodes", [[DOOR, FLOOR], [("Barrel", (3, 30)), FLOOR, DOOR]])
def test_a_version_1_save_of_a_door_with_no_body_opens_even_with_a_new_export(tmp_path, nodes):
    levels.export(tmp_path / "level.glb", *nodes)
    versions = []
    house = sf.Game(
        types=[Kit, Note, Spot], save_version=2, upgrade=lambda _, v: versions.append(v)
    )

    world = house.load(shutil.copy(FOLDER / "house.save", tmp_path))
    world.step(5)

    ((door, look, tint, _),) = world.query(sf.Renderable, sf.Tint, sf.HingeJoint)
    assert (look.mesh.positions.max(), look.material.texture.image.pixels[0, 0, 0]) == (1, 10)
    assert (tint.color.x, world.resource(Note).value) == (-1, [Kit.LAMP, Spot(3, 4)])
    assert world.get(1, sf.ModelInstance).find("Door") == door
    assert versions == [1]
