"""Panda3D's side of the benchmarks: a node for each object, flattened cells, and by hand."""

import by_hand
import common
import numpy as np
from launch import launch_panda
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
in vec2 p3d_MultiTexCoord0;
in vec4 transform_weight;
in uvec4 transform_index;
out vec3 normal;
out vec2 uv;
void main() {
    int at = 3 * gl_InstanceID;
    mat4 model = %s;
    gl_Position = p3d_ModelViewProjectionMatrix * (model * p3d_Vertex);
    normal = mat3(model) * p3d_Normal;
    uv = p3d_MultiTexCoord0;
}"""
FROM_ROWS = """transpose(mat4(texelFetch(rows, at), texelFetch(rows, at + 1),
                              texelFetch(rows, at + 2), vec4(0, 0, 0, 1)))"""
FROM_JOINTS = " + ".join(
    f"p3d_TransformTable[transform_index.{part}] * transform_weight.{part}" for part in "xyzw"
)
CELL = 50  # Metres.


def shader(model, albedo):
    return p3d.Shader.make(p3d.Shader.SL_GLSL, VERTEX % model, by_hand.FRAGMENT % albedo)


def stage(eye=common.EYE):
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    base.set_background_color(0, 0, 0)
    base.camLens.set_min_fov(common.FOV_DEGREES)
    base.camLens.set_near_far(0.1, 1000)
    base.cam.set_pos(*eye)
    if any(eye):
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


def cubes(positions):
    """One Geom with a cube at each position, as `flatten_strong` would leave them."""
    vertices, indices = by_hand.cube()
    moved = np.tile(vertices, (len(positions), 1, 1))
    moved[:, :, :3] += np.asarray(positions)[:, None]
    data = p3d.GeomVertexData("cubes", p3d.GeomVertexFormat.get_v3n3(), p3d.Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(moved)
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangles.set_index_type(p3d.Geom.NT_uint32)
    firsts = len(vertices) * np.arange(len(positions), dtype=np.uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(firsts[:, None] + indices)
    geom, node = p3d.Geom(data), p3d.GeomNode("cubes")
    geom.add_primitive(triangles)
    node.add_geom(geom, p3d.RenderState.make(p3d.ColorAttrib.make_flat((1, 0.6, 0, 1))))
    return p3d.NodePath(node)


def cube():
    return cubes([(0, 0, 0)])


def instanced(n, write):
    """One draw of `n` cubes, whose matrices `write` puts straight into a buffer texture."""
    base = stage()
    rows, node = p3d.Texture(), cube()
    rows.setup_buffer_texture(3 * n, p3d.Texture.T_float, p3d.Texture.F_rgba32, p3d.Geom.UH_dynamic)
    node.reparent_to(base.render)
    node.set_shader(shader(FROM_ROWS, by_hand.ORANGE))
    node.set_shader_input("rows", rows)
    node.set_instance_count(n)
    node.node().set_bounds(p3d.OmniBoundingVolume())
    node.node().set_final(True)
    return timed(base, lambda: write(np.frombuffer(rows.modify_ram_image(), "f4").reshape(n, 3, 4)))


def swarm_by_hand(n):
    return instanced(n, by_hand.swarm(n, by_hand.quaternions))


def swarm_closed_form(n):
    return instanced(n, by_hand.swarm(n, by_hand.closed_form))


def hierarchy_by_hand(n):
    return instanced(n, by_hand.hierarchy(n, by_hand.quaternions))


def hierarchy_closed_form(n):
    return instanced(n, by_hand.hierarchy(n, by_hand.closed_form))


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


def placed(parent, model, position):
    node = model.copy_to(parent)
    node.set_pos(*position)
    return node


def panning(base):
    turn = np.degrees(common.PAN * common.DT)
    return timed(base, lambda: base.cam.set_h(base.cam.get_h() + turn))


def cells_of(positions):
    _, cell = np.unique(positions // CELL, axis=0, return_inverse=True)
    return [positions[cell.ravel() == i] for i in range(cell.max() + 1)]


def static_cells(n):
    """Each cell is one Geom, so that it is culled as a whole and no cube in it can move."""
    base = stage((0, 0, 0))
    for positions in cells_of(common.shell(n)):
        cubes(positions).reparent_to(base.render)
    return panning(base)


def static_nodes(n):
    """Grouped under a node for each cell, so that most are culled without a visit."""
    base, model = stage((0, 0, 0)), cube()
    for positions in cells_of(common.shell(n)):
        cell = base.render.attach_new_node("cell")
        for position in positions.tolist():
            placed(cell, model, position)
    return panning(base)


def churn_nodes(n):
    base, model, steps = stage(), cube(), common.turnover(n, n // 100)
    nodes = [placed(base.render, model, position) for position in common.swarm(n)[0].tolist()]

    def update():
        for i, position in next(steps):
            nodes[i].remove_node()
            nodes[i] = placed(base.render, model, position)

    return timed(base, update)


def loose_nodes(n):
    root, model = p3d.NodePath("root"), cube()
    return [placed(root, model, position) for position in common.swarm(n)[0].tolist()]


def loop_x(n):
    nodes, d = loose_nodes(n), common.DT

    def frame():
        for node in nodes:
            node.set_x(node.get_x() + d)

    return frame, lambda _: {}


def loop_vector(n):
    nodes, v = loose_nodes(n), p3d.Vec3(common.DT, 0, 0)

    def frame():
        for node in nodes:
            node.set_pos(node.get_pos() + v)

    return frame, lambda _: {}


def load_gltf(name):
    import gltf

    path = p3d.Filename.from_os_specific(str(common.model_path(name)))
    return p3d.NodePath(gltf.load_model(path, gltf.GltfSettings(skip_axis_conversion=True)))


def crowd_nodes(n):
    """An Actor each, skinned on the GPU."""
    from direct.actor.Actor import Actor

    positions, phases, eye = common.crowd(n)
    base, model, actors = stage(eye), load_gltf("Fox.glb"), []
    skinning = p3d.ShaderAttrib.make(shader(FROM_JOINTS, by_hand.TEXTURED))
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
    every = common.by_name(
        swarm_nodes, swarm_by_hand, swarm_closed_form,
        hierarchy_nodes, hierarchy_by_hand, hierarchy_closed_form,
        static_cells, static_nodes, churn_nodes, crowd_nodes, loop_x, loop_vector, load,
        launch_panda,
    )  # fmt: skip
    common.main(every)
