"""Telling a game's code from the engine's, and reading its signatures alike on every Python.

From 3.14, an annotation is evaluated when it is first read, and so may name a class that comes
later or that only a type checker imports. `inspect` raises a NameError for those. This does not.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any

_LENIENT: dict[str, Any] = {}
_LENIENT_SIGNATURE: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _LENIENT["format"] = _LENIENT_SIGNATURE["annotation_format"] = Format.FORWARDREF

HOLDS_ANNOTATIONS = "__annotate__" if _LENIENT else "__annotations__"
"""The attribute that gives one function the annotations of another, without evaluating them."""


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    return inspect.signature(function, **_LENIENT_SIGNATURE)


def annotations_of(kind: type) -> dict[str, Any]:
    """Those of the class itself, and not of its bases. Strings stay strings."""
    return inspect.get_annotations(kind, **_LENIENT)


def is_engine_module(name: str) -> bool:
    """A demo is not one: it is a game like any other."""
    return name.partition(".")[0] == "stepframe" and not name.startswith("stepframe.demos.")
