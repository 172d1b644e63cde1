"""What an agent can be doing, and how much of its path it keeps. This module has no kernel."""

STATUSES = "idle", "walking", "arrived", "unreachable"
IDLE, WALKING, ARRIVED, UNREACHABLE = range(len(STATUSES))

CORRIDOR = 64
"""The most polygons that an agent keeps. On a longer way it searches again as they run out."""
