"""Comparing a picture with a reference on disk."""

import os
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.assets.loading import load_texture
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import BadValueError
from stepframe.engine.snapshot.archive import as_path

UPDATE = "STEPFRAME_UPDATE_PICTURES"


def assert_picture(
    picture: ArrayLike, reference: PathLike, *, tolerance: int = 3, outliers: float = 0.002
) -> None:
    """Fail unless `renderer.read()`'s picture is the one in a PNG file, found beside the test.

    A channel may be off by `tolerance`, and a share `outliers` of the pixels by more, since
    drivers differ along edges. A failure saves NAME.actual.png and NAME.diff.png beside the
    reference. With STEPFRAME_UPDATE_PICTURES=1 the reference is written instead.
    """
    __tracebackhide__ = True
    actual = checks.numbers(picture, "The picture", "u")
    if actual.ndim != 3 or actual.shape[2] not in (3, 4) or actual.dtype != np.uint8:
        raise BadValueError(f"The picture has shape {actual.shape}. Pass renderer.read().")
    most, share = (
        checks.integer(tolerance, "tolerance", 0),
        checks.number(outliers, "outliers", 0, 1),
    )
    if as_path(reference, "the reference").suffix.lower() != ".png":
        raise BadValueError(f"The reference is {reference}. End its name in .png.")
    path = Path(sys._getframe(1).f_globals.get("__file__", "")).absolute().parent / reference
    seen, marked = path.with_suffix(".actual.png"), path.with_suffix(".diff.png")
    seen.unlink(missing_ok=True)
    marked.unlink(missing_ok=True)
    if os.environ.get(UPDATE, "0") not in ("", "0"):
        _save(actual[..., :3], path)
    elif fault := _compare(actual[..., :3], path, most, share, marked):
        _save(actual[..., :3], seen)
        raise AssertionError(f"{fault} If {seen} is right, run once with {UPDATE}=1.")


def _compare(actual: Array, path: Path, most: int, share: float, marked: Path) -> str | None:
    if not path.exists():
        return f"There is no reference {path} yet."
    expected = load_texture(path).image.pixels[..., :3]
    if expected.shape != actual.shape:
        return f"{path} is {expected.shape[1::-1]}, but the picture is {actual.shape[1::-1]}."
    error = np.abs(actual.astype(int) - expected).max(axis=2)
    if np.mean(error > most) <= share:
        return None
    _save(
        np.where(error[..., None] > most, np.array([255, 0, 255], np.uint8), expected // 4), marked
    )
    return (
        f"{np.count_nonzero(error > most)} of {error.size} pixels differ from {path}, by up to "
        f"{error.max()}. {marked} marks them."
    )


def _save(pixels: Array, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.ascontiguousarray(pixels)).save(path)
