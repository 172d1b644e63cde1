"""Trees of boxes around the scene's colliders, one for each way of moving.

An insertion goes down to where it adds the least surface, and on the way back up swaps nodes with
their nephews wherever that saves more. A collider that has moved gets a loose box, so that most of
its later moves change nothing here.
"""

from typing import Any

from stepframe.engine.collision import parts
from stepframe.engine.collision.meshes import DONE, next_part
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import (
    Vector,
    get,
    highest,
    least,
    lowest,
    meets,
    ordered,
    plus,
    put,
    sub,
)
from stepframe.engine.kernels.jit import helper, subroutine

_SLACK = 0.25
"""The metres by which the box of a moving collider is loose."""


@helper
def _area(a: Record, b: Record) -> Any:
    """Half the surface of the box around two nodes."""
    x, y, z = sub(highest(get(a.high), get(b.high)), lowest(get(a.low), get(b.low)))
    return x * y + y * z + z * x


@subroutine
def _refit(scene: int, index: int) -> None:
    nodes = parts.nodes(scene)
    node = nodes[index]
    left, right = nodes[node.left], nodes[node.right]
    put(node.low, lowest(get(left.low), get(right.low)))
    put(node.high, highest(get(left.high), get(right.high)))
    node.height = 1 + max(left.height, right.height)


@subroutine
def _replace(scene: int, tree: int, parent: int, old: int, new: int) -> None:
    nodes = parts.nodes(scene)
    nodes[new].parent = parent
    if not parent:
        parts.state(scene).roots[tree] = new
    elif nodes[parent].left == old:
        nodes[parent].left = new
    else:
        nodes[parent].right = new


@subroutine
def _mend_upwards(scene: int, tree: int, index: int) -> None:
    nodes = parts.nodes(scene)
    while index:
        node = nodes[index]
        gain, best = 0.0, (0, 0, 0)
        for swap in range(4):
            uncle, other = (node.left, node.right) if swap & 1 else (node.right, node.left)
            middle = nodes[other]
            if not middle.height:
                continue
            nephew, rest = (middle.left, middle.right) if swap & 2 else (middle.right, middle.left)
            saved = _area(middle, middle) - _area(nodes[uncle], nodes[rest])
            if saved > gain:
                gain, best = saved, (uncle + 0, other + 0, nephew + 0)
        if gain:
            _replace(scene, tree, index, best[0], best[2])
            _replace(scene, tree, best[1], best[2], best[0])
            _refit(scene, best[1])
        _refit(scene, index)
        index = node.parent


@subroutine
def _new_node(scene: int) -> int:
    state = parts.state(scene)
    index: int = state.free_node
    if index:
        state.free_node = parts.nodes(scene)[index].parent
        return index
    state.nodes_used += 1
    return int(state.nodes_used)


@helper
def _free_node(scene: int, index: Any) -> None:
    state = parts.state(scene)
    parts.nodes(scene)[index].parent = state.free_node
    state.free_node = index


@helper
def _cost(node: Record, leaf: Record) -> Any:
    """The least surface that is added if the leaf goes into this node."""
    grown = _area(node, leaf)
    return grown - _area(node, node) + _area(leaf, leaf) if node.height else grown


@subroutine
def _insert(scene: int, tree: int, index: int) -> None:
    nodes = parts.nodes(scene)
    leaf, sibling = nodes[index], parts.state(scene).roots[tree]
    if not sibling:
        _replace(scene, tree, 0, 0, index)
        return
    while nodes[sibling].height:
        node = nodes[sibling]
        left, right = _cost(nodes[node.left], leaf), _cost(nodes[node.right], leaf)
        if _area(node, node) < least(left, right) * 0.999:
            break
        # Heights break ties, so that colliders in one place do not make a chain.
        is_left = (left, nodes[node.left].height) < (right, nodes[node.right].height)
        sibling = node.left if is_left else node.right
    joint = _new_node(scene)
    _replace(scene, tree, nodes[sibling].parent, sibling, joint)
    nodes[joint].left, nodes[joint].right = sibling, index
    nodes[sibling].parent = leaf.parent = joint
    _mend_upwards(scene, tree, joint)


@subroutine
def take_out(scene: int, index: int) -> None:
    """Take an item out of its tree, if it is in one."""
    item, nodes = parts.items(scene)[index], parts.nodes(scene)
    if not item.leaf:
        return
    joint = nodes[item.leaf].parent
    if joint:
        sibling = nodes[joint].left + nodes[joint].right - item.leaf
        above = nodes[joint].parent
        _replace(scene, item.tree, above, joint, sibling)
        _free_node(scene, joint)
        _mend_upwards(scene, item.tree, above)
    else:
        parts.state(scene).roots[item.tree] = 0
    _free_node(scene, item.leaf)
    item.leaf = 0


@subroutine
def put_in(scene: int, index: int) -> None:
    """See that an item is in the right tree, under a box that holds its solid."""
    item, solid, nodes = parts.items(scene)[index], parts.solids(scene)[index], parts.nodes(scene)
    tree = parts.TRIGGERS if item.trigger else item.motion
    low, high = get(solid.low), get(solid.high)
    slack = 0.0
    if item.leaf:
        old_low, old_high = get(nodes[item.leaf].low), get(nodes[item.leaf].high)
        is_held = ordered(old_low, low) & ordered(high, old_high)
        is_snug = ordered(plus(low, -3 * _SLACK), old_low) & ordered(
            old_high, plus(high, 3 * _SLACK)
        )
        if item.tree == tree and is_held and is_snug:
            return
        take_out(scene, index)
        slack = _SLACK
    item.tree, item.leaf = tree, _new_node(scene)
    leaf = nodes[item.leaf]
    put(leaf.low, plus(low, -slack))
    put(leaf.high, plus(high, slack))
    leaf.left, leaf.height = index, 0
    _insert(scene, tree, item.leaf)


@subroutine
def list_near(scene: int, trees: int, low: Vector, high: Vector) -> int:
    """List in `near` the items of some trees whose boxes meet a box. Returns how many."""
    return list_few_near(scene, trees, low, high, len(parts.near(scene)))


@helper
def list_few_near(scene: int, trees: int, low: Vector, high: Vector, enough: int) -> int:
    """As `list_near`, but it stops once it has `enough`."""
    nodes, stack, near = parts.nodes(scene), parts.stack(scene), parts.near(scene)
    height = count = 0
    for tree in range(parts.TREES):
        if trees >> tree & 1 and parts.state(scene).roots[tree]:
            stack[height] = parts.state(scene).roots[tree]
            height += 1
    while height:
        height -= 1
        node = nodes[stack[height]]
        if not meets(node, low, high):
            continue
        if node.height:
            stack[height], stack[height + 1] = node.left, node.right
            height += 2
        elif meets(parts.solids(scene)[node.left], low, high):
            near[count] = node.left
            count += 1
            if count == enough:
                break
    return count


@subroutine
def sort_near(scene: int, count: int) -> None:
    """Put `near` in the order of its entities, by Shell's method."""
    items, near = parts.items(scene), parts.near(scene)
    stride = count
    while stride > 1:
        stride = (5 * stride + 6) // 11
        for start in range(stride, count):
            moved, at = near[start], start
            while at >= stride and items[near[at - stride]].entity > items[moved].entity:
                near[at] = near[at - stride]
                at -= stride
            near[at] = moved


@helper
def may_meet(a: Record, b: Record) -> Any:
    """Whether the layers and bodies of two items let them collide."""
    is_one_body = (a.owner != 0) & (a.owner == b.owner)
    return (a.layers & b.layer_mask != 0) & (b.layers & a.layer_mask != 0) & (not is_one_body)


@subroutine
def is_below(scene: int, index: int, entity: int) -> bool:
    """Whether an item is that entity's, or a descendant's."""
    items = parts.items(scene)
    while index and items[index].entity != entity:
        index = items[index].parent
    return index != 0


@subroutine
def gather(scene: int, index: int, trees: int, low: Vector, high: Vector) -> int:
    """List in `gathered` the convex solids in a box that an item can collide with, by entity.

    Returns how many. If they do not all fit, the scene has `overflowed`.
    """
    items, gathered, state = parts.items(scene), parts.gathered(scene), parts.state(scene)
    item = items[index]
    found = list_near(scene, trees, low, high)
    sort_near(scene, found)
    count = 0
    for i in range(found):
        other = parts.near(scene)[i]
        if not may_meet(item, items[other]):
            continue
        # What a character carries moves with it, so it could never get clear of that.
        is_carried = item.role & parts.WALKS and items[other].motion != parts.DYNAMIC
        if is_carried and item.first_child and is_below(scene, other, item.entity):
            continue
        cursor = next_part(parts.solids(scene)[other], 0, low, high, gathered[count])
        while cursor != DONE:
            if count + 1 == len(gathered):
                state.overflowed = True
                break
            count += 1
            cursor = next_part(parts.solids(scene)[other], cursor, low, high, gathered[count])
    state.gathered = count
    return count
