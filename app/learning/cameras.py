"""`CameraSensor`: colour, depth and entities, as many agents see them."""

import math
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.atmosphere import Sky
from stepframe.components.camera import Camera
from stepframe.engine import checks
from stepframe.engine.arrays import Array, Bytes, Floats, Ints, Longs
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.sensors import ORIGIN, pair_with_views
from stepframe.engine.maths.color import ColorLike, linear_rgba
from stepframe.engine.render.lights import SceneLights
from stepframe.engine.render.sensed import (
    SENSED_ITEM,
    SENSED_LIGHT,
    SHEET_SIDE,
    Batch,
    Lens,
    SensedScene,
    Sheet,
)
from stepframe.engine.world.world import World
from stepframe.learning import mounts
from stepframe.learning.rays import Entities
from stepframe.systems.render.billboards import UPSIDE_DOWN, are_upside_down
from stepframe.systems.render.lights import collect_scene_lights
from stepframe.systems.render.render_list import build_scene
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.tints import Tints

_DIRECTIONAL = 0, 0, 0, 2
"""The params of the sun, as a punctual light."""


class Pictures(NamedTuple):
    """What a `CameraSensor` saw, top row first. For one entity there is no axis of views."""

    color: Bytes
    """(views, height, width, 3), in sRGB."""
    depth: Floats
    """(views, height, width): metres along the view's axis, and `far` where there is nothing."""
    entity: Longs
    """(views, height, width): the one with the `Renderable`, and 0 where there is nothing."""


class CameraSensor:
    """A camera of `size` (width, height) for each entity that it is asked about, along its -Z.

    It draws all their views in one pass, with diffuse light and no shadows or effects. `offset` is
    in metres along the entity's axes. It needs OpenGL, but no window and no `Camera`.
    """

    def __init__(
        self,
        size: tuple[int, int] = (64, 64),
        fov_y: float = math.pi / 2,
        *,
        near: float = 0.1,
        far: float = 100,
        offset: ArrayLike = (0, 0, 0),
        layer_mask: SupportsIndex = checks.ALL_LAYERS,
        background: ColorLike = "black",
    ) -> None:
        width, height = self._size = checks.size(size, "size", 1)
        checks.integer(max(width, height), "A CameraSensor's longest side", 1, SHEET_SIDE)
        camera = Camera(fov_y, near=near, far=checks.number(far, "far", 0, 1e9))
        tall = math.tan(camera.fov_y / 2)
        self._lens = Lens(tall * width / height, tall, camera.near, camera.far)
        self._offset = checks.finite_floats(offset, "offset", 3)
        self._mask = checks.layer_mask(layer_mask)
        self._background = linear_rgba(background, "background", 1)

    def capture(self, world: World, entities: Entities) -> Pictures:
        """What each entity sees, by the live Transforms. It changes nothing in the world."""
        from stepframe.engine.gl.sensors import draw_sheet  # Until now, no GL library is loaded.

        frames, _ = mounts.place(world, entities, self._offset)
        width, height = self._size
        shape = len(frames), height, width
        color, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        pictures = Pictures(color, depth, np.empty(shape, np.int64))
        if not len(frames):
            return pictures
        survey = world.cached(_Survey)
        scene = survey.take(world, self._mask, frames[0, ORIGIN:])
        most = (SHEET_SIDE // width) * (SHEET_SIDE // height)
        for first in range(0, len(frames), most):
            views = slice(first, first + most)
            pairs, batches = survey.pair(frames[views], self._lens)
            sheet = Sheet(self._size, self._lens, self._background, frames[views], pairs, batches)
            color[views], places = draw_sheet(scene, sheet)
            depth[views] = places[..., 0]
            survey.entities.take(places[..., 1].astype(np.intp), out=pictures.entity[views])
        if mounts.is_one_entity(entities):
            return Pictures._make(each[0] for each in pictures)
        return pictures


class _Survey:
    """A world's meshes and lights, as sensors draw them. It does not hold that world."""

    def __init__(self, world: World) -> None:
        self._scene, self._tints, self._lights = Scene(world), Tints(), SceneLights()
        self._pairs: Ints = np.zeros((256, 2), np.int32)
        self._spheres: Floats
        self._batch_keys: Longs
        """By item: twice the number of its renderable, and one more if it is mirrored."""
        self.entities: Longs
        """0, and then that of each item."""

    def take(self, world: World, mask: int, eye: Floats) -> SensedScene:
        scene = self._scene
        build_scene(world, scene, world.storage.history, 1.0, checks.ALL_LAYERS)
        items = scene.items
        shown = np.flatnonzero(
            (items.masks & np.uint32(mask) != 0) & (items.states != layout.DROPPED)
        )
        keys = 2 * items.kinds[shown].astype(np.int64) + (items.states[shown] == layout.MIRRORED)
        order = np.argsort(keys, kind="stable")
        shown, self._batch_keys = shown[order], keys[order]
        self._spheres = items.spheres[shown]
        self.entities = np.concatenate([[0], items.entities[shown]])
        lights = collect_scene_lights(world, self._lights, layer_mask=mask, eye=eye)
        above, below = (lights.ambient + self._sky_light(world, mask)).tolist()
        joints, records = scene.palettes.arrays.matrices, self._records(shown)
        return SensedScene(
            records, joints, scene.weights, _listed(lights), tuple(above), tuple(below)
        )

    def pair(self, frames: Floats, lens: Lens) -> tuple[Ints, list[Batch]]:
        """Each item with each view that it reaches into, and the draws that those pairs make."""
        arguments = frames, np.array(lens, np.float32), self._spheres
        while (count := pair_with_views(*arguments, self._pairs)) > len(self._pairs):
            self._pairs = np.zeros((2 * count, 2), np.int32)
        pairs = self._pairs[:count]
        runs = np.unique(self._batch_keys[pairs[:, 0]], return_index=True, return_counts=True)
        batches = []
        for key, first, length in zip(*(each.tolist() for each in runs), strict=True):
            drawn = self._scene.catalog.shared[key // 2]
            if drawn.mesh.mode == "triangles" and drawn.material.alpha_mode != "add":
                batches.append(Batch(drawn.mesh, drawn.material, bool(key % 2), first, length))
        return pairs, batches

    def _records(self, shown: Longs) -> Array:
        scene, items = self._scene, self._scene.items
        records = np.zeros(len(shown), SENSED_ITEM)
        records["matrix"] = scene.composer.arrays.matrices[items.anchors[shown]]
        records["mask"], records["first_weight"] = items.masks[shown], items.morphs[shown]
        skins = items.skins[shown]
        records["first_joint"] = np.where(skins, scene.palettes.arrays.records["first"][skins], -1)
        is_flipped = are_upside_down(scene.store, items.anchors[shown])
        records["first_joint"][is_flipped & (records["first_joint"] < 0)] = UPSIDE_DOWN
        records["tint"] = 1
        if tints := self._tints.arrays(scene):
            tinted = np.flatnonzero(rows := tints.rows[shown])
            records["tint"][tinted, :3] = tints.color[rows[tinted]]
            records["tint"][tinted, 3] = tints.alpha[rows[tinted]]
        return records

    def _sky_light(self, world: World, mask: int) -> Array:
        """(2, 3): the mean light of the upper half of a camera's sky, and of the lower."""
        flags = self._scene.visibility.flags
        for entity, sky in world.query(Sky):
            if int(sky.layer_mask) & mask and not flags[world.storage.row(entity)] & layout.HIDDEN:
                pixels = (sky.panorama or Panorama.gradient()).pixels
                samples = pixels[:: 1 + len(pixels) // 16, :: 1 + pixels.shape[1] // 16]
                halves = samples[: (len(samples) + 1) // 2], samples[len(samples) // 2 :]
                return np.array([sky.intensity * half.mean(axis=(0, 1)) for half in halves])
        return np.zeros((2, 3))


def _listed(lights: SceneLights) -> Array:
    """The sun, and then the others."""
    count = lights.count
    listed = np.zeros(1 + count, SENSED_LIGHT)
    listed["color"] = np.vstack([lights.sun_color, lights.punctual_color[:count]])
    listed["mask"] = lights.sun_mask, *lights.punctual_mask[:count]
    listed["position"][1:, :3] = lights.punctual_position[:count]
    listed["direction"][:, :3] = np.vstack(
        [lights.sun_direction, lights.punctual_direction[:count]]
    )
    listed["params"] = np.vstack([_DIRECTIONAL, lights.punctual_params[:count]])
    return listed
