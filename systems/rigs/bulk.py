"""The room that an orbit's target takes up, as upright cylinders that the camera keeps out of.

They come from rest poses and not from the clip that plays, so that a camera does not bob.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.components.character import Character
from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Renderable
from stepframe.components.visibility import Hidden
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.physics.shapes import meshes_at_rest
from stepframe.engine.render.lens import Point
from stepframe.engine.world.world import World

_GENERATIONS, _MOST_PARTS = 2, 16
"""How far below a target its meshes are looked for, and how many count."""

Box = tuple[list[float], list[float]]
"""A centre, and half of each extent."""

_boxes: WeakKeyDictionary[Mesh | Model, Box | None] = WeakKeyDictionary()


class Cylinder(NamedTuple):
    x: float
    z: float
    bottom: float
    top: float
    radius: float

    def grown(self, by: float) -> "Cylinder":
        return Cylinder(self.x, self.z, self.bottom - by, self.top + by, self.radius + by)

    def level_distance(self, point: Point) -> float:
        """From its axis."""
        x, z = point[0] - self.x, point[2] - self.z
        return math.sqrt(x * x + z * z)

    def holds(self, point: Point) -> bool:
        return self.bottom < point[1] < self.top and self.level_distance(point) < self.radius

    def way_out(self, point: Point, way: Point) -> float:
        """How far a point must go along a level unit vector to have left this behind."""
        x, z = self.x - point[0], self.z - point[2]
        ahead, aside = x * way[0] + z * way[2], x * way[2] - z * way[0]
        if not (self.bottom < point[1] < self.top and abs(aside) < self.radius):
            return 0.0
        return max(ahead + math.sqrt(self.radius * self.radius - aside * aside), 0.0)


def bulk_of(world: World, target: int, shown_at: Point) -> list[Cylinder]:
    """For the `Character` that the target is or is below, and for its models and meshes.

    They are moved with the target, from where the latest step left it to where a frame shows it.
    """
    walker: int | None = target
    while walker and not world.has(walker, Character):
        walker = world.parent(walker)
    stepped = world.world_position(target)
    shift = np.subtract(shown_at, stepped).tolist()
    cylinders = []
    if walker:
        body = world.get(walker, Character)
        feet = stepped if walker == target else world.world_position(walker)
        x, y, z = np.add(feet, shift).tolist()
        cylinders.append(Cylinder(x, z, y, y + body.height, body.radius))
    for entity, asset in islice(_drawn(world, walker or target, _GENERATIONS), _MOST_PARTS):
        if (box := _box_of(asset)) is not None:
            cylinders.append(_placed(box, world.world_matrix(entity)[:3].tolist(), shift))
    return [each for each in cylinders if math.isfinite(sum(each))]


def _drawn(world: World, entity: int, generations: int) -> Iterator[tuple[int, Mesh | Model]]:
    record = world.components(entity)
    if Hidden in record:
        return
    if ModelInstance in record:
        yield entity, record[ModelInstance].model
        return
    if Renderable in record and not record[Renderable].mesh.dynamic:
        yield entity, record[Renderable].mesh
    for child in world.children(entity)[: 4 * _MOST_PARTS] if generations else ():
        yield from _drawn(world, child, generations - 1)


def _box_of(asset: Mesh | Model) -> Box | None:
    """It has the asset's full height, but only the width and depth of its top third.

    The head is what a camera meets, and a spear or a cloak should not keep it far away.
    """
    if asset not in _boxes:
        parts = meshes_at_rest(asset) if isinstance(asset, Model) else [(asset, asset.positions)]
        points = np.concatenate([np.zeros((0, 3)), *(positions for _, positions in parts)])
        _boxes[asset] = None
        if len(points) and np.isfinite(points).all():
            bottom, top = points[:, 1].min(), points[:, 1].max()
            head = points[points[:, 1] >= top - (top - bottom) / 3]
            low, high = head.min(axis=0), head.max(axis=0)
            low[1] = bottom
            _boxes[asset] = ((low + high) / 2).tolist(), ((high - low) / 2).tolist()
    return _boxes[asset]


def _placed(box: Box, matrix: list[list[float]], shift: list[float]) -> Cylinder:
    """The box is taken as an ellipsoid, whose height does not pulse as a ball rolls."""
    (cx, cy, cz), (hx, hy, hz) = box
    places, spans = [], []
    for (a, b, c, origin), by in zip(matrix, shift, strict=True):
        places.append(a * cx + b * cy + c * cz + origin + by)
        spans.append((a * hx, b * hy, c * hz))
    (x, y, z), height = places, _length(*spans[1])
    return Cylinder(x, z, y - height, y + height, min(map(_length, *spans)))


def _length(x: float, y: float, z: float) -> float:
    return math.sqrt(x * x + y * y + z * z)
