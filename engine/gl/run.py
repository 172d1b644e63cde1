"""Executes one frame's commands: a method for each op that does something."""

from collections.abc import Callable, Sequence
from typing import Any

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.texture import Image
from stepframe.engine.gl import features, occlusion, outlines, raw
from stepframe.engine.gl.images import Form
from stepframe.engine.gl.materials import GpuMaterial
from stepframe.engine.gl.meshes import Draw
from stepframe.engine.gl.post import Post
from stepframe.engine.gl.programs import Program, Unit
from stepframe.engine.gl.resources import Resources
from stepframe.engine.gl.site import Site
from stepframe.engine.gl.state import OVER
from stepframe.engine.gl.target import Format, Target
from stepframe.engine.render.commands import OBJECTS, Area, Batch, HudBatch, PlannedPass, RenderOp
from stepframe.engine.render.frame import Frame, Rect, View
from stepframe.engine.render.passes import BufferState

_BLACK = (0.0, 0.0, 0.0, 1.0)
_SKY_BITS = features.MOTION | features.GLOW | features.TONEMAP_AGX


class Run:
    target: Target
    area: Area
    rect: Rect
    view: View
    draw_calls = instances = triangles = 0
    shadow_draw_calls = shadow_triangles = hud_draw_calls = 0
    bits = 0
    """The features of what is being drawn into."""
    summing = atlas_is_clear = False

    def __init__(self, resources: Resources, frame: Frame, form: Format) -> None:
        self.resources = resources
        self.frame = frame
        self.form = form
        self.switches = resources.switches
        self.streams = resources.streams
        self.gl = resources.device.gl
        self.meshes = resources.meshes
        self.materials = resources.materials.copies
        self.handlers = _HANDLERS
        self.targets: dict[Image | None, Target] = {}

    def execute(self) -> None:
        handlers = self.handlers
        for op, data in self.frame._commands:
            if op in handlers:
                handlers[op](self, data)
        self._picture()
        self.resources.hud.end_frame(self.hud_draw_calls)

    def start_shadow(self, view: View) -> None:
        atlas = self.resources.atlas.fit(self.frame.atlas_size)
        atlas.use()
        if view.stale_tiles is not None:
            atlas.clear(view.stale_tiles)
        elif not self.atlas_is_clear:
            self.atlas_is_clear = True
            self.gl.clear_depth()
        self.streams.bind_view(view)
        self.switches.for_shadows()
        self.bits = features.CASTING

    def stop_shadow(self, _: View) -> None:
        self.switches.suspend()
        self.shadow_draw_calls += self.draw_calls
        self.shadow_triangles += self.triangles
        self.draw_calls = self.instances = self.triangles = 0

    def start_viewport(self, area: Area) -> None:
        image = area.target
        fresh = image not in self.targets
        if fresh and image is None:
            self.targets[image] = self.resources.screen.fit(self.form)
        elif fresh and image is not None:
            form = self.form._replace(size=image.size)
            self.targets[image] = self.resources.canvases[image].fit(form)
        self.area = area
        self.target = self.targets[image]
        width, height = self.target.size
        whole = 0, 0, width, height
        # GL counts rows from the bottom.
        self.rect = area.x, height - area.y - area.height, area.width, area.height
        if fresh and (self.rect != whole or area.clear_color is None):
            self.target.use(whole)
            self.target.clear_color(_BLACK)
        self.target.use(self.rect)
        if area.clear_color is not None:
            red, green, blue, alpha = area.clear_color
            share = 1.0 if image is None else alpha  # A texture is read as premultiplied.
            self.target.clear_color((red * share, green * share, blue * share, alpha))

    def stop_viewport(self, _: None) -> None:
        if image := self.area.target:
            texture = self.resources.materials.images[image].texture(image, Form.COLOR)
            self._post().publish(self.resources.canvases[image].outlet(texture))

    def start_layer(self, view: View) -> None:
        self.view = view
        form = self.form
        self.gl.ClearBufferfi(raw.DEPTH_STENCIL, 0, 1.0, 0)
        self.streams.bind_view(view)
        self.bits = features.MOTION if form.motion else 0
        if form.glow:
            self.bits |= features.GLOW
        if view.foggy:
            self.bits |= features.FOG
        if view.is_agx:
            self.bits |= features.TONEMAP_AGX
        if view.history:
            self.bits |= features.TEMPORAL_AA
        if view.occluders:
            self._occlude(view.occluders, is_mirrored=False)
        if view.bloom:
            self.target.clear_glow()
        if view.shadows_at is not None:
            self.bits |= features.SHADOWS
            self.resources.atlas.fit(self.frame.atlas_size).texture.use(Unit.shadow_atlas)
        if view.sky is not None:
            self.bits |= features.SKY
            self.resources.skies[view.sky].use()
            if view.shows_sky:
                self._sky()
        self.switches.resume()

    def stop_layer(self, view: View) -> None:
        self.switches.suspend()
        if view.motion_blur or view.bloom or view.effects or view.history or view.outlines:
            self.streams.bind_view(view)
            post = self._post()
            if view.history:
                post.blend_with_earlier(view.camera, view.history)
            if view.motion_blur:
                post.blur(view.motion_blur)
            if view.bloom:
                post.bloom(view.bloom)
            if view.outlines:
                self.streams.bind_pass(view.outlines_at)
                outlines.draw(self._site(), view.outlines, view.outline_occluders)
            for effect in view.effects:
                program = self.resources.programs.get("effect", 0, effect.shader)
                post.effect(program, self.materials[effect])
            self.target.use(self.rect)

    def start_multipass(self, _: None) -> None:
        self.switches.suspend()

    def start_multipass_state(self, state: BufferState) -> None:
        self.switches.states[state.buffer] = state

    change_multipass_state = start_multipass_state

    def stop_multipass_state(self, state: BufferState) -> None:
        del self.switches.states[state.buffer]
        if state.buffer == "accumulation":
            self._post().show_sum()
            self.target.use(self.rect)
            self.summing = False

    def start_multipass_pass(self, planned: PlannedPass) -> None:
        color, depth, stencil = map(self.switches.states.get, ("color", "depth", "stencil"))
        if color and color.clear is not None:
            self.target.clear_color(color.clear)
        if depth and depth.clear:
            self.gl.clear_depth()
        if stencil and stencil.clear is not None:
            self.gl.clear_stencil(stencil.clear)
        self.streams.bind_pass(planned.uniforms_at)
        if planned.occluders:
            self._occlude(planned.occluders, planned.settings.mirror is not None)
        if planned.settings.sky and self.view.sky is not None:
            self._sky()
        self.switches.resume()
        if planned.settings.mirror is not None:
            self.bits |= features.CLIPPED
            self.switches.clip(1)

    def stop_multipass_pass(self, _: PlannedPass) -> None:
        self.switches.suspend()
        self.bits &= ~(features.CLIPPED | features.SCREEN_OCCLUSION)
        if state := self.switches.states.get("accumulation"):
            self._post().accumulate(state.weight, state.clear or not self.summing)
            self.target.use(self.rect)
            self.summing = True

    def start_transparent(self, _: None) -> None:
        self.switches.resume(transparent=True)

    def stop_transparent(self, _: None) -> None:
        self.switches.resume()

    def objects(self, batches: Sequence[Batch]) -> None:
        """Draw each batch. Neighbours often share a material, which is then set up once."""
        streams = self.streams
        is_casting = self.bits & features.CASTING
        in_use = last_material = last_mirrored = last_styled = None
        instances = triangles = 0
        for mesh, material, mirrored, first, length, styled in batches:
            if material is not last_material or mirrored != last_mirrored or styled != last_styled:
                last_material, last_mirrored, last_styled = material, mirrored, styled
                translated = self.materials[material]
                bits = self.bits | features.STYLED * styled
                is_needed = not is_casting or material._shapes_shadow
                if not is_casting:
                    self.switches.faces(material.double_sided, mirrored)
                # Blended items take turns by depth, so the same few meshes come again and again.
                ready: dict[Mesh, tuple[Program, Draw, int]] = {}
                set_up = None
            if mesh not in ready:
                ready[mesh] = self._ready(mesh, material, translated, bits)
            program, draw, faces = ready[mesh]
            if program is not in_use:
                in_use = program
                self.gl.UseProgram(program.name)
            if program is not set_up and is_needed:
                set_up = program
                translated.use(program)
            draw(streams, first, length)
            instances += length
            triangles += length * faces
        self.draw_calls += len(batches)
        self.instances += instances
        self.triangles += triangles

    def render_geometry(self, batch: Batch) -> None:
        self.objects((batch,))

    def _ready(
        self, mesh: Mesh, material: Material, translated: GpuMaterial, bits: int
    ) -> tuple[Program, Draw, int]:
        """Upload the mesh and compile the program, if need be. Also gives the mesh's triangles."""
        if material._shows_far_walls and not mesh._is_planar:
            bits |= features.WALLS_IN_TURN
        if material.normal_texture is not None and mesh.tangents is None:
            mesh = mesh._with_tangents(material.normal_texture.uv_set)
        geometry = self.meshes[mesh]
        if geometry.version != mesh._version:
            geometry.update(mesh)
        bits |= geometry.bits
        program = translated.programs.get(bits)
        if program is None:
            needed = features.needed(bits | translated.bits)
            program = self.resources.programs.get("mesh", needed, material.shader)
            translated.programs[bits] = program
        return program, geometry.drawer(program), geometry.triangles

    def render_hud(self, batch: HudBatch) -> None:
        if not self.hud_draw_calls:
            self.resources.materials.unbind_samplers()
            self._picture().use((0, 0, *self.frame.size), color_only=True)
            self.switches.for_screen(OVER)
        self.resources.hud.draw(self.hud_draw_calls, batch, self.frame.size)
        self.hud_draw_calls += 1

    def _picture(self) -> Target:
        """The frame's own target. If no viewport has drawn into it, it is cleared to black."""
        if None not in self.targets:
            self.start_viewport(Area(0, 0, *self.frame.size, _BLACK))
        return self.targets[None]

    def _sky(self) -> None:
        programs = self.resources.programs
        self.switches.for_sky()
        programs.cover(programs.get("sky", self.bits & _SKY_BITS))

    def _occlude(self, occluders: Sequence[Batch], is_mirrored: bool) -> None:
        occlusion.prepare(self._site(), occluders, self.view.ambient_occlusion, is_mirrored)
        self.bits |= features.SCREEN_OCCLUSION
        self.target.use(self.rect)

    def _draw_as(self, bits: int, batches: Sequence[Batch]) -> None:
        """With these features in place of the layer's."""
        own, self.bits = self.bits, bits
        self.objects(batches)
        self.bits = own

    def _site(self) -> Site:
        resources = self.resources
        return Site(
            resources.device,
            resources.programs,
            self.switches,
            self.target,
            self.rect,
            self._draw_as,
        )

    def _post(self) -> Post:
        return Post(self.resources.programs, self.switches, self.target, self.rect)


def handlers_of(kind: type[Run]) -> dict[RenderOp, Callable[[Run, Any], None]]:
    named = {op: op.name.lower() for op in RenderOp} | {OBJECTS: "objects"}
    return {op: getattr(kind, name) for op, name in named.items() if hasattr(kind, name)}


_HANDLERS = handlers_of(Run)
