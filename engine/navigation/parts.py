"""The records and arrays of a navigation mesh. Kernels write `parts.sides(mesh)` to get one.

`systems/navigation/tables.py` fills them. Left and right are as seen from above, so a polygon is
on the left of each of its sides.
"""

from typing import Any

import numpy as np

from stepframe.engine.kernels.bundles import Layout, record_type

Record = Any

NONE = -1
"""In place of a polygon, a side, a jump or a node."""

# A gate is whatever may block the way, and is an index of `shut`. These three come first, and then
# one for each door, for each link, and for each set of doors whose ground overlaps. WRONG_WAY is
# the way back along a one-way link.
FREE, WALL, WRONG_WAY, FIRST_DOOR = range(4)

LANDMARKS = 32
"""On each island, the most places that have their distance to every vertex noted."""
MOST_UNITS = 32_000
"""Those distances are whole numbers of `state.landmark_unit`, up to this. So a vertex has them in
one line of the cache, and they are compared all at once."""

POLYGON = record_type(
    centre="3f8",
    first="i4",  # Its sides are those from `first` up to, but not including, `end`.
    end="i4",
    first_jump="i4",  # Likewise the jumps that start in it.
    end_jump="i4",
    first_viewer="i4",  # And the corners of the visibility graph that see into it.
    end_viewer="i4",
    gate="i4",
    region="i4",
    is_bent="?",  # Whether its corners are not all in one plane.
    is_level="?",  # Whether they are all at one height.
    stamp="i8",  # `state.stamp` when it was last visited.
)

SIDE = record_type(
    point="3f8",  # Where it starts.
    length="f8",  # Seen from above.
    vertex="i4",  # The one that it starts at.
    next="i4",
    previous="i4",
    twin="i4",  # The same edge in the polygon beyond, where it runs the other way.
    beyond="i4",
    gate="i4",  # That of the polygon beyond, or WALL.
)
"""An edge of one polygon."""

VERTEX = record_type(
    walked="f8",  # The shortest way to it that this search knows.
    heuristic="f8",  # The way on from it to the goal is at least this long.
    stamp="i8",  # Those two and `may_see_goal` hold only while this is `state.stamp`.
    turns_if="i4",  # While this gate is shut, a shortest path may turn here.
    looks_if="i4",  # While this one is, its sights do not hold. For "always", each is WALL.
    place="2f4",  # x and z.
    inward="2f4",  # Into its wall.
    sights="3i4",  # Where those after a left turn start, those after a right turn, and their end.
    may_be_cut="?",  # Whether shut doors could part its fan, so that it is two places.
    may_see_goal="?",
)
"""A corner that a fan of polygons shares. Fans that only touch at a point have one each."""

SIGHT = record_type(length="f8", way="2f4", vertex="i4", side="i4", polygon="i4", trail="i4")
"""An edge of the visibility graph: a line from a corner to a vertex that it sees, which is the
start of a side of a polygon. `trail` is the last of the polygons that it crosses, or NONE if it
heads into that vertex's wall."""

DOORWAY = record_type(gate="i4", before="i4")
"""A door that a corner's view passes, and the one that it passed before, or NONE."""

TRAIL = record_type(polygon="i4", before="i4")
"""A polygon that a corner's view enters, and the trail that it enters from."""

FINDING = record_type(walked="f8", polygon="i4", before="i4", side="i4", look="i4", doorway="i4")
"""What one of many looks round a corner met: a TRAIL, or if it has a side, the start of that.
`doorway` is the finding at which its view last entered a door, or NONE."""

JUMP = record_type(
    start="3f8",
    end="3f8",
    source="i4",  # The polygons that those lie in.
    target="i4",
    link="i4",
    gate="i4",
    walked="f8",  # As of a vertex.
    stamp="i8",
)
"""One direction of a link."""

REGION = record_type(first="i4", end="i4", gate="i4", stamp="i8")
"""Polygons that are joined and have one gate. `first` and `end` are those of its exits."""

EXIT = record_type(region="i4", gate="i4")

BOX = record_type(low="3f8", high="3f8", polygon="i8")
"""A node of the tree around the polygons. The root is 1, and n has the children 2n and 2n + 1."""

# Kinds of node.
VIEW, CORNER, GOAL = range(3)

NODE = record_type(
    root="2f8",  # The x and z of the path's latest turn.
    walked="f8",  # From the start to the root.
    bound="f8",  # The key in the queue of the node that made the root.
    right="2f8",  # The unit directions from the root that it sees between. Zero is no limit.
    left="2f8",
    entry="i4",  # What it adds to a corridor: a polygon, or -1 - jump.
    parent="i4",
    vertex="i4",  # That of the root, or NONE.
    side="i4",  # For a corner, the one of its polygon that starts there.
    trail="i4",  # For a corner that was reached by a sight, that of the sight.
    kind="i4",
)
"""A step of a search: a VIEW into a polygon, a CORNER to look round, or the GOAL in sight."""

QUEUED = record_type(key="f8", node="i8")

TURN = record_type(point="3f8", at="i8", jump="i8")
"""A corner of a path. It leaves in the polygon at `at` of the corridor, or by a jump."""

STATE = record_type(
    stamp="i8",  # Grows with each search, so that no mark has to be wiped.
    work="i8",  # The nodes that the latest search made.
    used="i8",  # Nodes.
    queued="i8",
    goal="2f8",  # x and z.
    goal_polygon="i8",  # NONE for a search that goes everywhere.
    is_graphing="?",  # Whether the visibility graph is being built.
    landmark_unit="f8",  # In metres.
    nearest=f"{LANDMARKS}i2",  # The goal is at least this far from each landmark,
    farthest=f"{LANDMARKS}i2",  # and at most this far.
    height="f8",  # The agent's.
    traced="i8",  # The points of a path so far,
    settled="i8",  # and how many of those must stay.
)

MESH = Layout(wraps=False)
state = MESH.record("state", STATE)
polygons = MESH.array("polygons", POLYGON)
sides = MESH.array("sides", SIDE)
vertices = MESH.array("vertices", VERTEX)
jumps = MESH.array("jumps", JUMP)
regions = MESH.array("regions", REGION)
exits = MESH.array("exits", EXIT)
sights = MESH.array("sights", SIGHT)
last_doorways = MESH.array("last_doorways", np.int32)  # By sight. NONE if it passes no door.
doorways = MESH.array("doorways", DOORWAY)
trails = MESH.array("trails", TRAIL)
viewers = MESH.array("viewers", np.int32)
boxes = MESH.array("boxes", BOX)
landmarks = MESH.array("landmarks", np.int16, LANDMARKS)
"""For each vertex, the shortest way from each landmark, with every gate but WALL open."""
shut = MESH.array("shut", np.bool_)
"""For each gate. Each world has its own."""

# Scratch, which each query overwrites.
nodes = MESH.array("nodes", NODE)
queue = MESH.array("queue", QUEUED)
pending = MESH.array("pending", np.int32)
came_from = MESH.array("came_from", np.int32)
corridor = MESH.array("corridor", np.int32)
corners = MESH.array("corners", TURN)
visited = MESH.array("visited", np.int32)
walls = MESH.array("walls", np.float64, 4)
