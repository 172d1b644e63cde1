"""A planned frame: its commands, and the arrays that they point into."""

from dataclasses import dataclass, field

import numpy as np

from stepframe.engine.arrays import Floats, Ints, Longs
from stepframe.engine.render.commands import Area, Command
from stepframe.engine.render.palettes import PalettePool

INSTANCE = np.dtype(
    [("matrix", "f4", 12), ("mask", "u4"), ("first_joint", "i4"), ("morph", "i4"), ("item", "i4")]
)
"""-1 for `first_joint` or `morph` means that the instance has no skin or no weights."""
MOTION = np.dtype([("matrix", "f4", 12), ("first_joint", "i4"), ("follows", "i4"), ("_", "i4", 2)])
"""An instance in the frame before. `follows` is 0 if it was not there, or has snapped since."""
VIEW_UNIFORMS = np.dtype(
    [
        ("to_clip", "f4", (4, 4)),
        ("previous_to_clip", "f4", (4, 4)),
        ("backward", "f4", 4),  # The camera's +Z, and in w whether it is orthographic.
        ("look", "f4", 4),  # Exposure, the index of the tone map, width and height.
    ]
)
TONEMAPS = ("none", "neutral", "aces")


def _no_rows(width: int) -> Floats:
    return np.zeros((0, width), np.float32)


@dataclass(eq=False)
class View:
    """What one camera sees. Its arrays last until the planner's next frame."""

    camera: int
    area: Area
    view_matrix: Floats
    projection_matrix: Floats
    motion_blur: float
    lights_at: int
    """Offsets of its light block and its view block in the frame's uniforms, in bytes."""
    uniforms_at: int
    _items: Ints = field(repr=False)
    _item_entities: Longs = field(repr=False)

    @property
    def entities(self) -> Longs:
        """The entities that it draws, in order."""
        return self._item_entities[self._items]


@dataclass(eq=False)
class Frame:
    """What `FramePlanner.plan` returns. Its arrays last until the planner's next frame."""

    size: tuple[int, int]
    commands: list[Command] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    lights_dropped: int = 0
    uniforms: Floats = field(default_factory=lambda: np.zeros(0, np.float32), repr=False)
    instances: Floats = field(default_factory=lambda: _no_rows(16), repr=False)
    motion: Floats | None = field(default=None, repr=False)
    weights: Floats = field(default_factory=lambda: _no_rows(2), repr=False)
    """Morph weights in this frame and in the one before."""
    palettes: PalettePool | None = field(default=None, repr=False)
