"""Brings a level from Blender to life. `examples/dungeon_levels.py` builds the files."""

import copy
from collections.abc import Callable

import stepframe as sf
from stepframe.demos import synth
from stepframe.demos.dungeon import art, cast, hero, hud, options, things
from stepframe.demos.dungeon.parts import LEVELS, Ambush, Exit, Hermit, Lock, Quest, Spawn

FLICKER = sf.Repeat(
    *(
        sf.Tween(sf.SELF, sf.PointLight, "intensity", change, seconds, relative=True)
        for change, seconds in [(2, 0.1), (-3, 0.17), (2, 0.08), (-2, 0.2), (1, 0.13)]
    )
)


def flame(size: float, color: tuple[float, float, float]) -> tuple[object, ...]:
    crackle = sf.SoundSource(synth.FIRE, loop=True, volume=0.25 * size, radius=2, range=10)
    return art.fire(size, color), crackle


PROPERTIES: dict[str, Callable[..., object]] = {
    "Spawn": Spawn,
    "Lock": Lock,
    "Exit": Exit,
    "Ambush": Ambush,
    "NavDoor": sf.NavDoor,
    "item": things.pickup,
    "flame": flame,
    "flicker": lambda _: sf.Script(FLICKER),
}


def spawn_scenery(world: sf.World, path: str) -> None:
    sf.spawn_level(world, sf.load_model(path), properties=PROPERTIES)
    world.spawn(art.sky(), art.fog())


def pose_of(world: sf.World, node: int) -> sf.Transform:
    return sf.Transform(world.world_position(node), world.world_rotation(node))


def begin(world: sf.World) -> None:
    quest = world.resource(Quest)
    spawn_scenery(world, quest.path)
    world.set_resource(sf.NavMesh.bake(world, radius=0.4))
    for node, spawn in world.query(Spawn):
        cast.SPAWNERS[spawn.who](world, pose_of(world, node))
    world.add(world.find("hero"), copy.deepcopy(quest.bag))
    cast.arm_hero(world)
    for _, _, look in world.query(Hermit, sf.LookAt):
        look.target = world.find("hero")
    world.spawn(sf.Transform(), options.camera(world), hero.orbit(world), name="camera")
    hud.spawn(world)
    hud.announce(world, LEVELS[quest.level])
