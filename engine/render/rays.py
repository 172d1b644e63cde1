"""Rays from a camera, and where they meet what is drawn. Distances along one are view depths."""

import math

import numpy as np

from stepframe.engine.arrays import Array, Doubles
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.texture import Texture
from stepframe.engine.render.commands import Area

_EDGE = 1e-9
"""Lets a ray along an edge meet one of its two triangles, despite rounding."""


def through(view: Doubles, lens: Doubles, area: Area, pixel: Array) -> tuple[Doubles, Doubles]:
    """An origin at depth 0, and the step that goes one metre deeper."""
    x = (2 * (float(pixel[0]) - area.x) / area.width - 1) / lens[0, 0]
    y = (1 - 2 * (float(pixel[1]) - area.y) / area.height) / lens[1, 1]
    origin, step = ((x, y, 0), (0, 0, -1)) if lens[3, 3] else ((0, 0, 0), (x, y, -1))
    return (origin - view[:3, 3]) @ view[:3, :3], step @ view[:3, :3]


def enter_spheres(origin: Doubles, step: Doubles, spheres: Array) -> Doubles:
    """Where the ray's line enters each sphere, or infinity."""
    offsets, squared = spheres[:, :3] - origin, step @ step
    middle = offsets @ step / squared
    apart = np.square(offsets - middle[:, None] * step).sum(axis=1)
    room = np.square(spheres[:, 3] * 1.001, dtype=np.float64) - apart
    return np.where(room >= 0, middle - np.sqrt(np.abs(room) / squared), np.inf)


def billboard_axes(kind: str, matrix: Doubles, view: Doubles, is_upside_down: bool) -> Doubles:
    """What mesh_vertex.glsl puts in the place of a matrix's first three columns."""
    axes = view[:3, :3].T
    linear = matrix[:, :3]
    if kind == "screen":
        return axes @ linear
    if kind == "upright":
        x, z = axes[0, 0], axes[2, 0]
        length = math.hypot(x, z) or 1
        axes = np.array([(x / length, 0, -z / length), (0, 1, 0), (z / length, 0, x / length)])
    scale: Doubles = np.linalg.norm(linear, axis=0)
    scale[0] *= -1 if np.linalg.det(linear) < 0 else 1
    scale[:2] *= -1 if is_upside_down else 1
    return axes * scale


def hit_surface(
    origin: Doubles,
    step: Doubles,
    mesh: Mesh,
    material: Material,
    points: Doubles,
    mirrored: bool,
    alpha: float,
) -> Doubles:
    """Each place where the ray's line meets a side of a triangle that shows."""
    triangles = (mesh.indices if mesh.mode == "triangles" else mesh.indices[:0]).reshape(-1, 3)
    a, b, c = points[triangles.T]
    across, turned = np.cross(step, c - a), np.cross(origin - a, b - a)
    facing = np.sum((b - a) * across, axis=1)
    with np.errstate(all="ignore"):
        u, v = np.sum((origin - a) * across, axis=1) / facing, turned @ step / facing
        depths = np.sum((c - a) * turned, axis=1) / facing
        met = (u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE)
    met &= material.double_sided | ((facing > 0) != mirrored)
    if material.alpha_mode == "opaque":
        return np.asarray(depths[met])
    shares = np.column_stack([1 - u[met] - v[met], u[met], v[met]])

    def blend(values: Array) -> Array:
        return np.einsum("hk,hkn->hn", shares, values[triangles[met]])  # type: ignore[no-any-return]

    cover = np.full(len(shares), alpha * material.color[3])
    if mesh.colors is not None:
        cover *= blend(mesh.colors)[:, 3]
    sets = [uvs for uvs in (mesh.uvs, mesh.uvs1) if uvs is not None]
    if material.texture and material.texture.image.kind != "target" and sets:
        cover *= _alpha_at(material.texture, blend(sets[-material.texture.uv_set]))
    least = material.alpha_cutoff if material.alpha_mode == "mask" else 1e-3
    return np.asarray(depths[met][cover >= least])


def _alpha_at(texture: Texture, uvs: Array) -> Array:
    rows = np.array(texture._uv_rows)
    texels = []
    places = uvs @ rows[:, :2].T + rows[:, 2]
    for along, wrap, length in zip(places.T, texture.wrap, texture.image.size, strict=True):
        wrapped = {"repeat": along % 1, "clamp": along, "mirror": 1 - np.abs(along % 2 - 1)}[wrap]
        texels.append(np.clip(wrapped * length, 0, length - 1).astype(int))
    return np.divide(texture.image.pixels[texels[1], texels[0], 3], 255)  # type: ignore[no-any-return]
