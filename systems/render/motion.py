"""Stage: where items and cameras were in the frame before, for motion vectors."""

import numpy as np

from stepframe.engine.arrays import Doubles, Floats, grown
from stepframe.engine.kernels.blocks import MOTION_WORDS
from stepframe.engine.kernels.items import KEY_WIDTH, Trail, track_motion
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.scene import Scene


class MotionHistory:
    """Whatever missed the frame before, or has snapped since, counts as having stood still."""

    def __init__(self) -> None:
        self.previous: Floats = np.zeros((0, MOTION_WORDS), np.float32)
        """A `MOTION` for each of the scene's items."""
        self._trail = Trail(np.zeros((0, 12), np.float32), np.zeros((0, KEY_WIDTH), np.int64), 0, 0)
        self._stamp = 0
        """Of this frame's pass over the poses."""
        self._cameras: dict[tuple[int, ...], Doubles] = {}
        self._earlier_cameras: dict[tuple[int, ...], Doubles] = {}
        self._ages: dict[int, int] = {}
        self._earlier_ages: dict[int, int] = {}

    def advance(self, scene: Scene) -> None:
        """Call once a frame, after the scene is built."""
        store = scene.store
        trail = self._trail = Trail(
            matrices=grown(self._trail.matrices, store.slots_used),
            keys=grown(self._trail.keys, store.slots_used),
            frame=self._trail.frame + 1,
            since=self._stamp,
        )
        self._stamp = scene.composer.stamp
        self._earlier_cameras = self._cameras
        self._cameras = {}
        self._earlier_ages = self._ages
        self._ages = {}
        self.previous = grown(self.previous, len(scene.items.rows))
        composed = scene.composer.arrays
        records = scene.palettes.arrays.records
        track_motion(store.tree, store.slots, composed, records, scene.items, trail, self.previous)

    def age(self, shot: Shot) -> int:
        """For how many frames in a row this has been asked of a camera, since it last snapped."""
        is_cut = shot.snapped > self._trail.since
        self._ages[shot.entity] = 0 if is_cut else self._earlier_ages.get(shot.entity, -1) + 1
        return self._ages[shot.entity]

    def previous_to_clip(
        self, shot: Shot, number: int, size: tuple[int, int], to_clip: Doubles
    ) -> Doubles:
        """`number` tells a camera's passes apart. A viewport of a new `size` starts afresh."""
        key = shot.entity, number, *size
        self._cameras[key] = to_clip
        if shot.snapped > self._trail.since:
            return to_clip
        return self._earlier_cameras.get(key, to_clip)
