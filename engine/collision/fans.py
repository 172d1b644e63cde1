"""Casting the rays of sensors."""

from stepframe.engine.arrays import Floats2, Longs
from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.casting import ALL_GOOD, cast_fan
from stepframe.engine.collision.vectors import least
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.kernels.sensors import BACKWARD, ORIGIN, RIGHT, UP


@kernel
def cast_fans(
    scene: int,
    frames: Floats2,
    sources: Longs,
    fan: Floats2,
    length: float,
    keeps_rays: bool,
    shares: Floats2,
) -> int:
    """Cast a fan of (rays, 3) directions from each frame, and write how far along each ray gets.

    If it `keeps_rays`, the scene's `rays` must have room for all. Otherwise each fan uses the first
    few again, which then stay in the processor's cache.

    It returns ALL_GOOD, or the number of a frame that is out of range.
    """
    rays = parts.rays(scene)
    for sensor in range(len(frames)):
        first = sensor * len(fan) if keeps_rays else 0
        for number in range(len(fan)):
            ray = rays[first + number]
            ray.length, ray.source = length, sources[sensor]
            for axis in range(3):
                ray.origin[axis] = frames[sensor, ORIGIN + axis]
                ray.way[axis] = (
                    fan[number, 0] * frames[sensor, RIGHT + axis]
                    + fan[number, 1] * frames[sensor, UP + axis]
                    + fan[number, 2] * frames[sensor, BACKWARD + axis]
                )
        for axis in range(3):
            if abs(frames[sensor, ORIGIN + axis]) > limits.LARGEST:
                return sensor
        cast_fan(scene, first, first + len(fan))
        for number in range(len(fan)):
            shares[sensor, number] = least(rays[first + number].distance / length, 1.0)
    return ALL_GOOD
