"""Which colliders touch: the contacts of characters, the overlaps of triggers, and rapier's own."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Doubles3, Longs, Longs2, Longs3
from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.casting import nearest_parts
from stepframe.engine.collision.following import find
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import has_jumped, has_stayed
from stepframe.engine.collision.tree import list_near, may_meet
from stepframe.engine.collision.vectors import UP, ZERO, get, meets, plus, put, times
from stepframe.engine.kernels.jit import helper, kernel, subroutine


@helper
def _ends(rows: Longs, index: Any) -> tuple[int, int]:
    return rows[index, parts.FIRST], rows[index, parts.SECOND]


@helper
def _was_touching(scene: int, ends: tuple[int, int]) -> Any:
    pairs = parts.pairs(scene)
    low, high = 0, len(pairs)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _ends(pairs, middle) < ends else (low, middle)
    return low < len(pairs) and _ends(pairs, low) == ends


@helper
def _trees_for(scene: int, item: Record) -> Any:
    """Where an item looks. Of each pair that can touch, at least one looks for the other."""
    if item.motion == parts.FIXED:
        return 0
    if item.trigger:
        return parts.SOLIDS
    triggers = 1 << parts.TRIGGERS if parts.state(scene).roots[parts.TRIGGERS] else 0
    return triggers | parts.NOT_DYNAMIC if item.role & parts.WALKS else triggers


@helper
def _is_asked_by_other(item: Record, other: Record) -> Any:
    if other.trigger:
        return other.motion != parts.FIXED
    return not item.trigger and other.role & parts.WALKS != 0 and other.entity < item.entity


@helper
def _rides(scene: int, item: Record, other: Record) -> Any:
    """Whether a character stands on a collider. The game may have moved that ahead of it."""
    if not item.role & parts.WALKS or parts.walker_ground(scene)[item.row] != other.entity:
        return False
    has_left = not has_stayed(scene, item.row, get(item.feet))
    return not (has_left or has_jumped(scene, find(scene, other.entity)))


@helper
def _list_candidates(scene: int, item: Record, solid: Record, trees: Any) -> int:
    """List in `near` what is near an item, and a character's ground wherever that now is."""
    low, high = plus(get(solid.low), -limits.TOUCHING), plus(get(solid.high), limits.TOUCHING)
    count = list_near(scene, trees, low, high)
    index = find(scene, parts.walker_ground(scene)[item.row]) if item.role & parts.WALKS else 0
    ground = parts.items(scene)[index]
    if (
        ground.leaf
        and trees >> ground.tree & 1
        and not meets(parts.solids(scene)[index], low, high)
    ):
        parts.near(scene)[count] = index
        count += 1
    return count


@kernel
def find_touches(scene: int, found: Longs2) -> int:
    """List, in no order, the touching pairs that are not rapier's. Returns how many there are.

    If that is more than `found` holds, call it again with more room.
    """
    items, solids, state = parts.items(scene), parts.solids(scene), parts.state(scene)
    count = 0
    for i in range(state.owned):
        index = parts.owned(scene)[i]
        item, solid = items[index], solids[index]
        trees = _trees_for(scene, item)
        if not trees:
            continue
        for j in range(_list_candidates(scene, item, solid, trees)):
            other_index = parts.near(scene)[j]
            other = items[other_index]
            if not may_meet(item, other) or _is_asked_by_other(item, other):
                continue
            ends = min(item.entity, other.entity), max(item.entity, other.entity)
            trigger = item.entity if item.trigger else other.entity if other.trigger else 0
            if not trigger and _rides(scene, item, other):
                touches = True
            elif max(item.changed, other.changed) <= state.looked:
                touches = _was_touching(scene, ends)
            else:
                within = 0.0 if trigger else limits.TOUCHING
                touches = (
                    nearest_parts(scene, solid, solids[other_index], within, True)[0] <= within
                )
            if touches and count < len(found):
                found[count, parts.FIRST], found[count, parts.SECOND] = ends
                found[count, parts.TRIGGER], found[count, parts.CONTACTS] = trigger, 0
            count += touches
    if count <= len(found):
        state.looked = state.clock
    return count


@kernel
def describe_contacts(scene: int, began: Longs2, out: Doubles3) -> None:
    """For each solid pair that is not rapier's, write its point and then its normal in `out`."""
    solids = parts.solids(scene)
    for i in range(len(began)):
        if began[i, parts.TRIGGER] or began[i, parts.CONTACTS]:
            continue
        a, b = find(scene, began[i, parts.FIRST]), find(scene, began[i, parts.SECOND])
        _, normal, point = nearest_parts(scene, solids[b], solids[a], 2 * limits.TOUCHING, False)
        if normal == ZERO:  # They overlap deeply, so take the middle of the one that walks.
            walks = parts.items(scene)[a].role & parts.WALKS
            normal = times(UP, -1.0 if walks else 1.0)
            point = get(solids[a if walks else b].origin)
        put(out[i, 0], plus(point, 0.0))
        put(out[i, 1], plus(normal, 0.0))


@subroutine
def _sort(rows: Longs) -> None:
    """By Shell's method."""
    stride = len(rows)
    while stride > 1:
        stride = (5 * stride + 6) // 11
        for start in range(stride, len(rows)):
            at = start
            while at >= stride and _ends(rows, at - stride) > _ends(rows, at):
                for k in range(parts.PAIR_WIDTH):
                    rows[at, k], rows[at - stride, k] = rows[at - stride, k], rows[at, k]
                at -= stride


@helper
def _write(rows: Longs, index: int, ends: tuple[int, int], trigger: Any, contacts: Any) -> int:
    rows[index, parts.FIRST], rows[index, parts.SECOND] = ends
    rows[index, parts.TRIGGER], rows[index, parts.CONTACTS] = trigger, contacts
    return index + 1


@kernel
def merge_touches(
    scene: int, found: Longs2, count: int, restarted: bool, out: Longs3
) -> tuple[int, int, int, bool]:
    """Work out the pairs that follow the scene's.

    Returns how many there are, how many end, how many begin, and whether nothing has changed. `out`
    gets those three lists, and each must have room for the old pairs and `count` more.

    The first `count` rows of `found` have what `find_touches` found, and a row for each contact
    that rapier began or ended, in which CONTACTS is 1 or -1. If rapier has `restarted`, it has lost
    its old contacts.
    """
    old, news = parts.pairs(scene), found[:count]
    _sort(news)
    is_same = True
    i = j = kept = ended = began = 0
    while i < len(old) or j < len(news):
        is_old = i < len(old) and (j == len(news) or _ends(old, i) <= _ends(news, j))
        ends = _ends(old, i) if is_old else _ends(news, j)
        old_trigger = old[i, parts.TRIGGER] if is_old else np.int64(0)
        contacts = old[i, parts.CONTACTS] if is_old and not restarted else np.int64(0)
        old_contacts = old[i, parts.CONTACTS] if is_old else np.int64(0)
        i += is_old
        trigger, is_ours = np.int64(0), False
        while j < len(news) and _ends(news, j) == ends:
            contacts += news[j, parts.CONTACTS]
            trigger |= news[j, parts.TRIGGER]
            is_ours |= news[j, parts.CONTACTS] == 0
            j += 1
        touches = is_ours or contacts > 0
        goes_on = is_old and touches and trigger == old_trigger
        is_same &= (goes_on and contacts == old_contacts) or not (is_old or touches)
        if touches:
            kept = _write(out[0], kept, ends, trigger, max(contacts, 0))
        if is_old and not goes_on:
            ended = _write(out[1], ended, ends, old_trigger, 0)
        if touches and not goes_on:
            began = _write(out[2], began, ends, trigger, max(contacts, 0))
    return kept, ended, began, is_same
