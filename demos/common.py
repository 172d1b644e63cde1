"""What the demos share: a caption, and Escape."""

import stepframe as sf


def spawn_caption(world: sf.World, shows: str, keys: str = "") -> None:
    text = sf.Text(f"{shows}\n" + f"{keys} F3: overlay. Esc: quit.".strip(), 18, align="center")
    place = sf.Hud("bottom", (0, -12), padding=(16, 6))
    world.spawn(place, sf.Panel("#10141ce8", radius=8), text, name="caption")


def quit_on_escape(world: sf.World) -> None:
    if world.input.pressed("escape"):
        world.emit(sf.Quit())


def pause_on_space(world: sf.World) -> None:
    if world.input.pressed("space"):
        world.time.paused = not world.time.paused


def backs_out(world: sf.World) -> bool:
    """Whether the player asks to leave a menu, with a key that the menu itself has not used."""
    keys = world.input
    return any(keys.pressed(name) and not keys.taken(name) for name in ("pause", "escape", "pad_b"))
