"""Cameras at their render poses, in drawing order."""

from typing import NamedTuple

import numpy as np

from stepframe.components.camera import Camera, Follow, Viewport
from stepframe.engine.arrays import Doubles
from stepframe.engine.maths.orient import facing
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Area
from stepframe.engine.world.world import World

_WHOLE_TARGET = Viewport()


class Shot(NamedTuple):
    """A camera, resolved for one frame."""

    entity: int
    camera: Camera
    eye: Doubles
    view: Doubles
    projection: Doubles
    snapped: int
    """The stamp of the latest snap of what places it."""


def viewports(world: World, size: tuple[int, int]) -> list[tuple[Area, list[tuple[int, Camera]]]]:
    """Each viewport that has pixels, with its cameras. Ties in `order` go to the older camera."""
    groups: dict[Viewport, list[tuple[int, Camera]]] = {}
    for entity, camera in world.query(Camera):
        camera._check_depths()
        groups.setdefault(camera.viewport or _WHOLE_TARGET, []).append((entity, camera))
    ordered = (
        (area_of(viewport, size), sorted(groups[viewport], key=lambda pair: pair[1].order))
        for viewport in sorted(groups, key=lambda viewport: viewport.order)
    )
    return [(area, cameras) for area, cameras in ordered if area.width and area.height]


def area_of(viewport: Viewport, size: tuple[int, int]) -> Area:
    """Edges are rounded, not sizes, so viewports that meet leave no gap and do not overlap."""
    x, y, width, height = viewport.rect

    def edge(fraction: float, pixels: int) -> int:
        return min(int(fraction * pixels + 0.501), pixels)

    left, top = edge(x, size[0]), edge(y, size[1])
    right, bottom = edge(x + width, size[0]), edge(y + height, size[1])
    return Area(left, top, right - left, bottom - top, viewport.clear_color)


def shoot(world: World, composer: Composer, entity: int, camera: Camera, area: Area) -> Shot | None:
    """None if the camera's pose is not finite, or is scaled to nothing.

    A camera whose `Follow` target is gone stands at its own Transform.
    """
    follow: Follow | None = world._records[entity].get(Follow)
    if follow is not None and follow.target not in world._records:
        follow = None
    row = world._row(entity if follow is None else follow.target)
    pose = composer.matrix(row).astype(np.float64)
    if follow is not None:
        pose[:3, 3] += follow.offset
        pose[:3, :3] = facing(-np.asarray(follow.offset), np.array([0.0, 1.0, 0.0]))
    view = lens.view_matrix(pose)
    if view is None:
        return None
    aspect = area.width / area.height
    projection = lens.projection(
        camera.fov_y, camera.orthographic_height, aspect, camera.near, camera.far
    )
    return Shot(entity, camera, pose[:3, 3], view, projection, int(composer.arrays.snapped[row]))
