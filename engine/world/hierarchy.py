"""Parents, children and world matrices. Nothing here recurses, or checks that an entity lives."""

from itertools import chain, compress

import numpy as np

from stepframe.engine.arrays import Floats, Ints, Longs
from stepframe.engine.kernels.compose import compose_live
from stepframe.engine.storage.store import Store

_IDENTITY = np.eye(4, dtype=np.float32)


class Hierarchy:
    """Each row's parent is in the store. This adds the way down."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.children: dict[int, set[int]] = {}
        """Of each entity that has any."""

    def parent_of(self, entity: int) -> int:
        """0 for a root."""
        store = self._store
        slot = store.tree.parent.item(store.row_of[store.slot_of[entity]])
        return int(slot and store.tree.entity.item(store.row_of[slot]))

    def link(self, entities: list[int], rows: int | slice, parent: int) -> None:
        self._store.tree.parent[rows] = self._store.slot_of[parent]
        self.children.setdefault(parent, set()).update(entities)

    def unlink(self, entity: int) -> None:
        if parent := self.parent_of(entity):
            self._store.tree.parent[self._store.row_of[self._store.slot_of[entity]]] = 0
            self._disinherit(parent, entity)

    def descendants(self, root: int) -> list[int]:
        found = list(self.children.get(root, ()))
        for entity in found:  # It grows meanwhile.
            found += self.children.get(entity, ())
        return found

    def cut_out(self, roots: list[int]) -> list[int]:
        """Forget the children of `roots` and of all below them. Returns the descendants, by
        generation. A root that is below another is among them.
        """
        children, found, generation = self.children, [], roots
        while children and generation:
            parents = filter(children.__contains__, generation)
            generation = list(chain.from_iterable(map(sorted, map(children.pop, parents))))
            found += generation
        return found

    def unlink_many(self, rows: Ints) -> None:
        """Take the entities in `rows` from their parents, unless those were `cut_out`."""
        tree = self._store.tree
        rows = rows[tree.parent.take(rows) != 0]
        parents = tree.entity.take(tree.row_of.take(tree.parent.take(rows))).tolist()
        pairs = zip(parents, tree.entity.take(rows).tolist(), strict=True)
        for parent, child in compress(pairs, list(map(self.children.__contains__, parents))):
            self._disinherit(parent, child)
        tree.parent[rows] = 0

    def relink(self, before: tuple[Longs, Longs], after: tuple[Longs, Longs]) -> None:
        """Follow a restore of the store. Each argument is as `image.family_tree` gives it."""
        differs = np.flatnonzero((before[0] != after[0]) | (before[1] != after[1]))
        for entity, parent in zip(*(each[differs].tolist() for each in before), strict=True):
            if parent:
                self._disinherit(parent, entity)
        for entity, parent in zip(*(each[differs].tolist() for each in after), strict=True):
            if parent:
                self.children.setdefault(parent, set()).add(entity)

    def is_within(self, entity: int, root: int) -> bool:
        """Whether `entity` is `root` or one of its descendants."""
        # A descendant is fewer generations down than there are descendants, so a small subtree
        # cuts a long climb short.
        waiting = [self.children.get(root, ())]
        while waiting:
            for below in waiting.pop():
                if not entity or entity == root:
                    return entity == root
                entity = self.parent_of(entity)
                waiting.append(self.children.get(below, ()))
        return entity == root

    def has_cycle(self) -> bool:
        tree = self._store.tree
        above = tree.row_of[tree.parent[: self._store.top]]
        for _ in range(len(above).bit_length()):  # Each pass doubles the generations climbed.
            above = above[above]
        return bool(above.any())

    def world_matrix(self, row: int) -> Floats:
        matrix = _IDENTITY.copy()
        compose_live(self._store.tree, self._store.poses, row, matrix[:3].reshape(1, 12))
        return matrix

    def _disinherit(self, parent: int, child: int) -> None:
        self.children[parent].remove(child)
        if not self.children[parent]:
            del self.children[parent]
