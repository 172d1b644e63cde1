"""A talk with the hermit: a table of pages, and a button for each answer."""

from typing import NamedTuple

import stepframe as sf
from stepframe.demos.dungeon import bag, cast, hero, style
from stepframe.demos.dungeon.parts import Hermit


class Page(NamedTuple):
    words: str
    answers: dict[str, str]
    """Each leads to a page. After `GOODBYE`, that page opens the next talk."""
    gifts: tuple[str, ...] = ()


GOODBYE = "Farewell."
PAGES = {
    "greeting": Page(
        "Another one, come for the crown? The dead king still wears it, down in the crypt.",
        {"How do I get there?": "way", GOODBYE: "greeting"},
    ),
    "way": Page(
        "Through the gate, and its key is up on the gallery. I can spare you one thing. Choose.",
        {"A better blade.": "blade", "Something to drink.": "potions"},
    ),
    "blade": Page(
        "The runes still bite. Open your bag, and put it in your hand.",
        {GOODBYE: "again"},
        gifts=("runeblade",),
    ),
    "potions": Page(
        "Two bottles. Do not ask what is in them.", {GOODBYE: "again"}, gifts=("potion", "potion")
    ),
    "again": Page("I have nothing more. Keep your shield up.", {GOODBYE: "again"}),
}


def begin(world: sf.World) -> None:
    player, hermit, camera = (world.find(name) for name in ("hero", "hermit", "camera"))
    here, there = world.world_position(player), world.world_position(hermit)
    closer = sf.Tween(camera, sf.Orbit, "distance", 2.8, 0.6)
    turns = cast.turn_to(world, player, there), cast.turn_to(world, hermit, here)
    world.spawn(sf.Script(sf.Together(closer, *turns)))
    show_page(world)


def end(world: sf.World) -> None:
    camera, usual = world.find("camera"), hero.orbit(world)
    world.add(camera, sf.Script(sf.Tween(camera, sf.Orbit, "distance", usual.distance, 0.6)))


def show_page(world: sf.World) -> None:
    page = PAGES[world.get(world.find("hermit"), Hermit).page]
    box = sf.Hud("bottom", (0, -20), stack="column", padding=(28, 16))
    panel = world.spawn(box, style.backdrop(), name="page")
    world.spawn(sf.Text("The hermit", 20, style.GOLD), parent=panel)
    world.spawn(sf.Hud(size=(760, None)), sf.Text(page.words, 22), parent=panel)
    style.buttons(world, panel, *page.answers, stack="row")


def hear(world: sf.World) -> None:
    hermit = world.get(world.find("hermit"), Hermit)
    for click in world.events(sf.Clicked):
        hermit.page = PAGES[hermit.page].answers[click.name or ""]
        if click.name == GOODBYE:
            world.pop_state()
        else:
            for gift in PAGES[hermit.page].gifts:
                bag.give(world, gift)
            world.despawn(world.find("page"))
            show_page(world)
