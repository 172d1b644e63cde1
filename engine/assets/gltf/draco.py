"""Draco-compressed primitives, decoded by DracoPy."""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.gltf.entry import Entry


class Decoded(NamedTuple):
    attributes: dict[str, Array]
    """By glTF attribute name."""
    indices: Array | None


def decode(packed: Entry, data: memoryview) -> Decoded:
    import DracoPy

    try:
        mesh = DracoPy.decode(bytes(data))
    except Exception as error:
        raise packed.fault(f"cannot be decompressed ({error})") from None
    by_id = {each["unique_id"]: each["data"] for each in mesh.attributes}
    ids = packed.child("attributes")
    faces = getattr(mesh, "faces", None)
    return Decoded(
        {name: ids.choice(name, by_id) for name in ids.names()},
        None if faces is None else np.ravel(faces),
    )
