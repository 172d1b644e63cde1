"""The fan of polygons round a vertex, and the parts that shut doors cut it into."""

from typing import Any

from stepframe.engine.collision.vectors import get, sub
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.parts import NONE, WALL
from stepframe.engine.navigation.surface import turn


@helper
def swing(mesh: int, side: Any, is_leftwards: Any) -> tuple[Any, Any]:
    """The next polygon round the start of a side, and its side that starts there; or NONE."""
    sides = parts.sides(mesh)
    crossed = sides[sides[side].previous if is_leftwards else side]
    if parts.shut(mesh)[crossed.gate]:
        return NONE, NONE
    return crossed.beyond + 0, (crossed.twin if is_leftwards else sides[crossed.twin].next) + 0


@subroutine
def swing_to_the_end(mesh: int, side: int, is_leftwards: bool) -> int:
    """The last side that `swing` comes to from this one, or NONE if there is floor all round."""
    last = side
    following = swing(mesh, side, is_leftwards)[1]
    while following != NONE and following != side:
        last, following = following, swing(mesh, following, is_leftwards)[1]
    return last if following == NONE else NONE


@subroutine
def is_in_a_nook(mesh: int, side: int) -> bool:
    """Whether a shut door leaves less than half a turn of floor round the start of a side.

    No path turns there. And since the way to that part of the fan is no way to its other parts,
    a search must not count the vertex as reached.
    """
    sides = parts.sides(mesh)
    first, last = swing_to_the_end(mesh, side, False), swing_to_the_end(mesh, side, True)
    if first == NONE:
        return False
    right, left = sides[first], sides[sides[last].previous]
    vertex = get(right.point)
    is_narrow = turn(sub(get(sides[right.next].point), vertex), sub(get(left.point), vertex)) > 0
    return bool(is_narrow and not right.gate == left.gate == WALL)
