"""The part of a world's state that is its entities, with their components, names and parents."""

from typing import Any, NamedTuple

from stepframe.engine import checks
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.image import Imager, StoreImage, family_tree
from stepframe.engine.world import attach
from stepframe.engine.world.census import Census, CensusTaker, Some
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.groups_in import check_components, read_groups
from stepframe.engine.world.groups_out import GroupWriter


class _State(NamedTuple):
    census: Census
    image: StoreImage
    history: Any
    next_entity: int


class Population(Part):
    def __init__(self, entities: Entities) -> None:
        self._entities, self._store = entities, entities.store
        self._imager, self._censuses = Imager(entities.store), CensusTaker(entities)
        self._empty = self._imager.take()

    def capture(self, capture: Capture) -> _State:
        census = self._censuses.take()
        for members in census.tables.values():
            for components in members.plain.values():
                capture.objects.add_components(components, members.entities)
        image = self._imager.take(borrow=capture.may_borrow)
        return _State(census, image, self._entities.history, self._entities.esper.counter.next)

    def restore(self, state: _State) -> None:
        if self._censuses.is_present(state.census):
            self._imager.put_back(state.image)
        else:
            self._restore_members(state.census, state.image)
            self._entities.names.nodes.forget()
        self._entities.esper.counter.next = state.next_entity
        self._entities.names.nodes.rewind(state.next_entity)
        self._censuses.note(state.census)

    @staticmethod
    def describe(state: _State, encoder: Encoder) -> Document:
        names = state.census.names
        writer = GroupWriter(state.image, state.history, state.census, encoder)
        return {
            "next_entity": state.next_entity,
            "names": names.pairs() if encoder.keeps_details else names.digest,
            "groups": writer.groups(),
        }

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        entities, store = self._entities, self._store
        self._censuses.forget()  # Or they would keep the assets of the level before alive.
        self._imager.forget()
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
        self._censuses.forget()
        self._imager.forget()
        self._imager.put_back(self._empty)
        store.tree_version += 1
        store.slot_of.clear()
        store.unposed.clear()

    def _restore_members(self, census: Census, image: StoreImage) -> None:
        entities, store = self._entities, self._store
        present = self._censuses.take()
        wanted = census.beyond(present)
        slots = max(store.slots_used, image.layout.slots_used)
        has_parents = census.has_parents or present.has_parents
        before = family_tree(store, slots) if has_parents else None
        self._let_go(present.beyond(census), wanted)
        self._imager.put_back(image)
        for some in wanted:
            self._take_hold(some)
        is_reparented = False
        if before is not None:
            after = family_tree(store, slots)
            entities.hierarchy.relink(before, after)
            is_reparented = after[0][before[1] != after[1]].any()
        if wanted or is_reparented:  # A skin finds its root again when a joint has returned.
            store.tree_version += 1
        if present.names is not census.names:
            entities.names.become(census.names.by_entity)

    def _let_go(self, leaving: list[Some], wanted: list[Some]) -> None:
        """Take entities out. Those that are `wanted` will be put back with other components."""
        store = self._store
        returning = {entity for some in wanted for entity in some.entities}
        for table, entities, _, _ in leaving:
            records = self._entities.esper.delete_many(entities, table.types)
            for entity, record in zip(entities, records, strict=True):
                del store.slot_of[entity]
                for kind in table.families:
                    if entity in returning:
                        attach.loosen(record[kind])
                    else:
                        record[kind]._at = 0
        for _, _, handles in store.dead:
            for handle in handles:
                handle._at = 0

    def _take_hold(self, some: Some) -> None:
        """Put entities in, and point their column components at their rows again."""
        table, entities, slots, records = some
        self._store.slot_of.update(zip(entities, slots, strict=True))
        for kind, family in table.families.items():
            for place, record in enumerate(records):
                handle = record[kind]
                if handle._family not in (None, family):  # It has gone to another world since.
                    handle = object.__new__(kind)
                    records[place] = record | {kind: handle}
                    self._store.revised.add(slots[place])
                handle._family, handle._at, handle._entity = family, slots[place], entities[place]
        self._entities.esper.create_many(entities, records, table.types)
