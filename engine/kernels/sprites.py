"""Sheet animation."""

from stepframe.engine.arrays import Bools, Doubles, Ints, Longs
from stepframe.engine.kernels.jit import kernel

_EARLY = 1e-6  # In frames: steps that add up to a whole one fall short of it by rounding.


@kernel
def advance_frames(
    rows: Ints,
    dt: float,
    fps: Doubles,
    first: Longs,
    stride: Longs,
    length: Longs,
    loop: Bools,
    playing: Bools,
    played: Doubles,
    frame: Longs,
) -> None:
    """Move each sprite that is playing on by `dt`. Arrays are by row."""
    for row in rows:
        gained = fps[row] * dt
        if not (playing[row] and length[row] > 0 and 0 < gained < 1e15):
            continue
        played[row] += gained
        index = int(played[row] + _EARLY)
        if loop[row]:
            played[row] -= index - index % length[row]
            index %= length[row]
        elif index >= length[row]:
            index, playing[row] = length[row] - 1, False
        frame[row] = first[row] + stride[row] * index
