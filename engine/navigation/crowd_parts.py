"""The arrays that the crowd's kernels share. Only the columns among them outlast a step.

Velocities here are level, as (x, z).
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.kernels.bundles import Layout
from stepframe.engine.kernels.jit import helper
from stepframe.engine.navigation.crowd_route import ROUTE

Record = Any

NEIGHBOURS = 10
"""The most others that one agent minds."""
WALLS = 6
"""The most walls that it minds."""
PLANES = WALLS + 2 * NEIGHBOURS
SKIN = 0.05
"""Metres that agents like to keep between them. One pushes another by coming closer."""
GOLDEN = 0.6180339887498949
"""The fractions of its multiples are spread evenly, however many are taken."""

# The roles of movers.
WALKER = 0
"""On its way to its goal, or back to where it stood."""
STANDER = 1
"""It moves only if it is pushed."""
UNYIELDING = 2
"""It minds nobody, and pushes those in its way."""
OBSTACLE = 3
"""It is not ours to move, and pushes nobody."""
JUMPER = 4
"""On a link. Its `feet` are where it will land, which it keeps clear."""

MOVER = np.dtype(
    [
        # What its neighbours read comes first, to be in as few lines of the cache as can be.
        ("feet", "f8", 3),  # In world space.
        ("radius", "f8"),
        ("velocity", "f8", 2),  # That of the latest step, until it `has_moved` in this one.
        ("heading", "f8", 2),  # A unit vector to where its path leads in a few metres.
        ("row", "i8"),
        ("role", "i8"),
        ("leader", "i4"),  # A mover of its stream, nearer to the one that set off first.
        ("seniority", "i4"),  # The lower set off earlier, or is the older entity.
        ("rank", "i4"),  # The lower has the right of way.
        ("event", "u1"),  # ARRIVED, UNREACHABLE or 0.
        ("is_character", "?"),
        ("is_driven", "?"),  # Whether the game has asked its Character to move.
        ("is_still", "?"),  # Whether it hardly moved in the latest step.
        ("has_new_goal", "?"),
        ("is_queued", "?"),
        ("has_moved", "?"),
        ("is_pushed", "?"),
        ("cell", "i8"),  # Of the grid.
        ("height", "f8"),
        ("speed", "f8"),
        ("gravity", "f8"),  # Downward. Above 0 only for a Character that falls.
        ("preferred", "f8", 2),  # The velocity along its path.
        ("desired", "f8", 2),  # That, bent round those whom it would soon meet.
        ("to_corner", "f8"),  # Metres to the next of its path.
        ("left", "f8"),  # Metres to its target. Infinite while that is far or not known.
        ("neighbour_count", "i4"),  # -1 until they are listed.
        ("wall_count", "i4"),  # Likewise.
        ("neighbours", "i4", NEIGHBOURS),  # Movers, nearest first.
        ("walls", "f8", (WALLS, 3)),  # The x and z of a normal, and the distance.
    ],
    align=True,
)
"""For this step: an agent, or a Character that is none. Agents come first, by entity."""

SPOT = np.dtype([(name, "f8") for name in ("x", "y", "z", "radius", "height")] + [("mover", "i8")])


@helper
def wide(index: Any) -> Any:
    """As 64 bits, so that a subroutine is compiled for one type of integer only."""
    return np.int64(index)


@helper
def squared(number: Any) -> Any:
    return number * number


class State(NamedTuple):
    """What all movers share."""

    mesh: int
    """The address of its bundle."""
    key: int
    mesh_radius: float
    mesh_height: float
    step_height: float
    reach: float
    dt: float
    tick: int
    gravity: float
    """Downward."""
    side: int
    """The grid has this many cells each way, a power of two, and wraps round."""
    gates: int = 0
    """A hash of which doors and links are open. `gather` fills in this and the rest."""
    total: int = 0
    """Of movers."""
    cells_a_metre: float = 0.0
    widest: float = 0.0
    """The greatest radius of a mover."""
    goal_polygon: int = -1
    """With the next four, a goal of this step and the ground by it. Chasers often share one."""
    goal_x: float = 0.0
    goal_y: float = 0.0
    goal_z: float = 0.0
    goal_ground: float = 0.0
    packed_row: int = -1
    """The agent that `packed_area` was last worked out for, which others at its goal can use."""
    packed_area: float = 0.0


STATE = np.dtype(
    [(name, "i8" if kind is int else "f8") for name, kind in State.__annotations__.items()]
)

CROWD = Layout(wraps=False)
state = CROWD.record("state", STATE)
movers = CROWD.array("movers", MOVER)
agent_rows = CROWD.array("agent_rows", np.int32)
character_rows = CROWD.array("character_rows", np.int32)
agent_tables = CROWD.array("agent_tables", np.bool_)
character_tables = CROWD.array("character_tables", np.bool_)
link_entities = CROWD.array("link_entities", np.int64)

spots = CROWD.array("spots", SPOT)
"""The movers, by cell."""
cell_ends = CROWD.array("cell_ends", np.int32)
"""A cell's spots run from its own entry to the next."""
seen = CROWD.array("seen", np.uint32)
"""The spots that one mover can see."""
gaps = CROWD.array("gaps", np.int64)
"""The keys by which its nearest neighbours are sorted."""
contacts = CROWD.array("contacts", np.float64, 3)
"""For each close neighbour of one mover, the result of `apart`."""
planes = CROWD.array("planes", np.float64, 3)
ranking = CROWD.array("ranking", np.int64)
"""Keys for numpy to sort between kernels. A key modulo the number of agents is a mover."""
queue = CROWD.array("queue", np.int32)
"""A mover whose turn it is, and then those whom it pushes, and those whom they do."""

# By row: the tree and the Transforms.
entity = CROWD.array("entity", np.int64)
table = CROWD.array("table", np.int32)
parent = CROWD.array("parent", np.int32)
row_of = CROWD.array("row_of", np.int32)
position = CROWD.array("position", np.float32, 3)
rotation = CROWD.array("rotation", np.float32, 4)
scale = CROWD.array("scale", np.float32, 3)
touched = CROWD.array("touched", np.uint8)

# By row: the fields of NavAgent.
speed = CROWD.array("agent.speed", np.float32)
radius = CROWD.array("agent.radius", np.float32)
stop_distance = CROWD.array("agent.stop_distance", np.float32)
turn_speed = CROWD.array("agent.turn_speed", np.float32)
model_front = CROWD.array("agent.model_front", np.bool_)
avoids = CROWD.array("agent.avoids", np.bool_)
goal = CROWD.array("agent.goal", np.float32, 3)
velocity = CROWD.array("agent.velocity", np.float32, 3)
link = CROWD.array("agent.link", np.int64)
status = CROWD.array("agent._status", np.uint8)
is_ordered = CROWD.array("agent._is_ordered", np.bool_)
routes = CROWD.array("routes", ROUTE)

# By row: the fields of Character.
body_radius = CROWD.array("character.radius", np.float32)
body_height = CROWD.array("character.height", np.float32)
body_gravity = CROWD.array("character.gravity_scale", np.float32)
body_velocity = CROWD.array("character.velocity", np.float32, 3)
body_grounded = CROWD.array("character.grounded", np.bool_)
body_walk = CROWD.array("character._walk", np.float32, 3)
body_jump = CROWD.array("character._jump", np.float32)
body_feet = CROWD.array("character._feet", np.float32, 3)
