"""A game that prints a line of JSON for each frame, for tests of the host.

The screen is blue with a red square in the middle, half as high as the window.
"""

import json
import os
import signal
import sys

import numpy as np

import stepframe as sf

# A shell that runs the tests in the background has them ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


def setup(world):
    camera = sf.Camera(
        orthographic_height=2, tonemap="none", viewport=sf.Viewport(clear_color="blue")
    )
    world.spawn(sf.Transform(position=(0, 0, 10)), camera)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), sf.Material("red", unlit=True)))
    if os.environ.get("HUM"):
        hum = sf.SoundSource(sf.Sound(np.sin(np.arange(1000) * np.pi / 50) / 2), loop=True)
        world.spawn(sf.Transform(position=(-2, 0, 10)), hum)
    print(json.dumps({"chance": world.rng.random(), "dt": world.time.dt}), flush=True)


def obey(world):
    if world.input.pressed("f5"):
        world.input.capture_mouse = not world.input.capture_mouse
    if world.input.pressed("f6"):
        world.emit(sf.Quit())
    fate = os.environ.get("AT_TICK_3") if world.time.tick == 3 else None
    if world.input.pressed("f7"):
        fate = os.environ.get("AT_F7")
    if fate == "quit":
        world.emit(sf.Quit())
    elif fate == "raise":
        raise LookupError("the game's own fault")


def report(world):
    input = world.input
    line = {
        question: [key for key in sf.KEYS if getattr(input, question)(key)]
        for question in ("pressed", "released", "held")
    }
    for name in ("mouse_delta", "mouse_position", "wheel", "text", "window_size", "capture_mouse"):
        line[name] = getattr(input, name)
    line |= {"tick": world.time.tick, "frame_dt": world.time.frame_dt}
    print(json.dumps(line), flush=True)


game = sf.Game(setup, fixed=[obey], frame=[report], title="probe")

if __name__ == "__main__":
    if os.environ.get("HOSTED"):
        import moderngl_window

        moderngl_window.run_window_config(game.window_config())
    else:
        game.run()
    print("returned", file=sys.stderr)
