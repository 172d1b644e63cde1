"""The records and arrays of a scene. Kernels write `parts.items(scene)` to get one.

Number 0 stands for "none" among items, tree nodes, shapes and rows.
"""

from typing import Any

import numpy as np

from stepframe.engine.kernels.bundles import Layout, record_type

Record = Any

# How a collider moves, which is its body's kind. Each has a tree, and triggers have a fifth.
DYNAMIC, KINEMATIC, FIXED, WALKER, TRIGGERS = range(5)
TREES = 5
# Sets of trees, with a bit for each.
SCENERY = 1 << KINEMATIC | 1 << FIXED
NOT_DYNAMIC = SCENERY | 1 << WALKER
SOLIDS = NOT_DYNAMIC | 1 << DYNAMIC
EVERYTHING = SOLIDS | 1 << TRIGGERS

# The bits of an entity's role, by the components that it has.
COLLIDES = 1
RIGID = 2
WALKS = 4

# Forms of shape. A solid has one of the last five.
SPHERE, CAPSULE, ROUND, BOX, TRIANGLE, HULL, MESH = range(7)

WHOLE = -1
"""The `part` of a solid that is not one triangle of a mesh."""

# The spare solids, by what they are scratch for.
PROBE, OWN_PART, OTHER_PART, SHRUNK = range(4)
SPARES = 4

_WHOLE_NUMBER, _NUMBER, _VECTOR, _POSE = "i8", "f8", "3f8", "10f8"

SHAPE = record_type(
    form=_WHOLE_NUMBER,
    size=_VECTOR,  # Half its extents, before scaling.
    centre=_VECTOR,  # A point inside a hull or a mesh, which it is shrunk towards.
    offset=_VECTOR,
    reach=_NUMBER,  # No point of it is farther from its entity's origin, before scaling.
    geometry=_WHOLE_NUMBER,  # The address of a hull's or a mesh's `GEOMETRY` bundle.
    key=_WHOLE_NUMBER,  # Equal for equal colliders.
    layers=_WHOLE_NUMBER,
    layer_mask=_WHOLE_NUMBER,
    trigger="?",
)
"""A collider, as the game gave it."""

SOLID = record_type(
    low=_VECTOR,  # The box around it.
    high=_VECTOR,
    form=_WHOLE_NUMBER,
    origin=_VECTOR,
    x=_VECTOR,
    y=_VECTOR,
    z=_VECTOR,
    radius=_NUMBER,
    geometry=_WHOLE_NUMBER,
    item=_WHOLE_NUMBER,
    part=_WHOLE_NUMBER,  # The number of a mesh's triangle, or WHOLE.
)
"""A shape in the world: a convex core, and all within `radius` of that. What `x`, `y` and `z` are
depends on its form.

- BOX: the vectors from its origin to the middles of three faces.
- ROUND: the same, with `x` and `z` zero. So the core is a segment, or for a sphere a point.
- HULL and MESH: the axes of its geometry's space.
- TRIANGLE: its corners.
"""

ITEM = record_type(
    entity=_WHOLE_NUMBER,
    layers=_WHOLE_NUMBER,
    layer_mask=_WHOLE_NUMBER,
    owner=_WHOLE_NUMBER,  # The item of its body, which may be itself.
    motion=_WHOLE_NUMBER,  # DYNAMIC, KINEMATIC, FIXED or WALKER.
    changed=_WHOLE_NUMBER,  # The scene's clock when anything about it last changed.
    row=_WHOLE_NUMBER,
    role=_WHOLE_NUMBER,
    shape=_WHOLE_NUMBER,  # Its number among the scene's shapes.
    key=_WHOLE_NUMBER,
    capsule="2f4",  # A character's height and radius.
    trigger="?",
    unusable="?",  # Whether its pose or its capsule is out of range. It is then in no tree.
    # The hierarchy.
    parent=_WHOLE_NUMBER,
    first_child=_WHOLE_NUMBER,
    next_sibling=_WHOLE_NUMBER,
    previous_sibling=_WHOLE_NUMBER,
    depth=_WHOLE_NUMBER,
    listed="?",  # Whether it is in the `pending` list.
    stale="?",  # Whether its pose is yet to be worked out. If so, its descendants' are too.
    uniform="?",  # Whether its scale, and each ancestor's, is the same along all axes.
    local="10f4",  # Its Transform, as last seen.
    world=_POSE,
    run=_POSE,  # Its pose in the space of the item `above`: see `posing`.
    above=_WHOLE_NUMBER,
    # Its places in the scene's other arrays.
    next_in_bucket=_WHOLE_NUMBER,  # For a free item, the next free one.
    leaf=_WHOLE_NUMBER,
    tree=_WHOLE_NUMBER,
    in_owned=_WHOLE_NUMBER,  # One more than its index in `owned`.
    # What a step notes for itself. A field that holds a step's number is true in that step.
    feet=_VECTOR,  # Where a character stood as the step began.
    rest="u8",  # A hash of a still character or a sleeping body, and of its surroundings.
    jumped=_WHOLE_NUMBER,  # The step in which it was teleported.
    needed=_WHOLE_NUMBER,  # The step in which rapier needed this body.
    in_ledger=_WHOLE_NUMBER,  # And its index among rapier's bodies then.
    before="7f8",  # And the position and rotation from which it moved.
    wishes="2i8",  # Where a dynamic collider's part of the latest list of wishes starts and stops.
    company=_WHOLE_NUMBER,  # How many solids of the scenery a dynamic collider may be touching.
)
"""An entity with a collider or a body, or an ancestor of one."""

NODE = record_type(low=_VECTOR, high=_VECTOR, parent="i4", left="i4", right="i4", height="i4")
"""Of a tree of items. A leaf has a height of 0, and its item is its `left`."""

STATE = record_type(
    roots=f"{TREES}i8",
    items_used=_WHOLE_NUMBER,
    free_item=_WHOLE_NUMBER,
    nodes_used=_WHOLE_NUMBER,
    free_node=_WHOLE_NUMBER,
    pending=_WHOLE_NUMBER,  # How much of each of these lists is in use.
    owned=_WHOLE_NUMBER,
    gathered=_WHOLE_NUMBER,
    unusable=_WHOLE_NUMBER,  # How many items are.
    clock=_WHOLE_NUMBER,  # Grows with each change to an item.
    step=_WHOLE_NUMBER,  # Grows with each step, and is never wound back.
    listings=_WHOLE_NUMBER,  # How many lists of wishes have been made.
    stepped=_WHOLE_NUMBER,  # The storage's stamp at the end of the latest step.
    looked=_WHOLE_NUMBER,  # The clock when the `pairs` were found, or -1.
    fastest=_NUMBER,  # The farthest that any collider has gone in this step, if a body has `ccd`.
    overflowed="?",  # Whether `gathered` was too short. The call must then be made again.
)

WALLS = 5
"""The most walls that a character's move slides along."""
STRIDE = record_type(
    item=_WHOLE_NUMBER,
    feet=_VECTOR,
    radius=_NUMBER,
    height=_NUMBER,
    step_height=_NUMBER,
    walkable=_NUMBER,  # The least upward part of the normal of ground that it can stand on.
    low=_VECTOR,  # The box whose solids have been gathered.
    high=_VECTOR,
    was_clear="?",  # Whether it overlapped nothing as its step began.
    is_jostled="?",  # While it makes way for other characters, it passes through them.
    rides=_WHOLE_NUMBER,  # While an item carries or shoves it: that item, which it ignores.
    shover=_WHOLE_NUMBER,  # The item of a fast kinematic collider that has hit it, or 0.
    shove=_VECTOR,
    walls=f"({2 * WALLS},3)f8",  # The horizontal normals of what stopped a move, then a climb.
    wall_items=f"{2 * WALLS}i8",
)
"""The character that is being moved."""

RAY = record_type(
    origin=_VECTOR,
    way=_VECTOR,
    length=_NUMBER,
    source=_WHOLE_NUMBER,  # An entity that this one ignores, or 0.
    # What it met first.
    entity=_WHOLE_NUMBER,
    body=_WHOLE_NUMBER,
    distance=_NUMBER,
    point="3f4",
    normal="3f4",
)
"""The path of a ray, or of a shape."""

QUERY = record_type(
    layer_mask=_WHOLE_NUMBER,
    trees=_WHOLE_NUMBER,
    ignored=_WHOLE_NUMBER,  # How much of that list is in use.
    viewed=_WHOLE_NUMBER,  # For a camera, its target. It sees only scenery that is not on that.
    rotation="4f8",  # Of the shape that is cast, which is number 0 among the shapes.
)
"""What all the rays of a call share."""

# The columns of a pair that touches. FIRST is the lower entity.
FIRST, SECOND, TRIGGER, CONTACTS = range(4)
PAIR_WIDTH = 4
"""TRIGGER is whichever entity is one, or 0. CONTACTS counts rapier's: a mesh can have several."""

SCENE = Layout()
state = SCENE.record("state", STATE)
stride = SCENE.record("stride", STRIDE)
query = SCENE.record("query", QUERY)
rays = SCENE.array("rays", RAY)
shapes = SCENE.array("shapes", SHAPE)  # By the number of a collider among the world's.
items = SCENE.array("items", ITEM)
solids = SCENE.array("solids", SOLID)  # By item.
nodes = SCENE.array("nodes", NODE)
buckets = SCENE.array("buckets", np.int64)  # A hash table of items, by entity.
pending = SCENE.array("pending", np.int64)  # The items that may have changed.
owned = SCENE.array("owned", np.int64)  # The items of the colliders that have a body.
ignored = SCENE.array("ignored", np.int64)  # Entities, ascending.
pairs = SCENE.array("pairs", np.int64, PAIR_WIDTH)  # Those that touch, ascending.

# Scratch.
spares = SCENE.array("spares", SOLID)
gathered = SCENE.array("gathered", SOLID)
near = SCENE.array("near", np.int64)
stack = SCENE.array("stack", np.int64)
stack_distances = SCENE.array("stack_distances", np.float64)
mesh_stack = SCENE.array("mesh_stack", np.int64)
mesh_distances = SCENE.array("mesh_distances", np.float64)
suspects = SCENE.array("suspects", np.int32)

# By row: what the scene last saw of the world's storage.
item_at = SCENE.array("item_at", np.int32)
seen_table = SCENE.array("seen_table", np.int32)
seen_parent = SCENE.array("seen_parent", np.int32)
seen_shape = SCENE.array("seen_shape", np.int32)
watched = SCENE.array("watched", np.int32)  # By block of rows: how many have an item.

# The world's storage.
roles = SCENE.array("roles", np.uint8)  # By table.
row_of = SCENE.array("row_of", np.int32)  # By slot. The rest are by row.
entity = SCENE.array("entity", np.int64)
table = SCENE.array("table", np.int32)
parent = SCENE.array("parent", np.int32)
position = SCENE.array("position", np.float32, 3)
rotation = SCENE.array("rotation", np.float32, 4)
scale = SCENE.array("scale", np.float32, 3)
touched = SCENE.array("touched", np.uint8)
edited = SCENE.array("edited", np.int64)
stirred = SCENE.array("stirred", np.int64)  # By block of rows: no write in it is later.
shuffled = SCENE.array(
    "shuffled", np.int64
)  # By block: nothing has come, gone or moved there since.
earlier = SCENE.array(
    "earlier", np.float32, 10
)  # The local pose as the step began, if it is KNOWN.
pose_flags = SCENE.array("pose_flags", np.uint8)
snapped = SCENE.array("snapped", np.int64)
shape_numbers = SCENE.array("shape_numbers", np.int32)

# The fields of `RigidBody`, as "body." and their names, and the rows that have one, by entity.
body_rows = SCENE.array("body_rows", np.int32)
body_kind = SCENE.array("body.kind", np.uint8)
body_mass = SCENE.array("body.mass", np.float32)
body_velocity = SCENE.array("body.velocity", np.float32, 3)
body_spin = SCENE.array("body.angular_velocity", np.float32, 3)
body_gravity = SCENE.array("body.gravity_scale", np.float32)
body_damping = SCENE.array("body.damping", np.float32)
body_spin_damping = SCENE.array("body.angular_damping", np.float32)
body_locked = SCENE.array("body.lock_rotation", np.bool_)
body_ccd = SCENE.array("body.ccd", np.bool_)
body_can_sleep = SCENE.array("body.can_sleep", np.bool_)
body_sleeping = SCENE.array("body.sleeping", np.bool_)
body_pushed = SCENE.array("body._pushed", np.bool_)
body_pushes = SCENE.array("body._pushes", np.float64, 2, 4, 3)

# The same for `Character`.
walker_rows = SCENE.array("walker_rows", np.int32)
walker_height = SCENE.array("walker.height", np.float32)
walker_radius = SCENE.array("walker.radius", np.float32)
walker_step = SCENE.array("walker.step_height", np.float32)
walker_slope = SCENE.array("walker.max_slope", np.float32)
walker_force = SCENE.array("walker.push_force", np.float32)
walker_gravity = SCENE.array("walker.gravity_scale", np.float32)
walker_layers = SCENE.array("walker.layers", np.uint32)
walker_mask = SCENE.array("walker.layer_mask", np.uint32)
walker_velocity = SCENE.array("walker.velocity", np.float32, 3)
walker_grounded = SCENE.array("walker.grounded", np.bool_)
walker_ground = SCENE.array("walker.ground", np.int64)
walker_walk = SCENE.array("walker._walk", np.float32, 3)
walker_jump = SCENE.array("walker._jump", np.float32)
walker_ground_pose = SCENE.array("walker._ground_pose", np.float32, 7)
walker_drift = SCENE.array("walker._drift", np.float32, 3)
walker_feet = SCENE.array("walker._feet", np.float32, 3)

BRANCH = record_type(low="3f4", high="3f4", after="i4", first="i4", count="i4")
"""Of a geometry's tree, which lists each branch before its two children. `after` is the next branch
that is not below this one. A leaf has `count` triangles from `first`; others have a count of 0."""

GEOMETRY = Layout()
points = GEOMETRY.array("points", np.float32, 3)
corners = GEOMETRY.array("corners", np.uint32, 3)  # A hull has (i, i, i) for each point.
branches = GEOMETRY.array("branches", BRANCH)
patches = GEOMETRY.array("patches", np.int32)  # By triangle: see `patches.find_patches`.
