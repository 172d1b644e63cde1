"""Between points of the screen and points of the world. Needs no GL, so any system may ask.

A pixel is measured from the top left of the whole target, in the units of `size`. So a window's
`mouse_position` and `window_size` do, whatever its pixel ratio. A step sees the present poses,
and anything else those that are drawn.
"""

from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.camera import Camera
from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels import layout
from stepframe.engine.maths.vectors import Vec3, as_rows
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import rays
from stepframe.engine.render.commands import Area
from stepframe.engine.world.world import World
from stepframe.systems.render import cameras
from stepframe.systems.render.billboards import are_upside_down
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.detail import within_draw_distance
from stepframe.systems.render.render_list import build_scene
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.tints import Tints
from stepframe.systems.rigs.owners import as_shown, shown_cameras


def screen_ray(
    world: World, camera: SupportsIndex, pixel: ArrayLike, size: tuple[int, int]
) -> tuple[Vec3, Vec3]:
    """The origin and unit direction of a camera's ray through a point of the target.

    The origin is the eye, or for an orthographic camera the point beside it.
    """
    shot, area = _shoot(world, camera, size)
    point = checks.finite_floats(pixel, "pixel", 2)
    origin, direction = rays.through(shot.view, shot.projection, area, point)
    direction /= np.linalg.norm(direction)
    return origin.astype(np.float32).view(Vec3), direction.astype(np.float32).view(Vec3)


def world_to_screen(
    world: World, camera: SupportsIndex, point: ArrayLike, size: tuple[int, int]
) -> Floats:
    """Where a camera shows a point, or each of (n, 3): x, y, and the depth in metres.

    A point behind the camera has a negative depth, and x and y then mean nothing.
    """
    shot, area = _shoot(world, camera, size)
    seen = as_rows(point, 3, "point") @ shot.view[:, :3].T + shot.view[:, 3]
    clip = seen @ shot.projection.T
    unit = clip[..., :2] / np.maximum(np.abs(clip[..., 3:]), 1e-12) * (0.5, -0.5) + 0.5
    pixels = unit * (area.width, area.height) + (area.x, area.y)
    return np.concatenate([pixels, -seen[..., 2:3]], axis=-1, dtype=np.float32)


def entity_at(
    world: World,
    pixel: ArrayLike,
    size: tuple[int, int],
    *,
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
) -> int | None:
    """The nearest entity on `layer_mask` whose triangles show at a point of the target, if any.

    It follows viewports, layers, skins, morphs, billboards, alpha and draw distances, but not
    shaders, passes or levels of detail.
    """
    checks.instance(world, World, "world")
    point = checks.finite_floats(pixel, "pixel", 2)
    mask = checks.layer_mask(layer_mask)
    picker = world.cached(_Picker)
    x, y = point.tolist()
    for area, layers in reversed(cameras.viewports(shown_cameras(world), checks.size(size))):
        if area.target is None and 0 <= x - area.x < area.width and 0 <= y - area.y < area.height:
            picker.build(world)
            for entity, camera in reversed(layers):
                shot = cameras.shoot(world, picker.scene.composer, entity, camera, area)
                found = shot and picker.nearest(shot, area, point, mask)
                if found:
                    return found
            if area.clear_color is not None:
                break
    return None


def _alpha(world: World) -> float:
    return 1.0 if world.in_step else world.time.alpha


def _composer(world: World) -> Composer:
    return world.storage.new_composer()


def _shoot(world: World, entity: SupportsIndex, size: tuple[int, int]) -> tuple[Shot, Area]:
    camera = checks.instance(world, World, "world").get(entity, Camera)
    camera = as_shown(world, int(entity), camera)
    camera._check_depths()
    area = cameras.area_of(camera.viewport or cameras.WHOLE_TARGET, checks.size(size))
    area = area._replace(width=max(area.width, 1), height=max(area.height, 1))  # As if minimised.
    composer = world.cached(_composer)
    composer.begin(world.storage.history, _alpha(world))
    shot = cameras.shoot(world, composer, int(entity), camera, area)
    if shot is None:
        raise BadValueError(
            f"The camera {world.describe(int(entity))} has no direction: its pose is not finite, "
            "or is scaled to nothing. Mend its Transform."
        )
    return shot, area


class _Picker:
    def __init__(self, world: World) -> None:
        self.scene = Scene(world)
        self._tints = Tints()

    def build(self, world: World) -> None:
        build_scene(world, self.scene, world.storage.history, _alpha(world), checks.ALL_LAYERS)

    def nearest(self, shot: Shot, area: Area, pixel: Array, mask: int) -> int | None:
        items, camera = self.scene.items, shot.camera
        ray = rays.through(shot.view, shot.projection, area, pixel)
        wanted = (items.masks & np.uint32(mask) != 0) & (items.states != layout.DROPPED)
        listed = np.flatnonzero(wanted & (items.masks & np.uint32(int(camera.layer_mask)) != 0))
        listed = listed[within_draw_distance(self.scene, shot.eye, items.rows[listed])]
        entries = rays.enter_spheres(*ray, items.spheres[listed])
        crossed = np.flatnonzero(entries <= camera.far)
        tint = self._tints.arrays(self.scene)
        best = camera.far
        found = None
        for index in crossed[np.argsort(entries[crossed], kind="stable")]:
            if entries[index] > best:
                break
            i = listed[index]
            renderable = self.scene.catalog.shared[items.kinds[i]]
            alpha = tint.alpha[tint.rows[i]] if tint and tint.rows[i] else 1.0
            points = self._vertices(i, shot)
            mirrored = items.states[i] == layout.MIRRORED
            depths = rays.hit_surface(
                *ray, renderable.mesh, renderable.material, points, mirrored, alpha
            )
            depths = depths[(depths >= camera.near) & (depths <= best)]
            if len(depths):
                best = depths.min()
                found = int(items.entities[i])
        return found

    def _vertices(self, i: int, shot: Shot) -> Doubles:
        scene, items = self.scene, self.scene.items
        renderable = scene.catalog.shared[items.kinds[i]]
        matrix = scene.composer.arrays.matrices[items.anchors[i]].reshape(3, 4).astype(np.float64)
        if kind := renderable.material.billboard:
            is_flipped = not items.skins[i] and are_upside_down(scene.store, items.anchors[[i]])[0]
            matrix[:, :3] = rays.billboard_axes(kind, matrix, shot.view, is_flipped)
        weights = scene.weights[items.morphs[i] :, 0] if items.morphs[i] >= 0 else None
        palette = scene.palettes.matrices(items.skins[i]) if items.skins[i] else None
        points = renderable.mesh._deformed(weights, palette)
        return np.asarray(points @ matrix[:, :3].T + matrix[:, 3])
