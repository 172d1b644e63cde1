"""Kernels that know where colliders are: casts, characters, triggers, and rapier's surroundings.

They work on a scene, which is a bundle of the arrays in `parts`. `engine.physics.scene` owns it.

| Module | Does |
|---|---|
| `following`, `posing` | Keep an item for each collider, body and ancestor up to date |
| `tree`, `meshes` | Find the items, and the triangles, near a place |
| `convex`, `rays` | Measure one solid against another, or against a ray |
| `fans` | Cast the rays of sensors |
| `casting`, `touching` | Casts and overlaps; contacts of characters and triggers |
| `capsule`, `unsticking`, `shoving`, `striding`, `walking` | Characters |
| `bodies` | Checks, and kinematic motion |
| `patches`, `surroundings`, `residents`, `seams` | Before rapier's step |
| `readings`, `tunnelling` | After it |

Two rules make their results the same on every CPU, and after any history of edits and restores.
They use no maths but + - * / and square roots. And no result depends on the shape of a tree or on
the number of an item: ties go to the lower entity, and then to the lower triangle.
"""
