"""The game that wrote the files in this folder with Stepframe 0.2.0, by `python keep.py`.

Never change it or run it again: later releases must open these very files.
"""

import enum
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import stepframe as sf
from stepframe import testing

FOLDER = Path(__file__).parent
ACTIONS = {"move": sf.WASD, "jump": "space"}


class Charm(enum.Flag):
    LUCK, WARD = 1, 2


@dataclass
class Diary:
    charms: Charm = Charm.WARD
    lines: list = field(default_factory=list)


@dataclass
class Lock:
    key: str


class Options(sf.Settings):
    speed: float = sf.setting(2.0, 1, 9)


class Drift(sf.ColumnComponent):
    speed: sf.Float = 1


def blow(world):
    for pose, drift in world.columns(sf.Transform, Drift):
        pose.position.x += drift.speed * world.time.dt


wind = sf.Feature("wind", fixed=[blow], types=[Drift])


@sf.derived
def banner(width):
    return sf.Mesh.plane(width)


def note(world, line):
    world.resource(Diary).lines.append(line)


def open_gate(world, gate):
    world.get(gate, sf.NavDoor).open = True


def spawn_keep(world):
    """A wall with a gate in it, and a ledge that a link leads down from."""

    def block(name, place, size, **extras):
        part = sf.Primitive(sf.Mesh.cube(size), sf.Material("gray"))
        return sf.Node(name, position=place, primitives=(part,), extras=extras)

    nodes = [
        block("Floor", (0, -0.5, 0), (20, 1, 20), collider="box"),
        block("Left", (-5.5, 1.5, 0), (9, 3, 0.4), collider="box"),
        block("Right", (5.5, 1.5, 0), (9, 3, 0.4), collider="box"),
        block("Ledge", (-7, 0.5, 7), (4, 1, 4), collider="mesh"),
        block("Gate", (0, 1.5, 0), (2, 3, 0.2), collider="box", Lock={"key": "gold"}, _tags=[1]),
    ]
    sf.spawn_level(world, sf.make_model(nodes), properties=[Lock])
    world.add(world.find("Gate"), sf.NavDoor())
    world.spawn(sf.Transform((-5.5, 1, 7)), sf.NavLink((-4, 0, 7), both_ways=False))
    world.set_resource(sf.NavMesh.bake(world))


def spawn_guard(world):
    guard = world.spawn(sf.Transform((-7, 1, 7)), sf.Character(), sf.NavAgent(4), name="guard")
    hips = world.spawn(sf.Transform((0, 1, 0)), parent=guard, name="hips")
    world.spawn(sf.Transform((0, 0.6, 0)), sf.JointOffset(scale=2), parent=hips, name="head")
    joint = hips
    for name, place in (("thigh", (0, 0, 0)), ("shin", (0, -0.5, -0.1)), ("foot", (0, -0.4, 0.1))):
        joint = world.spawn(sf.Transform(place), parent=joint, name=name)
    world.add(guard, sf.Feet(["foot"]))
    world.add(guard, sf.LookAt("head", point=(5, 1.6, -11)))
    return guard


def setup(world):
    world.set_resource(Diary())
    spawn_keep(world)
    gate, guard = world.find("Gate"), spawn_guard(world)
    scene = sf.Script(
        sf.Call(note, "begun"),
        sf.Together(
            sf.Tween(gate, sf.Transform, "position.y", 4.5, 2, "linear"),
            [sf.Wait(1.5), sf.Call(open_gate, gate)],
            sf.WalkTo(guard, (0, 0, 3)),
        ),
        sf.WalkTo(guard, (0, 0, -6)),
        sf.Call(note, line="through"),
    )
    world.spawn(scene, name="scene")
    world.spawn(sf.Transform((0, 9, 0)), sf.Renderable(banner(3), sf.Material()), Drift())
    world.spawn(sf.Camera(tonemap="agx"), sf.Orbit(guard, ease_time=0.3))
    form = world.spawn(sf.Hud("center", stack="column"))
    world.spawn(sf.Slider(0.25), parent=form, name="slider")
    world.spawn(sf.TextField("Zoë"), parent=form, name="field")


def play(world):
    for event in world.events(sf.PlayerJoined):
        place = sf.Transform((6, 0, 2 + 2 * event.player))
        world.spawn(place, sf.Character(), name=f"hero {event.player}")
    for player in world.players:
        keys = world.input.player(player)
        x, y = keys.axis2("move")
        world.get(world.find(f"hero {player}"), sf.Character).move((x, 0, -y))
        if keys.pressed("jump"):
            note(world, f"{player} jumped")


def make_game():
    return sf.Game(
        setup,
        fixed=[play],
        actions=ACTIONS,
        players=3,
        features=[wind],
        settings=Options,
        types=[Charm, Diary, Lock, banner, note, open_gate],
    )


def write_saves():
    """One second in, with the gate half up and the guard on his way."""
    with tempfile.TemporaryDirectory() as folder:
        world = make_game().start(7, user_folder=folder)
        world.spawn(sf.Transform((8, 50, -8)), sf.Collider.sphere(), sf.RigidBody(), name="rock")
        world.settings.speed = 5
        world.input.bind("jump", "j")
        world.step(60)
        world.save(FOLDER / "keep.save")
        sf.save_slot(world, "quick", "The gate", picture=np.full((9, 16, 3), 200, np.uint8))
        sf.save_settings(world)
        shutil.copytree(folder, FOLDER / "user", ignore=shutil.ignore_patterns("*.lock"))


def write_recording():
    world = make_game().start(7)
    with testing.record(world, FOLDER / "alone.rec"):
        world.input.bind("jump", "j")
        world.settings.speed = 5
        world.input.press("d")
        for frame in range(60):
            (world.input.press if frame == 30 else world.input.release)("j")
            world.advance(1 / 60)


def write_match():
    """As the guest who joins late has it, which begins with a save."""
    game = make_game()
    match, start = testing.Match(game, 2, seed=7), game.start
    match.peers[1].input.press("d")
    match.advance(0.5)
    with ExitStack() as recorders:

        def start_recorded(seed):
            world = start(seed)
            recorders.enter_context(testing.record(world, FOLDER / "match.rec"))
            return world

        game.start = start_recorded
        late = match.join()
        match.advance(0.5)
        late.input.press("space")
        match.advance(0.5)
        match.leave(match.peers[0])
        match.settle()


if __name__ == "__main__":
    write_saves()
    write_recording()
    write_match()
