"""What some tests need from the machine, and what happens when it is missing."""

import os
from pathlib import Path

import pytest


def lacking(what):
    """Skip the test, except in CI, which installs everything and so must run everything."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def models_folder():
    """The folder of real models. They are not ours to ship, so without it a test skips."""
    if not os.environ.get("STEPFRAME_MODELS"):
        pytest.skip("needs real models: set STEPFRAME_MODELS to their folder")
    return Path(os.environ["STEPFRAME_MODELS"]).resolve()


def real_models(*patterns):
    """Test parameters for the real files that match, or one that skips."""
    if not os.environ.get("STEPFRAME_MODELS"):
        reason = "needs real models: set STEPFRAME_MODELS to their folder"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    paths = sorted(path for pattern in patterns for path in models_folder().rglob(pattern))
    assert paths, f"STEPFRAME_MODELS holds no {patterns}"
    return [pytest.param(path, id=path.name) for path in paths]
