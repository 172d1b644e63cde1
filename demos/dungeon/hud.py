"""What is drawn over the play. `update` is a frame system, and only shows the state."""

import stepframe as sf
from stepframe.demos.dungeon import cast, icons, style
from stepframe.demos.dungeon.parts import Bag, Fighter, Foe, Hermit, Lock

FADE_AWAY = sf.Wait(2.5), sf.Tween(sf.SELF, sf.Hud, "opacity", 0, 0.6)
HINTS = {"attack": "Slash", "guard": "Guard", "drink": "Drink", "bag": "Bag"}


def spawn(world: sf.World) -> None:
    corner = world.spawn(sf.Hud("top_left", (24, 20), stack="column"))
    health = sf.Bar(1, style.RED, back_color=style.INK, radius=5), sf.Text("", 16)
    world.spawn(sf.Hud(size=(240, 22)), *health, parent=corner, name="health")
    world.spawn(sf.Text("", 36), parent=corner, name="carried")
    world.spawn(sf.Hud((0.5, 0.8)), style.label("", 24), name="prompt")
    world.spawn(sf.Hud("bottom_left", (24, -16)), style.label("", 17, style.GREY), name="hints")


def announce(world: sf.World, words: str) -> None:
    notice = world.find("notice")
    world.get(notice, sf.Text).text = words
    world.get(notice, sf.Hud).opacity = 1
    world.add(notice, sf.Script(FADE_AWAY, freezes=False))


def usable(world: sf.World) -> int:
    """What the "use" action would act on, or 0."""
    return cast.nearest(world, Hermit, 2.5) or cast.nearest(world, Lock, 2.5)


def update(world: sf.World) -> None:
    def text(name: str) -> sf.Text:
        return world.get(world.find(name), sf.Text)

    for _, fighter, foe in world.query(Fighter, Foe):
        world.get(foe.bar, sf.Bar).value = fighter.health / fighter.full_health
    player = world.find("hero")
    fighter, items = world.get(player, Fighter), world.get(player, Bag).items
    world.get(world.find("health"), sf.Bar).value = fighter.health / fighter.full_health
    text("health").text = f"{fighter.health:.0f}"
    text("carried").spans = [sf.Span(icon=icons.ICONS[kind]) for kind in items if kind]
    hints = (f"{style.key_name(world, action)}  {verb}" for action, verb in HINTS.items())
    text("hints").text = "      ".join(hints)
    thing = usable(world)
    verb = "Unlock" if thing and world.has(thing, Lock) else "Talk"
    text("prompt").text = f"{style.key_name(world, 'use')}  {verb}" if thing else ""
