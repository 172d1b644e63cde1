"""`RigArrays`: a world's columns, in the bundle that the kernels of `engine.posing` take."""

from collections.abc import Callable

import numpy as np

from stepframe.components.character import Character
from stepframe.components.transform import Transform
from stepframe.engine.arrays import Ints
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.posing.rig import RIG
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.world import World

Binder = Callable[[World, int], None]
"""Finds the joints of one entity's component, and notes them in its `_found`."""


class RigArrays:
    """As `world.cached(RigArrays)`. Columns never move, so nothing here goes stale."""

    def __init__(self, world: World) -> None:
        storage = world.storage
        self.bundle = arrays = Bundle(RIG)
        arrays["entity"], arrays["table"], arrays["parent"], arrays["row_of"] = storage.tree
        arrays["position"], arrays["rotation"], arrays["scale"] = storage.poses[:3]
        arrays["touched"] = storage.poses.touched
        self._kinds: set[type] = set()

    def address(self, world: World) -> int:
        """For a kernel. It is good until entities or components next change."""
        storage = world.storage
        if storage.has(Character):
            self._take_in(world, Character)
        if (has_transform := storage.tables_with(Transform)) is not self.bundle["has_transform"]:
            self.bundle["has_character"] = storage.tables_with(Character)  # There is a new table.
            self.bundle["has_transform"] = has_transform
        return self.bundle.address

    def rows(self, world: World, kind: type[ColumnComponent], bind: Binder | None) -> Ints:
        """The rows that have a kind of component, with the joints of the new ones found."""
        storage = world.storage
        self._take_in(world, kind)
        rows = storage.rows(kind)
        if bind is not None:
            found = storage.columns(kind)["_found"].take(rows, axis=0)[:, 0]
            if np.count_nonzero(found) < len(rows):
                for entity in storage.entities[rows[found == 0]].tolist():
                    bind(world, entity)
        return rows

    def _take_in(self, world: World, kind: type[ColumnComponent]) -> None:
        if kind not in self._kinds:
            for name, column in world.storage.columns(kind).items():
                if (member := f"{kind.__name__}.{name}") in RIG.members:
                    self.bundle[member] = column
            self._kinds.add(kind)
