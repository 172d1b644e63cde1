"""EXT_mesh_gpu_instancing: the poses, in a node's space, at which its mesh is drawn."""

import numpy as np

from stepframe.engine.arrays import Floats
from stepframe.engine.assets import limits, surface
from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.entry import LARGEST, Entry

Pose = tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...]]
"""Position, unit rotation and scale."""

_DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


def read_instances(
    document: Document, accessors: Accessors, node: Entry, before: int
) -> list[Pose]:
    """Empty for an ordinary node. `before` is how many nodes the model has without these."""
    extension = node.extension("EXT_mesh_gpu_instancing")
    if extension is None or "mesh" not in node:
        return []
    attributes = extension.child("attributes")
    # An attribute of the file's own, such as _ID, tells the count as well as any.
    counts = {
        accessors.find(attributes, name).integer("count", low=1) for name in attributes.names()
    }
    if len(counts) > 1:
        raise attributes.fault(f"has both {min(counts):,} and {max(counts):,} instances")
    if not counts:
        return []
    if "skin" in node:
        document.reading.warn(f"{node} is drawn once: its joints place it, and not its instances.")
        return []
    count = counts.pop()
    limits.check(f"the model, with {attributes},", before + count, limits.NODES, "nodes")
    positions, rotations, scales = (_part(accessors, attributes, name, count) for name in _DEFAULTS)
    parts = positions, surface.unit_rows(rotations, _DEFAULTS["ROTATION"]), scales
    return list(zip(*(map(tuple, part.tolist()) for part in parts), strict=True))


def _part(accessors: Accessors, attributes: Entry, name: str, count: int) -> Floats:
    default = np.array(_DEFAULTS[name], np.float32)
    if name not in attributes:
        return np.tile(default, (count, 1))
    accessor = accessors.find(attributes, name)
    values = accessors.finite(accessor, f"VEC{len(default)}")
    if np.abs(values).max() > LARGEST:
        raise accessor.fault(f"holds a number that is not within {LARGEST:g} of zero")
    return values
