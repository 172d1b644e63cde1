"""Public names: scripts."""

from stepframe.components.scripts.base import SELF, Step
from stepframe.components.scripts.script import Script, ScriptEnded
from stepframe.components.scripts.steps import (
    Call,
    Emit,
    PlayClip,
    Repeat,
    Together,
    Wait,
    WaitFor,
    WaitUntil,
    WalkTo,
)
from stepframe.components.scripts.tween import Tween

__all__ = [
    "SELF",
    "Call",
    "Emit",
    "PlayClip",
    "Repeat",
    "Script",
    "ScriptEnded",
    "Step",
    "Together",
    "Tween",
    "Wait",
    "WaitFor",
    "WaitUntil",
    "WalkTo",
]
