"""Draws a canvas's batches over the finished picture, with one instanced call each."""

from importlib.resources import files
from typing import Any, NamedTuple

import moderngl
import numpy as np

from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl.backend import Backend
from stepframe.engine.text import canvas
from stepframe.engine.text.atlas import Atlas, Page
from stepframe.engine.text.canvas import IMAGES_PER_BATCH, Batch

_ATLAS_UNIT = IMAGES_PER_BATCH
_ATTRIBUTES = "in_corners", "in_source", "in_color", "in_border_color", "in_style"
_HEADER = f"#version 330 core\n#define IMAGES {IMAGES_PER_BATCH}\n" + "".join(
    f"#define {name} {getattr(canvas, name)}\n" for name in ("BOX", "GLYPH", "LINE", "FIRST_IMAGE")
)


class _Call(NamedTuple):
    buffer: moderngl.Buffer
    array: moderngl.VertexArray
    quads: int
    page: int | None
    textures: list[Texture]


class QuadDrawer:
    """Has two layers, each of which stays on the GPU until it is loaded again."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._ctx, self._device = backend, backend.ctx, backend.device
        folder = files("stepframe.engine.gl").joinpath("shaders")
        vertex, fragment = (
            _HEADER + folder.joinpath(f"hud_{stage}.glsl").read_text("utf-8")
            for stage in ("vertex", "fragment")
        )
        try:
            program: Any = self._device.own(self._ctx.program(vertex, fragment))
        except moderngl.Error as error:
            log = " ".join(str(error).split())
            raise PlatformError(f"The driver cannot compile the HUD's shaders: {log}") from error
        self._program = program
        self._program["images"].value = list(range(IMAGES_PER_BATCH))
        self._program["atlas"].value = _ATLAS_UNIT
        self._size = self._program["target_size"]
        self._layers: list[list[_Call]] = [[], []]
        self._pages: list[tuple[Page, moderngl.Texture]] = []
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def load(self, layer: int, batches: list[Batch]) -> None:
        spare, calls = self._layers[layer], []
        for batch in batches:
            if batch.parts:
                buffer, array = spare.pop(0)[:2] if spare else self._new_buffer()
                quads = np.concatenate(batch.parts)
                self._device.fill(buffer, quads)
                calls.append(_Call(buffer, array, len(quads), batch.page, batch.textures))
        for call in spare:
            self._device.release(call.array, call.buffer)
        self._layers[layer] = calls

    def draw(self, atlas: Atlas, size: tuple[int, int]) -> int:
        """Returns the number of draw calls."""
        ctx: Any = self._ctx
        self._send(atlas)
        self._backend.use_picture()
        ctx.enable_only(moderngl.BLEND)
        ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        ctx.blend_equation, self._size.value = moderngl.FUNC_ADD, size
        calls = self._layers[0] + self._layers[1]
        for call in calls:
            # All are looked up first, since an upload binds a texture of its own.
            bound = [(unit, *self._image(each)) for unit, each in enumerate(call.textures)]
            if call.page is not None:
                bound.append((_ATLAS_UNIT, self._pages[call.page][1], self._sampler()))
            for unit, image, sampler in bound:
                image.use(unit)
                sampler.use(unit)
            call.array.render(moderngl.TRIANGLE_STRIP, 4, instances=call.quads)
            for unit, _, sampler in bound:
                sampler.clear(unit)  # It would override the next texture's own settings.
        return len(calls)

    def _new_buffer(self) -> tuple[moderngl.Buffer, moderngl.VertexArray]:
        buffer = self._device.buffer()
        content = [(buffer, "4f 4f 4f 4f 4f/i", *_ATTRIBUTES)]
        return buffer, self._device.own(self._ctx.vertex_array(self._program, content))

    def _send(self, atlas: Atlas) -> None:
        """Upload the glyphs that are new."""
        if self._pages and (not atlas.pages or self._pages[0][0] is not atlas.pages[0]):
            self._device.release(*(texture for _, texture in self._pages))
            self._pages = []
        for page in atlas.pages[len(self._pages) :]:
            self._pages.append((page, self._device.own(self._ctx.texture(page.pixels.shape, 1))))
        for page, texture in self._pages:
            if page.unsent:
                (left, top, right, bottom), page.unsent = page.unsent, None
                pixels = page.pixels[top:bottom, left:right].tobytes()
                texture.write(pixels, (left, top, right - left, bottom - top))
                self._device.uploaded_bytes += len(pixels)

    def _image(self, texture: Texture) -> tuple[moderngl.Texture, moderngl.Sampler]:
        image = self._backend.materials.images[texture.image].texture(texture.image, True)
        return image, self._sampler(texture.filter, texture.min_filter, texture.mipmap_filter)

    def _sampler(
        self, enlarged: str = "linear", shrunk: str = "linear", mipmap: str | None = None
    ) -> moderngl.Sampler:
        key = enlarged, shrunk, mipmap
        if key not in self._samplers:
            names = f"{shrunk}_mipmap_{mipmap}" if mipmap else shrunk, enlarged
            modes: Any = tuple(getattr(moderngl, name.upper()) for name in names)
            made = self._ctx.sampler(repeat_x=False, repeat_y=False, filter=modes)
            self._samplers[key] = self._device.own(made)
        return self._samplers[key]
