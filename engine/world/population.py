"""The part of a world's state that is its entities, with their components, names and parents."""

from itertools import compress, filterfalse, islice
from operator import is_not
from typing import Any, NamedTuple

from stepframe.engine import checks
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.image import StoreImage, family_tree
from stepframe.engine.world import attach
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import Record
from stepframe.engine.world.groups_in import check_components, read_groups
from stepframe.engine.world.groups_out import GroupWriter


class Census(NamedTuple):
    """Which entities there are. Snapshots share one for as long as that stays the same."""

    records: dict[int, Record]
    slot_of: dict[int, int]
    names: dict[int, str]
    plain: list[tuple[Any, int]]
    """Each component that is neither a column nor shared, with its entity."""


class _State(NamedTuple):
    census: Census
    image: StoreImage
    history: Any
    next_entity: int


class Population(Part):
    def __init__(self, entities: Entities) -> None:
        self._entities, self._store = entities, entities.store
        self._empty = StoreImage(entities.store)
        self._census: tuple[int, Census] | None = None
        """The latest, with the store's version that it holds for."""

    def capture(self, capture: Capture) -> _State:
        census, add = self._take_census(), capture.objects.add
        for component, entity in census.plain:
            add(component, entity)
        image = StoreImage(self._store, borrow=capture.for_checksum)
        return _State(census, image, self._entities.history, self._entities.esper.counter.next)

    def restore(self, state: _State) -> None:
        entities, store, census = self._entities, self._store, state.census
        if self._census and self._census[0] == store.version and self._census[1] is census:
            state.image.put_back()
        else:
            slots = max(store.slots_used, state.image.slots_used)
            before = family_tree(store, slots)
            changed = self._let_go(census)
            state.image.put_back()
            store.slot_of.clear()
            store.slot_of.update(census.slot_of)
            for entity in changed:
                entities.esper.create(entity, self._take_hold(entity, census.records[entity]))
            entities.hierarchy.relink(before, family_tree(store, slots))
            if entities.names.by_entity != census.names:
                entities.names.replace_all(census.names)
        entities.esper.counter.next = state.next_entity
        self._census = store.version, census

    @staticmethod
    def describe(state: _State, encoder: Encoder) -> Document:
        writer = GroupWriter(state.image, state.history, state.census.records, encoder)
        return {
            "next_entity": state.next_entity,
            "names": sorted(state.census.names.items()),
            "groups": writer.groups(),
        }

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        entities, store = self._entities, self._store
        before = dict(entities.records)
        entities.destroy_many(sorted(before))
        store.tidy()
        next_entity = checks.integer(document["next_entity"], "The next id", 1, 2**62)
        entities.esper.counter.next = next_entity
        read_groups(entities, document, decoder, before)
        names = {entities.alive(e): checks.instance(n, str, "A name") for e, n in document["names"]}
        entities.names.replace_all(names)
        store.tree_version += 1
        store.restores += 1

    def check_loaded(self) -> None:
        """Once the game's objects have been filled in."""
        check_components(self._entities)

    def forget(self) -> None:
        """Empty a world that was left half changed, whose rows cannot be read."""
        entities, store = self._entities, self._store
        held = [each for record in entities.records.values() for each in record.values()]
        held += [handle for _, _, handles in store.dead for handle in handles]
        families = set(store.families.values())
        for each in held:
            if isinstance(each, ColumnComponent) and each._family in families:
                each._at = 0
        entities.esper.forget_entities()
        entities.hierarchy.children.clear()
        entities.names.replace_all({})
        self._census = None
        self._empty.put_back()
        store.slot_of.clear()
        store.unposed.clear()

    def _take_census(self) -> Census:
        store = self._store
        if self._census is None or self._census[0] != store.version:
            # A record is replaced and never edited, so a copy of the outer dict keeps them all.
            records, tree = dict(self._entities.records), store.tree
            plain = [
                (records[entity][kind], entity)
                for table in store.tables
                if table.plain and table.count
                for entity in tree.entity[table.rows(tree.table)].tolist()
                for kind in table.plain
            ]
            names = self._entities.names.by_entity.copy()
            self._census = store.version, Census(records, store.slot_of.copy(), names, plain)
        return self._census[1]

    def _let_go(self, census: Census) -> list[int]:
        """Take out the entities that are not as in the census. Returns those to be put in."""
        store, saved, present = self._store, census.records, self._entities.records
        changed = list(compress(saved, map(is_not, map(present.get, saved), saved.values())))
        altered = [entity for entity in changed if entity in present]
        newcomers = len(present) - (len(saved) - len(changed) + len(altered))
        # From the end, where they nearly always are.
        gone = list(islice(filterfalse(saved.__contains__, reversed(present)), newcomers))
        for entity in gone + altered:
            row = store.row_of[store.slot_of[entity]]
            record = self._entities.esper.delete(entity)
            for kind in store.tables[store.table_of[row]].families:
                if entity in saved:
                    attach.loosen(record[kind])
                else:
                    record[kind]._at = 0
        for _, _, handles in store.dead:
            for handle in handles:
                handle._at = 0
        return changed

    def _take_hold(self, entity: int, record: Record) -> Record:
        """Point a record's column components at the entity's row again."""
        store = self._store
        slot = store.slot_of[entity]
        for kind, family in store.tables[store.table_of[store.row_of[slot]]].families.items():
            if record[kind]._family not in (None, family):  # It has gone to another world since.
                record = record | {kind: object.__new__(kind)}
            record[kind]._family, record[kind]._at, record[kind]._entity = family, slot, entity
        return record
