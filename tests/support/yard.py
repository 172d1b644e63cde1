"""A scene that gives optimisers something of everything to change. As a script, it writes it."""

import sys
from pathlib import Path

import numpy as np

import stepframe as sf
from support.gltf_builder import QUAD, QUAD_INDICES, QUAD_UVS, GltfBuilder

MATTE = {"metallicFactor": 0}


def _primitive(gltf, mesh, **more):
    return gltf.primitive(mesh.positions, mesh.indices, NORMAL=mesh.normals, **more)


def write(path):
    gltf, cube = GltfBuilder(), sf.Mesh.cube((0.5, 0.8, 0.3))
    post = gltf.mesh(_primitive(gltf, cube, material=gltf.material((1, 0.5, 0, 1), pbr=MATTE)))
    posts = [
        gltf.node(
            mesh=post,
            translation=(x - 2.5, 0, 0),
            rotation=sf.Quat.from_euler(x / 3, x / 2, 0).tolist(),
            scale=(1, 1 + x / 9, 1),
        )
        for x in range(6)
    ]
    roots = [gltf.node(children=posts, translation=(0, 2.5, 0), scale=(1.2, 1.2, 1.2))]
    for x in range(6):  # Enough plain materials to become one palette.
        paint = gltf.material((x / 5, 0.3, 1 - x / 5, 1), pbr=MATTE)
        block = gltf.mesh(_primitive(gltf, cube, material=paint))
        roots.append(gltf.node(mesh=block, translation=(x - 2.5, 0.8, 0)))

    y, x = np.indices((16, 16)) * 16
    colors = gltf.texture(np.dstack([x, y, 255 - x]))
    slopes = gltf.texture(np.dstack([64 + y // 2, 64 + x // 2, np.full_like(x, 230)]))
    bumpy = gltf.material(texture=colors, normalTexture={"index": slopes}, pbr=MATTE)
    facing, uvs = [(0, 0, 1)] * 4, np.multiply(QUAD_UVS, (0.9, 0.5))
    sign = gltf.primitive(QUAD, QUAD_INDICES, NORMAL=facing, TEXCOORD_0=uvs, material=bumpy)
    roots.append(gltf.node(mesh=gltf.mesh(sign), translation=(-2, -2, 0)))

    bones = {"JOINTS_0": [(0, 0, 0, 0)] * 4, "WEIGHTS_0": [(1, 0, 0, 0)] * 4}
    stretch = [{"POSITION": np.multiply(QUAD, (0.5, 0, 0))}]
    flag = gltf.primitive(QUAD, QUAD_INDICES, NORMAL=facing, targets=stretch, material=0, **bones)
    joint = gltf.node(translation=(2, -2, 0))
    cloth = gltf.node(mesh=gltf.mesh(flag), skin=gltf.skin([joint], [np.eye(4)]))
    turn = (joint, "rotation", [0, 1], [(0, 0, 0, 1), (0, 0, 0.6, 0.8)])
    gltf.animation(turn, (cloth, "weights", [0, 1], [0, 1]), name="wave")
    gltf.scene(*roots, joint, cloth)
    return gltf.write(path)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
