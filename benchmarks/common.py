"""What every engine's side of a benchmark shares: the scenes' numbers, and how a run is timed."""

import argparse
import itertools
import json
import os
import time
from pathlib import Path

import numpy as np

SIZE = (320, 180)
FOV_DEGREES = 54
DT = 1 / 60
WARM_UP, FRAMES = 30, 200
CHAIN = 10
FOX_SCALE = 0.02
PAN = 0.5  # Radians a second, of the camera in `static`.


def swarm(n):
    """Positions in an 80 m box, velocities, unit axes and rates of turn."""
    rng = np.random.default_rng(1)
    axes = rng.normal(size=(n, 3))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    arrays = rng.uniform(-40, 40, (n, 3)), rng.uniform(-1, 1, (n, 3)), axes, rng.uniform(1, 3, n)
    return [array.astype(np.float32) for array in arrays]


def crowd(n):
    """Positions on a grid, a phase from 0 to 1 for each, and an eye that sees them all."""
    side = int(np.ceil(n**0.5))
    column, row = np.divmod(np.arange(n), side)
    positions = np.column_stack([column - side / 2, np.zeros(n), row - side / 2]) * 3
    return positions, np.random.default_rng(1).uniform(size=n), (0, 3.0 * side, 3.0 * side)


def shell(n):
    """Positions spread evenly from 50 to 200 m. A camera at the centre sees a tenth of them."""
    radii = np.random.default_rng(2).uniform(50**3, 200**3, (n, 1)) ** (1 / 3)
    return (swarm(n)[2] * radii).astype(np.float32)


def turnover(n, each):
    """For ever, a step's worth of (which of the `n` to replace, where its successor goes)."""
    rng = np.random.default_rng(3)
    which = [rng.choice(n, each, replace=False).tolist() for _ in range(WARM_UP + FRAMES)]
    places = rng.uniform(-40, 40, (len(which), each, 3)).tolist()
    steps = zip(which, places, strict=True)
    return itertools.cycle([tuple(zip(i, map(tuple, to), strict=True)) for i, to in steps])


def model_path(name):
    return next(Path(os.environ["STEPFRAME_MODELS"]).resolve().rglob(name))


def main(workloads):
    """Time the workload that the command line names, and print one line of JSON.

    `workloads[name](n)` returns a function that runs a frame, and one that takes a picture's path,
    or None, and returns further figures.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("n", type=int)
    parser.add_argument("--picture")
    flags = parser.parse_args()
    frame, finish = workloads[flags.workload](flags.n)
    warm_up, frames = (1, 5) if flags.picture or flags.workload == "load" else (WARM_UP, FRAMES)
    times = []
    for _ in range(warm_up + frames):
        began = time.perf_counter()
        frame()
        times.append(1000 * (time.perf_counter() - began))
    median, p99 = np.percentile(times[warm_up:], [50, 99])
    print(json.dumps({"median": median, "p99": p99, **finish(flags.picture)}))
