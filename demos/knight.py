"""The hero of the arena and the dungeon: the figure in armour, with a sword and its clips."""

import stepframe as sf
from stepframe.demos import figure
from stepframe.demos.figure import turns
from stepframe.demos.shapes import (
    BALL,
    BOX,
    CRYSTAL,
    DARK,
    GLOSSY,
    GOLD,
    METAL,
    RED,
    SIDES,
    STEEL,
    model,
)

GEAR = {
    "head": model(
        METAL,
        (BALL, (0.32, 0.36, 0.33), (0, 0.06, 0), STEEL),
        (BALL, (0.28, 0.09, 0.24), (0, 0.06, -0.055), DARK),
        (BALL, (0.07, 0.24, 0.38), (0, 0.22, 0.06), RED),
    ),
    "spine": model(
        METAL,
        (BALL, (0.42, 0.46, 0.4), (0, 0.17, 0), STEEL),
        *((BALL, (0.22, 0.17, 0.22), (0.23 * x, 0.32, 0), GOLD) for x in SIDES),
    ),
    "left_forearm": model(
        GLOSSY,
        (BALL, (0.08, 0.52, 0.52), (-0.07, -0.14, 0), (0.03, 0.14, 0.5)),
        (BALL, 0.13, (-0.09, -0.14, 0), GOLD),
    ),
}
"""By the joint that wears it."""
SWORD = model(
    METAL,
    (BOX, (0.02, 0.08, 0.85), (0, 0, -0.52), STEEL),
    (CRYSTAL, (0.02, 0.08, 0.2), (0, 0, -0.945), STEEL),
    (BOX, (0.06, 0.28, 0.05), (0, 0, -0.09), GOLD),
    flat=True,
)

_SWING = 0, 0.09, 0.21, 0.36
SLASH = sf.Clip(
    "slash",
    [
        turns("spine", _SWING, (-0.1, -0.1, -0.35, -0.2), (-0.3, -0.8, 0.7, 0.5)),
        turns("right_arm", _SWING, (1.1, 1.4, 1.35, 1), (-0.7, -1.2, 0.8, 0.6)),
        turns("right_forearm", _SWING, (0.6, 0.5, 0.1, 0.4)),
        turns("sword", _SWING, (-0.9, -1.5, -1.5, -0.9)),
    ],
    events=[(0.08, "swish"), (0.14, "strike")],
)
CHEER = sf.Clip(
    "cheer",
    [
        turns("right_arm", (0, 0.35, 0.7), (2.5, 3, 2.5)),
        turns("left_arm", (0, 0.35, 0.7), (2.2, 2.8, 2.2)),
        turns("sword", [0], [-1.3]),
    ],
)
FALL = sf.Clip(
    "fall",
    [
        turns("hips", (0, 0.5), (0, 1.55)),
        sf.Channel("hips", "position", (0, 0.2, 0.5), [(0, 0.95, 0), (0, 0.9, 0.2), (0, 0.2, 0.5)]),
    ],
)


def trail() -> sf.Emitter:
    """It runs while the game gives it a `duration`."""
    return sf.Emitter(
        rate=900, duration=0, lifetime=0.28, speed=0.1, size=(0.42, 0),
        color=((0.25, 0.55, 1, 0.35), (0.1, 0.3, 1, 0)), additive=True,
    )  # fmt: skip


def spawn_sword(world: sf.World, root: int, blade: sf.Renderable) -> int:
    """Puts it in a figure's right hand."""
    grip = sf.Transform((0, -0.28, 0), sf.Quat.from_euler(x=0.45), 1.2)
    return world.spawn(grip, blade, parent=world.find("right_forearm", under=root), name="sword")


def spawn_knight(world: sf.World, *components: object) -> int:
    """Returns the root, which is named "hero" and has `components`."""
    hero = figure.spawn_figure(world, *components, name="hero")
    for joint, gear in GEAR.items():
        world.spawn(sf.Transform(), gear, parent=world.find(joint, under=hero))
    sword = spawn_sword(world, hero, SWORD)
    world.spawn(sf.Transform((0, 0, -1)), trail(), parent=sword, name="trail")
    return hero
