"""A snapshot as plain data, in which nothing depends on rows, slots, addresses or frames.

Checksums hash it, saves hold it, and two of them show where runs differ.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Floats, Ints
from stepframe.engine.kernels import layout
from stepframe.engine.snapshot.encoding import Digester, Encoder
from stepframe.engine.snapshot.names import name_of
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.storage.fields import Family, Field
from stepframe.engine.storage.image import StoreImage, tidy_order
from stepframe.engine.storage.pooled import RaggedField, SharedField
from stepframe.engine.storage.pose_columns import LocalPose
from stepframe.engine.storage.table import Table

FRAME_CLOCK = "fraction", "frame_dt", "dropped_steps", "stepped_by_hand"
"""The parts of the clock that depend on frames."""


def describe(snapshot: Snapshot, encoder: Encoder) -> dict[str, Any]:
    """A `Digester` gets a document without what checksums leave out."""
    whole = not isinstance(encoder, Digester)

    def root(value: object) -> Any:
        return encoder.value(value, (type(value), None, 0))

    clock = {key: part for key, part in snapshot._clock.items() if whole or key not in FRAME_CLOCK}
    first = min((cursor for _, cursor in snapshot._fixed), default=snapshot._marks[0])
    logged = (entry for log in snapshot._events.values() for entry in log if entry[0] >= first)
    pending = sorted(logged, key=lambda entry: entry[0])
    had = [cursor - first for _, cursor in snapshot._fixed]
    readers = zip(distinct(name for name, _ in snapshot._fixed), had, strict=True)
    resources = sorted(snapshot._resources.values(), key=lambda each: name_of(type(each)))
    natives = sorted(snapshot._natives.items(), key=lambda pair: pair[0].__name__)
    document = {
        "clock": clock,
        "input": snapshot._input,
        "rng": root(snapshot._rng),
        "states": list(snapshot._states),
        "next_entity": snapshot._next_entity,
        "names": sorted(snapshot._census.names.items()),
        "groups": _groups(snapshot, encoder, whole),
        "resources": [root(value) for value in resources],
        "processors": {name: root(value) for name, value in snapshot._processors.items()},
        "events": [root(event) for _, event in pending],
        "events_had": {name: count for name, count in readers if pending},
        "natives": {
            kind.__name__: {
                "format": written_as if whole else "",
                "state": np.frombuffer(state, "u1"),
            }
            for kind, (written_as, state) in natives
            if whole or state
        },
    }
    if snapshot._added:
        document["added_processors"] = [root(each) for each in snapshot._added]
    return document | {"objects": encoder.objects()}


def distinct(names: Iterable[str]) -> list[str]:
    """Names in which each repeat has a number."""
    seen: Counter[str] = Counter()
    made = []
    for name in names:
        seen[name] += 1
        made.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return made


def _groups(snapshot: Snapshot, encoder: Encoder, whole: bool) -> list[dict[str, Any]]:
    image, store = snapshot._image, snapshot._image.store
    entity, table_of = image.whole(store.entity_column), image.whole(store.table_column)
    ordered = [(each, *tidy_order(each, table_of)) for each in image.tables.values() if each.count]
    groups = []
    for table, rows, room in sorted(ordered, key=lambda each: entity[each[1][0]]):
        entities = entity[rows]
        parent_rows = image.whole(store.row_of_slot)[image.read(store.parent_column, rows)]
        group = {
            "entities": entities,
            "parents": entity[parent_rows],
            "owners": image.read(store.owner_column, rows),
            **_poses(snapshot, table, rows),
            "components": [
                {"type": encoder.kind(kind, (kind, None, int(entities[0])))}
                | _component(snapshot, encoder, table, kind, rows, entities.tolist())
                for kind in sorted(table.types, key=name_of)
            ],
        }
        groups.append(group | {"room": room} if whole else group)
    return groups


def _poses(snapshot: Snapshot, table: Table, rows: Ints) -> dict[str, Array]:
    image, store = snapshot._image, snapshot._image.store
    previous, current, flags, _ = snapshot._history.columns
    bits = image.read(flags, rows)
    found: dict[str, Array] = {"tracking": bits & (layout.TRACKED | layout.OPTED_OUT)}
    moving = np.flatnonzero(bits & layout.MOVING)
    if len(moving) and store.families[LocalPose] in table.families.values():
        rows = rows[moving]
        live = np.hstack([image.read(each, rows) for each in store.families[LocalPose].columns])
        shown = image.read(previous, rows)
        written = live != image.read(current, rows)
        if written.any():
            written[:, 3:7] = written[:, 3:7].any(axis=1, keepdims=True)
            shown[written] = live[written]
        found |= {"moving": moving.astype(np.int32), "previous": shown}
    return found


def _component(
    snapshot: Snapshot, encoder: Encoder, table: Table, kind: type, rows: Ints, entities: list[int]
) -> dict[str, Any]:
    image = snapshot._image
    if kind in table.shared:
        shared = table.shared[kind]
        values = image.pools[shared][0]
        return _shared(encoder, values, image.read(shared.column, rows), (kind, None, entities[0]))
    if kind in table.families:
        family, place = table.families[kind], (kind, None, entities[0])
        return {
            "columns": {
                field.name: _column(image, encoder, family, field, rows, place)
                for field in sorted(family.fields, key=lambda field: field.name)
            }
        }
    if isinstance(encoder, Digester) and getattr(kind, "_is_for_show", False):
        return {}
    records = snapshot._census.records
    return {"each": [encoder.value(records[e][kind], (kind, None, e)) for e in entities]}


def _column(
    image: StoreImage, encoder: Encoder, family: Family, field: Field, rows: Ints, place: Any
) -> Any:
    column, pool = image.read(family.columns[field.index], rows), family.pools[field.index]
    if isinstance(field, SharedField):
        return _shared(encoder, image.pools[pool][0], column, place)
    if not isinstance(field, RaggedField):
        return column
    starts, lengths = column.T
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    items = image.pools[pool][0][np.repeat(starts, lengths) + within]
    found = {"lengths": lengths.copy(), "items": field.portable(items[:, 0])}
    return found | {"previous": _previous_weights(items)} if field.copies > 1 else found


def _previous_weights(weights: Floats) -> Floats:
    live, previous, current = weights.T
    return np.asarray(np.where(live == current, previous, live))


def _shared(encoder: Encoder, values: list[Any], numbers: Array, place: Any) -> dict[str, Any]:
    """The distinct values in order of first use, and each row's place among them."""
    if (numbers == numbers[0]).all():
        used, index = numbers[:1], np.zeros(len(numbers), np.int32)
    else:
        found, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
        order = np.argsort(first)
        used, index = found[order], np.argsort(order).astype(np.int32)[inverse]
    return {"values": [encoder.value(values[n], place) for n in used.tolist()], "index": index}
