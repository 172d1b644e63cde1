"""A planned frame: its commands, and the arrays that they point into."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Floats, Ints, Longs, frozen
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.kernels.blocks import INSTANCE
from stepframe.engine.maths.color import Rgba
from stepframe.engine.render import grammar
from stepframe.engine.render.commands import Area, Batch, Command, spelt_out
from stepframe.engine.render.palettes import PalettePool
from stepframe.engine.render.passes import Effect

TONEMAPS = ("none", "neutral", "aces", "agx")

_NO_FLOATS = frozen(np.zeros(0, np.float32))
_NO_INSTANCES = frozen(np.zeros(0, INSTANCE))
NO_SHADOW_KEYS: Longs = np.zeros(0, np.int64)

Rect = tuple[int, int, int, int]
"""x, y, width and height in pixels, from GL's bottom left."""


class PlannedOutline(NamedTuple):
    color: Rgba
    width: float
    through_walls: bool
    rect: Rect
    """Within the viewport: it holds the batches and their line."""
    batches: Sequence[Batch]


class History(NamedTuple):
    """For temporal anti-aliasing."""

    age: int
    """How many frames in a row this camera has drawn before, with no cut."""
    is_over_another: bool
    """Whether what it leaves uncovered is another camera's picture."""


class View:
    """What one camera sees. Its arrays last until the planner's next frame."""

    lights_at: int = 0
    """Offsets of its blocks in the frame's uniforms, in bytes."""
    uniforms_at: int = 0
    shadows_at: int | None = None
    sky: Panorama | None = None
    shows_sky: bool = False
    foggy: bool = False
    bloom: float = 0.0
    motion_blur: float = 0.0
    effects: Sequence[Effect] = ()
    is_agx: bool = False
    ambient_occlusion: float = 0.0
    occluders: Sequence[Batch] = ()
    """What ambient occlusion is worked out from, before the layer's objects are drawn."""
    history: History | None = None
    outlines: Sequence[PlannedOutline] = ()
    outlines_at: int = 0
    """The offset of the view block that they are drawn with, which has no jitter."""
    outline_occluders: Sequence[Batch] = ()
    """What may hide the outlines, if the layer's own depth has jitter and would shake them."""
    stale_tiles: Sequence[Rect] | None = None
    """The parts of the atlas that its shadow block clears. None if no view keeps any part."""

    def __init__(
        self, camera: int, area: Area, view: Doubles, projection: Doubles, item_entities: Longs
    ) -> None:
        self.camera = camera
        self.area = area
        self._view = view
        self._projection = projection
        self._item_entities = item_entities
        self._items: list[Ints] = []

    def __repr__(self) -> str:
        return f"<View of camera {self.camera}>"

    @property
    def entities(self) -> Longs:
        """The entities that it draws, in order: for a multipass layer, pass after pass."""
        return self._item_entities[np.concatenate(self._items)]

    @property
    def view_matrix(self) -> Floats:
        """(4, 4), from the world to the camera's space."""
        return self._view.astype(np.float32)

    @property
    def projection_matrix(self) -> Floats:
        """(4, 4), from the camera's space to GL's clip space."""
        return self._projection.astype(np.float32)


class Frame:
    """What `FramePlanner.plan` returns. Its arrays last until the planner's next frame."""

    lights_dropped = 0
    shadows_dropped = 0
    glows = False
    """Whether any camera has bloom, so that targets must keep the light above white."""
    is_temporal = False
    """Whether any camera has temporal anti-aliasing."""
    atlas_size = 0, 0
    """Of the one texture that holds every shadow map."""
    shadow_keys: Longs = NO_SHADOW_KEYS
    """One for each map that the atlas holds once the frame is drawn, to tell it from any other."""
    uniforms: Floats = _NO_FLOATS
    instances: Array = _NO_INSTANCES
    styles: Array | None = None
    motion: Floats | None = None
    weights: Floats = _NO_FLOATS
    """Morph weights in this frame and in the one before."""
    palettes: PalettePool | None = None

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.views: list[View] = []
        self._commands: list[Command] = []
        """What the back end executes. It may have `OBJECTS` until `commands` is first read."""
        self._is_spelt_out = False

    @property
    def commands(self) -> list[Command]:
        """The flat list that the frame is drawn from."""
        if not self._is_spelt_out:
            self.commands = spelt_out(self._commands)
        return self._commands

    @commands.setter
    def commands(self, commands: list[Command]) -> None:
        self._commands = commands
        self._is_spelt_out = True

    def dump(self) -> str:
        """The commands as numbered, indented lines."""
        return grammar.dump(self.commands)
