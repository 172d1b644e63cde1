"""`world.storage`: a world's components as arrays, for features that run kernels over them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsIndex

from stepframe.engine.arrays import Array, Bools, Ints, Longs, frozen
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.kernels.layout import History, Poses, Tree
from stepframe.engine.poses.composer import Composer
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.storage.lookup import RowLookup
from stepframe.engine.storage.pose_columns import LocalPose
from stepframe.engine.storage.views import Opaque
from stepframe.engine.world import prefabs
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.queries import Queries


class Storage(Opaque):
    """An entity has the same row in every column. Columns never move, and so can be kept.

    Rows do move, between systems, and `version` then grows. A row that `rows` or `row` did not
    give may not be there at all, so never index a column with any other, nor use one whole.
    """

    entities: Longs
    """By row, the entity. Read-only."""

    def __init__(self, entities: Entities, queries: Queries, resources: Mapping[type, Any]) -> None:
        self._component_types, self._resource_types = entities.esper.index.keys(), resources.keys()
        self._entities, self._queries, self._store = entities, queries, entities.store
        self._changes = entities.changes
        self._lookup = RowLookup(self._store)
        self._read_only_poses = {
            name: frozen(column.view())
            for name, column in self._store.families[LocalPose].named.items()
        }
        self.entities = frozen(self._store.tree.entity.view())
        # What follows is laid out for the engine's own kernels, and is not promised to others.
        self.tree: Tree = self._store.tree
        self.poses: Poses = self._store.poses
        self.history: History = entities.history.arrays
        self.slots: Ints = self._store.slot
        """By row: the number that an entity keeps for life, wherever its row moves."""
        self.shuffled: Longs = self._store.shuffled
        self.slot_of: Mapping[int, int] = self._store.slot_of

    @property
    def version(self) -> int:
        """Grows when entities or components come, go or move, but not when a field is written."""
        if self._changes:
            self._entities.sync()
        return self._store.version

    def has(self, kind: type) -> bool:
        """Whether any entity has a component of this type. It costs less than `world.count`."""
        if self._changes:
            self._entities.sync()
        return kind in self._entities.esper.index

    def rows(self, *types: type) -> Ints:
        """The rows of the entities with all of `types`, by ascending entity. Do not write to it.

        It is the same array until one of those entities comes, goes, moves or changes a component.
        """
        return self._queries.select(types).rows()

    def row(self, entity: SupportsIndex) -> int:
        """The row of a living entity."""
        return self._entities.row(entity)

    def columns(self, kind: type[ColumnComponent]) -> Mapping[str, Array]:
        """A column component's fields by name, each with a value for every row.

        A `Transform`'s are read-only, since its writes are tracked: use `world.columns` for those.
        """
        if not (isinstance(kind, type) and issubclass(kind, ColumnComponent)):
            raise BadTypeError(f"Only a ColumnComponent class has columns, not {describe(kind)}.")
        if kind._storage is LocalPose:
            return self._read_only_poses
        return self._store.family(kind).named

    # What follows is for the engine's own kernels too.

    @property
    def top(self) -> int:
        """No entity is in this row or a later one."""
        return self._store.top

    @property
    def slots_used(self) -> int:
        return self._store.slots_used

    @property
    def tree_version(self) -> int:
        """Grows when a living entity gets another parent."""
        return self._store.tree_version

    @property
    def restores(self) -> int:
        """Grows with each restore or load, after which entities may have other slots."""
        return self._store.restores

    @property
    def disownings(self) -> int:
        """Grows when living entities stop belonging to a state."""
        return self._store.disownings

    def state_depth(self, entity: int) -> int:
        """The place in the stack of the state that owns a living entity, from 1, or else 0."""
        return int(self._store.owner.item(self._entities.row(entity)))

    @property
    def stirred(self) -> Longs:
        """By block of rows: no mark of a write has expired there at a later stamp.

        It is another array once the rows outgrow it, and says nothing of rows that have moved.
        """
        return self._entities.history.stirred

    def holds(self, kind: type) -> bool:
        """Whether there is a component or a resource of this type, as of the latest `version`."""
        return kind in self._component_types or kind in self._resource_types

    def rows_of(self, entities: Longs) -> Ints:
        """The row of each entity, in the same shape, or 0 for one that is not alive."""
        self._entities.sync()
        return self._lookup.rows(entities.ravel()).reshape(entities.shape)

    def stamp(self) -> int:
        """A number greater than any given before. Stamps order edits and passes over them."""
        return self._store.stamp()

    def pool(self, kind: type[ColumnComponent], field: str) -> Any:
        """What a column points into, for a field that holds an array or an object."""
        return self._store.family(kind).pools[getattr(kind, field).index]

    def resize(self, kind: type[ColumnComponent], field: str, row: int, length: int) -> None:
        """Cut the array that a row has in a field's pool, or pad it with zeros. It must fit."""
        self._store.unfinished += 1
        getattr(kind, field).resize(self._store.family(kind), row, length)
        self._store.unfinished -= 1

    def shared(self, kind: type[SharedComponent]) -> Any:
        """The distinct values of a shared component, and each row's number among them."""
        return self._store.shared_values(kind)

    def tables_with(self, kind: type) -> Bools:
        """By the number in `tree.table`: whether a row's entity has this type."""
        return self._store.tables_with(kind)

    def named(self, name: str) -> Iterable[int]:
        """The entities of a name, oldest first."""
        return self._entities.names.all_with(name)

    def given_name(self, entity: int) -> str | None:
        """The name that it was spawned with. As for `named`, a model's nodes do not count."""
        return self._entities.names.by_entity.get(entity)

    @property
    def next_entity(self) -> int:
        """The id that the next entity will get."""
        self._entities.sync()
        return self._entities.esper.counter.next

    def check_room(self, prefab: prefabs.Prefab, count: int) -> None:
        """Raise now if this many more of a prefab, each with a new root, would not fit."""
        prefabs.check_room(self._entities, prefab, count)

    def spawn_under(
        self, roots: list[int], prefab: prefabs.Prefab, varying: Sequence[Sequence[SharedComponent]]
    ) -> None:
        """Spawn a prefab under each of some roots that have no children yet."""
        prefabs.spawn_under(self._entities, prefab, roots, varying)

    def new_composer(self) -> Composer:
        """It works out world matrices at render poses, and keeps those that still hold."""
        return Composer(self._store, self._entities.history.glides)
