"""The records that kernels write for shaders, and where each field starts, in 4-byte words.

The shaders' side is blocks.glsl, and the inputs of mesh_vertex.glsl.
"""

from typing import Any

import numpy as np


def _word(record: Any, field: str) -> int:
    offset: int = record.fields[field][1]
    return offset // 4


INSTANCE = np.dtype([("matrix", "f4", (3, 4)), ("mask", "u4"), ("joint", "i4"), ("morph", "i4")])
"""-1 for the first `joint` or `morph` weight means none. A shadow caster's `mask` is its tile."""
INSTANCE_WORDS = INSTANCE.itemsize // 4
INSTANCE_MASK = _word(INSTANCE, "mask")

STYLE = np.dtype([("color", "f2", 4), ("uv_rect", "u2", 4)])
"""Only for batches that need it. The rectangle is where UV (0, 0) and (1, 1) go, in 65535ths."""
STYLE_WORDS = STYLE.itemsize // 4
STYLE_COLOR = _word(STYLE, "color")
STYLE_UV_RECT = _word(STYLE, "uv_rect")
WHOLE_IMAGE = 0, 0, 65535, 65535
TOP_LEFT_UV, BOTTOM_RIGHT_UV = 0, 0xFFFFFFFF
"""The two words of `WHOLE_IMAGE`."""

MOTION = np.dtype(
    [("matrix", "f4", 12), ("first_joint", "i4"), ("follows", "i4"), ("untracked", "i4", 2)]
)
"""An instance in the frame before. `follows` is 0 if it was not there, or has snapped since. The
first of `untracked` is 1 for what a feature adds, which may have moved without our knowing."""
MOTION_WORDS = MOTION.itemsize // 4
MOTION_FIRST_JOINT = _word(MOTION, "first_joint")
MOTION_FOLLOWS = _word(MOTION, "follows")

GRID_COLUMNS, GRID_ROWS = 16, 8
"""A view is cut into cells, each with a bit for every light that may reach it."""

VIEW_UNIFORMS = np.dtype(
    [
        ("to_clip", "f4", (4, 4)),
        ("previous_to_clip", "f4", (4, 4)),
        ("axes", "f4", (3, 4)),  # The camera's right, up and backward.
        ("eye", "f4", 3),
        ("orthographic", "f4"),
        ("lens_scale", "f4", 2),  # With the offset, from clip x and y to a ray's slopes.
        ("lens_offset", "f4", 2),
        ("settings", "f4", 20),  # blocks.glsl names each.
        ("clip_plane", "f4", 4),
        ("jitter", "f4", 4),  # x and y: how far temporal anti-aliasing shifts clip space.
        ("light_grid", "u4", (GRID_ROWS * GRID_COLUMNS, 4)),  # A bit for each punctual light.
    ]
)
VIEW_TO_CLIP = _word(VIEW_UNIFORMS, "to_clip")
VIEW_PREVIOUS_TO_CLIP = _word(VIEW_UNIFORMS, "previous_to_clip")
VIEW_AXES = _word(VIEW_UNIFORMS, "axes")
VIEW_EYE = _word(VIEW_UNIFORMS, "eye")
VIEW_ORTHOGRAPHIC = _word(VIEW_UNIFORMS, "orthographic")
VIEW_LENS_SCALE = _word(VIEW_UNIFORMS, "lens_scale")
VIEW_LENS_OFFSET = _word(VIEW_UNIFORMS, "lens_offset")
VIEW_SETTINGS = _word(VIEW_UNIFORMS, "settings")
VIEW_CLIP_PLANE = _word(VIEW_UNIFORMS, "clip_plane")
VIEW_JITTER = _word(VIEW_UNIFORMS, "jitter")
VIEW_LIGHT_GRID = _word(VIEW_UNIFORMS, "light_grid")

MAX_PUNCTUAL_LIGHTS = 128
"""The most lights in one view, besides ambient light and the sun."""

LIGHT_UNIFORMS = np.dtype(
    [(name, "f4", 4) for name in ("ambient", "sun_direction", "sun_color", "eye", "counts")]
    + [
        (f"punctual_{name}", "f4", (MAX_PUNCTUAL_LIGHTS, 4))
        for name in ("position", "color", "direction", "params")
    ]
    + [("sun_mask", "u4", 4), ("punctual_mask", "u4", MAX_PUNCTUAL_LIGHTS)]
)
"""One view's light block. Later releases may append fields."""
LIGHT_AMBIENT = _word(LIGHT_UNIFORMS, "ambient")
LIGHT_SUN_DIRECTION = _word(LIGHT_UNIFORMS, "sun_direction")
LIGHT_SUN_COLOR = _word(LIGHT_UNIFORMS, "sun_color")
LIGHT_EYE = _word(LIGHT_UNIFORMS, "eye")
LIGHT_COUNTS = _word(LIGHT_UNIFORMS, "counts")
LIGHT_POSITIONS = _word(LIGHT_UNIFORMS, "punctual_position")
LIGHT_COLORS = _word(LIGHT_UNIFORMS, "punctual_color")
LIGHT_DIRECTIONS = _word(LIGHT_UNIFORMS, "punctual_direction")
LIGHT_PARAMS = _word(LIGHT_UNIFORMS, "punctual_params")
LIGHT_SUN_MASK = _word(LIGHT_UNIFORMS, "sun_mask")
LIGHT_MASKS = _word(LIGHT_UNIFORMS, "punctual_mask")
