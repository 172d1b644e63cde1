"""The nodes of a search, and the queue of those that wait, which is a binary heap."""

from typing import Any

from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import parts


@helper
def begin(mesh: int) -> None:
    """Forget the search before."""
    state = parts.state(mesh)
    state.stamp += 1
    state.used = state.queued = 0


@helper
def is_full(mesh: int) -> Any:
    return parts.state(mesh).used == len(parts.nodes(mesh))


@helper
def new_node(mesh: int, kind: Any, entry: Any, parent: Any) -> Any:
    """Once they are all used this gives the last one again, so check `is_full` before a `pop`."""
    state = parts.state(mesh)
    state.used = min(state.used + 1, len(parts.nodes(mesh)))
    node = parts.nodes(mesh)[state.used - 1]
    node.kind, node.entry, node.parent, node.trail = kind, entry, parent, parts.NONE
    return state.used - 1


@subroutine
def push(mesh: int, node: int, key: float) -> None:
    state, queue = parts.state(mesh), parts.queue(mesh)
    at = state.queued
    if at == len(queue):
        return
    state.queued += 1
    # Among equal keys the newest comes first, since it has got the farthest.
    while at and key <= queue[(at - 1) >> 1].key:
        above = (at - 1) >> 1
        queue[at].key, queue[at].node = queue[above].key, queue[above].node
        at = above
    queue[at].key, queue[at].node = key, node


@subroutine
def pop(mesh: int) -> int:
    """Take out the node with the least key. There must be one."""
    state, queue = parts.state(mesh), parts.queue(mesh)
    first: int = queue[0].node
    state.queued -= 1
    key, node = queue[state.queued].key, queue[state.queued].node
    at, below = 0, 1
    while below < state.queued:
        below += queue[below + 1].key < queue[below].key
        if queue[below].key >= key:
            break
        queue[at].key, queue[at].node = queue[below].key, queue[below].node
        at, below = below, 2 * below + 1
    queue[at].key, queue[at].node = key, node
    return first
