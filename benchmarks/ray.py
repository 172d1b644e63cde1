"""raylib's side of the benchmarks. It needs a display, but like the others it draws offscreen."""

import by_hand
import common
import numpy as np
import raylib as rl
from raylib import ffi

INSTANCED = """#version 330
uniform mat4 mvp;
in vec3 vertexPosition, vertexNormal;
layout(location = 10) in mat3x4 rows;
out vec3 normal;
out vec2 uv;
void main() {
    gl_Position = mvp * vec4(vec4(vertexPosition, 1) * rows, 1);
    normal = vec4(vertexNormal, 0) * rows;
    uv = vec2(0);
}"""
SKINNED = """#version 330
uniform mat4 mvp, boneMatrices[32];
in vec3 vertexPosition, vertexNormal;
in vec2 vertexTexCoord;
in vec4 vertexBoneIndices, vertexBoneWeights;
out vec3 normal;
out vec2 uv;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; i++)
        skin += boneMatrices[int(vertexBoneIndices[i])] * vertexBoneWeights[i];
    gl_Position = mvp * (skin * vec4(vertexPosition, 1));
    normal = mat3(skin) * vertexNormal;
    uv = vertexTexCoord;
}"""
ROWS_LOCATION = 10


def open_window():
    rl.SetTraceLogLevel(rl.LOG_ERROR)
    rl.SetConfigFlags(rl.FLAG_WINDOW_HIDDEN)
    rl.InitWindow(*common.SIZE, b"benchmark")


def shader(vertex, albedo):
    return rl.LoadShaderFromMemory(vertex.encode(), (by_hand.FRAGMENT % albedo).encode())


def timed(draw, eye=common.EYE):
    target = rl.LoadRenderTexture(*common.SIZE)
    lens = eye, (0, 0, 0), (0, 1, 0), common.FOV_DEGREES, rl.CAMERA_PERSPECTIVE
    camera = ffi.new("Camera3D *", lens)
    gl_finish = ffi.cast("void (*)(void)", rl.rlGetProcAddress(b"glFinish"))

    def frame():
        rl.BeginTextureMode(target)
        rl.ClearBackground(rl.BLACK)
        rl.BeginMode3D(camera[0])
        draw()
        rl.EndMode3D()
        rl.EndTextureMode()
        gl_finish()

    def finish(picture):
        if picture:
            image = ffi.new("Image *", rl.LoadImageFromTexture(target.texture))
            rl.ImageFlipVertical(image)
            rl.ExportImage(image[0], picture.encode())
        return {}

    return frame, finish


def instanced(n, write):
    """Through rlgl: `DrawMeshInstanced` converts every matrix and makes a buffer each time."""
    open_window()
    mesh, program = rl.GenMeshCube(1, 1, 1), shader(INSTANCED, by_hand.ORANGE)
    matrices = np.zeros((n, 3, 4), np.float32)
    data = ffi.from_buffer(matrices)
    rl.rlEnableVertexArray(mesh.vaoId)
    buffer = rl.rlLoadVertexBuffer(data, matrices.nbytes, True)
    for row in range(3):
        rl.rlSetVertexAttribute(ROWS_LOCATION + row, 4, rl.RL_FLOAT, False, 48, 16 * row)
        rl.rlSetVertexAttributeDivisor(ROWS_LOCATION + row, 1)
        rl.rlEnableVertexAttribute(ROWS_LOCATION + row)
    rl.rlDisableVertexArray()

    def draw():
        write(matrices)
        rl.rlUpdateVertexBuffer(buffer, data, matrices.nbytes, 0)
        rl.rlEnableShader(program.id)
        mvp = rl.MatrixMultiply(rl.rlGetMatrixModelview(), rl.rlGetMatrixProjection())
        rl.rlSetUniformMatrix(program.locs[rl.SHADER_LOC_MATRIX_MVP], mvp)
        rl.rlEnableVertexArray(mesh.vaoId)
        rl.rlDrawVertexArrayElementsInstanced(0, 3 * mesh.triangleCount, ffi.NULL, n)
        rl.rlDisableVertexArray()

    return timed(draw)


def swarm_by_hand(n):
    return instanced(n, by_hand.swarm(n, by_hand.quaternions))


def hierarchy_by_hand(n):
    return instanced(n, by_hand.hierarchy(n, by_hand.quaternions))


def hierarchy_closed_form(n):
    return instanced(n, by_hand.hierarchy(n, by_hand.closed_form))


def add_normals(mesh):
    """The fox has none, and raylib makes none. Nor has it indices, so each face has its own."""
    positions = np.frombuffer(ffi.buffer(mesh.vertices, 12 * mesh.vertexCount), np.float32)
    a, b, c = positions.reshape(-1, 3, 3).swapaxes(0, 1)
    normals = np.cross(b - a, c - a).repeat(3, axis=0)
    location = rl.RL_DEFAULT_SHADER_ATTRIB_LOCATION_NORMAL
    rl.rlEnableVertexArray(mesh.vaoId)
    rl.rlLoadVertexBuffer(ffi.from_buffer(normals), normals.nbytes, False)
    rl.rlSetVertexAttribute(location, 3, rl.RL_FLOAT, False, 0, 0)
    rl.rlEnableVertexAttribute(location)
    rl.rlDisableVertexArray()


def crowd_skinned(n):
    """One model, posed by raylib and drawn again for each fox, and skinned on the GPU."""
    open_window()
    positions, phases, eye = common.crowd(n)
    path, count = bytes(common.model_path("Fox.glb")), ffi.new("int *")
    fox, clips = rl.LoadModel(path), rl.LoadModelAnimations(path, count)
    run = next(clips[i] for i in range(count[0]) if ffi.string(clips[i].name) == b"Run")
    if fox.meshes[0].animVertices:
        raise SystemExit("This build of raylib skins on the CPU, which would not be a fair match.")
    add_normals(fox.meshes[0])
    fox.materials[fox.meshMaterial[0]].shader = shader(SKINNED, by_hand.TEXTURED)
    places = [ffi.new("Vector3 *", position)[0] for position in positions.tolist()]
    white, last = ffi.new("Color *", rl.WHITE)[0], run.keyframeCount - 1
    keyframes = phases * last

    def draw():
        keyframes[:] = (keyframes + 1) % last  # raylib samples a clip 60 times a second.
        for place, keyframe in zip(places, keyframes.tolist(), strict=True):
            rl.UpdateModelAnimation(fox, run, keyframe)
            rl.DrawModel(fox, place, common.FOX_SCALE, white)

    return timed(draw, eye)


if __name__ == "__main__":
    every = swarm_by_hand, hierarchy_by_hand, hierarchy_closed_form, crowd_skinned
    common.main(common.by_name(*every))
