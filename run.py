"""Set up a virtual environment beside this file, then run a demo, the tests or the checks.

    python3 run.py demo [NAME] [FLAGS]
    python3 run.py test [PYTEST ARGUMENTS]
    python3 run.py check
    python3 run.py bench [WORKLOADS] [FLAGS]
    python3 run.py train [ray | watch | test] [FLAGS]
    python3 run.py setup

Needs only the standard library. It installs again by itself when source files come or go.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SOURCES = ("app", "components", "demos", "engine", "systems")


def environment(name: str) -> Path:
    """The Python of the virtual environment `name`, which is made if it does not work."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    made = folder / "made-for.txt"
    if python.exists() and made.exists() and made.read_text("utf-8") == str(ROOT):
        return python
    print(f"Making a virtual environment in {folder}", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(folder)]):
        sys.exit("That failed. On Debian or Ubuntu, first run: sudo apt-get install python3-venv")
    made.write_text(str(ROOT), "utf-8")
    return python


def install(python: Path, state: str, *arguments: str) -> None:
    """Run `pip install` with `arguments`, unless it last succeeded in the same `state`."""
    stamp = python.parent.parent / "installed.txt"
    digest = hashlib.sha256(state.encode()).hexdigest()
    if stamp.exists() and stamp.read_text("utf-8") == digest:
        return
    print("Installing packages. The first time takes a minute or two.", flush=True)
    pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, *arguments], cwd=ROOT):
        sys.exit("pip failed: see its message above, then run this command again.")
    stamp.write_text(digest, "utf-8")


def set_up(name: str = ".venv", extra: str = "dev", requirements: Path | None = None) -> Path:
    """Install Stepframe as a tree of links to its sources, which type checkers can follow."""
    python = environment(name)
    files = sorted(
        path
        for folder in SOURCES
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".glsl", ".in", ".glb", ".typed")
    )
    state = [(ROOT / "pyproject.toml").read_text("utf-8"), *map(str, files)]
    if os.name == "nt":  # There the links may be hard ones, which an editor's save breaks.
        state += [str(path.stat().st_mtime_ns) for path in files]
    if not any((ROOT / "build").glob("__editable__*")):
        (ROOT / name / "installed.txt").unlink(missing_ok=True)
    wanted = ["-e", f".[{extra}]", "--config-settings", "editable_mode=strict"]
    if requirements is not None:
        state.append(requirements.read_text("utf-8"))
        wanted += ["-r", str(requirements)]
    install(python, "\n".join(state), *wanted)
    return python


def training(rest: list[str]) -> list[str]:
    """torch and Ray are large, so they have an environment of their own."""
    folder = ROOT / "examples" / "learning"
    python = str(set_up(".venv-training", "learning", folder / "requirements.txt"))
    if rest[:1] == ["test"]:
        return [python, "-m", "pytest", "--import-mode=prepend", str(folder), *rest[1:]]
    script = {"ray": "on_ray.py", "watch": "watch.py"}.get(rest[0] if rest else "")
    return [python, str(folder / (script or "train.py")), *rest[bool(script) :]]


def commands(task: str, rest: list[str]) -> list[list[str]]:
    if task == "train":
        return [training(rest)]
    python = set_up()
    module = [str(python), "-m"]
    if task == "demo":
        return [[*module, "stepframe", "demo", *rest]]
    if task == "test":
        in_parallel = [] if rest else ["-n", "2", "--dist", "loadfile"]
        return [[*module, "pytest", *in_parallel, *rest]]
    if task == "check":
        return [
            [*module, "ruff", "check", "."],
            [*module, "ruff", "format", "--check", "."],
            [*module, "mypy", "-p", "stepframe"],
            [*module, "mypy", "run.py", "examples/footprints/footprints"],
            [str(python.with_name("lint-imports"))],
        ]
    if task == "bench":
        peers, listed = environment(".venv-peers"), ROOT / "benchmarks" / "peers.txt"
        install(peers, listed.read_text("utf-8"), "-r", str(listed))
        return [[str(python), "benchmarks/compare.py", "--peer-python", str(peers), *rest]]
    return []


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file may be run by any Python)
        sys.exit(f"Stepframe needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    task, *rest = sys.argv[1:] or [""]
    if task not in ("demo", "test", "check", "bench", "train", "setup"):
        print(__doc__)
        return 0 if task in ("-h", "--help") else 2
    try:
        for command in commands(task, rest):
            # A demo's pictures go where the user is; the other tools work on the checkout.
            if status := subprocess.call(command, cwd=None if task == "demo" else ROOT):
                return status
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
