"""Making rapier's objects from checked values. A pose is position, xyzw rotation, and scale."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rp

from stepframe.engine.arrays import Floats
from stepframe.engine.collision import parts
from stepframe.engine.collision.ledgers import ALL_GROUPS
from stepframe.engine.physics import ledger
from stepframe.engine.physics.ledger import POSITION, ROTATION, SCALE
from stepframe.engine.physics.shapes import Geometry, Piece, Triple

Numbers = Sequence[float]
ALL = ALL_GROUPS, ALL_GROUPS
"""The solver groups of a new collider."""

_BODY_TYPES = {
    parts.DYNAMIC: rp.RigidBodyType.DYNAMIC,
    parts.KINEMATIC: rp.RigidBodyType.KINEMATIC_POSITION_BASED,
    parts.FIXED: rp.RigidBodyType.FIXED,
    parts.WALKER: rp.RigidBodyType.KINEMATIC_POSITION_BASED,
}
_LOCKED = {
    ledger.WELD: rp.JointAxesMask.LOCKED_FIXED_AXES,
    ledger.HINGE: rp.JointAxesMask.LOCKED_REVOLUTE_AXES,
    ledger.BALL: rp.JointAxesMask.LOCKED_SPHERICAL_AXES,
}
_SEAMLESS = rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
_MOTOR_GAIN = 1e4  # Per second: high enough that only the motor's torque limits it.

_mesh_shapes: WeakKeyDictionary[Geometry, dict[tuple[str, Triple], rp.SharedShape]] = (
    WeakKeyDictionary()
)
"""A cache of hulls and triangle meshes, by geometry, kind and scale. They are slow to build, and
immutable, so all worlds share them. An entry goes with its geometry."""
_SCALES_KEPT = 8  # For one geometry. Without a limit, an animated scale would add one each step.


def isometry(pose: Numbers) -> rp.Isometry3:
    x, y, z = pose[POSITION]
    i, j, k, w = pose[ROTATION]
    # A tuple is xyzw, as ours are. Rotation3's own arguments are wxyz.
    return rp.Isometry3((x, y, z), (i, j, k, w))


def numbers(pose: rp.Isometry3) -> tuple[float, ...]:
    """The inverse of `isometry`."""
    return *pose.translation.to_tuple(), *pose.rotation.to_tuple()


def triangle(second: list[float], third: list[float]) -> rp.SharedShape:
    """With its first corner at the origin."""
    return rp.SharedShape.triangle((0, 0, 0), second, third)


def patch(corners: Floats, pose: Numbers) -> rp.SharedShape:
    """Triangles, (n, 3, 3), at the scale of a pose, with their first corner at the origin."""
    points = (corners.reshape(-1, 3) - corners[0, 0].astype(np.float64)) * pose[SCALE]
    triangles = np.arange(len(points), dtype=np.uint32).reshape(-1, 3)
    return rp.SharedShape.trimesh(points.astype(np.float32), triangles, _SEAMLESS)


def shape(piece: Piece, pose: Numbers) -> rp.SharedShape:
    """At the scale of its entity's pose."""
    x, y, z = (1.0, 1.0, 1.0) if piece.walks else pose[SCALE]
    scale = x, y, z
    if piece.geometry is None:
        return _primitive(piece.kind, piece.extents(scale))
    known = _mesh_shapes.setdefault(piece.geometry, {})
    if (piece.kind, scale) not in known:
        if len(known) >= _SCALES_KEPT:
            del known[next(iter(known))]
        points = piece.geometry.points * np.array(scale, np.float32)
        if piece.kind == "mesh":
            made = rp.SharedShape.trimesh(points, piece.geometry.triangles, _SEAMLESS)
        else:
            made = _braced(hull(points))
        known[piece.kind, scale] = made
    return known[piece.kind, scale]


@lru_cache(maxsize=256)
def _primitive(kind: str, extents: Triple) -> rp.SharedShape:
    x, y, z = (edge / 2 for edge in extents)
    if kind == "box":
        return rp.SharedShape.cuboid(x, y, z)
    return rp.SharedShape.capsule_y(y - x, x) if y > x else rp.SharedShape.ball(x)


def hull(points: Floats) -> rp.SharedShape:
    try:
        return rp.SharedShape.convex_hull(points)
    except rp.MeshConversionError:  # A scale has flattened it: take the box around it.
        corners = np.where(np.indices((2, 2, 2)).reshape(3, 8).T, points.max(0), points.min(0))
        half = np.maximum(np.ptp(corners, axis=0) / 2, 1e-6).tolist()
        centre = rp.Isometry3(tuple(corners.mean(axis=0).tolist()))
        return rp.SharedShape.compound([(centre, rp.SharedShape.cuboid(*half))])


def _braced(shape: rp.SharedShape) -> rp.SharedShape:
    """A hull, with a pyramid inside it on four corners of each large face that has more.

    rapier finds contacts at only the first four corners of a face. Those of a barrel's end are all
    on one side, so without this a barrel skids as it lands.
    """
    if (polyhedron := shape.as_convex_polyhedron()) is None:
        return shape
    points, triangles = polyhedron.to_trimesh()
    a, b, c = points[triangles.T].astype(np.float64)
    normals = np.cross(b - a, c - a)
    areas = np.sqrt((normals * normals).sum(axis=1))
    directions = np.round(normals / np.maximum(areas, 1e-30)[:, None], 3) + 0.0
    faces = np.unique(directions, axis=0, return_inverse=True)[1].reshape(-1)
    is_large = np.bincount(faces, areas) > areas.sum() / 20
    solids = [shape]
    for face in np.flatnonzero(is_large & (np.bincount(faces) > 2)):
        corners = _spread(points[np.unique(triangles[faces == face])])
        pyramid = hull(np.vstack([corners, points.mean(axis=0)]))
        solids += [pyramid] if pyramid.as_convex_polyhedron() else []
    if len(solids) == 1:
        return shape
    return rp.SharedShape.compound([(rp.Isometry3(), each) for each in solids])


def _spread(corners: Floats) -> Floats:
    """Four corners of a face: two that are far apart, and the farthest to each side of those."""
    first = corners[np.square(corners - corners[0]).sum(axis=1).argmax()]
    second = corners[np.square(corners - first).sum(axis=1).argmax()]
    sides = np.cross(corners - first, second - first)
    widths = (sides * sides[np.square(sides).sum(axis=1).argmax()]).sum(axis=1)
    return np.array([first, second, corners[widths.argmax()], corners[widths.argmin()]])


def collider(piece: Piece, shape: rp.SharedShape, place: Numbers) -> rp.Collider:
    """The collider has no mass of its own. `weigh` sets the mass of its body."""
    made = rp.Collider.new(
        shape,
        density=0.0,
        friction=piece.friction,
        restitution=piece.bounce,
        active_events=rp.ActiveEvents.COLLISION_EVENTS,
    ).build()
    made.position = isometry(place)
    made.collision_groups = groups(piece.layers, piece.layer_mask)
    made.restitution_combine_rule = rp.CoefficientCombineRule.MAX
    if piece.walks:
        made.friction_combine_rule = rp.CoefficientCombineRule.MIN
    return made


@lru_cache(maxsize=1024)
def groups(members: int, meets: int) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(members), rp.Group(meets))


def configure(body: rp.RigidBody, settings: Numbers) -> None:
    """Apply the values of `ledgers.SETTING_NAMES`, all but `mass` and `ccd`."""
    kind, _, gravity_scale, damping, angular_damping, lock_rotation, _, can_sleep = settings
    body.body_type = _BODY_TYPES[int(kind)]
    body.gravity_scale = gravity_scale
    body.linear_damping = damping
    body.angular_damping = angular_damping
    body.locked_axes = rp.LockedAxes.ROTATION_LOCKED if lock_rotation else rp.LockedAxes.empty()
    activation = rp.RigidBodyActivation
    body.activation = activation.active() if can_sleep else activation.cannot_sleep()


def weigh(body: rp.RigidBody, mass: float, colliders: rp.ColliderSet) -> None:
    """Spread `mass` evenly through the body's solid colliders."""
    spreads = [_unit_density_mass(colliders[handle]) for handle in body.colliders]
    total = sum(spreads[1:], spreads[0]) if spreads else rp.MassProperties.zero()
    if not (0 < total.mass < math.inf and 0 < total.principal_inertia.norm() < math.inf):
        total = rp.MassProperties.from_ball(1.0, 0.5)
    inertia = total.principal_inertia * (mass / total.mass)
    scaled = rp.MassProperties(total.local_com, mass, inertia, total.principal_inertia_local_frame)
    body.set_additional_mass_properties(scaled, False)
    # Or else an impulse before the body's first step would meet no mass, and be lost.
    body.recompute_mass_properties_from_colliders(colliders)


def _unit_density_mass(part: Any) -> rp.MassProperties:
    """A collider's mass properties at a density of 1, in the space of its body."""
    if part.shape.shape_type != rp.ShapeType.TRIMESH:
        # Of a compound, only the first part counts: the rest are its braces.
        compound = part.shape.as_compound()
        inner, solid = compound.shapes()[0] if compound else (rp.Isometry3(), part.shape)
        spread: rp.MassProperties = solid.mass_properties(1.0)
        return spread.transform_by(part.position_wrt_parent * inner)
    box = part.shape.compute_aabb(rp.Isometry3())  # An open mesh has no inside.
    spread = rp.MassProperties.from_cuboid(1.0, box.half_extents + rp.Vec3(1e-3, 1e-3, 1e-3))
    return spread.transform_by(part.position_wrt_parent * rp.Isometry3(box.center.coords))


def joint(kind: int, state: Numbers) -> rp.GenericJoint:
    """From a row of `Joints.state`. The other body is rapier's first."""
    x, y, z = rp.Vec3(*state[ledger.AXIS]).normalize()
    # rapier's hinges turn about X, so the joint's frame is the shortest turn from X to the axis.
    to_axis = (0.0, -z, y, 1 + x) if x > -0.999999 else (0.0, 1.0, 0.0, 0.0)
    length = math.sqrt(math.fsum(part * part for part in to_axis))
    frame = isometry([*state[ledger.ANCHOR], *(part / length for part in to_axis)])
    made = rp.GenericJoint(_LOCKED[kind])
    made.local_frame1 = isometry(state[ledger.REST]) * frame
    made.local_frame2 = frame
    made.contacts_enabled = False
    least, greatest = state[ledger.MIN_ANGLE], state[ledger.MAX_ANGLE]
    speed, torque = state[ledger.MOTOR_SPEED], state[ledger.MOTOR_TORQUE]
    if kind == ledger.HINGE and greatest - least < 2 * math.pi - 1e-5:
        made.set_limits(rp.JointAxis.ANG_X, least, greatest)
    if torque:
        made.set_motor_velocity(rp.JointAxis.ANG_X, speed, _MOTOR_GAIN)
        made.set_motor_max_force(rp.JointAxis.ANG_X, torque)
    return made
