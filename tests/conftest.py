import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.kernels.jit import KERNELS
from support.needs import lacking


def pytest_sessionstart(session):
    """Before a run in several processes. If the warm-up fails, the tests will say why."""
    if session.config.getoption("numprocesses", None):
        command = [sys.executable, Path(__file__).with_name("support") / "warm_up.py"]
        halves = [subprocess.Popen([*command, half], stderr=subprocess.DEVNULL) for half in "01"]
        for half in halves:
            half.wait()


@pytest.fixture
def rng():
    return np.random.default_rng(2024)


@pytest.fixture(scope="session")
def offscreen():
    """`offscreen(size, **options)` is a renderer that tests share, so shaders compile once.

    Each world that it draws starts its frames afresh.
    """
    made = {}

    def get(size=(64, 64), **options):
        key = tuple(sorted(options.items()))
        if key not in made:
            made[key] = sf.Renderer.offscreen(size, **options)
        made[key].size = size
        return made[key]

    try:
        get()
    except sf.Error as error:
        lacking(f"OpenGL: {error}")
    yield get
    for renderer in made.values():
        renderer.release()


@pytest.fixture
def renderer(offscreen):
    """64 x 64 pixels. The test fails if it leaves a GL error behind."""
    renderer = offscreen()
    yield renderer
    with renderer.ctx:
        assert renderer.ctx.error == "GL_NO_ERROR"


@pytest.fixture(scope="session", autouse=True)
def _kernels_compile_once():
    """A second signature means that some caller passed another dtype or a strided view."""
    yield
    assert {k.py_func.__name__: k.signatures for k in KERNELS if len(k.signatures) > 1} == {}
