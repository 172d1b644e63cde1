"""How the characters, the items and the air look. The scenery is in the levels' files."""

import math

import stepframe as sf
from stepframe.demos import knight, shapes
from stepframe.demos.figure import turns
from stepframe.demos.shapes import (
    BOX,
    CONE,
    CRYSTAL,
    DARK,
    GOLD,
    MATTE,
    METAL,
    RED,
    ROD,
    SIDES,
    WOOD,
    Part,
    model,
)

Outfit = dict[str, sf.Renderable]
"""A mesh for each joint that wears one."""

STONE_LAYER = sf.Layers.of(0).mask
"""Of colliders. Gates are on another, so that eyes and the camera pass between their bars."""
SWORD_LAYER, SHIELD_LAYER = 1, 2
"""Of an animator."""
BALL = sf.Mesh.sphere(segments=10)
BONE, ROBE, RUST, FACE = (0.8, 0.75, 0.6), (0.07, 0.13, 0.09), (0.3, 0.2, 0.14), (0.7, 0.45, 0.3)
EMBER = (6, 0.5, 0.1)
GLOOM = sf.Panorama.gradient((0.07, 0.1, 0.19), (0.05, 0.06, 0.1), (0.04, 0.03, 0.02))


def sky() -> sf.Sky:
    """It is never seen, but gives shape to what no flame lights."""
    return sf.Sky(GLOOM, visible=False)


def fog() -> sf.Fog:
    return sf.Fog("#0d1119", 0.02, start=6)


def glow() -> sf.PointLight:
    return sf.PointLight("#ffe6c8", 4, range=5)


def fire(size: float, color: tuple[float, float, float]) -> sf.Emitter:
    core, edge = sf.Vec3(color) * 0.9, sf.Vec3(color) * color
    return sf.Emitter(
        rate=36,
        lifetime=(0.4, 0.7),
        speed=(0.3 * size, size),
        spread=math.pi,
        radius=0.15 * size,
        gravity=(0, 4 * size, 0),
        drag=2,
        size=(0.7 * size, 0.5 * size, 0.05),
        color=((*core, 0.8), (*edge, 0.7), (*edge, 0)),
        additive=True,
    )


def twinkle() -> sf.Emitter:
    return sf.Emitter(
        rate=10, speed=0.3, radius=0.35, size=(0, 0.09, 0), color="gold", additive=True
    )


def sparks(color: tuple[float, ...]) -> sf.Emitter:
    emitter = shapes.sparks(color, 16, 6)
    emitter.size = 0.12, 0
    return emitter


def long_bone(length: float) -> sf.Renderable:
    return model(
        MATTE, (ROD, (0.05, length, 0.05), (0, -length / 2, 0), BONE), (BALL, 0.1, (0, 0, 0), BONE)
    )


def crown(height: float, size: float) -> list[Part]:
    points = sf.Quat.from_euler(y=[math.tau * i / 6 for i in range(6)]) @ sf.Vec3(
        0.4 * size, height + 0.35 * size, 0
    )
    band = ROD, (size, 0.3 * size, size), (0, height, 0), GOLD
    return [band, *((CONE, (0.3 * size, 0.5 * size, 0.3 * size), at, GOLD) for at in points)]


def on_both_sides(**parts: sf.Renderable) -> Outfit:
    return {f"{side}_{name}": part for side in ("left", "right") for name, part in parts.items()}


_SKULL: list[Part] = [
    (BALL, (0.27, 0.27, 0.29), (0, 0.06, 0), BONE),
    (BOX, (0.14, 0.1, 0.13), (0, -0.07, -0.06), BONE),
    (BOX, (0.12, 0.015, 0.13), (0, -0.075, -0.064), DARK),
    *((BALL, 0.085, (0.055 * x, 0.05, -0.105), DARK) for x in SIDES),
    *((BALL, 0.035, (0.058 * x, 0.05, -0.14), EMBER) for x in SIDES),
]
_RIBS: list[Part] = [
    (ROD, (0.055, 0.62, 0.055), (0, 0.14, 0.04), BONE),
    (BOX, (0.44, 0.04, 0.06), (0, 0.3, 0), BONE),
    *((ROD, (0.2 + 0.04 * i, 0.035, 0.2), (0, 0.02 + 0.07 * i, 0), BONE) for i in range(4)),
]
SKELETON = {
    "head": model(MATTE, *_SKULL),
    "spine": model(MATTE, *_RIBS),
    "hips": model(MATTE, (BALL, (0.3, 0.16, 0.18), (0, -0.02, 0), BONE)),
    **on_both_sides(
        arm=long_bone(0.27),
        forearm=long_bone(0.29),
        thigh=long_bone(0.4),
        shin=long_bone(0.44),
        foot=model(MATTE, (BOX, (0.09, 0.05, 0.22), (0, -0.035, -0.06), BONE)),
    ),
}
KING = SKELETON | {
    "head": model(MATTE, *_SKULL, *crown(0.16, 0.27)),
    "spine": model(
        MATTE,
        *_RIBS,
        (CONE, (0.85, 1.5, 0.3), (0, -0.2, 0.16), (0.2, 0.01, 0.03)),
        *((BALL, (0.24, 0.15, 0.24), (0.22 * x, 0.33, 0), GOLD) for x in SIDES),
    ),
}
HERMIT = {
    "head": model(
        MATTE,
        (BALL, 0.24, (0, 0.02, -0.03), FACE),
        (BALL, (0.32, 0.34, 0.3), (0, 0.05, 0.04), ROBE),
        (CRYSTAL, (0.22, 0.4, 0.14), (0, -0.13, -0.11), (0.8, 0.8, 0.8)),
        *((BALL, 0.03, (0.045 * x, 0.055, -0.135), DARK) for x in SIDES),
    ),
    "spine": model(MATTE, (BALL, (0.46, 0.66, 0.36), (0, 0.12, 0), ROBE)),
    "hips": model(MATTE, (CONE, (0.75, 1.7, 0.7), (0, -0.1, 0), ROBE)),
    **on_both_sides(
        arm=model(MATTE, (BALL, (0.15, 0.4, 0.15), (0, -0.12, 0), ROBE)),
        forearm=model(
            MATTE, (CONE, (0.18, 0.4, 0.18), (0, -0.05, 0), ROBE), (BALL, 0.09, (0, -0.28, 0), FACE)
        ),
    ),
}
STOOP = sf.Quat.from_euler(x=-0.25)

RUSTY_SWORD = sf.Renderable(knight.SWORD.mesh, sf.Material(RUST, roughness=0.6))
BLADES = {
    "sword": knight.SWORD,
    "runeblade": sf.Renderable(knight.SWORD.mesh, METAL.replace(emissive="#20c8ff")),
}
_GILT = sf.Material(roughness=0.3, emissive="#a06a10")
ITEMS = {
    "key": model(
        _GILT,
        (BALL, (0.26, 0.26, 0.06), (0, 0.25, 0), GOLD),
        (ROD, (0.05, 0.5, 0.05), (0, -0.08, 0), GOLD),
        *((BOX, (0.14, 0.05, 0.04), (0.08, y, 0), GOLD) for y in (-0.29, -0.19)),
    ),
    "potion": model(
        sf.Material(roughness=0.2, emissive="#80101a"),
        (BALL, 0.3, (0, 0, 0), RED),
        (ROD, (0.09, 0.16, 0.09), (0, 0.19, 0), RED),
        (ROD, (0.11, 0.06, 0.11), (0, 0.29, 0), WOOD),
    ),
    "crown": model(_GILT, *crown(0, 0.45)),
}

_BLOW = 0, 0.4, 0.5, 0.6, 0.85
CHOP = sf.Clip(
    "chop",
    [
        turns("spine", _BLOW, (0, 0.2, 0.2, -0.45, -0.2), (0, -0.4, -0.4, 0.3, 0.1)),
        turns("right_arm", _BLOW, (0.8, 2.7, 2.8, 1, 0.6)),
        turns("right_forearm", _BLOW, (0.6, 0.7, 0.7, 0.1, 0.3)),
        turns("sword", _BLOW, (0.2, -0.3, -0.3, -1.1, -0.6)),
    ],
    events=[(0.5, "swish"), (0.58, "strike")],
)
COMMAND = sf.Clip(
    "command",
    [
        turns("right_arm", (0, 0.5, 1.8, 2.2), (0.2, 2.9, 2.8, 0.2)),
        turns("sword", (0, 0.5, 1.8, 2.2), (0.45, -1.3, -1.3, 0.45)),
    ],
)
GUARD = sf.Clip(
    "guard",
    [
        turns("left_arm", [0], [1.3], [-0.3]),
        sf.Channel("left_forearm", "rotation", [0], [sf.Quat.from_euler(z=1.3)]),
    ],
)
