"""`stepframe doctor`: what this machine has of what a game needs, and how to get the rest."""

import importlib
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from stepframe.engine import audio
from stepframe.engine.kernels.jit import KERNELS
from stepframe.systems.render.planner import FramePlanner

Finding = tuple[str, str]
"""A verdict, and a line about it. With "note" games still run, and with "FAIL" some will not."""

_PROBE = "import sys; from stepframe.host.probe import main; main(sys.argv[1])"


def report() -> bool:
    """Print a line for each thing, and return whether nothing failed."""
    checks: dict[str, Callable[[], Finding]] = {
        "Stepframe": _stepframe,
        "Libraries": _libraries,
        "Offscreen": lambda: _opengl("headless"),
        "Window": _window,
        "Sound": _sound,
        "Kernels": _kernels,
    }
    verdicts = []
    for name, check in checks.items():
        verdict, line = check()
        print(f"{verdict:<5} {name:<10} {line}", flush=True)
        verdicts.append(verdict)
    return "FAIL" not in verdicts


def compile_kernels(demos: Iterable[str]) -> None:
    """A kernel compiles for the types that it is first called with, so this plays the demos."""
    for name in demos:
        print(f"Compiling what {name} uses", flush=True)
        world, planner = (
            importlib.import_module(f"stepframe.demos.{name}").game.start(),
            FramePlanner(),
        )
        for _ in range(8):
            world.advance(0.1)
            planner.plan(world, (320, 180))


def _stepframe() -> Finding:
    python = f"{platform.python_implementation()} {platform.python_version()}"
    return "ok", f"{metadata.version('stepframe')}, on {python}, {platform.platform()}"


def _libraries() -> Finding:
    found, missing = [], []
    for requirement in metadata.requires("stepframe") or ():
        name = re.split(r"[^\w.-]", requirement)[0]
        try:
            if "extra ==" not in requirement:
                found.append(f"{name} {metadata.version(name)}")
        except metadata.PackageNotFoundError:
            if ";" not in requirement:  # With a condition, this Python may not need it.
                missing.append(f'"{requirement}"')
    if missing:
        return "FAIL", f"Some are missing. Run: python -m pip install {' '.join(missing)}"
    return "ok", ", ".join(found)


def _window() -> Finding:
    from stepframe.host.launch import has_display

    if not has_display():
        return "note", "There is no display, so games run only with --window headless."
    return _opengl("glfw")


def _opengl(window: str) -> Finding:
    """In a process of its own, which a broken driver may crash or hang."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE, window], capture_output=True, text=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        return (
            "FAIL",
            "The graphics driver hung. Install its current version.",
        )
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2].removeprefix("stepframe: error: ")
        return "FAIL", said or "The graphics driver crashed. Install its current version."
    line = done.stdout.strip().rpartition("\n")[2]
    if any(name in line.lower() for name in ("llvmpipe", "softpipe", "swrast", "software")):
        return "note", f"{line}. That draws on the CPU: if there is a GPU, install its driver."
    return "ok", line


def _sound() -> Finding:
    line = audio.status()
    return "ok" if line.startswith("OpenAL") else "note", line


def _kernels() -> Finding:
    for name in ("stepping", "searching", "dynamics"):  # Their kernels are loaded on demand.
        importlib.import_module(f"stepframe.systems.physics.{name}")
    folder = KERNELS[0].stats.cache_path
    if folder is None:
        return "note", "No cache can be written, so every run compiles. Set NUMBA_CACHE_DIR."
    cached = sum(map(_is_cached, KERNELS))
    line = f"{cached} of {len(KERNELS)} are compiled, in {folder}."
    if 2 * cached < len(KERNELS):
        return "note", f"{line} To save games the wait, run: stepframe doctor --compile"
    return "ok", line + " The rest compile when a game first needs them." * (cached < len(KERNELS))


def _is_cached(kernel: Any) -> bool:
    """numba keeps an index for each function and Python, and drops it when the source changes."""
    function, (major, minor) = kernel.py_func, sys.version_info[:2]
    pattern = f"*.{function.__qualname__}-{function.__code__.co_firstlineno}.py{major}{minor}*.nbi"
    changed = Path(function.__code__.co_filename).stat().st_mtime
    indices = Path(kernel.stats.cache_path).glob(pattern)
    return any(index.stat().st_mtime >= changed for index in indices)
