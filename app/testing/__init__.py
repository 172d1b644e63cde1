"""Helpers for testing games with no window. They work under any test runner.

With pytest, the fixtures `game`, `world` and `renderer` are there too, with no import.
"""

from stepframe.testing.determinism import assert_deterministic
from stepframe.testing.match import Match, Peer
from stepframe.testing.pictures import assert_picture
from stepframe.testing.running import record, replay, run_system, step_until
from stepframe.testing.widgets import (
    click_button,
    drag_item,
    press_keys,
    scroll_to,
    set_checkbox,
    set_choice,
    set_slider,
    type_into,
)

__all__ = [
    "Match",
    "Peer",
    "assert_deterministic",
    "assert_picture",
    "click_button",
    "drag_item",
    "press_keys",
    "record",
    "replay",
    "run_system",
    "scroll_to",
    "set_checkbox",
    "set_choice",
    "set_slider",
    "step_until",
    "type_into",
]
