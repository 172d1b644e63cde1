"""The arrays that the posing kernels share. A name with a dot is a component's column."""

from typing import Any

import numpy as np

from stepframe.engine.kernels.bundles import Layout
from stepframe.engine.posing.sizes import LEG_STATE, MOST_LEGS, POSE

as_row: Any = np.int64
"""Rows have one type in all kernels, or numba would compile a subroutine again for each."""

RIG = Layout()

entity = RIG.array("entity", np.int64)
table = RIG.array("table", np.int32)
parent = RIG.array("parent", np.int32)
row_of = RIG.array("row_of", np.int32)
position = RIG.array("position", np.float32, 3)
rotation = RIG.array("rotation", np.float32, 4)
scale = RIG.array("scale", np.float32, 3)
touched = RIG.array("touched", np.uint8)
has_transform = RIG.array("has_transform", np.bool_)  # By table.
has_character = RIG.array("has_character", np.bool_)

note_count = RIG.array("note_count", np.int64)  # One number.
noted_entities = RIG.array("noted_entities", np.int64)
noted_poses = RIG.array("noted_poses", np.float32, 2, POSE)

walk = RIG.array("Character._walk", np.float32, 3)
root_turns = RIG.array("RootMotion.turns", np.bool_)
root_yaw_delta = RIG.array("RootMotion.yaw_delta", np.float32)

offset_position = RIG.array("JointOffset.position", np.float32, 3)
offset_rotation = RIG.array("JointOffset.rotation", np.float32, 4)
offset_scale = RIG.array("JointOffset.scale", np.float32, 3)

look_offset = RIG.array("LookAt.offset", np.float32, 3)
look_point = RIG.array("LookAt.point", np.float32, 3)
look_weight = RIG.array("LookAt.weight", np.float32)
look_ease = RIG.array("LookAt.ease_time", np.float32)
look_blend = RIG.array("LookAt._blend", np.float32)
look_max_yaw = RIG.array("LookAt.max_yaw", np.float32)
look_min_pitch = RIG.array("LookAt.min_pitch", np.float32)
look_max_pitch = RIG.array("LookAt.max_pitch", np.float32)
look_axes = RIG.array("LookAt._axes", np.float32, 3, 3)
look_gaze = RIG.array("LookAt._gaze", np.float32, 3)
look_rates = RIG.array("LookAt._rates", np.float32, 2)
look_sway = RIG.array("LookAt._sway", np.float32, 3)

reach_target = RIG.array("Reach.target", np.int64)
reach_offset = RIG.array("Reach.offset", np.float32, 3)
reach_point = RIG.array("Reach.point", np.float32, 3)
reach_rotation = RIG.array("Reach.rotation", np.float32, 4)
reach_weight = RIG.array("Reach.weight", np.float32)
reach_ease = RIG.array("Reach.ease_time", np.float32)
reach_blend = RIG.array("Reach._blend", np.float32)
reach_bend = RIG.array("Reach._bend", np.float32, 3)
reach_held = RIG.array("Reach._held", np.int64)
reach_goal = RIG.array("Reach._goal", np.float32, 3)
reach_lag = RIG.array("Reach._lag", np.float32, 2, 3)
reach_grips = RIG.array("Reach._grips", np.float32, 2, 4)
reach_regrip = RIG.array("Reach._regrip", np.float32)

feet_weight = RIG.array("Feet.weight", np.float32)
feet_ease = RIG.array("Feet.ease_time", np.float32)
feet_blend = RIG.array("Feet._blend", np.float32)
feet_ground_range = RIG.array("Feet.ground_range", np.float32)
feet_foot_length = RIG.array("Feet.foot_length", np.float32)
feet_max_slope = RIG.array("Feet.max_slope", np.float32)
feet_layer_mask = RIG.array("Feet.layer_mask", np.uint32)
feet_axes = RIG.array("Feet._axes", np.float32, MOST_LEGS, 2, 3)
feet_legs = RIG.array("Feet._legs", np.float32, MOST_LEGS, LEG_STATE, 3)
feet_hips = RIG.array("Feet._hips", np.float32, 3)
feet_slope = RIG.array("Feet._slope", np.float32)
feet_origin = RIG.array("Feet._origin", np.float32, 3)
feet_anchor = RIG.array("Feet._anchor", np.float32, 3)
feet_floor = RIG.array("Feet._floor", np.int64)

LEG = np.dtype(
    [
        ("ankle", "3f8"),  # Where the clip has it.
        ("toe", "3f8"),  # The level way from there to the toes.
        ("thigh", "3f8"),
        ("tip", "3f8"),  # The ankle again, but in the shin's space.
        ("expected", "f8"),  # The ground's height under it, had that gone on without a step.
    ]
)
legs = RIG.array("legs", LEG)  # Scratch for one character, in world space.

ENTRY = np.dtype(
    [
        ("top", "i8"),  # The row of the highest joint that the component turns, or 0.
        ("reads", "3i8"),  # Rows whose poses it depends on.
        ("waiter", "i8"),  # The component that is waiting for it, or -1.
        ("due", "i8"),  # The component that takes this place in the order.
        ("is_begun", "?"),
    ],
    align=True,
)
queue = RIG.array("queue", ENTRY)  # Scratch for the components of one kind.
movers = RIG.array("movers", np.int32)  # By row: from 1, whose `top` it is. It is left as zeros.
