"""Valid files of our own that use most of what each format has, for tests to damage."""

import DracoPy
import meshopt
import numpy as np

from support.gltf_builder import QUAD, QUAD_INDICES, QUAD_UVS, GltfBuilder

OBJ = """\
# A house front, its door, an aerial and a star.
mtllib house.mtl
o wall
v 0 0 0 1 0 0
v 2 0 0 0 1 0
v 2 2 0 0 0 1
v 1 1.5 0 1 1 0
v 0 2 0 0.5 0.5 0.5
vt 0 0
vt 1 0
vt 1 1
vt 0.5 0.75
vn 0 0 1
usemtl brick
f 1/1/1 2/2/1 3/3/1 4/4/1 5/3/1
o door
v 0.5 0 0.25
s 1
usemtl glass
f 1 2 -1
f 2/2 3/3 4/4 -1/1
s off
l 3 4 5
p 6
"""
MTL = """\
# Two materials.
newmtl brick
Kd 0.5 0.25 0.125
Ns 360
map_Kd -s 2 2 1 -clamp on brick.png
map_Bump -bm 0.5 brick.png
map_Pr brick.png

newmtl glass
Kd 0.25 0.5 1
Ke 0.1 0.2 0.3
d 0.5
map_d brick.png
"""
PIXELS = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (9, 9, 9)]]


def rich_gltf():
    """A skinned, morphed, textured, animated and partly compressed model, with camera and light."""
    gltf = GltfBuilder()
    texture = gltf.texture(PIXELS, magFilter=9728, minFilter=9985, wrapS=33071, wrapT=33648)
    transform = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    material = gltf.material(
        (1, 0.5, 0.25, 1),
        texture=texture,
        pbr={"metallicFactor": 0.5, "roughnessFactor": 0.25},
        normalTexture={"index": texture, "scale": 2, "texCoord": 0, "extensions": transform},
        occlusionTexture={"index": texture, "strength": 0.5},
        emissiveFactor=[0.1, 0.2, 0.3],
        alphaMode="MASK",
        alphaCutoff=0.25,
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
    )
    bulge = gltf.accessor([(0, 0, 0)] * 4, sparse=gltf.sparse([2], [(0, 0, 1)]))
    skinned = gltf.primitive(
        QUAD,
        QUAD_INDICES,
        NORMAL=[(0, 0, 1)] * 4,
        TEXCOORD_0=QUAD_UVS,
        COLOR_0=gltf.accessor([(255, 0, 0)] * 4, "u1", stride=4, normalized=True),
        JOINTS_0=[(0, 1, 0, 0)] * 4,
        WEIGHTS_0=[(0.5, 0.5, 0, 0)] * 4,
        targets=[{"POSITION": bulge}, {"NORMAL": bulge}],
        material=material,
    )
    strip = gltf.primitive(meshopt_accessor(gltf, np.float32(QUAD), "ATTRIBUTES"), mode=5)
    hand = gltf.node(name="hand", translation=[0, 1, 0], rotation=[0, 0, 0, 1], scale=[1, 1, 1])
    arm = gltf.node(children=[hand], matrix=np.diag([2.0, 2, 2, 1]).ravel())
    skin = gltf.skin([arm, hand], [np.eye(4)] * 2)
    body = gltf.node(mesh=gltf.mesh(skinned, strip, weights=[0, 1]), skin=skin, weights=[1, 0])
    eye = gltf.node(camera=gltf.camera(yfov=1, znear=0.1, zfar=9))
    plan = gltf.node(camera=gltf.camera("orthographic", xmag=1, ymag=1, znear=0, zfar=9))
    cone = {"innerConeAngle": 0.1, "outerConeAngle": 0.5}
    lamp = gltf.node(extensions=gltf.light("spot", color=[1, 1, 0], range=5, spot=cone))
    gltf.json["scene"] = gltf.scene(arm, body, eye, plan, lamp)
    gltf.animation(
        (hand, "rotation", [0, 1], [(0, 0, 0, 1), (0, 1, 0, 0)]),
        (hand, "translation", [0, 1], np.ones((2, 3, 3)), "CUBICSPLINE"),
        (body, "weights", [0, 0.5], [(0, 1), (1, 0)], "STEP"),
        name="wave",
    )
    return gltf


def meshopt_accessor(gltf, rows, mode, extension="EXT_meshopt_compression", version=0):
    """An accessor of `rows`, float32 vectors or uint16 indices, in a compressed buffer view."""
    accessor = gltf.accessor(rows, rows.dtype.str[1:])
    packed = gltf.json["bufferViews"][gltf.view(meshopt.encode_gltf_buffer(rows, mode, version))]
    layout = {"count": len(rows), "byteStride": rows.nbytes // len(rows), "mode": mode}
    gltf.use(extension, required=True)
    gltf.json["buffers"] = [{}, {"byteLength": 4096, "extensions": {extension: {"fallback": True}}}]
    gltf.json["accessors"][accessor]["bufferView"] = gltf.add(
        "bufferViews", buffer=1, byteLength=rows.nbytes, extensions={extension: packed | layout}
    )
    return accessor


def draco_primitive(gltf, damage=bytes):
    """QUAD with red byte colours, in Draco data that first goes through `damage`."""
    colors = np.uint8([(255, 0, 0, 51)] * 4)
    data = DracoPy.encode(
        np.float32(QUAD),
        np.reshape(QUAD_INDICES, (2, 3)),
        preserve_order=True,
        generic_attributes={7: colors},
    )
    position_id = next(a for a in DracoPy.decode(data).attributes if a["unique_id"] != 7)
    ids = {"POSITION": position_id["unique_id"], "COLOR_0": 7}
    gltf.use("KHR_draco_mesh_compression", required=True)
    packed = {"bufferView": gltf.view(damage(data)), "attributes": ids}
    return gltf.primitive(
        gltf.add("accessors", componentType=5126, count=4, type="VEC3"),
        gltf.add("accessors", componentType=5123, count=6, type="SCALAR"),
        COLOR_0=gltf.add("accessors", componentType=5121, count=4, type="VEC4", normalized=True),
        extensions={"KHR_draco_mesh_compression": packed},
    )


def hdr_file(size_line, body):
    return b"#?RADIANCE\n# A comment\nFORMAT=32-bit_rle_rgbe\n\n" + size_line + b"\n" + bytes(body)


# A scanline of 8: red counts up, green is one run, blue is a run and two literals; exponent 2**0.
HDR_RUNS = [2, 2, 0, 8, 8, *range(8), 136, 64, 134, 5, 2, 6, 7, 136, 136]
