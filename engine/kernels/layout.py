"""The constants and array bundles that several kernels share.

Row 0 and slot 0 are never an entity's: they stand for "none", and row 0 holds the identity pose.
"""

from typing import Annotated, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bytes, Floats2, Ints, Ints2, Longs, Masks

BLOCK = 256
"""How many rows are passed over at once, if none of them has changed."""

# Bits of History.flags. A new row has none, so it snaps.
KNOWN = 1
"""The history holds a pose that the next one may be interpolated from."""
MOVING = 2
"""Previous and current differ."""
TRACKED = 4
OPTED_OUT = 8

# Bits of a row's visibility.
RESOLVED = 1
HIDDEN = 2
INSIDE = 4
"""In the subtree that was asked for."""

# What became of an item of a render list.
DROPPED = 0
UPRIGHT = 1
MIRRORED = 2

# Statuses of a palette.
PENDING = 0
OK = 1
FAILED = 2

# Columns of a morph weight.
LIVE = 0
PREVIOUS = 1
CURRENT = 2

# Columns of `Shapes.spans`.
FIRST_DETAIL = 0
JOINTS = 1
TARGETS = 2

# Columns of an array field's span in its pool.
SPAN_START = 0
SPAN_LENGTH = 1


class Tree(NamedTuple):
    """Which entity is in each row, and whose child it is."""

    entity: Longs
    table: Ints
    """0 for a row that holds no living entity."""
    parent: Ints
    """The parent's slot."""
    row_of: Ints
    """By slot. An entity keeps its slot for life, while its row may move."""


class Poses(NamedTuple):
    """Live local poses, by row."""

    position: Floats2
    rotation: Floats2
    scale: Floats2
    touched: Bytes
    """1 while a view that can write the row may be in someone's hands."""
    edited: Longs
    """The store's stamp when that mark last expired, or when the entity came to this row."""


class History(NamedTuple):
    """Local poses before and after the latest step: (rows, 10) position, rotation and scale."""

    previous: Floats2
    current: Floats2
    flags: Bytes
    snapped: Longs
    """The store's stamp at the latest snap."""
    automatic: bool
    """Whether it is the world's own, in which an untouched row's current pose is its live one."""


class Composed(NamedTuple):
    """World matrices by row, with what tells whether each is still good."""

    matrices: Floats2
    """(rows, 12): the top three rows of each matrix."""
    version: Longs
    """The stamp of the pass that last wrote the matrix."""
    checked: Longs
    """The stamp of the pass that last found the row and its ancestors up to date."""
    blended: Bytes
    """1 if the matrix came from an interpolated pose, and so is good for one pass only."""
    snapped: Longs
    """The latest snap of the entity or any ancestor."""
    stack: Ints
    stale: Ints
    """Rows whose matrix is yet to be written, parents first."""


PALETTE = np.dtype(
    [
        ("start", "i4"),  # Of its joints. Its two halves follow each other from twice that.
        ("count", "i4"),
        ("asked_root", "i8"),  # The entity that the skin names, or 0.
        ("root", "i4"),  # The slot of the entity whose space is skeleton space, or 0.
        ("status", "i4"),
        ("frame", "i8"),  # The latest that it was prepared for.
        ("first", "i4"),  # Offsets of the half in each role, in matrices.
        ("previous", "i4"),
        ("shown", "i4"),  # The half that an earlier frame drew, which is not to be written, or -1.
        ("follows", "?"),  # Whether that frame was the one just before.
        ("row_major", "?"),
        ("reusable", "?"),  # Whether it holds live poses of its joints alone, as of `computed`.
        ("unsent", "u1"),  # A bit for each half written since the last upload.
        ("computed", "i8"),  # Stamps.
        ("written", "i8"),
        ("snapped", "i8"),  # The latest snap of a joint.
    ],
    align=True,
)


class Palettes(NamedTuple):
    records: Annotated[Array, PALETTE]
    """Of dtype PALETTE."""
    slots: Ints
    """By joint, as are the next two."""
    entities: Longs
    inverse_bind: Floats2
    matrices: Floats2
    """(2 * joints, 12)."""


class Walk(NamedTuple):
    """Scratch space for walks over part of the hierarchy."""

    marks: Longs
    """By row: the walk that last reached it. Row 0 holds the number of the latest walk."""
    places: Ints
    stack: Ints
    rows: Ints
    """The rows that it reached, and for each the place of its parent."""
    above: Ints
    matrices: Floats2


class Shapes(NamedTuple):
    """The bounds of the meshes in use, by the number of their renderable."""

    spheres: Floats2
    spans: Ints2
    """Where its rows of `details` start, how many joints it uses, and how many morph targets."""
    details: Floats2
    """A sphere for each joint, then the reach of each morph target in a row's first column."""


class Items(NamedTuple):
    """A render list's items, in drawing order."""

    rows: Ints
    entities: Longs
    kinds: Ints
    """The number of the renderable."""
    masks: Masks
    skins: Ints
    """The index of the palette, or 0."""
    morphs: Ints
    """Where the morph weights start, or -1."""
    anchors: Ints
    """The row whose world matrix places the item: its own, or its skeleton's root."""
    spheres: Floats2
    """World-space bounds."""
    states: Bytes
    bounded: Longs
    """For a skinned item, the stamp of the pose that `spheres` and `states` are for, or -1."""


def no_items() -> Items:
    return Items(
        rows=np.zeros(0, np.int32),
        entities=np.zeros(0, np.int64),
        kinds=np.zeros(0, np.int32),
        masks=np.zeros(0, np.uint32),
        skins=np.zeros(0, np.int32),
        morphs=np.zeros(0, np.int32),
        anchors=np.zeros(0, np.int32),
        spheres=np.zeros((0, 4), np.float32),
        states=np.zeros(0, np.uint8),
        bounded=np.zeros(0, np.int64),
    )
