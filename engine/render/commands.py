"""The command list that planning ends in, and that a back end executes. See grammar.py."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from stepframe.engine.arrays import Floats
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.maths.color import Rgba
from stepframe.engine.render.passes import BUFFERS, Pass
from stepframe.engine.text.atlas import Page


class RenderOp(Enum):
    """What a command does."""

    START_SHADOW = auto()
    STOP_SHADOW = auto()
    START_VIEWPORT = auto()
    STOP_VIEWPORT = auto()
    START_LAYER = auto()
    STOP_LAYER = auto()
    START_MULTIPASS = auto()
    START_MULTIPASS_STATE = auto()
    CHANGE_MULTIPASS_STATE = auto()
    STOP_MULTIPASS_STATE = auto()
    START_MULTIPASS_PASS = auto()
    STOP_MULTIPASS_PASS = auto()
    START_TRANSPARENT = auto()
    STOP_TRANSPARENT = auto()
    START_RENDER = auto()
    START_STATE = auto()
    RENDER_GEOMETRY = auto()
    STOP_STATE = auto()
    STOP_RENDER = auto()
    RENDER_HUD = auto()

    __hash__ = object.__hash__  # Enum's own is Python code, and the back end looks up each op.


class Command(NamedTuple):
    """One entry of a command list."""

    op: RenderOp
    data: Any = None
    """An `Area`, a `View`, a buffer's state, a `PlannedPass`, a `Batch` or a `HudBatch`."""


class Area(NamedTuple):
    """Part of a target, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int
    clear_color: Rgba | None
    target: Image | None = None
    """None for the frame's own picture."""


class PlannedPass(NamedTuple):
    settings: Pass
    uniforms_at: int
    """The offset of its own view block in the frame's uniforms, in bytes."""
    occluders: Sequence["Batch"] = ()
    """As a view's."""


class Batch(NamedTuple):
    """Instances that one draw call draws."""

    mesh: Mesh
    material: Material
    mirrored: bool
    first: int
    """Its first row in the frame's instances."""
    length: int
    styled: bool = False
    """Whether it reads the same rows of the frame's styles."""


@dataclass(frozen=True, eq=False, slots=True)
class HudBatch:
    """Quads that one draw call draws over the finished picture, until the next frame is planned."""

    quads: Floats
    """(n, `QUAD_FLOATS`), in pixels."""
    page: Page | None
    """Of the glyph atlas, if any quad is a glyph."""
    textures: Sequence[Texture]
    mark: object = None
    """Stands for this batch in the next one's `patches`."""
    patches: tuple[object, int, int] | None = None
    """The mark of an earlier batch, and the start and stop of the quads that differ from its."""


OBJECTS: Any = "OBJECTS"
"""In place of an op: a command that stands for an OBJECT of each `Batch` in its list.

A frame has hundreds of batches, and to make five commands for each costs as much as to draw it. So
planning and the back end use this short form, which `spelt_out` turns into the grammar's.
"""

_START_TRANSPARENT = Command(RenderOp.START_TRANSPARENT)
_STOP_TRANSPARENT = Command(RenderOp.STOP_TRANSPARENT)
_is_blended = attrgetter("material._blended")


def object_commands(batches: Iterable[Batch]) -> list[Command]:
    """`OBJECTS` for the batches, with each run of blended ones in a transparent block."""
    commands: list[Command] = []
    for is_blended, run in groupby(batches, _is_blended):
        objects = Command(OBJECTS, list(run))
        commands += (_START_TRANSPARENT, objects, _STOP_TRANSPARENT) if is_blended else (objects,)
    return commands


def spelt_out(commands: Iterable[Command]) -> list[Command]:
    """The same commands, with five for each batch in place of `OBJECTS`."""
    out: list[Command] = []
    for command in commands:
        if command.op is not OBJECTS:
            out.append(command)
            continue
        for batch in command.data:
            out += (
                Command(RenderOp.START_RENDER, batch),
                Command(RenderOp.START_STATE, batch),
                Command(RenderOp.RENDER_GEOMETRY, batch),
                Command(RenderOp.STOP_STATE),
                Command(RenderOp.STOP_RENDER),
            )
    return out


def state_commands(before: Pass | None, after: Pass | None) -> list[Command]:
    """What takes the four buffers from one pass's states to the next one's."""
    pairs = [(getattr(before, name, None), getattr(after, name, None)) for name in BUFFERS]
    stops = [old for old, new in pairs if old and not new]
    changes = [new for old, new in pairs if old and new and old != new]
    starts = [new for old, new in pairs if new and not old]
    return [
        *(Command(RenderOp.STOP_MULTIPASS_STATE, state) for state in stops),
        *(Command(RenderOp.CHANGE_MULTIPASS_STATE, state) for state in changes),
        *(Command(RenderOp.START_MULTIPASS_STATE, state) for state in starts),
    ]
