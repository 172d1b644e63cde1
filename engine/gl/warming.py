"""Uploads and compiles ahead of need, in pieces, without touching the picture."""

import copy
from collections.abc import Iterator

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.texture import Image
from stepframe.engine.gl.images import Form
from stepframe.engine.gl.resources import Resources
from stepframe.engine.gl.run import Run
from stepframe.engine.gl.streams import Streams
from stepframe.engine.gl.target import Atlas, Canvas, format_for
from stepframe.engine.gl.uploads import upload
from stepframe.engine.render.frame import Frame

_SOFTWARE_DRAWS = 6
"""Mesa lays a vertex array out anew once it has changed five times. llvmpipe then recompiles."""


class Warmer:
    """It shares a renderer's programs, meshes and images, but has a target of its own."""

    def __init__(self, resources: Resources, samples: int, motion: bool) -> None:
        self._device = device = resources.device
        self._samples = samples
        self._motion = motion
        self._resources = own = copy.copy(resources)
        own.screen = Canvas(device, resources.programs)
        own.atlas = Atlas(device)
        own.streams = Streams(device)

    def begin(self) -> None:
        """Before a frame's share of work. Software is still drawing the frame, in the same time."""
        if self._device.is_software:
            self._device.ctx.finish()

    def work(self, task: Frame | Material | Image) -> Iterator[None]:
        """It pauses between pieces. The context must be current whenever it goes on."""
        materials = self._resources.materials
        if isinstance(task, Frame):
            for _ in range(_SOFTWARE_DRAWS if self._device.is_software else 1):
                self._rehearse(task)
                yield
        elif isinstance(task, Image):
            for form in (Form.PREMULTIPLIED, Form.COLOR):  # They are one if it has no alpha.
                yield from upload(self._device, materials.images[task], task, form)
        else:
            for _, held, image, form, _ in materials.copies[task].maps:
                yield from upload(self._device, held, image, form)

    def _rehearse(self, frame: Frame) -> None:
        resources = self._resources
        resources.streams.upload(frame)
        resources.switches.begin_frame()
        try:
            Run(resources, frame, format_for(frame, self._samples, self._motion)).execute()
        finally:
            resources.switches.end_frame()
            resources.materials.unbind_samplers()
