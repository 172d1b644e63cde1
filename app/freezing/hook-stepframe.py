"""What PyInstaller cannot tell from imports. docs/shipping.md has the recipe."""

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

from stepframe.engine.audio.openal import bundled

# moderngl-window loads its windows by name, and glcontext its back ends.
hiddenimports = ["moderngl_window.context.glfw", "moderngl_window.context.headless", "glcontext"]

datas = [
    *collect_data_files("stepframe.engine.gl", includes=["**/*.glsl"]),
    *copy_metadata("stepframe"),  # Recordings name the version, and saves rapier's.
    *copy_metadata("rapier3d"),
    *collect_data_files("font_source_sans_pro", includes=["**/*-Regular.ttf", "**/LICENSE.txt"]),
    # Only pyglet's table of gamepads, and the module from which that imports the platform's name.
    *collect_data_files(
        "pyglet", include_py_files=True, includes=["input/controller_db.py", "__init__.py"]
    ),
]
binaries = [
    *collect_dynamic_libs("glfw"),
    *((str(library), str(folder)) for library, folder in bundled()[:1]),
]

# numba names its cache after a kernel's file, so that must be a real one.
module_collection_mode = {"stepframe.engine.kernels": "py", "stepframe.engine.collision": "py"}
