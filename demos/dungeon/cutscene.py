"""The king's welcome. It is one `Script`, so it can be paused, saved halfway and skipped."""

import stepframe as sf
from stepframe.demos.dungeon import art, foes, hero, sounds, style, things
from stepframe.demos.dungeon.parts import Foe


def glide(world: sf.World, shot: str, seconds: float) -> sf.Step:
    """Moves the camera to an empty of the level."""
    camera, node = world.find("camera"), world.find(shot)
    return sf.Together(
        sf.Tween(camera, sf.Transform, "position", world.world_position(node), seconds),
        sf.Tween(camera, sf.Transform, "rotation", world.world_rotation(node), seconds),
    )


def scene(world: sf.World) -> sf.Script:
    player, king = world.find("hero"), world.find("king")
    gates = [things.raising(world.find(f"{side} gate")) for side in ("West", "East")]
    return sf.Script(
        sf.Together(sf.WalkTo(player, world.find("Hero's mark")), glide(world, "Wide shot", 2)),
        glide(world, "Close shot", 2.5),
        sf.Call(say, "Three hundred years, and not one guest has knocked."),
        sf.Wait(2.5),
        sf.Call(say, "Guards! Find our visitor a tomb."),
        sf.PlayClip(king, art.COMMAND, fade=0.2, layer=art.SWORD_LAYER, mask="spine"),
        sf.Together(
            glide(world, "Gate shot", 1.5),
            sf.WalkTo(king, world.find("King's mark")),
            [sf.Wait(1), sf.Together(*gates)],
        ),
        sf.Call(sf.World.pop_state),
    )


def say(world: sf.World, words: str) -> None:
    world.get(world.find("caption"), sf.Text).text = words
    sf.play_sound(world, sounds.GROWL)


CALLS = say, things.rumble, things.let_through, sf.World.pop_state


def begin(world: sf.World) -> None:
    camera, first = world.find("camera"), world.find("First shot")
    world.remove(camera, sf.Orbit)
    world.add(camera, sf.Transform(world.world_position(first), world.world_rotation(first)))
    world.poses.snap(camera)
    world.spawn(sf.Hud("top", size=("100%", 64)), sf.Panel("black"))
    band = world.spawn(sf.Hud("bottom", size=("100%", 64)), sf.Panel("black"))
    world.spawn(sf.Hud("center"), sf.Text("", 26, style.GOLD), parent=band, name="caption")
    world.spawn(sf.Hud("top_right", (-24, 20)), sf.Text("", 18, style.GREY), name="skip")
    world.spawn(scene(world), name="scene")


def name_key(world: sf.World) -> None:
    world.get(world.find("skip"), sf.Text).text = f"{style.key_name(world, 'use')}  Skip"


def skip(world: sf.World) -> None:
    if world.input.pressed("use"):
        world.get(world.find("scene"), sf.Script).skip()


def end(world: sf.World) -> None:
    camera = world.find("camera")
    world.add(camera, hero.orbit(world))
    world.poses.snap(camera)
    for entity, _ in world.query(Foe):
        foes.rouse(world, entity)
