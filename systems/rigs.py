"""Where a camera stands, after its rig."""

import numpy as np

from stepframe.components.rigs import Follow
from stepframe.engine.arrays import Doubles
from stepframe.engine.maths.orient import facing
from stepframe.engine.poses.composer import Composer
from stepframe.engine.world.world import World


def camera_pose(world: World, composer: Composer, entity: int) -> tuple[Doubles, int]:
    """A camera's (4, 4) render pose, and the row whose snaps it shares.

    A camera whose rig's target is gone stands at its own Transform.
    """
    follow: Follow | None = world._records[entity].get(Follow)
    if follow is not None and follow.target not in world._records:
        follow = None
    row = world._row(entity if follow is None else follow.target)
    pose = composer.matrix(row).astype(np.float64)
    if follow is not None:
        pose[:3, 3] += follow.offset
        pose[:3, :3] = facing(-np.asarray(follow.offset), np.array([0.0, 1.0, 0.0]))
    return pose, row
