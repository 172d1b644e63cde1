"""What peers say to each other, and its strict parser.

A `Pulse` is the only datagram. The others are reliable messages, which begin with a byte for their
kind. Parsing raises `ProtocolError` and nothing else, and what it makes is of bounded size.

    guest                                   host
    Hello           ->
                    <-  Welcome             or the guest is dropped, with the reason
    Check           ->                      of the first tick, and then of every twentieth
                    <-  Agreed
    Ready           ->                      once it has caught up
    Pulse          <->  Pulse               inputs, every frame; a `Backlog` if they pile up
    Check           ->
                    <-  Differs             a desync
    Ask             ->
                    <-  Evidence
    Finding         ->
                    <-  End
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from stepframe.engine.net.packing import (
    MOST_TICK,
    ProtocolError,
    Reader,
    folded,
    number,
    sized,
    unfolded,
)
from stepframe.engine.net.streams import (
    MOST_INPUT_BYTES,
    MOST_MISSING,
    Input,
    pack_changes,
    read_changes,
)

PROTOCOL = 1
"""Raise this with any change of a message or a rule. `Hello` stays JSON, so all can read it."""

MOST_PLAYERS = 8
MOST_RUN_TICKS = 256
MOST_FINDING_BYTES = 1000
MOST_HELLO_BYTES = 4000
CLOCK_PARTS = 8
"""A clock travels in this many parts of a tick."""

_MOST_RUNS = MOST_PLAYERS * (MOST_MISSING // 2 + 1)
_MOST_SUMS = 256
_MOST_SUM_BYTES = 64
_MOST_SAVE_BYTES = 1 << 30


class Run(NamedTuple):
    """One player's inputs for ticks in a row, each as a change from the tick before."""

    player: int
    first: int
    changes: tuple[bytes, ...]


class Ack(NamedTuple):
    """How much of one player's input the sender has."""

    player: int
    last: int
    missing: int
    """As `Stream.missing`."""


class Pulse(NamedTuple):
    stamp: int
    """The sender's time in milliseconds, modulo 2**16."""
    echo: int | None
    """The latest stamp that the sender got, plus the time for which it has held that."""
    clock: int
    """The tick that the sender's clock shows, times `CLOCK_PARTS`."""
    is_moving: bool
    """Whether that clock is running."""
    farthest: int
    """From a host: the longest round trip to any other player, in milliseconds."""
    acks: tuple[Ack, ...]
    runs: tuple[Run, ...]


class Hello(NamedTuple):
    about: dict[str, Any]
    """Nothing in it has been checked."""


class Welcome(NamedTuple):
    tick: int
    player: int | None
    """None for a guest that watches."""
    vacant: int
    """Any input of that player after this tick is the guest's own."""
    inputs: tuple[Input, ...]
    """Every player's, at `tick`."""
    save: bytes
    """The state at `tick`. Empty if the guest has it already."""


class Ready(NamedTuple):
    pass


class Backlog(NamedTuple):
    run: Run


class Check(NamedTuple):
    tick: int
    checksum: bytes


class Agreed(NamedTuple):
    tick: int


class Differs(NamedTuple):
    first: int
    checksums: tuple[bytes, ...]
    """The host's, for each tick from the first that is not known to agree."""


class Ask(NamedTuple):
    tick: int


class Evidence(NamedTuple):
    summary: bytes
    save: bytes
    """Both are of the tick that was asked for. The save is empty if the host cannot write one."""


class Finding(NamedTuple):
    difference: str


class End(NamedTuple):
    tick: int


AnyMessage = (
    Hello | Welcome | Ready | Backlog | Check | Agreed | Differs | Ask | Evidence | Finding | End
)


class _Field(NamedTuple):
    write: Callable[[Any], bytes]
    read: Callable[[Reader], Any]


def _bytes(most: int) -> _Field:
    return _Field(sized, lambda reader: reader.sized(most))


def _optional(field: _Field) -> _Field:
    return _Field(
        lambda value: b"\0" if value is None else b"\1" + field.write(value),
        lambda reader: field.read(reader) if reader.number(1) else None,
    )


def _several(field: _Field, most: int) -> _Field:
    return _Field(
        lambda values: number(len(values)) + b"".join(map(field.write, values)),
        lambda reader: tuple(field.read(reader) for _ in range(reader.number(most))),
    )


def _read_about(reader: Reader) -> dict[str, Any]:
    text = reader.text(MOST_HELLO_BYTES)
    try:
        about = json.loads(text)
    except (ValueError, RecursionError):
        about = None
    if not isinstance(about, dict):
        raise ProtocolError("a greeting that is no JSON object")
    return about


def _write_run(run: Run, base: int = 0) -> bytes:
    return _place(run.player, run.first, base) + pack_changes(run.changes)


def _read_run(reader: Reader, base: int = 0) -> Run:
    return Run(*_read_place(reader, base), read_changes(reader, MOST_RUN_TICKS))


def _place(player: int, tick: int, base: int) -> bytes:
    """A player and a tick. One byte, if the tick is near `base`."""
    return number(folded(tick - base) * MOST_PLAYERS + player)


def _read_place(reader: Reader, base: int) -> tuple[int, int]:
    offset, player = divmod(reader.number(2 * MOST_TICK * MOST_PLAYERS), MOST_PLAYERS)
    if (tick := base + unfolded(offset)) < 0:
        raise ProtocolError("a tick before the first")
    return player, tick


_TICK = _Field(number, lambda reader: reader.number(MOST_TICK))
_PLAYER = _Field(number, lambda reader: reader.number(MOST_PLAYERS - 1))
_SUM = _bytes(_MOST_SUM_BYTES)
_SAVE = _bytes(_MOST_SAVE_BYTES)
_INPUTS = _several(_optional(_bytes(MOST_INPUT_BYTES)), MOST_PLAYERS)
_ABOUT = _Field(lambda about: sized(json.dumps(about).encode()), _read_about)
_TEXT = _Field(lambda text: sized(text.encode()), lambda reader: reader.text(MOST_FINDING_BYTES))

_LAYOUTS: dict[Any, tuple[_Field, ...]] = {
    Hello: (_ABOUT,),
    Welcome: (_TICK, _optional(_PLAYER), _TICK, _INPUTS, _SAVE),
    Ready: (),
    Backlog: (_Field(_write_run, _read_run),),
    Check: (_TICK, _SUM),
    Agreed: (_TICK,),
    Differs: (_TICK, _several(_SUM, _MOST_SUMS)),
    Ask: (_TICK,),
    Evidence: (_SAVE, _SAVE),
    Finding: (_TEXT,),
    End: (_TICK,),
}
"""A message's first byte is its place in here."""
_KINDS = list(_LAYOUTS)


def pack_message(message: AnyMessage) -> bytes:
    kind = type(message)
    fields = (field.write(value) for field, value in zip(_LAYOUTS[kind], message, strict=True))
    return number(_KINDS.index(kind)) + b"".join(fields)


def parse_message(data: bytes) -> AnyMessage:
    reader = Reader(data)
    kind = _KINDS[reader.number(len(_KINDS) - 1)]
    message: AnyMessage = kind(*(field.read(reader) for field in _LAYOUTS[kind]))
    reader.finish()
    return message


def pack_pulse(pulse: Pulse) -> bytes:
    base, has_echo = pulse.clock // CLOCK_PARTS, pulse.echo is not None
    parts = [
        number(len(pulse.acks) << 2 | has_echo << 1 | pulse.is_moving),
        pulse.stamp.to_bytes(2),
        b"" if pulse.echo is None else pulse.echo.to_bytes(2),
        number(pulse.clock),
        number(pulse.farthest),
    ]
    parts += (_place(ack.player, ack.last, base) + number(ack.missing) for ack in pulse.acks)
    parts += (_write_run(run, base) for run in pulse.runs)
    return b"".join(parts)


def parse_pulse(data: bytes) -> Pulse:
    reader = Reader(data)
    head = reader.number(MOST_PLAYERS << 2 | 3)
    stamp = int.from_bytes(reader.take(2))
    echo = int.from_bytes(reader.take(2)) if head & 2 else None
    clock = reader.number(MOST_TICK * CLOCK_PARTS)
    farthest = reader.number(2**16)
    base = clock // CLOCK_PARTS
    acks = [
        Ack(*_read_place(reader, base), reader.number(2**MOST_MISSING - 1))
        for _ in range(head >> 2)
    ]
    runs: list[Run] = []
    while reader.has_more:
        if len(runs) == _MOST_RUNS:
            raise ProtocolError("too many runs of input at once")
        runs.append(_read_run(reader, base))
    return Pulse(stamp, echo, clock, bool(head & 1), farthest, tuple(acks), tuple(runs))
