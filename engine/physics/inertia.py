"""The mass properties of hulls and of bodies with several colliders.

rapier finds their principal axes with the system's `acosf` and `cosf`, whose last bits differ
between Linux and Windows. So bodies would tumble differently from their first step.

rapier still goes through those for a body with a collider away from its origin, unless the
principal axes are the body's own. docs/determinism.md states that exception.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import rapier3d as rp

from stepframe.engine.maths.matrices import rotation_of

Matrix = list[list[float]]

_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_MOST_SWEEPS = 12
_NEGLIGIBLE = 1e-6
"""A product of inertia that is this small beside the moments is the rounding of float32."""


def of_solid(shape: rp.SharedShape) -> rp.MassProperties:
    """At a density of 1."""
    if (polyhedron := shape.as_convex_polyhedron()) is None:
        return shape.mass_properties(1.0)
    points, triangles = polyhedron.to_trimesh()
    return _of_hull(np.asarray(points[triangles.T], np.float32).tobytes())


@lru_cache(maxsize=64)
def _of_hull(corners: bytes) -> rp.MassProperties:
    """A sum over the tetrahedra that join each triangle to a point inside."""
    points = np.frombuffer(corners, np.float32).astype(np.float64).reshape(3, -1, 3)
    inside = points.reshape(-1, 3).mean(axis=0)
    a, b, c = points - inside
    volumes = np.abs((np.cross(a, b) * c).sum(axis=1)) / 6
    volume = float(volumes.sum())
    if not volume > 0:
        return rp.MassProperties.zero()
    centre = (volumes[:, None] * (a + b + c)).sum(axis=0) / (4 * volume)
    products = sum(each[:, :, None] * each[:, None] for each in (a, b, c, a + b + c))
    moments = (volumes[:, None, None] * products).sum(axis=0) / 20
    moments -= volume * centre[:, None] * centre
    tensor = np.eye(3) * moments.trace() - moments
    return _with_tensor(volume, (inside + centre).tolist(), tensor.tolist())


def combined(parts: Sequence[rp.MassProperties]) -> rp.MassProperties:
    if len(parts) == 1:
        return parts[0]
    masses = [part.mass for part in parts]
    mass = math.fsum(masses)
    if not 0 < mass < math.inf:
        return rp.MassProperties.zero()
    centres = np.array([part.local_com.to_tuple() for part in parts])
    weights = np.array(masses)[:, None]
    centre = (weights * centres).sum(axis=0) / mass
    offsets = centres - centre
    moments = ((weights * offsets)[:, :, None] * offsets[:, None]).sum(axis=0)
    # Each part's own tensor, from its principal axes, and what its distance adds.
    frames = [part.principal_inertia_local_frame for part in parts]
    axes = np.array([each.transform_vector(axis).to_tuple() for each in frames for axis in _AXES])
    inertias = np.array([part.principal_inertia.to_tuple() for part in parts]).reshape(-1, 1)
    own = ((inertias * axes)[:, :, None] * axes[:, None]).sum(axis=0)
    tensor = own + np.eye(3) * moments.trace() - moments
    return _with_tensor(mass, centre.tolist(), tensor.tolist())


def _with_tensor(mass: float, centre: list[float], tensor: Matrix) -> rp.MassProperties:
    axes = _diagonalise(tensor)
    x, y, z, w = rotation_of(np.array(axes)).tolist()
    principal = [max(tensor[axis][axis], 0.0) for axis in range(3)]
    return rp.MassProperties(centre, mass, principal, (x, y, z, w))


def _diagonalise(tensor: Matrix) -> Matrix:
    """In place, by Jacobi's rotations. The columns of the result are the principal axes."""
    axes = [list(axis) for axis in _AXES]
    for _ in range(_MOST_SWEEPS):
        is_diagonal = True
        for p, q in ((0, 1), (0, 2), (1, 2)):
            if not abs(tensor[p][q]) > _NEGLIGIBLE * (abs(tensor[p][p]) + abs(tensor[q][q])):
                continue
            is_diagonal = False
            # The tangent of the smaller turn that makes this pair's product of inertia 0.
            ratio = (tensor[q][q] - tensor[p][p]) / (2 * tensor[p][q])
            tangent = math.copysign(1, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
            cos = 1 / math.sqrt(tangent * tangent + 1)
            sin = tangent * cos
            for row in (*tensor, *axes):
                row[p], row[q] = cos * row[p] - sin * row[q], sin * row[p] + cos * row[q]
            pairs = list(zip(tensor[p], tensor[q], strict=True))
            tensor[p] = [cos * one - sin * other for one, other in pairs]
            tensor[q] = [sin * one + cos * other for one, other in pairs]
        if is_diagonal:
            break
    return axes
