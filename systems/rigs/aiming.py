"""From where a player points in their view to a ray in the world, the same on every machine."""

import math
from collections.abc import Sequence
from typing import SupportsIndex

from numpy.typing import ArrayLike

from stepframe.components.camera import Camera
from stepframe.engine import checks
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths import portable
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.world.world import World
from stepframe.systems.rigs.placing import camera_pose


def aim_ray(world: World, camera: SupportsIndex, aim: ArrayLike = (0, 0)) -> tuple[Vec3, Vec3]:
    """The origin and unit direction of a camera's ray through the `axis2` of a `MouseAim` action.

    Unlike `screen_ray` it needs no window's size, so a step of an online game can use it.
    """
    seen = checks.instance(world, World, "world").get(camera, Camera)
    x, y = checks.finite_floats(aim, "aim", 2).tolist()
    composer = world.cached(_composer)
    composer.begin(world.storage.history, 1.0 if world.in_step else world.time.alpha)
    pose = camera_pose(world, composer, int(camera))[0]
    if lens.view_parts(pose) is None:
        raise BadValueError(
            f"The camera {world.describe(camera)} has no direction: its pose is not finite, or is "
            "scaled to nothing. Mend its Transform."
        )
    right, up, back = (_unit(pose[column::4]) for column in range(3))
    origin, direction = list(pose[3::4]), [-each for each in back]
    if seen.orthographic_height is None:
        moved, reach = direction, portable.tan(seen.fov_y / 2)
    else:
        moved, reach = origin, seen.orthographic_height / 2
    for axis in range(3):
        moved[axis] += (right[axis] * x + up[axis] * y) * reach
    return Vec3(*origin), Vec3(*_unit(direction))


def _unit(vector: Sequence[float]) -> list[float]:
    x, y, z = vector
    length = math.sqrt(x * x + y * y + z * z) or 1.0
    return [x / length, y / length, z / length]


def _composer(world: World) -> Composer:
    return world.storage.new_composer()
