"""What a window shows while the kernels compile. It is drawn without the renderer."""

from contextlib import ExitStack
from functools import partial
from typing import Any

from stepframe.engine.jit import progress, supply
from stepframe.host.foreseeing import packs_foreseen

_BACKGROUND, _TRACK, _BAR, _TEXT = "#14161c", "#2c303c", "#f0b040", "#dde0e8"
_SIZE = 480, 72
_BAR_BOX = 0, 52, 479, 63

_VERTEX = """#version 330
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0);
}"""
_FRAGMENT = """#version 330
uniform sampler2D picture;
in vec2 uv;
out vec4 color;
void main() { color = texture(picture, uv); }"""


class _ClosedError(Exception):
    pass


def prepare_kernels(window: Any) -> bool:
    """Returns False if the player closed the window meanwhile."""
    with ExitStack() as made:
        try:
            show = (lambda done: None) if window.headless else _Screen(window, made).show
            waits = [pack for pack in packs_foreseen() if supply.needs_compiling(pack)]
            for place, pack in enumerate(waits):
                supply.prepare(partial(_show_part, show, place, len(waits)), pack)
        except _ClosedError:
            return False
    return True


def _show_part(show: progress.Show, place: int, parts: int, done: float) -> None:
    show((place + done) / parts)


class _Screen:
    """It makes nothing until it is first shown, which on most starts is never."""

    def __init__(self, window: Any, made: ExitStack) -> None:
        self._window, self._made = window, made
        self._texture: Any = None
        self._quad: Any = None

    def show(self, done: float) -> None:
        window = self._window
        if self._quad is None:
            self._make_objects()
        picture = _picture(done)
        self._texture.write(picture.tobytes())
        width, height = window.buffer_size
        window.use()
        window.fbo.viewport = window.fbo.scissor = 0, 0, width, height
        window.fbo.clear(*(part / 255 for part in picture.getpixel((0, 0))), 1)
        scale = min(max(height // 720, 1), 0.9 * width / _SIZE[0])
        across, down = (int(side * scale) for side in _SIZE)
        window.fbo.viewport = (width - across) // 2, (height - down) // 2, across, down
        self._texture.use(0)
        self._quad.render(window.ctx.TRIANGLE_STRIP, vertices=4)
        window.fbo.viewport = 0, 0, width, height
        window.swap_buffers()  # This also takes the window's events.
        if window.is_closing:
            raise _ClosedError

    def _make_objects(self) -> None:
        ctx = self._window.ctx
        program = ctx.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._quad = ctx.vertex_array(program, [])
        self._texture = ctx.texture(_SIZE, 3)
        for each in (program, self._quad, self._texture):
            self._made.callback(each.release)


def _picture(done: float) -> Any:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.new("RGB", _SIZE, _BACKGROUND)
    draw = ImageDraw.Draw(picture)
    font = ImageFont.load_default(18)
    left, top, right, bottom = _BAR_BOX
    draw.text((left, 20), progress.HEADLINE, _TEXT, font)
    draw.text((right, 20), f"{done:.0%}", _TEXT, font, anchor="ra")
    draw.rectangle(_BAR_BOX, _TRACK)
    draw.rectangle((left, top, left + (right - left) * done, bottom), _BAR)
    return picture
