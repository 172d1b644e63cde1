"""Whose each camera is, which cameras this machine shows, and in what part of the screen."""

import copy
import math
from functools import lru_cache

from stepframe.components.camera import Camera, Viewport
from stepframe.components.players import ForPlayer
from stepframe.engine.input.state import link_of
from stepframe.engine.world.world import World

Share = tuple[float, float, float, float]
"""x, y, width and height, as fractions of the screen."""

WHOLE: Share = 0, 0, 1, 1

_ONE_VIEWPORT = Viewport()


def owner_of(world: World, entity: int) -> int | None:
    """The player of its own `ForPlayer`, or else of its nearest ancestor's."""
    at = entity if world.storage.has(ForPlayer) else None
    while at is not None:
        if world.has(at, ForPlayer):
            return world.get(at, ForPlayer).player
        at = world.parent(at)
    return None


def player_with_mouse(world: World) -> int | None:
    """Who has this machine's mouse. A step of an online game must not ask."""
    link = link_of(world.input)
    return 0 if link is None else link.local_player


class Screen:
    """`world.cached(Screen)`. It is worked out again only when entities or cameras change."""

    def __init__(self, _: World) -> None:
        self._owned: list[tuple[int, Camera, int | None]] = []
        self._listed_at: object = None
        self._copies: dict[int, Camera] = {}
        """By entity. Planning knows a camera by its identity, so each is kept."""

    def shares(self, world: World) -> dict[int, Share]:
        """For each player whose cameras are shown here, their part of the screen."""
        if not world.storage.has(ForPlayer):
            return {}
        owners = {owner for _, each, owner in self._cameras(world) if each.target is None}
        players = sorted(owner for owner in owners if owner is not None)
        link = link_of(world.input)
        if link is None:
            return dict(zip(players, _tiles(len(players)), strict=True))
        if world.in_step:  # Or what a step picks would depend on the machine.
            return {}
        if link.local_player in players:
            return {link.local_player: WHOLE}
        # One who has no camera, as a watcher has not, borrows one if there is none for everyone.
        return {} if None in owners else dict.fromkeys(players[:1], WHOLE)

    def shown(self, world: World) -> list[tuple[int, Camera]]:
        """The cameras to draw from. A player's has its viewport within that player's share."""
        if not world.storage.has(ForPlayer):
            return list(world.query(Camera))
        shares, shown = self.shares(world), []
        for entity, camera, owner in self._cameras(world):
            if owner is None or camera.target is not None:
                shown.append((entity, camera))
            elif owner in shares:
                shown.append((entity, self._within(shares[owner], entity, camera)))
        return shown

    def _cameras(self, world: World) -> list[tuple[int, Camera, int | None]]:
        now = world.storage.version, world.storage.tree_version
        if self._listed_at != now:
            self._listed_at = now
            self._owned = [(e, camera, owner_of(world, e)) for e, camera in world.query(Camera)]
            self._copies = {e: each for e, each in self._copies.items() if world.exists(e)}
        return self._owned

    def _within(self, share: Share, entity: int, camera: Camera) -> Camera:
        if share == WHOLE:
            return camera
        if entity not in self._copies:
            self._copies[entity] = copy.copy(camera)
        viewport = _nested(camera.viewport or _ONE_VIEWPORT, share)
        vars(self._copies[entity]).update(vars(camera), viewport=viewport)
        return self._copies[entity]


def shown_cameras(world: World) -> list[tuple[int, Camera]]:
    """Each camera that this machine draws from, with its entity, oldest first."""
    return world.cached(Screen).shown(world)


def as_shown(world: World, entity: int, camera: Camera) -> Camera:
    """A camera with the viewport that it has in a split screen."""
    if not world.storage.has(ForPlayer):
        return camera
    return dict(shown_cameras(world)).get(entity, camera)


@lru_cache(maxsize=16)
def _tiles(count: int) -> tuple[Share, ...]:
    """In rows, of which the last is stretched to be full. Two are side by side."""
    across = math.isqrt(max(count, 1) - 1) + 1
    rows = [min(across, count - first) for first in range(0, count, across)]
    return tuple(
        (column / columns, row / len(rows), 1 / columns, 1 / len(rows))
        for row, columns in enumerate(rows)
        for column in range(columns)
    )


@lru_cache(maxsize=64)
def _nested(viewport: Viewport, share: Share) -> Viewport:
    (x, y, width, height), (left, top, across, down) = viewport.rect, share
    return viewport.replace(rect=(left + x * across, top + y * down, width * across, height * down))
