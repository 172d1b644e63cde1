"""A renderer inside a program that has a context of its own, and draws there too."""

import ctypes
import sys

import moderngl
import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.gl import current, raw
from support.pictures import put, shows
from support.scenes import BLACK, BLUE, GREEN, RED, at, drawn, front_camera, skinned_quad

OVER = sf.Viewport(clear_color=None)
VERTEX = """#version 330 core
uniform vec4 place;  // The middle and the depth in clip space, and half the side.
void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position = vec4(place.xy + corner * place.w, place.z, 1.0);
}"""
FRAGMENT = "#version 330 core\nuniform vec4 color; out vec4 shown; void main() { shown = color; }"


def new_context():
    settings = {"backend": "egl"} if sys.platform == "linux" else {}
    return moderngl.create_context(standalone=True, require=330, **settings)


class Host:
    """It sees what `camera` sees: x and y from -4 to 4, and z from 9 down to -9."""

    def __init__(self):
        self.ctx = new_context()
        self.program = self.ctx.program(VERTEX, FRAGMENT)
        self.array = self.ctx.vertex_array(self.program, [])
        self.guest = sf.Renderer(self.ctx)

    def begin(self, color=(0, 0, 1, 1), samples=0, dtype="f1", has_depth=True):
        ctx, size = self.ctx, (80, 70)
        depth = ctx.depth_renderbuffer(size, samples=samples) if has_depth else None
        self.screen = ctx.framebuffer(ctx.renderbuffer(size, samples=samples, dtype=dtype), depth)
        self.resolved = ctx.framebuffer(ctx.renderbuffer(size, dtype=dtype))
        self.screen.use()
        self.screen.clear(*color)
        self.screen.viewport = 8, 4, 64, 64
        ctx.enable_only(moderngl.DEPTH_TEST)
        ctx.depth_func = "<"

    def square(self, color, x, y, z, side=2):
        self.program["place"].value = x / 4, y / 4, -z / 9, side / 8
        self.program["color"].value = color
        self.array.render(moderngl.TRIANGLE_STRIP, 4)

    def read(self, dtype="f1"):
        self.ctx.copy_framebuffer(self.resolved, self.screen)
        data = self.resolved.read((8, 4, 64, 64), 4, dtype=dtype)
        return np.frombuffer(data, np.uint8 if dtype == "f1" else dtype).reshape(64, 64, 4)[::-1]


@pytest.fixture(scope="module")
def _one_host(offscreen):
    host = Host()
    yield host
    host.guest.release()
    host.ctx.__exit__(None, None, None)
    host.ctx.release()


@pytest.fixture
def host(_one_host):
    _one_host.ctx.__enter__()
    yield _one_host
    assert _one_host.ctx.error == "GL_NO_ERROR"


def camera(world, **options):
    return front_camera(world, **{"near": 1, "far": 19, "viewport": OVER} | options)


@pytest.mark.parametrize(("hosts", "ours"), [(0, 0), (4, 0), (0, 4)])
def test_the_hosts_picture_stays_and_each_hides_what_is_behind_it(world, host, hosts, ours):
    camera(world)
    for y, z in ((2.5, -1), (0, 1), (-2.5, 1)):
        put(world, "red", -1, y, z)
    host.begin(samples=hosts)
    for y in (2.5, 0):
        host.square((0, 1, 0, 1), 0, y, 0)

    with sf.Renderer(host.ctx, samples=ours) as guest:
        guest.draw(world)
    host.square((0, 1, 0, 1), 0, -2.5, 0.9)
    host.square((0, 1, 0, 1), -2, 0, 1.1, side=1)

    picture = host.read()
    assert [at(picture, x, 2.5) for x in (-3, -1.5, -0.5, 0.5)] == [BLUE, RED, GREEN, GREEN]
    assert [at(picture, x, 0) for x in (-1.75, -0.5, 0.5)] == [GREEN, RED, GREEN]
    assert [at(picture, x, -2.5) for x in (-0.5, 0.5)] == [RED, GREEN]


@pytest.mark.parametrize("has_depth", [True, False])
def test_what_is_blended_mixes_as_light_with_the_hosts_picture(world, host, has_depth):
    camera(world)
    put(world, sf.Material((1, 0, 0, 0.5), unlit=True, alpha_mode="blend"))
    host.begin((0, 0x80 / 255, 1, 1), has_depth=has_depth)

    host.guest.draw(world)

    assert shows(at(host.read(), 0, 0), (0.5, sf.Material("#008000").color[1] / 2, 0.5), within=2)
    assert at(host.read(), 3, 3) == (0, 0x80, 255)


def test_pixels_that_nothing_covers_keep_the_hosts_own_range(world, host):
    camera(world)
    put(world, "red")
    host.begin((7, 0.123, -1, 0.3), dtype="f4")

    host.guest.draw(world)

    picture = host.read("f4")
    assert picture[0, 0].tolist() == np.float32([7, 0.123, -1, 0.3]).tolist()
    assert picture[32, 32] == pytest.approx([1, 0, 0, 1], abs=0.01)


def test_a_later_layer_and_a_viewport_that_clears_ignore_the_hosts_depth(world, host):
    left = sf.Viewport((0, 0, 0.5, 1), clear_color=None)
    camera(world, viewport=left, layer_mask=1)
    camera(world, viewport=left, layer_mask=2, order=1)
    camera(world, viewport=sf.Viewport((0.5, 0, 0.5, 0.5)), layer_mask=1)
    put(world, "red", 0, 2, -1)
    put(world, "red", 0, -2, -1, sf.Layers.of(1))
    host.begin()
    host.square((0, 1, 0, 1), 0, 0, 0, side=8)

    host.guest.draw(world)

    places = (-2, 2), (-2, -2), (2, 3), (2, 1), (2, -2)
    assert [at(host.read(), *each) for each in places] == [GREEN, RED, RED, BLACK, GREEN]


def gl_state(ctx):
    """Every value that GL gives for a name in the ranges that hold drawing state."""
    gl, values = raw.Raw(ctx), (ctypes.c_int * 16)()
    of_units = 0x8069, 0x8C2C, 0x8C1D, 0x9104, 0x8919
    names = [*range(0xB10, 0xD00), *range(0x8000, 0x8100), *range(0x8800, 0x8900), 0x2A00]
    names += 0x3000, 0x3004, 0x84E0, 0x85B5, 0x864F, 0x8B8D, 0x8C89, 0x8CA5, 0x8CA6, 0x8CAA, 0x8DB9
    state = {}
    for name in names:
        values[:] = [0] * 16
        gl.GetIntegerv(name, values)
        if ctx.error == "GL_NO_ERROR" and name not in of_units:
            state[hex(name)] = values[:4]
    for unit in range(3):
        gl.ActiveTexture(raw.TEXTURE0 + unit)
        gl.GetIntegeri_v(0x8A28, unit, values)
        state[unit] = values[0], gl.integer(0x8069), gl.integer(0x8919)
    gl.ActiveTexture(state["0x84e0"][0])
    return state | {"moderngl": (ctx.fbo, ctx.front_face, ctx.cull_face, ctx.wireframe)}


@pytest.mark.parametrize("clear_color", [None, "black"])
def test_no_state_of_the_hosts_changes_and_none_changes_our_picture(world, host, clear_color):
    ctx, gl = host.ctx, raw.Raw(host.ctx)
    marking = sf.Pass(stencil=sf.StencilState(passed="increment", clear=0))
    passes = [marking, sf.Pass(stencil=sf.StencilState("==", value=1))]
    camera(world, viewport=sf.Viewport(clear_color=clear_color), passes=passes)
    world.spawn(sf.Transform(), sf.DirectionalLight(shadows=True))
    skinned_quad(world)
    world.spawn(sf.Transform((2, 2, 0)), sf.Sprite(sf.Texture([[(0, 255, 0, 99)]])))
    world.spawn(sf.Hud("top_left", size=(99, 99)), sf.Panel("gold"))
    host.begin()
    expected = drawn(host.guest, world)
    host.begin()
    kept = [(ctx.texture((1, 1), 4), ctx.sampler(), ctx.buffer(reserve=16)) for _ in range(3)]
    for unit, (texture, sampler, buffer) in enumerate(kept):
        texture.use(unit)
        sampler.use(unit)
        sampler.use(unit + 14)
        buffer.bind_to_uniform_block(unit)
    host.square((0, 0, 0, 0), 9, 9, 0)
    ctx.enable_only(moderngl.BLEND | moderngl.CULL_FACE | moderngl.DEPTH_TEST)
    ctx.blend_func, ctx.blend_equation = (moderngl.DST_COLOR, moderngl.ONE), moderngl.MAX
    ctx.depth_func, ctx.front_face, ctx.cull_face, ctx.wireframe = ">", "cw", "front", True
    ctx.polygon_offset = 3, 4
    ctx.enable_direct(raw.STENCIL_TEST)
    gl.StencilFunc(raw.NEVER, 3, 7)
    gl.StencilMask(5)
    before = gl_state(ctx)

    found = drawn(host.guest, world)

    assert gl_state(ctx) == before
    assert np.array_equal(found, expected)
    ctx.front_face, ctx.cull_face, ctx.wireframe, ctx.polygon_offset = "ccw", "back", False, (0, 0)
    ctx.disable_direct(raw.STENCIL_TEST)


def test_an_offscreen_renderer_leaves_the_hosts_context_current(world, host):
    camera(world)
    put(world, "red")
    host.begin()
    own, default = current.binding().context, raw.default_context()

    def is_current():
        host.screen.clear(0, 1, 0)
        was_cleared = at(host.read(), 0, 0) == GREEN
        host.screen.clear(0, 0, 1)
        return was_cleared and (current.binding().context, raw.default_context()) == (own, default)

    with sf.Renderer.offscreen((64, 64)) as beside:
        assert is_current()
        beside.draw(world)
        assert is_current()
        assert at(beside.read(), 0, 0) == RED
        assert is_current()
        with pytest.raises(sf.Error):
            beside.read_motion()
        assert is_current()
    assert is_current()
