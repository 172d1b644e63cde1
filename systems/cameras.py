"""Cameras at their render poses, in drawing order."""

from typing import NamedTuple

from stepframe.components.camera import Camera, Viewport
from stepframe.engine.arrays import Doubles
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Area
from stepframe.engine.world.world import World
from stepframe.systems.rigs import camera_pose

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
    """None if the camera's pose is not finite, or is scaled to nothing."""
    pose, row = camera_pose(world, composer, entity)
    view = lens.view_matrix(pose)
    if view is None:
        return None
    aspect = area.width / area.height
    projection = lens.projection(
        camera.fov_y, camera.orthographic_height, aspect, camera.near, camera.far
    )
    return Shot(entity, camera, pose[:3, 3], view, projection, int(composer.arrays.snapped[row]))
