"""Stage: a world-space sphere around each item, and whether it is upright, mirrored or dropped."""

import numpy as np

from stepframe.engine.kernels.items import bound_deformed_items, bound_rigid_items
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.render.scene import Scene


def bound_items(world: World, scene: Scene) -> None:
    """A rigid item keeps its sphere until it moves, is listed anew or a mesh is updated."""
    catalog = scene.catalog
    composed = scene.composer.arrays
    items = scene.items
    rows = scene.moved
    if scene.bounded_for != catalog.bounds_version:
        rows = scene.anchors
    elif len(scene.unbounded):
        rows = np.concatenate([rows, scene.unbounded])
    scene.bounded_for = catalog.bounds_version
    all_finite = not len(rows) or bound_rigid_items(
        composed.matrices,
        catalog.shapes.spheres,
        catalog.shared.ids,
        scene.item_of,
        rows,
        items.spheres,
        items.states,
        scene.scratch,
    )
    if len(scene.unbounded):
        scene.unbounded = np.zeros(0, np.int32)
    if len(scene.deformed):
        columns = (*composed, *catalog.shapes, *scene.palettes.arrays, *items)
        all_finite &= bound_deformed_items(columns, scene.weights, scene.deformed)
    if not all_finite:
        report_unusable_poses(world.poses)
