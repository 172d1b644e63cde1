"""The sizes and speeds that physics works within. rapier's float32 maths is sound there."""

LARGEST = 1e9
"""The upper limit of any length, speed, mass or force."""
SMALLEST = 1e-6
"""The lower limit of any length, scale or mass."""
TOP_SPEED = 400.0
"""Metres a second, as rapier limits bodies."""
SKIN = 0.01
"""Metres by which a character's capsule is smaller all round, for everything but its own moves."""
TOUCHING = 0.02
"""Solids within this many metres count as touching, here as in rapier."""
