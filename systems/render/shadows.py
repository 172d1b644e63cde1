"""Stage: which lights get maps in each view, and what is drawn into them."""

import math
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bools, Floats, Ints, Longs
from stepframe.engine.kernels import lights as placed_light
from stepframe.engine.kernels.views import GROUP, list_casters
from stepframe.engine.render import shadows
from stepframe.engine.render.commands import Command, RenderOp, object_commands
from stepframe.engine.render.frame import Frame, Rect, View
from stepframe.engine.render.lights import LightChoice, importance
from stepframe.engine.render.shadows import (
    CASCADES,
    FACES,
    MAX_SHADOWED,
    MAX_TILES,
    SHADOW_UNIFORMS,
)
from stepframe.engine.render.uniforms import Staging
from stepframe.systems.render.batching import Instances
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.culling import Culler
from stepframe.systems.render.kept_shadows import KeptShadows
from stepframe.systems.render.lights import PlacedLights
from stepframe.systems.render.scene import Scene

_FAINTEST = 1e-3
"""In exposed lux: where the shadows of a light with no range end."""
_SUN = -1
_NO_LEVELS: Ints = np.zeros(0, np.int32)


class _Lamp(NamedTuple):
    slot: int
    """Its index among the view's punctual lights, or `_SUN`."""
    place: int
    """Its row among the placed lights."""
    tiles: int
    side: int
    """Of each tile, in texels, if the atlas has room."""


class _Request(NamedTuple):
    view: View
    shot: Shot
    lamps: list[_Lamp]


class _Maps(NamedTuple):
    """One view's tiles."""

    view: View
    tiles: Array
    keys: Longs
    is_stale: list[bool]
    objects: list[Command]
    """They draw the stale ones."""


class ShadowPlanner:
    """Takes a `request` for each view that has lights with shadows, and then `plan`s them all."""

    def __init__(
        self,
        scene: Scene,
        instances: Instances,
        culler: Culler,
        placed: PlacedLights,
        largest_atlas: int,
    ) -> None:
        self._scene = scene
        self._instances = instances
        self._culler = culler
        self._kept = KeptShadows(scene)
        self._placed = placed
        self._largest = largest_atlas
        self.requests: list[_Request] = []
        self._size = 0, 0
        self._planes = np.zeros((6 * MAX_TILES, 4), np.float32)
        self._picked: Ints = np.zeros(0, np.int32)
        self._tiles: Ints = np.zeros(0, np.int32)

    def are_cast_by(self, lights: LightChoice) -> bool:
        return lights.any_punctual_shadows or self._sun_casts(lights)

    def _sun_casts(self, lights: LightChoice) -> bool:
        return lights.sun >= 0 and self._placed.rows.item(lights.sun, placed_light.SHADOWS) != 0

    def request(self, view: View, shot: Shot, lights: LightChoice, planes: Floats) -> int:
        """Returns how many lights in view must do without their shadows."""
        placed = self._placed.rows
        slots: list[int] = []
        if lights.any_punctual_shadows:
            places = lights.places[: lights.count]
            casting = np.flatnonzero(placed[places, placed_light.SHADOWS])
            scores = importance(placed[places[casting]], shot.eye, planes)
            ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
            slots = casting[ranked].tolist()
        kept = [(slot, lights.places.item(slot)) for slot in sorted(slots[:MAX_SHADOWED])]
        if self._sun_casts(lights):
            kept.insert(0, (_SUN, lights.sun))
        side = shadows.tile_side(view.area.height)
        lamps = [_lamp(slot, place, placed[place], side) for slot, place in kept]
        self.requests.append(_Request(view, shot, lamps))
        return max(len(slots) - MAX_SHADOWED, 0)

    def plan(self, frame: Frame, staging: Staging, held: Longs) -> list[Command]:
        """Write each view's block of tiles. Returns the commands that draw the maps.

        It leaves out those that are `held`: the `shadow_keys` of the frame that was drawn last.
        """
        sides, rects = self._pack_atlas()
        frame.atlas_size = self._size
        self._kept.begin(held, self._size, self._instances.tint)
        drawn = []
        for view, shot, lamps in self.requests:
            view.shadows_at = staging.reserve(SHADOW_UNIFORMS.itemsize)
            floats = staging.block(view.shadows_at, SHADOW_UNIFORMS.itemsize)
            block = floats.view(SHADOW_UNIFORMS)[0]
            count = sum(lamp.tiles for lamp in lamps)
            tiles = block["tiles"][:count]
            tiles["side"] = sides[:count]
            tiles["rect"] = rects[:count]
            sides, rects = sides[count:], rects[count:]
            self._aim(block, tiles, shot, lamps)
            if count:
                objects, keys, is_stale = self._casters(view, shot, tiles)
                drawn.append(_Maps(view, tiles, keys, is_stale.tolist(), objects))
        return self._commands(frame, drawn) if drawn else []

    def _commands(self, frame: Frame, drawn: list[_Maps]) -> list[Command]:
        frame.shadow_keys = np.concatenate([maps.keys for maps in drawn])
        is_all_stale = all(all(maps.is_stale) for maps in drawn)
        commands = []
        for view, tiles, _, is_stale, objects in drawn:
            if any(is_stale):
                if not is_all_stale:
                    view.stale_tiles = _texels(tiles["rect"][is_stale], self._size)
                commands.append(Command(RenderOp.START_SHADOW, view))
                commands += objects
                commands.append(Command(RenderOp.STOP_SHADOW, view))
        return commands

    def _pack_atlas(self) -> tuple[Array, Array]:
        """The side and the `rect` of every view's tiles, in order."""
        lamps = (lamp for request in self.requests for lamp in request.lamps)
        wanted = [lamp.side for lamp in lamps for _ in range(lamp.tiles)]
        needed, sides, rects = shadows.pack_tiles(tuple(wanted or [1]), self._largest)
        # The atlas does not shrink, or it would be made anew whenever a lamp left the view.
        self._size = max(needed[0], self._size[0]), max(needed[1], self._size[1])
        if needed != self._size:
            rects = rects * np.tile(np.divide(needed, self._size), 2)
        return sides, rects

    def _aim(self, block: Array, tiles: Array, shot: Shot, lamps: list[_Lamp]) -> None:
        """Give each lamp its run of `tiles`, and turn those to what it shines on."""
        block["sun_tile"] = block["light_tile"] = -1
        first = 0
        for slot, place, count, _ in lamps:
            if slot == _SUN:
                block["sun_tile"][0] = first
            else:
                block["light_tile"][slot] = first
            own = tiles[first : first + count]
            _fit(own, shot, self._placed.rows[place], self._placed.masks[place])
            first += count

    def _casters(self, view: View, shot: Shot, tiles: Array) -> tuple[list[Command], Longs, Bools]:
        """What draws the stale tiles; each tile's key; and whether each is stale."""
        count = self._list_casters(tiles, int(shot.camera.layer_mask))
        picked, tile_of = self._picked[:count], self._tiles[:count]
        levels, numbers, version = None, _NO_LEVELS, 0
        if detail := self._culler.detail:
            # The levels that the view draws, or a surface would be shadowed by its other self.
            levels = detail.choose(shot, view.area.height, picked, tile_of)
            numbers, version = levels.numbers, detail.version
            picked = picked[: len(numbers)]
        count, keys, is_stale = self._kept.sift(
            shot.entity, tiles, (picked, tile_of, numbers), version
        )
        if not count:
            return [], keys, is_stale
        levels = levels and levels._replace(numbers=numbers[:count])
        batches = self._instances.pack_casters(picked[:count], tile_of, levels)
        return object_commands(batches), keys, is_stale

    def _list_casters(self, tiles: Array, view_mask: int) -> int:
        """Fill `_picked` and `_tiles`, and return how far."""
        scene = self._scene
        items, catalog = scene.items, scene.catalog
        maps = tiles["to_clip"].copy().reshape(-1, 4), tiles["mask"].copy(), self._planes
        casters = catalog.casting, scene.listing.spans, items.spheres, items.states, items.masks
        while True:
            picked, tile_of = self._picked, self._tiles
            count = list_casters(maps, casters, view_mask, catalog.reach, picked, tile_of)
            if count >= 0:
                return count
            room = 2 * max(len(picked), len(items.rows), GROUP * len(tiles))
            self._picked, self._tiles = np.empty((2, room), np.int32)


def _texels(rects: Array, size: tuple[int, int]) -> list[Rect]:
    """From tiles' `rect`s, which are fractions of the atlas."""
    width, height = size
    return [
        (
            round((x - w) * width),
            round((y - h) * height),
            round(2 * w * width),
            round(2 * h * height),
        )
        for x, y, w, h in rects.tolist()
    ]


def _lamp(slot: int, place: int, light: Floats, sun_side: int) -> _Lamp:
    kind = light.item(placed_light.KIND)
    if kind == placed_light.DIRECTIONAL:
        return _Lamp(slot, place, CASCADES, sun_side)
    if kind == placed_light.SPOT and light.item(placed_light.COS_OUTER) >= shadows.WIDEST_SPOT:
        return _Lamp(slot, place, 1, min(sun_side, 1024))
    return _Lamp(slot, place, FACES, min(max(sun_side // 2, 256), 512))


def _fit(tiles: Array, shot: Shot, light: Floats, mask: int) -> None:
    """Aim one light's tiles: cascades along the camera's view, or a lamp's cone or six faces."""
    tiles["siblings"] = len(tiles)
    tiles["mask"] = mask
    travel = light[placed_light.DIRECTION : placed_light.PARAMS].tolist()
    camera = shot.camera
    if len(tiles) == CASCADES:
        spread = math.hypot(1 / shot.projection.item(0, 0), 1 / shot.projection.item(1, 1))
        far = min(camera.far, max(camera.near, 0) + light.item(placed_light.SHADOWS))
        flat = camera.orthographic_height is not None
        spheres = shadows.slice_spheres(spread, flat, camera.near, far)
        shadows.fit_cascades(tiles, travel, shot.view, shot.eye, spheres)
    else:
        brightness = float(light[placed_light.COLOR : placed_light.DIRECTION].max())
        seen = math.sqrt(max(brightness * camera.exposure / _FAINTEST, 1))
        limit = light.item(placed_light.RANGE)
        reach = min(limit, seen) if limit > 0 else seen
        position = light[placed_light.POSITION : placed_light.COLOR]
        shadows.fit_lamp(tiles, position, travel, light.item(placed_light.COS_OUTER), reach)
