"""Keeping the scene's items in line with a world's storage, at a cost that follows what changed.

A write to a Transform marks its row, and so does a row's coming or moving. Other changes show in a
row's table, parent or collider, of which the scene keeps copies. Rows are tested a block at a time,
with vector instructions, and the store stamps the blocks in which entities come, go or move.
"""

from typing import Any

import numpy as np

from stepframe.engine.collision import parts
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import enlist, make_stale, set_owned, settle
from stepframe.engine.collision.tree import take_out
from stepframe.engine.kernels import layout, machine
from stepframe.engine.kernels.jit import helper, kernel, subroutine

BLOCK = layout.BLOCK

# The scopes of what may have changed.
POSES = 0
ENTITIES = 1  # They and their components have come or gone. A row that keeps its table is marked.
EVERYTHING = 2  # Parents too, or all that a restore changes.


@helper
def _bucket(scene: int, entity: Any) -> Any:
    return entity & (len(parts.buckets(scene)) - 1)


@subroutine
def find(scene: int, entity: int) -> int:
    """An entity's item, or 0."""
    items = parts.items(scene)
    index: int = parts.buckets(scene)[_bucket(scene, entity)]
    while index and items[index].entity != entity:
        index = items[index].next_in_bucket
    return index


@helper
def _hash_in(scene: int, index: Any) -> None:
    item = parts.items(scene)[index]
    bucket = _bucket(scene, item.entity)
    item.next_in_bucket = parts.buckets(scene)[bucket]
    parts.buckets(scene)[bucket] = index


@subroutine
def _claim(scene: int, row: int) -> int:
    """The item of the entity in a row, which is made if need be. There must be room for one."""
    items, state = parts.items(scene), parts.state(scene)
    index = find(scene, parts.entity(scene)[row])
    if not index:
        index = state.free_item
        if index:
            state.free_item = items[index].next_in_bucket
        else:
            index = state.items_used = state.items_used + 1
        items[index].entity = parts.entity(scene)[row]
        _hash_in(scene, index)
        enlist(scene, index)
    items[index].row = row
    return index


@subroutine
def _set_parent(scene: int, index: int, parent: int) -> None:
    items = parts.items(scene)
    item = items[index]
    if item.previous_sibling:
        items[item.previous_sibling].next_sibling = item.next_sibling
    elif item.parent:
        items[item.parent].first_child = item.next_sibling
    if item.next_sibling:
        items[item.next_sibling].previous_sibling = item.previous_sibling
    item.parent, item.previous_sibling, item.next_sibling = parent, 0, 0
    if parent:
        item.next_sibling = items[parent].first_child
        items[parent].first_child = index
        if item.next_sibling:
            items[item.next_sibling].previous_sibling = index


@helper
def _drop(scene: int, index: Any) -> None:
    """Free the item of a dead entity. Its children have died too, or have other parents by now."""
    items, state = parts.items(scene), parts.state(scene)
    item = items[index]
    _set_parent(scene, index, 0)
    take_out(scene, index)
    set_owned(scene, index, False)
    state.unusable -= item.unusable
    bucket = _bucket(scene, item.entity)
    before = parts.buckets(scene)[bucket]
    if before == index:
        parts.buckets(scene)[bucket] = item.next_in_bucket
    else:
        while items[before].next_in_bucket != index:
            before = items[before].next_in_bucket
        items[before].next_in_bucket = item.next_in_bucket
    item.next_in_bucket, state.free_item = state.free_item, index
    item.entity = item.role = item.rest = 0
    item.unusable = item.listed = False


@helper
def _has_moved(scene: int, item: Record) -> Any:
    row, differs = item.row, False
    for k in range(3):
        differs |= item.local[k] != parts.position(scene)[row, k]
        differs |= item.local[7 + k] != parts.scale(scene)[row, k]
    for k in range(4):
        differs |= item.local[3 + k] != parts.rotation(scene)[row, k]
    return differs


@helper
def _differences(scene: int, row: Any) -> Any:
    """0 if the row has the table, the parent and the collider that it was last seen with."""
    return np.int32(
        (parts.table(scene)[row] ^ parts.seen_table(scene)[row])
        | (parts.parent(scene)[row] ^ parts.seen_parent(scene)[row])
        | (parts.shape_numbers(scene)[row] ^ parts.seen_shape(scene)[row])
    )


@helper
def _is_busy(scene: int, block: int, since: int, scope: int) -> Any:
    """Whether any row of a block may have changed in a way that matters."""
    rows = range(np.uint64(block * BLOCK), np.uint64((block + 1) * BLOCK))
    latest, differences = np.int64(0), np.int32(0)
    if parts.watched(scene)[block]:
        if machine.any_bits_in_256(parts.touched(scene), block * BLOCK, 1):
            return True
        stirred = parts.stirred(scene)
        if scope != POSES or block >= len(stirred) or stirred[block] > since:
            for row in rows:
                latest = max(latest, parts.edited(scene)[row])
    if scope == ENTITIES:
        for row in rows:
            differences = np.int32(
                differences | parts.table(scene)[row] ^ parts.seen_table(scene)[row]
            )
    elif scope == EVERYTHING:
        for row in rows:
            differences = np.int32(differences | _differences(scene, row))
    return latest > since or differences != 0


@helper
def _list_suspects(scene: int, top: int, since: int, widest: int) -> int:
    """List the rows that may have changed in a way that matters, and return how many."""
    count = 0
    for block in range((top + BLOCK - 1) // BLOCK):
        scope = POSES if widest == ENTITIES and parts.shuffled(scene)[block] <= since else widest
        if not (scope != POSES or parts.watched(scene)[block]):
            continue
        # The last block's rows may not all be there.
        if (block + 1) * BLOCK <= top and not _is_busy(scene, block, since, scope):
            continue
        for row in range(np.uint64(block * BLOCK), np.uint64(min((block + 1) * BLOCK, top))):
            is_suspect = parts.touched(scene)[row] != 0 or parts.edited(scene)[row] > since
            index = parts.item_at(scene)[row]
            if scope != POSES:
                is_suspect &= index != 0
                is_suspect |= _differences(scene, row) != 0
                if is_suspect:
                    parts.suspects(scene)[count] = row
                    count += 1
            elif is_suspect and index and _has_moved(scene, parts.items(scene)[index]):
                enlist(scene, index)
    return count


@helper
def _is_in_its_row(scene: int, item: Record) -> Any:
    return parts.table(scene)[item.row] != 0 and parts.entity(scene)[item.row] == item.entity


@helper
def _list_orphans(scene: int) -> int:
    """List the rows of the items whose parents have left their rows, and return how many.

    Such a parent may only have moved. Its new row is no suspect if that had no item, and the same
    table and parent, so it is found from its children.
    """
    items, count = parts.items(scene), 0
    for i in range(parts.state(scene).pending):
        item = items[parts.pending(scene)[i]]
        child = 0 if _is_in_its_row(scene, item) else item.first_child
        while child:
            if _is_in_its_row(scene, items[child]):
                parts.suspects(scene)[count] = items[child].row
                count += 1
            child = items[child].next_sibling
    return count


@helper
def _watch(scene: int, row: Any, index: Any) -> None:
    """Note which item, if any, a row has."""
    old = parts.item_at(scene)[row]
    if old != index:
        if old:  # Its entity has died or moved.
            enlist(scene, old)
        parts.watched(scene)[row // BLOCK] += (index != 0) - (old != 0)
        parts.item_at(scene)[row] = index


@helper
def _visit(scene: int, row: int) -> int:
    """Bring a row's item in line with it. Returns its parent's row if that is now to be visited."""
    table = parts.table(scene)[row]
    role = parts.roles(scene)[table]
    is_wanted = table != 0 and (role != 0 or find(scene, parts.entity(scene)[row]) != 0)
    index = _claim(scene, row) if is_wanted else 0
    _watch(scene, row, index)
    is_restructured = _differences(scene, row) != 0
    parts.seen_table(scene)[row] = table
    parts.seen_parent(scene)[row] = parts.parent(scene)[row]
    parts.seen_shape(scene)[row] = parts.shape_numbers(scene)[row]
    if not index:
        return 0
    item = parts.items(scene)[index]
    above = int(parts.row_of(scene)[parts.parent(scene)[row]])
    parent = _claim(scene, above) if above else 0
    shape = parts.shape_numbers(scene)[row] if role & parts.COLLIDES else 0
    is_another = (role, shape, parent) != (item.role, item.shape, item.parent)
    if is_another or is_restructured or _has_moved(scene, item):
        item.role, item.shape = role, shape
        _set_parent(scene, index, parent)
        enlist(scene, index)
    return above if parts.item_at(scene)[above] != parent else 0


@helper
def _note_capsules(scene: int) -> None:
    """No mark shows a write to a character's size or layers."""
    for row in parts.walker_rows(scene):
        index = parts.item_at(scene)[row]
        item = parts.items(scene)[index]
        is_same = item.capsule[0] == parts.walker_height(scene)[row]
        is_same &= item.capsule[1] == parts.walker_radius(scene)[row]
        is_same &= item.layers == parts.walker_layers(scene)[row]
        if not (is_same & (item.layer_mask == parts.walker_mask(scene)[row])):
            enlist(scene, index)


@kernel
def follow(scene: int, top: int, since: int, scope: int) -> bool:
    """Take in what has changed in the first `top` rows since the storage's stamp was `since`.

    It returns False if it ran out of items: make room, call `rehash`, and call this again with
    the scope EVERYTHING.
    """
    items, state = parts.items(scene), parts.state(scene)
    for turn in range(1 if scope == POSES else 2):
        count = _list_orphans(scene) if turn else _list_suspects(scene, top, since, scope)
        for i in range(count):
            row = int(parts.suspects(scene)[i])
            while row:
                if state.items_used + 3 >= len(items):
                    parts.seen_table(scene)[row] = -1  # So that the next call suspects it.
                    return False
                row = _visit(scene, row)
    _note_capsules(scene)
    alive = 0
    for i in range(state.pending):
        index = parts.pending(scene)[i]
        if _is_in_its_row(scene, items[index]):
            parts.pending(scene)[alive] = index
            alive += 1
        else:
            _drop(scene, index)
    state.pending = alive
    for i in range(alive):
        make_stale(scene, parts.pending(scene)[i])
    settle(scene)
    return True


@kernel
def rehash(scene: int) -> None:
    """Fill new `buckets`, whose length is a power of two."""
    for index in range(1, parts.state(scene).items_used + 1):
        if parts.items(scene)[index].entity:
            _hash_in(scene, index)
