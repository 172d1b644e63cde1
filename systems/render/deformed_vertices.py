"""Vertices as the GPU would place them, worked out with numpy."""

from typing import SupportsIndex

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Floats
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels import layout
from stepframe.engine.maths import portable
from stepframe.engine.world.world import World
from stepframe.systems.render.render_list import EVERYTHING, RenderList


def deformed_vertices(world: World, root: SupportsIndex, alpha: float = 1.0) -> Floats:
    """(n, 3) world positions, after morphing and skinning, of every mesh in `root`'s subtree.

    Meshes come by ascending entity, hidden ones too.
    """
    checks.instance(world, World, "world").storage.row(root)  # It raises for a dead one.
    listed = RenderList()
    scene = listed._build(world, world.poses, checks.alpha(alpha), root, EVERYTHING)
    items = scene.items
    for entity in items.entities[items.states == layout.DROPPED][:1]:
        raise BadValueError(
            f"The mesh of {world.describe(entity)} has no place: a pose or a morph weight is not "
            "finite, or a joint was despawned. Mend or despawn it first."
        )
    parts = [np.zeros((0, 3))]
    for i in np.argsort(items.entities):
        mesh = scene.catalog.shared[items.kinds[i]].mesh
        weights = scene.weights[items.morphs[i] :, 0] if items.morphs[i] >= 0 else None
        points = mesh._deformed(weights, listed.palette(i))
        matrix = listed.world_matrices[i]
        parts.append(portable.matmul(points, matrix[:3, :3].T) + matrix[:3, 3])
    return np.concatenate(parts, dtype=np.float32)
