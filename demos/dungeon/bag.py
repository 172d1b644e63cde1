"""The inventory. The hero's `Bag` is the truth, and the slots on the screen only show it."""

import stepframe as sf
from stepframe.demos import synth
from stepframe.demos.dungeon import cast, hud, icons, style
from stepframe.demos.dungeon.parts import HAND, POCKETS, Bag, Fighter

CURE = 50
ABOUT = {
    "sword": f"Sword: {cast.DAMAGE['sword']} damage",
    "runeblade": f"Runeblade: {cast.DAMAGE['runeblade']} damage, once it is in your hand",
    "key": "Key: it opens the gate",
    "potion": f"Potion: it heals {CURE}",
}


def items_of(world: sf.World) -> list[str | None]:
    return world.get(world.find("hero"), Bag).items


def give(world: sf.World, kind: str) -> None:
    """The game has fewer things than the bag has pockets."""
    items = items_of(world)
    items[items.index(None, POCKETS.start)] = kind
    sf.play_sound(world, synth.CHIME)
    hud.announce(world, ABOUT[kind])


def spend(world: sf.World, kind: str) -> bool:
    """Takes one out of the bag, and says whether there was one."""
    items = items_of(world)
    if kind not in items:
        return False
    items[items.index(kind)] = None
    return True


def drink(world: sf.World) -> None:
    hero = world.get(world.find("hero"), Fighter)
    if hero.health < hero.full_health and spend(world, "potion"):
        hero.health = min(hero.health + CURE, hero.full_health)
        sf.play_sound(world, synth.CHIME, pitch=0.6)


def quaff(world: sf.World) -> None:
    if world.input.pressed("drink"):
        drink(world)


def show(world: sf.World) -> None:
    panel = style.panel(world, "Bag")
    row = world.spawn(sf.Hud("top", stack="row", gap=28), parent=panel)
    hand = world.spawn(sf.Hud(stack="column"), parent=row)
    pockets = world.spawn(sf.Hud(columns=4), parent=row)
    box = sf.Hud(size=(72, 72))
    blades = sf.ItemSlot(accepts=["sword", "runeblade"], focused=True)
    world.spawn(box, blades, parent=hand, name=f"slot {HAND}")
    world.spawn(sf.Hud("top"), sf.Text("In hand", 20, style.GREY), parent=hand)
    for place in POCKETS:
        world.spawn(sf.Hud(size=(72, 72)), sf.ItemSlot(), parent=pockets, name=f"slot {place}")
    hint = sf.Text("Drag a thing to move it. Click a potion to drink it.", 18, style.GREY)
    world.spawn(sf.Hud("top"), hint, parent=panel)
    style.buttons(world, panel, "Back", focus=False)
    fill_slots(world)


def slots_of(world: sf.World) -> list[int]:
    return [world.find(f"slot {place}") for place in (HAND, *POCKETS)]


def fill_slots(world: sf.World) -> None:
    for slot, kind in zip(slots_of(world), items_of(world), strict=True):
        world.get(slot, sf.ItemSlot).holds = kind
        world.add(slot, sf.HudImage(icons.ICONS[kind]))
        world.add(slot, sf.Tooltip(ABOUT.get(kind or "", "Empty")))


def rearrange(world: sf.World) -> None:
    slots, items = slots_of(world), items_of(world)
    before = items.copy()
    for drop in world.events(sf.Dropped):
        if drop.target is not None:
            source, target = slots.index(drop.source), slots.index(drop.target)
            if source != HAND or items[target] in cast.DAMAGE:
                items[source], items[target] = items[target], items[source]
    for click in world.events(sf.Clicked):
        if click.entity in slots and items[slots.index(click.entity)] == "potion":
            drink(world)
    if items != before:
        fill_slots(world)
        cast.arm_hero(world)
