"""From starting Python to a small game's first frame in a window. It needs a display."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common

GAME = Path(__file__).with_name("small_game.py")


def seconds_to_first_frame(*flags, **settings):
    size = "x".join(map(str, common.SIZE))
    command = [sys.executable, GAME, "--frames", "2", "--size", size, *flags]
    began = time.time()
    printed = subprocess.check_output(command, env=os.environ | settings)
    return float(printed.splitlines()[0]) - began


def finish(picture):
    if picture:
        seconds_to_first_frame("--screenshot", picture)
    return {}


def launch(_):
    return seconds_to_first_frame, finish


def launch_cold(_):
    """With no compiled kernels, and no compiled shaders."""

    def frame():
        with tempfile.TemporaryDirectory() as empty:
            return seconds_to_first_frame(NUMBA_CACHE_DIR=empty, MESA_SHADER_CACHE_DISABLE="true")

    return frame, finish
