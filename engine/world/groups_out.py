"""Entities as plain data: a group for each set of component types. See docs/save-format.md."""

from itertools import compress
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Bools, Floats, Ints, Longs
from stepframe.engine.kernels import layout
from stepframe.engine.poses.history import PoseHistory
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Document
from stepframe.engine.storage.fields import Family, Field
from stepframe.engine.storage.image import ImageReader, StoreImage, tidy_order
from stepframe.engine.storage.pooled import RaggedField, SharedField
from stepframe.engine.storage.pose_columns import LocalPose
from stepframe.engine.storage.table import Table
from stepframe.engine.world.census import Census, Members

_ROTATION = slice(3, 7)
"""Of a pose's ten numbers."""
_FEW = 200
"""Rows below which Python is quicker than numpy."""

Rows = Ints | slice


class GroupWriter:
    """It reads an image of the store, so the world may have moved on."""

    def __init__(
        self, image: StoreImage, history: PoseHistory, census: Census, encoder: Encoder
    ) -> None:
        self._image, self._store, self._history = ImageReader(image), image.store, history
        self._tables, self._census, self._encoder = image.layout.tables, census, encoder
        self._entity = self._image.whole(image.store.entity_column)

    def groups(self) -> list[Document]:
        """By their first entities, with rows in the order that tidying will give them."""
        ordered = []
        for table, members in self._census.tables.items():
            rows, room = self._tidy_rows(self._tables[table])
            entities = self._image.read(self._store.entity_column, rows)
            ordered.append((entities.item(0), table, members, entities, rows, room))
        ordered.sort(key=itemgetter(0))
        return [self._group(*each[1:]) for each in ordered]

    def _tidy_rows(self, table: Table) -> tuple[Rows, int]:
        if len(table.extents) == 1 and not table.holes and not table.guests:
            extent = table.extents[0]
            room = extent.limit - extent.start
            if not table.is_too_roomy(room):
                return slice(extent.start, extent.stop), room
        table_of = self._image.whole(self._store.table_column)
        return tidy_order(table.frozen_copy(self._entity), table_of)

    def _group(
        self, table: Table, members: Members, entities: Longs, rows: Rows, room: int
    ) -> Document:
        image, store, encoder = self._image, self._store, self._encoder
        parent_rows = image.whole(store.row_of_slot).take(image.read(store.parent_column, rows))
        plain = members.plain if isinstance(rows, slice) else _in_order(members, entities)
        group = {
            "entities": entities,
            "parents": self._entity.take(parent_rows),
            "owners": image.read(store.owner_column, rows),
            **self._poses(table, rows),
            "components": [
                {"type": encoder.kind(kind, (kind, None, entities.item(0)))}
                | self._component(table, kind, rows, entities, plain)
                for kind in sorted(table.types, key=encoder.name_of)
            ],
        }
        return group | {"room": room} if encoder.is_whole else group

    def _poses(self, table: Table, rows: Rows) -> dict[str, Array]:
        image, pose = self._image, self._store.families[LocalPose]
        previous, current, flags, _ = self._history.columns
        bits = image.read(flags, rows)
        found: dict[str, Array] = {"tracking": bits & (layout.TRACKED | layout.OPTED_OUT)}
        (moving,) = (bits & layout.MOVING).nonzero()
        if len(moving) and pose in table.families.values():
            rows = moving + rows.start if isinstance(rows, slice) else rows[moving]
            live = np.concatenate([image.read(each, rows) for each in pose.columns], axis=1)
            shown = image.read(previous, rows)
            # What was written since the step is shown as written, and a rotation counts as a whole.
            written = live != image.read(current, rows)
            if written.any():
                written[:, _ROTATION] = written[:, _ROTATION].any(axis=1, keepdims=True)
                shown[written] = live[written]
            found |= {"moving": moving.astype(np.int32), "previous": shown}
        return found

    def _component(
        self, table: Table, kind: type, rows: Rows, entities: Longs, plain: dict[type, list[Any]]
    ) -> Document:
        image, encoder, place = self._image, self._encoder, (kind, None, entities.item(0))
        if kind in table.shared:
            shared = table.shared[kind]
            return _shared(encoder, image.pools[shared][0], image.read(shared.column, rows), place)
        if kind in table.families:
            family = table.families[kind]
            fields = sorted(family.fields, key=attrgetter("name"))
            return {"columns": {f.name: self._column(family, f, rows, place) for f in fields}}
        if not encoder.is_whole and getattr(kind, "_is_for_show", False):
            return {}
        components = plain[kind]
        if not encoder.is_whole and (marker := getattr(kind, "_is_for_show_under", None)):
            is_summed = ~self._is_under(marker, rows, len(entities))
            summed = list(compress(components, is_summed))
            encoded = encoder.components(kind, summed, entities[is_summed])
            return {"each": _spread(encoded, is_summed)}
        return {"each": encoder.components(kind, components, entities)}

    def _is_under(self, marker: type, rows: Rows, count: int) -> Bools:
        """Whether each row's entity, or an ancestor, has a component of this type."""
        found = np.zeros(count, np.bool_)
        if not any(marker in table.types for table in self._census.tables):
            return found
        image, store = self._image, self._store
        is_marked = np.zeros(len(store.tables), np.bool_)
        is_marked[[table.index for table in self._census.tables if marker in table.types]] = True
        table_of, row_of = image.whole(store.table_column), image.whole(store.row_of_slot)
        at = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        while at.any():  # Above a root is row 0, which has no table and no parent.
            found |= is_marked[table_of[at]]
            at = row_of[image.whole(store.parent_column)[at]]
        return found

    def _column(self, family: Family, field: Field, rows: Rows, place: Any) -> Any:
        image = self._image
        column, pool = image.read(family.columns[field.index], rows), family.pools[field.index]
        if isinstance(field, SharedField):
            return _shared(self._encoder, image.pools[pool][0], column, place)
        if not isinstance(field, RaggedField):
            return column
        starts, lengths = column.T
        ends = lengths.cumsum()
        shifts = (starts - ends + lengths).repeat(lengths)
        items = image.pools[pool][0].take(np.arange(len(shifts)) + shifts, axis=0)
        found = {"lengths": lengths.copy(), "items": field.portable(items[:, 0])}
        return found | {"previous": _previous_weights(items)} if field.copies > 1 else found


def _in_order(members: Members, entities: Longs) -> dict[type, list[Any]]:
    """The plain components of the same entities in another order."""
    place_of = {entity: place for place, entity in enumerate(members.entities.tolist())}
    places = [place_of[entity] for entity in entities.tolist()]
    return {kind: [held[place] for place in places] for kind, held in members.plain.items()}


def _spread(encoded: list[Any] | None, is_summed: Bools) -> list[Any] | None:
    """An item for each row, with None for one that is left out. A checksum encodes no items."""
    if encoded is None:
        return None
    items = iter(encoded)
    return [next(items) if has_item else None for has_item in is_summed.tolist()]


def _previous_weights(weights: Floats) -> Floats:
    live, previous, current = weights.T
    return np.asarray(np.where(live == current, previous, live))


def _shared(encoder: Encoder, values: list[Any], numbers: Array, place: Any) -> dict[str, Any]:
    """The distinct values in order of first use, and each row's place among them."""
    if len(numbers) < _FEW:
        listed = numbers.tolist()
        place_of = {number: place for place, number in enumerate(dict.fromkeys(listed))}
        used, index = list(place_of), np.array([place_of[each] for each in listed], np.int32)
    elif (numbers == numbers[0]).all():
        used, index = [numbers.item(0)], np.zeros(len(numbers), np.int32)
    else:
        first = np.full(len(values), len(numbers))
        np.minimum.at(first, numbers, np.arange(len(numbers)))
        order = np.argsort(first)[: np.count_nonzero(first < len(numbers))]
        first[order] = np.arange(len(order))
        used, index = order.tolist(), first.astype(np.int32)[numbers]
    return {"values": encoder.shared([values[n] for n in used], place), "index": index}
