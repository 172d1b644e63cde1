"""Stage: the commands of each viewport. A camera's are a layer, made by the stages of one view."""

from collections.abc import Sequence

from stepframe.components.outlined import Outlined
from stepframe.engine.arrays import Doubles
from stepframe.engine.errors import warn
from stepframe.engine.render import lens
from stepframe.engine.render.commands import (
    Area,
    Batch,
    Command,
    PlannedPass,
    RenderOp,
    object_commands,
    state_commands,
)
from stepframe.engine.render.extras import Extra
from stepframe.engine.render.frame import Frame, View
from stepframe.engine.render.passes import Pass
from stepframe.engine.render.targets import in_drawing_order
from stepframe.engine.render.uniforms import Staging
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.render.batching import Instances
from stepframe.systems.render.cameras import Shot, Viewports, shoot
from stepframe.systems.render.culling import Culler
from stepframe.systems.render.drawing import Additions, Drawers
from stepframe.systems.render.lights import FrameLights
from stepframe.systems.render.motion import MotionHistory
from stepframe.systems.render.outlines import Outlines
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.shadows import ShadowPlanner
from stepframe.systems.render.view_blocks import NO_PASS, ViewBlocks

_STOP_VIEWPORT = Command(RenderOp.STOP_VIEWPORT)
_START_MULTIPASS = Command(RenderOp.START_MULTIPASS)


class ViewportPlanner:
    """It does not hold the world."""

    def __init__(
        self,
        scene: Scene,
        staging: Staging,
        instances: Instances,
        culler: Culler,
        lights: FrameLights,
        shadows: ShadowPlanner,
        drawers: Drawers,
    ) -> None:
        self._scene = scene
        self._instances = instances
        self._lights = lights
        self._shadows = shadows
        self._blocks = ViewBlocks(scene, staging)
        self._culler = culler
        self._outlines = Outlines(scene, instances, culler)
        self._drawers = drawers
        self._has_warned_of_dark = False

    def plan(
        self, world: World, frame: Frame, viewports: Viewports, motion: MotionHistory | None
    ) -> list[Command]:
        """Also fills in `frame.views`, and asks for the shadows that each view needs."""
        self._blocks.begin(world, motion)
        self._culler.begin()
        planned = []
        any_to_texture = False
        for area, cameras in viewports:
            commands = [Command(RenderOp.START_VIEWPORT, area)]
            for entity, camera in cameras:
                shot = shoot(world, self._scene.composer, entity, camera, area)
                if shot is None:
                    report_unusable_poses(world.poses)
                else:
                    backdrop = len(commands) == 1 and area.clear_color is not None
                    commands += self._layer(world, frame, shot, area, backdrop)
            if len(commands) > 1:
                commands.append(_STOP_VIEWPORT)
                planned.append(commands)
                any_to_texture |= area.target is not None
        if any_to_texture:
            return in_drawing_order(planned)
        in_order: list[Command] = []
        for commands in planned:
            in_order += commands
        return in_order

    def _layer(
        self, world: World, frame: Frame, shot: Shot, area: Area, backdrop: bool
    ) -> list[Command]:
        camera = shot.camera
        blocks = self._blocks
        view = View(shot.entity, area, shot.view, shot.projection, self._scene.items.entities)
        view.bloom = camera.bloom
        view.motion_blur = camera.motion_blur
        view.ambient_occlusion = camera.ambient_occlusion
        view.effects = camera.effects
        view.is_agx = camera.tonemap == "agx"
        frame.views.append(view)

        settings = blocks.settings(frame, view, shot, backdrop)
        view.uniforms_at = blocks.write(shot, NO_PASS, settings, 0.0)
        lights = self._lights.choose(view, shot, blocks.planes)
        frame.lights_dropped += lights.dropped
        if lights.count:
            blocks.write_light_grid(view.uniforms_at, shot, view.lights_at, lights.count)
        if camera.shadows and self._shadows.are_cast_by(lights):
            frame.shadows_dropped += self._shadows.request(view, shot, lights, blocks.planes)
        extras = []
        if drawers := self._drawers.now(world):
            extras = Additions(self._scene, self._instances, shot).collect(world, drawers)

        commands = [Command(RenderOp.START_LAYER, view)]
        if camera.passes:
            commands += self._multipass(view, shot, settings, extras)
        else:
            batches = self._batches(view, shot, int(camera.layer_mask), extras)
            if camera.ambient_occlusion:
                view.occluders = _occluders(batches)
            commands += object_commands(batches)
        if self._scene.store.holds(Outlined):
            self._add_outlines(view, shot, settings, extras)
        commands.append(Command(RenderOp.STOP_LAYER, view))
        return commands

    def _batches(self, view: View, shot: Shot, pass_mask: int, extras: list[Extra]) -> list[Batch]:
        """Cull by the block that was written last, and pack what is left."""
        view_mask = int(shot.camera.layer_mask)
        visible = self._culler.cull(self._blocks.planes, shot.view, view_mask, pass_mask)
        levels = None
        if self._culler.detail:
            visible, levels = self._culler.in_detail(shot, view.area, visible)
        view._items.append(visible)
        if extras:
            extras = [e for e in extras if e.layer_mask & view_mask and e.layer_mask & pass_mask]
        batches = self._instances.pack(visible, levels, shot.view, extras)
        if not (len(self._lights.placed.masks) or self._blocks.skies or self._has_warned_of_dark):
            self._warn_if_lit(batches)
        return batches

    def _multipass(
        self, view: View, shot: Shot, settings: Sequence[float], extras: list[Extra]
    ) -> list[Command]:
        commands = [_START_MULTIPASS]
        before = None
        for number, each in enumerate(shot.camera.passes):
            moved, mirror = _seen_by(each, shot)
            shader = each.material and each.material.shader
            at = self._blocks.write(moved, number, settings, shader.reach if shader else 0.0)
            if count := self._lights.chosen.count:
                self._blocks.write_light_grid(at, moved, view.lights_at, count)
            batches = self._batches(view, moved, each.layer_mask, extras)
            if each.material:
                batches = [batch._replace(material=each.material) for batch in batches]
            if mirror is not None:
                self._blocks.write_clip_plane(at, mirror)
                batches = [batch._replace(mirrored=not batch.mirrored) for batch in batches]
            planned = PlannedPass(each, at, _occluders(batches) if view.ambient_occlusion else ())
            commands += state_commands(before, each)
            commands.append(Command(RenderOp.START_MULTIPASS_PASS, planned))
            commands += object_commands(batches)
            commands.append(Command(RenderOp.STOP_MULTIPASS_PASS, planned))
            before = each
        return commands + state_commands(before, None)

    def _add_outlines(
        self, view: View, shot: Shot, settings: Sequence[float], extras: list[Extra]
    ) -> None:
        view.outlines = self._outlines.plan(view, shot, extras)
        view.outlines_at = view.uniforms_at
        if view.outlines and view.history:
            self._blocks.jitter = None
            view.outlines_at = self._blocks.write(shot, NO_PASS, settings, 0.0)
            if not shot.camera.passes:
                view.outline_occluders = self._outlines.occluders(view, shot, extras)

    def _warn_if_lit(self, batches: list[Batch]) -> None:
        if not all(batch.material.unlit for batch in batches):
            self._has_warned_of_dark = True
            warn(
                "There are lit meshes but no light, so they are black. Add one, as in "
                "world.spawn(sf.Transform(), sf.DirectionalLight()), or use Material(unlit=True)."
            )


def _occluders(batches: list[Batch]) -> list[Batch]:
    """The solid surfaces, or nothing if none of them is lit and so could be dimmed."""
    solid = [b for b in batches if b.mesh.mode == "triangles" and not b.material._blended]
    return [] if all(batch.material.unlit for batch in solid) else solid


def _seen_by(settings: Pass, shot: Shot) -> tuple[Shot, Doubles | None]:
    """The camera as a pass moves it, and the plane of the pass's mirror."""
    view, projection = lens.shifted(shot.view, shot.projection, settings.eye_shift, settings.focus)
    plane = None
    if settings.mirror is not None:
        plane = lens.mirror_plane(*settings.mirror)
        view = lens.reflected(view, plane)
    return shot._replace(view=view, projection=projection), plane
