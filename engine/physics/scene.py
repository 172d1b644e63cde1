"""`Scene`: the arrays of `engine.collision`, and making room in them.

All of it is worked out from components, and none of it is simulation state.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array, Floats, Masks, frozen
from stepframe.engine.collision import following, meshes, parts, patches
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.physics.shapes import Geometry, Piece

_FORMS = {
    "sphere": parts.SPHERE,
    "capsule": parts.CAPSULE,
    "box": parts.BOX,
    "convex": parts.HULL,
    "mesh": parts.MESH,
}
_BY_ITEM = "items", "solids", "pending", "owned", "near"
_BY_NODE = "nodes", "stack", "stack_distances"
_BY_ROW = "item_at", "seen_table", "seen_parent", "seen_shape", "suspects"

_trees: WeakKeyDictionary[Geometry, dict[str, Bundle]] = WeakKeyDictionary()
"""A cache, by geometry and kind, which all worlds share. An entry goes with its geometry."""


class Scene:
    def __init__(self) -> None:
        self.arrays = arrays = Bundle(parts.SCENE)
        self.address = arrays.address
        for name, length in [
            *(("state", 1), ("stride", 1), ("query", 1), ("rays", 1), ("shapes", 1)),
            *(("spares", parts.SPARES), ("gathered", 32)),
            *(("mesh_stack", meshes.DEEPEST + 4), ("mesh_distances", meshes.DEEPEST + 4)),
        ]:
            arrays.make_room(name, length)
        self.state: Array = arrays["state"]
        self.state["looked"] = -1
        self._overflowed = self.state["overflowed"]
        self.pieces: dict[int, Piece] = {}
        """By number. They keep alive the geometry whose addresses the shapes hold."""
        self._scratch: dict[str, Array] = {}
        self._grow_items(16)

    def set_shape(self, number: int, piece: Piece) -> None:
        if self.pieces.get(number) is piece:
            return
        size, centre, address = tuple(edge / 2 for edge in piece.size), (0.0, 0.0, 0.0), 0
        if piece.geometry is not None:
            size, centre = piece.geometry.half_extents, piece.geometry.centre
            address = tree_of(piece.geometry, piece.kind).address
        self.arrays.make_room("shapes", number + 1)[number] = (
            *(_FORMS[piece.kind], size, centre, piece.offset, piece.reach, address),
            *(piece.key, piece.layers, piece.layer_mask, piece.trigger),
        )
        self.pieces[number] = piece

    def take_in(self, top: int, since: int, scope: int) -> None:
        """Follow a change of structure in the first `top` rows: see `following.follow`."""
        if top > len(self.arrays["item_at"]):
            for name in _BY_ROW:
                self.arrays.make_room(name, top)
            self.arrays.make_room("watched", len(self.arrays["item_at"]) // following.BLOCK + 1)
        while not following.follow(self.address, top, since, scope):
            self._grow_items(2 * len(self.arrays["items"]))
            scope = following.EVERYTHING

    def scratch(self, name: str, length: int, dtype: Any, *shape: int) -> Array:
        """An array of at least this many rows, whose values mean nothing."""
        array = self._scratch.get(name)
        if array is None or len(array) < length:
            array = self._scratch[name] = np.zeros((2 * length + 8, *shape), dtype)
        return array

    def has_overflowed(self) -> bool:
        """Whether the latest kernel could not gather all the solids. If so, it makes room."""
        if not self._overflowed[0]:
            return False
        self.arrays.make_room("gathered", 2 * len(self.arrays["gathered"]))
        self._overflowed[0] = False
        return True

    def _grow_items(self, count: int) -> None:
        arrays = self.arrays
        for name in _BY_ITEM:
            arrays.make_room(name, count)
        count = len(arrays["items"])
        for name in _BY_NODE:
            arrays.make_room(name, 2 * count + parts.TREES)
        arrays["buckets"] = np.zeros(1 << count.bit_length(), np.int64)
        following.rehash(self.address)


def tree_of(geometry: Geometry, kind: str) -> Bundle:
    """The `GEOMETRY` bundle of a mesh's triangles, or of a hull's points."""
    known = _trees.setdefault(geometry, {})
    if kind not in known:
        if kind == "mesh":
            known[kind] = _build_tree(geometry.points, geometry.triangles.copy(), has_faces=True)
        else:
            points = np.unique(geometry.points, axis=0)
            corners = np.arange(len(points), dtype=np.uint32).repeat(3).reshape(-1, 3)
            known[kind] = _build_tree(points, corners, has_faces=False)
    return known[kind]


def patch_at(geometry: Geometry, part: int) -> Floats | None:
    """The corners, (n, 3, 3), of a part of a mesh that is a patch. None for a single triangle."""
    tree, first = tree_of(geometry, "mesh"), part - patches.FIRST_PATCH
    if first < 0:
        return None
    count = np.count_nonzero(tree["patches"][first : first + patches.LARGEST] == first)
    corners: Floats = tree["points"][tree["corners"][first : first + count]]
    return corners


def _build_tree(points: Floats, corners: Masks, *, has_faces: bool) -> Bundle:
    points = np.array(points, np.float32, order="C")
    # Rounding to float32 must never bring a box inside its triangles.
    pad = 1e-6 * float(np.abs(points).max())
    middles = np.empty((len(corners), 3), np.float32)
    waiting = np.empty((meshes.DEEPEST + 1, 3), np.int64)
    branches = np.zeros(2 * len(corners), parts.BRANCH)
    used = meshes.build_tree(points, corners, pad, middles, waiting, branches)
    arrays: dict[str, Array] = {
        "points": points,
        "corners": corners,
        "branches": branches[:used].copy(),
    }
    if has_faces:
        arrays["patches"] = np.empty(len(corners), np.int32)
        patches.find_patches(points, corners, arrays["branches"], arrays["patches"])
    return Bundle(parts.GEOMETRY, **{name: frozen(array) for name, array in arrays.items()})
