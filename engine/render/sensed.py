"""What the camera sensors' back end is given to draw. It knows nothing of a world."""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Floats, Ints
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh

SENSED_ITEM = np.dtype(
    [
        ("matrix", "f4", 12),
        ("tint", "f4", 4),
        ("mask", "u4"),
        ("first_joint", "i4"),  # -1 for none, as is the next.
        ("first_weight", "i4"),
        ("_", "i4"),
    ]
)
SENSED_LIGHT = np.dtype(
    [
        ("color", "f4", 3),
        ("mask", "u4"),
        ("position", "f4", 4),
        ("direction", "f4", 4),
        ("params", "f4", 4),  # As `SceneLights.punctual_params`.
    ]
)


class Lens(NamedTuple):
    wide: float
    """The tangent of half the view's width, as `tall` is of half its height."""
    tall: float
    near: float
    far: float


class Batch(NamedTuple):
    """One instanced draw, of a run of pairs."""

    mesh: Mesh
    material: Material
    is_mirrored: bool
    first: int
    length: int


class SensedScene(NamedTuple):
    """What all views share."""

    items: Array
    """Of dtype `SENSED_ITEM`."""
    joints: Floats
    weights: Floats
    lights: Array
    """Of dtype `SENSED_LIGHT`."""
    above: tuple[float, ...]
    """The light from all around on a surface that faces up. `below` is for one that faces down."""
    below: tuple[float, ...]


class Sheet(NamedTuple):
    """The views of one pass, which are tiles of one picture."""

    size: tuple[int, int]
    """Of a view, in pixels."""
    lens: Lens
    background: tuple[float, ...]
    frames: Floats
    """Of each view, as `kernels/sensors.py` lays them out."""
    pairs: Ints
    """(n, 2): an item, and a view that may show it."""
    batches: list[Batch]


SHEET_SIDE = 2048
"""The most pixels along a sheet's side."""
