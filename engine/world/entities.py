"""Making, changing and ending entities.

Each method that a game can reach first catches up with what esper's own functions did, then checks
all of its arguments, and only then changes anything. While it does, the store is `unfinished`.
"""

from itertools import repeat
from typing import Any, SupportsIndex
from weakref import WeakSet

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Longs
from stepframe.engine.assets.spawned import SpawnedNodes
from stepframe.engine.checks import entity_id
from stepframe.engine.clock.phase import Phase
from stepframe.engine.errors import BadValueError, Error, NotFoundError
from stepframe.engine.maths.matrices import decompose, determinant, relative_to
from stepframe.engine.poses.history import PoseHistory
from stepframe.engine.storage.pose_columns import LocalPose
from stepframe.engine.storage.store import Store
from stepframe.engine.storage.table import Table
from stepframe.engine.storage.views import without_views
from stepframe.engine.world import attach
from stepframe.engine.world.ending import Ending
from stepframe.engine.world.esper_context import EsperContext, Record
from stepframe.engine.world.hierarchy import Hierarchy
from stepframe.engine.world.names import Names


class Entities:
    def __init__(self, esper: EsperContext, phase: Phase) -> None:
        self.store = Store()
        self.esper = esper
        self.records = esper.records
        self.changes = esper.changes
        self.names = Names(esper)
        self.hierarchy = Hierarchy(self.store)
        self.history = PoseHistory(self.store, automatic=True)
        """The one behind `world.poses`."""
        self.histories: WeakSet[PoseHistory] = WeakSet([self.history])
        self._phase = phase
        self._ending = Ending(self.store, esper, self.hierarchy, self.names)
        self._tables: dict[tuple[type, ...], Table] = {}
        """By the types given to `spawn`, in their order, once those have been checked."""

    def alive(self, entity: Any) -> int:
        """`entity` as an int, or an error if it is not a living entity."""
        if self.changes:
            self.sync()
        number = entity if type(entity) is int else entity_id(entity)
        if number not in self.records:
            fate = self.fate(number)
            raise NotFoundError(f"Entity {number} {fate}. Check with world.exists first.")
        return number

    def fate(self, entity: int) -> str:
        """Why it is not alive."""
        spawned = 0 < entity < self.esper.counter.next
        return "was despawned" if spawned else "was never spawned in this world"

    def row(self, entity: Any) -> int:
        return self.store.row_of[self.store.slot_of[self.alive(entity)]]

    def lacking(self, entity: int, kind: type) -> NotFoundError:
        """The error for a component that is not there."""
        attach.check_kind(kind)
        held = ", ".join(sorted(each.__name__ for each in self.records[entity])) or "nothing"
        return NotFoundError(
            f"There is no {kind.__name__} on {self.names.label(entity)}, which has {held}. "
            "Add one, or check with world.has."
        )

    def spawn(
        self, components: tuple[object, ...], parent: SupportsIndex | None, name: str | None
    ) -> int:
        if self.changes:
            self.sync()
        record: Record = {type(component): component for component in components}
        table = self._tables.get(tuple(record))
        if table is None or len(record) < len(components):
            for component in components:
                attach.check_component(component)
            attach.check_distinct([type(component) for component in components])
            table = self._tables[tuple(record)] = self.store.table(frozenset(record))
        above = 0 if parent is None else self.alive(parent)
        if name is not None:
            checks.instance(name, str, "An entity's name")
        self._check_new(record, table)
        self.store.unfinished += 1
        entity = self.esper.counter.next
        self.esper.counter.next += 1
        row = self._create(entity, record, table)
        if above:
            self.hierarchy.link([entity], row, above)
        if name is not None:
            self.names.give(entity, name)
        self.store.unfinished -= 1
        return entity

    def _check_new(self, record: Record, table: Table) -> None:
        """All that can refuse a new entity. Its components are made ready for `_create`."""
        for kind in table.families:
            attach.check_loose(record[kind])
        if table.fussy or table.needy:
            attach.check_needs(table, record, record)
            attach.check_together(table, record)
        self.store.check_room(1)
        for kind in table.pooled:
            attach.reserve(table.families[kind], record[kind]._at)
        for kind in table.plain:
            record[kind] = without_views(record[kind])
        self.store.reserve_rows(table, 1)

    def _create(self, entity: int, record: Record, table: Table) -> int:
        store = self.store
        row = store.insert(entity, table)
        slot = store.slot_of[entity]
        if self._phase.owner:
            store.owner[row] = self._phase.owner
        for kind, family in table.families.items():
            attach.attach(record[kind], family, entity, slot, row)
        for kind, shared in table.shared.items():
            shared.id_of[row] = shared.acquire(record[kind])
        self.esper.create(entity, record)
        return row

    def spawn_many(
        self, n: SupportsIndex, components: tuple[object, ...], parent: SupportsIndex | None
    ) -> Longs:
        self.sync()
        store, count = self.store, checks.integer(n, "The number of entities to spawn", 0)
        store.check_room(count)
        given = [attach.Template(component, count) for component in components]
        attach.check_distinct([template.kind for template in given])
        templates = {template.kind: template for template in given}
        table = store.table(frozenset(templates))
        samples = {kind: each.sample for kind, each in templates.items()}
        attach.check_needs(table, samples, samples)
        attach.check_together(table, samples)
        for kind in table.pooled:
            attach.reserve(table.families[kind], templates[kind].values, count)
        above = 0 if parent is None else self.alive(parent)
        copies = {kind: templates[kind].copies(count) for kind in table.plain}
        ids = np.arange(self.esper.counter.next, self.esper.counter.next + count, dtype=np.int64)
        if not count:
            return ids
        store.reserve_rows(table, count)
        store.unfinished += 1
        self.esper.counter.next += count
        rows, entities, made = self.begin_many(ids, table)
        for kind, family in table.families.items():
            for field, value in zip(family.fields, templates[kind].values, strict=True):
                field.write(family, rows, value)
        for kind, shared in table.shared.items():
            shared.ids[rows] = shared.acquire(samples[kind], count)
        self.finish_many(entities, samples, made | copies)
        if above:
            self.hierarchy.link(entities, rows, above)
        store.unfinished -= 1
        return ids

    def begin_many(
        self, ids: Longs, table: Table
    ) -> tuple[slice, list[int], dict[type, list[Any]]]:
        """Give new entities rows, for the caller to fill. Returns those, the entities as a list,
        and their handles by type.
        """
        store, entities = self.store, ids.tolist()
        rows, slots = store.insert_many(entities, table, ids)
        if self._phase.owner:
            store.owner[rows] = self._phase.owner
        handles = {
            kind: attach.new_handles(kind, family, entities, slots)
            for kind, family in table.families.items()
        }
        return rows, entities, handles

    def finish_many(
        self, entities: list[int], alike: Record, components: dict[type, list[Any]]
    ) -> None:
        """Each entity's record is `alike`, but for `components`, which have one for each."""
        records: list[Record] = list(map(dict.copy, repeat(alike, len(entities))))
        for kind, each in components.items():
            for record, component in zip(records, each, strict=True):
                record[kind] = component
        self.esper.create_many(entities, records, alike)

    def destroy(self, root: int) -> None:
        """End a living entity and its descendants."""
        if root in self.hierarchy.children:
            self._ending.end_many([root])
        else:
            self._ending.end_leaf(root)

    def destroy_many(self, entities: list[int]) -> None:
        """As `destroy`. They may be dead, repeated, or each other's descendants."""
        self._ending.end_many(entities)

    def destroy_owned(self, depth: int) -> None:
        """End what the state at this depth owns."""
        store = self.store
        owners, tables = store.owner[: store.top], store.tree.table[: store.top]
        owned = np.flatnonzero((owners == depth) & (tables != 0))
        self.destroy_many(sorted(store.tree.entity[owned].tolist()))

    def disown(self, root: SupportsIndex) -> None:
        waiting = [self.alive(root)]
        self.store.disownings += 1
        while waiting:
            entity = waiting.pop()
            self.store.owner[self.row(entity)] = 0
            waiting += self.hierarchy.children.get(entity, ())

    def put(self, entity: int, kind: type, component: Any, coming: Record | None = None) -> None:
        """`coming` has the components that the entity is about to get too, to meet its needs."""
        store, record = self.store, self.records[entity]
        table = store.table(frozenset((*record, kind)))
        if kind not in table.plain:
            checks.instance(component, kind, f"A component kept as a {kind.__name__}")
            if record.get(kind) is component:
                return
        if kind in table.families:
            attach.check_loose(component)
        wanted = {**record, kind: component}
        if kind not in record:
            attach.check_needs(table, wanted | (coming or {}), (kind,))
        attach.check_together(table, wanted)
        row = self.row(entity)
        if kind in table.pooled:
            attach.reserve(table.families[kind], component._at, 1, row if kind in record else 0)
        elif kind in table.plain:
            component = without_views(component)
        store.unfinished += 1
        if kind in record:
            self._release(record[kind], kind, table, row)
        if kind in table.families:
            attach.attach(component, table.families[kind], entity, store.slot_of[entity], row)
        elif kind in table.shared:
            table.shared[kind].id_of[row] = table.shared[kind].acquire(component)
        self._regroup(row, table, None if kind in record else kind)
        self.esper.put(entity, kind, component)
        if isinstance(component, SpawnedNodes):
            self.names.nodes.rewind(entity)
        store.unfinished -= 1

    def take(self, entity: int, kind: type) -> None:
        """Take off a component that the entity has."""
        store, row = self.store, self.row(entity)
        table = store.tables[store.table_of[row]]
        smaller = store.table(table.types - {kind})
        store.unfinished += 1
        self._release(self.esper.take(entity, kind), kind, table, row)
        self._regroup(row, smaller, kind)
        if issubclass(kind, LocalPose):
            store.unposed.append(row)
        store.unfinished -= 1

    def _release(self, component: object, kind: type, table: Table, row: int) -> None:
        if kind in table.families:
            attach.detach(component, self.store, row)
        elif kind in table.shared:
            table.shared[kind].release(table.shared[kind].id_of[row])
            table.shared[kind].id_of[row] = 0

    def _regroup(self, row: int, table: Table, gained_or_lost: type | None) -> None:
        self.store.revised.add(self.store.slot.item(row))
        if gained_or_lost is None:
            self.store.changed_at(row, table)
            self.store.poses.touched[row] = 1
            return
        self.store.reassign(row, table)
        if issubclass(gained_or_lost, LocalPose):
            self._snap(row)

    def _snap(self, row: int) -> None:
        for history in self.histories:
            history.snap(row, until_capture=self._phase.in_step)

    def set_parent(self, child: int, parent: int, keep_world: bool) -> None:
        """A `parent` of 0 makes it a root."""
        store, hierarchy, label = self.store, self.hierarchy, self.names.label
        if parent == hierarchy.parent_of(child):
            return
        if hierarchy.is_within(parent, child):
            raise BadValueError(
                f"Putting {label(child)} under {label(parent)} would make a cycle. "
                "Choose a parent outside its own subtree."
            )
        row = self.row(child)
        pose = decompose(self._matrix_under(child, parent)) if keep_world else None
        store.unfinished += 1
        if pose is not None:
            for column, value in zip(store.poses[:3], pose, strict=True):
                column[row] = value
        hierarchy.unlink(child)
        if parent:
            hierarchy.link([child], row, parent)
        store.version += 1
        store.tree_version += 1
        self._snap(row)
        store.unfinished -= 1

    def _matrix_under(self, child: int, parent: int) -> Floats:
        label, matrix_of = self.names.label(child), self.hierarchy.world_matrix
        if not any(issubclass(kind, LocalPose) for kind in self.records[child]):
            raise BadValueError(f"keep_world needs a Transform on {label}. Add one.")
        own = matrix_of(self.row(child)).astype(np.float64)
        outer = (matrix_of(self.row(parent)) if parent else np.eye(4)).astype(np.float64)
        if not (np.isfinite(own).all() and np.isfinite(outer).all() and determinant(outer)):
            raise BadValueError(
                f"keep_world cannot place {label}: a pose is not finite, or the new parent has a "
                "scale of zero. Mend that, or leave keep_world out."
            )
        return relative_to(outer, own).astype(np.float32)

    def settle(self) -> None:
        """Between systems: views have lapsed, so rows may move."""
        if self.changes:
            self.sync()
        self.store.tidy()

    def sync(self) -> None:
        """Redo through our own methods what esper's functions did. A bad change stays undone."""
        if not self.changes:
            return
        self.store.unfinished += 1
        wanted = [(int(entity), record) for entity, record in self.esper.undo_changes()]
        errors = []
        placed = {id(each) for _, record in wanted for each in (record or {}).values()}
        # Removals come first, so that a component can pass from one entity to another.
        for entity, record in wanted:
            if entity in self.records and record is not None:
                for kind, held in list(self.records[entity].items()):
                    if kind not in record or (record[kind] is not held and id(held) in placed):
                        self.take(entity, kind)
        for entity, record in wanted:
            try:
                if record is not None:
                    self._adopt(entity, record)
            except Error as error:
                error.add_note(f"esper's functions gave this to entity {entity}. It was left off.")
                errors.append(error)
        for entity, record in wanted:
            if record is None and entity in self.records:
                self.destroy(entity)
        self.store.unfinished -= 1
        if errors:
            raise errors[0]

    def _adopt(self, entity: int, record: Record) -> None:
        if entity not in self.records:
            self.names.nodes.rewind(entity)  # esper may bring back an old id.
            if all(type(component) is kind for kind, component in record.items()):
                for component in record.values():
                    attach.check_component(component)
                table = self.store.table(frozenset(record))
                self._check_new(record, table)
                self._create(entity, record, table)
                return
            self._create(entity, {}, self.store.table(frozenset()))
        for kind, component in record.items():
            if self.records[entity].get(kind) is not component:
                attach.check_component(component)
                self.put(entity, kind, component, record)
