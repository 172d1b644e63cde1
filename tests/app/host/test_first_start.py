import subprocess
import sys

import numpy as np

from support.display import running, wait_for, x_display

GAME = """
import time
import stepframe as sf
from stepframe.engine.jit import building

def build(target, show, pack):
    while True:
        show(0.25)
        time.sleep(0.02)

building.build = build
sf.Game(lambda world: print("It started."), title="First").run(["--size", "640x360"])
"""


def test_the_window_shows_how_far_compiling_has_got_and_can_be_closed(tmp_path):
    def width_of(color):
        return int((display.grab(area) == color).all(axis=2).any(axis=0).sum())

    with x_display() as display:
        env = display.env | {"STEPFRAME_CACHE": str(tmp_path)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with running([sys.executable, "-c", GAME], env=env, **pipes) as game:
            window = display.window("First")
            area = display.area(window)
            done = wait_for(lambda: width_of(np.uint8([240, 176, 64])), "the bar")
            assert done == 120
            display.xdotool("windowactivate", "--sync", window, "key", "alt+F4")
            out, errors = game.communicate(timeout=60)

    assert (game.returncode, out) == (0, "")
    assert "Compiling kernels, for this first start only: 25%" in errors
    assert list(tmp_path.glob("*.kernels")) == []
