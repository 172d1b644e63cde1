"""Builds the two levels of `stepframe demo dungeon` in Blender, and exports them.

    blender -b --factory-startup --python examples/dungeon_levels.py -- demos/dungeon/levels

Add `--blend` after the folder to write .blend files too, which you can open and edit.

Coordinates are Blender's, in metres: +X is east, +Y north and +Z up. The game learns what an object
is from its custom properties, which `demos/dungeon/level.py` turns into components.
"""

import math
import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
from mathutils import Vector

NORTH, WEST, SOUTH, EAST = 0, math.pi / 2, math.pi, -math.pi / 2
UP = Vector((0, 0, 1))
RISE, TREAD = 0.2, 0.375
TILE = 3
"""The metres that a texture covers."""
COLORS = {
    "trim": (0.17, 0.16, 0.145),
    "wood": (0.17, 0.075, 0.03),
    "iron": (0.035, 0.035, 0.04),
    "cloth": (0.17, 0.006, 0.01),
    "gold": (0.8, 0.48, 0.08),
}
FIRE, GHOSTLY, MOON = (1, 0.48, 0.17), (0.15, 0.85, 0.75), (0.4, 0.58, 1)
MESH, BOX = {"collider": "mesh"}, {"collider": "box"}


# Materials


def noise(rng, size, softness):
    """A square of noise that tiles, with a deviation of 1."""
    waves = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(size, size))) / (softness + waves) ** 2)
    return (field - field.mean()) / field.std()


def masonry(color, rows, columns, size=256):
    """The sRGB colours and the normals of courses of worn stones."""
    rng = np.random.default_rng(rows)
    v, u = np.mgrid[:size, :size] / size + 0.0025 * noise(rng, size, 0.03)
    up, row = np.modf(v % 1 * rows)
    along, column = np.modf((u + rng.random(rows)[row.astype(int)]) % 1 * columns)
    to_joint = np.minimum(np.minimum(up, 1 - up) / rows, np.minimum(along, 1 - along) / columns)
    face = np.sqrt(np.clip(to_joint / 0.014, 0.02, 1))
    stones = rng.uniform(0.8, 1.1, (rows, columns, 1)) * rng.uniform(0.98, 1.02, (rows, columns, 3))
    shade = (0.4 + 0.6 * face) * (1 + 0.05 * noise(rng, size, 0.02))
    colors = color * stones[row.astype(int), column.astype(int)] * shade[..., None]
    slope_v, slope_u = np.gradient(1.8 * face + 0.25 * noise(rng, size, 0.015))
    normals = np.dstack([-slope_u, -slope_v, np.ones_like(face)])
    normals = normals[::2, ::2]  # Half the size is enough, and keeps the file small.
    return colors, normals / np.linalg.norm(normals, axis=2, keepdims=True) / 2 + 0.5


def add_material(name, color=(1, 1, 1), maps=None):
    material = bpy.data.materials.new(name)
    material.use_nodes = material.use_backface_culling = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = *color, 1
    inputs["Roughness"].default_value = 0.45 if name in ("iron", "gold") else 0.8
    if maps:
        bumps = nodes.new("ShaderNodeNormalMap")
        link(bumps.outputs[0], inputs["Normal"])
        for pixels, socket in zip(maps, (inputs["Base Color"], bumps.inputs["Color"]), strict=True):
            texture = nodes.new("ShaderNodeTexImage")
            texture.image = bpy.data.images.new(
                name, *pixels.shape[:2], is_data=socket.node == bumps
            )
            texture.image.pixels = np.dstack([pixels, np.ones(pixels.shape[:2])]).ravel()
            texture.image.pack()
            link(texture.outputs[0], socket)


def begin(wall_color, floor_color):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_material("wall", maps=masonry(np.array(wall_color), 7, 3))
    add_material("floor", maps=masonry(np.array(floor_color), 3, 3))
    for name, color in COLORS.items():
        add_material(name, color)


# Shapes. Each is its vertices, its faces and its material's name.


def loft(rings, material):
    """A closed solid through rings that have equal numbers of points."""
    count, last = len(rings[0]), len(rings[0]) * (len(rings) - 1)
    faces = [
        (ring + i, ring + (i + 1) % count, ring + count + (i + 1) % count, ring + count + i)
        for ring in range(0, last, count)
        for i in range(count)
    ]
    caps = [range(count), range(last, last + count)]
    return [point for ring in rings for point in ring], faces + caps, material


def along_y(outline, ys, material="wall"):
    return loft([[(x, y, z) for x, z in outline] for y in ys], material)


def along_x(outline, xs, material="wall"):
    return loft([[(x, y, z) for y, z in outline] for x in xs], material)


def box(xs, ys, zs, material="wall"):
    (left, right), (low, high) = xs, zs
    return along_y([(left, low), (right, low), (right, high), (left, high)], ys, material)


def lathe(profile, material, sides=8):
    """`profile` has a radius and a height for each ring."""
    angles = (np.arange(sides) + 0.5) * math.tau / sides
    return loft(
        [[(r * math.cos(a), r * math.sin(a), z) for a in angles] for r, z in profile], material
    )


def arch(span, floor, wall, rise=None):
    """The outline of upright walls under half an ellipse, which by default is half a circle."""
    middle, half = sum(span) / 2, (span[1] - span[0]) / 2
    curve = [
        (middle + half * math.cos(angle), floor + wall + (rise or half) * math.sin(angle))
        for angle in np.linspace(0, math.pi, 11)
    ]
    return [(span[1], floor), *curve, (span[0], floor)]


def rib(half, wall, rise, width=0.35):
    """A band of stone that lines an arch."""
    outer = arch((-half - width, half + width), 0, wall, rise + width)
    inner = arch((-half + 0.12, half - 0.12), 0, wall, rise - 0.12)
    return along_y(outer + inner[::-1], (-0.2, 0.2), "trim")


def stairs(xs, y, z, height, northwards=1):
    """A flight whose lowest step starts at `y` and `z`."""
    outline = [(y, z)]
    for step in range(1, round(height / RISE) + 1):
        outline += [(y + northwards * TREAD * at, z + RISE * step) for at in (step - 1, step)]
    return along_x([*outline, (outline[-1][0], z)], xs)


# Objects


def make_mesh(*shapes):
    mesh, solid = bpy.data.meshes.new("Mesh"), bmesh.new()
    names = list(dict.fromkeys(material for *_, material in shapes))
    for name in names:
        mesh.materials.append(bpy.data.materials[name])
    for points, faces, material in shapes:
        corners = [solid.verts.new(point) for point in points]
        for face in faces:
            solid.faces.new([corners[i] for i in face]).material_index = names.index(material)
    bmesh.ops.recalc_face_normals(solid, faces=solid.faces)
    solid.to_mesh(mesh)
    return mesh


def lay_stones(mesh):
    """Paves the faces that look up, and projects the textures along the nearest axis."""
    mesh.materials.clear()
    mesh.materials.append(bpy.data.materials["wall"])
    mesh.materials.append(bpy.data.materials["floor"])
    uvs = mesh.uv_layers.new().data
    for face in mesh.polygons:
        face.material_index = int(face.normal.z > 0.9)
        axis = np.argmax(np.abs(face.normal))
        for loop, vertex in zip(face.loop_indices, face.vertices, strict=True):
            uvs[loop].uv = np.delete(mesh.vertices[vertex].co, axis) / TILE
    return mesh


def put(name, data=None, at=(0, 0, 0), facing=NORTH, properties=None):
    """An object. Those with the same `data` are linked duplicates, which share a draw call."""
    thing = bpy.data.objects.new(name, data)
    thing.location, thing.rotation_euler.z = at, facing
    for key, value in (properties or {}).items():
        thing[key] = value
    bpy.context.collection.objects.link(thing)
    return thing


def ahead(at, facing, metres):
    return Vector(at) + metres * Vector((-math.sin(facing), math.cos(facing), 0))


def dig(*rooms):
    """The inside of the union of some shapes."""
    rock, *others = (put("Rock", make_mesh(room)) for room in rooms)
    for other in others:
        union = rock.modifiers.new("Room", "BOOLEAN")
        union.operation, union.object = "UNION", other
    mesh = bpy.data.meshes.new_from_object(
        rock.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    for thing in (rock, *others):
        bpy.data.objects.remove(thing)
    mesh.flip_normals()
    mesh.update()
    put("Rooms", lay_stones(mesh), properties=MESH)


def light(at, color, candela, reach, properties=None):
    lamp = bpy.data.lights.new("Light", "POINT")
    lamp.color, lamp.energy = color, candela * 4 * math.pi
    lamp.use_custom_distance, lamp.cutoff_distance = True, reach
    return put("Light", lamp, at, properties=properties)


def zone(name, at, size, properties):
    put(name, None, at, properties={"trigger": "box", **properties}).scale = Vector(size) / 2


def shot(name, eye, target):
    """A place for the camera."""
    turn = (Vector(target) - Vector(eye)).to_track_quat("Y", "Z")
    put(name, None, eye).rotation_euler = turn.to_euler()


class Kit:
    """The pieces that both levels use. Each mesh faces north."""

    def __init__(self):
        self.pillar = make_mesh(
            lathe([(0.6, 0), (0.6, 0.3), (0.4, 0.5), (0.36, 3.1), (0.62, 3.6)], "trim")
        )
        self.doorway = make_mesh(rib(1.5, 1.8, 1.5))
        self.beam = make_mesh(box((-0.14, 0.14), (0, 1), (0.8, 0.95), "trim"))
        self.parapet = make_mesh(box((-0.14, 0.14), (0, 1), (0, 0.95), "trim"))
        self.baluster = make_mesh(lathe([(0.09, 0), (0.17, 0.25), (0.07, 0.8)], "trim", 4))
        self.sconce = make_mesh(
            box((-0.04, 0.04), (-0.5, 0), (-0.62, -0.54), "iron"),
            lathe([(0.04, -0.8), (0.05, -0.4), (0.15, -0.1)], "iron", 6),
        )
        self.bowl = make_mesh(lathe([(0.4, 0), (0.12, 0.2), (0.12, 0.6), (0.55, 0.95)], "iron"))
        self.barrel = make_mesh(
            lathe([(0.38, 0), (0.5, 0.35), (0.5, 0.8), (0.38, 1.15)], "wood", 10),
            *(lathe([(0.515, z), (0.515, z + 0.07)], "iron", 10) for z in (0.32, 0.76)),
        )
        flag = [(-0.6, 0), (0.6, 0), (0.6, -2), (0, -2.5), (-0.6, -2)]
        self.banner = make_mesh(
            along_y(flag, (0.05, 0.08), "cloth"),
            along_y([(0, -0.6), (0.3, -1.1), (0, -1.6), (-0.3, -1.1)], (0.05, 0.1), "gold"),
            box((-0.75, 0.75), (0, 0.14), (0, 0.08), "iron"),
        )
        self.bars = make_mesh(
            *(
                box((x - 0.035, x + 0.035), (-0.04, 0.04), (0, 3.3), "iron")
                for x in np.linspace(-1.25, 1.25, 8)
            ),
            *(box((-1.5, 1.5), (-0.06, 0.06), (z, z + 0.1), "iron") for z in (0.4, 1.4, 2.4)),
        )

    def torch(self, at, facing, color=FIRE):
        """`at` is on a wall."""
        out = ahead(at, facing, 0.5)
        put("Sconce", self.sconce, out, facing)
        light(out, color, 12, 7.5, {"flicker": 1, "flame": {"size": 0.5, "color": color}})

    def brazier(self, at, color=FIRE):
        put("Brazier", self.bowl, at, properties={"collider": "convex"})
        put("Fire", None, Vector(at) + UP, properties={"flame": {"size": 1, "color": color}})
        light(Vector(at) + 1.7 * UP, color, 30, 10, {"flicker": 1, "shadows": 1})

    def rail(self, start, end):
        start, along = Vector(start), Vector(end) - Vector(start)
        facing = math.atan2(-along.x, along.y)
        put("Rail", self.beam, start, facing).scale.y = along.length
        put("Rail-colonly", self.parapet, start, facing).scale.y = along.length
        for share in np.linspace(0.02, 0.98, round(along.length / 0.7) + 1):
            put("Baluster", self.baluster, start + along * share)

    def gate(self, name, at, facing, properties=None):
        put("Doorway", self.doorway, at, facing)
        gate = {**BOX, "collider.layers": 2, "NavDoor": 0}
        put(name, self.bars, ahead(at, facing, -0.3), facing, gate | (properties or {}))


def skeletons(*places):
    for *at, facing in places:
        put("Skeleton", None, at, facing, {"Spawn": "skeleton"})


def item(name, at):
    put(name.title(), None, at, properties={"item": name})


# The levels


def keep():
    """A porch, a hall with the key on its gallery, and a guardroom behind the locked gate."""
    begin((0.5, 0.47, 0.43), (0.42, 0.41, 0.4))
    kit = Kit()
    dig(
        along_y(arch((-8, 8), 0, 6.5, 3.5), (14, 32)),
        along_y(arch((-4, 4), 1.6, 3, 2.2), (-3, 9)),
        along_y(arch((-2, 2), 0, 4.2), (8.99, 14.5)),
        along_y(arch((-1.5, 1.5), 0, 1.8), (31, 34)),
        along_y(arch((-5, 5), 0, 3.2, 2.2), (33, 42)),
        along_y(arch((-1.5, 1.5), -2, 3.8), (41.99, 50)),
    )
    floors = make_mesh(
        stairs((-2, 2), 12, 0, 1.6, -1),
        stairs((5, 8), 20.5, 0, 4),
        stairs((-1.5, 1.5), 45.75, -2, 2, -1),
        box((-8, 8), (28, 32), (3.6, 4)),
        box((-8, -4.5), (16, 28), (3.6, 4)),
    )
    put("Stairs and gallery", lay_stones(floors), properties=MESH)
    kit.rail((-4.65, 28.15, 4), (5, 28.15, 4))
    kit.rail((-4.65, 16.15, 4), (-4.65, 28, 4))
    kit.rail((-8, 16.15, 4), (-4.8, 16.15, 4))
    for x, y in (-5, 16.6), (-5, 22.5), (-5, 28.5), (3.2, 28.5):
        put("Pillar", kit.pillar, (x, y, 0), properties={"collider": "convex"})
    hall_rib, porch_rib = make_mesh(rib(8, 6.5, 3.5)), make_mesh(rib(4, 3, 2.2))
    for y in (14.1, 20, 26, 31.9):
        put("Rib", hall_rib, (0, y, 0))
    for y in (-2.9, 3, 8.9):
        put("Rib", porch_rib, (0, y, 1.6))
    put("Rib", make_mesh(rib(2, 4.2, 2)), (0, 14, 0))
    put("Doorway", kit.doorway, (0, 42, 0))
    kit.gate("Gate", (0, 32, 0), SOUTH, {"Lock": "key"})
    put("Carpet", make_mesh(box((-1.2, 1.2), (14.5, 31.5), (0, 0.01), "cloth")))
    for at in (-3.5, 32, 8), (0, 32, 8.6), (3.5, 32, 8), (-3, 9, 5), (3, 9, 5), (3.2, 42, 3.6):
        put("Banner", kit.banner, at, SOUTH)
    for at in (
        (3.2, 8.2, 1.6),
        (3.3, 7.1, 1.6),
        (7.2, 14.9, 0),
        (6.1, 14.8, 0),
        (7.2, 31, 0),
        (-4.2, 41, 0),
    ):
        put("Barrel", kit.barrel, at, properties={"collider": "convex"})

    kit.brazier((-2.9, 7, 1.6))
    kit.brazier((3.6, 19.5, 0))
    kit.brazier((-3.2, 26.4, 0))
    kit.torch((4, 1, 4), WEST)
    kit.torch((-8, 19, 2.4), EAST)
    kit.torch((-8, 18, 6.2), EAST)
    kit.torch((8, 29.5, 6.2), WEST)
    kit.torch((2.5, 32, 2.4), SOUTH)
    kit.torch((-5, 37, 2.4), EAST)
    kit.torch((5, 37, 2.4), WEST)
    light((0, 22, 7.5), MOON, 36, 14)
    light((0, 48, 0), GHOSTLY, 20, 8)

    put("Start", None, (0, 2, 1.6), properties={"Spawn": "hero"})
    put("Hermit's place", None, (-1.3, 6.6, 1.6), -2.8, {"Spawn": "hermit"})
    skeletons((-2, 24, 0, SOUTH), (2, 27, 0, SOUTH), (-6.5, 30, 4, EAST), (-6.3, 20, 4, NORTH))
    skeletons((-2.5, 39, 0, SOUTH), (0, 37, 0, SOUTH), (2.5, 39, 0, SOUTH))
    item("key", (-6.3, 17.5, 4.9))
    item("potion", (-6.8, 30.5, 0.8))
    zone("Way down", (0, 45.5, 0), (3, 1, 4), {"Exit": "crypt"})
    shot("Title shot", (1.2, 0.9, 2.7), (-2.6, 7, 2.9))
    put("Title pose", None, (0.5, 4, 1.6), 2.55)


def crypt():
    """A room of tombs, and a balcony over the king's hall, which has a cell on either side."""
    begin((0.42, 0.45, 0.49), (0.36, 0.38, 0.41))
    kit = Kit()
    dig(
        along_y(arch((-9, 9), 0, 7, 4), (14, 38)),
        along_y(arch((-5, 5), 4, 3, 2.2), (-4, 12)),
        along_y(arch((-1.5, 1.5), 4, 1.8), (11, 15)),
        along_x(arch((28.5, 31.5), 0, 1.8), (-14, 14)),
        along_y(arch((-2.5, 2.5), 0, 5), (37, 39)),
    )
    floors = make_mesh(
        box((-9, 9), (14, 18.5), (3.6, 4)),
        *(stairs(xs, 26, 0, 4, -1) for xs in ((-9, -6), (6, 9))),
        *(box((-4.5 + z * 2, 4.5 - z * 2), (33 + z * 2, 39), (z, z + RISE)) for z in (0, 0.2, 0.4)),
    )
    put("Stairs and balcony", lay_stones(floors), properties=MESH)
    kit.rail((-6, 18.35, 4), (6, 18.35, 4))
    hall_rib, tomb_rib = make_mesh(rib(9, 7, 4)), make_mesh(rib(5, 3, 2.2))
    for y in (14.1, 20, 27, 33, 37.9):
        put("Rib", hall_rib, (0, y, 0))
    for y in (-3.9, 1.5, 6.5, 11.9):
        put("Rib", tomb_rib, (0, y, 4))
    put("Rib", make_mesh(rib(2.5, 5, 2.5)), (0, 38, 0))
    put("Doorway", kit.doorway, (0, 12, 4))
    put("Doorway", kit.doorway, (0, 14, 4))
    put("Carpet", make_mesh(box((-1.2, 1.2), (19, 33), (0, 0.01), "cloth")))
    back = [(-0.9, 0), (0.9, 0), (0.9, 3.2), (0.45, 2.7), (0, 3.9), (-0.45, 2.7), (-0.9, 3.2)]
    throne = make_mesh(
        along_y(back, (-0.7, -0.45), "gold"), box((-0.8, 0.8), (-0.45, 0.4), (0, 0.7), "cloth")
    )
    put("Throne", throne, (0, 38.1, 0.6), SOUTH, BOX)
    tomb = make_mesh(
        box((-0.55, 0.55), (-1.1, 1.1), (0, 0.8), "trim"),
        along_y(
            [(-0.65, 0.8), (0.65, 0.8), (0.65, 0.95), (0, 1.2), (-0.65, 0.95)], (-1.2, 1.2), "trim"
        ),
    )
    put("Tomb", tomb, (0, 6.5, 4), EAST, BOX)
    for side, name in (-1, "West"), (1, "East"):
        inwards = side * WEST
        kit.gate(f"{name} gate", (9 * side, 30, 0), inwards)
        skeletons((10.6 * side, 29.4, 0, inwards), (12 * side, 30.6, 0, inwards))
        skeletons((3 * side, 10.5, 4, SOUTH))
        put("Pillar", kit.pillar, (2.6 * side, 17.9, 0), properties={"collider": "convex"})
        put("Banner", kit.banner, (4.8 * side, 38, 6.5), SOUTH)
        put("Banner", kit.banner, (3.2 * side, 12, 7.6), SOUTH)
        put("Tomb", tomb, (4.2 * side, -1, 4), NORTH, BOX)
        put("Tomb", tomb, (7.2 * side, 36, 0), NORTH, BOX)
        kit.torch((5 * side, 6.5 + 2.5 * side, 6.3), inwards, GHOSTLY)
        kit.torch((9 * side, 17, 6.3), inwards)
        kit.brazier((2.7 * side, 35.6, 0.6), GHOSTLY)
        kit.brazier((4.6 * side, 24, 0))
        light((12.8 * side, 30, 2), (1, 0.12, 0.06), 14, 5)
        item("potion", (5 * side, 15.5, 0.8))
    light((0, 27, 8.5), MOON, 55, 15)

    put("Start", None, (0, 1, 4), properties={"Spawn": "hero"})
    put("King's place", None, (0, 36.6, 0.6), SOUTH, {"Spawn": "king"})
    zone("Threshold", (0, 13.5, 5.5), (3, 1, 3), {"Ambush": 1})
    put("Hero's mark", None, (0, 17.3, 4))
    put("King's mark", None, (0, 29.5, 0))
    shot("First shot", (-4.5, 17.6, 5.5), (0, 14.5, 5.2))
    shot("Wide shot", (-2.4, 15, 6.4), (0, 30, 2))
    shot("Close shot", (1.3, 32.2, 1.7), (0, 36.6, 2.3))
    shot("Gate shot", (4.5, 21.5, 3), (-3, 31, 1.4))


def export(path):
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_extras=True,
        export_lights=True,
        convert_lighting_mode="COMPAT",
        export_image_format="JPEG",
    )


if __name__ == "__main__":
    folder, *options = sys.argv[sys.argv.index("--") + 1 :]
    for build in (keep, crypt):
        build()
        path = Path(folder, build.__name__).absolute()
        export(path.with_suffix(".glb"))
        if "--blend" in options:
            bpy.ops.wm.save_as_mainfile(filepath=str(path.with_suffix(".blend")))
