"""Run by Blender. It exports meshes of our own with the tangents that it makes for them."""

import math
import random
import sys

import bpy
import numpy as np

np.bool = bool  # Blender 3.4's exporter uses this name, which its numpy lacks.
COLUMNS, ROWS = 8, 4


def sheet(name, place, uv, is_smooth=True):
    """An uneven grid of triangles. `place` and `uv` take a point of the unit square."""
    chance = random.Random(name)
    grid = [
        ((x + chance.uniform(-0.3, 0.3) * (x % 4 > 0)) / COLUMNS, (y + chance.random() / 2) / ROWS)
        for y in range(ROWS + 1)
        for x in range(COLUMNS + 1)
    ]
    faces = []
    for a in (y * (COLUMNS + 1) + x for y in range(ROWS) for x in range(COLUMNS)):
        b, c, d = a + 1, a + COLUMNS + 2, a + COLUMNS + 1
        faces += [(a, b, c), (a, c, d)] if chance.random() < 0.5 else [(a, b, d), (b, c, d)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([place(*point) for point in grid], [], faces)
    layer = mesh.uv_layers.new()
    for loop in mesh.loops:
        layer.data[loop.index].uv = uv(*grid[loop.vertex_index])
    for face in mesh.polygons:
        face.use_smooth = is_smooth
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(name, mesh))


def hills(x, y):
    return 2 * x, y, 0.3 * math.sin(7 * x) * math.cos(4 * y)


def horn(x, y):
    radius = 1.2 - y
    return radius * math.cos(5 * x), radius * math.sin(5 * x), y * y


def swirl(x, y):
    return x * math.cos(y) + 0.3 * y, 3 * y + x * x


bpy.ops.wm.read_factory_settings(use_empty=True)
sheet("swirled", hills, swirl)
sheet("mirrored", horn, lambda x, y: (abs(x - 0.5) * (1 + y), y))
sheet("faceted", horn, swirl, is_smooth=False)
bpy.ops.export_scene.gltf(filepath=sys.argv[-1], export_tangents=True)
