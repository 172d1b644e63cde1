"""A component's fields as text. Nothing here writes to it, nor marks its row as handed out."""

import reprlib
from typing import Any

import numpy as np

from stepframe.engine.replay.edits import MOST_NUMBERS, public_fields


def fields_of(component: Any) -> dict[str, str]:
    return {name: shown(value) for name, value in public_fields(component).items()}


def shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.size > MOST_NUMBERS:
            return f"array {value.shape}"
        value = value.ravel().tolist()
    if isinstance(value, (float, np.floating)):
        return (
            f"{value + 0:.3f}".rstrip("0").rstrip(".")
            if abs(float(value)) < 1e7
            else f"{value:.3g}"
        )
    is_short = isinstance(value, (tuple, list)) and len(value) <= MOST_NUMBERS
    if is_short and all(isinstance(each, (int, float)) for each in value):
        return f"({', '.join(map(shown, value))})"
    return " ".join(reprlib.repr(value).split())  # It survives a __repr__ that raises.
