"""The flags that we add to moderngl-window's, and which of them go together."""

import argparse
import math
import os
import sys
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NoReturn

import moderngl_window

from stepframe.engine.errors import BadValueError
from stepframe.engine.replay.player import Recording, is_recording
from stepframe.host.hooks import add_feature_flags, add_newer_flags
from stepframe.host.playable import Playable
from stepframe.host.video import FORMATS

_FILES = "replay", "record", "video", "screenshot"


def add_flags(parser: argparse.ArgumentParser, game: Playable | None) -> None:
    add = parser.add_argument
    pictures = _output(".png", ".jpg", ".jpeg", ".webp", ".bmp")
    add("--frames", type=_at_least(1), metavar="N", help="Exit after N frames")
    add("--screenshot", type=pictures, metavar="FILE", help="Save the last frame")
    add("--seed", type=_at_least(0), help="The seed of world.rng")
    add("--hz", type=_rate, help="Steps a second, in place of the game's own rate")
    add("--record", type=_output(), metavar="FILE", help="Keep the run's time and input")
    add("--replay", type=_path, metavar="FILE", help="Play a recording, and check its steps")
    add("--video", type=_output(*FORMATS), metavar="FILE", help="Write an animated GIF or WebP")
    add("--traceback", action="store_true", help="Show an error's whole traceback, not one line")
    # Only the headless window reads the back end. Its default would open X display :0.
    parser.set_defaults(window="glfw", backend="egl" if sys.platform == "linux" else None)
    add_feature_flags(parser, () if game is None else game.features)
    add_newer_flags(parser, _newer_flags(game))


def _newer_flags(game: Playable | None) -> dict[str, dict[str, Any]]:
    """Those that 0.1.0 lacked, oldest first. A new flag goes at the end, and is read as `sf_NAME`.

    `add_newer_flags` sees to it that none changes the meaning of a command line that worked before.
    """
    newer: dict[str, dict[str, Any]] = {}
    if game is not None:
        said = "Print the order of the systems, and exit"
        newer["schedule"] = {
            "action": _PrintAndExit,
            "nargs": 0,
            "const": game.schedule,
            "help": said,
        }
    said = "Show edits to the game's code and files as they are saved"
    newer["watch"] = {"action": "store_true", "help": said}
    said = "Host a match, and print its invitation"
    newer["host"] = {"metavar": "[ADDRESS:]PORT", "help": said}
    newer["join"] = {"metavar": "INVITATION", "help": "Join a match"}
    newer["spectate"] = {"action": "store_true", "help": "With --join, watch and do not play"}
    said = "Keep settings and save slots here, in place of the user's own folder"
    newer["user-folder"] = {"type": _path, "metavar": "FOLDER", "help": said}
    return newer


class _PrintAndExit(argparse.Action):
    """Like --help, it acts while flags are parsed, before any window opens."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(self.const())
        parser.exit()


def parse_flags(args: Sequence[str], game: Playable | None = None) -> argparse.Namespace:
    """moderngl-window's own parsing would read `sys.argv` for an empty list."""
    parser = moderngl_window.create_parser()
    add_flags(parser, game)

    def refuse(message: str) -> NoReturn:
        print(f"stepframe: error: {message}. See --help.", file=sys.stderr)
        raise SystemExit(2)

    parser.error = refuse  # type: ignore[method-assign]
    flags = parser.parse_args([str(each) for each in args])
    if (flags.samples or 0) < 0:
        refuse(f"argument --samples: give a whole number from 0 up, not {flags.samples}")
    flags.window = os.environ.get("MODERNGL_WINDOW") or flags.window
    # The renderer multisamples its own target, so the window's need not be.
    flags.multisamples = flags.samples
    return flags


def reconcile(flags: argparse.Namespace) -> None:
    """Refuse what does not go together, and set `recording`, with its seed, rate and size.

    For --watch it sets `sf_project`.
    """
    if hasattr(flags, "recording"):
        return
    files = [(name, getattr(flags, name)) for name in _FILES if getattr(flags, name)]
    for (first, one), (second, other) in combinations(files, 2):
        if _is_same(one, other):
            raise BadValueError(f"--{first} and --{second} both name {one}. Give each its own.")
    if flags.record and _holds_something_else(flags.record):
        raise BadValueError(f"--record would overwrite {flags.record}, which is not a recording.")
    _check_online(flags)
    if flags.sf_watch and (flags.record or flags.replay):
        other = "--record" if flags.record else "--replay"
        raise BadValueError(
            "A recording plays again only with the code and files that it was made with, and "
            f"--watch changes those. Leave out --watch or {other}."
        )
    if flags.sf_watch:
        from stepframe.watching import Project  # A run without the flag imports none of it.

        flags.sf_project = Project()
    flags.recording = None
    if flags.replay:
        usual = dict.fromkeys(("record", "seed", "hz", "size")) | {"size_mult": 1, "fullscreen": 0}
        if given := [name for name, value in usual.items() if getattr(flags, name) != value]:
            raise BadValueError(
                "A replay takes its seed, rate, window size and input from the recording. "
                f"Leave out --{given[0]}."
            )
        if flags.sf_user_folder:
            raise BadValueError(
                "A replay takes its settings and slots from the recording. Leave out --user-folder."
            )
        flags.recording = recording = Recording(flags.replay)
        flags.seed, flags.hz, flags.size = recording.seed, recording.hz, recording.window_size


def _check_online(flags: argparse.Namespace) -> None:
    hosts, joins = flags.sf_host is not None, flags.sf_join is not None
    if hosts and joins:
        raise BadValueError("A run either hosts a match or joins one. Leave out --host or --join.")
    if flags.sf_spectate and not joins:
        raise BadValueError("--spectate watches someone's match. Give --join INVITATION too.")
    given = "--host" if hosts else "--join"
    if (hosts or joins) and flags.replay:
        raise BadValueError(f"A replay has its input already. Leave out --replay or {given}.")
    if (hosts or joins) and flags.sf_watch:
        raise BadValueError(
            "Every machine in a match must run the same code, and --watch changes one's. "
            f"Leave out --watch or {given}."
        )


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _holds_something_else(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0 and not is_recording(path)


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number from {least} up, not {text!r}")
        return int(text)

    return whole_number


def _rate(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give steps a second, above 0, not {text!r}")


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text)).absolute()


def _output(*suffixes: str) -> Callable[[str], Path]:
    def file(text: str) -> Path:
        path = _path(text)
        if suffixes and path.suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"end {text!r} in one of {', '.join(suffixes)}")
        if not os.path.isdir(path.parent):
            raise argparse.ArgumentTypeError(f"there is no folder {path.parent}; make it first")
        if os.path.isdir(path):
            raise argparse.ArgumentTypeError(f"{path} is a folder; name a file")
        return path

    return file
