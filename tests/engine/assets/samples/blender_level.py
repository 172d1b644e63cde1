"""Run by Blender. It builds a small level of our own, and exports it.

    blender -b --factory-startup -P blender_level.py -- level.glb [plain.glb]

The second file is exported with the exporter's default settings. Positions here are Blender's, with
Z up: (x, y, z) is (x, z, -y) in the game.
"""

import math
import sys

import bpy
import numpy as np

np.bool = bool  # Blender 3.4's exporter uses this name, which its numpy lacks.
bpy.ops.wm.read_factory_settings(use_empty=True)
SCENE = bpy.context.scene
FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


def paint(name, *color):
    material = bpy.data.materials.new(name)
    material.diffuse_color = *color, 1
    return material


def block(low, high, *materials):
    mesh = bpy.data.meshes.new("Block")
    xs, ys, zs = zip(low, high, strict=True)
    mesh.from_pydata([(x, y, z) for x in xs for y in ys for z in zs], [], FACES)
    for material in materials:
        mesh.materials.append(material)
    mesh.polygons[5].material_index = max(len(materials) - 1, 0)  # The top.
    return mesh


def put(name, data=None, at=(0, 0, 0), properties=(), collection=SCENE.collection, **settings):
    made = bpy.data.objects.new(name, data)
    collection.objects.link(made)
    made.location = at
    for key, value in dict(properties).items():
        made[key] = value
    for key, value in settings.items():
        setattr(made, key, value)
    return made


STONE, GRASS = paint("Stone", 0.4, 0.4, 0.45), paint("Grass", 0.1, 0.4, 0.1)
WOOD, GOLD = paint("Wood", 0.4, 0.2, 0.05), paint("Gold", 0.9, 0.6, 0.1)
GRASS["footsteps"] = "soft"
SCENE["music"] = "cave.ogg"

put("Floor", block((-10, -10, -1), (10, 10, 0), STONE, GRASS), properties={"collider": "mesh"})

# Linked duplicates. The second is named Wall-col.001, and is mirrored.
wall = block((1, -0.25, 0), (6, 0.25, 2.5), STONE)
put("Wall-col", wall, (0, 4, 0))
put("Wall-col", wall, (0, 4, 0), scale=(-1, 1, 1))
put("Fence-colonly", block((0, -10, 0), (0.5, 10, 4), STONE, GRASS), (9, 0, 0))

door = put("Door", block((0, -0.1, 0), (2, 0.1, 2.2), WOOD), (-1, 4, 0), {"collider": "box"})
door["Door"] = {"key": "gold", "locked": True}
put("Handle", block((-0.1, -0.2, -0.1), (0.1, 0.2, 0.1), GOLD), (1.7, 0, 1), parent=door)

crate = block((-0.4, -0.4, -0.4), (0.4, 0.4, 0.4), WOOD)
crate["health"] = 3
put("Crate", crate, (-4, 0, 2), {"RigidBody.mass": 5})
put("Crate-rigid", crate, (-6, 0, 2), {"health": 5.0}, scale=(-1, 1, 1))

put("Start", None, (0, -4, 0), {"Start": 1.0}, rotation_euler=(0, 0, math.pi))
put("Plate", None, (0, 1, 1), {"trigger": "box", "Switch.target": "Door"}, scale=(1, 0.5, 1))
put("Aura", None, (6, -6, 0), {"trigger": "sphere"}, scale=(2, 2, 2), empty_display_size=5)
put("Exit-trigger", block((-2, -1, 0), (2, 1, 3), GOLD), (0, 8, 0))

# A collection that is in the level twice, with a link inside it.
kit = bpy.data.collections.new("Kit")
post = put("Post", block((-0.2, -0.2, 0), (0.2, 0.2, 1.5), WOOD), collection=kit)
put("Lever", None, (0, 0, 1.5), {"Switch": {"target": post}}, collection=kit)
for x in (3, 5):
    gate = put("Gate", None, (x, 0, 0), {"collider": "convex"})
    gate.instance_type, gate.instance_collection = "COLLECTION", kit

bpy.types.Object.addon_setting = bpy.props.IntProperty()
notes = {"flag": True, "path": [1.0, 2.0, 3.0], "deep": {"tags": ["a", "b"]}, "link": door}
put("Sign", properties={"_notes": notes}).addon_setting = 4

sun = bpy.data.lights.new("Sun", "SUN")
sun.energy = 3
put("Sun", sun, (0, 0, 9), rotation_euler=(0.6, 0.3, 0))

bpy.ops.object.armature_add()
bpy.context.object.data.bones[0]["_weak_spot"] = 1
bpy.context.object.pose.bones[0]["_in_pose_mode"] = 1

level, *plain = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.export_scene.gltf(
    filepath=level, export_extras=True, export_lights=True, convert_lighting_mode="COMPAT"
)
for path in plain:
    bpy.ops.export_scene.gltf(filepath=path)
