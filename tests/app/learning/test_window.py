import subprocess
import sys
from pathlib import Path

import numpy as np

from support.display import running, wait_for, x_display

WATCHING = """
from stepframe import learning
from support.corridor import make_env, make_game

eyes = learning.CameraSensor((32, 32))  # It has a context too, beside the window's.
env = make_env(
    make_game(title="Watched"),
    observe=lambda world: eyes.capture(world, 1).depth,
    max_steps=None,
    render_mode="human",
    render_size=(200, 100),
)
env.reset(seed=0)
for _ in range(4):
    env.step([-1, 0])
while True:
    assert env.step([0, 0])[0].min() < 100
"""


def test_a_window_shows_what_the_agent_does_and_closing_it_ends_the_program():
    tests = Path(__file__).parents[2]
    command = [sys.executable, "-c", WATCHING]
    with (
        x_display() as display,
        running(command, env=display.env, cwd=tests, stderr=subprocess.PIPE) as process,
    ):
        window = display.window("Watched")
        area = display.area(window)

        def is_two_metres_left():
            assert process.poll() is None, process.stderr.read().decode()
            red = np.nonzero((display.grab(area)[50] == (255, 0, 0)).all(axis=1))[0]
            return len(red) and 70 < red.mean() < 80

        wait_for(is_two_metres_left, "the runner to be shown where it went")
        display.xdotool("windowactivate", "--sync", window, "key", "alt+F4")

        assert process.wait(30) == 0, process.stderr.read().decode()
