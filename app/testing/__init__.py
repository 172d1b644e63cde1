"""Helpers for testing games with no window. They work under any test runner.

With pytest, the fixtures `game`, `world` and `renderer` are there too, with no import.
"""

from stepframe.systems.hud.buttons import click_button
from stepframe.testing.determinism import assert_deterministic
from stepframe.testing.match import Match
from stepframe.testing.pictures import assert_picture
from stepframe.testing.running import record, replay, run_system, step_until

__all__ = [
    "Match",
    "assert_deterministic",
    "assert_picture",
    "click_button",
    "record",
    "replay",
    "run_system",
    "step_until",
]
