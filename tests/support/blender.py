"""Runs a script in Blender."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

BLENDER = shutil.which("blender")
needs_blender = pytest.mark.skipif(not BLENDER, reason="needs Blender on the PATH")


def run_blender(script, *arguments):
    # Debian's Blender takes its Python from the PATH, and must not find this one.
    path = os.pathsep.join([str(Path(BLENDER).parent), os.defpath])
    flags = "-b", "--factory-startup", "--python-exit-code", "1", "-P", script, "--", *arguments
    subprocess.run(
        [BLENDER, *flags], check=True, env=os.environ | {"PATH": path}, capture_output=True
    )
