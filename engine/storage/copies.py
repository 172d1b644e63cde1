"""Comparing an array with an earlier copy of it, and copying it only if it has changed."""

from stepframe.engine.arrays import Array

_WORTH_A_BUFFER = 1 << 14
"""Bytes. numpy takes as long to lend an array's memory as to copy this much."""


def holds(array: Array, content: bytes) -> bool:
    """Whether a C-contiguous array has just these bytes."""
    if len(content) < _WORTH_A_BUFFER:
        return array.tobytes() == content
    # Unlike `==`, `startswith` compares with any buffer in place.
    return len(content) == array.nbytes and content.startswith(array)  # type: ignore[arg-type]


def bytes_sharing(array: Array, earlier: bytes) -> bytes:
    """The bytes of a C-contiguous array. They are `earlier` itself if that is the same."""
    if len(earlier) < _WORTH_A_BUFFER:
        content = array.tobytes()
        return earlier if content == earlier else content
    return earlier if holds(array, earlier) else array.tobytes()
