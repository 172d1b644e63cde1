"""Kernels that adjust a pose after its clips have played.

| Module | Does |
|---|---|
| `rig` | The bundle of columns that they all work on |
| `spaces`, `easing` | Matrices between joints; weights and springs |
| `notes` | Writes a joint, notes what it was, and puts that back as the next step begins |
| `offsets`, `feet`, `looking`, `reaching` | One for each component, in the order that they run |
| `ordering` | Which of several components of one kind goes first |
| `root_motion` | Moves and turns an entity by its clips, before physics |
| `limbs` | Bends two bones, for `feet` and `reaching` |
"""
