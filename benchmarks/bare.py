"""The least that the real driver can be asked for: one instanced draw of cubes that it holds."""

import by_hand
import common
import moderngl
import numpy as np
from PIL import Image
from pyrr import matrix44

VERTEX = """#version 330
uniform mat4 camera;
in vec3 position;
in vec4 x, y, z;
void main() { gl_Position = camera * vec4(vec4(position, 1) * mat3x4(x, y, z), 1); }"""
FRAGMENT = """#version 330
out vec4 color;
void main() { color = vec4(1, 0.65, 0, 1); }"""


def unlit(n):
    matrices, write = np.zeros((n, 3, 4), np.float32), by_hand.swarm(n, by_hand.closed_form)
    for _ in range(common.WARM_UP + common.FRAMES // 2):  # As ours stand halfway through a run.
        write(matrices)
    ctx = moderngl.create_context(standalone=True, backend="egl")
    ctx.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    target = ctx.simple_framebuffer(common.SIZE)
    target.use()
    program = ctx.program(VERTEX, FRAGMENT)
    lens = matrix44.create_perspective_projection(
        common.FOV_DEGREES, np.divide(*common.SIZE), 0.1, 1000
    )
    view = matrix44.create_look_at(np.array(common.EYE), np.zeros(3), np.array([0, 1, 0]))
    program["camera"].write((view @ lens).astype("f4").tobytes())
    vertices, indices = by_hand.cube()
    content = [
        (ctx.buffer(vertices), "3f 3x4", "position"),
        (ctx.buffer(matrices), "4f 4f 4f/i", "x", "y", "z"),
    ]
    cubes = ctx.vertex_array(program, content, ctx.buffer(indices))

    def frame():
        target.clear()
        cubes.render(instances=n)
        ctx.finish()

    def finish(picture):
        if picture:
            Image.frombytes("RGB", common.SIZE, target.read(), "raw", "RGB", 0, -1).save(picture)
        return {}

    return frame, finish


if __name__ == "__main__":
    common.main(common.by_name(unlit))
