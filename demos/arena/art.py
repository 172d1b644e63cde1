"""The meshes, textures and clips. A game of your own would load most of these from files."""

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf
from stepframe.demos.shapes import (
    BALL,
    BOX,
    CONE,
    CRYSTAL,
    DARK,
    GLOSSY,
    GOLD,
    HERE,
    MATTE,
    RED,
    ROD,
    SIDES,
    STONE,
    WHITE,
    WOOD,
    Part,
    model,
)

RADIUS = 14
"""Of the arena's floor, in metres."""
SUN = sf.Quat.from_euler(-0.55, -0.9)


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
_WIDTHS = 1 / np.sqrt(_HEIGHTS)
_SQUASH = sf.Vec3(_WIDTHS, _HEIGHTS, _WIDTHS)
HOP = sf.Clip(
    "hop",
    [sf.Channel("jelly", "scale", [0, 0.3, 0.4, 0.7, 1, 1.15], _SQUASH)],
    events=[(0.33, "leap")],
)


def flame() -> sf.Emitter:
    return sf.Emitter(
        rate=45, lifetime=(0.5, 0.9), speed=(0.6, 1.4), spread=0.3, radius=0.22, gravity=(0, 1, 0),
        size=(0.55, 0.6, 0.1), color=((1.6, 0.9, 0.1, 1), (1.3, 0.2, 0, 0.8), (0.4, 0.03, 0, 0)),
    )  # fmt: skip
