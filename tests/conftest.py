import compileall
import os

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.jit import cache, supply
from support import memory
from support.needs import lacking


def pytest_sessionstart():
    """Kernels compile first, on every core. A test's own processes find them, whatever its home."""
    # Mesa's software driver would take longer to optimise a shader than the tests draw with it.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    # Where Python is told to write no bytecode, each such process would parse the engine anew.
    compileall.compile_dir(os.path.dirname(sf.__file__), quiet=2)
    pack, *_ = [supply.prepare(pack=name).path for name in cache.PACKS]
    if pack is not None:
        os.environ[cache.FOLDER_VARIABLE] = str(pack.parent.absolute())


def pytest_collection_finish():
    memory.freeze_what_is_loaded()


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
