"""The loading screen. The level's file is read, and its shaders compiled, while frames go on."""

import stepframe as sf
from stepframe.demos import knight, shapes
from stepframe.demos.dungeon import art, icons, options, style
from stepframe.demos.dungeon.parts import LEVELS, Quest

TIPS = {
    "keep": "A raised shield stops any blow from the front.",
    "crypt": "The king is slow to strike. Step back when he lifts his sword.",
}


def begin(world: sf.World) -> None:
    quest = world.resource(Quest)
    sf.preload(world, quest.path, seconds=1)
    surroundings = (
        options.camera(world),
        art.sky(),
        art.fog(),
        sf.PointLight(shadows=True),
        sf.Tint(),
    )
    sparks = shapes.sparks(shapes.GOLD, 1, 1), knight.trail()
    sf.warm(world, *surroundings, *sparks, *art.SKELETON.values(), *art.ITEMS.values())
    sf.warm(world, *map(sf.HudImage, icons.ICONS.values()))

    column = world.spawn(sf.Hud("center", stack="column", gap=20))
    world.spawn(sf.Hud("top"), sf.Text(LEVELS[quest.level], 60, style.GOLD), parent=column)
    bar = sf.Bar(0, style.GOLD, back_color=style.SLATE, radius=3)
    world.spawn(sf.Hud("top", size=(420, 6)), bar, parent=column, name="progress")
    tip = sf.Text(TIPS[quest.level], 20, style.GREY, align="center")
    world.spawn(sf.Hud("top", size=(800, None)), tip, parent=column, name="tip")


def show_progress(world: sf.World) -> None:
    status = sf.preload_status(world)
    world.get(world.find("progress"), sf.Bar).value = status.progress
    if status.errors:
        world.get(world.find("tip"), sf.Text).text = "\n".join(status.errors)


def leave(world: sf.World) -> None:
    status = sf.preload_status(world)
    if status.done and not status.errors:
        sf.fade_to(world, "playing")
