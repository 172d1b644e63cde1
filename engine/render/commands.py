"""The command list that planning ends in, and that a back end executes.

frame    = viewport*
viewport = START_VIEWPORT layer+ STOP_VIEWPORT
layer    = START_LAYER objects STOP_LAYER
objects  = (OBJECT | START_TRANSPARENT OBJECT+ STOP_TRANSPARENT)*
OBJECT   = START_RENDER START_STATE RENDER_GEOMETRY STOP_STATE STOP_RENDER
"""

from enum import Enum, auto
from typing import Any, NamedTuple

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.maths.color import Rgba


class RenderOp(Enum):
    """What a command does."""

    START_VIEWPORT = auto()
    STOP_VIEWPORT = auto()
    START_LAYER = auto()
    STOP_LAYER = auto()
    START_TRANSPARENT = auto()
    STOP_TRANSPARENT = auto()
    START_RENDER = auto()
    START_STATE = auto()
    RENDER_GEOMETRY = auto()
    STOP_STATE = auto()
    STOP_RENDER = auto()

    __hash__ = object.__hash__  # Enum's own is Python code, and the back end looks up each op.


class Command(NamedTuple):
    op: RenderOp
    data: Any = None
    """An `Area` for START_VIEWPORT, a `View` for a layer's, a `Batch` for an object's."""


class Area(NamedTuple):
    """Part of the target, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int
    clear_color: Rgba | None


class Batch(NamedTuple):
    """Instances that one draw call draws."""

    mesh: Mesh
    material: Material
    mirrored: bool
    first: int
    """Its first row in the frame's instances."""
    length: int


_STOPS = Command(RenderOp.STOP_STATE), Command(RenderOp.STOP_RENDER)
_STARTS = RenderOp.START_RENDER, RenderOp.START_STATE, RenderOp.RENDER_GEOMETRY


def object_commands(batches: list[Batch]) -> list[Command]:
    """An OBJECT for each batch, with each run of blended ones in a transparent block."""
    commands: list[Command] = []
    blending = False
    for batch in batches:
        if blending != (batch.material.alpha_mode == "blend"):
            blending = not blending
            op = RenderOp.START_TRANSPARENT if blending else RenderOp.STOP_TRANSPARENT
            commands.append(Command(op))
        commands += [Command(op, batch) for op in _STARTS]
        commands += _STOPS
    return commands + [Command(RenderOp.STOP_TRANSPARENT)] * blending
