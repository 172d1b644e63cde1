"""Keys by which an event is known again after a rollback has changed it a little."""

from collections.abc import Container, Hashable
from enum import Enum
from typing import Any, cast

import numpy as np

from stepframe.engine.snapshot.shapes import take_attributes
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.views import Opaque
from stepframe.engine.value import Immutable

_DEEPEST = 3
_LONGEST = 32
_WHOLE = str, bytes, bool, type(None), Enum, type, frozenset, Immutable


def key_of(
    value: Any, floats: bool = False, ignored: Container[int] = (), depth: int = _DEEPEST
) -> Hashable:
    """Its type and content, without the `ignored` integers, and without floats unless `floats`."""
    kind: Any = type(value)
    if kind is int:
        return None if value in ignored else value
    if kind is float:
        return repr(value) if floats else None
    if isinstance(value, (np.ndarray, np.generic)):
        if value.dtype.kind == "f":
            return value.tobytes() if floats else None
        return key_of(value.tolist(), floats, ignored, depth)
    if isinstance(value, _WHOLE):
        return cast(Hashable, value)
    if not depth or isinstance(value, (ColumnComponent, Opaque)):
        return type(value).__name__
    if isinstance(value, (tuple, list)):
        parts = value
    else:
        parts = list((value if isinstance(value, dict) else take_attributes(value)).values())
    return kind, *[key_of(part, floats, ignored, depth - 1) for part in parts[:_LONGEST]]
