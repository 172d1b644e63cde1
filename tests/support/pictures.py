"""Shorthand for the rendering tests."""

import numpy as np

import stepframe as sf
from support.scenes import QUAD, flat, srgb


def put(world, look, x=0, y=0, z=0, *more, size=2, mesh=QUAD, rotation=(0, 0, 0, 1), **options):
    """A square that faces +Z. `look` is a material, or the colour of an unlit one."""
    is_material = isinstance(look, sf.Material)
    renderable = (
        sf.Renderable(mesh, look, **options) if is_material else flat(look, mesh, **options)
    )
    return world.spawn(sf.Transform((x, y, z), rotation, size), renderable, *more)


def shows(pixel, linear, within=1.1):
    """Whether sRGB bytes are those of a linear colour."""
    return np.abs(np.asarray(pixel, float) - srgb(np.asarray(linear, float))).max() <= within


def linear(picture):
    value = np.asarray(picture, float) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def looking(position, target, up=(0, 1, 0)):
    pose = sf.Transform(position=position)
    pose.look_at(target, up)
    return pose


def ops(frame):
    return " ".join(command.op.name for command in frame.commands)
