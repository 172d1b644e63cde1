"""`FramePlanner`: from a world to the next frame's commands and buffers, with no GL."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import SupportsIndex

from stepframe.components.renderable import Renderable
from stepframe.engine import checks
from stepframe.engine.arrays import Longs
from stepframe.engine.errors import StateError, warn
from stepframe.engine.render.frame import NO_SHADOW_KEYS, Frame
from stepframe.engine.render.uniforms import Staging
from stepframe.engine.text.atlas import Atlas
from stepframe.engine.text.canvas import Canvas
from stepframe.engine.world.world import World
from stepframe.systems.hud.layout import has_elements
from stepframe.systems.hud.painter import HudPainter
from stepframe.systems.render.batching import Instances
from stepframe.systems.render.bounds import bound_items
from stepframe.systems.render.cameras import Cameras
from stepframe.systems.render.commands import ViewportPlanner
from stepframe.systems.render.culling import Culler
from stepframe.systems.render.drawing import Drawers
from stepframe.systems.render.lights import FrameLights
from stepframe.systems.render.motion import MotionHistory
from stepframe.systems.render.palettes import prepare_palettes
from stepframe.systems.render.poses import compose_poses
from stepframe.systems.render.render_list import list_items
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.shadows import ShadowPlanner
from stepframe.systems.render.skin_palette import SkinPalette

_LARGEST_SHADOW_ATLAS = 8192


class FramePlanner:
    """Plans one frame after another. Poses are composed once, however many views there are.

    `alignment` is the driver's for uniform blocks, in bytes, and `max_texture` its longest side
    for a texture. With `motion_vectors`, or when a camera has motion blur or temporal
    anti-aliasing, each frame also carries where things were in the frame before.
    """

    def __init__(
        self, *, alignment: int = 256, max_texture: int = 8192, motion_vectors: bool = False
    ) -> None:
        self._alignment = checks.integer(alignment, "alignment", 1)
        side = min(checks.integer(max_texture, "max_texture", 1024), _LARGEST_SHADOW_ATLAS)
        self._largest_atlas = 1 << (side.bit_length() - 1)  # Rounded down to a power of two.
        self._motion_vectors = checks.flag(motion_vectors, "motion_vectors")
        self._canvas = Canvas(Atlas())
        """The HUD's glyphs, which serve one world after another."""
        self._world: weakref.ref[World] | None = None
        self._stages: _Stages
        self._plans_hud = True
        self._held_shadows: Longs = NO_SHADOW_KEYS
        """The keys of the shadow maps that the next plan leaves out, since a back end has them."""

    def plan(self, world: World, size: tuple[int, int], *, alpha: float | None = None) -> Frame:
        """The next frame, for a target of `size` pixels. `alpha` defaults to the clock's."""
        held, self._held_shadows = self._held_shadows, NO_SHADOW_KEYS
        checks.instance(world, World, "world")
        frame = Frame(size if _is_plain_size(size) else checks.size(size))
        blend = world.time.alpha if alpha is None else checks.alpha(alpha)
        if self._world is None or self._world() is not world:
            self._stages = _Stages(world, self._alignment, self._largest_atlas, self._canvas)
            self._world = weakref.ref(world)
        self._stages.plan(world, frame, blend, self._motion_vectors, held)
        if self._plans_hud and all(frame.size):
            frame._commands += self._stages.hud.plan(world, frame, blend)
        return frame

    @contextmanager
    def _without_hud(self) -> Iterator[None]:
        self._plans_hud = False
        try:
            yield
        finally:
            self._plans_hud = True

    def palette(self, entity: SupportsIndex) -> SkinPalette:
        """The palette that a skinned entity of the latest planned world is drawn from."""
        world = None if self._world is None else self._world()
        if world is None:
            raise StateError("The planner has no world yet. Call plan(world, size) first.")
        return SkinPalette._of(world, self._stages.scene, entity)


class _Stages:
    """What a planner keeps for one world. It does not hold that world."""

    def __init__(self, world: World, alignment: int, largest_atlas: int, canvas: Canvas) -> None:
        self.scene = scene = Scene(world)
        self._staging = staging = Staging(alignment)
        self._instances = instances = Instances(scene)
        self._lights = lights = FrameLights(scene, staging)
        culler = Culler(scene)
        self._shadows = ShadowPlanner(scene, instances, culler, lights.placed, largest_atlas)
        self._viewports = ViewportPlanner(
            scene, staging, instances, culler, lights, self._shadows, Drawers(world)
        )
        self.hud = HudPainter(world, canvas)
        self._motion: MotionHistory | None = None
        self._cameras = Cameras()
        self._has_warned_of_no_camera = False

    def plan(
        self, world: World, frame: Frame, alpha: float, motion_vectors: bool, held: Longs
    ) -> None:
        """Fill in a frame. The package's docstring says what each stage is for."""
        scene = self.scene
        cameras = self._cameras
        cameras.follow(world, frame.size)
        if not cameras.every:
            self._warn_of_no_camera(world)
        if viewports := cameras.viewports:
            layer_mask, needs_motion, frame.glows, frame.is_temporal = cameras.needs
            list_items(scene, layer_mask)
            compose_poses(scene, world.storage.history, alpha)
            prepare_palettes(world, scene)
            bound_items(world, scene)
            self._follow_motion(motion_vectors or needs_motion)
            self._lights.place(world)
            self._empty_buffers()
            frame._commands = self._viewports.plan(world, frame, viewports, self._motion)
            if self._shadows.requests:
                frame._commands[:0] = self._shadows.plan(frame, self._staging, held)
            self._hand_over_buffers(frame)

    def _warn_of_no_camera(self, world: World) -> None:
        """Not before any player has joined, since each may bring their own."""
        if world.players and not (self._has_warned_of_no_camera or _is_menu(world)):
            self._has_warned_of_no_camera = True
            warn("There is no camera. Add one: world.spawn(sf.Transform(), sf.Camera()).")

    def _follow_motion(self, is_needed: bool) -> None:
        if is_needed:
            self._motion = self._motion or MotionHistory()
            self._motion.advance(self.scene)
        else:
            self._motion = None

    def _empty_buffers(self) -> None:
        self._instances.begin(self._motion)
        self._shadows.requests.clear()
        self._staging.used = 0

    def _hand_over_buffers(self, frame: Frame) -> None:
        self._instances.finish(frame)
        frame.uniforms = self._staging.block(0, self._staging.used)
        frame.weights = self.scene.weights
        frame.palettes = self.scene.palettes


def _is_plain_size(size: object) -> bool:
    """Whether `checks.size` would leave it as it is. This costs a fifth as much."""
    if type(size) is not tuple or len(size) != 2:
        return False
    width, height = size
    return type(width) is int and type(height) is int and width >= 0 and height >= 0


def _is_menu(world: World) -> bool:
    """Whether it has a HUD and nothing else to draw, and so needs no camera."""
    drawn = [kind for feature in world.features if feature.draw for kind in feature.types]
    return has_elements(world) and not any(map(world.storage.has, (Renderable, *drawn)))
