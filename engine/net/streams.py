"""One player's input, tick by tick, and the changes by which it travels.

An input is bytes that only the simulation understands, or None while nobody has that player's
number. So a join or a leave is an input like any other, and is predicted and corrected as one.
"""

from collections.abc import Callable, Sequence

from stepframe.engine.net.packing import ProtocolError, Reader, number

Input = bytes | None

MOST_INPUT_BYTES = 512
MOST_MISSING = 28
"""Ticks after a stream's last among which it reports holes."""

# A change begins with a number. Its two lowest bits are one of these, and the rest say more.
_SAME = 0
"""How many more ticks are the same too."""
_PATCH = 1
"""A bit for each byte that differs. Those bytes follow."""
_WHOLE = 2
"""The length of the input, which follows."""
_ABSENT = 3

_UNCHANGED = bytes([_SAME])
_MOST_HEAD = 2 ** (MOST_INPUT_BYTES + 2)


def change_between(old: Input, new: Input) -> bytes:
    if new == old:
        return _UNCHANGED
    if new is None:
        return bytes([_ABSENT])
    whole = number(len(new) << 2 | _WHOLE) + new
    if old is None or len(old) != len(new):
        return whole
    places = [place for place, byte in enumerate(new) if byte != old[place]]
    mask = sum(1 << place for place in places)
    patch = number(mask << 2 | _PATCH) + bytes(new[place] for place in places)
    return min(whole, patch, key=len)


def changed(old: Input, change: bytes) -> Input:
    """`change` is one that `read_changes` gave."""
    if change == _UNCHANGED:
        return old
    reader = Reader(change)
    mask, kind = divmod(reader.number(_MOST_HEAD), 4)
    content = change[reader.at :]
    if kind != _PATCH:
        return content if kind == _WHOLE else None
    if old is None or mask >> len(old):
        raise ProtocolError("a change to bytes that the input does not have")
    new = bytearray(old)
    for byte in content:
        lowest = mask & -mask
        new[lowest.bit_length() - 1] = byte
        mask ^= lowest
    return bytes(new)


def pack_changes(changes: Sequence[bytes]) -> bytes:
    """Their count, and then each. A row of ticks with no change takes one number."""
    parts, same = [number(len(changes))], 0
    for change in changes:
        if change == _UNCHANGED:
            same += 1
            continue
        if same:
            parts.append(number((same - 1) << 2))
            same = 0
        parts.append(change)
    if same:
        parts.append(number((same - 1) << 2))
    return b"".join(parts)


def read_changes(reader: Reader, most: int) -> tuple[bytes, ...]:
    count = reader.number(most)
    changes: list[bytes] = []
    while len(changes) < count:
        start = reader.at
        detail, kind = divmod(reader.number(_MOST_HEAD), 4)
        if kind == _SAME and detail < count - len(changes):
            changes += [_UNCHANGED] * (detail + 1)
            continue
        if kind == _PATCH and detail:
            reader.take(detail.bit_count())
        elif kind == _WHOLE and detail <= MOST_INPUT_BYTES:
            reader.take(detail)
        elif kind != _ABSENT or detail:
            raise ProtocolError("a change of input that means nothing")
        changes.append(reader.data[start : reader.at])
    return tuple(changes)


class Stream:
    """The inputs of one player's number, with no gap, from some tick up to `last`."""

    def __init__(self, tick: int, value: Input) -> None:
        self.last = tick
        self._first = tick
        self._values = [value]
        self._changes = [_UNCHANGED]
        """Each leads to the value in the same place, from the one before."""
        self._early: dict[int, bytes] = {}
        """Changes that came while an earlier one was missing."""

    @property
    def latest(self) -> Input:
        return self._values[-1]

    @property
    def missing(self) -> int:
        """A bit for each tick after `last` that a later one has overtaken, lowest first."""
        end = min(max(self._early, default=self.last), self.last + MOST_MISSING)
        holes = (tick for tick in range(self.last + 1, end + 1) if tick not in self._early)
        return sum(1 << tick - self.last - 1 for tick in holes)

    def at(self, tick: int) -> Input:
        assert tick >= self._first
        return self._values[tick - self._first]

    def changes(self, first: int, last: int) -> tuple[bytes, ...]:
        assert first > self._first
        return tuple(self._changes[first - self._first : last + 1 - self._first])

    def append(self, value: Input) -> None:
        """For the peer that this stream belongs to now."""
        self._early.clear()
        self._add(value, change_between(self.latest, value))

    def receive(self, first: int, changes: Sequence[bytes], check: Callable[[Input], None]) -> None:
        """Take changes from the tick `first` on. `check` raises for an input that is not allowed.

        What is known already stays as it is, so a peer cannot take an input back.
        """
        known = max(self.last + 1 - first, 0)
        self._early.update(enumerate(changes[known:], first + known))
        while (change := self._early.pop(self.last + 1, None)) is not None:
            value = changed(self.latest, change)
            if value != self.latest:
                check(value)
            # A sender's own spelling might be longer, and a host passes it on to everyone.
            self._add(value, change_between(self.latest, value))

    def forget_before(self, tick: int) -> None:
        count = min(tick, self.last) - self._first
        if count > 0:
            del self._values[:count], self._changes[:count]
            self._first += count

    def _add(self, value: Input, change: bytes) -> None:
        self._values.append(value)
        self._changes.append(change)
        self.last += 1
