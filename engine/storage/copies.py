"""Copying an array only if it has changed."""

from stepframe.engine.arrays import Array

_WORTH_A_BUFFER = 1 << 14
"""Bytes. numpy takes as long to lend an array's memory as to copy this much."""


def bytes_sharing(array: Array, earlier: bytes) -> bytes:
    """The bytes of a C-contiguous array. They are `earlier` itself if that is the same."""
    if len(earlier) < _WORTH_A_BUFFER:
        content = array.tobytes()
        return earlier if content == earlier else content
    # Unlike `==`, `startswith` compares with any buffer in place.
    is_same = len(earlier) == array.nbytes and earlier.startswith(array)  # type: ignore[arg-type]
    return earlier if is_same else array.tobytes()
