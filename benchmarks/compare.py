"""Run each workload in turn with what it is compared to, and print a table of times and ratios.

`python3 run.py bench` installs the peers and calls this. docs/performance.md has the method.
"""

import argparse
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from targets import GROUPS, NEED_MODELS, UNITS, milliseconds

HERE = Path(__file__).resolve().parent
NULL_DRIVER = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"}
PEER_SCRIPTS = "panda", "panda_bullet", "mujoco_agent", "ray"
PEER_SECONDS = 1.5  # Only a peer's median is shown, and that of a slow one needs few frames.
HEADINGS = "Workload", "Ours", "p99", "Against", "Theirs", "Ratio", "At best", "Target", "Met"
VERSIONS = """import sys, importlib.metadata as m
print(", ".join(f"{name} {m.version(name)}" for name in sys.argv[1:]))"""
DRIVER = """import stepframe
info = stepframe.Renderer.offscreen((1, 1)).ctx.info
print(info["GL_RENDERER"] + ", OpenGL", info["GL_VERSION"])"""


class RunError(Exception):
    pass


def output(command, **settings):
    inherited = {name: value for name, value in os.environ.items() if name not in NULL_DRIVER}
    done = subprocess.run(command, env=inherited | settings, capture_output=True, text=True)
    if done.returncode:
        raise RunError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout.splitlines()[-1]


def measure(flags, run, *more, real_driver=False):
    python = flags.peer_python if run.script in PEER_SCRIPTS else sys.executable
    command = [python, str(HERE / f"{run.script}.py"), run.workload, str(run.n), *more]
    command += ["--frames", str(run.frames)]
    if run.script in (*PEER_SCRIPTS, "bare"):
        command += ["--seconds", str(PEER_SECONDS)]
    return json.loads(output(command, **({} if real_driver or run.real_driver else NULL_DRIVER)))


def run_in_turn(flags, rows, pictured):
    """Each round's results, by run. Pictures come first, which also fills the kernel cache."""
    runs = list(dict.fromkeys(run for row in rows for run in row.runs))
    for run in runs:
        if run.draws and run not in pictured:
            pictured.add(run)
            picture = flags.pictures / f"{run.workload}-{run.n}-{run.script}.png"
            measure(flags, run, "--picture", str(picture), real_driver=True)
    rounds = [{run: measure(flags, run) for run in runs}]
    while len(rounds) < flags.rounds:
        rounds.append(rounds[0] | {run: measure(flags, run) for run in runs if not run.once})
    return rounds


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def spread(row, rounds):
    """The p99, its ratio to the median, and a mark if that is over 2. It takes 100 frames."""
    results = [each[row.ours] for each in rounds]
    if row.figure is not milliseconds or results[0]["frames"] < 100:
        return ""
    ratio = median(each["p99"] / each["median"] for each in results)
    mark = "ok" if ratio <= 2 else "**over**"
    return f"{number(median(each['p99'] for each in results))} ({ratio:.1f} x, {mark})"


def cells(row, rounds):
    """Each figure is the median over the rounds, and a ratio is taken within each round.

    "At best" is the same from each side's best round, which other load on the machine sways less.
    """
    unit, mine = UNITS[row.figure], [row.figure(each, row.ours) for each in rounds]
    judged, compared = median(mine), ["", "", "", f"{number(min(mine))} {unit}"]
    if row.other:
        theirs = [row.figure(each, row.other) for each in rounds]
        judged = median(a / b for a, b in zip(mine, theirs, strict=True))
        compared = [row.against, f"{number(median(theirs))} {unit}", number(judged)]
        compared.append(number(min(mine) / min(theirs)))
    verdict = ["", ""]
    if row.limit is not None:
        target = f"{row.limit:,g} {'x' if row.other else unit}"
        verdict = [target, "yes" if judged <= row.limit else "**no**"]
    return [row.title, f"{number(median(mine))} {unit}", spread(row, rounds), *compared, *verdict]


def show(*row):
    print("| " + " | ".join([*row, *[""] * (len(HEADINGS) - len(row))]) + " |", flush=True)


def machine(flags):
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    packages = "stepframe", "numpy", "numba", "moderngl", "rapier3d"
    versions = output([sys.executable, "-c", VERSIONS, *packages])
    return "; ".join([
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores",
        output([sys.executable, "-c", DRIVER]),
        f"Python {platform.python_version()}, {versions}",
        output([flags.peer_python, "-c", VERSIONS, "panda3d", "panda3d-gltf", "raylib", "mujoco"]),
    ])  # fmt: skip


@contextmanager
def display():
    """raylib and a launch need a window. Where there is no display, this is an Xvfb's."""
    if os.environ.get("DISPLAY") or not shutil.which("Xvfb"):
        yield
        return
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "640x480x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            if not (screen := server.stdout.readline().decode().strip()):
                sys.exit(f"This did not start: {' '.join(command)}")
            os.environ["DISPLAY"] = f":{screen}"
            yield
        finally:
            server.terminate()


def skipped(name):
    """Why a group cannot run here, if it cannot."""
    if name in NEED_MODELS and not os.environ.get("STEPFRAME_MODELS"):
        return "set STEPFRAME_MODELS to a folder with Fox.glb and Knight.glb"
    runs = [run for row in GROUPS[name] for run in row.runs]
    windowed = any(run.script == "ray" or run.workload.startswith("launch") for run in runs)
    if windowed and not os.environ.get("DISPLAY"):
        return "it needs a display, or Xvfb"
    return None


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(GROUPS))
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pictures", type=Path, default=HERE.parent / "out" / "benchmarks")
    flags = parser.parse_args()
    if unknown := set(flags.names) - set(GROUPS):
        parser.error(f"no workload named {unknown.pop()}; there are: {', '.join(GROUPS)}")
    if flags.rounds < 1:
        parser.error("--rounds must be at least 1")
    return flags


def main():
    flags, pictured, failures = parse(), set(), []
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that Xvfb is ended too.
    flags.pictures.mkdir(parents=True, exist_ok=True)
    print(machine(flags), end="\n\n")
    show(*HEADINGS)
    show(*["---"] * len(HEADINGS))
    with display():
        for name in flags.names or GROUPS:
            if reason := skipped(name):
                show(name, f"skipped: {reason}")
                continue
            try:
                rounds = run_in_turn(flags, GROUPS[name], pictured)
            except RunError as error:
                failures.append(str(error))
                show(name, "**failed**: see below")
                continue
            for row in GROUPS[name]:
                show(*cells(row, rounds))
    print(f"\nA p99 should be within twice its median. Pictures are in {flags.pictures}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
