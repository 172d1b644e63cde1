"""Keeping a render list up to date: which rows are drawn, and in what order.

Items are in order of their kind's rank, and then of their row. A new list is the old one, less the
rows that have changed, merged with what those rows hold now. The first is made from an empty one.

Bundles come as plain tuples, since numba takes a microsecond longer to recognise a named one.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bools, Bytes, Ints, Ints2, Longs, Masks
from stepframe.engine.kernels import lanes, layout
from stepframe.engine.kernels.affine import Parts, index
from stepframe.engine.kernels.compose import parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Items, Tree

_STRETCH = 32
"""Rows that are compared at once."""


class RowFacts(NamedTuple):
    """What decides whether a row is listed, and what its item says. All are by row."""

    kinds: Ints
    """The number of its renderable, or 0."""
    flags: Bytes
    """Its visibility, with what it inherits, as is `masks`."""
    masks: Masks
    entities: Longs


@helper
def _differs(now: RowFacts, before: RowFacts, row: Any) -> Any:
    looks = (now.kinds[row] != before.kinds[row]) | (now.masks[row] != before.masks[row])
    other = (now.flags[row] != before.flags[row]) | (now.entities[row] != before.entities[row])
    return looks | other


@kernel
def find_changed_rows(
    facts: Annotated[Parts, RowFacts],
    kept: Annotated[Parts, RowFacts],
    item_of: Ints,
    item_rows: Ints,
    out: Ints,
) -> int:
    """List the rows with a renderable, now or before, whose `RowFacts` differ. Returns how many.

    `kept` is brought up to date. The item of each such row is struck out: its row becomes 0.
    """
    now, before = RowFacts(*facts), RowFacts(*kept)
    count = 0
    for start in range(0, len(now.flags), _STRETCH):
        first, stop = np.uint64(start), np.uint64(min(start + _STRETCH, len(now.flags)))
        any_differs = False
        for row in range(first, stop):
            any_differs |= _differs(now, before, row)
        for row in range(first, stop if any_differs else first):
            if _differs(now, before, row) and (now.kinds[row] or before.kinds[row]):
                out[index(count)] = row
                count += 1
                if item_of[row] >= 0:
                    item_rows[item_of[row]] = 0
                    item_of[row] = -1
            before.kinds[row], before.masks[row] = now.kinds[row], now.masks[row]
            before.flags[row], before.entities[row] = now.flags[row], now.entities[row]
    return count


@kernel
def sort_rows(
    facts: Annotated[Parts, RowFacts],
    rows: Ints,
    rank_of: Ints,
    is_empty: Bools,
    layer_mask: int,
    ends: Ints,
    out: Ints,
) -> int:
    """Counting sort of those `rows` that are listed, by their kind's rank. Returns how many.

    `ends[rank]` becomes the end of that rank's rows. `rank_of` and `is_empty` are by kind. A
    `layer_mask` of -1 also lists hidden rows, and those whose mesh is empty.
    """
    kinds, flags, masks, _ = facts
    wanted = layout.INSIDE | (0 if layer_mask < 0 else layout.HIDDEN)
    for rank in range(len(ends)):
        ends[rank] = 0
    total = 0
    for placing in range(2):  # The first time it counts, and the second time it places.
        for i in range(len(rows)):
            row = index(rows[i])
            kind = index(kinds[row])
            listed = flags[row] & wanted == layout.INSIDE and kind != 0
            if listed and (layer_mask < 0 or (masks[row] & layer_mask and not is_empty[kind])):
                place = index(rank_of[kind])
                if placing:
                    out[index(ends[place])] = row
                ends[place] += 1
        if not placing:
            for rank in range(len(ends)):
                ends[rank], total = total, total + ends[rank]
    return total


@helper
def _write_item(items: Items, i: Any, row: Any, kind: Any, mask: Any, entity: Any) -> None:
    """As a rigid item. `describe_deformed` corrects those that are not."""
    items.rows[i] = items.anchors[i] = row
    items.kinds[i] = kind
    items.masks[i] = mask
    items.entities[i] = entity
    items.skins[i] = 0
    items.morphs[i] = -1


@kernel
def merge_items(
    facts: Annotated[Parts, RowFacts],
    fresh: Ints,
    ranked: Ints,
    old_items: Annotated[Parts, Items],
    new_items: Annotated[Parts, Items],
    item_of: Ints,
    ends: Ints,
    spans: Ints2,
) -> int:
    """Make the new items from the old ones that are not struck out, and the rows in `fresh`.

    Returns how many there are. `ranked` has the kind of each rank. `ends` comes from `sort_rows`,
    and `spans` has the start and stop of each kind's old items. Both become those of the new items.
    """
    now, old, new = RowFacts(*facts), Items(*old_items), Items(*new_items)
    count = taken = 0
    for rank in range(len(ranked)):
        kind = ranked[rank]
        i, stop = np.int64(spans[kind, 0]), np.int64(spans[kind, 1])
        spans[kind, 0] = count
        while i < stop or taken < ends[rank]:
            n, at = index(count), index(i)
            if taken < ends[rank] and (i == stop or fresh[index(taken)] < old.rows[at]):
                row = index(fresh[index(taken)])
                taken += 1
                _write_item(new, n, row, kind, now.masks[row], now.entities[row])
            else:
                row = index(old.rows[at])
                i += 1
                if not row:
                    continue
                _write_item(new, n, row, kind, old.masks[at], old.entities[at])
                lanes.store_across(new.spheres, n, 0, lanes.across4(old.spheres, at, 0))
                new.states[n] = old.states[at]
            item_of[row] = count
            count += 1
        ends[rank] = spans[kind, 1] = count
    return count


@kernel
def describe_deformed(
    columns: Annotated[Parts, Tree, Ints, Ints2],
    shapes: Ints2,
    records: Annotated[Array, layout.PALETTE],
    listed: Annotated[Parts, Items],
    ends: Ints,
    item_of: Ints,
    out: Ints,
) -> int:
    """Give items their skins and morph weights. Lists those that have either; returns how many.

    `item_of` becomes -1 for their rows. `columns` are those of a `Tree`, each row's skin and the
    span of its morph weights. `shapes` are the spans of `Shapes`, and `records` the palettes'.
    """
    tree, skins, morph_spans = Tree(*columns[:4]), columns[4], columns[5]
    items = Items(*listed)
    count = 0
    for rank in range(len(ends)):
        start = ends[rank - 1] if rank else 0
        kind = items.kinds[start] if start < ends[rank] else 0
        joints, targets = shapes[kind, layout.JOINTS], shapes[kind, layout.TARGETS]
        for i in range(start, ends[rank] if joints or targets else start):
            row = items.rows[i]
            skin = skins[row] if joints else 0
            owner = row if morph_spans[row, layout.SPAN_LENGTH] else parent_row(tree, row)
            is_morphed = targets and morph_spans[owner, layout.SPAN_LENGTH] == targets
            items.skins[i] = skin
            items.anchors[i] = tree.row_of[records[skin].root] if skin else row
            items.morphs[i] = morph_spans[owner, layout.SPAN_START] if is_morphed else -1
            items.bounded[i] = -1
            if skin or is_morphed:
                item_of[row] = -1
                out[count] = i
                count += 1
    return count


@kernel
def list_anchors(item_of: Ints, anchors: Ints, deformed: Ints, out: Ints) -> None:
    """The rows of the rigid items, ascending, and then the `anchors` of the `deformed` ones.

    `out` has room for one more.
    """
    count = 0
    for row in range(len(item_of)):
        out[index(count)] = row
        count += item_of[row] >= 0
    for i in range(len(deformed)):
        out[count + i] = anchors[deformed[i]]
