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


def _source(stage: str, images: int) -> str:
    text = files("stepframe.engine.gl").joinpath("shaders", f"hud_{stage}.glsl").read_text("utf-8")
    kinds = {name: getattr(canvas, name) for name in ("BOX", "GLYPH", "LINE", "FIRST_IMAGE")}
    defines = (f"#define {name} {value}\n" for name, value in (kinds | {"IMAGES": images}).items())
    # GLSL 3.30 indexes samplers by constants only.
    branch = "else if (kind == FIRST_IMAGE + {0}) out_color = image(images[{0}], across, down);\n"
    branches = "".join(map(branch.format, range(images)))
    return "#version 330 core\n" + "".join(defines) + text.replace("#pragma images\n", branches)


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
        self._programs: dict[int, Any] = {}
        self._layers: list[list[_Call]] = [[], []]
        self._pages: list[tuple[Page, moderngl.Texture]] = []
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def load(self, layer: int, batches: list[Batch]) -> None:
        spare, calls = self._layers[layer], []
        for batch in batches:
            if batch.parts:
                images = len(batch.textures)
                fits = spare and len(spare[0].textures) == images
                buffer, array = spare.pop(0)[:2] if fits else self._new_buffer(images)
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
        ctx.blend_equation = moderngl.FUNC_ADD
        calls = self._layers[0] + self._layers[1]
        for call in calls:
            # All are looked up first, since an upload binds a texture of its own.
            bound = [(unit, *self._image(each)) for unit, each in enumerate(call.textures)]
            if call.page is not None:
                bound.append((_ATLAS_UNIT, self._pages[call.page][1], self._sampler()))
            for unit, image, sampler in bound:
                image.use(unit)
                sampler.use(unit)
            self._programs[len(call.textures)]["target_size"].value = size
            call.array.render(moderngl.TRIANGLE_STRIP, 4, instances=call.quads)
            for unit, _, sampler in bound:
                sampler.clear(unit)  # It would override the next texture's own settings.
        return len(calls)

    def _program(self, images: int) -> Any:
        """One for each number of images, since a software driver pays for branches not taken."""
        if images not in self._programs:
            try:
                made = self._ctx.program(_source("vertex", images), _source("fragment", images))
            except moderngl.Error as error:
                log = " ".join(str(error).split())
                raise PlatformError(
                    f"The driver cannot compile the HUD's shaders: {log}"
                ) from error
            program: Any = self._device.own(made)
            program["atlas"].value = _ATLAS_UNIT
            if images:
                program["images"].write(np.arange(images, dtype=np.int32).tobytes())
            self._programs[images] = program
        return self._programs[images]

    def _new_buffer(self, images: int) -> tuple[moderngl.Buffer, moderngl.VertexArray]:
        program, buffer = self._program(images), self._device.buffer()
        content = [(buffer, "4f 4f 4f 4f 4f/i", *_ATTRIBUTES)]
        return buffer, self._device.own(self._ctx.vertex_array(program, content))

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
