"""The program that decodes Draco data for `draco`. It imports nothing of ours, to start quickly.

It reads a pickle of (streams, most bytes) and writes a pickle of each stream's outcome in turn.
At the first stream that fails it says why on stderr, and ends.
"""

import contextlib
import pickle
import sys
from typing import IO, Any

Outcome = tuple[dict[int, Any], Any]
"""Attribute arrays by their Draco id, and the indices, which are None for a point cloud."""


def decode_all(streams: list[bytes], most_bytes: int, output: IO[bytes]) -> str:
    """Write the outcomes to `output`. Returns why a stream failed, if one did."""
    import DracoPy

    for stream in streams:
        try:
            mesh = DracoPy.decode(stream)
            found = {each["unique_id"]: each["data"] for each in mesh.attributes}
            indices = mesh.faces.ravel() if isinstance(mesh, DracoPy.DracoMesh) else None
        except Exception as error:  # DracoPy's errors have no base class of their own.
            return str(error) or type(error).__name__
        arrays = {key: array for key, array in found.items() if array is not None}
        most_bytes -= sum(each.nbytes for each in (*arrays.values(), indices) if each is not None)
        if most_bytes < 0:
            return "it is past the limit on decoded size"
        pickle.dump((arrays, indices), output)
        output.flush()
    return ""


def main() -> None:
    streams, most_bytes = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":  # Other systems lack this limit, or do not enforce it.
        import resource

        room = most_bytes + 2**30  # For Python, numpy and the library themselves.
        with contextlib.suppress(ValueError, OSError):  # There is a lower limit already.
            resource.setrlimit(resource.RLIMIT_AS, (room, room))
    sys.exit(decode_all(streams, most_bytes, sys.stdout.buffer) or None)


if __name__ == "__main__":
    main()
