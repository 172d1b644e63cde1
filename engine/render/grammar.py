"""Checks a command list against its grammar, and prints one.

frame     = shadow* viewport* RENDER_HUD*
shadow    = START_SHADOW OBJECT* STOP_SHADOW
viewport  = START_VIEWPORT layer+ STOP_VIEWPORT
layer     = START_LAYER (objects | multipass) STOP_LAYER
objects   = (OBJECT | START_TRANSPARENT OBJECT+ STOP_TRANSPARENT)*
multipass = START_MULTIPASS START_MULTIPASS_STATE* pass (between pass)* STOP_MULTIPASS_STATE*
between   = STOP_MULTIPASS_STATE* CHANGE_MULTIPASS_STATE* START_MULTIPASS_STATE*
pass      = START_MULTIPASS_PASS objects STOP_MULTIPASS_PASS
OBJECT    = START_RENDER START_STATE RENDER_GEOMETRY STOP_STATE STOP_RENDER
"""

from collections.abc import Iterable
from typing import Any, NoReturn

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.render.commands import Area, Batch, Command, HudBatch, PlannedPass, RenderOp
from stepframe.engine.render.passes import BufferState

Op = RenderOp


def validate_commands(commands: Iterable[Command]) -> None:
    """Raise an error that names the first command that breaks the grammar, if any does."""
    if not checks.is_iterable(commands):
        raise BadTypeError(f"Give a frame's commands, not {describe(commands)}.")
    _Parser([checks.instance(each, Command, "Each command") for each in commands]).frame()


class _Parser:
    def __init__(self, commands: list[Command]) -> None:
        self.commands = commands
        self.at = 0
        self.wanted: list[str] = []
        """What could have come at this place."""
        self.states: dict[str, BufferState] = {}

    def take(self, op: RenderOp) -> bool:
        if self.at < len(self.commands) and self.commands[self.at].op is op:
            self.at = self.at + 1
            self.wanted = []
            return True
        self.wanted.append(op.name)
        return False

    def need(self, *ops: RenderOp) -> None:
        for op in ops:
            if not self.take(op):
                self.unexpected()

    def unexpected(self) -> NoReturn:
        self.fail(self.at, f"there must be {' or '.join(dict.fromkeys(self.wanted))}")

    def fail(self, at: int, reason: str) -> NoReturn:
        if at == len(self.commands):
            raise BadValueError(f"The list ends at command {at}, where {reason}.")
        op = self.commands[at].op
        raise BadValueError(f"Command {at} is {getattr(op, 'name', op)}, but {reason}.")

    def frame(self) -> None:
        while self.take(Op.START_SHADOW):
            self.batches()
            self.need(Op.STOP_SHADOW)
        while self.take(Op.START_VIEWPORT):
            self.need(Op.START_LAYER)
            self.layer()
            while self.take(Op.START_LAYER):
                self.layer()
            self.need(Op.STOP_VIEWPORT)
        while self.take(Op.RENDER_HUD):
            pass
        if self.at < len(self.commands):
            self.unexpected()

    def layer(self) -> None:
        if self.take(Op.START_MULTIPASS):
            self.multipass()
        else:
            self.objects()
        self.need(Op.STOP_LAYER)
        if self.states:
            self.fail(self.at - 1, f"the {next(iter(self.states))} state has not been stopped")

    def batches(self) -> bool:
        began = self.at
        while self.take(Op.START_RENDER):
            self.need(Op.START_STATE, Op.RENDER_GEOMETRY, Op.STOP_STATE, Op.STOP_RENDER)
        return self.at > began

    def objects(self) -> None:
        self.batches()
        while self.take(Op.START_TRANSPARENT):
            if not self.batches():
                self.unexpected()
            self.need(Op.STOP_TRANSPARENT)
            self.batches()

    def multipass(self) -> None:
        self.state_changes(Op.START_MULTIPASS_STATE)
        self.need(Op.START_MULTIPASS_PASS)
        while True:
            self.objects()
            self.need(Op.STOP_MULTIPASS_PASS)
            self.state_changes(Op.STOP_MULTIPASS_STATE)
            stopped = self.at
            self.state_changes(Op.CHANGE_MULTIPASS_STATE)
            self.state_changes(Op.START_MULTIPASS_STATE)
            if self.at > stopped:
                self.need(Op.START_MULTIPASS_PASS)
            elif not self.take(Op.START_MULTIPASS_PASS):
                return

    def state_changes(self, op: RenderOp) -> None:
        while self.take(op):
            at = self.at - 1
            state = self.commands[at].data
            if not isinstance(state, BufferState):
                self.fail(at, "it holds no buffer's state")
            before = self.states.pop(state.buffer, None)
            if (before is None) != (op is Op.START_MULTIPASS_STATE):
                self.fail(at, f"the {state.buffer} state is {'already' if before else 'not'} set")
            if op is Op.CHANGE_MULTIPASS_STATE and before == state:
                self.fail(at, f"the {state.buffer} state stays the same")
            if op is not Op.STOP_MULTIPASS_STATE:
                self.states[state.buffer] = state


_BLOCKS = "SHADOW", "VIEWPORT", "LAYER", "MULTIPASS_PASS", "TRANSPARENT"
_INDENT = {RenderOp[f"START_{name}"]: 1 for name in _BLOCKS} | {
    RenderOp[f"STOP_{name}"]: -1 for name in _BLOCKS
}
_FOLDED = Op.START_RENDER, Op.START_STATE, Op.STOP_STATE, Op.STOP_RENDER


def dump(commands: Iterable[Command]) -> str:
    """A numbered, indented line for each command, with an OBJECT's five as one."""
    lines = []
    depth = 0
    for index, (op, data) in enumerate(commands):
        if op not in _FOLDED:
            step = _INDENT.get(op, 0)
            number, name = (index - 2, "OBJECT") if op is Op.RENDER_GEOMETRY else (index, op.name)
            detail = "" if step < 0 or data is None else f" {_summary(data)}"
            lines.append(f"{number:4} {'  ' * (depth + min(step, 0))}{name}{detail}")
            depth += step
    return "\n".join(lines)


def _summary(data: Any) -> str:
    if isinstance(data, Batch):
        color = ", ".join(f"{part:.3g}" for part in data.material.color)
        notes = data.material.alpha_mode + " mirrored" * data.mirrored + " styled" * data.styled
        return f"{data.length} x {data.mesh!r}, color ({color}), {notes}"
    if isinstance(data, HudBatch):
        return f"{len(data.quads)} quads, {len(data.textures)} images"
    if isinstance(data, Area):
        into = "" if data.target is None else f" of {data.target!r}"
        cleared = "not cleared" if data.clear_color is None else "cleared"
        return f"{data.width} x {data.height} at ({data.x}, {data.y}){into}, {cleared}"
    if isinstance(data, PlannedPass):
        return f"layers {data.settings.layer_mask:#x}"
    return repr(data) if isinstance(data, BufferState) else f"camera {data.camera}"
