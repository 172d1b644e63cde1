"""The meshes, textures and clips. A game of your own would load most of these from files."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf

RADIUS = 14
"""Of the arena's floor, in metres."""
SUN = sf.Quat.from_euler(-0.55, -0.9)

Part = tuple[sf.Mesh, Any, Any, ArrayLike]
"""A shape, its scale, its place and its linear colour."""


def model(material: sf.Material, *parts: Part, flat: bool = False) -> sf.Renderable:
    """One mesh from several shapes."""
    starts = np.cumsum([0, *(len(shape.positions) for shape, *_ in parts)])[:-1]
    mesh = sf.Mesh(
        np.vstack([shape.positions * scale + place for shape, scale, place, _ in parts]),
        np.hstack([part[0].indices + start for part, start in zip(parts, starts, strict=True)]),
        normals=np.vstack([shape.normals / scale for shape, scale, *_ in parts]),
        colors=np.vstack([np.tile(color, (len(shape.positions), 1)) for shape, *_, color in parts]),
        flat=flat,
    )
    return sf.Renderable(mesh, material)


def paving(size: int = 1024) -> sf.Renderable:
    """A disc of flagstones, laid in rings."""
    rng, across = np.random.default_rng(1), np.linspace(-RADIUS, RADIUS, size, dtype=np.float32)
    metres = np.hypot(across, across[:, None])
    outwards, ring = np.modf(metres / 1.08)
    stones = np.maximum(5 * ring, 1)
    around, stone = np.modf((np.arctan2(across, across[:, None]) / np.pi + 1) / 2 * stones)
    sideways = np.minimum(around, 1 - around) * 6 * metres / stones + (ring == 0)
    to_joint = np.minimum(np.minimum(outwards, 1 - outwards), sideways)
    colors = np.full((20, 100, 3), (205, 186, 156), np.float32)
    colors[[0, 3, 11]], colors[1] = (92, 132, 150), (226, 205, 160)
    colors *= rng.uniform(0.86, 1.06, (20, 100, 1))
    shade = np.minimum(0.58 + 11 * to_joint, 0.95) + 0.05 * rng.random(metres.shape, np.float32)
    pixels = colors.reshape(-1, 3).take((100 * ring + stone).astype(int), axis=0) * shade[..., None]
    disc = sf.Mesh.cylinder(RADIUS, 1, segments=48)
    uvs = disc.positions[:, ::2] / (2 * RADIUS) + 0.5
    mesh = sf.Mesh(disc.positions, disc.indices, normals=disc.normals, uvs=uvs)
    material = sf.Material(texture=sf.Texture(pixels.astype(np.uint8)), roughness=0.85)
    return sf.Renderable(mesh, material, cast_shadows=False)


def sky(rows: int = 384) -> sf.Panorama:
    """A late afternoon, with clouds of filtered noise."""
    height = np.cos(np.linspace(0, np.pi, rows))[:, None, None]
    haze = np.exp(-5.5 * np.abs(height))
    clear = np.where(height > 0, (0.1, 0.28, 0.72), (0.2, 0.22, 0.12))
    clear = clear + haze * ((0.92, 0.76, 0.62) - clear)
    spectrum = np.fft.rfft2(np.random.default_rng(3).normal(size=(rows, 2 * rows)))
    waves = np.hypot(np.fft.fftfreq(rows)[:, None] / 2, np.fft.rfftfreq(2 * rows) * 2)
    noise = np.fft.irfft2(spectrum / (0.025 + waves) ** 2.4)[..., None]
    cloud = np.clip(noise / noise.std() - 0.45, 0, 1) * np.clip(9 * height, 0, 0.85)
    return sf.Panorama(clear + cloud * ((1.05, 0.92, 0.84) - clear))


def turns(joint: str, times: ArrayLike, x: ArrayLike, y: ArrayLike = 0) -> sf.Channel:
    return sf.Channel(joint, "rotation", times, sf.Quat.from_euler(x, y))


BOX, BALL, ROD = sf.Mesh.cube(), sf.Mesh.sphere(segments=20), sf.Mesh.cylinder(segments=10)
CONE = sf.Mesh(np.where(ROD.positions[:, 1:2] > 0, (0, 0.5, 0), ROD.positions), ROD.indices)
CRYSTAL = sf.Mesh(
    np.vstack([np.eye(3), -np.eye(3)]) / 2,
    [(0, 1, 2), (2, 1, 3), (3, 1, 5), (5, 1, 0), (2, 4, 0), (3, 4, 2), (5, 4, 3), (0, 4, 5)],
)
MATTE, GLOSSY = sf.Material(roughness=0.9), sf.Material(roughness=0.22)
METAL = sf.Material(metallic=0.6, roughness=0.35)
STONE, WOOD, DARK = (0.5, 0.44, 0.37), (0.48, 0.25, 0.09), (0.02, 0.02, 0.03)
STEEL, GOLD, RED, WHITE = (0.75, 0.8, 0.86), (1, 0.62, 0.12), (0.8, 0.03, 0.04), (1, 1, 1)
HERE, SIDES = (0, 0, 0), (-1, 1)

FLOOR, SKY = paving(), sky()
MEADOW = sf.Renderable(sf.Mesh.plane(900), sf.Material("#6d9448", roughness=1), cast_shadows=False)
MOUNTAIN = model(MATTE, (CONE, 1, (0, 0.5, 0), (0.07, 0.13, 0.19)), flat=True)
PINE = model(
    MATTE,
    (ROD, (0.4, 1.4, 0.4), (0, 0.7, 0), (0.16, 0.08, 0.04)),
    *((CONE, 3 - 0.65 * i, (0, 2.5 + 1.1 * i, 0), (0.04, 0.16 + 0.04 * i, 0.06)) for i in range(3)),
    flat=True,
)
WALL = model(
    MATTE,
    (BOX, (3.8, 0.7, 0.6), (0, 0.35, 0), (0.36, 0.32, 0.28)),
    (BOX, (3.8, 0.16, 0.8), (0, 0.76, 0), STONE),
    *((BOX, (0.7, 0.36, 0.6), (x, 1, 0), STONE) for x in (-1.25, 0, 1.25)),
)
PILLAR = model(
    MATTE,
    (BOX, (1.3, 0.4, 1.3), (0, 0.2, 0), STONE),
    (ROD, (0.9, 2.2, 0.9), (0, 1.3, 0), (0.62, 0.56, 0.47)),
    (BOX, (1.15, 0.22, 1.15), (0, 2.4, 0), STONE),
    (ROD, (0.85, 0.25, 0.85), (0, 2.62, 0), DARK),
    flat=True,
)
CRATE = model(
    MATTE,
    (BOX, 0.8, HERE, WOOD),
    *(
        (BOX, np.roll((0.9, 0.13, 0.13), axis), np.roll((0, a, b), axis) * 0.385, (0.2, 0.09, 0.03))
        for axis in range(3)
        for a in SIDES
        for b in SIDES
    ),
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
GEM = model(
    sf.Material(roughness=0.2, emissive="#b07800"),
    (CRYSTAL, (0.4, 0.6, 0.4), HERE, GOLD),
    flat=True,
)
HEART = model(
    sf.Material(roughness=0.2, emissive="#b01020"),
    *((BALL, (0.32, 0.32, 0.2), (0.12 * x, 0.09, 0), RED) for x in SIDES),
    (CRYSTAL, (0.56, 0.6, 0.2), HERE, RED),
)


def slime(color: ArrayLike, *more: Part) -> sf.Renderable:
    """Of radius 1, standing on its origin."""
    eyes = [(BALL, (0.5, 0.56, 0.3), (0.34 * x, 1.15, -0.83), WHITE) for x in SIDES]
    pupils = [(BALL, (0.24, 0.3, 0.2), (0.3 * x, 1.13, -0.93), DARK) for x in SIDES]
    mouth = BALL, (0.45, 0.16, 0.2), (0, 0.68, -0.97), DARK
    return model(GLOSSY, (BALL, (2.1, 1.8, 2.1), (0, 0.85, 0), color), *eyes, *pupils, mouth, *more)


CROWN = [
    (CONE, 0.42, (0.36 * np.cos(a), 1.88, 0.36 * np.sin(a)), GOLD) for a in np.arange(6) * 1.05
]
SLIME_COLORS = (0.14, 0.7, 0.06), (0.05, 0.35, 0.9), (0.5, 0.07, 0.7)
SLIMES = slime(SLIME_COLORS[0]), slime(SLIME_COLORS[1]), slime(SLIME_COLORS[2], *CROWN)

_HEIGHTS = np.array([1, 0.62, 1.3, 1, 0.8, 1])
_SQUASH = sf.Vec3(_HEIGHTS**-0.5, _HEIGHTS, _HEIGHTS**-0.5)
HOP = sf.Clip(
    "hop",
    [sf.Channel("jelly", "scale", [0, 0.3, 0.4, 0.7, 1, 1.15], _SQUASH)],
    events=[(0.33, "leap")],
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


def sparks(color: tuple[float, ...], count: int, speed: float) -> sf.Emitter:
    """A burst that despawns its entity once it is over."""
    return sf.Emitter(
        burst=count, lifetime=(0.3, 0.7), speed=(speed / 3, speed), gravity=(0, -9, 0), drag=2,
        radius=0.2, size=(0.36, 0), color=color, despawn=True,
    )  # fmt: skip


def flame() -> sf.Emitter:
    return sf.Emitter(
        rate=45, lifetime=(0.5, 0.9), speed=(0.6, 1.4), spread=0.3, radius=0.22, gravity=(0, 1, 0),
        size=(0.55, 0.6, 0.1), color=((1.6, 0.9, 0.1, 1), (1.3, 0.2, 0, 0.8), (0.4, 0.03, 0, 0)),
    )  # fmt: skip


def trail() -> sf.Emitter:
    """It runs while the game gives it a `duration`."""
    return sf.Emitter(
        rate=900, duration=0, lifetime=0.28, speed=0.1, size=(0.42, 0),
        color=((0.25, 0.55, 1, 0.35), (0.1, 0.3, 1, 0)), additive=True,
    )  # fmt: skip
