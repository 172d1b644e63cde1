"""What PyInstaller cannot tell from imports. docs/shipping.md has the recipe."""

from pathlib import Path

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

from stepframe.engine.audio.openal import bundled
from stepframe.engine.jit.target import usable
from stepframe.freezing.kernels import write_packs

# moderngl-window loads its windows by name, and glcontext its back ends.
hiddenimports = ["moderngl_window.context.glfw", "moderngl_window.context.headless", "glcontext"]

# The kernels are compiled now. Only on other processors than x86-64 does loading them take LLVM.
# A game that imports one of these itself still gets it.
excludedimports = ["numba", "scipy", *(["llvmlite"] if usable()[0].is_x86 else [])]
_packs = write_packs(Path(CONF["workpath"], "stepframe-kernels"))

datas = [
    *((str(path), "stepframe/engine/jit/shipped") for path in _packs),
    *collect_data_files("stepframe.engine.gl", includes=["**/*.glsl"]),
    *copy_metadata("stepframe"),  # Recordings name the version, and saves rapier's.
    *copy_metadata("rapier3d"),
    *collect_data_files("font_source_sans_pro", includes=["**/*.ttf", "**/LICENSE.txt"]),
    # Only pyglet's table of gamepads, and the module from which that imports the platform's name.
    *collect_data_files(
        "pyglet", include_py_files=True, includes=["input/controller_db.py", "__init__.py"]
    ),
]
binaries = [
    *collect_dynamic_libs("glfw"),
    *((str(library), str(folder)) for library, folder in bundled()[:1]),
]
