"""The `stepframe` command."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from stepframe.doctor import compile_kernels, report
from stepframe.engine.assets.loading import load_model
from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.game import Game
from stepframe.reporting import one_line_errors
from stepframe.scaffold import write_game
from stepframe.viewer import KEYS_HELP, viewer

DEMOS = (
    "arena",
    "dungeon",
    "swarm",
    "crowd",
    "judder",
    "rewind",
    "lights",
    "splitscreen",
    "multipass",
    "voxel",
    "battle",
    "football",
)
"""The first is the default."""

_USAGE = f"""\
usage: stepframe demo [NAME] [FLAGS]            Run a demo.
       stepframe view FILE [--clip C] [FLAGS]   Show a model and play its clips.
       stepframe new DIR                        Write a small game with its tests.
       stepframe doctor [--compile]             Check OpenGL, sound and the kernel cache.
       stepframe --version

Add --traceback to any of them to see an error's whole traceback.
The demos are {", ".join(DEMOS)}.
`stepframe demo --help` lists the flags. With no display, a picture is drawn offscreen and saved."""


def main(args: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if args is None else args)
    in_full = "--traceback" in words
    command, *rest = [word for word in words if word != "--traceback"] or ["--help"]
    if in_full and command in ("demo", "view"):
        rest.append("--traceback")  # Their games report errors themselves.
    with one_line_errors(in_full=in_full):
        if command in ("-h", "--help"):
            print(_USAGE)
        elif command == "--version":
            print(f"stepframe {version('stepframe')}")
        elif command in _COMMANDS:
            _COMMANDS[command](rest)
        else:
            raise NotFoundError(f"There is no command {command!r}. {suggest(command, _COMMANDS)}")


def _demo(args: list[str]) -> None:
    name, *flags = args if args and not args[0].startswith("-") else [DEMOS[0], *args]
    if name not in DEMOS:
        raise NotFoundError(f"There is no demo named {name!r}. {suggest(name, DEMOS)}")
    game = importlib.import_module(f"stepframe.demos.{name}").game
    game.run(_offscreen_if_needed(game, flags, name))


def _view(args: list[str]) -> None:
    if {"-h", "--help"} & set(args):
        print(f"{_USAGE}\n\n{KEYS_HELP}")
        return
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--clip", nargs="?", const="")
    own, rest = parser.parse_known_args(args)
    if not rest or rest[0].startswith("-"):
        raise BadValueError("Name the model first: stepframe view FILE [FLAGS].")
    model = load_model(Path(rest[0]).absolute())
    game = viewer(model, own.clip)
    print(f"{model.path.name}: {len(model.nodes)} nodes, {len(model.clips)} clips.")
    game.run(_offscreen_if_needed(game, rest[1:], model.path.stem))


def _new(args: list[str]) -> None:
    if {"-h", "--help"} & set(args):
        print(_USAGE)
    elif len(args) != 1 or not args[0] or args[0].startswith("-"):
        raise BadValueError("Name one folder for the game: stepframe new DIR.")
    else:
        folder = Path(os.path.expanduser(args[0]))
        write_game(folder)
        print(f"Wrote a game in {folder}. There, run `python game.py` or `python -m pytest`.")


def _doctor(args: list[str]) -> None:
    if {"-h", "--help"} & set(args):
        print(_USAGE)
        return
    if args not in ([], ["--compile"]):
        raise BadValueError(f"doctor takes only --compile, not {' '.join(args)}.")
    if args:
        compile_kernels()
    if not report():
        raise SystemExit(1)


def _offscreen_if_needed(game: Game, flags: list[str], name: str) -> list[str]:
    """With no display and no choice of window, draw a few frames offscreen and save the picture."""
    from stepframe.host.flags import parse_flags
    from stepframe.host.launch import has_display

    chosen = any(flag.startswith(("--win", "-wnd")) for flag in flags)
    parsed = parse_flags(flags, game)
    if has_display() or chosen or parsed.window == "headless":
        return flags
    print("There is no display, so this is drawn offscreen.")
    if parsed.replay or parsed.video:
        return ["--window", "headless", *flags]
    return ["--window", "headless", "--frames", "12", "--screenshot", f"{name}.png", *flags]


_COMMANDS = {"demo": _demo, "view": _view, "new": _new, "doctor": _doctor}
