"""Run each workload in turn with what it is compared to, and print a table of times and ratios.

`python3 run.py bench` installs the peers and calls this. docs/performance.md has the method.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
NULL_DRIVER = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"}
NEED_MODELS = ("crowd", "fade", "load")

# Our workload and its size, then each script and workload that it is compared to.
COMPARISONS = {
    "swarm": ("swarm", 10_000, [("panda", "swarm_by_hand"), ("panda", "swarm_nodes")]),
    "swarm-large": ("swarm", 100_000, [("panda", "swarm_by_hand")]),
    "hierarchy": (
        "hierarchy",
        10_000,
        [("panda", "hierarchy_by_hand"), ("panda", "hierarchy_nodes")],
    ),
    "crowd": ("crowd", 200, [("panda", "crowd_nodes")]),
    "fade": ("fade", 200, [("ours", "crowd")]),
    "views": ("views", 10_000, [("ours", "swarm")]),
    "load": ("load", 1, [("panda", "load")]),
}


def measure(flags, script, workload, n, picture=None):
    python = flags.peer_python if script == "panda" else sys.executable
    command = [python, str(HERE / f"{script}.py"), workload, str(n)]
    command += ["--picture", str(picture)] if picture else []
    driver = {} if picture else NULL_DRIVER
    done = subprocess.run(command, env=os.environ | driver, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def compare(flags, name):
    workload, n, others = COMPARISONS[name]
    if workload in NEED_MODELS and not os.environ.get("STEPFRAME_MODELS"):
        print(f"| {name} | skipped: set STEPFRAME_MODELS to a folder with Fox.glb and Knight.glb |")
        return
    sides = [("ours", workload), *others]
    rounds = [[measure(flags, *side, n) for side in sides] for _ in range(flags.rounds)]
    for side in sides if workload != "load" else ():
        measure(flags, *side, n, flags.pictures / f"{name}-{'-'.join(side)}.png")
    ours = [results[0] for results in rounds]
    time, p99 = (median(result[key] for result in ours) for key in ("median", "p99"))
    drawn = " | ".join(f"{ours[0].get(key, 0):,}" for key in ("draw_calls", "uploaded_bytes"))
    for index, side in enumerate(others, 1):
        theirs = median(results[index]["median"] for results in rounds)
        ratio = median(results[0]["median"] / results[index]["median"] for results in rounds)
        against = f"{' '.join(side)} | {theirs:.2f} | {ratio:.2f}"
        print(f"| {workload} {n:,} | {time:.2f} | {p99:.2f} | {drawn} | {against} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(COMPARISONS))
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pictures", type=Path, default=HERE.parent / "out" / "benchmarks")
    flags = parser.parse_args()
    if unknown := set(flags.names) - set(COMPARISONS):
        parser.error(f"no workload named {unknown.pop()}; there are: {', '.join(COMPARISONS)}")
    flags.pictures.mkdir(parents=True, exist_ok=True)
    print("| Workload | ms | p99 | Draws | Bytes up | Against | Its ms | Ratio |")
    print("|---" * 8 + "|")
    for name in flags.names or COMPARISONS:
        compare(flags, name)
    print(f"Pictures from the real driver are in {flags.pictures}")


if __name__ == "__main__":
    main()
