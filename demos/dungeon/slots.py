"""The screens that save and load. The engine saves the whole world, so there is nothing to list."""

import stepframe as sf
from stepframe.demos.dungeon import hud, style
from stepframe.demos.dungeon.parts import LEVELS, Quest

NAMES = "Slot 1", "Slot 2", "Slot 3"


def show(world: sf.World) -> None:
    is_saving = world.state == "save"
    panel = style.panel(world, "Save" if is_saving else "Load")
    row = world.spawn(sf.Hud("top", stack="row", gap=14), parent=panel)
    saved = {slot.name: slot for slot in sf.list_slots(world)}
    usable = [name for name in NAMES if is_saving or name in saved]
    if not is_saving:
        usable.sort(key=lambda name: saved[name].time, reverse=True)  # The newest has the focus.
    for name in NAMES:
        button = sf.Button(enabled=name in usable, focused=[name] == usable[:1])
        card = world.spawn(sf.Hud(stack="column", padding=10), button, parent=row, name=name)
        picture = world.spawn(sf.Hud(size=(240, 135)), sf.Panel(style.INK), parent=card)
        words = f"{name}\nEmpty"
        if slot := saved.get(name):
            words = f"{slot.label}\n{slot.time:%d %B, %H:%M}"
            if slot.picture is not None:
                world.add(picture, sf.HudImage(slot.picture))
        world.spawn(sf.Hud(size=(240, 52)), sf.Text(words, 19, align="center"), parent=card)
    style.buttons(world, panel, "Back", focus=not usable)


def chosen(world: sf.World) -> list[str]:
    return [click.name for click in world.events(sf.Clicked) if click.name in NAMES]


def save(world: sf.World) -> None:
    for name in chosen(world):
        label = f"{name}: {LEVELS[world.resource(Quest).level]}"
        world.pop_state("paused")  # With this screen, or the save would open with both.
        try:
            sf.save_slot(world, name, label)
        except sf.AssetError:
            hud.announce(world, "The game could not be saved.")


def load(world: sf.World) -> None:
    for name in chosen(world):
        try:
            sf.load_slot(world, name)
        except sf.AssetError:
            hud.announce(world, "That save could not be loaded.")


def report(world: sf.World) -> None:
    """A save is written as its step ends, so the game hears how that went a step later."""
    for saved in world.events(sf.Saved):
        hud.announce(world, f"Saved in {saved.path}")
    for failure in world.events(sf.SaveFailed):
        hud.announce(world, failure.message)
