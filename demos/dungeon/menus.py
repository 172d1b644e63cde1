"""The title, the pause and the two endings. A state owns what it spawns, so nothing cleans up."""

import stepframe as sf
from stepframe.demos import knight, synth
from stepframe.demos.common import backs_out
from stepframe.demos.dungeon import art, cast, level, options, sounds, style
from stepframe.demos.dungeon.parts import Quest

SCREENS = {"Save": "save", "Load": "load", "Settings": "settings"}
"""The state that each of these buttons pushes."""


def setup(world: sf.World) -> None:
    world.set_resource(Quest())
    world.set_resource(style.THEME)
    world.set_resource(sf.DesignSize(1024, 576))
    world.spawn(sf.SoundSource(sounds.MUSIC, loop=True, volume=0.4, group="music"))
    world.spawn(sf.Hud((0.5, 0.11)), style.label("", 28, style.GOLD), name="notice")


def show_title(world: sf.World) -> None:
    level.spawn_scenery(world, Quest().path)
    cast.spawn_hero(world, level.pose_of(world, world.find("Title pose")))
    cast.spawn_hermit(world, level.pose_of(world, world.find("Hermit's place")))
    world.spawn(level.pose_of(world, world.find("Title shot")), options.camera(world))
    panel = style.panel(world, "DUNGEON", "left")
    world.spawn(sf.Hud("top"), sf.Text("Take the dead king's crown.", 20, style.GREY), parent=panel)
    style.buttons(world, panel, "New game", "Load", "Settings", "Quit")


def show_pause(world: sf.World) -> None:
    panel = style.panel(world, "Paused", "left")
    style.buttons(world, panel, "Resume", "Save", "Load", "Settings", "Main menu")


def win(world: sf.World) -> None:
    crown = sf.Transform((0, 0.22, 0), scale=0.6), art.ITEMS["crown"]
    world.spawn(*crown, parent=world.find("head", under=world.find("hero")))
    finish(world, knight.CHEER, synth.FANFARE, "Crowned!", "New game")


def lose(world: sf.World) -> None:
    finish(world, knight.FALL, synth.LAMENT, "You fell", "Try again", "Load")


def finish(world: sf.World, clip: sf.Clip, sound: sf.Sound, title: str, *choices: str) -> None:
    """The menu waits a moment, or the click of a last slash would land on a button."""
    hero = world.find("hero")
    world.remove(hero, sf.Feet)
    world.get(hero, sf.LookAt).target = 0
    world.get(hero, sf.Animator).stop(fade=0.2)
    world.get(hero, sf.Animator).play(clip, fade=0.2, loop=clip is knight.CHEER)
    sf.play_sound(world, sound)
    world.spawn(sf.Script(sf.Wait(1.2), sf.Call(show_result, title, choices)))


def show_result(world: sf.World, title: str, choices: tuple[str, ...]) -> None:
    style.buttons(world, style.panel(world, title, "left"), *choices, "Main menu")


def use(world: sf.World) -> None:
    """One thing in a step, so that two buttons at once cannot close two screens."""
    keys = world.input
    if clicks := world.events(sf.Clicked):
        sf.play_sound(world, sounds.CLICK)
        choose(world, clicks[0].name)
    elif world.state in ("talking", "scene") and keys.pressed("pause"):
        world.push_state("paused")
    elif (world.state == "bag" and keys.pressed("bag")) or (
        world.state in ("paused", "bag", *SCREENS.values()) and backs_out(world)
    ):
        world.pop_state()


def interrupt(world: sf.World) -> None:
    """It runs last, so that a menu opens over a talk or a scene that begins in the same step."""
    if world.input.pressed("pause"):
        world.push_state("paused")
    elif world.input.pressed("bag"):
        world.push_state("bag")


def choose(world: sf.World, button: str | None) -> None:
    match button:
        case "New game":
            world.set_resource(Quest())
            sf.fade_to(world, "loading")
        case "Try again":
            sf.fade_to(world, "playing")
        case "Main menu":
            sf.fade_to(world, "menu")
        case "Save" | "Load" | "Settings":
            world.push_state(SCREENS[button])
        case "Resume" | "Back":
            world.pop_state()
        case "Defaults":
            world.settings.reset()
        case "Quit":
            world.emit(sf.Quit())


def capture_mouse(world: sf.World) -> None:
    world.input.capture_mouse = world.state in ("playing", "scene")
