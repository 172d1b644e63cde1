"""`FramePlanner`: from a world to the next frame's commands and buffers, with no GL."""

import weakref
from typing import SupportsIndex

import numpy as np

from stepframe.components.camera import Camera
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Ints, Masks, grown
from stepframe.engine.errors import StateError, warn
from stepframe.engine.kernels.views import cull_items, pack_instances
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Area, Batch, Command, RenderOp, object_commands
from stepframe.engine.render.frame import TONEMAPS, VIEW_UNIFORMS, Frame, View
from stepframe.engine.render.lights import LIGHT_UNIFORMS, SceneLights, write_light_uniforms
from stepframe.engine.world.world import World
from stepframe.systems import cameras
from stepframe.systems.lights import place_lights
from stepframe.systems.motion import MotionHistory
from stepframe.systems.scene import Scene, report_unusable_poses
from stepframe.systems.skin_palette import SkinPalette


class FramePlanner:
    """Plans one frame after another. Poses are composed once, however many views there are.

    `alignment` is the driver's for uniform blocks, in bytes. With `motion_vectors`, or when a
    camera has motion blur, each frame also carries where things were in the frame before.
    """

    def __init__(self, *, alignment: int = 256, motion_vectors: bool = False) -> None:
        step = np.lcm(checks.integer(alignment, "alignment", 1), 16).item()
        self._lights_bytes = -(-LIGHT_UNIFORMS.itemsize // step) * step
        self._view_bytes = self._lights_bytes + -(-VIEW_UNIFORMS.itemsize // step) * step
        self._motion_vectors = checks.flag(motion_vectors, "motion_vectors")
        self._world: weakref.ref[World] | None = None
        self._scene: Scene
        self._motion: MotionHistory | None = None
        self._warned: set[str] = set()
        self._lights = SceneLights()
        self._uniforms: Floats = np.zeros(0, np.float32)
        self._instances: Floats = np.zeros((0, 16), np.float32)
        self._previous: Floats = np.zeros((0, 16), np.float32)
        self._visible: Ints = np.zeros(0, np.int32)
        self._runs: Ints = np.zeros((0, 4), np.int32)
        self._packed = 0

    def plan(self, world: World, size: tuple[int, int], *, alpha: float | None = None) -> Frame:
        """The next frame, for a target of `size` pixels. `alpha` defaults to the clock's."""
        checks.instance(world, World, "world")
        frame = Frame(checks.size(size))
        blend = world.time.alpha if alpha is None else checks.alpha(alpha)
        if self._world is None or self._world() is not world:
            self._world, self._scene = weakref.ref(world), Scene(world)
            self._motion, self._warned = None, set()
        if not world.count(Camera):
            self._warn_once(
                "There is no camera. Add one: world.spawn(sf.Transform(), sf.Camera())."
            )
        viewports = cameras.viewports(world, frame.size)
        every = [camera for _, layers in viewports for _, camera in layers]
        if not every:
            return frame
        lights = self._prepare(world, blend, every)
        for area, layers in viewports:
            shots = (cameras.shoot(world, self._scene.composer, *layer, area) for layer in layers)
            commands: list[Command] = []
            for shot in shots:
                if shot is None:
                    report_unusable_poses(world)
                else:
                    commands += self._plan_layer(frame, shot, area, lights)
            if commands:
                start, stop = (
                    Command(RenderOp.START_VIEWPORT, area),
                    Command(RenderOp.STOP_VIEWPORT),
                )
                frame.commands += [start, *commands, stop]
        frame.uniforms = self._uniforms[: len(frame.views) * self._view_bytes // 4]
        frame.instances = self._instances[: self._packed]
        frame.motion = self._previous[: self._packed] if self._motion else None
        frame.weights, frame.palettes = self._scene.weights, self._scene.palettes
        return frame

    def palette(self, entity: SupportsIndex) -> SkinPalette:
        """The palette that a skinned entity of the latest planned world is drawn from."""
        world = None if self._world is None else self._world()
        if world is None:
            raise StateError("The planner has no world yet. Call plan(world, size) first.")
        return SkinPalette._of(world, self._scene, entity)

    def _prepare(self, world: World, alpha: float, every: list[Camera]) -> tuple[Floats, Masks]:
        """Do what all views share. Returns the placed lights."""
        scene, mask = self._scene, 0
        for camera in every:
            mask |= int(camera.layer_mask)
        scene.build(world, world._history.arrays, alpha, 0, mask)
        if self._motion_vectors or any(camera.motion_blur for camera in every):
            self._motion = self._motion or MotionHistory()
            self._motion.advance(scene)
        else:
            self._motion = None
        self._packed = 0
        self._uniforms = grown(self._uniforms, len(every) * self._view_bytes // 4)
        return place_lights(world, scene.composer, scene.visibility)

    def _plan_layer(
        self, frame: Frame, shot: cameras.Shot, area: Area, lights: tuple[Floats, Masks]
    ) -> list[Command]:
        to_clip = shot.projection @ shot.view
        planes, mask = lens.frustum(to_clip), int(shot.camera.layer_mask)
        at = len(frame.views) * self._view_bytes
        self._lights._fill(*lights, mask, shot.eye, planes)  # type: ignore[arg-type]
        frame.lights_dropped += self._lights.dropped
        write_light_uniforms(self._uniforms, at // 4, self._lights, *shot.eye.tolist())
        self._write_view_uniforms(at + self._lights_bytes, shot, area, to_clip)
        visible = self._cull(shot, planes, mask)
        batches = self._pack(visible)
        if not len(lights[0]) and not all(batch.material.unlit for batch in batches):
            self._warn_once(
                "There are lit meshes but no light, so they are black. Add one, as in "
                "world.spawn(sf.Transform(), sf.DirectionalLight()), or use Material(unlit=True)."
            )
        view = View(
            shot.entity, area, shot.view.astype(np.float32), shot.projection.astype(np.float32),
            shot.camera.motion_blur, at, at + self._lights_bytes, visible,
            self._scene.items.entities,
        )  # fmt: skip
        frame.views.append(view)
        start, stop = Command(RenderOp.START_LAYER, view), Command(RenderOp.STOP_LAYER, view)
        return [start, *object_commands(batches), stop]

    def _write_view_uniforms(
        self, at: int, shot: cameras.Shot, area: Area, to_clip: np.ndarray
    ) -> None:
        camera = shot.camera
        previous = self._motion.previous_to_clip(shot, to_clip) if self._motion else to_clip
        block = self._uniforms[at // 4 : (at + VIEW_UNIFORMS.itemsize) // 4].reshape(-1, 4)
        block[:4], block[4:8] = to_clip, previous
        block[8] = *shot.view[2, :3], camera.orthographic_height is not None
        block[9] = camera.exposure, TONEMAPS.index(camera.tonemap), area.width, area.height

    def _cull(self, shot: cameras.Shot, planes: Floats, mask: int) -> Ints:
        """The items in view, in drawing order."""
        items, catalog = self._scene.items, self._scene.catalog
        self._visible = grown(self._visible, self._packed + len(items.rows) + 1)
        room = self._visible[self._packed :]
        visible = room[: cull_items(planes, mask, self._scene.ends, items, room)]
        if catalog.any_blended:
            groups = catalog.blend_group[items.kinds[visible]]
            places = np.flatnonzero(groups)
            blended = visible[places]
            nearness = items.spheres[blended, :3] @ shot.view[2, :3]
            visible[places] = blended[np.lexsort((nearness, groups[places]))]
        return visible

    def _pack(self, visible: Ints) -> list[Batch]:
        scene, first = self._scene, self._packed
        self._packed += len(visible)
        self._instances = grown(self._instances, self._packed)
        self._runs = grown(self._runs, len(visible))
        out, records = self._instances[first:], scene.palettes.arrays.records
        count = pack_instances(
            scene.composer.arrays,
            records,
            scene.items,
            visible,
            out,
            out.view(np.int32),
            self._runs,
        )
        if self._motion:
            self._previous = grown(self._previous, self._packed)
            self._motion.previous.take(visible, 0, self._previous[first : self._packed], "clip")
        kinds = scene.catalog.shared.values
        return [
            Batch(kinds[kind].mesh, kinds[kind].material, bool(mirrored), first + start, length)
            for kind, mirrored, start, length in self._runs[:count].tolist()
        ]

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)
