"""Stage: the uniform block that tells shaders of a camera, or of one of its passes."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from stepframe.components.atmosphere import Fog, Sky
from stepframe.engine.arrays import Doubles, Floats
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.kernels import blocks, layout
from stepframe.engine.kernels.views import bin_lights, write_view
from stepframe.engine.render import lens
from stepframe.engine.render.frame import TONEMAPS, Frame, History, View
from stepframe.engine.render.uniforms import SETTINGS, Staging
from stepframe.engine.world.world import World
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.motion import MotionHistory
from stepframe.systems.render.scene import Scene

T = TypeVar("T", Sky, Fog)

NO_PASS = -1
"""In place of a pass's number: the camera's own block."""

_BYTES = blocks.VIEW_UNIFORMS.itemsize
_NO_FOG = _NO_SKY = (0.0,) * 5
_FARTHEST = 1e38  # A camera's far may be beyond what float32 holds.


class ViewBlocks:
    """Writes `VIEW_UNIFORMS` blocks into the frame's uniforms. A block is known by its offset."""

    def __init__(self, scene: Scene, staging: Staging) -> None:
        self._scene = scene
        self._staging = staging
        self.planes: Floats = np.zeros((6, 4), np.float32)
        """The frustum of the block that was written last."""
        self.skies: list[Sky] = []
        """Those that are not hidden."""
        self._fogs: list[Fog] = []
        self._listed_at = -1
        self._to_clip = np.zeros((4, 4))
        self._motion: MotionHistory | None = None
        self._seconds = 0.0
        self._size = 0, 0
        """Of the viewport whose `settings` were made last."""
        self.jitter: tuple[float, float] | None = None
        """How far the blocks that are written next shift clip space."""

    def begin(self, world: World, motion: MotionHistory | None) -> None:
        scene = self._scene
        self._motion = motion
        if self._listed_at != scene.store.version:
            self._listed_at = scene.store.version
            self.skies = self._shown(world, Sky)
            self._fogs = self._shown(world, Fog)
        time = world.time
        self._seconds = max(time.elapsed - (1 - scene.composer.alpha) * time.dt, 0.0)

    def settings(self, frame: Frame, view: View, shot: Shot, backdrop: bool) -> Sequence[float]:
        """The floats of `SETTINGS`, as blocks.glsl names them. Call it before a camera's `write`.

        It also gives `view` its sky, fog and history. `backdrop` is whether the camera is the first
        in a viewport that is cleared.
        """
        camera = shot.camera
        area = view.area
        self._size = area.width, area.height
        self.jitter = (
            self._follow_history(view, shot, backdrop) if camera.temporal_antialiasing else None
        )
        mask = int(camera.layer_mask)
        target_height = (frame.size if area.target is None else area.target.size)[1]
        return (
            area.x,
            target_height - area.y - area.height,
            area.width,
            area.height,
            *(self._fog(view, mask) if self._fogs else _NO_FOG),
            *(self._sky(view, mask, backdrop) if self.skies else _NO_SKY),
            camera.exposure,
            TONEMAPS.index(camera.tonemap),
            camera.near,
            min(camera.far, _FARTHEST),
            self._seconds,
            0.0,  # Padding.
        )

    def write(self, shot: Shot, number: int, settings: Sequence[float], reach: float) -> int:
        """Write the block of a camera's pass `number`, and `planes`. Returns its offset.

        `reach` is how far the pass's own shader may move a vertex.
        """
        at = self._staging.reserve(_BYTES)
        block = self._staging.floats[at // 4 :]
        margin = max(self._scene.catalog.reach, reach)
        write_view(shot.view, shot.projection, margin, self._to_clip, self.planes, block)
        SETTINGS.pack_into(block.data, 4 * blocks.VIEW_SETTINGS, *settings)
        if self._motion:
            previous = self._motion.previous_to_clip(shot, number, self._size, self._to_clip.copy())
            if self.jitter:
                # Both frames are shifted alike, so that motion vectors are free of the jitter.
                previous = lens.nudged(previous, self.jitter)
                projection = lens.nudged(shot.projection, self.jitter)
                write_view(shot.view, projection, margin, self._to_clip, self.planes, block)
            block[blocks.VIEW_JITTER : blocks.VIEW_JITTER + 2] = self.jitter or 0
            start = blocks.VIEW_PREVIOUS_TO_CLIP
            block[start : start + previous.size] = previous.ravel()
        return at

    def write_light_grid(self, at: int, shot: Shot, lights_at: int, count: int) -> None:
        """Note which cells of the view each of a light block's `count` punctual lights reaches."""
        start = at // 4
        grid = self._staging.bits[start + blocks.VIEW_LIGHT_GRID : start + _BYTES // 4]
        bin_lights(shot.view, shot.projection, count, self._staging.floats[lights_at // 4 :], grid)

    def write_clip_plane(self, at: int, plane: Doubles) -> None:
        start = blocks.VIEW_CLIP_PLANE
        self._staging.block(at, _BYTES)[start : start + len(plane)] = plane

    def _follow_history(self, view: View, shot: Shot, backdrop: bool) -> tuple[float, float]:
        """Returns this frame's jitter."""
        assert self._motion is not None
        view.history = History(self._motion.age(shot), is_over_another=not backdrop)
        x, y = lens.jitter(view.history.age)
        return 2 * x / view.area.width, 2 * y / view.area.height

    def _shown(self, world: World, kind: type[T]) -> list[T]:
        if not world.storage.has(kind):
            return []
        flags = self._scene.visibility.flags
        row = world.storage.row
        return [
            each for entity, each in world.query(kind) if not flags[row(entity)] & layout.HIDDEN
        ]

    def _fog(self, view: View, mask: int) -> tuple[Any, ...]:
        for fog in self._fogs:
            if int(fog.layer_mask) & mask:
                view.foggy = True
                return *fog.color, fog.density, fog.start
        return _NO_FOG

    def _sky(self, view: View, mask: int, backdrop: bool) -> tuple[Any, ...]:
        for sky in self.skies:
            if int(sky.layer_mask) & mask:
                view.sky = sky.panorama or Panorama.gradient()
                view.shows_sky = backdrop and sky.visible
                turn = math.cos(sky.rotation), math.sin(sky.rotation)
                has_sun_disc = sky.panorama is None
                return sky.intensity, *turn, sky.blur, has_sun_disc
        return _NO_SKY
