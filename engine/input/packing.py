"""An `Intent` as a few bytes. The sender steps with what it unpacks, so rounding splits no peers.

Bits are packed from the lowest up, and zero bytes at the end are left off, so rest is `b""`.

    intent    = action* motion? click? scale?           one action for each of the game's
    action    = 0 | 1 held pressed released [x y] (0 | 1 amount)    x and y if it has a direction
    motion    = 0 | 1 turns_rigs dx dy                  whole numbers of eighths of a point
    click     = 0 | 1 name_hash entity value
    value     = 00 | 1 0 double | 0 1 length byte*      the last is text, in UTF-8
    scale     = 0 | 1 x y                               for a stick that turns a rig
"""

import hashlib
import math
import struct

from stepframe.engine.errors import BadValueError
from stepframe.engine.input.bindings import STILL, Bindings
from stepframe.engine.input.intent import AT_REST, MOST_TEXT_BYTES, Click, Intent
from stepframe.engine.input.levels import Pair

STEPS_IN_A_POINT = 8
FURTHEST_MOTION = (2**23 - 1) / STEPS_IN_A_POINT

_STEPS = 2000
"""In 1. It makes every thousandth exact, and -1 to 1 fits in 12 bits."""
_DIAGONAL = 1 / math.sqrt(2)
_COMMON = 0.0, 1.0, -1.0, _DIAGONAL, -_DIAGONAL
"""All that keys give. A number's three bits choose one of these, or else one of `_NUMBER_BITS`."""
_NUMBER_BITS = 12, 16, 24
_WHOLE_BITS = 0, 8, 16, 24
_ENTITY_BITS, _HASH_BITS = 40, 16
_NO_VALUE, _DOUBLE, _TEXT = range(3)
_KEPT = 4096


class _Writer:
    def __init__(self) -> None:
        self._bits = self._length = 0

    def put(self, value: int, width: int) -> None:
        self._bits |= (value & ((1 << width) - 1)) << self._length
        self._length += width

    def flag(self, value: object) -> bool:
        self.put(bool(value), 1)
        return bool(value)

    def sized(self, value: int, widths: tuple[int, ...], tag_width: int, first_tag: int) -> None:
        """A signed integer in the least of `widths` that holds it, after a tag that says which."""
        most = (1 << widths[-1] - 1) - 1
        value = min(max(value, -most), most)
        needed = abs(value).bit_length() + 1 if value else 0
        index = next(index for index, width in enumerate(widths) if width >= needed)
        self.put(first_tag + index, tag_width)
        self.put(value, widths[index])

    def number(self, value: float) -> None:
        if value in _COMMON:
            self.put(_COMMON.index(value), 3)
        else:
            self.sized(round(value * _STEPS), _NUMBER_BITS, 3, len(_COMMON))

    def value(self, value: float | str | None) -> None:
        if isinstance(value, str):
            data = value.encode()
            self.put(_TEXT, 2)
            self.put(len(data), 8)
            self.put(int.from_bytes(data, "little"), 8 * len(data))
        elif value is not None:
            self.put(_DOUBLE, 2)
            self.put(int.from_bytes(struct.pack("<d", value), "little"), 64)

    def bytes(self) -> bytes:
        return self._bits.to_bytes((self._bits.bit_length() + 7) // 8, "little")


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._bits = int.from_bytes(data, "little")

    def take(self, width: int) -> int:
        value = self._bits & ((1 << width) - 1)
        self._bits >>= width
        return value

    def signed(self, width: int) -> int:
        value = self.take(width)
        return value - (1 << width) if width and value >> width - 1 else value

    def number(self) -> float:
        tag = self.take(3)
        if tag < len(_COMMON):
            return _COMMON[tag]
        return self.signed(_NUMBER_BITS[tag - len(_COMMON)]) / _STEPS

    def value(self) -> float | str | None:
        """What `_Writer.value` could not have written comes out as something else."""
        kind = self.take(2)
        if kind == _DOUBLE:
            (number,) = struct.unpack("<d", self.take(64).to_bytes(8, "little"))
            return number if math.isfinite(number) else None
        if kind == _TEXT:
            length = min(self.take(8), MOST_TEXT_BYTES)
            return self.take(8 * length).to_bytes(length, "little").decode(errors="ignore")
        return None

    def points(self) -> float:
        return self.signed(_WHOLE_BITS[self.take(2)]) / STEPS_IN_A_POINT


def _rounded(value: float) -> float:
    """Towards zero, so that no direction grows longer than 1."""
    if value in _COMMON:
        return value
    return math.trunc(value * _STEPS + math.copysign(1e-3, value)) / _STEPS


def _usual_amount(is_held: bool, direction: Pair) -> float:
    """The amount that is not sent, since it follows from the rest."""
    return min(max(map(abs, direction)), 1.0) if direction != STILL else float(is_held)


class Packing:
    """For one game's actions."""

    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._names = sorted(bindings.actions)
        layout = [
            (name, name in bindings.ways, bindings.mouse_of.get(name)) for name in self._names
        ]
        self.signature = hashlib.sha256(ascii(layout).encode()).hexdigest()[:16]
        """Two games with the same one read each other's bytes alike, whatever their keys."""
        number = 3 + _NUMBER_BITS[-1]
        actions = sum(5 + number * (3 if name in bindings.ways else 1) for name in self._names)
        rest = 3 + 2 * (2 + _WHOLE_BITS[-1]) + _ENTITY_BITS + _HASH_BITS
        rest += 2 + 8 + 8 * MOST_TEXT_BYTES
        rest += 1 + 2 * number
        self.max_bytes = (actions + rest + 7) // 8
        self._unpacked: dict[bytes, Intent] = {}
        """Recent ones. A rollback unpacks the same bytes many times."""

    def pack(self, intent: Intent) -> bytes:
        out = _Writer()
        for name in self._names:
            self._pack_action(out, intent, name)
        motion = [round(each * STEPS_IN_A_POINT) for each in intent.motion]
        if out.flag(any(motion)):
            out.flag(intent.turns_rigs)
            for each in motion:
                out.sized(each, _WHOLE_BITS, 2, 0)
        out.flag(intent.click is not None)
        if intent.click is not None:
            out.put(intent.click.name_hash, _HASH_BITS)
            out.put(intent.click.entity, _ENTITY_BITS)
            out.value(intent.click.value)
        scale = tuple(map(_rounded, intent.stick_scale))
        if out.flag(scale != AT_REST.stick_scale):
            for part in scale:
                out.number(part)
        return out.bytes()

    def unpack(self, data: bytes) -> Intent:
        """Raises for any bytes that `pack` could not have made."""
        if type(data) is not bytes or len(data) > self.max_bytes:
            raise BadValueError(f"A player's input must be at most {self.max_bytes} bytes.")
        if (known := self._unpacked.get(data)) is not None:
            return known
        intent = self._read(_Reader(data))
        if self.pack(intent) != data or not self._is_in_range(intent):
            raise BadValueError("A player's input is damaged, or is from another game.")
        if len(self._unpacked) >= _KEPT:
            self._unpacked.clear()
        self._unpacked[data] = intent
        return intent

    def _pack_action(self, out: _Writer, intent: Intent, name: str) -> None:
        flags = name in intent.held, name in intent.pressed, name in intent.released
        x, y = map(_rounded, intent.directions.get(name, STILL))
        amount = _rounded(intent.amounts.get(name, 0.0))
        if not out.flag(any(flags) or x or y or amount):
            return
        for flag in flags:
            out.flag(flag)
        if name in self._bindings.ways:
            out.number(x)
            out.number(y)
        if out.flag(amount != _usual_amount(flags[0], (x, y))):
            out.number(amount)

    def _read(self, bits: _Reader) -> Intent:
        held, pressed, released = groups = set[str](), set[str](), set[str]()
        amounts, directions = {}, {}
        for name in self._names:
            if not bits.take(1):
                continue
            for group in groups:
                if bits.take(1):
                    group.add(name)
            direction = STILL
            if name in self._bindings.ways:
                direction = directions[name] = bits.number(), bits.number()
            amounts[name] = (
                bits.number() if bits.take(1) else _usual_amount(name in held, direction)
            )
        motion, turns_rigs, click = STILL, False, None
        if bits.take(1):
            turns_rigs = bool(bits.take(1))
            motion = bits.points(), bits.points()
        if bits.take(1):
            name_hash = bits.take(_HASH_BITS)
            click = Click(bits.take(_ENTITY_BITS), name_hash, bits.value())
        scale = (bits.number(), bits.number()) if bits.take(1) else AT_REST.stick_scale
        edges = frozenset(pressed), frozenset(released)
        return Intent(
            frozenset(held), amounts, directions, *edges, motion, turns_rigs, click, scale
        )

    def _is_in_range(self, intent: Intent) -> bool:
        """Or a peer could run faster than any stick allows."""
        return all(0 <= amount <= 1 for amount in intent.amounts.values()) and all(
            name in self._bindings.mouse_of or max(map(abs, direction)) <= 1
            for name, direction in intent.directions.items()
        )
