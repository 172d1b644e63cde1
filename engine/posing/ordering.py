"""The order of the components of one kind: each comes after those that move what it depends on.

So a hand finds a weapon where the other hand has put it, whichever entity is the older.
"""

from typing import Any

from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.spaces import parent_of


@helper
def enter(bundle: int, number: int, top: Any, reads: tuple[Any, Any, Any]) -> None:
    """Say which joint a component turns, with all below it, and which rows' poses it reads."""
    entry = rig.queue(bundle)[number]
    entry.top, entry.is_begun = max(as_row(top), 0), False
    entry.reads[0], entry.reads[1], entry.reads[2] = reads
    if entry.top:
        rig.movers(bundle)[entry.top] = number + 1


@helper
def _waited_for(bundle: int, number: int) -> Any:
    """A component that must move something before this one reads it, or -1.

    Of several above one row it is the highest. So where two wait for each other, as in eye contact,
    it is a target that is read too soon, and a joint is still turned after those above it.
    """
    queue, found = rig.queue(bundle), as_row(-1)
    for read in range(3):
        row, highest = as_row(queue[number].reads[read]), as_row(0)
        while row > 0:
            highest = as_row(rig.movers(bundle)[row]) or highest
            row = parent_of(bundle, row)
        if highest and not queue[highest - 1].is_begun:
            found = highest - 1
    return found


@subroutine
def put_in_order(bundle: int, count: int) -> None:
    """Fill each entry's `due`, by a depth-first search."""
    queue, done = rig.queue(bundle), 0
    for first in range(count):
        number = -1 if queue[first].is_begun else first
        queue[first].waiter = -1
        while number >= 0:
            entry = queue[number]
            entry.is_begun = True
            other = _waited_for(bundle, number)
            if other >= 0:
                queue[other].waiter, number = number, other
                continue
            if rig.movers(bundle)[entry.top] == number + 1:
                rig.movers(bundle)[entry.top] = 0
            queue[done].due, number = number, as_row(entry.waiter)
            done += 1
