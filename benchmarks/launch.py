"""From starting Python to a small game's first frame in a window. It needs a display."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common

GAME = Path(__file__).with_name("small_game.py")


def seconds_to_first_frame(*flags, game=GAME, **settings):
    size = "x".join(map(str, common.SIZE))
    command = [sys.executable, game, "--frames", "2", "--size", size, *flags]
    began = time.time()
    printed = subprocess.check_output(command, env=os.environ | settings)
    return float(printed.splitlines()[0]) - began


def finish(picture):
    if picture:
        seconds_to_first_frame("--screenshot", picture)
    return {}


def launch(_):
    return seconds_to_first_frame, finish


def launch_panda(_):
    return lambda: seconds_to_first_frame(game=GAME.with_name("small_panda.py")), lambda _: {}


def launch_cold_progress(_):
    """To the first word of progress. It is printed as the window first shows its bar."""

    def frame():
        with tempfile.TemporaryDirectory() as empty:
            began, env = time.perf_counter(), os.environ | {"STEPFRAME_CACHE": empty}
            with subprocess.Popen([sys.executable, GAME], env=env, stderr=subprocess.PIPE) as game:
                next(line for line in game.stderr if b"Compiling" in line)
                seconds = time.perf_counter() - began
                game.terminate()  # A background job would ignore Ctrl-C.
        return seconds

    return frame, lambda _: {}


def launch_cold(_):
    """With no compiled kernels, and no compiled shaders."""

    def frame():
        with tempfile.TemporaryDirectory() as empty:
            return seconds_to_first_frame(STEPFRAME_CACHE=empty, MESA_SHADER_CACHE_DISABLE="true")

    return frame, finish
