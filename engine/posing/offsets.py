"""Adding each `JointOffset` to its joint."""

from stepframe.engine.arrays import Ints
from stepframe.engine.collision.vectors import UNTURNED, add, get, normalized, product
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.posing import rig
from stepframe.engine.posing.notes import pose_of, write
from stepframe.engine.posing.ordering import enter, put_in_order
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.spaces import (
    SAME,
    frame_in,
    inverted,
    parent_of,
    rotation_of,
    turn_into,
    way_out,
)


@kernel
def add_offsets(bundle: int, rows: Ints, spaces: Ints) -> None:
    """`spaces` has the row of each one's `space`, 0 for none, or -1 for one that is gone."""
    for number in range(len(rows)):
        row, space = as_row(rows[number]), as_row(spaces[number])
        enter(bundle, number, row, (row if space else 0, space, 0))
    put_in_order(bundle, len(rows))
    for place in range(len(rows)):
        number = rig.queue(bundle)[place].due
        row, space = as_row(rows[number]), as_row(spaces[number])
        if space < 0:
            continue
        position, rotation, scale = pose_of(bundle, row)
        shift = get(rig.offset_position(bundle)[row])
        turn = rotation_of(rig.offset_rotation(bundle)[row])
        above = frame_in(bundle, parent_of(bundle, row), space) if space else SAME
        shift = way_out(inverted(above), shift)
        if turn != UNTURNED:
            turned = product(turn_into(above, turn), rotation) if space else product(rotation, turn)
            rotation = normalized(turned)
        x, y, z = get(rig.offset_scale(bundle)[row])
        scale = scale[0] * x, scale[1] * y, scale[2] * z
        write(bundle, row, (add(position, shift), rotation, scale))
