"""How many joints the posing components have room for, and the layout of their working state."""

LONGEST_CHAIN = 6
MOST_LEGS = 8

# Of the axes of a `LookAt`. The base is the parent of the first joint of its chain.
HEAD_FRONT, BASE_FRONT, BASE_UP = range(3)

# Of the joints of `Feet`: the hips, and then three for each leg.
HIPS, FIRST_LEG = 0, 1
THIGH, SHIN, FOOT = range(3)

# Of the axes of a leg.
KNEE_FRONT = 0  # In the thigh's space: the way that a straight leg bends.
TOE_FRONT = 1  # In the foot's space.

# The vectors that `Feet` keeps for each leg, in world space.
SPOT = 0  # The ground under the foot.
NORMAL = 1  # That ground's.
TILT = 2  # The normal that is shown, which eases towards it.
HEIGHT = 3  # See below.
LEG_STATE = 4

# The parts of a height, of a foot or of the hips.
SHOWN = 0  # Metres above where the clip has it.
LAG = 1  # How much of that is left over from sudden changes, and is dying away.
LAG_RATE = 2

POSE = 10
"""The numbers in a pose: position, rotation and scale."""
BEFORE, AFTER = range(2)
"""The two poses of a note."""
