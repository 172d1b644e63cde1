"""The look that all of the screens share."""

from typing import Literal

import stepframe as sf

GOLD, RED, GREY, SLATE, INK = "#f0c674", "#d8433f", "#b4b0a8", "#37333d", "#131118"
THEME = sf.Theme(
    button_color=SLATE, field_color=SLATE, accent_color=GOLD, focus_color=GOLD, radius=5
)


def label(text: str, size: float, color: str = "white") -> sf.Text:
    """Text that can be read over any scene."""
    return sf.Text(text, size, color, outline=size / 14, outline_color=INK)


def backdrop() -> sf.Panel:
    return sf.Panel(INK, radius=10, border=1, border_color="#5c4d30")


def panel(world: sf.World, title: str, anchor: Literal["center", "left"] = "center") -> int:
    place = sf.Hud(
        anchor, (56 if anchor == "left" else 0, 0), stack="column", gap=12, padding=(32, 20)
    )
    column = world.spawn(place, backdrop())
    world.spawn(sf.Hud("top"), sf.Text(title, 48, GOLD, line_spacing=0.85), parent=column)
    return column


def buttons(
    world: sf.World,
    parent: int,
    *names: str,
    stack: Literal["row", "column"] = "column",
    focus: bool = True,
) -> None:
    """Each is named by its label, and the first has the focus."""
    group = world.spawn(sf.Hud("top", stack=stack), parent=parent)
    for name in names:
        button = sf.Button(focused=focus and name == names[0])
        world.spawn(sf.Hud(size=(260, 44)), button, sf.Text(name, 22), parent=group, name=name)


def key_name(world: sf.World, action: str) -> str:
    """As the player has bound it, on whichever device they last used."""
    return f"[{world.input.label(action, gamepad=world.input.using_gamepad)}]"
