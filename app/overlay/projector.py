"""From lines in the world to lines on the screen, as the cameras see them."""

import numpy as np

from stepframe.engine.arrays import Array, Doubles
from stepframe.engine.world.world import World
from stepframe.systems.render import cameras
from stepframe.systems.rigs.owners import shown_cameras


class Projector:
    """Puts world-space lines where the frame's cameras show them."""

    def __init__(self, world: World) -> None:
        self.composer = world.storage.new_composer()
        self._views: list[tuple[Doubles, Doubles, Doubles]] = []
        self._eyes: list[Array] = []

    def begin(self, world: World, size: tuple[float, float], ratio: float, alpha: float) -> None:
        """Take one camera from each viewport: the first that sees layer 0, if any does."""
        self.composer.begin(world.storage.history, alpha)
        self._views = []
        self._eyes = []
        pixels = round(size[0] * ratio), round(size[1] * ratio)
        for area, layers in cameras.viewports(shown_cameras(world), pixels):
            if area.target is not None:
                continue
            entity, camera = max(layers, key=lambda layer: int(layer[1].layer_mask) & 1)
            if shot := cameras.shoot(world, self.composer, entity, camera, area):
                half = np.array([area.width, area.height]) / (2 * ratio)
                middle = np.array([area.x, area.y]) / ratio + half
                self._views.append((shot.projection @ shot.view, middle, half * (1, -1)))
                self._eyes.append(np.array(shot.eye, np.float32))

    def nearest(self, lines: Array, most: int) -> Array:
        """If there are more than `most` of (n, 2, 3) lines, those nearest to a camera."""
        if len(lines) <= most or not self._eyes:
            return lines
        offsets = [lines[:, 0] - eye for eye in self._eyes]
        distances = np.min([np.einsum("ij,ij->i", each, each) for each in offsets], axis=0)
        # Far from its ends, a long line such as a floor's edge may still pass close by.
        spans = lines[:, 1] - lines[:, 0]
        distances -= np.einsum("ij,ij->i", spans, spans)
        kept: Array = lines[np.argpartition(distances, most)[:most]]
        return kept

    def project(self, lines: Array) -> Doubles:
        """From (n, 2, 3) to (m, 2, 2) points: the parts that each view has in its frustum."""
        parts = [np.zeros((0, 2, 2))]
        lines = lines[np.isfinite(lines).all(axis=(1, 2))]
        for to_clip, middle, half in self._views:
            ends = _clipped(
                (lines.reshape(-1, 3) @ to_clip[:, :3].T + to_clip[:, 3]).reshape(-1, 2, 4)
            )
            parts.append(middle + half * ends[..., :2] / ends[..., 3:])
        return np.concatenate(parts)


def _clipped(ends: Doubles) -> Doubles:
    """Liang and Barsky's method, on (n, 2, 4) clip-space ends."""
    depths = np.concatenate([ends[..., 3:] + ends[..., :3], ends[..., 3:] - ends[..., :3]], axis=2)
    outside = depths < 0
    whole = ~outside.reshape(-1, 12).any(axis=1)
    cut = ~whole & ~(outside[:, 0] & outside[:, 1]).any(axis=1)
    first, last, start, stop = depths[cut, 0], depths[cut, 1], ends[cut, :1], ends[cut, 1:]
    crossing = first / np.where(first == last, 1, first - last)
    enters = np.where(first < 0, crossing, 0).max(axis=1)
    leaves = np.where(last < 0, crossing, 1).min(axis=1)
    shortened = start + (stop - start) * np.stack([enters, leaves], axis=1)[..., None]
    return np.concatenate([ends[whole], shortened[enters < leaves]])
