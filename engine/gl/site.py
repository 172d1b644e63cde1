"""`Site`: what an effect that draws a layer's geometry again needs of the frame being drawn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stepframe.engine.gl.device import Device
from stepframe.engine.gl.programs import Programs
from stepframe.engine.gl.state import Switches
from stepframe.engine.gl.target import Target
from stepframe.engine.render.commands import Batch
from stepframe.engine.render.frame import Rect


class Site(NamedTuple):
    device: Device
    programs: Programs
    switches: Switches
    target: Target
    rect: Rect
    """The viewport."""
    draw: Callable[[int, Sequence[Batch]], None]
    """Draws batches with these features, into the framebuffer that is in use."""
