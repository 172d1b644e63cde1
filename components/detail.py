"""Components that spend less on what is far away. Both reach descendants that have none."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from stepframe.components.renderable import Renderable
from stepframe.engine import checks
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.storage.interned import SharedComponent


class DrawDistance(SharedComponent):
    """The entity is drawn only by cameras from `near` up to `far` metres from its origin.

    Its descendants come and go with it, and so do their shadows. With `near`, one entity can take
    over from another at a distance, as a picture of a tree does from the tree.
    """

    far: float
    near: float

    def __init__(self, far: float, *, near: float = 0) -> None:
        near = checks.number(near, "DrawDistance.near", 0)
        self._freeze(far=checks.number(far, "DrawDistance.far", near, above=True), near=near)


class LevelsOfDetail(SharedComponent):
    """Draws simpler meshes in place of the entity's, and its descendants', from further away.

    With no `levels` they are generated, and each is drawn where it strays from the full mesh by
    about `pixels` or less. Or give pairs of a distance in metres from the entity's origin, and the
    mesh to draw from there on.
    """

    levels: tuple[tuple[float, Mesh], ...] | None
    pixels: float

    def __init__(
        self, levels: Iterable[tuple[float, Mesh]] | None = None, *, pixels: float = 1
    ) -> None:
        self._freeze(
            levels=None if levels is None else _checked_levels(levels),
            pixels=checks.number(pixels, "LevelsOfDetail.pixels", 0, above=True),
        )

    def _misfit(self, full: Mesh) -> str | None:
        """Why the given levels cannot be drawn with the skin and the weights of `full`."""
        for distance, mesh in self.levels or ():
            joints, targets = len(mesh._joint_spheres), len(mesh._morph_reach)
            if joints > len(full._joint_spheres):
                return (
                    f"The level of detail at {distance:g} m uses joint {joints - 1}, which the "
                    "full mesh does not. Skin every level to the full mesh's joints."
                )
            if targets not in (0, len(full._morph_reach)):
                return (
                    f"The level of detail at {distance:g} m has {targets} morph targets, and the "
                    f"full mesh {len(full._morph_reach)}. Give it as many, or none."
                )
        return None

    def _check_beside(self, others: dict[type, Any]) -> None:
        if Renderable in others and (reason := self._misfit(others[Renderable].mesh)):
            raise BadValueError(reason)


def _checked_levels(given: Any) -> tuple[tuple[float, Mesh], ...]:
    if not checks.is_iterable(given):
        raise BadTypeError(
            f"LevelsOfDetail.levels must be a list of (distance, mesh), not {describe(given)}."
        )
    levels = tuple(map(_checked_level, given))
    for (nearer, _), (further, _) in pairwise(levels):
        if further <= nearer:
            raise BadValueError(
                f"LevelsOfDetail has a level at {further:g} m after one at {nearer:g} m. "
                "List them from near to far."
            )
    return levels


def _checked_level(level: Any) -> tuple[float, Mesh]:
    if not isinstance(level, (tuple, list)) or len(level) != 2:
        raise BadTypeError(f"A level of detail is (distance, mesh), not {describe(level)}.")
    distance = checks.number(level[0], "The distance of a level of detail", 0)
    mesh = checks.instance(level[1], Mesh, "The mesh of a level of detail")
    if mesh.dynamic or mesh.mode != "triangles" or not len(mesh.indices):
        raise BadValueError(
            f"The level of detail at {distance:g} m must be a mesh of triangles that is not "
            "dynamic. To draw nothing from there on, use a DrawDistance."
        )
    return distance, mesh
