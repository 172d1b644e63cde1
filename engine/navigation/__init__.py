"""Kernels that bake a navigation mesh, search it, and steer agents over it.

Each of the three jobs has a bundle of arrays, which `systems.navigation` fills and owns.

| Module | Does |
|---|---|
| **Baking** | On the arrays in `bake_parts` |
| `bake_floors` | Finds the floors on a grid, and links each to those that are a step away |
| `bake_clearance` | Measures from them to walls, ledges and doors |
| `bake_triangulating` | Covers the clear floors with small triangles |
| `bake_simplifying`, `bake_fitting` | Take out vertices while the mesh stays true to the floors |
| `bake_merging` | Joins triangles into convex polygons |
| **Paths** | On the arrays in `parts` |
| `surface` | Finds the ground by a point, and slides along it |
| `searching` | Finds the corridor of polygons between two places |
| `visibility`, `frontier` | Its any-angle search, and that search's nodes and queue |
| `fans` | Goes round a vertex, as far as walls and shut doors allow |
| `precomputing` | The visibility graph and the landmarks, which keep searches short |
| `straightening` | Pulls a corridor tight, into a path |
| **Agents** | On the arrays in `crowd_parts`, and each agent's `crowd_route` |
| `crowd_stepping` | The passes over all agents, which call the modules below. Start here |
| `crowd_gathering` | Lists the agents and characters, and checks their numbers and routes |
| `crowd_corridors` | Keeps each corridor in step with where the agent and its goal have gone |
| `crowd_planning` | Takes orders, and searches within a budget for each step |
| `crowd_following` | The preferred velocity along the path, the step itself, and arrival |
| `crowd_neighbours` | The nearest others, through a grid, and the nearest walls |
| `crowd_avoidance` | Bends that velocity round others, by reciprocal velocity obstacles (ORCA) |
| `crowd_rounding` | Leads it round those who will not give way, where a wall closes one side |
| `crowd_pushing` | Right of way, and contacts: no overlaps, and no jams in doorways |
| `crowd_half_planes` | The small linear programs that avoidance and pushing solve |
| `crowd_links` | Jumps and drops |
| `crowd_bodies` | Reads and moves the entity's Transform or Character |
| `crowd_showing` | An agent's way as points, for the overlay |

They use no maths but + - * / and square roots, so their results are the same on every CPU. No
search depends on those before it.
"""
