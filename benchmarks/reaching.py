"""The task of examples/learning, for any engine: its rules, and the loop that is timed."""

import math
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "examples" / "learning"))

import layouts

STEPS = 1000
"""Agent steps in one timed frame, with the resets among them."""
_TURNS = np.arange(layouts.RAYS) * (math.tau / layouts.RAYS)
FAN = np.stack([np.sin(_TURNS), 0 * _TURNS, -np.cos(_TURNS)], axis=1)


class Env:
    """A hand-made environment around a peer's room, with none of the checks that ours has.

    `room.furnish(crates, start)` begins an episode. `room.walk(vx, vz)` runs a step, and returns
    x, z and whether it crashed. `room.look()` gives the rays' shares of `SIGHT`.
    """

    def __init__(self, room, repeat):
        self.room, self.repeat = room, repeat

    def reset(self, seed):
        (crates,), (start,), (goal,) = layouts.draw_rooms(np.random.default_rng(seed), 1)
        self.room.furnish(crates, start)
        self.goal, self.steps_left = goal[::2].tolist(), layouts.SECONDS * 60 // self.repeat
        self.measure(*start[::2].tolist())
        return self.observe(), {}

    def step(self, action):
        x, y = action.tolist()
        speed, total = layouts.SPEED / max(math.hypot(x, y), 1), 0.0
        for _ in range(self.repeat):
            *place, has_crashed = self.room.walk(speed * x, -speed * y)
            before = self.distance
            self.measure(*place)
            has_arrived = self.distance < layouts.NEAR_ENOUGH
            total += layouts.reward_for(before - self.distance, has_arrived, has_crashed)
            if is_done := has_arrived or has_crashed:
                break
        self.steps_left -= 1
        return self.observe(), total, is_done, not self.steps_left, {}

    def measure(self, x, z):
        self.way = self.goal[0] - x, self.goal[1] - z
        self.distance = math.hypot(*self.way)

    def observe(self):
        (x, z), distance = self.way, self.distance + 1e-6
        goal = x / distance, z / distance, distance / layouts.HALF
        return np.concatenate([self.room.look(), goal], dtype=np.float32)


def timed(env):
    """It walks straight for the goal. Engines get the same rooms, so their counts should agree."""
    flip = np.float32([1, -1])

    def frame():
        seed = arrivals = rays = 0
        observation, _ = env.reset(seed=seed)
        for _ in range(STEPS):
            observation, reward, terminated, truncated, _ = env.step(observation[-3:-1] * flip)
            if terminated or truncated:
                seed, arrivals = seed + 1, arrivals + (reward > 0.5)
                observation, _ = env.reset(seed=seed)
                rays += observation[: layouts.RAYS].mean()
        return {"episodes": seed, "arrivals": arrivals, "mean": float(rays / seed)}

    return frame, lambda _: frame()
