"""Stage: the viewports in drawing order, and each camera at its render pose."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from stepframe.components.camera import Camera, Viewport
from stepframe.components.players import ForPlayer
from stepframe.engine.arrays import Doubles
from stepframe.engine.assets.texture import Image
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Area
from stepframe.engine.world.world import World
from stepframe.systems.rigs.owners import shown_cameras
from stepframe.systems.rigs.placing import camera_pose

WHOLE_TARGET = Viewport()

Layers = list[tuple[int, Camera]]
"""The cameras of one viewport, each with its entity, from back to front."""
Viewports = list[tuple[Area, Layers]]


class Shot(NamedTuple):
    """A camera, resolved for one frame."""

    entity: int
    camera: Camera
    eye: lens.Point
    view: Doubles
    projection: Doubles
    snapped: int
    """The stamp of the latest teleport of the entity that places it, or of an ancestor."""


class Cameras:
    """A world's cameras, by viewport.

    They are sorted again when the target's size or a field of any camera changes, and looked for
    again when entities or components change.
    """

    def __init__(self) -> None:
        self.every: Layers = []
        self.viewports: Viewports = []
        self.needs = needs_of([])
        self._listed_at = -1
        self._sorted_for: object = None

    def follow(self, world: World, size: tuple[int, int]) -> None:
        if self._listed_at != world.storage.version or world.storage.holds(ForPlayer):
            self._listed_at = world.storage.version
            self.every = shown_cameras(world)
        # `viewports` keeps alive each camera that is drawn from, so no other gets its id.
        now = [(entity, id(camera), vars(camera)) for entity, camera in self.every]
        if self._sorted_for != (size, now):
            self.viewports = viewports(self.every, size) if all(size) else []
            self.needs = needs_of(self.viewports)
            self._sorted_for = size, [(*which, fields.copy()) for *which, fields in now]


def viewports(cameras: Iterable[tuple[int, Camera]], size: tuple[int, int]) -> Viewports:
    """Each viewport that has pixels, with its cameras. Ties in `order` go to the older camera."""
    groups: dict[tuple[Viewport, Image | None], Layers] = {}
    for pair in cameras:
        camera = pair[1]
        camera._check_depths()
        key = camera.viewport or WHOLE_TARGET, camera.target.image if camera.target else None
        groups.setdefault(key, []).append(pair)
    ordered = list(groups.items())
    if len(ordered) > 1:
        ordered.sort(key=lambda item: item[0][0].order)
    found = []
    for (viewport, target), layers in ordered:
        area = area_of(viewport, size, target)
        if area.width and area.height:
            if len(layers) > 1:
                layers.sort(key=lambda pair: pair[1].order)
            found.append((area, layers))
    return found


class Needs(NamedTuple):
    """What any camera of a frame sees or has."""

    layer_mask: int
    motion_vectors: bool
    bloom: bool
    temporal_antialiasing: bool


def needs_of(found: Viewports) -> Needs:
    layer_mask = 0
    any_blur = any_bloom = any_temporal = False
    for _, layers in found:
        for _, camera in layers:
            layer_mask |= int(camera.layer_mask)
            any_blur |= camera.motion_blur > 0
            any_bloom |= camera.bloom > 0
            any_temporal |= camera.temporal_antialiasing
    return Needs(layer_mask, any_blur or any_temporal, any_bloom, any_temporal)


def area_of(viewport: Viewport, size: tuple[int, int], target: Image | None = None) -> Area:
    if target is None:
        return _area(viewport, size)
    return _area(viewport, target.size)._replace(target=target)


@lru_cache(maxsize=64)
def _area(viewport: Viewport, size: tuple[int, int]) -> Area:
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
    eye = pose[3], pose[7], pose[11]
    return Shot(entity, camera, eye, view, projection, composer.arrays.snapped.item(row))
