"""Working out where items are, and moving them.

Poses are composed part by part, not through matrices, so that a collider's scale, and its pose on
its body, stay exactly the same however the body moves. Shear is lost.

Uniform scales cause no shear, so the poses of a run of such ancestors can be composed once for all
below them. An item keeps its pose in the space of the nearest ancestor that ends its run: one with
an uneven scale, or a body. So a long chain costs linear time.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.convex import place, place_upright
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.tree import put_in, take_out
from stepframe.engine.collision.vectors import (
    UNTURNED,
    ZERO,
    Pose,
    Quaternion,
    Vector,
    absolute,
    add,
    get,
    get_pose,
    get_rotation,
    inverse,
    least,
    most,
    norm,
    normalized,
    ordered,
    product,
    put,
    put_pose,
    rotated,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, subroutine

_LIMIT = limits.LARGEST, limits.LARGEST, limits.LARGEST
_BODY = parts.RIGID | parts.WALKS


@helper
def mixed(total: Any, value: Any) -> Any:
    """A hash of a hash and a whole number."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    # Without the sum, a value equal to the hash would give 0, which adds nothing to other hashes.
    total = ((np.uint64(total) + odd) ^ np.uint64(value)) * odd
    return total ^ total >> np.uint64(29)


@helper
def bits(value: Any) -> Any:
    """A float32 as a whole number."""
    return np.float32(value).view(np.uint32)


@helper
def _stretched(v: Vector, by: Vector) -> Vector:
    return v[0] * by[0], v[1] * by[1], v[2] * by[2]


@helper
def _is_even(scale: Vector) -> Any:
    return (scale[0] == scale[1]) & (scale[1] == scale[2])


@helper
def _mirrored(q: Quaternion, scale: Vector) -> Quaternion:
    """The rotation as it looks from outside a parent whose scale may have negative parts."""
    x, y, z = (
        math.copysign(1.0, scale[0]),
        math.copysign(1.0, scale[1]),
        math.copysign(1.0, scale[2]),
    )
    return q[0] * y * z, q[1] * x * z, q[2] * x * y, q[3]


@subroutine
def composed(parent: Pose, child: Pose) -> Pose:
    """The pose of a child in the space that its parent's pose is in."""
    origin, turn, by = parent
    p, q, s = child
    if _is_even(by):
        s = times(s, by[0])
    else:
        s = (
            s[0] * math.copysign(norm(_stretched(rotated(q, (1.0, 0.0, 0.0)), by)), by[0]),
            s[1] * math.copysign(norm(_stretched(rotated(q, (0.0, 1.0, 0.0)), by)), by[1]),
            s[2] * math.copysign(norm(_stretched(rotated(q, (0.0, 0.0, 1.0)), by)), by[2]),
        )
        q = _mirrored(q, by)
    return add(origin, rotated(turn, _stretched(p, by))), product(turn, q), s


@helper
def pose_from(numbers: Any) -> Pose:
    """From the ten numbers of a Transform."""
    scale = np.float64(numbers[7]), np.float64(numbers[8]), np.float64(numbers[9])
    return get(numbers), normalized(get_rotation(numbers)), scale


@helper
def _local(item: Record) -> Pose:
    return pose_from(item.local)


@helper
def _ends_runs(item: Record) -> Any:
    return (item.role & _BODY != 0) | (not _is_even(_local(item)[2]))


@subroutine
def _pose_in(scene: int, index: int, stop: int) -> Pose:
    """An item's pose in the space of its body `stop`, or, for 0, of the world."""
    items = parts.items(scene)
    pose, above = get_pose(items[index].run), items[index].above
    while above != stop:
        outer = items[above]
        if outer.uniform and not stop:
            return composed(get_pose(outer.world), pose)
        is_whole_run = not _ends_runs(outer)
        pose = composed(get_pose(outer.run) if is_whole_run else _local(outer), pose)
        above = outer.above if is_whole_run else outer.parent
    return pose


@subroutine
def pose_on_body(scene: int, index: int) -> Pose:
    """A collider's position and rotation as seen from its body, if it has one, and its scale."""
    item = parts.items(scene)[index]
    if not item.owner:
        return get_pose(item.world)
    pose = ZERO, UNTURNED, get_pose(parts.items(scene)[item.owner].world)[2]
    if item.owner == index:
        return pose
    return composed(pose, _pose_in(scene, index, item.owner))


@subroutine
def set_owned(scene: int, index: int, is_owned: bool) -> None:
    """See that an item is in the `owned` list, or is not."""
    items, owned, state = parts.items(scene), parts.owned(scene), parts.state(scene)
    place_in_list = items[index].in_owned
    if is_owned and not place_in_list:
        owned[state.owned] = index
        state.owned += 1
        items[index].in_owned = state.owned
    elif place_in_list and not is_owned:
        state.owned -= 1
        last = owned[place_in_list - 1] = owned[state.owned]
        items[last].in_owned = place_in_list
        items[index].in_owned = 0


@helper
def _read_pose(scene: int, index: int) -> None:
    items = parts.items(scene)
    item = items[index]
    for k in range(3):
        item.local[k] = parts.position(scene)[item.row, k]
        item.local[7 + k] = parts.scale(scene)[item.row, k]
    for k in range(4):
        item.local[3 + k] = parts.rotation(scene)[item.row, k]
    pose, parent = _local(item), items[item.parent]
    item.uniform = _is_even(pose[2]) and (parent.uniform or not item.parent)
    item.owner = index if item.role & _BODY else parent.owner
    item.depth, item.above = parent.depth + 1, item.parent
    if item.parent and not _ends_runs(parent):
        pose, item.above = composed(get_pose(parent.run), pose), parent.above
    put_pose(item.run, pose)
    put_pose(item.world, _pose_in(scene, index, 0) if item.above else pose)


@helper
def _read_capsule(scene: int, item: Record, solid: Record) -> Any:
    """Returns whether its size is in range."""
    height, radius = parts.walker_height(scene)[item.row], parts.walker_radius(scene)[item.row]
    item.capsule[0], item.capsule[1] = height, radius
    item.layers = parts.walker_layers(scene)[item.row]
    item.layer_mask = parts.walker_mask(scene)[item.row]
    key = mixed(mixed(mixed(mixed(0, bits(height)), bits(radius)), item.layers), item.layer_mask)
    item.key, item.trigger = key | np.uint64(1), False
    feet = add(get(item.world), (0.0, limits.SKIN, 0.0))
    place_upright(feet, height - 2 * limits.SKIN, radius - limits.SKIN, solid)
    return (height > 2 * limits.SKIN) & (radius > limits.SKIN) & (height + radius < limits.LARGEST)


@helper
def motion_of(scene: int, item: Record) -> Any:
    owner = parts.items(scene)[item.owner]
    if owner.role & parts.RIGID:
        return min(np.int64(parts.body_kind(scene)[owner.row]), parts.FIXED)
    return parts.WALKER if item.owner else parts.FIXED


@subroutine
def _update(scene: int, index: int) -> None:
    """Work out all about an item from its components. Its ancestors are up to date."""
    item, solid, state = parts.items(scene)[index], parts.solids(scene)[index], parts.state(scene)
    _read_pose(scene, index)
    state.clock += 1
    item.changed, item.stale, item.motion = state.clock, False, motion_of(scene, item)
    pose = get_pose(item.world)
    x, y, z = absolute(pose[2])
    is_usable = ordered(absolute(pose[0]), _LIMIT) & ordered((x, y, z), _LIMIT)
    is_usable &= (least(x, least(y, z)) >= limits.SMALLEST) & (abs(pose[1][3]) <= 2)
    solid.item = index
    if item.role & parts.WALKS:
        is_usable &= _read_capsule(scene, item, solid)
    elif item.role & parts.COLLIDES:
        shape = parts.shapes(scene)[item.shape]
        item.layers, item.layer_mask = shape.layers, shape.layer_mask
        item.key, item.trigger = shape.key, shape.trigger
        place(shape, pose, solid)
        is_usable &= most(x, most(y, z)) * shape.reach <= limits.LARGEST
    state.unusable -= item.unusable
    item.unusable = item.role != 0 and not is_usable
    state.unusable += item.unusable
    is_solid = is_usable and item.role & (parts.COLLIDES | parts.WALKS) != 0
    set_owned(scene, index, is_solid and item.owner != 0)
    if is_solid:
        put_in(scene, index)
    else:
        take_out(scene, index)


@helper
def enlist(scene: int, index: Any) -> None:
    """Put an item in the `pending` list."""
    item, state = parts.items(scene)[index], parts.state(scene)
    if not item.listed:
        item.listed = True
        parts.pending(scene)[state.pending] = index
        state.pending += 1


@subroutine
def make_stale(scene: int, root: int) -> None:
    """Note that an item has changed, and so its descendants have too."""
    items = parts.items(scene)
    index = root
    while True:
        item = items[index]
        has_fresh_children = item.first_child != 0 and not item.stale
        item.stale = True
        enlist(scene, index)
        if has_fresh_children:
            index = item.first_child
            continue
        while index != root and not items[index].next_sibling:
            index = items[index].parent
        if index == root:
            return
        index = items[index].next_sibling


@subroutine
def freshen(scene: int, index: int) -> None:
    """Bring an item up to date, after its ancestors."""
    items, chain = parts.items(scene), parts.stack(scene)
    count = 0
    while items[index].stale:
        chain[count] = index
        count += 1
        index = items[index].parent
    for i in range(count - 1, -1, -1):
        _update(scene, chain[i])


@subroutine
def settle(scene: int) -> None:
    """Bring all the pending items up to date."""
    state = parts.state(scene)
    for i in range(state.pending):
        index = parts.pending(scene)[i]
        parts.items(scene)[index].listed = False
        freshen(scene, index)
    state.pending = 0


@subroutine
def move(scene: int, index: int, position: Vector, rotation: Quaternion, turns: bool) -> None:
    """Write the Transform that puts an item at a world position and, if it `turns`, rotation.

    Its descendants follow at the next `settle`.
    """
    item = parts.items(scene)[index]
    if item.parent:
        freshen(scene, item.parent)
        origin, turn, scale = get_pose(parts.items(scene)[item.parent].world)
        x, y, z = rotated(inverse(turn), sub(position, origin))
        position = x / scale[0], y / scale[1], z / scale[2]
        rotation = _mirrored(product(inverse(turn), rotation), scale)
    put(parts.position(scene)[item.row], position)
    if turns:
        for k in range(4):
            parts.rotation(scene)[item.row, k] = rotation[k]
    parts.touched(scene)[item.row] = 1
    make_stale(scene, index)
    freshen(scene, index)


@subroutine
def has_jumped(scene: int, index: int) -> bool:
    """Whether an item or an ancestor has been snapped or teleported since the latest step."""
    items, state = parts.items(scene), parts.state(scene)
    while index:
        item = items[index]
        if item.jumped == state.step or parts.snapped(scene)[item.row] > state.stepped:
            return True
        index = item.parent
    return False


@helper
def has_stayed(scene: int, row: Any, feet: Vector) -> Any:
    """Whether a character with its feet here is where the latest step left it."""
    left = parts.walker_feet(scene)[row]
    narrow = np.float32(feet[0]), np.float32(feet[1]), np.float32(feet[2])
    return narrow == (left[0], left[1], left[2])


@subroutine
def carry_of(scene: int, row: int, ground: int, feet: Vector) -> Vector:
    """How far a character's ground has taken the point of its feet, since the latest step.

    That is zero for a character that has been teleported.
    """
    was, now = parts.walker_ground_pose(scene)[row], parts.items(scene)[ground].world
    has_moved = False
    for k in range(7):
        has_moved |= np.float32(now[k]) != was[k]
    is_known = ground != 0 and get_rotation(was) != (0.0, 0.0, 0.0, 0.0)
    if not (has_moved and is_known and has_stayed(scene, row, feet)):
        return ZERO
    on_ground = rotated(inverse(normalized(get_rotation(was))), sub(feet, get(was)))
    return sub(add(get(now), rotated(get_rotation(now), on_ground)), feet)
