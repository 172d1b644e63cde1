"""Finding the smooth parts of a mesh, which rapier gets as patches and not as single triangles.

A patch costs rapier much less than its triangles would. rapier gives a contact with the rim of a
patch the normal of the face there, so patches join without seams. That is wrong at a sharp edge,
so a patch has none, within it or at its rim. Spheres and capsules get single triangles: rapier
drops their contacts with a rim, so they would sink into a ridge between two patches.
"""

from typing import Annotated, Any

from stepframe.engine.arrays import Array, Floats, Floats2, Ints, Masks, Masks2
from stepframe.engine.collision import parts
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import Vector, cross, dot, get, meets, norm, sub, unit
from stepframe.engine.kernels.jit import helper, kernel

ALONE = -1
"""The patch of a triangle that is in none."""
FIRST_PATCH = 1 << 27
"""A patch's part is this plus its first triangle."""
LARGEST = 32  # Triangles.
_WIDEST = 6.0
"""In its mesh's units, unless it is a leaf. A wider one would mostly be far from its bodies."""
_SMOOTH = 0.94
"""The cosine of 20 degrees: the most that a triangle in or beside a patch tilts from its first."""


@helper
def _normal(points: Floats, corners: Masks, triangle: Any) -> Vector:
    a = get(points[corners[triangle, 0]])
    b, c = get(points[corners[triangle, 1]]), get(points[corners[triangle, 2]])
    return unit(cross(sub(b, a), sub(c, a)))


@helper
def _is_smooth(points: Floats, corners: Masks, branches: Array, patch: Record) -> Any:
    normal = _normal(points, corners, patch.first)
    index = 0
    while index < len(branches):
        branch = branches[index]
        if not meets(branch, get(patch.low), get(patch.high)):
            index = int(branch.after)
            continue
        for triangle in range(branch.first, branch.first + branch.count):
            if not dot(_normal(points, corners, triangle), normal) >= _SMOOTH:
                return False
        index += 1
    return True


@kernel
def find_patches(
    points: Floats2, corners: Masks2, branches: Annotated[Array, parts.BRANCH], patches: Ints
) -> None:
    """Write for each triangle the first of its patch, or ALONE. A patch is a branch of the tree."""
    index = 0
    while index < len(branches):
        branch = branches[index]
        stop = branches[branch.after].first if branch.after < len(branches) else len(corners)
        is_narrow = branch.count or norm(sub(get(branch.high), get(branch.low))) <= _WIDEST
        is_small = is_narrow and stop - branch.first <= LARGEST
        is_patch = is_small and _is_smooth(points, corners, branches, branch)
        if is_patch or branch.count:
            for triangle in range(branch.first, stop):
                patches[triangle] = branch.first if is_patch else ALONE
        index = int(branch.after) if is_patch else index + 1


@helper
def part_for(scene: int, solid: Record, other: Record) -> Any:
    """The part of rapier's that a dynamic solid meets a gathered one as: its own, or its patch."""
    if other.part == parts.WHOLE or solid.form == parts.ROUND:
        return other.part
    first = parts.patches(parts.solids(scene)[other.item].geometry)[other.part]
    return other.part if first == ALONE else FIRST_PATCH + first
