"""Panda3D's side of the benchmarks: a node for each object, and instancing by hand.

By hand means numpy matrices and one instanced draw, with no entities, culling or interpolation.
"""

import common
import numpy as np
from panda3d import core as p3d

p3d.load_prc_file_data(
    "",
    f"""
    load-display p3headlessgl
    window-type offscreen
    win-size {common.SIZE[0]} {common.SIZE[1]}
    coordinate-system y-up-right
    transform-cache 0
    audio-library-name null
    sync-video 0
    gl-finish 1
    hardware-animated-vertices 1
    model-cache-dir
    notify-level error
    """,
)

VERTEX = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer rows;
uniform mat4 p3d_TransformTable[32];
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
in vec4 transform_weight;
in uvec4 transform_index;
out vec3 normal;
void main() {
    int at = 3 * gl_InstanceID;
    mat4 model = %s;
    gl_Position = p3d_ModelViewProjectionMatrix * (model * p3d_Vertex);
    normal = mat3(model) * p3d_Normal;
}"""
FROM_ROWS = """transpose(mat4(texelFetch(rows, at), texelFetch(rows, at + 1),
                              texelFetch(rows, at + 2), vec4(0, 0, 0, 1)))"""
FROM_JOINTS = " + ".join(
    f"p3d_TransformTable[transform_index.{part}] * transform_weight.{part}" for part in "xyzw"
)
FRAGMENT = """#version 330
in vec3 normal;
out vec4 color;
void main() {
    color = vec4(vec3(1, 0.6, 0) * max(dot(normalize(normal), vec3(0.32, 0.56, 0.76)), 0.1), 1);
}"""


def shader(model):
    return p3d.Shader.make(p3d.Shader.SL_GLSL, VERTEX % model, FRAGMENT)


def stage(eye=(0, 0, 140)):
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    base.set_background_color(0, 0, 0)
    base.camLens.set_min_fov(common.FOV_DEGREES)
    base.camLens.set_near_far(0.1, 1000)
    base.cam.set_pos(*eye)
    base.cam.look_at(0, 0, 0)
    sun = base.render.attach_new_node(p3d.DirectionalLight("sun"))
    sun.look_at(-0.32, -0.56, -0.76)
    base.render.set_light(sun)
    return base


def timed(base, update):
    def frame():
        update()
        base.graphics_engine.render_frame()

    def finish(picture):
        if picture:
            base.win.save_screenshot(p3d.Filename.from_os_specific(picture))
        return {}

    return frame, finish


def cube():
    data = p3d.GeomVertexData("cube", p3d.GeomVertexFormat.get_v3n3(), p3d.Geom.UH_static)
    points, normals = p3d.GeomVertexWriter(data, "vertex"), p3d.GeomVertexWriter(data, "normal")
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    for face, normal in enumerate(np.vstack([np.eye(3), -np.eye(3)])):
        across = np.roll(normal, 1)
        for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            points.add_data3(*(normal + u * across + v * np.cross(normal, across)) / 2)
            normals.add_data3(*normal)
        for corner in (0, 1, 2, 0, 2, 3):
            triangles.add_vertex(4 * face + corner)
    geom, node = p3d.Geom(data), p3d.GeomNode("cube")
    geom.add_primitive(triangles)
    node.add_geom(geom)
    return p3d.NodePath(node)


def instanced(base, n):
    """Returns a function that gives the (n, 3, 4) matrices that the next frame uploads."""
    rows, node = p3d.Texture(), cube()
    rows.setup_buffer_texture(3 * n, p3d.Texture.T_float, p3d.Texture.F_rgba32, p3d.Geom.UH_dynamic)
    node.reparent_to(base.render)
    node.set_shader(shader(FROM_ROWS))
    node.set_shader_input("rows", rows)
    node.set_instance_count(n)
    node.node().set_bounds(p3d.OmniBoundingVolume())
    node.node().set_final(True)
    return lambda: np.frombuffer(rows.modify_ram_image(), np.float32).reshape(n, 3, 4)


def write_rotations(axes, angle, out):
    """Rodrigues' formula, a column at a time: `axes` is (3, n)."""
    x, y, z = axes
    cos, sin = np.cos(angle), np.sin(angle)
    (tx, ty, tz), (sx, sy, sz) = axes * (1 - cos), axes * sin
    xy, xz, yz = tx * y, tx * z, ty * z
    out[:, 0, 0], out[:, 0, 1], out[:, 0, 2] = tx * x + cos, xy - sz, xz + sy
    out[:, 1, 0], out[:, 1, 1], out[:, 1, 2] = xy + sz, ty * y + cos, yz - sx
    out[:, 2, 0], out[:, 2, 1], out[:, 2, 2] = xz - sy, yz + sx, tz * z + cos


def swarm_by_hand(n):
    base, (position, velocity, axis, rate) = stage(), common.swarm(n)
    matrices, axes, angle = instanced(base, n), axis.T.copy(), np.zeros(n, np.float32)

    def update():
        position[:] += velocity * common.DT
        angle[:] += rate * common.DT
        out = matrices()
        write_rotations(axes, angle, out)
        out[:, :, 3] = position

    return timed(base, update)


def hierarchy_by_hand(n):
    base, (position, _, axis, rate) = stage(), common.swarm(n)
    by_level = np.arange(n).reshape(-1, common.CHAIN).T.ravel()
    axes, rate, angle = axis[by_level].T.copy(), rate[by_level], np.zeros(n, np.float32)
    matrices, local = instanced(base, n), np.tile(np.eye(4, dtype=np.float32), (n, 1, 1))
    levels = local.reshape(common.CHAIN, -1, 4, 4)
    levels[0, :, :3, 3], levels[1:, :, 1, 3] = position[:: common.CHAIN] * 0.8, 1.2

    def update():
        angle[:] += rate * common.DT
        write_rotations(axes, angle, local)
        out = matrices().reshape(common.CHAIN, -1, 3, 4)
        out[0] = levels[0, :, :3]
        for level in range(1, common.CHAIN):
            np.matmul(out[level - 1], levels[level], out=out[level])

    return timed(base, update)


def turning_nodes(n, place):
    """`place(i, previous)` gives each cube's parent and position."""
    model, (_, _, axis, rate), nodes, turns = cube(), common.swarm(n), [None], []
    for i in range(n):
        parent, position = place(i, nodes[-1])
        nodes.append(model.copy_to(parent))
        nodes[-1].set_pos(*position)
        turns.append(p3d.Quat())
        turns[-1].set_from_axis_angle_rad(rate[i] * common.DT, p3d.Vec3(*axis[i]))
    return nodes[1:], turns


def swarm_nodes(n):
    base, (position, velocity, _, _) = stage(), common.swarm(n)
    nodes, turns = turning_nodes(n, lambda i, _: (base.render, position[i]))
    steps = [p3d.Vec3(*each) for each in velocity * common.DT]

    def update():
        for node, step, turn in zip(nodes, steps, turns, strict=True):
            node.set_pos_quat(node.get_pos() + step, node.get_quat() * turn)

    return timed(base, update)


def hierarchy_nodes(n):
    base, position = stage(), common.swarm(n)[0] * 0.8

    def place(i, previous):
        return (previous, (0, 1.2, 0)) if i % common.CHAIN else (base.render, position[i])

    nodes, turns = turning_nodes(n, place)

    def update():
        for node, turn in zip(nodes, turns, strict=True):
            node.set_quat(node.get_quat() * turn)

    return timed(base, update)


def load_gltf(name):
    import gltf

    path = p3d.Filename.from_os_specific(str(common.model_path(name)))
    return p3d.NodePath(gltf.load_model(path, gltf.GltfSettings(skip_axis_conversion=True)))


def crowd_nodes(n):
    """An Actor each, skinned on the GPU."""
    from direct.actor.Actor import Actor

    positions, phases, eye = common.crowd(n)
    base, model, actors = stage(eye), load_gltf("Fox.glb"), []
    skinning = p3d.ShaderAttrib.make(shader(FROM_JOINTS))
    base.render.set_attrib(skinning.set_flag(p3d.ShaderAttrib.F_hardware_skinning, True))
    clock = p3d.ClockObject.get_global_clock()
    clock.set_mode(p3d.ClockObject.M_non_real_time)
    clock.set_dt(common.DT)
    for position, phase in zip(positions, phases, strict=True):
        actors.append(actor := Actor(model))
        actor.reparent_to(base.render)
        actor.set_pos(*position)
        actor.set_scale(common.FOX_SCALE)
        actor.setBlend(frameBlend=True)
        actor.pose("Run", int(phase * actor.getNumFrames("Run")))
        actor.loop("Run", restart=0)
    return timed(base, lambda: actors)  # An Actor that nothing refers to stops.


def load(_):
    return lambda: load_gltf("Knight.glb"), lambda _: {}


if __name__ == "__main__":
    every = swarm_nodes, swarm_by_hand, hierarchy_nodes, hierarchy_by_hand, crowd_nodes, load
    common.main({f.__name__: f for f in every})
