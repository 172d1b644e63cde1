"""What the hero touches or uses: items, locked gates, the hermit, and the way down."""

import copy
import math

import stepframe as sf
from stepframe.demos.dungeon import art, bag, hud, sounds
from stepframe.demos.dungeon.parts import Ambush, Bag, Exit, Fighter, Item, Kind, Lock, Quest

_THIRD = sf.Quat.from_euler(y=math.tau / 3)
SPIN = sf.Repeat(sf.Tween(sf.SELF, sf.Transform, "rotation", _THIRD, 1, "linear", relative=True))


def pickup(kind: Kind) -> tuple[object, ...]:
    reach = sf.Collider.sphere(0.6, trigger=True)
    return Item(kind), art.ITEMS[kind], art.twinkle(), reach, sf.Script(SPIN)


def touch(world: sf.World) -> None:
    hero = world.find("hero")
    for event in world.events(sf.TriggerEntered):
        thing = event.trigger
        if event.other != hero or not world.get(hero, Fighter).health:
            continue
        if world.has(thing, Item):
            take(world, world.get(thing, Item).kind)
        elif world.has(thing, Exit):
            world.set_resource(
                Quest(world.get(thing, Exit).to, copy.deepcopy(world.get(hero, Bag)))
            )
            sf.fade_to(world, "loading")
        elif world.has(thing, Ambush):
            world.push_state("scene")
        world.despawn(thing)


def take(world: sf.World, kind: Kind) -> None:
    if kind == "crown":
        world.push_state("won")
    else:
        bag.give(world, kind)


def use(world: sf.World) -> None:
    if world.input.pressed("use") and (thing := hud.usable(world)):
        if world.has(thing, Lock):
            unlock(world, thing)
        else:
            world.push_state("talking")


def unlock(world: sf.World, gate: int) -> None:
    if bag.spend(world, world.get(gate, Lock).key):
        world.remove(gate, Lock)
        world.spawn(sf.Script(raising(gate), despawn=True))
    else:
        sf.play_sound(world, sounds.CLANG, at=gate, pitch=0.6)
        hud.announce(world, "Locked. The key cannot be far.")


def raising(gate: int) -> sf.Step:
    """Skeletons may plan a way through once the bars are over their heads."""
    return sf.Together(
        sf.Call(rumble, gate),
        sf.Tween(gate, sf.Transform, "position.y", 2.9, 1.5, relative=True),
        [sf.Wait(0.9), sf.Call(let_through, gate)],
    )


def rumble(world: sf.World, gate: int) -> None:
    sf.play_sound(world, sounds.RUMBLE, at=gate, radius=12)


def let_through(world: sf.World, gate: int) -> None:
    world.get(gate, sf.NavDoor).open = True
