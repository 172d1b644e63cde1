"""Images on the GPU, in each of the forms in which they are read."""

from enum import IntEnum
from functools import cache

import moderngl
import numpy as np

from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.texture import Image
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.kernels.texels import multiply_by_alpha

_LEAST_OPAQUE_TEXEL = 0xFF000000


class Form(IntEnum):
    DATA = 0
    """Plain numbers."""
    COLOR = 1
    """sRGB, beside an alpha that is ignored or has another meaning."""
    PREMULTIPLIED = 2
    """sRGB of colour times alpha, so that filters and mipmaps take no colour from clear texels."""


def texels_in(form: Form, pixels: Bytes) -> Bytes:
    if form != Form.PREMULTIPLIED:
        return pixels
    texels = np.empty_like(pixels)
    multiply_by_alpha(pixels.ravel(), _products(), texels.ravel())
    return texels


@cache
def _products() -> Bytes:
    """By alpha and then by sRGB value, the sRGB value of their product as light."""
    shares = np.arange(256) / 255
    light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    encoded = np.interp(np.outer(shares, light), light, np.arange(256))
    return np.rint(encoded).astype(np.uint8).ravel()


class GpuImage:
    """An image goes up once for each form in which it is read, unless two come out the same."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._textures: dict[Form, moderngl.Texture] = {}
        self._versions: dict[Form, int] = {}
        self._is_opaque = False
        self._judged_version = -1

    def stored_form(self, image: Image, form: Form) -> Form:
        """The form of the texture that serves for `form`."""
        if image.kind == "target":  # It holds light as that was drawn, which is premultiplied.
            return Form.COLOR
        if form != Form.PREMULTIPLIED or image.kind == "dynamic":
            return form
        if self._judged_version != image.version:
            self._judged_version = image.version
            self._is_opaque = image.pixels.view("<u4").min() >= _LEAST_OPAQUE_TEXEL
        return Form.COLOR if self._is_opaque else form

    def texture(self, image: Image, form: Form) -> moderngl.Texture:
        """With the image's latest pixels."""
        if self._versions.get(form) == image.version:
            return self._textures[form]
        form = self.stored_form(image, form)
        if self._versions.get(form) != image.version:
            texture = self.reserve(image, form)
            texture.write(texels_in(form, image.pixels).data)
            texture.build_mipmaps()
            self._versions[form] = image.version
            self._device.uploaded_bytes += image.pixels.nbytes
        return self._textures[form]

    def is_uploaded(self, form: Form) -> bool:
        return form in self._versions

    def reserve(self, image: Image, form: Form) -> moderngl.Texture:
        """For the caller to fill in pieces. Until `mark_uploaded`, `texture` uploads it whole."""
        device = self._device
        if form in self._textures and self._textures[form].size != image.size:
            device.release(self._textures.pop(form))  # Its file has been edited.
        if form not in self._textures:
            device.check_size(image.size, "A texture")
            encoding = None if form == Form.DATA else raw.SRGB8_ALPHA8
            made = device.ctx.texture(image.size, 4, internal_format=encoding)
            self._textures[form] = device.own(made)
        return self._textures[form]

    def mark_uploaded(self, form: Form, version: int) -> None:
        self._versions[form] = version

    def release(self) -> None:
        self._device.release(*self._textures.values())
