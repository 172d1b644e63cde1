"""Draws a frame's HUD batches over the finished picture, with one instanced call each."""

from typing import Any, NamedTuple

import moderngl
import numpy as np

from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.images import Form
from stepframe.engine.gl.lifetime import Copies
from stepframe.engine.gl.materials import Materials
from stepframe.engine.gl.programs import shader_source
from stepframe.engine.kernels import sketches
from stepframe.engine.kernels.sketches import IMAGES_PER_BATCH
from stepframe.engine.render.commands import HudBatch
from stepframe.engine.text.atlas import Page

_ATLAS_UNIT = IMAGES_PER_BATCH
_ATTRIBUTES = "in_corners", "in_source", "in_color", "in_border_color", "in_style"
_PATCHED_FROM = 1 << 17
"""Bytes. A write into a buffer may wait for the GPU, so a smaller one is replaced whole."""


def _source(stage: str, images: int) -> str:
    text = shader_source(f"hud_{stage}.glsl")
    kinds = {name: getattr(sketches, name) for name in ("BOX", "GLYPH", "LINE", "FIRST_IMAGE")}
    defines = (f"#define {name} {value}\n" for name, value in (kinds | {"IMAGES": images}).items())
    # GLSL 3.30 indexes samplers by constants only.
    branch = "else if (kind == FIRST_IMAGE + {0}) out_color = image(images[{0}], across, down);\n"
    branches = "".join(map(branch.format, range(images)))
    return "#version 330 core\n" + "".join(defines) + text.replace("#pragma images\n", branches)


class _Loaded(NamedTuple):
    """A batch, and the buffer that holds its quads."""

    batch: HudBatch
    buffer: moderngl.Buffer
    array: moderngl.VertexArray


class _GpuPage:
    """One page of the glyph atlas."""

    def __init__(self, device: Device, page: Page) -> None:
        self._device = device
        self._texture = device.own(device.ctx.texture(page.pixels.shape, 1))

    def updated(self, page: Page) -> moderngl.Texture:
        """Its texture, once the glyphs that are new have been uploaded."""
        if page.unsent:
            left, top, right, bottom = page.unsent
            page.unsent = None
            pixels = page.pixels[top:bottom, left:right].tobytes()
            self._texture.write(pixels, (left, top, right - left, bottom - top))
            self._device.uploaded_bytes += len(pixels)
        return self._texture

    def release(self) -> None:
        self._device.release(self._texture)


class HudDrawer:
    """A batch that is the same object as in the frame before is not uploaded again."""

    def __init__(self, device: Device, materials: Materials) -> None:
        self._device = device
        self._ctx = device.ctx
        self._images = materials.images
        self.pages: Copies[Page, _GpuPage] = Copies(lambda page: _GpuPage(device, page))
        self._programs: dict[int, Any] = {}
        self._loaded: dict[int, _Loaded] = {}
        """By the batch's place among those of its frame."""
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def draw(self, place: int, batch: HudBatch, size: tuple[int, int]) -> None:
        """The target is in use, and blending is on."""
        loaded = self._loaded.get(place)
        if loaded is None or loaded.batch is not batch:
            loaded = self._load(place, batch)
        # All are looked up first, since an upload binds a texture of its own.
        bound = [(unit, *self._image(each)) for unit, each in enumerate(batch.textures)]
        if batch.page is not None:
            bound.append((_ATLAS_UNIT, self.pages[batch.page].updated(batch.page), self._sampler()))
        for unit, image, sampler in bound:
            image.use(unit)
            sampler.use(unit)
        self._programs[len(batch.textures)]["target_size"].value = size
        loaded.array.render(moderngl.TRIANGLE_STRIP, 4, instances=len(batch.quads))
        for unit, _, sampler in bound:
            sampler.clear(unit)  # It would override the next texture's own settings.

    def end_frame(self, count: int) -> None:
        """Release what is left of an earlier frame that had more than `count` batches."""
        while len(self._loaded) > count:
            _, loaded = self._loaded.popitem()
            self._device.release(loaded.array, loaded.buffer)

    def _load(self, place: int, batch: HudBatch) -> _Loaded:
        old = self._loaded.get(place)
        # A vertex array belongs to one program, which is for one number of images.
        if old is not None and len(old.batch.textures) == len(batch.textures):
            loaded = old._replace(batch=batch)
        else:
            loaded = _Loaded(batch, *self._new_buffer(len(batch.textures)))
            if old is not None:
                self._device.release(old.array, old.buffer)
        self._loaded[place] = loaded
        mark, start, stop = batch.patches or (object(), 0, 0)
        fits = loaded.buffer.size >= batch.quads.nbytes >= _PATCHED_FROM
        is_patch = old is not None and old.buffer is loaded.buffer and old.batch.mark is mark
        if not (is_patch and fits and 2 * (stop - start) < len(batch.quads)):
            self._device.fill(loaded.buffer, batch.quads)
        elif start < stop:
            self._device.write(loaded.buffer, batch.quads[start:stop], batch.quads[:start].nbytes)
        return loaded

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
        program = self._program(images)
        buffer = self._device.buffer()
        content = [(buffer, "4f 4f 4f 4f 4f/i", *_ATTRIBUTES)]
        return buffer, self._device.own(self._ctx.vertex_array(program, content))

    def _image(self, texture: Texture) -> tuple[moderngl.Texture, moderngl.Sampler]:
        image = self._images[texture.image].texture(texture.image, Form.PREMULTIPLIED)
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
