"""Shadow maps: where each looks from, and its tile in the frame's one atlas.

All of a view's tiles are drawn together. A caster has an instance for each tile that it touches,
so a mesh costs one draw call however many cascades and lights there are.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from stepframe.engine.arrays import Array, Doubles, frozen
from stepframe.engine.kernels import cascades
from stepframe.engine.kernels.blocks import MAX_PUNCTUAL_LIGHTS, _word
from stepframe.engine.render import lens
from stepframe.engine.render.lens import Point

CASCADES, FACES = 4, 6
MAX_SHADOWED = 8
"""Lights with shadows in one view, beside the sun."""
MAX_TILES = CASCADES + FACES * MAX_SHADOWED

TILE = np.dtype(
    [
        ("to_clip", "f4", (4, 4)),
        ("rect", "f4", 4),  # Its middle and half its size, as fractions of the atlas.
        ("texel", "f4"),  # In metres; with perspective, at one metre from the light.
        ("siblings", "f4"),  # How many tiles its light has: CASCADES, FACES or 1.
        ("side", "f4"),  # In texels.
        ("mask", "u4"),  # Its light's.
    ]
)
SHADOW_UNIFORMS = np.dtype(
    [("sun_tile", "i4", 4), ("light_tile", "i4", MAX_PUNCTUAL_LIGHTS), ("tiles", TILE, MAX_TILES)]
)
"""The first tile of the sun and of each punctual light, or -1."""

WIDEST_SPOT = math.cos(math.radians(60))
"""A wider cone would stretch one map too far, so it gets a point light's six."""
_SPLITS = 0, 0.06, 0.16, 0.4, 1
_SIDE_AND_TEXEL = _word(TILE, "side"), _word(TILE, "texel")
_BORDER = 5
"""Texels at each edge of a lamp's tile, for the filter and the normal offset to reach into."""


def tile_side(view_height: int) -> int:
    """About one texel to a pixel, as a power of two."""
    return min(max(1 << math.ceil(math.log2(view_height * 1.4)), 256), 2048)


def _basis(travel: Sequence[float]) -> tuple[Point, Point, Point]:
    """A rotation whose -Z is `travel`."""
    x, y, z = travel
    flat = math.hypot(x, z)
    a, b = (-z / flat, x / flat) if flat > 1e-4 else (1.0, 0.0)
    return (a, 0.0, b), (-y * b, x * b - z * a, y * a), (-x, -y, -z)


_FACES = np.array([_basis((sign * axis).tolist()) for axis in np.eye(3) for sign in (1, -1)])


@lru_cache(maxsize=64)
def slice_spheres(spread: float, orthographic: bool, near: float, far: float) -> Doubles:
    """(`CASCADES`, 2): the depth and radius of a sphere around each slice of a frustum.

    `spread` is from its axis to a corner, at a depth of one metre. A sphere keeps its size as
    the camera turns, so texels do too.
    """
    shares = np.linspace(0, 1, CASCADES + 1) if orthographic else np.array(_SPLITS)
    spheres = []
    for start, end in pairwise(near + (far - near) * shares):
        middle = (start + end) / 2
        depth = middle if orthographic else min(middle * (1 + spread**2), end)
        spheres.append((depth, math.hypot(end - depth, spread * (1 if orthographic else end))))
    return frozen(np.array(spheres))


def fit_cascades(
    tiles: Array, travel: Sequence[float], view: Doubles, eye: Point, spheres: Doubles
) -> None:
    """Around the `slice_spheres` of a camera."""
    floats = tiles.view(np.float32).reshape(CASCADES, -1)
    cascades.fit_cascades(np.array(_basis(travel)), view, eye, spheres, _SIDE_AND_TEXEL, floats)


def fit_lamp(
    tiles: Array, position: Array, travel: Sequence[float], cos_outer: float, reach: float
) -> None:
    """One tile for a spot light's cone, or one for each of +X, -X, +Y, -Y, +Z and -Z."""
    side = float(tiles["side"][0])
    bases = _FACES
    spread = 1.0
    if len(tiles) == 1:
        bases = np.array([_basis(travel)])
        spread = max(math.tan(math.acos(cos_outer)), 1e-3)
    spread *= side / (side - 2 * _BORDER)
    projection = lens.projection(2 * math.atan(spread), None, 1.0, reach / 1000, reach)
    turned = projection[:, :3] @ bases
    tiles["to_clip"][..., :3] = turned
    tiles["to_clip"][..., 3] = projection[:, 3] - turned @ position
    tiles["texel"] = 2 * spread / side


@lru_cache(maxsize=16)
def pack_tiles(sides: tuple[int, ...], most: int) -> tuple[tuple[int, int], Doubles, Doubles]:
    """The atlas's size, and each tile's side and `rect`. Sides are halved until all fit."""
    fitted = np.array(sides, float)
    while np.square(fitted).sum() > most * most:
        fitted /= 2
    corners = np.zeros((len(sides), 2))
    used = 0
    # Squares that never grow fill a Z-order curve with no gaps.
    for index in np.argsort(-fitted, kind="stable"):
        bits = f"{used:032b}"
        corners[index] = int(bits[1::2], 2), int(bits[::2], 2)
        used += int(fitted[index]) ** 2
    width, height = size = (corners + fitted[:, None]).max(axis=0)
    half = fitted[:, None] / 2 / size
    return (int(width), int(height)), fitted, np.hstack([corners / size + half, half])
