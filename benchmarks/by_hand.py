"""The scenes in numpy alone, for peers that draw by hand: no entities, culling or interpolation.

A scene is a function that steps it and writes its cubes' matrices into an (n, 3, 4) array.
"""

import common
import numpy as np

FRAGMENT = """#version 330
uniform sampler2D p3d_Texture0;
in vec3 normal;
in vec2 uv;
out vec4 color;
void main() {
    color = vec4(%s * max(dot(normalize(normal), vec3(0.32, 0.56, 0.76)), 0.1), 1);
}"""
ORANGE, TEXTURED = "vec3(1, 0.6, 0)", "texture(p3d_Texture0, uv).rgb"


def cube():
    """24 vertices, each a position and a normal, and 36 indices."""
    vertices = []
    for normal in np.vstack([np.eye(3), -np.eye(3)]):
        across = np.roll(normal, 1)
        for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            vertices.append([*(normal + u * across + v * np.cross(normal, across)) / 2, *normal])
    indices = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
    return np.array(vertices, np.float32), indices.ravel().astype(np.uint32)


def quaternions(axis, rate):
    """What our `spin` system does: keep a quaternion for each cube, and turn it in each step."""
    axes, q = axis.T.copy(), np.zeros((4, len(axis)), np.float32)  # Rows, for contiguous sums.
    q[3] = 1

    def turn(out):
        half = rate * (common.DT / 2)
        (a, b, c), d, (x, y, z, w) = axes * np.sin(half), np.cos(half), q
        q[:] = (
            d * x + a * w + b * z - c * y,
            d * y + b * w + c * x - a * z,
            d * z + c * w + a * y - b * x,
            d * w - a * x - b * y - c * z,
        )
        q[:] /= np.sqrt(np.einsum("in,in->n", q, q))
        twice = 2 * q[:3]
        (xx, yy, zz), (wx, wy, wz) = twice * q[:3], twice * w
        xy, xz, yz = twice[0] * y, twice[0] * z, twice[1] * z
        out[:, 0, 0], out[:, 0, 1], out[:, 0, 2] = 1 - yy - zz, xy - wz, xz + wy
        out[:, 1, 0], out[:, 1, 1], out[:, 1, 2] = xy + wz, 1 - xx - zz, yz - wx
        out[:, 2, 0], out[:, 2, 1], out[:, 2, 2] = xz - wy, yz + wx, 1 - xx - yy

    return turn


def closed_form(axis, rate):
    """The fastest that we could write: keep only an angle, and use Rodrigues' formula.

    It is right only while each cube turns about one axis for ever.
    """
    axes, angle = axis.T.copy(), np.zeros(len(axis), np.float32)

    def turn(out):
        angle[:] += rate * common.DT
        x, y, z = axes
        cos, sin = np.cos(angle), np.sin(angle)
        (tx, ty, tz), (sx, sy, sz) = axes * (1 - cos), axes * sin
        xy, xz, yz = tx * y, tx * z, ty * z
        out[:, 0, 0], out[:, 0, 1], out[:, 0, 2] = tx * x + cos, xy - sz, xz + sy
        out[:, 1, 0], out[:, 1, 1], out[:, 1, 2] = xy + sz, ty * y + cos, yz - sx
        out[:, 2, 0], out[:, 2, 1], out[:, 2, 2] = xz - sy, yz + sx, tz * z + cos

    return turn


def swarm(n, turning):
    position, velocity, axis, rate = common.swarm(n)
    turn = turning(axis, rate)

    def write(out):
        position[:] += velocity * common.DT
        turn(out)
        out[:, :, 3] = position

    return write


def hierarchy(n, turning):
    """The cubes are in order of depth, so that each level is one product."""
    position, _, axis, rate = common.swarm(n)
    by_level = np.arange(n).reshape(-1, common.CHAIN).T.ravel()
    turn = turning(axis[by_level], rate[by_level])
    local = np.tile(np.eye(4, dtype=np.float32), (n, 1, 1))
    levels = local.reshape(common.CHAIN, -1, 4, 4)
    levels[0, :, :3, 3], levels[1:, :, 1, 3] = position[:: common.CHAIN] * 0.8, 1.2

    def write(out):
        turn(local)
        out = out.reshape(common.CHAIN, -1, 3, 4)
        out[0] = levels[0, :, :3]
        for level in range(1, common.CHAIN):
            np.matmul(out[level - 1], levels[level], out=out[level])

    return write
