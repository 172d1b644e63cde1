"""Time our workloads in turn with another checkout's, to see what a change has cost.

    .venv/bin/python benchmarks/against.py OTHER/.venv/bin/python [WORKLOAD ...]

Both sides run this checkout's scripts, each with its own Stepframe. They take turns of a few frames
on one core, so that whatever else slows the machine slows both. It exits with 1 if a ratio is over
the limit.
"""

import argparse
import json
import os
import subprocess
import sys
from statistics import median

from compare import HERE, NULL_DRIVER, display
from targets import GROUPS, Run

TURN = 10  # Frames.
UNLISTED = {"emitters": 200, "sprites": 10_000, "hud": 100, "counter": 1}


def our_runs(names):
    listed = [run for rows in GROUPS.values() for row in rows for run in row.runs]
    runs = [run for run in listed if run.script in ("ours", "arena", "steps", "bulk")]
    runs += [Run("ours", name, n) for name, n in UNLISTED.items()]
    distinct = {(run.script, run.workload, run.n): run for run in runs}
    return [run for run in distinct.values() if not names or run.workload in names]


def start(python, run):
    command = [python, HERE / f"{run.script}.py", run.workload, str(run.n), "--in-turn"]
    command += ["--frames", str(run.frames)]
    env = os.environ if run.real_driver else os.environ | NULL_DRIVER
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)


def take_turn(process, frames):
    print(frames, file=process.stdin, flush=True)
    line = process.stdout.readline()
    if not line:
        sys.exit(f"{' '.join(map(str, process.args))} failed.")
    return json.loads(line)


def one_round(pythons, run):
    """Each side's median milliseconds, from a fresh process."""
    with start(pythons[0], run) as first, start(pythons[1], run) as second:
        times = {first: [], second: []}
        for process in times:
            take_turn(process, 0)  # It answers once it has warmed up.
            if not run.real_driver:
                os.sched_setaffinity(process.pid, [max(os.sched_getaffinity(0))])
        frames = max(min(TURN, run.frames // 10), 1)
        for _ in range(run.frames // frames):
            for process, taken in times.items():
                taken += take_turn(process, frames)
    return [median(taken) for taken in times.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the other checkout's")
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=1.05)
    flags = parser.parse_args()
    worst = 0.0
    print("| Workload | This, ms | Other, ms | Ratio | Of the rounds |\n|---|---|---|---|---|")
    for run in our_runs(flags.workloads):
        rounds = []
        for number in range(1 if run.once else flags.rounds):
            order = -1 if number % 2 else 1  # Neither side always goes first.
            rounds.append(one_round([sys.executable, flags.python][::order], run)[::order])
        ours, theirs = (median(side) for side in zip(*rounds, strict=True))
        ratios = sorted(this / other for this, other in rounds)
        worst = max(worst, median(ratios))
        print(
            f"| {run.workload} {run.n:,} | {ours:.4g} | {theirs:.4g} | {median(ratios):.3f} | "
            f"{ratios[0]:.2f} to {ratios[-1]:.2f} |",
            flush=True,
        )
    return int(worst > flags.limit)


if __name__ == "__main__":
    with display():
        sys.exit(main())
