"""Counting scripts on by a step, and writing their tweens.

A script runs a *lane* for each sequence of steps in it: its own, and one for each branch of a
`Together` or body of a `Repeat`. A step at one place of a script is an *op*. The lanes are
simulation state. The table of ops is worked out from the scripts' steps.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bools, Bytes, Doubles2, Ints, Ints2, Longs
from stepframe.engine.kernels.bundles import Layout
from stepframe.engine.kernels.eases import eased
from stepframe.engine.kernels.elementary import atan2, sin_and_cos
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.kernels.layout import SPAN_LENGTH, SPAN_START, Tree

# A script's stages. In those before RUNNING it needs Python before it is counted.
NEW, CANCELLING, SKIPPING_NEW, SKIPPING, RUNNING, FINISHED, CANCELLED, FAILED = range(8)

# Columns of a lane.
AT = 0
"""The number of the op that it is at, from 1, or 0 while it is idle."""
COUNTED = 1
"""Steps since that op began. For a `Repeat`, its rounds; for a `Together`, its ended branches."""
AXES = 2
"""A bit for each axis of the field that a tween still writes."""
START = 3
"""Four numbers: where a tween began."""
ANGLE = 7
"""Between a rotation's quaternions at the start and at the end."""
NO_AXIS = ANGLE
"""For a tween that Python writes: 1 if its path only seems to end in an axis, as "ring.r" may."""
LANE_WIDTH = 8

# Kinds of op.
PARENT = 0
"""It waits for other lanes."""
TIMED = 1
TWEEN = 2
POLLED = 3

# What a tween writes.
ELSEWHERE, FLOATS, DOUBLES, LONGS, ROTATIONS = range(5)
"""Python writes the first: any field that is not a plain column."""

OWN_ENTITY = -1

OP = np.dtype(
    [
        ("kind", "i4"),
        ("next", "i4"),  # The op that follows if that needs no Python to begin, or else 0.
        ("due", "f8"),  # How many steps it lasts.
        ("entity", "i8"),  # Its target, OWN_ENTITY, or 0 for none.
        ("slot", "i4"),  # A guess at the target's slot.
        ("topic", "i4"),  # The number of a tween's field, or of what a polled op waits for.
        ("path", "i4"),  # The topic of a tween that turns out to have NO_AXIS.
        ("column", "i8"),  # The address of the field's TARGET bundle. The rest is of tweens too.
        ("writes", "u1"),
        ("width", "u1"),  # Numbers in one row of the column.
        ("axes", "u1"),
        ("ease", "u1"),
        ("relative", "?"),
        ("to", "f8", 4),
    ],
    align=True,
)

ACTIVE = np.dtype(
    [
        ("row", "i4"),  # Of the script.
        ("lane", "i4"),  # Among all lanes.
        ("op", "i4"),  # In the table.
        ("target", "i4"),  # The target's row, or 0.
        ("entity", "i8"),
        ("topic", "i4"),  # The field that a tween writes.
        ("share", "f8"),  # How far a tween has got, eased.
        ("earlier", "i4"),  # From 1: the previous tween that begins on the same target.
        ("python", "u1"),  # The bits below.
    ],
    align=True,
)
"""A lane that is at a step which takes time."""
BEGINS, WRITES, LAST, LACKS, ENDS, POLLS = 1, 2, 4, 8, 16, 32
"""What Python must do about it: read a tween's start, write its value or its end, warn that its
target lacks the component, go on to the next step, or see whether to."""

TARGET = Layout()
"""One field. Its column is flat, in whichever of the first three has its dtype."""
_floats = TARGET.array("floats", np.float32)
_doubles = TARGET.array("doubles", np.float64)
_longs = TARGET.array("longs", np.int64)
_limits = TARGET.array("limits", np.float64, 2)  # The least and the most of each axis.
_has = TARGET.array("has", np.bool_)  # By table.
_touched = TARGET.array("touched", np.uint8)  # Empty unless writes are tracked.


class Scripts(NamedTuple):
    """A world's scripts. The first five are by row."""

    stage: Bytes
    freezes: Bools
    owner: Ints
    plan: Ints
    spans: Ints2
    lanes: Doubles2
    before_first_op: Ints
    """By the number of a plan: what to add to a lane's AT for its op's place in the table."""
    ops: Annotated[Array, OP]


@helper
def _topic(op: Any, lane: Any) -> Any:
    return op["path"] if op["writes"] == ELSEWHERE and lane[NO_AXIS] else op["topic"]


@kernel
def list_lanes(
    scripts: Scripts,
    tree: Tree,
    rows: Ints,
    frozen_depth: int,
    active: Annotated[Array, ACTIVE],
) -> tuple[int, int]:
    """Fill `active`, which has room for every lane. Unless `frozen_depth` is 0, only that state's
    scripts and those that never freeze run.

    Returns how many there are, and how many of them need Python first: those whose target's slot
    was guessed wrongly, and those that BEGIN.
    """
    count = needy = 0
    for row in rows:
        if scripts.stage[row] != RUNNING and scripts.stage[row] != SKIPPING:
            continue
        if frozen_depth and scripts.freezes[row] and scripts.owner[row] != frozen_depth:
            continue
        first = scripts.spans[row, SPAN_START] // LANE_WIDTH
        for lane in range(first, first + scripts.spans[row, SPAN_LENGTH] // LANE_WIDTH):
            at = int(scripts.lanes[lane, AT])
            number = scripts.before_first_op[scripts.plan[row]] + at
            if not at or scripts.ops[number]["kind"] == PARENT:
                continue
            op, it = scripts.ops[number], active[count]
            it["row"], it["lane"], it["op"] = row, lane, number
            it["entity"], it["target"], it["python"] = op["entity"], 0, 0
            it["topic"] = _topic(op, scripts.lanes[lane])
            if op["entity"] == OWN_ENTITY:
                it["entity"], it["target"] = tree.entity[row], row
            elif op["entity"]:
                target = tree.row_of[op["slot"]]
                if tree.entity[target] == op["entity"] and tree.table[target]:
                    it["target"] = target
                else:
                    needy += 1
            is_new = scripts.lanes[lane, COUNTED] == 0
            if is_new and op["kind"] == TWEEN and op["writes"] == ELSEWHERE:
                it["python"] = BEGINS
                needy += 1
            count += 1
    return count, needy


@helper
def _unit(x: Any, y: Any, z: Any, w: Any) -> tuple[Any, Any, Any, Any]:
    length = np.sqrt(x * x + y * y + z * z + w * w)
    if length == 0:
        return 0.0, 0.0, 0.0, 1.0
    return x / length, y / length, z / length, w / length


@helper
def _last_rotation(op: Any, lane: Any) -> tuple[Any, Any, Any, Any]:
    x, y, z, w = op["to"][0], op["to"][1], op["to"][2], op["to"][3]
    if not op["relative"]:
        return x, y, z, w
    a, b, c, d = lane[START], lane[START + 1], lane[START + 2], lane[START + 3]
    return _unit(
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


@subroutine
def _begin_turn(op: Any, lane: Any) -> None:
    """Make the start a unit quaternion on the end's side, which gives the short way."""
    start = _unit(lane[START], lane[START + 1], lane[START + 2], lane[START + 3])
    for axis in range(4):
        lane[START + axis] = start[axis]
    x, y, z, w = _last_rotation(op, lane)
    end = _unit(x, y, z, w)
    cosine = start[0] * end[0] + start[1] * end[1] + start[2] * end[2] + start[3] * end[3]
    side, apart, together = -1.0 if cosine < 0 else 1.0, 0.0, 0.0
    for axis in range(4):
        gap, total = start[axis] - side * end[axis], start[axis] + side * end[axis]
        apart += gap * gap
        together += total * total
    lane[ANGLE] = side * 2 * atan2(np.sqrt(apart), np.sqrt(together))


@subroutine
def _begin(op: Any, lane: Any, target: Any) -> None:
    column, first = op["column"], target * np.int64(op["width"])
    lane[AXES] = op["axes"]
    for axis in range(np.int64(op["width"])):
        if op["writes"] == LONGS:
            value = np.float64(_longs(column)[first + axis])
        elif op["writes"] == DOUBLES:
            value = _doubles(column)[first + axis]
        else:
            value = np.float64(_floats(column)[first + axis])
        lane[START + axis] = value if np.isfinite(value) else op["to"][axis]
    if op["writes"] == ROTATIONS:
        _begin_turn(op, lane)


@subroutine
def _write_rotation(op: Any, lane: Any, target: int, share: float, is_last: bool) -> None:
    """The sign of the lane's ANGLE says whether the end is taken as it is, or negated."""
    end, of_start, of_end = _last_rotation(op, lane), 0.0, 1.0
    if not is_last:
        end = _unit(end[0], end[1], end[2], end[3])
        angle = abs(lane[ANGLE])
        of_start, of_end = 1.0, 0.0
        if angle > 0:
            of_start = sin_and_cos((1 - share) * angle)[0]
            of_end = sin_and_cos(share * angle)[0] * np.sign(lane[ANGLE])
    value = (
        of_start * lane[START] + of_end * end[0],
        of_start * lane[START + 1] + of_end * end[1],
        of_start * lane[START + 2] + of_end * end[2],
        of_start * lane[START + 3] + of_end * end[3],
    )
    value = end if is_last else _unit(value[0], value[1], value[2], value[3])
    for axis in range(4):
        _floats(op["column"])[4 * target + axis] = value[axis]


@helper
def _write(op: Any, lane: Any, target: Any, share: float, is_last: bool) -> None:
    column, first, axes = op["column"], target * np.int64(op["width"]), int(lane[AXES])
    if len(_touched(column)):
        _touched(column)[target] = 1
    if op["writes"] == ROTATIONS:
        _write_rotation(op, lane, target, share, is_last)
        return
    for axis in range(np.int64(op["width"])):
        if axes >> axis & 1:
            start = lane[START + axis]
            end = start + op["to"][axis] if op["relative"] else op["to"][axis]
            value = end if is_last else start + (end - start) * share
            value = min(max(value, _limits(column)[axis, 0]), _limits(column)[axis, 1])
            if op["writes"] == LONGS:
                _longs(column)[first + axis] = np.int64(np.floor(value + 0.5))
            elif op["writes"] == DOUBLES:
                _doubles(column)[first + axis] = value
            else:
                _floats(column)[first + axis] = value


@helper
def _take_over(scripts: Any, active: Any, place: int, latest: Any) -> None:
    """Give up the axes that later tweens begin to write. `latest` is the last on its target."""
    it = active[place]
    lane = scripts.lanes[it["lane"]]
    is_new, axes = lane[COUNTED] == 0, int(lane[AXES])
    while latest and axes and not (is_new and latest - 1 <= place):
        other = active[latest - 1]
        if other["topic"] == it["topic"]:
            axes &= ~int(scripts.lanes[other["lane"], AXES])
        latest = other["earlier"]
    lane[AXES] = axes


@kernel
def begin_tweens(
    scripts: Scripts, table_of: Ints, active: Annotated[Array, ACTIVE], latest: Ints
) -> None:
    """Note where new tweens start, before any is written. `latest` is by row, and stays zeros."""
    any_began = False
    for place in range(len(active)):
        it = active[place]
        op, lane, target = scripts.ops[it["op"]], scripts.lanes[it["lane"]], it["target"]
        if op["kind"] != TWEEN or lane[COUNTED] != 0:
            continue
        it["topic"] = _topic(op, lane)  # Python may have begun it since it was listed.
        if op["writes"] != ELSEWHERE and target:
            if _has(op["column"])[table_of[target]]:
                _begin(op, lane, np.int64(target))
            else:
                it["python"] |= LACKS
        if lane[AXES]:
            it["earlier"], latest[target], any_began = latest[target], place + 1, True
    if any_began:
        for place in range(len(active)):
            if scripts.ops[active[place]["op"]]["kind"] == TWEEN:
                _take_over(scripts, active, place, np.int64(latest[active[place]["target"]]))
        for it in active:
            latest[it["target"]] = 0


@kernel
def count_lanes(
    scripts: Scripts,
    table_of: Ints,
    active: Annotated[Array, ACTIVE],
    steps: float,
    for_python: Longs,
) -> int:
    """Count each on by `steps`. Lists the places of those that need Python, and says how many."""
    count = 0
    for place in range(len(active)):
        it = active[place]
        op, lane, target = scripts.ops[it["op"]], scripts.lanes[it["lane"]], it["target"]
        lane[COUNTED] += steps
        is_last = lane[COUNTED] >= op["due"]
        if op["kind"] == TWEEN and lane[AXES]:
            share = 1.0 if is_last else eased(np.int64(op["ease"]), lane[COUNTED] / op["due"])
            if op["writes"] == ELSEWHERE:
                it["share"] = share
                it["python"] |= WRITES | LAST * is_last
            elif target and _has(op["column"])[table_of[target]]:
                _write(op, lane, np.int64(target), share, is_last)
        if op["kind"] == POLLED:
            it["python"] |= POLLS
        elif is_last and op["next"] and scripts.stage[it["row"]] == RUNNING:
            for column in range(LANE_WIDTH):
                lane[column] = 0
            lane[AT] = op["next"]
        elif is_last:
            it["python"] |= ENDS
        if it["python"]:
            for_python[count] = place
            count += 1
    return count
