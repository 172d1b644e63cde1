"""`stepframe doctor`: what this machine has of what a game needs, and how to get the rest."""

import platform
import re
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata

from stepframe.engine import audio
from stepframe.engine.jit import cache, loading, supply, target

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


def compile_kernels() -> None:
    """Unlike a game's start, this shows all that the compiler has to say if it fails."""
    try:
        loading.check_layouts()
        for pack in cache.PACKS:
            supply.pack_for(target.usable()[0], pack=pack)
    except loading.CannotLoadError as error:
        print(f"The kernels cannot be compiled ahead of time:\n{error}", file=sys.stderr)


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
    best = target.usable()[0]
    if found := cache.find(best):
        later = " and ".join(pack for pack in cache.PACKS if not cache.find(best, pack))
        rest = f". Those of {later} will be when a game uses them" if later else ""
        return "ok", f"Compiled for {best.cpu}, in {found[0]}{rest}"
    return "note", (
        f"Not yet compiled, in {cache.folders()[0]}. To save the first game the wait, run: "
        "stepframe doctor --compile"
    )
