"""Cameras and punctual lights, brought into the ranges that the components accept."""

import math
from typing import Literal

from stepframe.engine.assets.gltf.entry import Entry, clamp
from stepframe.engine.assets.model import NodeCamera, NodeLight

_LIGHTS: dict[str, Literal["directional", "point", "spot"]] = {
    "directional": "directional",
    "point": "point",
    "spot": "spot",
}
_SMALLEST = 1e-6


def read_camera(entry: Entry) -> NodeCamera:
    orthographic = entry.choice("type", {"perspective": False, "orthographic": True})
    lens = entry.child("orthographic" if orthographic else "perspective")
    near = max(lens.number("znear"), 0.0 if orthographic else _SMALLEST)
    # No zfar means no far plane. One this distant stands in for that.
    far = lens.number("zfar") if "zfar" in lens else max(1e4, 1e6 * near)
    if far <= near:
        raise lens.wrong("zfar", f"beyond znear, {near:g}")
    if orthographic:
        height = 2 * abs(lens.number("ymag"))
        if height < _SMALLEST:
            raise lens.wrong("ymag", "above 0")
        return NodeCamera(near, far, math.pi / 3, height)
    fov_y = lens.number("yfov")
    if not _SMALLEST <= fov_y < math.pi:
        raise lens.wrong("yfov", "an angle in radians, between 0 and pi")
    return NodeCamera(near, far, fov_y, None)


def read_light(entry: Entry) -> NodeLight:
    red, green, blue = map(clamp, entry.numbers("color", (1.0, 1.0, 1.0)))
    spot = entry.child("spot")
    outer = clamp(spot.number("outerConeAngle", math.pi / 4), _SMALLEST, math.pi / 2)
    inner = max(spot.number("innerConeAngle", 0), 0.0)
    return NodeLight(
        kind=entry.choice("type", _LIGHTS),
        color=(red, green, blue),
        intensity=max(entry.number("intensity", 1), 0.0),
        range=max(entry.number("range", 0), 0.0),
        inner=inner if inner < outer else 0.999 * outer,  # Equal angles mean a hard edge.
        outer=outer,
    )
