"""What an agent remembers from step to step.

Saves hold a route as 448 raw bytes, of which the first is its version. Keep that size and that
byte. To change the rest, raise `ROUTE_VERSION`: a route of another version, or one that is damaged,
is dropped and planned again from the agent's goal and status, which are fields of their own.
"""

import numpy as np

ROUTE_VERSION = 1
CORRIDOR = 64
"""The most polygons that an agent keeps. On a longer way it searches again as they run out."""
CORNER_STEPS = 32
"""The steps for which it heads for a corner without looking again, if nothing puts it off."""
WIDEST = 500.0
"""The greatest radius, in metres."""

ROUTE = np.dtype(
    [
        ("version", "u1"),  # ROUTE_VERSION, or 0 for an agent that has yet to take a step.
        ("reported", "u1"),  # The status of the latest event, until it may be sent again.
        ("was_ordered", "?"),  # Whether the latest step followed a `go_to`.
        ("is_stale", "?"),  # Whether a whole search is due.
        ("is_deflected", "?"),  # Whether the corridor's start may no longer be the shortest way.
        ("is_away", "?"),  # Whether it was standing, has given way, and is to go back.
        ("was_walking", "?"),  # Whether `target` and the corridor are for `goal`.
        ("corner_steps", "i1"),  # Counts down. At 0, `corner` is worked out again.
        ("mesh", "<i8"),  # The key of the mesh that the indices below belong to.
        ("gates", "<i8"),  # A hash of which doors and links were open at the latest step.
        ("since", "<i8"),  # The tick at which it set off. The earlier has the right of way.
        ("disturbed", "<i8"),  # The latest tick at which it, or a pusher of it, had a goal.
        ("place", "<f8", 3),  # On the mesh: under its feet or, on a link, where it will land.
        ("target", "<f8", 3),  # On the mesh: by its goal or, if `is_away`, where it stood.
        ("corner", "<f8", 3),  # The next of its path.
        ("beyond", "<f4", 3),  # The one after that, or the same if it is the last.
        ("rest", "<f4"),  # Metres from `corner` to `target`. Infinite if that is not known.
        ("goal", "<f4", 3),  # As of the latest step.
        ("sought", "<f4", 3),  # The goal as of the latest whole search.
        ("take_off", "<f4", 3),  # Where it began the link that it is on.
        ("link_progress", "<f4"),  # Seconds so far if it falls, or else the share of the arc.
        ("held_up", "<f4"),  # Seconds. It grows while the agent makes little way, and then falls.
        ("at_corner", "<f4"),  # Seconds since it came up to the corners that it is still among.
        ("wedged", "<f4"),  # Seconds since it was pushed and could not move, while that counts.
        ("arrived_within", "<f4"),  # Metres from the target, at its latest arrival.
        ("target_polygon", "<i4"),  # -1 if there is no ground by the goal.
        ("length", "<i4"),  # Of the corridor. 0 while the agent has no place.
        # Polygons and jumps, as a search gives them. The first holds `place`. If the last is not
        # `target_polygon`, the rest of the way is yet to be found.
        ("corridor", "<i4", CORRIDOR),
    ]
)
