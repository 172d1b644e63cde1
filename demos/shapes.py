"""Plain shapes, materials and colours, and `model`, which joins them into the demos' props."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf

BOX, BALL, ROD = sf.Mesh.cube(), sf.Mesh.sphere(segments=20), sf.Mesh.cylinder(segments=10)
CONE = sf.Mesh(np.where(ROD.positions[:, 1:2] > 0, (0, 0.5, 0), ROD.positions), ROD.indices)
CRYSTAL = sf.Mesh(
    np.vstack([np.eye(3), -np.eye(3)]) / 2,
    [(0, 1, 2), (2, 1, 3), (3, 1, 5), (5, 1, 0), (2, 4, 0), (3, 4, 2), (5, 4, 3), (0, 4, 5)],
)
MATTE, GLOSSY = sf.Material(roughness=0.9), sf.Material(roughness=0.22)
METAL = sf.Material(metallic=0.6, roughness=0.35)
STONE, WOOD, DARK = (0.5, 0.44, 0.37), (0.48, 0.25, 0.09), (0.02, 0.02, 0.03)
STEEL, GOLD, RED, WHITE = (0.75, 0.8, 0.86), (1, 0.62, 0.12), (0.8, 0.03, 0.04), (1, 1, 1)
HERE, SIDES = (0, 0, 0), (-1, 1)

Part = tuple[sf.Mesh, Any, Any, ArrayLike]
"""A shape, its scale, its place and its linear colour."""


def model(material: sf.Material, *parts: Part, flat: bool = False) -> sf.Renderable:
    """One mesh from several shapes."""
    starts = np.cumsum([0, *(len(shape.positions) for shape, *_ in parts)])[:-1]
    mesh = sf.Mesh(
        np.vstack([shape.positions * scale + place for shape, scale, place, _ in parts]),
        np.hstack([part[0].indices + start for part, start in zip(parts, starts, strict=True)]),
        normals=np.vstack([shape.normals / scale for shape, scale, *_ in parts]),
        colors=np.vstack([np.tile(color, (len(shape.positions), 1)) for shape, *_, color in parts]),
        flat=flat,
    )
    return sf.Renderable(mesh, material)


def sparks(color: tuple[float, ...], count: int, speed: float) -> sf.Emitter:
    """A burst that despawns its entity once it is over."""
    return sf.Emitter(
        burst=count, lifetime=(0.3, 0.7), speed=(speed / 3, speed), gravity=(0, -9, 0), drag=2,
        radius=0.2, size=(0.36, 0), color=color, despawn=True,
    )  # fmt: skip
